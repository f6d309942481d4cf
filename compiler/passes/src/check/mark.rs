//! Puts accesses under markers.

use super::{Markers, keep, rewrite, when};
use crate::address;
use crate::slots::SlotUses;
use epicl_abi::check::FaultKind;
use epicl_ir::*;

pub fn mark(function: &mut Function, markers: Markers, variables: &[PlacedVariable], pointer_bytes: u32) {
    let uses = SlotUses::of(function, &Cfg::of(function));
    rewrite(function, pointer_bytes, |builder, inst| {
        let data = builder.function.insts[inst].clone();
        if let Some(index) = addressed_variable(builder.function, &data, variables) {
            let args = [builder.ptr_add(data.args[0], data.args[1]), builder.constant(Type::I32, index as u64)];
            builder.function.insts[inst].op = Op::Call(markers.variable);
            builder.function.insts[inst].args = args[..].into();
        }
        let Some(allowed) = permission(builder, &data, markers, &uses) else { return keep(builder, inst) };
        let zeros = data.results.iter().map(|&result| builder.constant(builder.function.ty(result), 0)).collect();
        let guarded = when(builder, allowed, zeros, |builder| {
            let types: Vec<_> = data.results.iter().map(|&result| builder.function.ty(result)).collect();
            builder.push(data.op, &data.args, &types).into_vec()
        });
        // The old instruction hands the guarded result on to its uses.
        if !guarded.is_empty() {
            builder.function.insts[inst].op = Op::Convert(Conversion::Bitcast);
            builder.function.insts[inst].args = guarded.into();
            keep(builder, inst);
        }
    });
}

/// `isolate` writes a variable's address as one step from `Query::Variables`.
fn addressed_variable(function: &Function, inst: &Instruction, variables: &[PlacedVariable]) -> Option<usize> {
    let base = function.producer(*inst.args.first()?)?;
    (inst.op == Op::PtrAdd && base.op == Op::Query(Query::Variables, 0)).then_some(())?;
    variables.binary_search_by_key(&function.as_const(inst.args[1])?, |variable| variable.offset).ok()
}

/// Whether `inst` may run, unless it needs no check.
fn permission(builder: &mut Builder, inst: &Instruction, markers: Markers, uses: &SlotUses) -> Option<Value> {
    let mut places: Vec<_> =
        address::accesses(&mut { inst.op }).map(|(index, access, writes)| (index, access.space, writes)).collect();
    if let Op::Atomic(op, space) = inst.op {
        places.push((0, space, op != AtomicOp::Load));
    }
    let mut allowed = None;
    for (index, space, writes) in places {
        let length = match inst.op {
            Op::Copy { .. } | Op::Fill(_) => inst.args[2],
            _ => {
                let moved = inst.results.first().unwrap_or_else(|| &inst.args[1]);
                builder.size(builder.function.ty(*moved).bytes(builder.pointer_bytes).into())
            }
        };
        let (function, address) = (&*builder.function, inst.args[index]);
        let is_inside_slot =
            uses.constant_place(address).zip(function.as_const(length)).is_some_and(|((slot, offset), length)| {
                offset >= 0 && length.saturating_add(offset as u64) <= function.slots[slot].size.into()
            });
        if is_inside_slot || address::is_arguments(function, address::root(function, address)) {
            continue;
        }
        let kind = builder.constant(Type::I32, if writes { FaultKind::Write } else { FaultKind::Read } as u64);
        // The library also reaches images and printf's buffer, which the table does not list.
        let is_listed = builder.constant(Type::Bool, (space == AddressSpace::Global && inst.location.line != 0).into());
        let inside = builder.value(Op::Call(markers.access), &[address, length, kind, is_listed], Type::Bool);
        allowed = Some(allowed.map_or(inside, |other| builder.binary(BinaryOp::And, other, inside)));
    }
    allowed
}
