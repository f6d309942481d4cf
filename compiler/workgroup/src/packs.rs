//! Puts the components of a `float4` or the like together again, in code that runs one work-item at a time.
//!
//! A web of packs grows from neighbouring loads or stores, through the operations that treat all components alike. It
//! is kept if it saves instructions.

use crate::tuples::{self, Layout, User, moved};
use epicl_abi::Target;
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Values that share a register, or the stores of such values.
pub struct Pack {
    pub values: Vec<Value>,
    /// One for each value; none where the values are a block's parameters.
    pub insts: Vec<Inst>,
    /// The member that comes last, in whose place they all run.
    pub last: Option<Inst>,
}

#[derive(Default)]
pub struct Packs {
    pub all: Vec<Pack>,
    pub of_inst: FxHashMap<Inst, usize>,
    /// The pack that defines a value.
    pub of_value: FxHashMap<Value, usize>,
    /// The share of the function's instructions that the packs save.
    pub saving: f64,
}

impl Packs {
    pub fn of(function: &Function, target: Target) -> Self {
        let sizes: &[u32] = match target.lanes() {
            1 => return Self::default(),
            4 => &[16],
            _ => &[32, 16],
        };
        let layout = Layout::of(function);
        let grown = sizes.iter().map(|&bytes| Grower { function, layout: &layout, packs: Self::default() }.grow(bytes));
        grown.reduce(|best, other| if other.saving > best.saving { other } else { best }).unwrap_or_default()
    }

    /// The pack that defines exactly these values.
    pub fn holding(&self, values: &[Value]) -> Option<usize> {
        self.of_value.get(&values[0]).copied().filter(|&index| self.all[index].values == values)
    }
}

struct Grower<'a> {
    function: &'a Function,
    layout: &'a Layout,
    packs: Packs,
}

