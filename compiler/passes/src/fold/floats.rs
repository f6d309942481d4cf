//! Lower bounds of floats, such as that of a squared distance with a small constant added.

use epicl_ir::*;

/// How many instructions back a bound is looked for. A dot product of four components with an addend takes five.
const DEEPEST: u32 = 6;

/// Whether `a predicate b` is false for every `a`, a NaN included.
pub fn never_holds(function: &Function, predicate: Predicate, a: Value, b: Value) -> bool {
    let Some(limit) = number(function, b) else { return false };
    match predicate {
        Predicate::FLt => least(function, a, DEEPEST).is_some_and(|least| least >= limit),
        Predicate::FLe | Predicate::FEq => least(function, a, DEEPEST).is_some_and(|least| least > limit),
        _ => false,
    }
}

/// A constant that is no denormal, since a device may flush that.
fn number(function: &Function, value: Value) -> Option<f64> {
    let bits = function.as_const(value)?;
    match function.ty(value) {
        Type::F32 => Some(f32::from_bits(bits as u32)).filter(|number| !number.is_subnormal()).map(f64::from),
        Type::F64 => Some(f64::from_bits(bits)).filter(|number| !number.is_subnormal()),
        _ => None,
    }
}

/// A bound of 0 or more. The value is a NaN, or it is not less than that.
fn least(function: &Function, value: Value, depth: u32) -> Option<f64> {
    if let Some(number) = number(function, value) {
        return Some(number).filter(|&number| number >= 0.0);
    }
    let (Instruction { op, args, .. }, depth) = (function.producer(value)?, depth.checked_sub(1)?);
    let of = |index: usize| least(function, args[index], depth);
    let product = || if args[0] == args[1] { Some(0.0) } else { of(0).and_then(|_| of(1)).map(|_| 0.0) };
    match op {
        Op::Unary(UnaryOp::FAbs) => Some(of(0).unwrap_or(0.0)),
        Op::Binary(BinaryOp::FMul, _) => product(),
        Op::Binary(BinaryOp::FAdd, _) => Some(of(0)?.max(of(1)?)),
        Op::Fma | Op::MulAdd => product().and_then(|_| of(2)),
        _ => None,
    }
}
