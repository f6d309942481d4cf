//! Resolves accesses. The kernel itself tests those to a certain private variable or constant, so that the test folds
//! away with the index and the variable can still become values. The runtime makes all others.

use super::origins::Origin;
use super::resolve::{ACQUIRE, DEVICE, Resolver};
use super::shadow::{bits, shadow_type};
use super::{accesses, constant_length, moved_type};
use crate::edit::when;
use crate::slots::reinterpret;
use epicl_abi::check::{ALIGNMENT_SHIFT, ATOMIC, LENGTH_SHIFT, LISTED, PRIVATE, UNDEFINED_ADDRESS, WRITE};
use epicl_ir::*;

/// This and the next two are what an atomic does, for `__check_atomic`.
const READS: u64 = 1;
/// What it stores depends on what it reads.
const USES: u64 = 2;
const COMPARES: u64 = 4;

impl Resolver<'_> {
    /// `inst` is the marker of `op`.
    pub(super) fn access(&mut self, builder: &mut Builder, op: Op, inst: &Instruction) {
        let length = match op {
            Op::Copy { .. } | Op::Fill(_) => 0,
            _ => moved_type(builder.function, inst).bytes(builder.pointer_bytes),
        };
        let mut hows = Vec::new();
        for (index, mut access, writes) in accesses(op) {
            let is_atomic = matches!(op, Op::Atomic(..));
            access.align = if is_atomic { length } else { access.align };
            let flags = if writes { WRITE } else { 0 } | if is_atomic { ATOMIC } else { 0 };
            hows.push(self.how(builder, inst.args[index], access, flags | length << LENGTH_SHIFT));
        }
        let (address, how) = (inst.args[0], hows[0]);
        match (op, self.private_or_constant(address)) {
            (Op::Load(access) | Op::Store(access), Some(origin)) => {
                return self.tested_access(builder, op, inst, origin, access.align, how);
            }
            (Op::Copy { .. } | Op::Fill(_), _) if self.is_plainly_inside(builder, op, inst) => {
                builder.push(op, &inst.args, &[]);
                return self.follow_plain_access(builder, op, inst);
            }
            _ => {}
        }
        let object = self.object(builder, address);
        match op {
            Op::Load(_) => {
                let (result, ty) = (inst.results[0], moved_type(builder.function, inst));
                let wide = self.runtime.call(builder, "load", &[how, object, address])[0];
                let undefined = self.runtime.call(builder, "loaded", &[])[0];
                let [value, shadow] =
                    [wide, undefined].map(|bits| builder.resize(bits, false, shadow_type(ty, builder.pointer_bytes)));
                self.replacements.insert(result, reinterpret(builder, value, ty));
                self.shadows.set(result, shadow);
            }
            Op::Store(_) => {
                let (value, shadow) = (bits(builder, inst.args[1]), self.shadows.of(builder, inst.args[1]));
                self.runtime.call(builder, "store", &[how, object, address, value, shadow]);
            }
            Op::Copy { .. } => {
                let source = self.object(builder, inst.args[1]);
                self.runtime.call(
                    builder,
                    "copy",
                    &[how, object, address, hows[1], source, inst.args[1], inst.args[2]],
                );
            }
            Op::Fill(_) => _ = self.runtime.call(builder, "fill", &[how, object, address, inst.args[1], inst.args[2]]),
            Op::Atomic(atomic, _) => self.atomic(builder, (op, atomic), inst, how, object),
            _ => unreachable!("only accesses are marked"),
        }
    }

    fn how(&mut self, builder: &mut Builder, address: Value, access: Access, bits: u32) -> Value {
        let space = match access.space {
            AddressSpace::Global => LISTED,
            AddressSpace::Private => PRIVATE,
            _ => 0,
        };
        let how = self.runtime.how(builder, bits | space | access.align.ilog2().min(7) << ALIGNMENT_SHIFT);
        let Some(is_undefined) = self.shadows.is_undefined(builder, address) else { return how };
        let flag = builder.constant(Type::I32, UNDEFINED_ADDRESS.into());
        let flagged = builder.binary(BinaryOp::Or, how, flag);
        builder.select(is_undefined, flagged, how)
    }

    fn atomic(&mut self, builder: &mut Builder, ops: (Op, AtomicOp), inst: &Instruction, how: Value, object: Value) {
        let effect = match ops.1 {
            AtomicOp::Store => 0,
            AtomicOp::Exchange => READS,
            AtomicOp::CompareExchange => READS | USES | COMPARES,
            _ => READS | USES,
        };
        // Programs of OpenCL C 1.x fence before they signal, and rely on the branch after they have seen a signal.
        let legacy = [ACQUIRE, DEVICE].map(|number| builder.constant(Type::I32, number));
        let [order, scope] = self.annotated.take().unwrap_or(legacy);
        let (effect, zero) = (builder.constant(Type::I32, effect), builder.constant(Type::I32, 0));
        let expected = inst.args.get(1).copied().unwrap_or(zero);
        let undefined = self.shadows.of(builder, inst.args[1..].last().copied().unwrap_or(zero));
        let args = [how, object, inst.args[0], effect, order, scope, expected, undefined];
        let verdict = self.runtime.call(builder, "atomic", &args)[0];
        let is_allowed = builder.compare(Predicate::Ne, verdict, zero);
        let types: Vec<_> = inst.results.iter().map(|&result| builder.function.ty(result)).collect();
        let zeros = types.iter().map(|&ty| builder.constant(ty, 0)).collect();
        let results = when(builder, is_allowed, zeros, |builder| builder.push(ops.0, &inst.args, &types).into_vec());
        inst.results.iter().zip(results).for_each(|(&old, new)| self.replacements.insert(old, new));
    }

    fn private_or_constant(&self, address: Value) -> Option<Origin> {
        self.origins.of(address).filter(|origin| match *origin {
            Origin::Global(id) => self.runtime.module.globals[id].space == AddressSpace::Constant,
            _ => matches!(origin, Origin::Slot(_) | Origin::Arguments),
        })
    }

    fn is_plainly_inside(&mut self, builder: &mut Builder, op: Op, inst: &Instruction) -> bool {
        let Some(length) = constant_length(builder.function, op, inst, builder.pointer_bytes) else { return false };
        accesses(op).into_iter().all(|(index, access, _)| {
            let Some(origin) = self.private_or_constant(inst.args[index]) else { return false };
            let (offset, [size, _]) = (offset(builder, inst.args[index]), self.size_and_name(builder, origin));
            builder.function.as_const(offset).zip(builder.function.as_const(size)).is_some_and(|(offset, size)| {
                offset.is_multiple_of(access.align.into()) && offset.saturating_add(length) <= size
            })
        })
    }

    fn tested_access(
        &mut self,
        builder: &mut Builder,
        op: Op,
        inst: &Instruction,
        origin: Origin,
        align: u32,
        how: Value,
    ) {
        let (ty, address) = (moved_type(builder.function, inst), inst.args[0]);
        let (offset, [size, name]) = (offset(builder, address), self.size_and_name(builder, origin));
        let length = ty.bytes(builder.pointer_bytes).into();
        let starts = builder.function.as_const(size).map_or(0, |size| (size + 1).saturating_sub(length));
        let [starts, low_bits, zero] = [starts, u64::from(align) - 1, 0].map(|number| builder.size(number));
        let skew = builder.binary(BinaryOp::And, offset, low_bits);
        let mut faults =
            vec![builder.compare(Predicate::UGe, offset, starts), builder.compare(Predicate::Ne, skew, zero)];
        faults.extend(self.shadows.is_undefined(builder, address));
        let is_faulty = faults[1..].iter().fold(faults[0], |any, &fault| builder.binary(BinaryOp::Or, any, fault));

        let [refused, allowed, after] = [(); 3].map(|()| builder.function.add_block());
        builder.terminate(Terminator::Branch(is_faulty, [refused.into(), allowed.into()]));
        let types = [ty, shadow_type(ty, builder.pointer_bytes)];
        let types = &types[..2 * inst.results.len()];
        builder.block = refused;
        self.runtime.call(builder, "refuse", &[how, name, size, offset]);
        let zeros = types.iter().map(|&ty| builder.constant(ty, 0)).collect();
        builder.terminate(Terminator::Jump(Edge { target: after, args: zeros }));
        builder.block = allowed;
        let mut args = builder.push(op, &inst.args, &types[..inst.results.len()]).into_vec();
        self.follow_plain_access(builder, op, inst);
        args.extend(inst.results.first().map(|&result| self.shadows.of(builder, result)));
        builder.terminate(Terminator::Jump(Edge { target: after, args }));
        builder.block = after;
        if let &[result] = &inst.results[..] {
            self.replacements.insert(result, builder.function.add_param(after, types[0]));
            self.shadows.set(result, builder.function.add_param(after, types[1]));
        }
    }

    /// Does to the shadows of private variables what an access that needs no test does to them.
    pub(super) fn follow_plain_access(&mut self, builder: &mut Builder, op: Op, inst: &Instruction) {
        let Some(shadow) = self.shadow_address(builder, inst.args[0]) else { return };
        let private = |access: Access| Access::new(AddressSpace::Private, access.align);
        match op {
            Op::Load(access) => {
                let ty = shadow_type(moved_type(builder.function, inst), builder.pointer_bytes);
                let defined = builder.load(ty, shadow, private(access));
                self.shadows.set(inst.results[0], builder.unary(UnaryOp::Not, defined));
            }
            Op::Store(access) => {
                let undefined = self.shadows.of(builder, inst.args[1]);
                let defined = builder.unary(UnaryOp::Not, undefined);
                builder.store(shadow, defined, private(access));
            }
            Op::Copy { to, from } if let Some(source) = self.shadow_address(builder, inst.args[1]) => {
                builder.push(Op::Copy { to: private(to), from: private(from) }, &[shadow, source, inst.args[2]], &[]);
            }
            Op::Copy { to: access, .. } | Op::Fill(access) => {
                let defined = builder.constant(Type::I8, u64::MAX);
                builder.push(Op::Fill(private(access)), &[shadow, defined, inst.args[2]], &[]);
            }
            _ => {}
        }
    }

    fn shadow_address(&mut self, builder: &mut Builder, address: Value) -> Option<Value> {
        let Origin::Slot(slot) = self.origins.of(address)? else { return None };
        let (start, offset) = (self.shadow_slot(builder, slot)?, offset(builder, address));
        Some(builder.ptr_add(start, offset))
    }
}

/// From the start of its object. It is a sum of steps, since a variable whose address became an integer stays in memory.
fn offset(builder: &mut Builder, mut address: Value) -> Value {
    let (mut constant, mut steps) = (0u64, Vec::new());
    while let Some(Instruction { op: Op::PtrAdd, args, .. }) = builder.function.producer(address) {
        match builder.function.as_const(args[1]) {
            Some(step) => constant = constant.wrapping_add(step),
            None => steps.push(args[1]),
        }
        address = args[0];
    }
    let constant = builder.size(constant);
    steps.into_iter().fold(constant, |sum, step| builder.binary(BinaryOp::Add, step, sum))
}
