//! A builder that knows what the machine has.

use epicl_ir::*;
use epicl_target::Machine;

pub struct Expander<'a, 'f> {
    pub builder: &'a mut Builder<'f>,
    pub machine: &'a Machine,
    /// Of the values from before the pass.
    pub ranges: &'a Ranges,
}

impl Expander<'_, '_> {
    pub fn ty(&self, value: Value) -> Type {
        self.builder.function.ty(value)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.builder.constant(ty, bits)
    }

    /// The scalar that all lanes hold.
    pub fn splatted(&mut self, vector: Value) -> Option<Value> {
        let function = &mut *self.builder.function;
        match (function.as_const(vector), function.producer(vector)) {
            _ if !function.ty(vector).is_vector() => Some(vector),
            (Some(bits), _) => Some(function.constant(function.ty(vector).element(), bits)),
            (_, Some(Instruction { op: Op::Vector(VectorOp::Splat), args, .. })) => {
                Some(args[0]).filter(|&arg| !function.ty(arg).is_vector())
            }
            _ => None,
        }
    }

    pub fn is_natural(&self, value: Value) -> bool {
        self.ranges.is_natural(self.builder.function, value)
    }

    /// An instruction with one result, as it is or expanded.
    pub fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.expanded(op, args, ty).unwrap_or_else(|| self.builder.value(op, args, ty))
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.emit(Op::Unary(op), &[a], self.ty(a))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op, NoWrap::NONE), &[a, b], self.ty(a))
    }

    pub fn with_constant(&mut self, op: BinaryOp, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(predicate), &[a, b], self.ty(a).with_element(Type::Bool))
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.emit(Op::Select, &[condition, a, b], self.ty(a))
    }

    pub fn convert(&mut self, conversion: Conversion, a: Value, element: Type) -> Value {
        self.emit(Op::Convert(conversion), &[a], self.ty(a).with_element(element))
    }

    pub fn resize(&mut self, a: Value, signed: bool, element: Type) -> Value {
        match self.ty(a).bits(8).cmp(&element.bits(8)) {
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.convert(Conversion::Narrow, a, element),
            std::cmp::Ordering::Less => {
                self.convert(if signed { Conversion::SExt } else { Conversion::ZExt }, a, element)
            }
        }
    }

    /// The same bits in lanes of another element.
    pub fn viewed_as(&mut self, a: Value, element: Type) -> Value {
        let lanes = self.ty(a).bytes(self.builder.pointer_bytes) / element.element().bytes(self.builder.pointer_bytes);
        self.builder.bitcast(a, element.with_lanes(lanes))
    }

    /// -1 in the lanes that are negative, and 0 in the others.
    pub fn signs(&mut self, a: Value) -> Value {
        self.with_constant(BinaryOp::AShr, a, (self.ty(a).bits(8) - 1).into())
    }

    /// `a` in the lanes where `signs` is 0, and its negation where that is -1.
    pub fn with_signs(&mut self, a: Value, signs: Value) -> Value {
        let flipped = self.binary(BinaryOp::Xor, a, signs);
        self.binary(BinaryOp::Sub, flipped, signs)
    }
}