impl Grower<'_> {
    fn grow(mut self, bytes: u32) -> Packs {
        let Self { function, layout, .. } = self;
        let mut tried = FxHashSet::default();
        let filling = |access: &Instruction| {
            is_packable(function, access).then(|| (bytes / function.ty(moved(access)).bytes(8)) as usize)
        };
        for seed in layout.order.iter().flat_map(|&block| tuples::neighbours(function, block, filling)) {
            let start = self.packs.all.len();
            if !tried.insert(seed[0]) {
                continue;
            }
            self.add_insts(seed);
            let mut next = start;
            while next < self.packs.all.len() {
                self.extend(next);
                next += 1;
            }
            tried.extend(self.packs.all[start..].iter().flat_map(|pack| pack.insts.first().copied()));
            while self.retain(start, Self::runs_in_time) {}
            let saving: f64 = self.packs.all[start..].iter().map(|pack| self.saving(pack)).sum();
            self.retain(start, |_, _| saving > 0.0);
            self.packs.saving += saving.max(0.0);
        }
        let size = |&block: &Block| layout.weights[block] * (function.blocks[block].insts.len() + 1) as f64;
        self.packs.saving /= layout.order.iter().map(size).sum::<f64>();
        self.packs
    }

    /// Among the packs from `start` on. Gives whether it dropped any.
    fn retain(&mut self, start: usize, keep: impl Fn(&Self, &Pack) -> bool) -> bool {
        let kept: Vec<bool> = self.packs.all[start..].iter().map(|pack| keep(self, pack)).collect();
        let old = self.packs.all.split_off(start);
        for pack in &old {
            pack.insts.iter().for_each(|inst| _ = self.packs.of_inst.remove(inst));
            pack.values
                .iter()
                .filter(|_| !is_store(self.function, pack))
                .for_each(|v| _ = self.packs.of_value.remove(v));
        }
        old.into_iter().zip(&kept).filter(|&(_, &kept)| kept).for_each(|(pack, _)| self.add(pack));
        kept.contains(&false)
    }

    fn add(&mut self, pack: Pack) {
        let index = self.packs.all.len();
        self.packs.of_inst.extend(pack.insts.iter().map(|&inst| (inst, index)));
        if !is_store(self.function, &pack) {
            self.packs.of_value.extend(pack.values.iter().map(|&value| (value, index)));
        }
        self.packs.all.push(pack);
    }

    /// The operands of a pack, each with the weight of the place that needs it.
    fn operands(&self, pack: &Pack) -> Vec<(Vec<Value>, f64)> {
        let Self { function, layout, .. } = *self;
        let Some(&first) = pack.insts.first() else {
            return layout.arguments(&pack.values).map(|(from, values)| (values, layout.weights[from])).collect();
        };
        let Instruction { op, args, .. } = &function.insts[first];
        let operand = |index: usize| pack.insts.iter().map(|&inst| function.insts[inst].args[index]).collect();
        let addresses = usize::from(!op.is_pure());
        (addresses..args.len()).map(|index| (operand(index), layout.weights[layout.places[first].0])).collect()
    }

    fn extend(&mut self, index: usize) {
        let pack = &self.packs.all[index];
        let mut tuples: Vec<Vec<Value>> = self.operands(pack).into_iter().map(|(values, _)| values).collect();
        let mut users: Vec<Vec<Inst>> = Vec::new();
        let count = pack.values.iter().map(|&value| self.layout.users[value].len()).min();
        for nth in 0..count.filter(|_| !is_store(self.function, pack)).unwrap_or(0) {
            let (mut insts, mut params) = (Vec::new(), Vec::new());
            for &value in &pack.values {
                match self.layout.users[value][nth] {
                    User::Operand(inst) => insts.push(inst),
                    User::Param(param) => params.push(param),
                    User::Terminator => {}
                }
            }
            users.extend((insts.len() == pack.values.len()).then_some(insts));
            tuples.extend((params.len() == pack.values.len()).then_some(params));
        }
        tuples.into_iter().for_each(|values| self.add_values(values));
        users.into_iter().for_each(|insts| self.add_insts(insts));
    }

    fn add_values(&mut self, values: Vec<Value>) {
        let function = self.function;
        if let Some(insts) = tuples::producers(function, &values) {
            return self.add_insts(insts);
        }
        let home = function.def(values[0]);
        let is_free = |value: &Value| function.def(*value) == home && !self.packs.of_value.contains_key(value);
        if matches!(home, Def::Param(block) if block != Function::ENTRY)
            && values.iter().all(is_free)
            && are_distinct(&values)
        {
            self.add(Pack { values, insts: Vec::new(), last: None });
        }
    }

    fn add_insts(&mut self, insts: Vec<Inst>) {
        let Self { function, layout, .. } = *self;
        let first = &function.insts[insts[0]];
        let is_like_first = |&inst: &Inst| {
            let other = &function.insts[inst];
            let is_alike = match (first.op, other.op) {
                (Op::Load(a), Op::Load(b)) | (Op::Store(a), Op::Store(b)) => !a.volatile && !b.volatile,
                (Op::Binary(a @ (BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr), _), Op::Binary(b, _)) => {
                    a == b && function.as_const(other.args[1]).is_some() && first.args[1] == other.args[1]
                }
                (Op::Binary(a, _), Op::Binary(b, _)) => a == b,
                (a, b) => a == b,
            };
            is_alike
                && is_packable(function, other)
                && function.ty(moved(other)) == function.ty(moved(first))
                && !self.packs.of_inst.contains_key(&inst)
        };
        if !insts.iter().all(is_like_first) || !are_distinct(&insts) {
            return;
        }
        let Some(span) = layout.span(function, &insts) else { return };
        if first.op.is_pure() || tuples::can_move_as_one(function, &insts, span) {
            let values = insts.iter().map(|&inst| moved(&function.insts[inst])).collect();
            self.add(Pack { values, insts, last: span.last().copied() });
        }
    }

    /// Whether the pack runs before everything in its block that uses it.
    fn runs_in_time(&self, pack: &Pack) -> bool {
        let Some(last) = pack.last.filter(|_| !is_store(self.function, pack)) else { return true };
        let (block, position) = self.layout.places[last];
        pack.values.iter().flat_map(|&value| &self.layout.users[value]).all(|user| {
            let &User::Operand(inst) = user else { return true };
            let runs_with = self.packs.of_inst.get(&inst).and_then(|&index| self.packs.all[index].last);
            let place = self.layout.places[runs_with.unwrap_or(inst)];
            place.0 != block || place.1 > position
        })
    }

    fn saving(&self, pack: &Pack) -> f64 {
        let Self { function, layout, ref packs } = *self;
        let count = pack.values.len() as f64;
        let built = |(values, weight): (Vec<Value>, f64)| match () {
            _ if packs.holding(&values).is_some() || values.iter().all(|&v| function.as_const(v).is_some()) => 0.0,
            _ if values.iter().all(|&value| value == values[0]) => weight,
            // The values may have to be taken out of other packs first.
            _ => 2.0 * count * weight,
        };
        let mut saving = -self.operands(pack).into_iter().map(built).sum::<f64>();
        if let Some(last) = pack.last {
            // An access also spares its members' addresses.
            let each = if function.insts[last].op.is_pure() { 1.0 } else { 2.0 };
            saving += each * (count - 1.0) * layout.weights[layout.places[last].0];
        }
        let taken_out = |user: &User| match *user {
            User::Operand(inst) if !packs.of_inst.contains_key(&inst) => layout.weights[layout.places[inst].0],
            User::Param(param) if !packs.of_value.contains_key(&param) => layout.weights[layout.incoming[param][0].0],
            _ => 0.0,
        };
        let dearest_use = |&value: &Value| layout.users[value].iter().map(taken_out).fold(0.0, f64::max);
        let is_load = pack.last.is_some_and(|last| matches!(function.insts[last].op, Op::Load(_)));
        let extractions: f64 = pack.values.iter().filter(|_| !is_store(function, pack)).map(dearest_use).sum();
        saving - extractions * if is_load { 2.0 } else { 1.0 }
    }
}

fn is_store(function: &Function, pack: &Pack) -> bool {
    pack.last.is_some_and(|last| function.insts[last].results.is_empty())
}

fn are_distinct<T: PartialEq>(items: &[T]) -> bool {
    items.iter().enumerate().all(|(index, item)| !items[..index].contains(item))
}

/// The operations that are one instruction on lanes of one size.
fn is_packable(function: &Function, instruction: &Instruction) -> bool {
    use {BinaryOp::*, UnaryOp::*};
    let is_element = |value: Value| matches!(function.ty(value), Type::I32 | Type::I64 | Type::F32 | Type::F64);
    let is_word = |value: Value| matches!(function.ty(value), Type::I32 | Type::F32);
    let is_single = match instruction.op {
        Op::Load(_) | Op::Store(_) | Op::Fma | Op::Unary(Not | FNeg | FAbs | Sqrt) => true,
        Op::Binary(Add | Sub | And | Or | Xor | Shl | LShr | FAdd | FSub | FMul | FDiv | FMin | FMax, _) => true,
        Op::Binary(Mul | AShr | SMin | SMax | UMin | UMax, _) | Op::Convert(Conversion::SToF | Conversion::FToS) => {
            is_word(instruction.args[0]) && is_word(instruction.results[0])
        }
        Op::Convert(Conversion::Bitcast) => is_element(instruction.args[0]),
        _ => false,
    };
    is_single && is_element(moved(instruction))
}
