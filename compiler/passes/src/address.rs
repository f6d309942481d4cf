//! What can be told about a pointer from the way it is computed.

use epicl_ir::*;

/// The alignment of an address that lies `offset` bytes after one with `align`.
pub fn common_alignment(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align) | offset).trailing_zeros()
}

/// The base and the constant offset of a folded pointer.
pub fn split_constant(function: &Function, pointer: Value) -> (Value, i64) {
    if let Some(Instruction { op: Op::PtrAdd, args, .. }) = function.producer(pointer)
        && let Some(offset) = function.as_signed(args[1])
    {
        return (args[0], offset);
    }
    (pointer, 0)
}

/// The pointer that `pointer` is an offset from, as far as a short search finds.
pub fn root(function: &Function, mut pointer: Value) -> Value {
    for _ in 0..8 {
        match function.producer(pointer) {
            Some(Instruction { op: Op::PtrAdd, args, .. }) => pointer = args[0],
            _ => break,
        }
    }
    pointer
}

pub fn is_variable(function: &Function, pointer: Value) -> bool {
    matches!(function.def(pointer), Def::Slot(_) | Def::Global(_))
}

pub fn is_arguments(function: &Function, pointer: Value) -> bool {
    function.producer(pointer).is_some_and(|inst| matches!(inst.op, Op::Query(Query::Arguments, _)))
}

/// Whether two accesses, each an address and a size, certainly share no byte.
pub fn are_disjoint(function: &Function, (a, a_bytes): (Value, u32), (b, b_bytes): (Value, u32)) -> bool {
    let ((a, a_offset), (b, b_offset)) = (split_constant(function, a), split_constant(function, b));
    if a == b {
        return a_offset.saturating_add(a_bytes.into()) <= b_offset
            || b_offset.saturating_add(b_bytes.into()) <= a_offset;
    }
    are_in_different_variables(function, a, b)
}

pub fn are_in_different_variables(function: &Function, a: Value, b: Value) -> bool {
    let (a, b) = (root(function, a), root(function, b));
    is_variable(function, a) && is_variable(function, b) && function.def(a) != function.def(b)
}

/// Each access that `op` makes, with the index of the operand that is its address, and whether it writes.
pub fn accesses(op: &mut Op) -> impl Iterator<Item = (usize, &mut Access, bool)> {
    let (first, second) = match op {
        Op::Load(access) => (Some((0, access, false)), None),
        Op::Store(access) | Op::Fill(access) => (Some((0, access, true)), None),
        Op::Copy { to, from } => (Some((0, to, true)), Some((1, from, false))),
        _ => (None, None),
    };
    first.into_iter().chain(second)
}
