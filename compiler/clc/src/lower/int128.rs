//! Integers of 128 bits, as their low and high halves. The library's `int128.cl` has the arithmetic.

use super::{Lowering, Values};
use crate::ast::{Label, Operator};
use crate::types::{Scalar, Type};
use epicl_ir::{self as ir, BinaryOp, Predicate, Terminator, Value};

const HALVES: [ir::Type; 2] = [ir::Type::I64; 2];

impl Lowering<'_, '_> {
    pub(super) fn constant_128(&mut self, bits: u128) -> Values {
        [bits, bits >> 64].into_iter().map(|half| self.b.constant(ir::Type::I64, half as u64)).collect()
    }

    pub(super) fn arithmetic_128(&mut self, operator: Operator, a: &[Value], b: &[Value], ty: Scalar) -> Values {
        let name = match (operator, ty.is_signed()) {
            (Operator::Add, _) => "add",
            (Operator::Sub, _) => "sub",
            (Operator::Mul, _) => "mul",
            (Operator::Div, true) => "sdiv",
            (Operator::Div, false) => "udiv",
            (Operator::Rem, true) => "srem",
            (Operator::Rem, false) => "urem",
            (Operator::Shl, _) => "shl",
            (Operator::Shr, true) => "ashr",
            (Operator::Shr, false) => "lshr",
            _ => return a.iter().zip(b).map(|(&a, &b)| self.arithmetic(operator, a, b, Scalar::ULong)).collect(),
        };
        self.call_library(&format!("__int128_{name}(ulong2,ulong2)"), &[a, b].concat(), &HALVES)
    }

    pub(super) fn compare_128(&mut self, operator: Operator, a: &[Value], b: &[Value], ty: Scalar) -> Value {
        let low = self.compare(operator, a[0], b[0], Scalar::ULong);
        let high = self.compare(operator, a[1], b[1], Scalar::integer(8, ty.is_signed()));
        let is_decided = self.b.compare(Predicate::Ne, a[1], b[1]);
        self.b.select(is_decided, high, low)
    }

    /// Between two types of which at least one has 128 bits, and neither is a vector.
    pub(super) fn convert_128(&mut self, values: &[Value], from: Type, to: Type) -> Values {
        let (source, target) = (self.program.representation(from), self.program.representation(to));
        let sign = |ty: Scalar| if ty.is_signed() { 's' } else { 'u' };
        match (source.is_128_bits(), target.is_128_bits()) {
            (true, true) => values.into(),
            (true, false) if target.is_float() => {
                let float = target.max(Scalar::Float);
                let name = format!("__int128_{}to_{}(ulong2)", sign(source), float.name());
                let value = self.call_helper(&name, values, float.ir());
                Values::from_elem(self.convert_scalar(value, float, target), 1)
            }
            (true, false) => Values::from_elem(self.convert(values[0], Type::Scalar(Scalar::ULong), to), 1),
            _ if source.is_float() => {
                let value = self.convert_scalar(values[0], source, Scalar::Double);
                self.call_library("__int128_from(double)", &[value], &HALVES)
            }
            _ => {
                let low = self.convert(values[0], from, Type::Scalar(Scalar::Long));
                let high = if source.is_signed() {
                    let count = self.b.constant(ir::Type::I64, 63);
                    self.b.binary(BinaryOp::AShr, low, count)
                } else {
                    self.b.constant(ir::Type::I64, 0)
                };
                Values::from_slice(&[low, high])
            }
        }
    }

    /// Jumps to the case that has this value, or goes on.
    pub(super) fn switch_128(&mut self, value: &[Value], cases: &[(u128, Label)]) {
        for &(bits, label) in cases {
            let (case, target, next) = (self.constant_128(bits), self.label(label), self.b.function.add_block());
            let is_equal = self.compare_128(Operator::Eq, value, &case, Scalar::UInt128);
            self.b.terminate(Terminator::Branch(is_equal, [target.into(), next.into()]));
            self.b.block = next;
        }
    }
}
