//! Runs code that treats all components of a `float4` or the like alike as if each were a work-item of its own.
//!
//! The components then stay in memory's order and need no transposition. Only the first component's instructions are
//! kept, and each of its values stands for that many times the vectors. That works for a web of instructions from
//! loads to stores that is closed: nothing else reads its values, and it reads only what is the same for all lanes.

use crate::access;
use crate::shapes::{Lanes, Shape};
use crate::tuples::{self, Layout, User, moved};
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_COMPONENTS: i64 = 16;

/// The values that stand for several components, with their number.
pub type Components = FxHashMap<Value, u32>;

pub struct Reroller<'a> {
    pub shapes: &'a Table<Value, Shape>,
    pub pointer_bytes: u32,
}

/// Each tuple has an item for each component.
#[derive(Default)]
struct Web {
    insts: Vec<Vec<Inst>>,
    params: Vec<Vec<Value>>,
    /// Each value's tuple, by its first value.
    leaders: FxHashMap<Value, Value>,
    tuples: FxHashMap<Value, Vec<Value>>,
    stores: FxHashSet<Inst>,
    pending: Vec<Vec<Value>>,
}

impl Reroller<'_> {
    /// All lanes must be active throughout.
    pub fn run(&self, function: &mut Function) -> Components {
        let order = Cfg::of(function).order;
        let seeds: Vec<Vec<Inst>> = order.iter().flat_map(|&block| self.seeds(function, block)).collect();
        let mut components = FxHashMap::default();
        if seeds.is_empty() {
            return components;
        }
        let layout = Layout::of(function);
        let (mut seen, mut dropped_insts, mut dropped_params) =
            (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        for seed in seeds {
            let loaded: Vec<Value> = seed.iter().map(|&load| function.insts[load].results[0]).collect();
            if seen.contains(&loaded[0]) {
                continue;
            }
            let mut web = Web { pending: vec![loaded], ..Web::default() };
            let is_closed = self.grow(function, &layout, &mut web).is_some();
            if is_closed && web.leaders.keys().all(|value| !seen.contains(value)) {
                components.extend(web.tuples.keys().map(|&leader| (leader, seed.len() as u32)));
                dropped_insts.extend(web.insts.iter().flat_map(|tuple| &tuple[1..]).copied());
                dropped_params.extend(web.params.iter().flat_map(|tuple| &tuple[1..]).copied());
            }
            seen.extend(web.leaders.into_keys());
        }
        for &block in &order {
            function.blocks[block].insts.retain(|inst| !dropped_insts.contains(inst));
        }
        epicl_passes::retain_params(function, &order, |param| !dropped_params.contains(&param));
        components
    }

    /// The runs of loads that together cover the distance between two lanes.
    fn seeds(&self, function: &Function, block: Block) -> Vec<Vec<Inst>> {
        let count = |load: &Instruction| self.components(function, load).filter(|_| !load.results.is_empty());
        tuples::neighbours(function, block, count)
    }

    /// How many elements like this access's fit between two lanes' addresses.
    fn components(&self, function: &Function, access: &Instruction) -> Option<usize> {
        matches!(access.op, Op::Load(kind) | Op::Store(kind) if !kind.volatile).then_some(())?;
        let bytes = i64::from(function.ty(moved(access)).bytes(self.pointer_bytes));
        let stride = access::stride(function, self.shapes, access.args[0], self.pointer_bytes)?;
        (stride % bytes == 0 && (2..=MAX_COMPONENTS).contains(&(stride / bytes))).then_some((stride / bytes) as usize)
    }

    fn grow(&self, function: &Function, layout: &Layout, web: &mut Web) -> Option<()> {
        while let Some(values) = web.pending.pop() {
            let first = values[0];
            if values.iter().all(|&value| value == first) && self.shapes[first].lanes == Lanes::Uniform {
                continue;
            }
            if let Some(leader) = web.leaders.get(&first) {
                (web.tuples[leader] == values).then_some(())?;
                continue;
            }
            let is_like_first = |&value: &Value| {
                (function.ty(value), self.shapes[value].lanes) == (function.ty(first), Lanes::Varying)
                    && self.shapes[value].per_row == self.shapes[first].per_row
                    && web.leaders.insert(value, first).is_none()
            };
            values.iter().all(is_like_first).then_some(())?;
            web.tuples.insert(first, values.clone());
            self.add_definitions(function, layout, web, &values)?;
            self.add_users(function, layout, web, &values)?;
        }
        (!web.stores.is_empty()).then_some(())
    }

    fn add_definitions(&self, function: &Function, layout: &Layout, web: &mut Web, values: &[Value]) -> Option<()> {
        if let Def::Param(block) = function.def(values[0]) {
            values.iter().all(|&value| function.def(value) == Def::Param(block)).then_some(())?;
            web.pending.extend(layout.arguments(values).map(|(_, arguments)| arguments));
            web.params.push(values.to_vec());
            return Some(());
        }
        let insts = tuples::producers(function, values)?;
        self.add_insts(function, layout, web, insts)
    }

    fn add_users(&self, function: &Function, layout: &Layout, web: &mut Web, values: &[Value]) -> Option<()> {
        let count = layout.users[values[0]].len();
        values.iter().all(|&value| layout.users[value].len() == count).then_some(())?;
        for nth in 0..count {
            let mut results = Vec::new();
            let mut stores = Vec::new();
            for &value in values {
                match layout.users[value][nth] {
                    User::Param(param) => results.push(param),
                    User::Operand(inst) => match &function.insts[inst] {
                        Instruction { op: Op::Store(_), args, .. } if args[0] != value => stores.push(inst),
                        user if user.op.is_pure() => results.push(user.results[0]),
                        _ => return None,
                    },
                    User::Terminator => return None,
                }
            }
            if results.len() == values.len() {
                web.pending.push(results);
            } else {
                (stores.len() == values.len() && web.stores.insert(stores[0])).then_some(())?;
                self.add_insts(function, layout, web, stores)?;
            }
        }
        Some(())
    }

    fn add_insts(&self, function: &Function, layout: &Layout, web: &mut Web, insts: Vec<Inst>) -> Option<()> {
        let (first, span) = (&function.insts[insts[0]], layout.span(function, &insts)?);
        let is_alike = |&inst: &Inst| match (first.op, function.insts[inst].op) {
            (Op::Load(a), Op::Load(b)) | (Op::Store(a), Op::Store(b)) => a.space == b.space && !b.volatile,
            (a, b) => a == b && a.is_pure(),
        };
        insts.iter().all(is_alike).then_some(())?;
        if !first.op.is_pure() {
            let fills_stride = self.components(function, first) == Some(insts.len());
            (fills_stride && tuples::can_move_as_one(function, &insts, span)).then_some(())?;
        }
        let operand = |index: usize| insts.iter().map(|&inst| function.insts[inst].args[index]).collect();
        web.pending.extend((usize::from(!first.op.is_pure())..first.args.len()).map(operand));
        web.insts.push(insts);
        Some(())
    }
}
