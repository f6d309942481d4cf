//! Assumptions that hold for nearly every chunk, such as "all lanes pass `id < n`" or "`clamp` changes no lane".
//!
//! They keep indices contiguous and branches uniform. Each is tested with a few scalar instructions, and where it
//! fails, the chunk starts again in the careful version. So it may only be tested before the first side effect.

use crate::shapes::{Lanes, Shape, Shapes};
use crate::structure::reaching;
use crate::{Geometry, Structure, edit};
use epicl_ir::*;
use rustc_hash::FxHashSet;

/// The affine operand is `args[operand]`; the other one is uniform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    /// A comparison gives the same in every lane and row.
    Agree { operand: usize },
    /// A minimum or maximum is the affine operand.
    Unclamped { operand: usize },
    /// An extension sees lanes that do not wrap.
    NoWrap { signed: bool },
    /// The lanes, which count up by 1 and are not negative, lie between two neighbouring multiples of the divisor,
    /// which is the second operand unless it is given here.
    OneQuotient { divisor: Option<u64> },
}

pub fn assumption(
    function: &Function,
    instruction: &Instruction,
    shape_of: &dyn Fn(Value) -> Shape,
    lanes: u32,
) -> Option<(Assumption, Shape)> {
    let (&first, &last) = (instruction.args.first()?, instruction.args.last()?);
    let (a, b) = (shape_of(first), shape_of(last));
    let ty = function.ty(first);
    if !matches!(ty, Type::I32 | Type::I64) || a.from_memory || b.from_memory {
        return None;
    }
    let per_row = a.per_row | b.per_row;
    let shape = |lanes| Shape { lanes, per_row, from_memory: false };
    let affine = |stride| shape(Lanes::Affine { stride, exact: true });
    let (operand, stride) = match (a.stride()?, b.stride()?) {
        (stride, _) if instruction.args.len() == 1 => (0, stride),
        (stride, 0) => (0, stride),
        (0, stride) => (1, stride),
        _ => return None,
    };
    match instruction.op {
        Op::Compare(_) if stride != 0 || per_row => Some((Assumption::Agree { operand }, Shape::UNIFORM)),
        _ if stride == 0 => None,
        Op::Convert(kind @ (Conversion::SExt | Conversion::ZExt)) => {
            Some((Assumption::NoWrap { signed: kind == Conversion::SExt }, affine(stride)))
        }
        Op::Binary(BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax, _) => {
            Some((Assumption::Unclamped { operand }, affine(stride)))
        }
        Op::Binary(op, _) if operand == 0 && stride == 1 => {
            let (divisor, is_remainder) = divisor(op, function.as_const(last), ty.bits(8))?;
            let lanes_fit = divisor.or(function.as_const(last)).is_none_or(|divisor| divisor >= lanes.into());
            let result = if is_remainder { affine(1) } else { shape(Lanes::Uniform) };
            lanes_fit.then_some((Assumption::OneQuotient { divisor }, result))
        }
        _ => None,
    }
}

/// For an operation that is a division or a remainder in disguise: its divisor, and whether it is the remainder.
fn divisor(op: BinaryOp, constant: Option<u64>, bits: u32) -> Option<(Option<u64>, bool)> {
    let low_bits = |mask: u64| mask.checked_add(1).filter(|next| next.is_power_of_two() && next.ilog2() < bits);
    match op {
        BinaryOp::UDiv | BinaryOp::SDiv => Some((None, false)),
        BinaryOp::URem | BinaryOp::SRem => Some((None, true)),
        BinaryOp::LShr | BinaryOp::AShr => Some((Some(1 << (constant? % u64::from(bits))), false)),
        BinaryOp::And => match low_bits(constant?) {
            Some(divisor) => Some((Some(divisor), true)),
            None => Some((Some(low_bits(!constant? & (u64::MAX >> (64 - bits)))?), false)),
        },
        _ => None,
    }
}

pub fn has_effect(op: Op, pure_functions: &Table<FuncId, bool>) -> bool {
    match op {
        Op::Load(access) => access.volatile,
        Op::Call(callee) => !pure_functions[callee],
        Op::Store(_) | Op::Copy { .. } | Op::Fill(_) | Op::Atomic(..) => true,
        _ => false,
    }
}

/// The instructions that run before any side effect, in whatever order divergent branches take their turns.
pub fn before_effects(
    function: &Function,
    structure: &Structure,
    pure_functions: &Table<FuncId, bool>,
) -> FxHashSet<Inst> {
    let Structure { cfg, dominators, loops, .. } = structure;
    let is_quiet = |inst: &Inst| !has_effect(function.insts[*inst].op, pure_functions);
    let loud = cfg.order.iter().copied().filter(|&block| !function.blocks[block].insts.iter().all(is_quiet));
    let common_dominator = |mut a: Block, b: Block| {
        while !dominators.dominates(a, b) {
            a = dominators.parent(a).unwrap_or(Function::ENTRY);
        }
        a
    };
    let mut last = loud.reduce(common_dominator).unwrap_or(structure.hammocks[Structure::ROOT].exit);
    if let Some(outermost) = loops.around(last).last() {
        last = structure.preheader(outermost);
    }
    let quiet = reaching(cfg, [last]);
    let blocks = cfg.order.iter().filter(|&&block| quiet[block]);
    blocks.flat_map(|&block| function.blocks[block].insts.iter().copied().take_while(is_quiet)).collect()
}

