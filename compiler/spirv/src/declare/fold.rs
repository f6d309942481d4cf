//! `OpSpecConstantOp`. An undefined result is 0.

use crate::constants::{Constant, Content};
use crate::instruction::Instruction;
use crate::translator::Translator;
use crate::types::{Kind, Scalar, Ty};
use crate::{Fault, Result};
use spirv::Op;

impl Translator<'_> {
    pub fn fold(&self, ty: Ty, instruction: Instruction) -> Result<Constant> {
        let op = instruction.op();
        let first = self.constant(instruction.first::<1>()?[0])?;
        let second = || self.constant(instruction.first::<2>()?[1]);
        let result = match op {
            Op::AccessChain | Op::InBoundsAccessChain => return self.fold_chain(ty, first, 0, instruction.skip(1)),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let offset = self.pointee(first.ty)?.size.wrapping_mul(second()?.signed()? as u64);
                return self.fold_chain(ty, first, offset, instruction.skip(2));
            }
            Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::ConvertPtrToU | Op::ConvertUToPtr | Op::Bitcast => {
                return self.fold_cast(op, ty, first);
            }
            Op::CompositeExtract => {
                let mut indices = instruction.skip(1).operands.iter();
                indices.try_fold(first.clone(), |whole, &index| self.constant_member(&whole, index.into()))?
            }
            Op::CompositeInsert => self.insert(second()?, instruction.skip(2).operands, first)?,
            Op::VectorShuffle => {
                let both = [self.all_members(first)?, self.all_members(second()?)?].concat();
                let undefined = Constant::null(self.element(ty)?);
                let pick = |&index: &u32| both.get(index as usize).unwrap_or(&undefined).clone();
                self.composite(ty, instruction.skip(2).operands.iter().map(pick).collect())?
            }
            Op::Select if first.ty.as_numbers()?.1 == 1 => {
                let [_, if_true, if_false] = instruction.first()?;
                self.constant(if first.bits()? != 0 { if_true } else { if_false })?.clone()
            }
            _ => self.fold_components(ty, instruction)?,
        };
        if !result.ty.is_like(ty) {
            bail!("the result has the wrong type");
        }
        Ok(Constant { ty, ..result })
    }

    fn all_members(&self, composite: &Constant) -> Result<Vec<Constant>> {
        let count = self.member_count(composite.ty);
        self.spend_initialised_bytes(count.saturating_mul(size_of::<Constant>() as u64))?;
        (0..count).map(|index| self.constant_member(composite, index)).collect()
    }

    fn insert(&self, whole: &Constant, indices: &[u32], part: &Constant) -> Result<Constant> {
        let Some((&index, rest)) = indices.split_first() else { return Ok(part.clone()) };
        let changed = self.insert(&self.constant_member(whole, index.into())?, rest, part)?;
        let mut members = self.all_members(whole)?;
        members[index as usize] = changed;
        self.composite(whole.ty, members)
    }

    fn fold_chain(&self, ty: Ty, base: &Constant, mut offset: u64, indices: Instruction) -> Result<Constant> {
        let mut current = self.pointee(base.ty)?;
        for &index in indices.operands {
            let step;
            (current, step) = self.step(current, self.constant(index)?.signed()?)?;
            offset = offset.wrapping_add(step);
        }
        let ty = ty.in_space(base.ty.as_pointer()?.0)?;
        match base.content {
            Content::Address(variable, start) => {
                Ok(Constant { ty, content: Content::Address(variable, start.wrapping_add(offset)) })
            }
            _ => Constant::from_bits(ty, base.bits()?.wrapping_add(offset)),
        }
    }

    fn fold_cast(&self, op: Op, mut ty: Ty, from: &Constant) -> Result<Constant> {
        if let (Op::Bitcast, Kind::Pointer(space, _), Kind::Pointer(..)) = (op, from.ty.kind, ty.kind) {
            ty = ty.in_space(space)?;
        }
        if let Content::Address(..) = from.content {
            if ty.size != from.ty.size || !matches!(ty.kind, Kind::Pointer(..) | Kind::Numbers(Scalar::Int(_), 1)) {
                bail!("a constant address does not fit its type");
            }
            return Ok(Constant { ty, ..from.clone() });
        }
        let mut bytes = Vec::new();
        let is_vector = |ty: Ty| matches!(ty.kind, Kind::Numbers(_, 2..));
        for component in if is_vector(from.ty) { self.all_members(from)? } else { vec![from.clone()] } {
            bytes.extend(component.bits()?.to_le_bytes().into_iter().take(component.ty.size as usize));
        }
        let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
        if !is_vector(ty) {
            return Constant::from_bits(ty, number(&bytes));
        }
        let element = self.element(ty)?;
        let components = bytes.chunks(element.size as usize).map(|bytes| Constant::from_bits(element, number(bytes)));
        self.composite(ty, components.collect::<Result<_>>()?)
    }

    fn fold_components(&self, ty: Ty, instruction: Instruction) -> Result<Constant> {
        let (scalar, count) = ty.as_numbers()?;
        let component = |index: usize| {
            let operand = |&id| match self.constant(id)? {
                whole if count == 1 => Ok(whole.clone()),
                whole => self.constant_member(whole, index as u64),
            };
            let operands = instruction.operands.iter().take(3).map(operand).collect::<Result<Vec<_>>>()?;
            Constant::from_bits(Ty::numbers(scalar, 1), fold_scalar(instruction, scalar, &operands)?)
        };
        if count == 1 { component(0) } else { self.composite(ty, (0..count).map(component).collect::<Result<_>>()?) }
    }
}

