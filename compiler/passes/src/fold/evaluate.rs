//! Operations on constants. What the IR leaves open, or targets disagree on, is left to run time.

use epicl_ir::*;

pub fn ones(ty: Type) -> u64 {
    u64::MAX >> (64 - ty.bits(8))
}

pub fn signed(ty: Type, bits: u64) -> i64 {
    let spare = 64 - ty.bits(8);
    (bits << spare) as i64 >> spare
}

/// `from` is the first operand's type and `to` the result's.
pub fn evaluate(op: Op, args: &[u64], from: Type, to: Type) -> Option<u64> {
    let bits = match (op, args) {
        (Op::Unary(op), &[a]) => unary(op, a, to)?,
        (Op::Binary(op, _), &[a, b]) if to.is_float() => float_binary(op, a, b, to)?,
        (Op::Binary(op, _), &[a, b]) => int_binary(op, a, b, to)?,
        (Op::Compare(predicate), &[a, b]) => compare(predicate, a, b, from)?.into(),
        (Op::Convert(conversion), &[a]) => convert(conversion, a, from, to)?,
        (Op::Fma, &[a, b, c]) => match (float(to, a)?, float(to, b)?, float(to, c)?) {
            (a, b, c) if to == Type::F32 => float_bits(to, (a as f32).mul_add(b as f32, c as f32).into())?,
            (a, b, c) => a.mul_add(b, c).to_bits(),
        },
        (Op::Select, &[condition, a, b]) => [b, a][usize::from(condition != 0)],
        _ => return None,
    };
    Some(bits & ones(to))
}

/// Some targets flush single-precision denormals.
pub fn float(ty: Type, bits: u64) -> Option<f64> {
    let single = f32::from_bits(bits as u32);
    if ty == Type::F64 { Some(f64::from_bits(bits)) } else { (!single.is_subnormal()).then_some(single.into()) }
}

/// Rounding a double-precision sum, product, quotient or root of singles gives the single-precision result.
pub fn float_bits(ty: Type, number: f64) -> Option<u64> {
    let single = number as f32;
    if ty == Type::F64 { Some(number.to_bits()) } else { (!single.is_subnormal()).then_some(single.to_bits().into()) }
}

fn unary(op: UnaryOp, a: u64, ty: Type) -> Option<u64> {
    let width = ty.bits(8);
    let through = |function: fn(f64) -> f64| float_bits(ty, function(float(ty, a)?));
    match op {
        UnaryOp::Not => Some(!a),
        UnaryOp::Abs => Some(signed(ty, a).unsigned_abs()),
        UnaryOp::Clz => Some((a.leading_zeros() - (64 - width)).into()),
        UnaryOp::Ctz => Some(a.trailing_zeros().min(width).into()),
        UnaryOp::Popcount => Some(a.count_ones().into()),
        UnaryOp::FNeg => Some(a ^ 1 << (width - 1)),
        UnaryOp::FAbs => Some(a & !(1 << (width - 1))),
        UnaryOp::Sqrt => through(f64::sqrt),
        UnaryOp::Floor => through(f64::floor),
        UnaryOp::Ceil => through(f64::ceil),
        UnaryOp::Trunc => through(f64::trunc),
        UnaryOp::Rint => through(f64::round_ties_even),
        UnaryOp::RecipEstimate | UnaryOp::RsqrtEstimate => None,
    }
}

fn int_binary(op: BinaryOp, a: u64, b: u64, ty: Type) -> Option<u64> {
    use BinaryOp::*;
    let width = ty.bits(8);
    let (signed_a, signed_b, count) = (signed(ty, a), signed(ty, b), b as u32 % width);
    Some(match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        SDiv => signed_a.checked_div(signed_b)? as u64,
        UDiv => a.checked_div(b)?,
        SRem => signed_a.checked_rem(signed_b)? as u64,
        URem => a.checked_rem(b)?,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << count,
        LShr => a >> count,
        AShr => (signed_a >> count) as u64,
        RotateLeft => a << count | a >> ((width - count) % width),
        SMin => signed_a.min(signed_b) as u64,
        SMax => signed_a.max(signed_b) as u64,
        UMin => a.min(b),
        UMax => a.max(b),
        SMulHi => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        UMulHi => ((u128::from(a) * u128::from(b)) >> width) as u64,
        FAdd | FSub | FMul | FDiv | FMin | FMax => return None,
    })
}