/// The instructions whose assumption would fail for nearly every chunk, at some turn of their loop: those that end
/// the loop, and those that compare an id with a counter.
pub fn doomed(function: &Function, structure: &Structure, shapes: &Table<Value, Shape>) -> FxHashSet<Inst> {
    let Structure { cfg, loops, .. } = structure;
    let homes = edit::homes(function, cfg);
    let mut doomed = FxHashSet::default();
    for &block in &cfg.order {
        let Some(id) = loops.innermost[block] else { continue };
        let is_counter = |&arg: &Value| {
            shapes[arg].lanes == Lanes::Uniform && homes[arg].is_some_and(|home| loops.innermost[home].is_some())
        };
        let has_lanes = |&arg: &Value| shapes[arg].lanes != Lanes::Uniform;
        let meets_counter = |inst: &Inst| {
            let args = &function.insts[*inst].args;
            args.iter().any(is_counter) && args.iter().any(has_lanes)
        };
        doomed.extend(function.blocks[block].insts.iter().copied().filter(meets_counter));
        if function.successors(block).any(|successor| !loops.contains(id, successor)) {
            let mut conditions = function.blocks[block].terminator.operands().to_vec();
            while let Some(condition) = conditions.pop() {
                if let Def::Inst(inst) = function.def(condition)
                    && function.ty(condition) == Type::Bool
                    && homes[condition].is_some_and(|home| loops.contains(id, home))
                    && doomed.insert(inst)
                {
                    conditions.extend(&function.insts[inst].args);
                }
            }
        }
    }
    doomed
}

/// The assumptions about local ids, such as on `id == 0`, that would fail for half of a group's chunks or more.
pub fn within_groups(function: &Function, wishes: &Shapes, geometry: Geometry, extent: [u32; 3]) -> Vec<Inst> {
    fn is_local(function: &Function, shapes: &Table<Value, Shape>, value: Value, depth: u32) -> bool {
        match function.producer(value) {
            Some(Instruction { op: Op::Query(query, _), .. }) => *query == Query::LocalId,
            Some(producer) if depth > 0 && !shapes[value].is_shared() => {
                producer.args.iter().all(|&arg| is_local(function, shapes, arg, depth - 1))
            }
            _ => function.as_const(value).is_some(),
        }
    }
    let fails_often = |(&inst, &assumption): (&Inst, &Assumption)| {
        let (Assumption::Agree { operand } | Assumption::Unclamped { operand }) = assumption else { return None };
        let Instruction { op, args, .. } = &function.insts[inst];
        let by_rows = wishes.of[args[operand]].lanes == Lanes::Uniform;
        let operand = if by_rows { usize::from(wishes.of[args[0]].is_shared()) } else { operand };
        let dimension = usize::from(if by_rows { geometry.row_dimension } else { geometry.dimension });
        let step = geometry.steps()[dimension];
        let is_border = matches!(op, Op::Compare(Predicate::SLt | Predicate::ULt | Predicate::SGe | Predicate::UGe))
            && function.as_const(args[1]).is_some_and(|limit| limit % u64::from(step) == 0);
        let is_short = extent[dimension] <= if by_rows { 8 * step } else { 2 * step };
        (is_short && !is_border && is_local(function, &wishes.of, args[operand], 6)).then_some(inst)
    };
    wishes.assumptions.iter().filter_map(fails_often).collect()
}

/// Moves those of `wanted` that depend on nothing but ids and inputs to the start of the function.
pub fn hoist(function: &mut Function, cfg: &Cfg, wanted: &dyn Fn(Inst) -> bool) {
    let mut movable = function.insts.table(false);
    let all: Vec<Inst> = cfg.order.iter().flat_map(|&block| function.blocks[block].insts.iter().copied()).collect();
    for &inst in &all {
        let instruction = &function.insts[inst];
        let is_ready = |&arg: &Value| match function.def(arg) {
            Def::Inst(producer) => movable[producer],
            Def::Param(block) => block == Function::ENTRY,
            _ => true,
        };
        movable[inst] = (instruction.op.is_pure() || edit::argument_offset(function, instruction).is_some())
            && instruction.args.iter().all(is_ready);
    }
    let mut moved = function.insts.table(false);
    for &inst in all.iter().rev() {
        moved[inst] |= movable[inst] && wanted(inst);
        for &arg in &function.insts[inst].args {
            if let Def::Inst(producer) = function.def(arg) {
                moved[producer] |= moved[inst];
            }
        }
    }
    for &block in &cfg.order {
        function.blocks[block].insts.retain(|&inst| !moved[inst]);
    }
    function.blocks[Function::ENTRY].insts.splice(0..0, all.into_iter().filter(|&inst| moved[inst]));
}
