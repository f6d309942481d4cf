//! The last changes to any function, for what a back end should not have to decide.

use crate::access::is_own;
use epicl_ir::*;
use epicl_target::Machine;
use rustc_hash::FxHashMap;

pub fn run(function: &mut Function, machine: &Machine) {
    branch_on_nans(function, machine);
    plain_atomics(function, machine);
    hide_arrays(function, machine.pointer_bytes);
}

/// Only one thread or core touches a work-group's own memory.
fn plain_atomics(function: &mut Function, machine: &Machine) {
    edit::expand(function, machine.pointer_bytes, |builder, Instruction { op, args, results, .. }| {
        let (op, space) = match *op {
            Op::Atomic(op, space) if is_own(Access::new(space, 1)) || !machine.has_atomics => (op, space),
            Op::Fence if !machine.has_atomics => return Some(Values::new()),
            // Without lanes, a sub-group has one member.
            Op::SubGroupBarrier => return Some(Values::new()),
            _ => return None,
        };
        let ty = builder.function.ty(results.first().copied().unwrap_or_else(|| args[1]));
        let access = Access::new(space, ty.bytes(8));
        let old = builder.load(ty, args[0], access);
        let new = match op {
            AtomicOp::Load => return Some([old][..].into()),
            AtomicOp::Store | AtomicOp::Exchange => args[1],
            AtomicOp::CompareExchange => {
                let is_expected = builder.compare(Predicate::Eq, old, args[1]);
                builder.select(is_expected, args[2], old)
            }
            _ => builder.binary(BinaryOp::from_name(op.name()).expect("named like its operation"), old, args[1]),
        };
        builder.store(args[0], new, access);
        Some([old][..].into())
    });
}

/// gcc takes it that no pointer lies before its variable, so that `p + 32` misses the first 32 bytes. The optimiser
/// moves constants out of indices and makes such pointers, so gcc is not told where a variable lies that is used for
/// more than being read and written whole.
fn hide_arrays(function: &mut Function, pointer_bytes: u32) {
    let cfg = Cfg::of(function);
    let mut arrays = Vec::new();
    for &block in &cfg.order {
        for Instruction { op, args, .. } in function.block_insts(block) {
            let plain = usize::from(matches!(op, Op::Load(_) | Op::Store(_) | Op::Opaque));
            arrays.extend(&args[plain..]);
        }
        arrays.extend(function.blocks[block].terminator.uses());
    }
    arrays.retain(|&value| matches!(function.def(value), Def::Slot(_)));
    arrays.sort_unstable();
    arrays.dedup();
    let hidden: FxHashMap<Value, Value> = edit::at_entry(function, pointer_bytes, |builder| {
        arrays.iter().map(|&array| (array, builder.value(Op::Opaque, &[array], Type::Ptr))).collect()
    });
    edit::replace_uses(function, &hidden);
    for (array, address) in hidden {
        if let Def::Inst(inst) = function.def(address) {
            function.insts[inst].args[0] = array;
        }
    }
}

/// `fmin` and its like select on a NaN. That is rare, and a select of floats can cost more than a branch does.
fn branch_on_nans(function: &mut Function, machine: &Machine) {
    /// Beyond this the blocks would cost the back end too much time.
    const MOST: usize = 200;
    const NAN: f32 = 0.0001;
    let tests_nan = |function: &Function, Instruction { op, args, .. }: &Instruction| {
        let is_test = |test: &Instruction| test.op == Op::Compare(Predicate::FNe) && test.args[0] == test.args[1];
        *op == Op::Select
            && matches!(function.ty(args[1]), Type::F32 | Type::F64)
            && function.producer(args[0]).is_some_and(is_test)
    };
    let count = edit::instructions(function).filter(|instruction| tests_nan(function, instruction)).count();
    if machine.core.window > 0.0 && (1..=MOST).contains(&count) {
        edit::expand(function, machine.pointer_bytes, |builder, instruction @ Instruction { args, .. }| {
            tests_nan(builder.function, instruction)
                .then(|| builder.if_else(args[0], NAN, |_, is_nan| vec![args[2 - usize::from(is_nan)]]).into())
        });
    }
}
