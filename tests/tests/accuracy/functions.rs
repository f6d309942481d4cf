//! What is tested: each function's expression, reference and bound.

use crate::format::{FLOAT, Format, HALF};
use crate::mpfr::Real;
use std::ffi::c_long;

const BITS: c_long = 96;
/// Holds any `a * b + c` of doubles.
const EXACT_BITS: c_long = 4400;

#[derive(Clone, Copy, PartialEq)]
pub enum Arguments {
    X,
    XY,
    /// The second is an `int`.
    XN,
    Xyz,
}
use Arguments::*;

type Reference = Box<dyn Fn([f64; 3]) -> Real>;

pub struct Function {
    pub name: String,
    /// Of `x`, `y`, `z` and `n`. `other` and `integer` take second results.
    pub expression: String,
    pub arguments: Arguments,
    pub reference: Reference,
    /// In ulps. 0 is correct rounding.
    pub bound: f64,
    /// Where the bound holds for `x` and `y`, if not everywhere.
    pub domain: Option<(f64, f64)>,
    /// A result below 1 is measured in the ulps of 1.
    pub absolute: bool,
    pub gives_integer: bool,
    pub may_flush: bool,
    pub any_zero: bool,
}

impl Function {
    fn new(name: &str, arguments: Arguments, bound: f64, reference: impl Fn([f64; 3]) -> Real + 'static) -> Self {
        let list = match arguments {
            X => "x",
            XY => "x, y",
            XN => "x, n",
            Xyz => "x, y, z",
        };
        Self {
            name: name.into(),
            expression: format!("{name}({list})"),
            arguments,
            reference: Box::new(reference),
            bound,
            domain: None,
            absolute: false,
            gives_integer: false,
            may_flush: false,
            any_zero: false,
        }
    }

    fn like_mpfr(name: &str, arguments: Arguments, bound: f64, theirs: &'static str) -> Self {
        let bits = if bound == 0.0 { EXACT_BITS } else { BITS };
        Self::new(name, arguments, bound, move |values @ [x, y, _]| match (theirs, arguments) {
            ("recip", _) => Real::of("div", &[1.0, x], bits),
            // MPFR gives these another sign or value than OpenCL.
            ("rec_sqrt", _) if x == 0.0 => Real::new(1.0 / x),
            ("powr", _) if x == 1.0 && y.is_nan() => Real::new(y),
            (_, X) => Real::of(theirs, &values[..1], bits),
            (_, XY) => Real::of(theirs, &values[..2], bits),
            (_, Xyz) => Real::of(theirs, &values, bits),
            (_, XN) => Real::of_integer(theirs, x, y as i32, bits),
        })
    }

    fn exactly(name: &str, arguments: Arguments, reference: impl Fn(f64, f64) -> f64 + 'static) -> Self {
        Self::new(name, arguments, 0.0, move |[x, y, _]| Real::new(reference(x, y)))
    }

    fn written(self, expression: &str) -> Self {
        Self { expression: expression.into(), ..self }
    }

    fn integer(self) -> Self {
        Self { gives_integer: true, ..self }
    }
}

/// The bounds of the full profile for float and double, and for half.
const INEXACT: &[(&str, Arguments, f64, f64)] = &[
    ("acos", X, 4.0, 2.0),
    ("acosh", X, 4.0, 2.0),
    ("acospi", X, 5.0, 2.0),
    ("asin", X, 4.0, 2.0),
    ("asinh", X, 4.0, 2.0),
    ("asinpi", X, 5.0, 2.0),
    ("atan", X, 5.0, 2.0),
    ("atan2", XY, 6.0, 2.0),
    ("atan2pi", XY, 6.0, 2.0),
    ("atanh", X, 5.0, 2.0),
    ("atanpi", X, 5.0, 2.0),
    ("cbrt", X, 2.0, 2.0),
    ("cos", X, 4.0, 2.0),
    ("cosh", X, 4.0, 2.0),
    ("cospi", X, 4.0, 2.0),
    ("erf", X, 16.0, 4.0),
    ("erfc", X, 16.0, 4.0),
    ("exp", X, 3.0, 2.0),
    ("exp10", X, 3.0, 2.0),
    ("exp2", X, 3.0, 2.0),
    ("expm1", X, 3.0, 2.0),
    ("hypot", XY, 4.0, 2.0),
    ("log", X, 3.0, 2.0),
    ("log10", X, 3.0, 2.0),
    ("log1p", X, 2.0, 2.0),
    ("log2", X, 3.0, 2.0),
    ("pow", XY, 16.0, 4.0),
    ("pown", XN, 16.0, 4.0),
    ("powr", XY, 16.0, 4.0),
    ("rootn", XN, 16.0, 4.0),
    ("rsqrt", X, 2.0, 1.0),
    ("sin", X, 4.0, 2.0),
    ("sinh", X, 4.0, 2.0),
    ("sinpi", X, 4.0, 2.0),
    ("tan", X, 5.0, 2.5),
    ("tanh", X, 5.0, 2.0),
    ("tanpi", X, 6.0, 2.0),
    ("tgamma", X, 16.0, 4.0),
];

