//! OpenCL C's operators and built-ins on one lane, in numbers wide enough not to overflow.

use super::Outcome;
use crate::ast::{Atomic, Builtin, Operator, Scalar};
use crate::half;

pub fn integer(scalar: Scalar, bits: u64) -> i128 {
    let spare = 64 - scalar.bits();
    if scalar.is_signed() { ((bits << spare) as i64 >> spare).into() } else { bits.into() }
}

pub fn wrap(scalar: Scalar, number: i128) -> u64 {
    number as u64 & u64::MAX >> (64 - scalar.bits())
}

pub fn saturate(scalar: Scalar, number: i128) -> u64 {
    let lowest = if scalar.is_signed() { -1 << (scalar.bits() - 1) } else { 0 };
    wrap(scalar, number.clamp(lowest, lowest + (1 << scalar.bits()) - 1))
}

fn real(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::Half => half::to_real(bits),
        Scalar::Float => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// Devices differ in denormals and in the bits of a NaN.
fn round(scalar: Scalar, number: f64) -> Outcome<u64> {
    if scalar == Scalar::Half && !number.is_nan() {
        return Ok(half::from_real(number));
    }
    if number != 0.0 && !(1e-30..1e30).contains(&number.abs()) {
        return Err("a float leaves the ordinary range");
    }
    Ok(if scalar == Scalar::Float { (number as f32).to_bits().into() } else { number.to_bits() })
}

pub fn convert(from: Scalar, to: Scalar, bits: u64) -> Outcome<u64> {
    Ok(match (from.is_float(), to) {
        (true, _) if to.is_float() => round(to, real(from, bits))?,
        (true, _) => saturate(to, real(from, bits) as i128),
        (false, Scalar::Half) => half::from_real(integer(from, bits) as f64),
        (false, Scalar::Float) => (integer(from, bits) as f32).to_bits().into(),
        (false, Scalar::Double) => (integer(from, bits) as f64).to_bits(),
        (false, _) => wrap(to, integer(from, bits)),
    })
}

pub fn compare(operator: Operator, scalar: Scalar, a: u64, b: u64) -> Option<bool> {
    let order = match scalar.is_float() {
        true => real(scalar, a).partial_cmp(&real(scalar, b))?,
        false => integer(scalar, a).cmp(&integer(scalar, b)),
    };
    Some(match operator {
        Operator::Eq => order.is_eq(),
        Operator::Ne => order.is_ne(),
        Operator::Lt => order.is_lt(),
        Operator::Le => order.is_le(),
        Operator::Gt => order.is_gt(),
        Operator::Ge => order.is_ge(),
        _ => return None,
    })
}

/// A shift takes its count modulo `shift_bits`.
pub fn binary(operator: Operator, scalar: Scalar, shift_bits: u32, a: u64, b: u64) -> Outcome<u64> {
    use Operator::*;
    if scalar.is_float() {
        let (a, b) = (real(scalar, a), real(scalar, b));
        return round(scalar, [a + b, a - b, a * b, a / b][operator as usize]);
    }
    let (count, a, b) = (b as u32 % shift_bits, integer(scalar, a), integer(scalar, b));
    let exact = match operator {
        Add => a + b,
        Sub => a - b,
        Mul => a.wrapping_mul(b),
        Div | Rem if b == 0 || (b == -1 && a == -1 << (scalar.bits() - 1)) => return Err("a division is undefined"),
        Div => a / b,
        Rem => a % b,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl if a < 0 => return Err("a negative number is shifted left"),
        Shl => a << count,
        Shr => a >> count,
        _ => return Err("a comparison has no result"),
    };
    let bits = wrap(scalar, exact);
    if scalar.is_signed() && integer(scalar, bits) != exact { Err("a signed integer overflows") } else { Ok(bits) }
}

/// `scalar` is the operands' type.
pub fn builtin(builtin: Builtin, scalar: Scalar, [a, b, c]: [u64; 3]) -> Outcome<u64> {
    use Builtin::*;
    if scalar.is_float() {
        let [a, b, c] = [a, b, c].map(|bits| real(scalar, bits));
        let exact = match builtin {
            Clamp if b < c && b != 0.0 && c != 0.0 => a.clamp(b, c),
            Fabs => a.abs(),
            Floor => a.floor(),
            Fma if scalar == Scalar::Half => return Err("a fused product of halves would be rounded twice"),
            Fma if scalar == Scalar::Float => (a as f32).mul_add(b as f32, c as f32).into(),
            Fma => a.mul_add(b, c),
            _ => return Err("the bounds of a clamp are in doubt"),
        };
        return round(scalar, exact);
    }
    let (width, [x, y, z]) = (scalar.bits(), [a, b, c].map(|bits| integer(scalar, bits)));
    let exact = match builtin {
        Min => x.min(y),
        Max => x.max(y),
        Clamp if y <= z => x.clamp(y, z),
        Abs => x.abs(),
        AbsDiff => (x - y).abs(),
        Rotate => ((u128::from(a) << width | u128::from(a)) >> (width - b as u32 % width)) as i128,
        MulHi => x.wrapping_mul(y) >> width,
        AddSat => return Ok(saturate(scalar, x + y)),
        SubSat => return Ok(saturate(scalar, x - y)),
        Hadd => (x + y) >> 1,
        Rhadd => (x + y + 1) >> 1,
        Clz => (a.leading_zeros() - (64 - width)).into(),
        Popcount => a.count_ones().into(),
        Bitselect => x & !z | y & z,
        _ => return Err("the bounds of a clamp are crossed"),
    };
    Ok(wrap(scalar, exact))
}

/// The caller cuts the result to its type.
pub fn atomic(op: Atomic, old: u64, by: u64) -> u64 {
    match op {
        Atomic::Add => old.wrapping_add(by),
        Atomic::Xor => old ^ by,
        Atomic::Or => old | by,
        Atomic::And => old & by,
        Atomic::Min => old.min(by),
        Atomic::Max => old.max(by),
    }
}
