//! A value's shadow has a set bit for each of its own that is uninitialised. Bitwise operations, shifts and selects are
//! exact, so that a word may be filled a part at a time. Carries are ignored, which can only hide a fault.

use epicl_ir::*;
use rustc_hash::FxHashMap;

/// A value that has none is wholly initialised.
#[derive(Default)]
pub struct Shadows(FxHashMap<Value, Value>);

pub fn shadow_type(ty: Type, pointer_bytes: u32) -> Type {
    if ty == Type::Bool { ty } else { Type::int(ty.bytes(pointer_bytes)) }
}

/// A value's bits as an integer.
pub fn bits(builder: &mut Builder, value: Value) -> Value {
    let ty = builder.function.ty(value);
    crate::slots::reinterpret(builder, value, shadow_type(ty, builder.pointer_bytes))
}

impl Shadows {
    pub fn set(&mut self, value: Value, shadow: Value) {
        self.0.insert(value, shadow);
    }

    pub fn of(&self, builder: &mut Builder, value: Value) -> Value {
        let ty = shadow_type(builder.function.ty(value), builder.pointer_bytes);
        self.0.get(&value).copied().unwrap_or_else(|| builder.constant(ty, 0))
    }

    /// Whether any bit is uninitialised, unless plainly none is.
    pub fn is_undefined(&self, builder: &mut Builder, value: Value) -> Option<Value> {
        let shadow = *self.0.get(&value)?;
        let zero = builder.constant(builder.function.ty(shadow), 0);
        Some(builder.compare(Predicate::Ne, shadow, zero))
    }

    /// `shadow`, and all bits if any of `values` has an uninitialised one.
    fn spoilt_by(&self, builder: &mut Builder, mut shadow: Value, values: &[Value]) -> Value {
        for &value in values {
            if let Some(is_undefined) = self.is_undefined(builder, value) {
                let all = builder.resize(is_undefined, true, builder.function.ty(shadow));
                shadow = builder.binary(BinaryOp::Or, shadow, all);
            }
        }
        shadow
    }

    /// Follows an instruction that makes no access.
    pub fn follow(&mut self, builder: &mut Builder, inst: &Instruction) {
        // Which results of a call depend on which operands is not known.
        let &[result] = &inst.results[..] else { return };
        if !inst.args.iter().any(|arg| self.0.contains_key(arg)) {
            return;
        }
        let (args, ty) = (&inst.args[..], shadow_type(builder.function.ty(result), builder.pointer_bytes));
        let shadows: Vec<_> = args.iter().map(|&arg| self.of(builder, arg)).collect();
        let shadow = match inst.op {
            Op::Unary(UnaryOp::Not | UnaryOp::FNeg | UnaryOp::FAbs) | Op::Convert(Conversion::Bitcast) => shadows[0],
            Op::Convert(Conversion::SExt | Conversion::ZExt | Conversion::Narrow) => {
                builder.value(inst.op, &shadows, ty)
            }
            // An initialised operand that decides the result alone hides the other.
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), _) => {
                let [a, b] = [0, 1].map(|side| {
                    let open = if op == BinaryOp::And { args[side] } else { builder.unary(UnaryOp::Not, args[side]) };
                    builder.binary(BinaryOp::Or, open, shadows[side])
                });
                let (either, open) =
                    (builder.binary(BinaryOp::Or, shadows[0], shadows[1]), builder.binary(BinaryOp::And, a, b));
                builder.binary(BinaryOp::And, either, open)
            }
            Op::Binary(op @ (BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr | BinaryOp::RotateLeft), _) => {
                let moved = builder.binary(op, shadows[0], args[1]);
                self.spoilt_by(builder, moved, &args[1..])
            }
            // An integer product with 0 masks, as `&` does.
            Op::Binary(BinaryOp::Mul, _) => {
                let zero = builder.constant(ty, 0);
                let [a, b] = [0, 1].map(|side| {
                    let other = builder.binary(BinaryOp::Or, args[1 - side], shadows[1 - side]);
                    let is_masked = builder.compare(Predicate::Eq, other, zero);
                    builder.select(is_masked, zero, shadows[side])
                });
                builder.binary(BinaryOp::Or, a, b)
            }
            Op::Binary(..) | Op::Fma | Op::MulAdd | Op::PtrAdd => {
                shadows[1..].iter().fold(shadows[0], |all, &shadow| builder.binary(BinaryOp::Or, all, shadow))
            }
            Op::Select => {
                let chosen = builder.select(args[0], shadows[1], shadows[2]);
                self.spoilt_by(builder, chosen, &args[..1])
            }
            Op::SubGroupShuffle => builder.value(inst.op, &[shadows[0], args[1]], ty),
            Op::SubGroupBallot => builder.value(inst.op, &shadows, ty),
            _ => {
                let none = builder.constant(ty, 0);
                self.spoilt_by(builder, none, args)
            }
        };
        self.set(result, shadow);
    }
}
