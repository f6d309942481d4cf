//! How far a result is from the reference, by the specification's rules.

use crate::format::Format;
use crate::functions::{Arguments, Function};
use crate::mpfr::Real;

fn error_from(reference: &Real, got: f64, function: &Function, format: Format, prescribed: bool) -> f64 {
    let verdict = |right| if right { 0.0 } else { f64::INFINITY };
    if function.gives_integer {
        return verdict(got == reference.to_f64());
    }
    let rounded = format.round_real(reference);
    if got.is_nan() || rounded.is_nan() {
        return verdict(got.is_nan() && rounded.is_nan());
    }
    let same = got == rounded && (function.any_zero || got.is_sign_negative() == rounded.is_sign_negative());
    let Some(exponent) = reference.exponent() else { return verdict(same) };
    if function.bound == 0.0 || (prescribed && rounded == reference.to_f64() && rounded.abs() <= 2.0) {
        return verdict(same);
    }
    if same && got.is_infinite() {
        return 0.0;
    }
    // An infinity counts as the number after the greatest.
    let got = if got.is_infinite() { Real::new(got.signum()).scaled(format.max_exponent + 1) } else { Real::new(got) };
    let place = format.last_place(if function.absolute { exponent.max(0) } else { exponent });
    got.minus(reference).scaled(-place).to_f64().abs()
}

/// In ulps. Where denormals are flushed, the least over what that allows.
pub fn error(function: &Function, format: Format, input: [f64; 3], got: f64, flushes: bool) -> f64 {
    // The specification prescribes the simple results that zeros and infinities give. Rounded multiples of pi are not.
    let operands = if function.arguments == Arguments::XY { &input[..2] } else { &input[..1] };
    let special = operands.iter().any(|value| *value == 0.0 || value.is_infinite());
    let attempt = |input| {
        let reference = (function.reference)(input);
        let value = reference.to_f64();
        let prescribed = special && function.domain.is_none() && (4.0 * value).fract() == 0.0;
        let error = error_from(&reference, got, function, format, prescribed);
        let denormal = value.abs() < format.least_normal() && reference.exponent().is_some();
        if flushes && denormal && got == 0.0 { 0.0 } else { error }
    };
    let mut least = attempt(input);
    let denormal = |value: f64| value != 0.0 && value.abs() < format.least_normal();
    if flushes && least > 0.0 && input.into_iter().any(denormal) {
        // Each denormal operand may stay or become either zero.
        for choices in 1..27 {
            let flushed = |place: usize| match choices / 3usize.pow(place as u32) % 3 {
                1 if denormal(input[place]) => 0.0,
                2 if denormal(input[place]) => -0.0,
                _ => input[place],
            };
            least = least.min(attempt([0, 1, 2].map(flushed)));
        }
    }
    least
}
