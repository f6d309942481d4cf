//! Variables, addresses, loads and stores.

use super::{Body, Computation, Operand, Parts};
use crate::Result;
use crate::instruction::{Id, Instruction};
use crate::types::{Kind, Scalar, Ty, address_space};
use epicl_ir::{Access, AddressSpace, BinaryOp, Def, NoWrap, Op as IrOp, Predicate, Relocation, Type, Value};
use smallvec::smallvec;
use spirv::{MemoryAccess, Op};

const MAX_PRIVATE_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Place {
    pub address: Value,
    pub access: Access,
}

impl Place {
    pub fn new(address: Value, space: AddressSpace, align: u32) -> Self {
        Self { address, access: Access::new(space, align) }
    }

    pub fn private(address: Value, ty: Ty) -> Self {
        Self::new(address, AddressSpace::Private, ty.align)
    }
}

/// Applies the memory operands that `operands` begins with, and gives what follows them.
fn apply_memory_operands<'b>(access: &mut Access, operands: Instruction<'b>) -> Result<Instruction<'b>> {
    let Some(&bits) = operands.operands.first() else { return Ok(operands) };
    let flags = MemoryAccess::from_bits_truncate(bits);
    access.volatile |= flags.contains(MemoryAccess::VOLATILE);
    if flags.contains(MemoryAccess::ALIGNED) {
        match operands.first()? {
            [_, 0] => {}
            [_, align] => access.align = 1 << align.trailing_zeros(),
        }
    }
    let with_operand = flags - (MemoryAccess::VOLATILE | MemoryAccess::NONTEMPORAL | MemoryAccess::NON_PRIVATE_POINTER);
    Ok(operands.skip(1 + with_operand.bits().count_ones() as usize))
}

