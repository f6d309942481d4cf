//! Spreads one component of each record over its neighbours by a single shuffle, as `v.x * w` needs for `float4`s.
//!
//! The widener takes that component out of all records and repeats it, which crosses the registers twice.

use crate::context::Context;
use epicl_ir::*;

pub fn run(function: &mut Function, context: &Context) {
    edit::rewrite(function, context.pointer_bytes(), |builder, Instruction { op, args, results, .. }| {
        (*op == Op::Vector(VectorOp::Interleave) && args.iter().all(|&arg| arg == args[0])).then_some(())?;
        let slice = builder.function.producer(args[0])?;
        let Op::Vector(VectorOp::Slice { first, step }) = slice.op else { return None };
        let (records, ty) = (slice.args[0], builder.function.ty(results[0]));
        let (first, step, count, lanes) = (u32::from(first), u32::from(step), args.len() as u32, ty.lanes());
        let is_component = first < step && builder.function.ty(records).lanes() == lanes / count * step;
        (is_component && step.is_multiple_of(count) && !ty.is_bool()).then_some(())?;
        // The part of a longer record that has the component serves its neighbours too.
        let places = (0..lanes).map(|lane| lane / count * step + first / count * count + lane % count);
        let parts = if step == count { records } else { builder.shuffle(records, records, places) };
        Some(builder.shuffle(parts, parts, (0..lanes).map(|lane| lane / count * count + first % count)))
    });
}
