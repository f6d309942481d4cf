//! Between the bits of a `half` and its value.

const SIGN: u64 = 0x8000;
const INFINITY: u64 = 0x7c00;

/// No case holds a NaN.
pub fn to_real(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 31) as i32, (bits & 1023) as f64);
    let size = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 => f64::INFINITY,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits & SIGN == 0 { size } else { -size }
}

/// To the nearest, and to the even one of two.
pub fn from_real(number: f64) -> u64 {
    let exponent = ((number.abs().to_bits() >> 52) as i32 - 1023).clamp(-14, 16);
    let last_places = (number.abs() * 2f64.powi(10 - exponent)).round_ties_even().min(4096.0) as u64;
    // The leading one, and a carry out of the fraction, count up the exponent.
    let size = ((exponent + 14) as u64 * 1024 + last_places).min(INFINITY);
    if number.is_sign_negative() { size | SIGN } else { size }
}
