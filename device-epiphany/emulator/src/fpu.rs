//! The floating-point unit: single precision, no denormals, rounding to nearest even or toward zero.
//!
//! Operands and results are bits. Exceptions are ORed into `raised` as STATUS's sticky bits.

use epicl_chip::registers::status::{INVALID, OVERFLOW, UNDERFLOW};

const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0xFF << 23;
const QUIET_NAN: u32 = 0x7FFF_FFFF;
pub const ONE: u32 = 1f32.to_bits();
/// Adding this changes nothing, not even the sign of a zero.
pub const MINUS_ZERO: u32 = SIGN;

#[inline(always)]
fn operand(bits: u32) -> f64 {
    f32::from_bits(if bits & EXPONENT == 0 { bits & SIGN } else { bits }).into()
}

/// `a * b + c` with one rounding, which also serves addition and multiplication.
#[inline(always)]
pub fn multiply_add(a: u32, b: u32, c: u32, truncate: bool, raised: &mut u32) -> u32 {
    let (product, addend) = (operand(a) * operand(b), operand(c));
    let sum = product + addend;
    let rounded = (sum as f32).to_bits();
    // Rounding twice is rounding once, unless the first lands halfway between two floats.
    let halfway = sum.to_bits() as u32 & 0x1FFF_FFFF == 0x1000_0000;
    let ordinary = (rounded & EXPONENT).wrapping_sub(2 << 23) < 253 << 23;
    if ordinary && !halfway && !truncate { rounded } else { round_sum(product, addend, truncate, raised) }
}

#[inline(never)]
fn round_sum(a: f64, b: f64, truncate: bool, raised: &mut u32) -> u32 {
    let sum = a + b;
    if sum.is_nan() {
        *raised |= INVALID;
        return QUIET_NAN | if a.is_sign_negative() != b.is_sign_negative() { SIGN } else { 0 };
    }
    if sum == 0.0 || sum.is_infinite() {
        return (sum as f32).to_bits();
    }
    // Knuth's two-sum gives the error, and with it the sum rounded to odd, which a second rounding cannot spoil.
    let part = sum - a;
    let error = (a - (sum - part)) + (b - part);
    let bits = sum.to_bits();
    let odd = if error == 0.0 { bits } else { (bits - u64::from((error < 0.0) != (sum < 0.0))) | 1 };
    round(f64::from_bits(odd), truncate, raised)
}

fn round(value: f64, truncate: bool, raised: &mut u32) -> u32 {
    let nearest = value as f32;
    let bits = nearest.to_bits() - u32::from(truncate && f64::from(nearest).abs() > value.abs());
    if bits & EXPONENT == EXPONENT || value.abs() >= 2f64.powi(128) {
        *raised |= OVERFLOW;
    }
    if bits & EXPONENT == 0 && value != 0.0 {
        *raised |= UNDERFLOW;
        return bits & SIGN;
    }
    bits
}

pub fn negate(a: u32) -> u32 {
    a ^ SIGN
}

pub fn absolute(a: u32) -> u32 {
    if a & EXPONENT == 0 { 0 } else { a & !SIGN }
}

pub fn from_integer(a: u32, truncate: bool) -> u32 {
    round((a as i32).into(), truncate, &mut 0)
}

pub fn to_integer(a: u32, truncate: bool, raised: &mut u32) -> u32 {
    let value = operand(a);
    if value.is_nan() {
        *raised |= INVALID;
        return u32::MAX;
    }
    (if truncate { value } else { value.round_ties_even() }) as i32 as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_ieee_fma_on_normal_numbers() {
        let mut random = fastrand::Rng::with_seed(1);
        // Few set bits and near exponents make ties and cancellation common.
        let mut number = || {
            let fraction = random.u32(..) & random.u32(..) & random.u32(..) & 0x807F_FFFF;
            f32::from_bits(fraction | random.u32(110..145) << 23)
        };
        for _ in 0..300_000 {
            let (a, b, c) = (number(), number(), number());
            let run = |truncate| multiply_add(a.to_bits(), b.to_bits(), c.to_bits(), truncate, &mut 0);
            assert_eq!(run(false), a.mul_add(b, c).to_bits(), "{a:e} * {b:e} + {c:e}");
            assert!(run(false) - run(true) <= 1);
        }
    }

    #[test]
    fn flushes_truncates_and_saturates() {
        let run = |a: f32, b: f32, c: f32, truncate| {
            let mut raised = 0;
            (f32::from_bits(multiply_add(a.to_bits(), b.to_bits(), c.to_bits(), truncate, &mut raised)), raised)
        };
        assert_eq!(run(1e-40, 1e30, 0.0, false), (0.0, 0));
        assert_eq!(run(1e-30, 1e-10, 0.0, false), (0.0, UNDERFLOW));
        assert_eq!(run(1e30, 1e30, 0.0, false), (f32::INFINITY, OVERFLOW));
        assert_eq!(run(1e30, 1e30, 0.0, true), (f32::MAX, OVERFLOW));
        assert_eq!(run(1.0, 1.0, -1e-30, true), (1f32.next_down(), 0));
        assert_eq!(to_integer(2.5f32.to_bits(), false, &mut 0), 2);
        assert_eq!(to_integer((-3.9f32).to_bits(), true, &mut 0) as i32, -3);
        assert_eq!(to_integer(1e20f32.to_bits(), true, &mut 0) as i32, i32::MAX);
        assert_eq!(from_integer(i32::MAX as u32, true), 2f32.powi(31).next_down().to_bits());
    }
}
