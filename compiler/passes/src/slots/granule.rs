//! Gives each indexed slot one granule: all its accesses become aligned loads and stores of that size. The vectoriser can
//! then interleave the work-items' copies granule by granule, where it would otherwise gather and scatter.

use super::indexed::{Indexed, Offset, Touch, rewrite, sum};
use super::split::{align_bytes, reinterpret};
use super::uses::accessed_type;
use crate::address::common_alignment;
use crate::edit::Replacements;
use epicl_ir::*;

/// In bytes. Of two that cost the same, the earlier wins.
const GRANULES: [u32; 4] = [4, 8, 2, 1];
/// In operations on 32-bit lanes: to take a part out of a granule, and to put one in.
const PARTIAL_LOAD_COST: u64 = 3;
const PARTIAL_STORE_COST: u64 = 7;
/// What a loop is taken to multiply the cost by.
const TRIPS: u64 = 8;
/// A longer copy or fill becomes a loop.
const MAX_UNROLLED_PIECES: u32 = 32;

/// Gives whether it changed any.
pub fn unify_granules(function: &mut Function, pointer_bytes: u32) -> bool {
    let Some(indexed) = Indexed::of(function, pointer_bytes) else { return false };
    let granules: Table<Slot, Option<u32>> =
        indexed.touches.values().map(|touches| cheapest_granule(touches)).collect();
    if granules.values().all(Option::is_none) {
        return false;
    }
    let mut units = function.insts.table(None::<u32>);
    for (slot, granule) in granules.iter().filter_map(|(slot, granule)| Some((slot, (*granule)?))) {
        let data = &mut function.slots[slot];
        (data.size, data.align) = (data.size.next_multiple_of(granule), data.align.max(granule));
        for touch in indexed.touches[slot].iter().filter(|touch| !touch.is_scalar) {
            units[touch.inst] = Some(unit(touch, granule).min(units[touch.inst].unwrap_or(granule)));
        }
    }
    rewrite(function, &indexed.cfg, pointer_bytes, |builder, inst| {
        units[inst].map(|unit| expand(builder, inst, unit)).is_some()
    });
    if let Some(indexed) = Indexed::of(function, pointer_bytes) {
        resize_accesses(function, &indexed, &granules, pointer_bytes);
    }
    true
}

/// The largest pieces of an access of which none lies in two granules.
fn unit(touch: &Touch, granule: u32) -> u32 {
    granule.min(touch.offsets.alignment()).min(1 << touch.bytes.unwrap_or(1).max(1).ilog2())
}

/// `None` where the accesses are alike already, or cannot be made so.
fn cheapest_granule(touches: &[Touch]) -> Option<u32> {
    let are_alike = touches.iter().all(|touch| touch.is_scalar && touch.bytes == touches[0].bytes);
    if are_alike || touches.iter().any(|touch| touch.bytes.is_none() || touch.span.end > 1 << 24) {
        return None;
    }
    let cost = |granule: u32, touch: &Touch| {
        let pieces = u64::from(touch.bytes.unwrap_or(0).div_ceil(unit(touch, granule)));
        let each = match (unit(touch, granule) == granule, touch.writes) {
            (true, _) => 1,
            (false, false) => PARTIAL_LOAD_COST,
            (false, true) => PARTIAL_STORE_COST,
        };
        let joins = if touch.is_scalar { 2 * (pieces - 1) } else { 0 };
        (pieces * each * u64::from(granule.div_ceil(4)) + joins) * TRIPS.pow(touch.depth)
    };
    GRANULES.into_iter().min_by_key(|&granule| touches.iter().map(|touch| cost(granule, touch)).sum::<u64>())
}

/// A copy or a fill as loads and stores of `unit` bytes, and smaller ones for what is left.
fn expand(builder: &mut Builder, inst: Inst, unit: u32) {
    let Instruction { op, args, .. } = builder.function.insts[inst].clone();
    let (Op::Copy { to, .. } | Op::Fill(to), Some(length)) = (op, builder.function.as_const(args[2])) else { return };
    let piece = |builder: &mut Builder, offset: Value, bytes: u32| {
        let (ty, at) = (Type::int(bytes), |access: Access| Access {
            align: common_alignment(access.align, bytes.into()),
            ..access
        });
        let value = if let Op::Copy { from, .. } = op {
            let address = builder.ptr_add(args[1], offset);
            builder.load(ty, address, at(from))
        } else {
            let (byte, spread) = (builder.resize(args[1], false, ty), builder.constant(ty, u64::MAX / 0xff));
            builder.binary(BinaryOp::Mul, byte, spread)
        };
        let address = builder.ptr_add(args[0], offset);
        builder.store(address, value, at(to));
    };
    let (length, mut done) = (length as u32, 0);
    if length / unit > MAX_UNROLLED_PIECES {
        done = length - length % unit;
        let (zero, step, end) = (builder.size(0), builder.size(unit.into()), builder.size(done.into()));
        let (body, after) = (builder.function.add_block(), builder.function.add_block());
        let offset = builder.function.add_param(body, builder.function.ty(zero));
        builder.terminate(Terminator::Jump(Edge { target: body, args: vec![zero] }));
        builder.block = body;
        piece(builder, offset, unit);
        let next = sum(builder, offset, step);
        let goes_on = builder.compare(Predicate::SLt, next, end);
        builder.terminate(Terminator::Branch(goes_on, [Edge { target: body, args: vec![next] }, after.into()]));
        builder.block = after;
    }
    while done < length {
        let (offset, bytes) = (builder.size(done.into()), unit.min(1 << (length - done).ilog2()));
        piece(builder, offset, bytes);
        done += bytes;
    }
}

