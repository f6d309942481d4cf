//! Turns a gather whose index can reach only a few registers' worth of memory into loads and permutations.

use crate::access::{Scattered, is_within_page};
use crate::context::Context;
use epicl_ir::*;

/// More registers would cost as much as the gather.
const MOST_REGISTERS: u32 = 4;
/// How often the registers cross into another page.
const CROSSES_PAGE: f32 = 0.03;

pub fn run(function: &mut Function, context: &Context) {
    if context.machine.permuted_registers == 0 {
        return;
    }
    let (ranges, width) = (context.ranges(function), context.machine.width());
    edit::expand(function, context.pointer_bytes(), |builder, instruction| {
        let gather = Scattered::of(builder.function, instruction).filter(|access| access.stored.is_none())?;
        let (bytes, scale) = (gather.ty.element().bytes(8), u32::from(gather.indexing.scale));
        let is_plain = gather.record(builder.function) == 1 && gather.access.space != AddressSpace::Private;
        let is_in_words = bytes <= 4 && (scale == bytes || scale % 4 == 0);
        (is_plain && is_in_words && builder.function.ty(gather.offsets).element() == Type::I32).then_some(())?;
        let reach =
            ranges.read(builder.function, gather.offsets, gather.indexing.signed).filter(|range| range.low >= 0)?;
        let registers = u32::try_from(reach.high * i128::from(scale) + i128::from(bytes))
            .ok()?
            .div_ceil(4 * width)
            .next_power_of_two();
        (registers <= MOST_REGISTERS).then_some(())?;
        context.note(builder.location, "a load permutes a small table");
        // An active lane reads from the table, which shows that its page can be read.
        let (is_within, has_any) =
            (is_within_page(builder, gather.base, registers * 4 * width), builder.any(gather.mask));
        let is_safe = builder.binary(BinaryOp::And, is_within, has_any);
        // The two ways join as words, since narrow entries are mostly extended again.
        let found = builder.if_else(is_safe, 1.0 - CROSSES_PAGE, |builder, is_safe| match is_safe {
            true => vec![look_up(builder, gather, registers * width)],
            false => {
                let gathered = gather.emit(builder)[0];
                vec![as_type(builder, gathered, gather.ty.with_element(Type::I32))]
            }
        });
        Some([as_type(builder, found[0], gather.ty)][..].into())
    });
}

fn as_type(builder: &mut Builder, value: Value, ty: Type) -> Value {
    let are_ints = ty.is_int() && builder.function.ty(value).is_int();
    if are_ints { builder.resize(value, false, ty) } else { builder.bitcast(value, ty) }
}

/// Gives words whose low bits are the entries.
fn look_up(builder: &mut Builder, gather: Scattered, words: u32) -> Value {
    let table = builder.load(Type::I32.with_lanes(words), gather.base, Access { align: 1, ..gather.access });
    let (index, scale) = (gather.offsets, i64::from(gather.indexing.scale));
    let word = if scale < 4 {
        builder.with_constant(BinaryOp::LShr, index, (4 / scale).ilog2().into())
    } else {
        builder.scaled(index, scale / 4)
    };
    let mut found = builder.value(Op::Vector(VectorOp::Permute), &[table, word], gather.ty.with_element(Type::I32));
    if scale < 4 {
        // Shifts take their count modulo 32.
        let bit = builder.scaled(index, 8 * scale);
        found = builder.binary(BinaryOp::LShr, found, bit);
    }
    found
}
