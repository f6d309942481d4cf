//! Bit fields and integer dot products.

use super::built_in::Argument;
use super::{Body, Computation, Operand, Parts};
use crate::Result;
use crate::types::{Scalar, Ty};
use epicl_ir::{BinaryOp, Type, Value};
use smallvec::smallvec;
use spirv::Op;

impl<'b> Body<'_, 'b> {
    pub(super) fn bits(&mut self, computation: Computation<'b>) -> Result<Option<Parts>> {
        match computation.op {
            Op::BitReverse => self.bit_field("bit_reverse", 1, computation),
            Op::BitFieldInsert => self.bit_field("bitfield_insert", 2, computation),
            Op::BitFieldSExtract => self.bit_field("bitfield_extract_signed", 1, computation),
            Op::BitFieldUExtract => self.bit_field("bitfield_extract_unsigned", 1, computation),
            Op::UDot | Op::UDotAccSat => self.dot_product([false, false], computation),
            Op::SDot | Op::SDotAccSat => self.dot_product([true, true], computation),
            Op::SUDot | Op::SUDotAccSat => self.dot_product([true, false], computation),
            _ => return Ok(None),
        }
        .map(Some)
    }

    /// The bits of `b` where `mask` has ones, and of `a` elsewhere.
    pub(super) fn select_bits(&mut self, scalar: Scalar, operands: [Value; 3]) -> Value {
        let [a, b, mask] = operands.map(|value| self.bitcast(value, Type::int(scalar.bytes())));
        let differences = self.code.binary(BinaryOp::Xor, a, b);
        let changes = self.code.binary(BinaryOp::And, differences, mask);
        let bits = self.code.binary(BinaryOp::Xor, a, changes);
        self.bitcast(bits, scalar.ir())
    }

    /// The operands are `values` of the result's type, then any offset and count.
    fn bit_field(&mut self, name: &str, values: usize, computation: Computation) -> Result<Parts> {
        let Computation { op, ty, operands, .. } = computation;
        let (operands, (scalar, count)) = (self.all_operands(operands)?, ty.as_numbers()?);
        let expected = values + if op == Op::BitReverse { 0 } else { 2 };
        if operands.len() != expected
            || !matches!(scalar, Scalar::Int(_))
            || operands[..values].iter().any(|value| value.ty != ty)
        {
            bail!("it does not take these types");
        }
        let mut field = Vec::new();
        for number in &operands[values..] {
            field.push(Argument::unsigned(Scalar::INT, self.code.resize(number.integer()?, false, Type::I32)));
        }
        let component = |index: usize| {
            let values = operands[..values].iter().map(|value| Argument::unsigned(scalar, value.parts[index]));
            self.library_scalar(name, &values.chain(field.clone()).collect::<Vec<_>>(), scalar)
        };
        Ok((0..count).map(component).collect())
    }

    fn dot_product(&mut self, signed: [bool; 2], Computation { op, ty, operands, .. }: Computation) -> Result<Parts> {
        let (scalar @ Scalar::Int(_), 1) = ty.as_numbers()? else { bail!("the result must be an integer") };
        let [a, b] = self.operands(operands)?;
        let [a, b] = [self.factors(&a, signed[0], scalar)?, self.factors(&b, signed[1], scalar)?];
        let mut sum = self.code.constant(scalar.ir(), 0);
        for (a, b) in a.into_iter().zip(b) {
            let product = self.code.binary(BinaryOp::Mul, a, b);
            sum = self.code.binary(BinaryOp::Add, sum, product);
        }
        if matches!(op, Op::UDotAccSat | Op::SDotAccSat | Op::SUDotAccSat) {
            let start = self.operand_of_type(operands.first::<3>()?[2], ty)?.parts[0];
            let terms = [sum, start].map(|term| Argument::scalar(scalar, signed[0], term));
            sum = self.library_scalar("add_sat", &terms, scalar);
        }
        Ok(smallvec![sum])
    }

    /// A scalar is four packed bytes.
    fn factors(&mut self, vector: &Operand, signed: bool, to: Scalar) -> Result<Parts> {
        let parts = match vector.parts.len() {
            1 => self.regroup_bits(vector, Ty::numbers(Scalar::Int(1), 4))?,
            _ => vector.parts.clone(),
        };
        Ok(parts.into_iter().map(|part| self.code.resize(part, signed, to.ir())).collect())
    }
}
