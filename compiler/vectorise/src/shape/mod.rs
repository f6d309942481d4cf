//! How each value differs between the lanes of a chunk, and so which branches part them.

mod assumptions;
mod pattern;
mod rule;
mod speculation;
mod transfer;

pub use assumptions::Assumption;
pub use pattern::Shape;

use crate::context::Context;
use epicl_ir::uniformity::{self, Uniformity};
use epicl_ir::*;
use epicl_workgroup::Geometry;
use rustc_hash::{FxHashMap, FxHashSet};
use transfer::Transfer;

pub struct Shapes {
    pub of: Table<Value, Shape>,
    pub divergent: Table<HammockId, bool>,
    pub assumptions: FxHashMap<Inst, Assumption>,
    /// The share of chunks for which an assumption is expected to fail.
    pub failure_rate: f32,
}

/// What the shapes of a function depend on, beside its code.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub geometry: Geometry,
    /// The lengths of the work-item loops, if they are known.
    pub extent: Option<[u32; 3]>,
    /// Of the function's parameters.
    pub params: &'a [Shape],
    pub summaries: &'a Summaries,
}

/// Which instructions may be given an [`Assumption`].
#[derive(Default)]
pub struct Allowed(FxHashSet<Inst>);

impl Allowed {
    /// Those before which the chunk can still be given up. It moves some there, and leaves the blocks as they are.
    pub fn choose(function: &mut Function, structure: &Structure, chunk: Chunk, context: &Context) -> Self {
        let is_id = |function: &Function, inst: Inst| matches!(function.insts[inst].op, Op::Query(Query::GlobalId, _));
        let mut all = Self(function.insts.ids().filter(|&inst| !is_id(function, inst)).collect());
        let mut wishes = Shapes::of(function, structure, chunk, &all, context);
        // Global ids are nearly always aligned to the chunk, but that is worth a test only if it helps.
        if function.insts.values().any(|instruction| takes_low_bits(function, instruction, chunk.geometry)) {
            let aligned = Self(function.insts.ids().collect());
            let with_aligned = Shapes::of(function, structure, chunk, &aligned, context);
            if with_aligned.count_varying() < wishes.count_varying() {
                (all, wishes) = (aligned, with_aligned);
            }
        }
        let doomed = speculation::doomed(function, structure, &wishes.of);
        let early = speculation::before_effects(function, structure, chunk.summaries);
        speculation::hoist(function, &structure.cfg, &|inst| {
            wishes.assumptions.contains_key(&inst) && !early.contains(&inst)
        });
        let early = speculation::before_effects(function, structure, chunk.summaries);
        all.0.retain(|inst| early.contains(inst) && !doomed.contains(inst));
        all
    }

    pub fn contains(&self, inst: Inst) -> bool {
        self.0.contains(&inst)
    }
}

fn takes_low_bits(function: &Function, Instruction { op, args, .. }: &Instruction, geometry: Geometry) -> bool {
    use BinaryOp::*;
    let longest = u64::from(geometry.length.max(geometry.rows));
    match (*op, args.get(1).and_then(|&arg| function.as_const(arg))) {
        (Op::Binary(And | Or | Xor, _), Some(mask)) => !matches!(mask % longest, 0) && mask % longest != longest - 1,
        (Op::Binary(LShr | AShr, _), Some(count)) => count < longest.ilog2().into(),
        _ => false,
    }
}

impl Shapes {
    pub fn of(function: &Function, structure: &Structure, chunk: Chunk, allowed: &Allowed, context: &Context) -> Self {
        let mut transfer = Transfer {
            function,
            chunk,
            allowed,
            ranges: Ranges::of(function, &structure.cfg.order, context.bounds),
            only_addresses: only_addresses(function, &structure.cfg),
            typical_extent: assumptions::typical_extent(function),
            assumptions: FxHashMap::default(),
            pointer_bytes: context.pointer_bytes(),
        };
        let Uniformity { of, divergent } = uniformity::analyse(function, structure, &mut transfer);
        let failure_rate = transfer.assumptions.values().map(|&(_, rate)| rate).fold(0.0, f32::max);
        let assumptions = transfer.assumptions.into_iter().map(|(inst, (assumption, _))| (inst, assumption)).collect();
        Self { of, divergent, assumptions, failure_rate }
    }

    fn count_varying(&self) -> usize {
        self.of.values().filter(|shape| shape.is_varying()).count()
    }

    /// How far each lane's address is from the one before, unless an index wraps.
    pub fn stride(&self, function: &Function, address: Value) -> Option<i64> {
        self.of[address].stride().or_else(|| {
            let terms = Linear::of(function, address, Extensions::Keep).terms;
            terms.iter().try_fold(0i64, |sum, term| {
                sum.checked_add(self.of.get(term.value)?.stride()?.checked_mul(term.factor)?)
            })
        })
    }
}

/// The values that go nowhere but into the addresses of accesses.
fn only_addresses(function: &Function, cfg: &Cfg) -> Table<Value, bool> {
    let mut sources = function.values.table(smallvec::SmallVec::<[Value; 2]>::new());
    let mut observed = Vec::new();
    for &block in &cfg.order {
        for Instruction { op, args, results, .. } in function.block_insts(block) {
            use BinaryOp::*;
            match op {
                Op::PtrAdd | Op::Binary(Add | Sub | Mul | Shl, _) => sources[results[0]].extend_from_slice(args),
                Op::Load(_) | Op::Store(_) | Op::Atomic(..) => observed.extend(&args[1..]),
                _ => observed.extend(args),
            }
        }
        let terminator = &function.blocks[block].terminator;
        observed.extend(terminator.operands());
        for edge in terminator.edges() {
            let passed = function.blocks[edge.target].params.iter().zip(&edge.args);
            passed.for_each(|(&param, &arg)| sources[param].push(arg));
        }
    }
    let mut only = function.values.table(true);
    while let Some(value) = observed.pop() {
        only[value] = false;
        observed.extend(std::mem::take(&mut sources[value]));
    }
    only
}
