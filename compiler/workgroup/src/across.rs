//! Finds the accesses that are scattered along the lanes but contiguous down the rows of a chunk, as in a transposition.

use crate::access::Term;
use crate::linear::Linear;
use crate::shapes::{Lanes, Shape};
use crate::tuples::moved;
use epicl_ir::*;

/// The rows whose elements fill 128 bits.
pub fn rows_per_piece(ty: Type) -> u32 {
    16 / ty.bytes(8)
}

/// The only term of the address that differs between the rows, if it looks like their number times an element's size.
pub fn row_step(function: &Function, shapes: &Table<Value, Shape>, instruction: &Instruction) -> Option<Term> {
    let (Op::Load(access) | Op::Store(access)) = instruction.op else { return None };
    let ty = function.ty(moved(instruction));
    let is_single = instruction.args.len() + instruction.results.len() == 2;
    if access.volatile || !is_single || !matches!(ty, Type::I32 | Type::F32 | Type::I64 | Type::F64) {
        return None;
    }
    // No valid index into local memory is near a wrap.
    let mut parts = Linear::of(function, instruction.args[0], access.space == AddressSpace::Local).parts;
    parts.retain(|&(value, ..)| shapes[value].per_row);
    let [(value, extension, factor)] = parts[..] else { return None };
    (shapes[value].lanes == Lanes::Uniform && factor == i64::from(ty.bytes(8)) && is_id(function, shapes, value))
        .then_some(Term { value, signed: extension != Some(Conversion::ZExt), factor })
}

/// Whether the value is an id, plus what all rows share.
fn is_id(function: &Function, shapes: &Table<Value, Shape>, value: Value) -> bool {
    let source = |&value: &Value| {
        let Instruction { op, args, .. } = function.producer(value)?;
        let keeps_step = matches!(op, Op::Binary(BinaryOp::Add, _) | Op::Convert(Conversion::Narrow));
        args.iter().copied().find(|&arg| keeps_step && shapes[arg].per_row)
    };
    let mut producers = std::iter::successors(Some(value), source).take(4).filter_map(|value| function.producer(value));
    producers.any(|producer| matches!(producer.op, Op::Query(Query::LocalId | Query::GlobalId, _)))
}
