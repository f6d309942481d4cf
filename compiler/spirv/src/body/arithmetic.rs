//! Arithmetic, bit operations and comparisons. `half` is computed as `float`, which rounds these the same.

use super::built_in::Argument;
use super::{Body, Computation, Operand, Parts};
use crate::Result;
use crate::types::Scalar;
use epicl_ir::{BinaryOp, NoWrap, Op as IrOp, Predicate, Type, UnaryOp, Value};
use smallvec::smallvec;
use spirv::Op;

fn binary_op(op: Op) -> Option<BinaryOp> {
    Some(match op {
        Op::IAdd => BinaryOp::Add,
        Op::ISub => BinaryOp::Sub,
        Op::IMul => BinaryOp::Mul,
        Op::UDiv => BinaryOp::UDiv,
        Op::SDiv => BinaryOp::SDiv,
        Op::UMod => BinaryOp::URem,
        Op::SRem => BinaryOp::SRem,
        Op::BitwiseAnd | Op::LogicalAnd => BinaryOp::And,
        Op::BitwiseOr | Op::LogicalOr => BinaryOp::Or,
        Op::BitwiseXor => BinaryOp::Xor,
        Op::ShiftLeftLogical => BinaryOp::Shl,
        Op::ShiftRightLogical => BinaryOp::LShr,
        Op::ShiftRightArithmetic => BinaryOp::AShr,
        Op::FAdd => BinaryOp::FAdd,
        Op::FSub => BinaryOp::FSub,
        Op::FMul | Op::VectorTimesScalar => BinaryOp::FMul,
        Op::FDiv => BinaryOp::FDiv,
        _ => return None,
    })
}

/// The predicate, and whether the result is its opposite.
fn comparison(op: Op) -> Option<(Predicate, bool)> {
    use Predicate::*;
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => (Eq, false),
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => (Ne, false),
        Op::ULessThan => (ULt, false),
        Op::ULessThanEqual => (ULe, false),
        Op::UGreaterThan => (UGt, false),
        Op::UGreaterThanEqual => (UGe, false),
        Op::SLessThan => (SLt, false),
        Op::SLessThanEqual => (SLe, false),
        Op::SGreaterThan => (SGt, false),
        Op::SGreaterThanEqual => (SGe, false),
        Op::FOrdEqual => (FEq, false),
        Op::FUnordNotEqual => (FNe, false),
        Op::FOrdLessThan => (FLt, false),
        Op::FOrdLessThanEqual => (FLe, false),
        Op::FOrdGreaterThan => (FGt, false),
        Op::FOrdGreaterThanEqual => (FGe, false),
        Op::FUnordLessThan => (FGe, true),
        Op::FUnordLessThanEqual => (FGt, true),
        Op::FUnordGreaterThan => (FLe, true),
        Op::FUnordGreaterThanEqual => (FLt, true),
        _ => return None,
    })
}

