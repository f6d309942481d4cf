//! Masks in registers: bits, or integers as wide as the lanes that they select between.

use super::rearrange;
use super::registers::{Layout, Parts};
use epicl_ir::*;
use epicl_target::Machine;

/// The same mask in another layout.
pub fn converted(builder: &mut Builder, machine: &Machine, mask: &Parts, to: Layout) -> Parts {
    let from = mask.layout(builder.function);
    if from == to {
        return mask.clone();
    }
    if let Some(bits) =
        builder.function.as_const(mask.registers[0]).filter(|_| mask.registers.iter().all(|&r| r == mask.registers[0]))
    {
        let register = builder.constant(to.register, if bits == 0 { 0 } else { u64::MAX });
        return Parts { registers: vec![register; to.count as usize].into(), lanes: to.lanes };
    }
    if to.lanes == 1 {
        let registers = (0..to.count).map(|lane| lane_of(builder, machine, mask, lane)).collect();
        return Parts { registers, lanes: 1 };
    }
    if from.lanes == 1 && !to.register.is_bool() {
        let words: Vec<Value> =
            mask.registers.iter().map(|&bit| builder.resize(bit, true, to.register.element())).collect();
        return rearrange::parts(builder, machine, to, |lane| (words[lane as usize], 0));
    }
    if to.register.is_bool() {
        return rearrange::parts(builder, machine, to, |lane| mask.source(lane));
    }
    // Every part of a lane is the lane's mask, so the lanes of the narrower kind are repeated or left out.
    let unit =
        if from.register.bits(8) < to.register.bits(8) { from.register.element() } else { to.register.element() };
    let (from_units, to_units) = (from.register.bits(8) / unit.bits(8), to.register.bits(8) / unit.bits(8));
    let registers = mask
        .registers
        .iter()
        .map(|&register| builder.bitcast(register, unit.with_lanes(from.register.lanes() * from_units)))
        .collect();
    let units = Parts { registers, lanes: from.lanes * from_units };
    let layout = Layout { register: unit.with_lanes(to.register.lanes() * to_units), lanes: to.lanes * to_units, ..to };
    let moved = rearrange::parts(builder, machine, layout, |lane| units.source(lane / to_units * from_units));
    Parts {
        registers: moved.registers.into_iter().map(|register| builder.bitcast(register, to.register)).collect(),
        lanes: to.lanes,
    }
}

/// A mask register with as many lanes as `ty`, of which the added ones are off.
pub fn padded(builder: &mut Builder, mask: Value, ty: Type) -> Value {
    let has = builder.function.ty(mask);
    if has.lanes() >= ty.lanes() {
        mask
    } else {
        builder.value(Op::Vector(VectorOp::Concat), &[mask], has.with_lanes(ty.lanes()))
    }
}

fn lane_of(builder: &mut Builder, machine: &Machine, mask: &Parts, lane: u32) -> Value {
    let (register, lane) = mask.source(lane);
    let extracted = builder.slice(register, lane, 1);
    if mask.lanes == 1 || machine.has_mask_registers() {
        extracted
    } else {
        builder.compare_with(Predicate::Ne, extracted, 0)
    }
}

/// An integer of `ty` with a bit for each lane.
pub fn bits(builder: &mut Builder, machine: &Machine, mask: &Parts, ty: Type) -> Value {
    let lanes = mask.lanes * mask.registers.len() as u32;
    // No machine has an instruction for the bits of shorts.
    if builder.function.ty(mask.registers[0]).element() == Type::I16 {
        let words = converted(builder, machine, mask, Layout::of(machine, Type::Bool.with_lanes(lanes)));
        return bits(builder, machine, &words, ty);
    }
    let placed = |(&register, index): (&Value, u32)| {
        let own = match mask.lanes {
            1 => builder.resize(register, false, ty),
            _ => builder.value(Op::Vector(VectorOp::MaskBits), &[register], ty),
        };
        let is_padded = builder.function.ty(register).lanes() > mask.lanes;
        let own = if is_padded { builder.with_constant(BinaryOp::And, own, (1 << mask.lanes) - 1) } else { own };
        builder.with_constant(BinaryOp::Shl, own, (index * mask.lanes).into())
    };
    let parts: Vec<Value> = mask.registers.iter().zip(0..).map(placed).collect();
    parts.into_iter().reduce(|a, b| builder.binary(BinaryOp::Or, a, b)).expect("a register")
}

/// `Any` or `All`.
pub fn reduced(builder: &mut Builder, machine: &Machine, mask: &Parts, op: VectorOp) -> Value {
    let joining = if op == VectorOp::Any { BinaryOp::Or } else { BinaryOp::And };
    let joined = mask.registers.iter().copied().reduce(|a, b| builder.binary(joining, a, b)).expect("a register");
    if mask.lanes == 1 {
        return joined;
    } else if builder.function.ty(joined).lanes() == mask.lanes {
        return builder.value(Op::Vector(op), &[joined], Type::Bool);
    }
    let bits = bits(builder, machine, &Parts { registers: [joined][..].into(), lanes: mask.lanes }, Type::I32);
    match op {
        VectorOp::Any => builder.compare_with(Predicate::Ne, bits, 0),
        _ => builder.compare_with(Predicate::Eq, bits, (1 << mask.lanes) - 1),
    }
}