fn resize_accesses(
    function: &mut Function,
    indexed: &Indexed,
    granules: &Table<Slot, Option<u32>>,
    pointer_bytes: u32,
) {
    let offsets = indexed.add_offsets(function, |slot| granules[slot].is_some(), pointer_bytes);
    let mut chosen = function.insts.table(None);
    for (slot, granule) in granules.iter().filter_map(|(slot, granule)| Some((slot, (*granule)?))) {
        indexed.touches[slot].iter().for_each(|touch| chosen[touch.inst] = Some((slot, granule, touch)));
    }
    let mut replacements = Replacements::default();
    rewrite(function, &indexed.cfg, pointer_bytes, |builder, inst| {
        let data = builder.function.insts[inst].clone();
        let Some(((slot, granule, touch), ty)) = chosen[inst].zip(accessed_type(builder.function, &data)) else {
            return false;
        };
        let (bytes, unit, access) =
            (ty.bytes(pointer_bytes), unit(touch, granule), Access::new(AddressSpace::Private, granule));
        if (bytes, unit) == (granule, granule) {
            builder.function.insts[inst].op = if touch.writes { Op::Store(access) } else { Op::Load(access) };
            return false;
        }
        let (base, whole) = (builder.function.intern(Type::Ptr, Def::Slot(slot)), Type::int(granule));
        let mut loaded = builder.constant(Type::int(bytes), 0);
        for start in (0..bytes.into()).step_by(unit as usize) {
            let place = (touch.offsets.step % i128::from(granule) == 0)
                .then(|| (touch.offsets.low as i64 + start) % i64::from(granule));
            let (address, shift) = locate(builder, base, offsets[data.args[0]].plus(start), place, granule);
            if touch.writes {
                let part = align_bytes(builder, data.args[1], -start, Type::int(unit));
                let new = if unit == granule {
                    part
                } else {
                    let old = builder.load(whole, address, access);
                    insert(builder, old, part, shift)
                };
                builder.store(address, new, access);
            } else {
                let old = builder.load(whole, address, access);
                let lowered = builder.binary(BinaryOp::LShr, old, shift);
                let part = builder.resize(lowered, false, Type::int(unit));
                let part = align_bytes(builder, part, start, Type::int(bytes));
                loaded = builder.binary(BinaryOp::Or, loaded, part);
            }
        }
        data.results.iter().for_each(|&result| replacements.insert(result, reinterpret(builder, loaded, ty)));
        true
    });
    replacements.apply(function);
}

/// The address of the granule that holds a byte, and the bits below that byte. `place` is its place there, if known.
fn locate(builder: &mut Builder, base: Value, offset: Offset, place: Option<i64>, granule: u32) -> (Value, Value) {
    let whole = Type::int(granule);
    if let Some(place) = place {
        return (offset.plus(-place).from(builder, base), builder.constant(whole, 8 * place as u64));
    }
    let (offset, mask) = (offset.value(builder), builder.size(u64::from(granule).wrapping_neg()));
    let (start, low_bits) = (builder.binary(BinaryOp::And, offset, mask), builder.resize(offset, false, whole));
    // A shift takes its count modulo the width, which drops the offset's other bits.
    let three = builder.constant(whole, 3);
    (builder.ptr_add(base, start), builder.binary(BinaryOp::Shl, low_bits, three))
}

fn insert(builder: &mut Builder, old: Value, part: Value, shift: Value) -> Value {
    let (whole, ones) = (builder.function.ty(old), builder.constant(builder.function.ty(part), u64::MAX));
    let [part, mask] = [part, ones].map(|narrow| {
        let wide = builder.resize(narrow, false, whole);
        builder.binary(BinaryOp::Shl, wide, shift)
    });
    let others = builder.unary(UnaryOp::Not, mask);
    let kept = builder.binary(BinaryOp::And, old, others);
    builder.binary(BinaryOp::Or, kept, part)
}
