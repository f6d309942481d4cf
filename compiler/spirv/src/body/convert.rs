//! Conversions of numbers, and casts of bits.

use super::built_in::{Argument, rounding_suffix};
use super::{Body, Computation, Operand, Parts};
use crate::Result;
use crate::types::{Scalar, Ty};
use epicl_ir::{BinaryOp, Conversion, Type, Value};
use smallvec::smallvec;
use spirv::{FPRoundingMode, Op};

#[derive(Clone, Copy)]
struct Plan {
    /// Each with its signedness.
    from: (Scalar, bool),
    to: (Scalar, bool),
    saturated: bool,
    /// `None` for the default.
    rounding: Option<FPRoundingMode>,
}

impl<'b> Body<'_, 'b> {
    pub(super) fn convert(&mut self, Computation { op, ty, id, operands }: Computation<'b>) -> Result<Option<Parts>> {
        let (from_signed, to_signed) = match op {
            Op::UConvert | Op::ConvertUToF | Op::ConvertFToU | Op::FConvert => (false, false),
            Op::SConvert | Op::ConvertSToF | Op::ConvertFToS => (true, true),
            Op::SatConvertSToU => (true, false),
            Op::SatConvertUToS => (false, true),
            Op::ConvertPtrToU => {
                let pointer = self.operands::<1>(operands)?[0].single()?;
                let address = self.bitcast(pointer, self.size_scalar().ir());
                return Ok(Some(smallvec![self.code.resize(address, false, ty.scalar()?.ir())]));
            }
            Op::ConvertUToPtr => {
                let [address] = self.operands(operands)?;
                let address = self.as_size(&address, false)?;
                return Ok(Some(smallvec![self.bitcast(address, Type::Ptr)]));
            }
            Op::Bitcast => {
                let [from] = self.operands(operands)?;
                return self.regroup_bits(&from, ty).map(Some);
            }
            _ => return Ok(None),
        };
        let [value] = self.operands(operands)?;
        let (from, to) = (value.ty.scalar()?, ty.scalar()?);
        if from == Scalar::Bool || to == Scalar::Bool {
            bail!("a Boolean cannot be converted");
        }
        let decorations = self.module.binary.annotations.of(id);
        let saturated = decorations.saturated || matches!(op, Op::SatConvertSToU | Op::SatConvertUToS);
        let default = if to.is_float() { FPRoundingMode::RTE } else { FPRoundingMode::RTZ };
        let plan = Plan {
            from: (from, from_signed),
            to: (to, to_signed),
            saturated: saturated && !to.is_float(),
            rounding: decorations.rounding.filter(|&mode| mode != default && (from.is_float() || to.is_float())),
        };
        Ok(Some(self.map(&value, |body, value| body.convert_scalar(plan, value))))
    }

    fn convert_scalar(&mut self, plan: Plan, value: Value) -> Value {
        let Plan { from: (from, from_signed), to: (to, to_signed), saturated, rounding } = plan;
        let conversion = match (from, to) {
            (Scalar::Half, _) => {
                let wide = self.widen(from, value);
                return self.convert_scalar(Plan { from: (Scalar::Float, false), ..plan }, wide);
            }
            (Scalar::Int(_), Scalar::Half) => {
                // An integer that a `float` cannot hold is beyond the range of `half` either way.
                let wide = self.convert_scalar(Plan { to: (Scalar::Float, false), rounding: None, ..plan }, value);
                return self.round_to_half(Scalar::Float, wide, rounding);
            }
            (_, Scalar::Half) => return self.round_to_half(from, value, rounding),
            _ if saturated || rounding.is_some() => {
                let saturation = if saturated { "_sat" } else { "" };
                let name = format!("convert_{}{saturation}{}", to.name(to_signed), rounding_suffix(rounding));
                return self.library_scalar(&name, &[Argument::scalar(from, from_signed, value)], to);
            }
            (Scalar::Int(_), Scalar::Int(_)) => return self.code.resize(value, from_signed, to.ir()),
            (Scalar::Int(_), _) if from_signed => Conversion::SToF,
            (Scalar::Int(_), _) => Conversion::UToF,
            (_, Scalar::Int(_)) if to_signed => Conversion::FToS,
            (_, Scalar::Int(_)) => Conversion::FToU,
            _ if from == to => return value,
            _ => Conversion::FToF,
        };
        self.code.convert(conversion, value, to.ir())
    }

    /// The first component has the lowest bits.
    pub(super) fn regroup_bits(&mut self, from: &Operand, to: Ty) -> Result<Parts> {
        let pointer_bytes = self.code.pointer_bytes;
        let part = |ty: Ty| ty.parts().next().filter(|&part| part != Type::Bool && !ty.is_aggregate());
        let (Some(from_part), Some(to_part)) = (part(from.ty), part(to)) else {
            bail!("only numbers and pointers have bits")
        };
        let (from_bytes, to_bytes) = (from_part.bytes(pointer_bytes), to_part.bytes(pointer_bytes));
        if from_bytes == to_bytes {
            return Ok(self.map(from, |body, part| body.bitcast(part, to_part)));
        }
        let pieces = self.map(from, |body, part| body.bitcast(part, Type::int(from_bytes)));
        let mut parts = Parts::new();
        if from_bytes > to_bytes {
            for piece in pieces {
                for byte in (0..from_bytes).step_by(to_bytes as usize) {
                    let shifted = self.with_constant(BinaryOp::LShr, piece, (8 * byte).into());
                    parts.push(self.code.resize(shifted, false, Type::int(to_bytes)));
                }
            }
        } else {
            for group in pieces.chunks((to_bytes / from_bytes) as usize) {
                let mut whole = self.code.constant(Type::int(to_bytes), 0);
                for (index, &piece) in (0..).zip(group) {
                    let wide = self.code.resize(piece, false, Type::int(to_bytes));
                    let shifted = self.with_constant(BinaryOp::Shl, wide, index * 8 * u64::from(from_bytes));
                    whole = self.code.binary(BinaryOp::Or, whole, shifted);
                }
                parts.push(whole);
            }
        }
        Ok(parts.into_iter().map(|part| self.bitcast(part, to_part)).collect())
    }
}
