//! Conversions between scalars, and reinterpretation.

use super::{Lowering, Values};
use crate::types::{Scalar, Type};
use epicl_ir::{self as ir, BinaryOp, Conversion, Predicate, Value};

impl Lowering<'_, '_> {
    /// A `half` as the `float` that arithmetic uses; any other value as it is.
    pub(super) fn widened(&mut self, value: Value, ty: Scalar) -> Value {
        if ty == Scalar::Half { self.call_helper("__half_to_float(ushort)", &[value], ir::Type::F32) } else { value }
    }

    /// The inverse of [`Self::widened`].
    pub(super) fn narrowed(&mut self, value: Value, ty: Scalar) -> Value {
        if ty == Scalar::Half { self.call_helper("__float_to_half(float)", &[value], ir::Type::I16) } else { value }
    }

    pub(super) fn is_nonzero(&mut self, value: Value, ty: Scalar) -> Value {
        let value = self.widened(value, ty);
        let zero = self.b.constant(self.b.function.ty(value), 0);
        self.b.compare(if ty.is_float() { Predicate::FNe } else { Predicate::Ne }, value, zero)
    }

    pub(super) fn bitcast(&mut self, value: Value, to: ir::Type) -> Value {
        if self.b.function.ty(value) == to { value } else { self.b.convert(Conversion::Bitcast, value, to) }
    }

    /// One component.
    pub(super) fn convert(&mut self, value: Value, from: Type, to: Type) -> Value {
        let (source, target) = (self.program.representation(from), self.program.representation(to));
        let result = self.program.types.ir(to);
        if source == target && self.b.function.ty(value) == result {
            return value;
        }
        let value = self.bitcast(value, source.ir());
        let value = self.convert_scalar(value, source, target);
        self.bitcast(value, result)
    }

    pub(super) fn convert_scalar(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        match (from, to) {
            _ if from == to => value,
            (_, Scalar::Bool) => {
                let truth = self.is_nonzero(value, from);
                self.b.resize(truth, false, ir::Type::I8)
            }
            (Scalar::Double, Scalar::Half) => self.call_helper("__double_to_half(double)", &[value], ir::Type::I16),
            (Scalar::Half, _) => {
                let wide = self.widened(value, from);
                self.convert_scalar(wide, Scalar::Float, to)
            }
            // An integer that a float must round is too large for a half anyway.
            (_, Scalar::Half) => {
                let wide = self.convert_scalar(value, from, Scalar::Float);
                self.narrowed(wide, to)
            }
            _ => {
                let conversion = match (from.is_float(), to.is_float()) {
                    (false, false) => return self.b.resize(value, from.is_signed(), to.ir()),
                    (true, true) => Conversion::FToF,
                    (true, false) if to.is_signed() => Conversion::FToS,
                    (true, false) => Conversion::FToU,
                    (false, true) if from.is_signed() => Conversion::SToF,
                    (false, true) => Conversion::UToF,
                };
                self.b.convert(conversion, value, to.ir())
            }
        }
    }

    /// The same bytes, in little-endian order, as another type of the same size.
    pub(super) fn reinterpret(&mut self, values: &[Value], from: Type, to: Type) -> Values {
        let (source, target) = (self.program.representation(from).bytes(), self.program.representation(to).bytes());
        let (result, word) = (self.program.types.ir(to), ir::Type::int(target));
        let lane = |this: &mut Self, index: u32| match values.get(index as usize) {
            Some(&value) if source == target => value,
            Some(&value) => this.bitcast(value, ir::Type::int(source)),
            None => this.b.constant(ir::Type::int(source), 0),
        };
        let shifted = |this: &mut Self, op, value, bytes: u32| {
            let count = this.b.constant(this.b.function.ty(value), u64::from(8 * bytes));
            if bytes == 0 { value } else { this.b.binary(op, value, count) }
        };
        let component = |index: u32| {
            let (first, within) = (index * target / source, index * target % source);
            let mut bits = lane(self, first);
            if source != target {
                bits = shifted(self, BinaryOp::LShr, bits, within);
                bits = self.b.resize(bits, false, word);
            }
            for next in 1..target / source {
                let piece = lane(self, first + next);
                let piece = self.b.resize(piece, false, word);
                let piece = shifted(self, BinaryOp::Shl, piece, next * source);
                bits = self.b.binary(BinaryOp::Or, bits, piece);
            }
            self.bitcast(bits, result)
        };
        (0..to.lanes().into()).map(component).collect()
    }
}