impl<'b> Body<'_, 'b> {
    pub(super) fn memory(&mut self, computation: &mut Computation<'b>) -> Result<Option<Parts>> {
        let Computation { op, ty, id, operands } = *computation;
        let value = match op {
            Op::Variable => {
                let pointee = self.module.pointee(ty)?;
                let place = self.slot(pointee, self.module.alignment(id, pointee)?)?;
                if let Some(&initial) = operands.operands.get(1) {
                    let initial = self.operand_of_type(initial, pointee)?;
                    self.store(place, &initial);
                }
                computation.ty = ty.in_space(AddressSpace::Private)?;
                place.address
            }
            Op::Load => {
                let mut place = self.place(operands.first::<1>()?[0], ty)?;
                apply_memory_operands(&mut place.access, operands.skip(1))?;
                return self.load(ty, place).map(Some);
            }
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let [base] = self.operands(operands)?;
                computation.ty = ty.in_space(base.ty.as_pointer()?.0)?;
                self.access_chain(op, &base, operands.skip(1))?
            }
            Op::Bitcast | Op::CopyObject if matches!(ty.kind, Kind::Pointer(..)) => {
                let [pointer] = self.operands(operands)?;
                let Kind::Pointer(space, _) = pointer.ty.kind else { return Ok(None) };
                computation.ty = ty.in_space(space)?;
                pointer.parts[0]
            }
            Op::PtrCastToGeneric | Op::GenericCastToPtr => self.operands::<1>(operands)?[0].single()?,
            Op::GenericCastToPtrExplicit => {
                let [pointer, class] = operands.first()?;
                let pointer = self.operand(pointer)?.single()?;
                let is_there = self.code.value(IrOp::InSpace(address_space(class)?), &[pointer], Type::Bool);
                let null = self.code.constant(Type::Ptr, 0);
                self.code.select(is_there, pointer, null)
            }
            Op::GenericPtrMemSemantics => {
                let pointer = self.operands::<1>(operands)?[0].single()?;
                let is_local = self.code.value(IrOp::InSpace(AddressSpace::Local), &[pointer], Type::Bool);
                let [local, global] =
                    [spirv::MemorySemantics::WORKGROUP_MEMORY, spirv::MemorySemantics::CROSS_WORKGROUP_MEMORY]
                        .map(|flag| self.code.constant(Type::I32, flag.bits().into()));
                self.code.select(is_local, local, global)
            }
            Op::PtrDiff => {
                let [a, b] = self.operands(operands)?;
                let size = self.code.size(self.module.pointee(a.ty)?.size);
                let [a, b] = [a.single()?, b.single()?].map(|pointer| self.bitcast(pointer, self.size_scalar().ir()));
                let bytes = self.code.binary(BinaryOp::Sub, a, b);
                let count = self.code.binary(BinaryOp::SDiv, bytes, size);
                self.code.resize(count, true, ty.scalar()?.ir())
            }
            Op::SizeOf => {
                let [pointer] = self.operands(operands)?;
                self.code.constant(ty.scalar()?.ir(), self.module.pointee(pointer.ty)?.size)
            }
            _ => return Ok(None),
        };
        Ok(Some(smallvec![value]))
    }

    fn access_chain(&mut self, op: Op, base: &Operand, mut indices: Instruction) -> Result<Value> {
        let (mut ty, mut address) = (self.module.pointee(base.ty)?, base.parts[0]);
        if matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            let [index] = self.operands(indices)?;
            let index = self.as_size(&index, true)?;
            address = self.index(address, index, ty.size);
            indices = indices.skip(1);
        }
        for index in self.all_operands(indices)? {
            if let Some(index) = self.code.function.as_signed(index.integer()?) {
                let offset;
                (ty, offset) = self.module.step(ty, index)?;
                address = self.code.offset(address, offset);
            } else {
                ty = self.module.element(ty)?;
                let index = self.as_size(&index, true)?;
                address = self.index(address, index, ty.size);
            }
        }
        Ok(address)
    }

    /// `address + index * stride`, with an index of the size type.
    pub(super) fn index(&mut self, address: Value, index: Value, stride: u64) -> Value {
        if let Some(index) = self.code.function.as_const(index) {
            return self.code.offset(address, index.wrapping_mul(stride));
        }
        let stride = self.code.size(stride);
        let bytes =
            self.code.value(IrOp::Binary(BinaryOp::Mul, NoWrap::SIGNED), &[index, stride], self.size_scalar().ir());
        self.code.ptr_add(address, bytes)
    }

    /// Where the pointer `id` leads, for an access of a `ty`.
    pub(super) fn place(&mut self, id: Id, ty: Ty) -> Result<Place> {
        let pointer = self.operand(id)?;
        let (space, _) = pointer.ty.as_pointer()?;
        let volatile = self.module.binary.annotations.of(id).volatile;
        Ok(Place { address: pointer.parts[0], access: Access { space, align: ty.align, volatile } })
    }

    pub(super) fn store_instruction(&mut self, instruction: Instruction) -> Result<()> {
        let [pointer, value] = instruction.first()?;
        let value = self.operand(value)?;
        let mut place = self.place(pointer, value.ty)?;
        apply_memory_operands(&mut place.access, instruction.skip(2))?;
        self.store(place, &value);
        Ok(())
    }

    pub(super) fn copy_memory(&mut self, instruction: Instruction) -> Result<()> {
        let [to, from] = instruction.first()?;
        let (unit, bytes, rest) = if instruction.op() == Op::CopyMemorySized {
            let [count] = self.operands(instruction.skip(2))?;
            (Ty::numbers(Scalar::Int(1), 1), self.as_size(&count, false)?, instruction.skip(3))
        } else {
            let pointer = self.operand(to)?;
            let ty = self.module.pointee(pointer.ty)?;
            (ty, self.code.size(ty.size), instruction.skip(2))
        };
        let (mut to, mut from) = (self.place(to, unit)?, self.place(from, unit)?);
        let second = apply_memory_operands(&mut to.access, rest)?;
        apply_memory_operands(&mut from.access, if second.operands.is_empty() { rest } else { second })?;
        self.code.push(IrOp::Copy { to: to.access, from: from.access }, &[to.address, from.address, bytes], &[]);
        Ok(())
    }

    pub(super) fn slot(&mut self, ty: Ty, align: u32) -> Result<Place> {
        if ty.size > MAX_PRIVATE_BYTES {
            bail!("a private value can have at most {MAX_PRIVATE_BYTES} bytes");
        }
        Ok(Place::new(self.code.function.add_slot(ty.size.max(1) as u32, align), AddressSpace::Private, align))
    }

    pub(super) fn zeroed_aggregate(&mut self, ty: Ty) -> Result<Value> {
        let place = self.slot(ty, ty.align)?;
        let operands = [place.address, self.code.constant(Type::I8, 0), self.code.size(ty.size)];
        self.code.push(IrOp::Fill(place.access), &operands, &[]);
        Ok(place.address)
    }

    pub(super) fn constant_aggregate(&mut self, id: Id, ty: Ty) -> Result<Value> {
        let (global, addresses) = self.module.constant_in_memory(id)?;
        let (own, original) = (self.slot(ty, ty.align)?, self.code.function.intern(Type::Ptr, Def::Global(global)));
        self.copy(own, Place::new(original, AddressSpace::Constant, ty.align), ty.size);
        for Relocation { offset, target, addend } in addresses {
            let start = self.code.function.intern(Type::Ptr, Def::Global(target));
            let (address, place) = (self.code.offset(start, addend as u64), self.offset(own, offset));
            self.code.store(place.address, address, place.access);
        }
        Ok(own.address)
    }

    pub(super) fn offset(&mut self, place: Place, bytes: u64) -> Place {
        let align = 1 << (u64::from(place.access.align) | bytes).trailing_zeros();
        Place { address: self.code.offset(place.address, bytes), access: Access { align, ..place.access } }
    }

    pub(super) fn copy(&mut self, to: Place, from: Place, bytes: u64) {
        let bytes = self.code.size(bytes);
        self.code.push(IrOp::Copy { to: to.access, from: from.access }, &[to.address, from.address, bytes], &[]);
    }

    pub(super) fn load(&mut self, ty: Ty, whole: Place) -> Result<Parts> {
        if ty.is_aggregate() {
            let own = self.slot(ty, ty.align)?;
            self.copy(own, whole, ty.size);
            return Ok(smallvec![own.address]);
        }
        let (mut offset, mut parts) = (0, Parts::new());
        for part in ty.parts() {
            let place = self.offset(whole, offset);
            offset += u64::from(part.bytes(self.code.pointer_bytes));
            parts.push(if part == Type::Bool {
                let byte = self.code.load(Type::I8, place.address, place.access);
                self.compare_with_zero(Predicate::Ne, byte)
            } else {
                self.code.load(part, place.address, place.access)
            });
        }
        Ok(parts)
    }

    pub(super) fn store(&mut self, whole: Place, value: &Operand) {
        if value.ty.is_aggregate() {
            return self.copy(whole, Place::private(value.parts[0], value.ty), value.ty.size);
        }
        let mut offset = 0;
        for (&part, ty) in value.parts.iter().zip(value.ty.parts()) {
            let place = self.offset(whole, offset);
            offset += u64::from(ty.bytes(self.code.pointer_bytes));
            let part = if ty == Type::Bool { self.code.resize(part, false, Type::I8) } else { part };
            self.code.store(place.address, part, place.access);
        }
    }
}