impl<'b> Body<'_, 'b> {
    pub(super) fn arithmetic(&mut self, computation: Computation<'b>) -> Result<Option<Parts>> {
        let Computation { op, ty, id, operands } = computation;
        let no_wrap = self.module.binary.annotations.of(id).no_wrap;
        if let Some(binary) = binary_op(op) {
            let [a, mut b] = self.operands(operands)?;
            if op == Op::VectorTimesScalar {
                b.parts = smallvec![b.single()?; a.parts.len()];
            }
            let scalar = ty.scalar()?;
            return Ok(Some(self.zip(&a, &b, |body, a, b| body.binary(binary, no_wrap, scalar, a, b))));
        }
        if let Some((predicate, opposite)) = comparison(op) {
            return self.test_pairs(computation, opposite, |body, a, b| body.code.compare(predicate, a, b)).map(Some);
        }
        Ok(Some(match op {
            Op::FOrdNotEqual | Op::LessOrGreater | Op::FUnordEqual => {
                self.test_pairs(computation, op == Op::FUnordEqual, |body, a, b| {
                    let [less, greater] = [Predicate::FLt, Predicate::FGt].map(|order| body.code.compare(order, a, b));
                    body.code.binary(BinaryOp::Or, less, greater)
                })?
            }
            Op::Unordered | Op::Ordered => self.test_pairs(computation, op == Op::Ordered, |body, a, b| {
                let [a, b] = [a, b].map(|value| body.code.compare(Predicate::FNe, value, value));
                body.code.binary(BinaryOp::Or, a, b)
            })?,
            Op::IsNan | Op::IsInf | Op::IsFinite | Op::IsNormal | Op::SignBitSet => {
                let [a] = self.operands(operands)?;
                let scalar = a.ty.scalar()?;
                self.map(&a, |body, a| body.classify(op, scalar, a))
            }
            Op::Not | Op::LogicalNot | Op::SNegate | Op::FNegate | Op::BitCount => {
                let ([a], scalar) = (self.operands(operands)?, ty.scalar()?);
                self.map(&a, |body, a| body.unary(op, no_wrap, scalar, a))
            }
            Op::SMod | Op::FRem | Op::FMod => {
                let ([a, b], scalar) = (self.operands(operands)?, ty.scalar()?);
                self.zip(&a, &b, |body, a, b| body.remainder(op, scalar, a, b))
            }
            Op::Any | Op::All => {
                let [a] = self.operands(operands)?;
                let combine = if op == Op::Any { BinaryOp::Or } else { BinaryOp::And };
                a.parts.into_iter().reduce(|a, b| self.code.binary(combine, a, b)).into_iter().collect()
            }
            Op::Dot => {
                let [a, b] = self.operands(operands)?;
                self.geometric("dot", &[a, b], ty)?
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let [a, b] = self.operands(operands)?;
                let halves = [false, true].map(|high| Operand {
                    ty: a.ty,
                    parts: self.zip(&a, &b, |body, a, b| body.double_width(op, high, a, b)),
                });
                self.aggregate(ty, &halves)?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn compare_with_zero(&mut self, predicate: Predicate, value: Value) -> Value {
        let zero = self.code.constant(self.code.function.ty(value), 0);
        self.code.compare(predicate, value, zero)
    }

    /// `op` with a constant as its second operand.
    pub(super) fn with_constant(&mut self, op: BinaryOp, value: Value, bits: u64) -> Value {
        let constant = self.code.constant(self.code.function.ty(value), bits);
        self.code.binary(op, value, constant)
    }

    fn binary(&mut self, op: BinaryOp, mut no_wrap: NoWrap, scalar: Scalar, a: Value, mut b: Value) -> Value {
        if matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) {
            b = self.code.resize(b, false, scalar.ir());
        }
        if !matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl) {
            no_wrap = NoWrap::NONE;
        }
        let operands = [a, b].map(|value| self.widen(scalar, value));
        let result = self.code.value(IrOp::Binary(op, no_wrap), &operands, self.code.function.ty(operands[0]));
        self.narrow(scalar, result)
    }

    fn unary(&mut self, op: Op, no_wrap: NoWrap, scalar: Scalar, a: Value) -> Value {
        match op {
            Op::SNegate => {
                let zero = self.code.constant(scalar.ir(), 0);
                self.binary(BinaryOp::Sub, no_wrap, scalar, zero, a)
            }
            Op::FNegate if scalar == Scalar::Half => self.with_constant(BinaryOp::Xor, a, 0x8000),
            Op::FNegate => self.code.unary(UnaryOp::FNeg, a),
            Op::BitCount => {
                let count = self.code.unary(UnaryOp::Popcount, a);
                self.code.resize(count, false, scalar.ir())
            }
            _ => self.code.unary(UnaryOp::Not, a),
        }
    }

    fn test_pairs(
        &mut self,
        computation: Computation,
        opposite: bool,
        test: impl Fn(&mut Self, Value, Value) -> Value,
    ) -> Result<Parts> {
        let [a, b] = self.operands(computation.operands)?;
        let scalar = a.ty.scalar().unwrap_or(self.size_scalar());
        Ok(self.zip(&a, &b, |body, a, b| {
            let [a, b] = [a, b].map(|value| body.widen(scalar, value));
            let holds = test(body, a, b);
            if opposite { body.code.unary(UnaryOp::Not, holds) } else { holds }
        }))
    }

    fn classify(&mut self, op: Op, scalar: Scalar, value: Value) -> Value {
        let (infinity, least_normal) = match scalar {
            Scalar::Half => (0x7C00, 0x400),
            Scalar::Float => (f32::INFINITY.to_bits().into(), f32::MIN_POSITIVE.to_bits().into()),
            _ => (f64::INFINITY.to_bits(), f64::MIN_POSITIVE.to_bits()),
        };
        let integer = Type::int(scalar.bytes());
        let bits = self.bitcast(value, integer);
        if op == Op::SignBitSet {
            return self.compare_with_zero(Predicate::SLt, bits);
        }
        let size = self.with_constant(BinaryOp::And, bits, infinity | (least_normal - 1));
        let (predicate, size, bound) = match op {
            Op::IsNan => (Predicate::SGt, size, infinity),
            Op::IsInf => (Predicate::Eq, size, infinity),
            Op::IsFinite => (Predicate::SLt, size, infinity),
            _ => (Predicate::ULt, self.with_constant(BinaryOp::Sub, size, least_normal), infinity - least_normal),
        };
        let bound = self.code.constant(integer, bound);
        self.code.compare(predicate, size, bound)
    }

    /// `OpFRem` has the dividend's sign, the other two the divisor's.
    fn remainder(&mut self, op: Op, scalar: Scalar, a: Value, b: Value) -> Value {
        if op == Op::SMod {
            let rest = self.code.binary(BinaryOp::SRem, a, b);
            return self.take_divisors_sign(rest, b, Predicate::Ne, BinaryOp::Add);
        }
        let [a, b] = [a, b].map(|value| self.widen(scalar, value));
        let wide = if scalar == Scalar::Half { Scalar::Float } else { scalar };
        let mut rest = self.library_scalar("fmod", &[a, b].map(|value| Argument::unsigned(wide, value)), wide);
        if op == Op::FMod {
            rest = self.take_divisors_sign(rest, b, Predicate::FNe, BinaryOp::FAdd);
            rest = self.library_scalar("copysign", &[rest, b].map(|value| Argument::unsigned(wide, value)), wide);
        }
        self.narrow(scalar, rest)
    }

    fn take_divisors_sign(&mut self, rest: Value, divisor: Value, unequal: Predicate, add: BinaryOp) -> Value {
        let integer = Type::int(self.code.function.ty(rest).bytes(self.code.pointer_bytes));
        let [rest_bits, divisor_bits] = [rest, divisor].map(|value| self.bitcast(value, integer));
        let signs = self.code.binary(BinaryOp::Xor, rest_bits, divisor_bits);
        let signs_differ = self.compare_with_zero(Predicate::SLt, signs);
        let is_inexact = self.compare_with_zero(unequal, rest);
        let is_wrong = self.code.binary(BinaryOp::And, signs_differ, is_inexact);
        let corrected = self.code.binary(add, rest, divisor);
        self.code.select(is_wrong, corrected, rest)
    }

    /// One half of a sum, a difference or a product.
    fn double_width(&mut self, op: Op, high: bool, a: Value, b: Value) -> Value {
        let carry = match (op, high) {
            (Op::IAddCarry, false) => return self.code.binary(BinaryOp::Add, a, b),
            (Op::ISubBorrow, false) => return self.code.binary(BinaryOp::Sub, a, b),
            (_, false) => return self.code.binary(BinaryOp::Mul, a, b),
            (Op::UMulExtended, true) => return self.code.binary(BinaryOp::UMulHi, a, b),
            (Op::SMulExtended, true) => return self.code.binary(BinaryOp::SMulHi, a, b),
            (Op::IAddCarry, true) => {
                let sum = self.code.binary(BinaryOp::Add, a, b);
                self.code.compare(Predicate::ULt, sum, a)
            }
            (_, true) => self.code.compare(Predicate::ULt, a, b),
        };
        self.code.resize(carry, false, self.code.function.ty(a))
    }
}
