//! Arguments: the special values first, then seeded ones that crowd where functions are hardest.

use crate::format::{Format, power_of_two};
use crate::functions::{Arguments, Function};
use fastrand::Rng;
use std::f64::consts::{FRAC_PI_2, LN_2, PI};

/// Functions of two arguments get every pair of these.
fn main_specials(format: Format) -> Vec<f64> {
    let least = format.least_normal() * format.epsilon();
    let positive = [0.0, 0.5, 1.0, 2.0, 3.0, least, format.greatest(), f64::INFINITY];
    positive.into_iter().flat_map(|value| [value, -value]).chain([f64::NAN]).collect()
}

fn further_specials(format: Format) -> Vec<f64> {
    let (epsilon, overflow) = (format.epsilon(), (format.max_exponent + 1) as f64);
    let underflow = overflow - 2.0 + format.fraction_bits as f64;
    let positive = [
        [0.25, 0.75, 1.5, 2.5, 8.5, 0.5 - epsilon / 4.0, 1.0 - epsilon / 2.0, 1.0 + epsilon],
        [0.5 / epsilon + 0.5, 1.0 / epsilon + 1.0, 2.0 / epsilon + 2.0, epsilon, PI, FRAC_PI_2, 10.0, 100.0],
        [overflow, overflow * LN_2, (overflow + 1.0) * LN_2, underflow, underflow * LN_2, 35.04, 171.62, 252.898_21],
    ];
    // The last is the double nearest to a multiple of pi/2.
    let others = [format.least_normal(), 1.5 * format.least_normal(), 6381956970095103.0 * power_of_two(797)];
    positive.into_iter().flatten().chain(others).flat_map(|value| [value, -value]).collect()
}

fn number(format: Format, rng: &mut Rng) -> f64 {
    let (max_exponent, fraction_bits) = (format.max_exponent as f64, format.fraction_bits as f64);
    let magnitude = match rng.u8(..10) {
        0 | 1 => (rng.f64() * (2.0 * max_exponent + fraction_bits) - max_exponent - fraction_bits + 1.0).exp2(),
        2 | 3 => rng.f64() * 1.2,
        4 => rng.f64() * 4.0,
        5 => rng.f64() * 40.0,
        6 => rng.f64() * (max_exponent + fraction_bits),
        7 => ((2.0 * rng.f64() - 1.0) * fraction_bits).exp2(),
        8 => 1.0 + (rng.f64() - 0.5) * (-rng.f64() * fraction_bits).exp2(),
        _ => (rng.f64() * fraction_bits).exp2().floor() * if rng.bool() { FRAC_PI_2 } else { 0.5 },
    };
    format.round(if rng.bool() { magnitude } else { -magnitude })
}

fn within((low, high): (f64, f64), format: Format, rng: &mut Rng) -> f64 {
    let any = number(format, rng);
    let spread = if low > 0.0 { low * (high / low).powf(rng.f64()) } else { low + (high - low) * rng.f64() };
    if (low..high).contains(&any) { any } else { format.round(spread) }
}

fn random(function: &Function, format: Format, rng: &mut Rng) -> [f64; 3] {
    if let Some(domain) = function.domain {
        return [(); 3].map(|()| within(domain, format, rng));
    }
    let [mut x, mut y, mut z] = [(); 3].map(|()| number(format, rng));
    if function.arguments == Arguments::Xyz {
        if rng.bool() {
            z = -x * y * if rng.bool() { 1.0 } else { power_of_two(rng.i8(-60..60).into()) };
        }
    } else if function.name.starts_with("pow") && rng.u8(..4) == 0 {
        // These exponents have code of their own.
        y = f64::from(rng.i8(-14..27)) / 2.0;
        if y != 0.0 && rng.bool() {
            let edge = (format.max_exponent - 4) as f64 + rng.f64() * (format.fraction_bits + 6) as f64;
            x = (if rng.bool() { edge } else { -edge } / y).exp2();
        }
    } else if rng.u8(..3) == 0 {
        // An exponent that takes x to anywhere in the type's range.
        y = (2.0 * rng.f64() - 1.0) * (format.max_exponent + format.fraction_bits) as f64 / x.abs().log2();
    }
    [x, y, z]
}

/// `count` sets of arguments. The first round begins with the special values.
pub fn of(function: &Function, format: Format, round: u64, count: usize) -> Vec<[f64; 3]> {
    let mut inputs = Vec::new();
    if round == 0 && function.domain.is_none() {
        let main = main_specials(format);
        let seconds = if function.arguments == Arguments::X { &main[..1] } else { &main[..] };
        for (i, &x) in main.iter().enumerate() {
            inputs.extend(seconds.iter().enumerate().map(|(j, &y)| [x, y, main[(i + 2 * j) % main.len()]]));
        }
        inputs.extend(further_specials(format).into_iter().map(|x| [x, 3.0, -x]));
    }
    assert!(inputs.len() < count, "the special values leave no room");
    let mut rng = Rng::with_seed(round);
    inputs.resize_with(count, || random(function, format, &mut rng));
    let second = |y: f64| if function.arguments == Arguments::XN { f64::from(y as i32) } else { format.round(y) };
    inputs.into_iter().map(|[x, y, z]| [format.round(x), second(y), format.round(z)]).collect()
}