fn fold_scalar(instruction: Instruction, result: Scalar, operands: &[Constant]) -> Result<u64> {
    let float = |constant: &Constant| match constant.ty.scalar()? {
        Scalar::Float => Ok(f32::from_bits(constant.bits()? as u32).into()),
        Scalar::Double => constant.bits().map(f64::from_bits),
        _ => bail!("only 32- and 64-bit floats can be computed in a constant"),
    };
    // Rounding a double's sum, product or quotient of floats gives what float arithmetic would.
    let rounded = |single: f32, double: f64| match result {
        Scalar::Float => Ok(single.to_bits().into()),
        Scalar::Double => Ok(double.to_bits()),
        _ => bail!("only 32- and 64-bit floats can be computed in a constant"),
    };
    let from_double = |value: f64| rounded(value as f32, value);
    let unsupported = || Fault(format!("{} cannot be computed in a constant", instruction.name()));
    Ok(match (instruction.op(), operands) {
        (Op::SConvert, [a]) => a.signed()? as u64,
        (Op::UConvert, [a]) => a.bits()?,
        (Op::SNegate, [a]) => a.bits()?.wrapping_neg(),
        (Op::Not | Op::LogicalNot, [a]) => !a.bits()?,
        (Op::FConvert, [a]) => from_double(float(a)?)?,
        (Op::FNegate, [a]) => from_double(-float(a)?)?,
        (Op::ConvertFToS, [a]) => float(a)? as i64 as u64,
        (Op::ConvertFToU, [a]) => float(a)? as u64,
        (Op::ConvertSToF, [a]) => rounded(a.signed()? as f32, a.signed()? as f64)?,
        (Op::ConvertUToF, [a]) => rounded(a.bits()? as f32, a.bits()? as f64)?,
        (Op::FAdd, [a, b]) => from_double(float(a)? + float(b)?)?,
        (Op::FSub, [a, b]) => from_double(float(a)? - float(b)?)?,
        (Op::FMul, [a, b]) => from_double(float(a)? * float(b)?)?,
        (Op::FDiv, [a, b]) => from_double(float(a)? / float(b)?)?,
        (Op::FRem, [a, b]) => from_double(float(a)? % float(b)?)?,
        (Op::FMod, [a, b]) => {
            let (rest, divisor) = (float(a)? % float(b)?, float(b)?);
            let differs = rest != 0.0 && (rest < 0.0) != (divisor < 0.0);
            from_double(if differs { rest + divisor } else { rest }.copysign(divisor))?
        }
        (Op::Select, [condition, a, b]) => if condition.bits()? != 0 { a } else { b }.bits()?,
        (op, [a, b]) => {
            fold_integers(op, (a.bits()?, b.bits()?), (a.signed()?, b.signed()?)).ok_or_else(unsupported)?
        }
        _ => return Err(unsupported()),
    })
}

fn fold_integers(op: Op, (a, b): (u64, u64), (signed_a, signed_b): (i64, i64)) -> Option<u64> {
    let rest = signed_a.checked_rem(signed_b).unwrap_or(0);
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(0),
        Op::UMod => a.checked_rem(b).unwrap_or(0),
        Op::SDiv => signed_a.checked_div(signed_b).unwrap_or(0) as u64,
        Op::SRem => rest as u64,
        Op::SMod => (if rest != 0 && (rest ^ signed_b) < 0 { rest + signed_b } else { rest }) as u64,
        Op::ShiftLeftLogical => a.wrapping_shl(b as u32),
        Op::ShiftRightLogical => a.wrapping_shr(b as u32),
        Op::ShiftRightArithmetic => signed_a.wrapping_shr(b as u32) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}
