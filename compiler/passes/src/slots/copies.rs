//! Turns copies and fills into loads and stores: the short ones, and those that keep a slot from becoming values.

use super::uses::{SlotUses, accessed_type};
use crate::address::common_alignment;
use epicl_ir::*;
use std::collections::BTreeMap;

/// The most stores that replace a copy or a fill which frees no slot.
const MAX_STORES: u64 = 16;
/// How many loads come before their stores.
const BATCH: usize = 16;

/// The types that the bytes of slots are used as, by offset.
type Shapes = Table<Slot, BTreeMap<i64, Type>>;

/// `may_learn` says that inlining may yet show the types of a copy's bytes.
pub fn expand_copies(function: &mut Function, cfg: &Cfg, uses: &SlotUses, may_learn: bool, pointer_bytes: u32) -> bool {
    let insts = || cfg.order.iter().flat_map(|&block| function.block_insts(block));
    let chosen: Vec<_> = insts().filter(|inst| length(function, uses, inst).is_some()).collect();
    if chosen.is_empty() {
        return false;
    }
    let mut shapes: Shapes = function.slots.table(BTreeMap::new());
    for inst in insts() {
        if let Some(ty) = accessed_type(function, inst)
            && let Some((slot, offset)) = uses.splittable(inst.args[0])
        {
            let known = shapes[slot].entry(offset).or_insert(ty);
            *known = if ty.bytes(pointer_bytes) > known.bytes(pointer_bytes) { ty } else { *known };
        }
    }
    // A temporary that is only copied takes its shape from its neighbours, on either side.
    for inst in chosen.iter().chain(chosen.iter().rev()).filter(|inst| matches!(inst.op, Op::Copy { .. })) {
        let (Some(a), Some(b)) = (uses.splittable(inst.args[0]), uses.splittable(inst.args[1])) else { continue };
        let bytes = length(function, uses, inst).unwrap_or(0) as i64;
        for ((from, start), (to, other_start)) in [(a, b), (b, a)] {
            let fields: Vec<_> = shapes[from].range(start..start + bytes).map(|(&at, &ty)| (at - start, ty)).collect();
            for (offset, ty) in fields {
                shapes[to].entry(other_start + offset).or_insert(ty);
            }
        }
    }
    let mut changed = false;
    for &block in &cfg.order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let instruction = &function.insts[inst];
            let planned = length(function, uses, instruction).and_then(|bytes| {
                let shape = instruction.args[..2].iter().find_map(|&pointer| uses.splittable(pointer));
                let shape = shape.map(|(slot, start)| (&shapes[slot], start));
                let is_known =
                    shape.is_some_and(|(types, start)| types.range(start..start + bytes as i64).next().is_some());
                // A `long` or a `double` that is cut into words is never put together again.
                let may_be_wide = matches!(instruction.op, Op::Copy { to, from } if to.align.min(from.align) >= 8);
                (is_known || !(may_learn && may_be_wide))
                    .then(|| fields(bytes, alignment(uses, instruction), shape, pointer_bytes))
            });
            let Some(fields) = planned else {
                function.blocks[block].insts.push(inst);
                continue;
            };
            let inst = instruction.clone();
            expand(&mut Builder { function, block, location: inst.location, pointer_bytes }, &inst, &fields);
            changed = true;
        }
    }
    changed
}

/// Of the sides that stay in memory, and at most that of a 32-bit lane.
fn alignment(uses: &SlotUses, inst: &Instruction) -> u32 {
    let mut op = inst.op;
    let sides = crate::address::accesses(&mut op).filter(|(index, ..)| uses.splittable(inst.args[*index]).is_none());
    sides.fold(4, |align, (_, access, _)| align.min(access.align))
}

/// Of a copy or a fill that is to be expanded.
fn length(function: &Function, uses: &SlotUses, inst: &Instruction) -> Option<u64> {
    if !matches!(inst.op, Op::Copy { .. } | Op::Fill(_)) {
        return None;
    }
    let frees_slot = inst.args[..2].iter().any(|&pointer| uses.splittable(pointer).is_some());
    function
        .as_const(inst.args[2])
        .filter(|&bytes| frees_slot || bytes <= MAX_STORES * u64::from(alignment(uses, inst)))
}

/// Covers `bytes` with the types of `shape`, and its gaps with integers.
fn fields(bytes: u64, align: u32, shape: Option<(&BTreeMap<i64, Type>, i64)>, pointer_bytes: u32) -> Vec<(u64, Type)> {
    let (mut fields, mut offset) = (Vec::new(), 0);
    while offset < bytes {
        let next = shape.and_then(|(types, start)| {
            let fitting = |(&at, &ty): (&i64, &Type)| {
                Some(((at - start) as u64, ty)).filter(|&(at, ty)| at + u64::from(ty.bytes(pointer_bytes)) <= bytes)
            };
            types.range(start + offset as i64..start + bytes as i64).find_map(fitting)
        });
        let ty = match next {
            Some((at, ty)) if at == offset => ty,
            _ => {
                let gap = next.map_or(bytes, |(at, _)| at) - offset;
                Type::int(common_alignment(align, offset).min(1 << gap.min(8).ilog2()))
            }
        };
        fields.push((offset, ty));
        offset += u64::from(ty.bytes(pointer_bytes));
    }
    fields
}

fn expand(builder: &mut Builder, inst: &Instruction, fields: &[(u64, Type)]) {
    let (Op::Copy { to, .. } | Op::Fill(to)) = inst.op else { return };
    let at = |access: Access, offset| Access { align: common_alignment(access.align, offset), ..access };
    for batch in fields.chunks(BATCH) {
        let read = |&(offset, ty): &(u64, Type)| match inst.op {
            Op::Copy { from, .. } => {
                let address = builder.offset(inst.args[1], offset);
                builder.load(ty, address, at(from, offset))
            }
            _ => {
                let int = Type::int(ty.bytes(builder.pointer_bytes));
                let (byte, spread) = (builder.resize(inst.args[1], false, int), builder.constant(int, u64::MAX / 0xff));
                let bits = builder.binary(BinaryOp::Mul, byte, spread);
                super::split::reinterpret(builder, bits, ty)
            }
        };
        let values: Vec<Value> = batch.iter().map(read).collect();
        for (&(offset, _), value) in batch.iter().zip(values) {
            let address = builder.offset(inst.args[0], offset);
            builder.store(address, value, at(to, offset));
        }
    }
}