/// The `native_` functions, with the bounds and domains that docs/accuracy.md promises. Each also has a `half_` form.
const APPROXIMATE: &[(&str, Arguments, f64, (f64, f64))] = &[
    ("cos", X, 128.0, (-100.0, 100.0)),
    ("divide", XY, 4.0, (1e-18, 1e18)),
    ("exp", X, 128.0, (-87.0, 88.0)),
    ("exp10", X, 192.0, (-37.0, 38.0)),
    ("exp2", X, 64.0, (-126.0, 127.0)),
    ("log", X, 32.0, (1e-37, 1e38)),
    ("log10", X, 32.0, (1e-37, 1e38)),
    ("log2", X, 32.0, (1e-37, 1e38)),
    ("powr", XY, 256.0, (1e-3, 10.0)),
    ("recip", X, 4.0, (1e-37, 1e37)),
    ("rsqrt", X, 128.0, (1e-37, 1e38)),
    ("sin", X, 128.0, (-100.0, 100.0)),
    ("sqrt", X, 128.0, (1e-37, 1e38)),
    ("tan", X, 128.0, (-100.0, 100.0)),
];

fn mpfr_name(name: &'static str) -> &'static str {
    match name {
        "divide" => "div",
        "pown" => "pow",
        "rsqrt" => "rec_sqrt",
        "tgamma" => "gamma",
        _ => name,
    }
}

fn exponent(x: f64) -> Option<f64> {
    Real::new(x).exponent().map(|exponent| exponent as f64)
}

fn gamma_sign(x: f64) -> f64 {
    match x {
        _ if x <= 0.0 && x.floor() == x => 0.0,
        _ if x < 0.0 && x.floor() % 2.0 != 0.0 => -1.0,
        _ => 1.0,
    }
}

fn inexact(format: Format) -> Vec<Function> {
    let bound = |wide, half| if format == HALF { half } else { wide };
    let listed = INEXACT
        .iter()
        .map(|&(name, arguments, wide, half)| Function::like_mpfr(name, arguments, bound(wide, half), mpfr_name(name)));
    // The specification gives lgamma no bound, so this one is ours.
    let lgamma = |name| Function::new(name, X, bound(64.0, 2.0), |[x, ..]| Real::lgamma(x, BITS));
    listed
        .chain([
            Function::like_mpfr("sincos", X, bound(4.0, 2.0), "sin").written("sincos(x, &other)"),
            Function::like_mpfr("sincos, cosine", X, bound(4.0, 2.0), "cos").written("(sincos(x, &other), other)"),
            Function { absolute: true, ..lgamma("lgamma") },
            Function { absolute: true, ..lgamma("lgamma_r").written("lgamma_r(x, &integer)") },
        ])
        .collect()
}

fn exact(format: Format) -> Vec<Function> {
    use Function as F;
    let any_zero = |function| F { any_zero: true, ..function };
    let larger = |x: f64, y: f64| {
        if x.abs() == y.abs() {
            x.max(y)
        } else if x.abs() > y.abs() {
            x
        } else {
            y
        }
    };
    let smaller = |x: f64, y: f64| {
        if x.abs() == y.abs() {
            x.min(y)
        } else if x.abs() < y.abs() {
            x
        } else {
            y
        }
    };
    let fraction = move |x: f64| match x {
        _ if x.is_nan() => x,
        _ if x == 0.0 || x.is_infinite() => 0f64.copysign(x),
        _ => (x - x.floor()).min(1.0 - format.epsilon() / 2.0),
    };
    let logb_special = |x: f64| if x == 0.0 { f64::NEG_INFINITY } else { x.abs() };
    let ilogb_special = |x: f64| f64::from(if x == 0.0 { i32::MIN } else { i32::MAX });
    vec![
        F::exactly("ceil", X, |x, _| x.ceil()),
        F::exactly("copysign", XY, |x, y| if y.is_nan() { y } else { x.copysign(y) })
            .written("y == y ? copysign(x, y) : y"),
        F::exactly("fabs", X, |x, _| x.abs()),
        F::like_mpfr("fdim", XY, 0.0, "dim"),
        F::exactly("floor", X, |x, _| x.floor()),
        F::like_mpfr("fma", Xyz, 0.0, "fma"),
        any_zero(F::exactly("fmax", XY, f64::max)),
        any_zero(F::exactly("fmin", XY, f64::min)),
        F::like_mpfr("fmod", XY, 0.0, "fmod"),
        F::exactly("fract", X, move |x, _| fraction(x)).written("fract(x, &other)"),
        F::exactly("fract, whole", X, |x, _| x.floor()).written("(fract(x, &other), other)"),
        F::new("frexp", X, 0.0, |[x, ..]| Real::new(x).scaled(Real::new(x).exponent().map_or(0, |e| -e - 1)))
            .written("frexp(x, &integer)"),
        F::exactly("frexp, exponent", X, |x, _| exponent(x).map_or(0.0, |e| e + 1.0))
            .written("(frexp(x, &integer), integer)")
            .integer(),
        F::exactly("ilogb", X, move |x, _| exponent(x).unwrap_or(ilogb_special(x))).integer(),
        F::new("ldexp", XN, 0.0, |[x, n, _]| Real::new(x).scaled(n.clamp(-1e4, 1e4) as c_long)),
        F::exactly("lgamma_r, sign", X, |x, _| gamma_sign(x)).written("(lgamma_r(x, &integer), integer)").integer(),
        F::exactly("logb", X, move |x, _| exponent(x).unwrap_or(logb_special(x))),
        any_zero(F::exactly("maxmag", XY, move |x, y| if y.is_nan() { x } else { larger(x, y) })),
        any_zero(F::exactly("minmag", XY, move |x, y| if y.is_nan() { x } else { smaller(x, y) })),
        F::exactly("modf", X, |x, _| if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x))
            .written("modf(x, &other)"),
        F::exactly("modf, whole", X, |x, _| x.trunc()).written("(modf(x, &other), other)"),
        F::exactly("nextafter", XY, move |x, y| format.next_after(x, y)),
        F::like_mpfr("remainder", XY, 0.0, "remainder"),
        F::like_mpfr("remquo", XY, 0.0, "remainder").written("remquo(x, y, &integer)"),
        F::exactly("remquo, quotient", XY, |x, y| (Real::quotient(x, y) % 128) as f64)
            .written("(remquo(x, y, &integer), integer)")
            .integer(),
        F::exactly("rint", X, |x, _| x.round_ties_even()),
        F::exactly("round", X, |x, _| x.round()),
        F::like_mpfr("sqrt", X, 0.0, "sqrt"),
        F::exactly("trunc", X, |x, _| x.trunc()),
    ]
}

fn approximate() -> Vec<Function> {
    let forms = APPROXIMATE.iter().flat_map(|&(name, arguments, bound, domain)| {
        let form = |prefix, bound| Function::like_mpfr(&format!("{prefix}_{name}"), arguments, bound, mpfr_name(name));
        [
            Function { may_flush: true, ..form("half", 8192.0) },
            Function { domain: Some(domain), absolute: matches!(name, "sin" | "cos"), ..form("native", bound) },
        ]
    });
    forms.collect()
}

pub fn of(format: Format, thorough: bool) -> Vec<Function> {
    let mut functions = inexact(format);
    if format == HALF && !thorough {
        // These only round float's result, and compiling is most of the test's time: one of each form will do.
        functions.retain(|function| ["exp", "hypot", "rootn", "rsqrt", "sincos, cosine"].contains(&&*function.name));
    }
    functions.extend(exact(format));
    if format == FLOAT {
        functions.extend(approximate());
    }
    functions
}
