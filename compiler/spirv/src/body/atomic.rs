//! Atomics, barriers and fences. The IR's atomics are as strong as any order and scope can ask.

use super::built_in::Argument;
use super::{Body, Computation, Parts};
use crate::Result;
use crate::instruction::Instruction;
use crate::types::{Scalar, Ty};
use epicl_ir::{AddressSpace, Annotation, AtomicOp, Op as IrOp, Predicate, Type, Value};
use smallvec::smallvec;
use spirv::{MemorySemantics, Op, Scope};

/// The kinds of memory, each with its `CLK_*_MEM_FENCE`.
const FENCE_FLAGS: [(MemorySemantics, u64); 3] = [
    (MemorySemantics::WORKGROUP_MEMORY, 1),
    (MemorySemantics::CROSS_WORKGROUP_MEMORY, 2),
    (MemorySemantics::IMAGE_MEMORY, 4),
];

impl<'b> Body<'_, 'b> {
    pub(super) fn atomic(&mut self, Computation { op, ty, operands, .. }: Computation<'b>) -> Result<Option<Parts>> {
        let atomic = match op {
            Op::AtomicLoad => AtomicOp::Load,
            Op::AtomicExchange | Op::AtomicFlagTestAndSet => AtomicOp::Exchange,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => AtomicOp::CompareExchange,
            Op::AtomicIAdd | Op::AtomicIIncrement => AtomicOp::Add,
            Op::AtomicISub | Op::AtomicIDecrement => AtomicOp::Sub,
            Op::AtomicSMin => AtomicOp::SMin,
            Op::AtomicUMin => AtomicOp::UMin,
            Op::AtomicSMax => AtomicOp::SMax,
            Op::AtomicUMax => AtomicOp::UMax,
            Op::AtomicAnd => AtomicOp::And,
            Op::AtomicOr => AtomicOp::Or,
            Op::AtomicXor => AtomicOp::Xor,
            Op::AtomicFAddEXT => return self.float_atomic("atomic_fetch_add", operands).map(Some),
            Op::AtomicFMinEXT => return self.float_atomic("atomic_fetch_min", operands).map(Some),
            Op::AtomicFMaxEXT => return self.float_atomic("atomic_fetch_max", operands).map(Some),
            _ => return Ok(None),
        };
        let (address, space) = self.atomic_pointer(operands)?;
        let scalar = if op == Op::AtomicFlagTestAndSet { Scalar::INT } else { ty.scalar()? };
        let integer = atomic_integer(scalar)?;
        let mut values = vec![address];
        match op {
            Op::AtomicLoad => {}
            Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicFlagTestAndSet => {
                values.push(self.code.constant(integer, 1));
            }
            _ if atomic == AtomicOp::CompareExchange => {
                let [desired, expected] = self.operands(operands.skip(4))?;
                values.extend([expected.single()?, desired.single()?].map(|value| self.bitcast(value, integer)));
            }
            _ => {
                let value = self.operands::<1>(operands.skip(3))?[0].single()?;
                values.push(self.bitcast(value, integer));
            }
        }
        self.annotate_atomic(operands)?;
        let old = self.code.value(IrOp::Atomic(atomic, space), &values, integer);
        Ok(Some(smallvec![match op {
            Op::AtomicFlagTestAndSet => self.compare_with_zero(Predicate::Ne, old),
            _ => self.bitcast(old, scalar.ir()),
        }]))
    }

    pub(super) fn atomic_store(&mut self, instruction: Instruction) -> Result<()> {
        let (address, space) = self.atomic_pointer(instruction)?;
        let value = if instruction.op() == Op::AtomicFlagClear {
            self.code.constant(Type::I32, 0)
        } else {
            let [value] = self.operands(instruction.skip(3))?;
            self.bitcast(value.single()?, atomic_integer(value.ty.scalar()?)?)
        };
        self.annotate_atomic(instruction)?;
        self.code.push(IrOp::Atomic(AtomicOp::Store, space), &[address, value], &[]);
        Ok(())
    }

    /// Gives the order and the scope OpenCL C's numbers. What is not a constant is taken at its strongest.
    fn annotate_atomic(&mut self, operands: Instruction) -> Result<()> {
        let [scope, semantics] = operands.skip(1).first()?;
        let semantics = self.module.integer(semantics).map_or(u32::MAX, |bits| bits as u32);
        let has = |order: MemorySemantics| {
            let both = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
            MemorySemantics::from_bits_truncate(semantics).intersects(order | both)
        };
        let order = match (has(MemorySemantics::ACQUIRE), has(MemorySemantics::RELEASE)) {
            (false, false) => 0,
            (true, false) => 2,
            (false, true) => 3,
            (true, true) => 4,
        };
        let scope = match self.module.integer(scope).ok().and_then(|number| Scope::from_u32(number as u32)) {
            Some(Scope::Invocation) => 0,
            // This is how LLVM's translator writes the atomics of OpenCL C 1.x, which do reach across groups.
            Some(Scope::Workgroup) if order == 0 => return Ok(()),
            Some(Scope::Workgroup) => 1,
            Some(Scope::Subgroup) => 4,
            _ => 2,
        };
        let args = [order, scope].map(|number| self.code.constant(Type::I32, number));
        self.code.push(IrOp::Annotate(Annotation::Atomic), &args, &[]);
        Ok(())
    }

    fn atomic_pointer(&mut self, operands: Instruction) -> Result<(Value, AddressSpace)> {
        let [pointer] = self.operands(operands)?;
        Ok((pointer.single()?, pointer.ty.as_pointer()?.0))
    }

    fn float_atomic(&mut self, name: &str, operands: Instruction) -> Result<Parts> {
        let ((address, space), [value]) = (self.atomic_pointer(operands)?, self.operands(operands.skip(3))?);
        let (scalar @ (Scalar::Float | Scalar::Double), 1) = value.ty.as_numbers()? else {
            bail!("it takes a float or a double");
        };
        let pointer = Argument::pointer(space, &format!("atomic_{}", scalar.name(true)), address);
        Ok(self.library(name, &[pointer, Argument::numbers(&value, true)?], value.ty))
    }

    pub(super) fn barrier(&mut self, instruction: Instruction) -> Result<()> {
        let is_control = instruction.op() == Op::ControlBarrier;
        let [memory, semantics] = instruction.skip(is_control.into()).first()?;
        // What is not a constant is taken at its strongest.
        let semantics = self
            .module
            .integer(semantics)
            .map_or(MemorySemantics::all(), |bits| MemorySemantics::from_bits_truncate(bits as u32));
        let scope = self.module.integer(memory).ok().and_then(|number| Scope::from_u32(number as u32));
        let flags = FENCE_FLAGS.iter().filter(|(memory, _)| semantics.contains(*memory)).map(|(_, flag)| flag).sum();
        let flags = [Argument::unsigned(Scalar::INT, self.code.constant(Type::I32, flags))];
        if !is_control || !matches!(scope, Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation)) {
            self.library("mem_fence", &flags, Ty::VOID);
        }
        if is_control {
            let name = if self.is_work_group(instruction.first::<1>()?[0])? { "barrier" } else { "sub_group_barrier" };
            self.library(name, &flags, Ty::VOID);
        }
        Ok(())
    }
}

fn atomic_integer(scalar: Scalar) -> Result<Type> {
    if scalar.bytes() < 4 {
        bail!("an atomic has 32 or 64 bits");
    }
    Ok(Type::int(scalar.bytes()))
}