fn float_binary(op: BinaryOp, a: u64, b: u64, ty: Type) -> Option<u64> {
    let (x, y) = (float(ty, a)?, float(ty, b)?);
    match op {
        BinaryOp::FAdd => float_bits(ty, x + y),
        BinaryOp::FSub => float_bits(ty, x - y),
        BinaryOp::FMul => float_bits(ty, x * y),
        BinaryOp::FDiv => float_bits(ty, x / y),
        BinaryOp::FMin => Some(if x < y { a } else { b }),
        BinaryOp::FMax => Some(if x > y { a } else { b }),
        _ => None,
    }
}

fn compare(predicate: Predicate, a: u64, b: u64, ty: Type) -> Option<bool> {
    use Predicate::*;
    let order = match predicate {
        Eq | Ne | ULt | ULe | UGt | UGe => a.cmp(&b),
        SLt | SLe | SGt | SGe if ty == Type::Ptr => return None,
        SLt | SLe | SGt | SGe => signed(ty, a).cmp(&signed(ty, b)),
        FEq | FNe | FLt | FLe | FGt | FGe => match float(ty, a)?.partial_cmp(&float(ty, b)?) {
            Some(order) => order,
            None => return Some(predicate == FNe),
        },
    };
    Some(holds(predicate, order))
}

pub fn holds(predicate: Predicate, order: std::cmp::Ordering) -> bool {
    use Predicate::*;
    match predicate {
        Eq | FEq => order.is_eq(),
        Ne | FNe => order.is_ne(),
        SLt | ULt | FLt => order.is_lt(),
        SLe | ULe | FLe => order.is_le(),
        SGt | UGt | FGt => order.is_gt(),
        SGe | UGe | FGe => order.is_ge(),
    }
}

fn convert(conversion: Conversion, a: u64, from: Type, to: Type) -> Option<u64> {
    let from_integer = |n: i128| if to == Type::F32 { (n as f32).to_bits().into() } else { (n as f64).to_bits() };
    let to_integer = |lowest: i128| {
        let whole = float(from, a).filter(|number| number.is_finite())? as i128;
        (lowest..=lowest + i128::from(ones(to))).contains(&whole).then_some(whole as u64)
    };
    match conversion {
        Conversion::SExt => Some(signed(from, a) as u64),
        Conversion::ZExt | Conversion::Narrow | Conversion::Bitcast => Some(a),
        Conversion::SToF => Some(from_integer(signed(from, a).into())),
        Conversion::UToF => Some(from_integer(a.into())),
        Conversion::FToS => to_integer(-1 << (to.bits(8) - 1)),
        Conversion::FToU => to_integer(0),
        Conversion::FToF => float_bits(to, float(from, a)?),
        Conversion::HalfToFloat => float_bits(to, half_to_real(a)?),
        Conversion::FloatToHalf => float(from, a).filter(|number| !number.is_nan()).map(real_to_half),
    }
}

const HALF_SIGN: u64 = 0x8000;
const HALF_INFINITY: u64 = 0x7c00;

fn half_to_real(bits: u64) -> Option<f64> {
    let size = match bits & !HALF_SIGN {
        HALF_INFINITY => f64::INFINITY,
        // The fields move to a double's places, and the product mends the exponent's bias, denormals too.
        size @ ..HALF_INFINITY => f64::from_bits(size << 42) * 2f64.powi(1008),
        _ => return None,
    };
    Some(if bits & HALF_SIGN == 0 { size } else { -size })
}

fn real_to_half(number: f64) -> u64 {
    let scaled = (number.abs() * 2f64.powi(-1008)).to_bits();
    let size = (scaled + (1 << 41) - 1 + (scaled >> 42 & 1)) >> 42;
    size.min(HALF_INFINITY) | if number.is_sign_negative() { HALF_SIGN } else { 0 }
}
