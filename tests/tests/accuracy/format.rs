//! The three floating-point types. The tests hold their values as `f64`.

use crate::mpfr::Real;
use std::ffi::c_long;

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub name: &'static str,
    pub fraction_bits: c_long,
    pub max_exponent: c_long,
}

pub const HALF: Format = Format { name: "half", fraction_bits: 10, max_exponent: 15 };
pub const FLOAT: Format = Format { name: "float", fraction_bits: 23, max_exponent: 127 };
pub const DOUBLE: Format = Format { name: "double", fraction_bits: 52, max_exponent: 1023 };

pub fn power_of_two(exponent: c_long) -> f64 {
    Real::new(1.0).scaled(exponent).to_f64()
}

impl Format {
    pub fn epsilon(self) -> f64 {
        power_of_two(-self.fraction_bits)
    }

    pub fn least_normal(self) -> f64 {
        power_of_two(1 - self.max_exponent)
    }

    pub fn greatest(self) -> f64 {
        power_of_two(self.max_exponent) * (2.0 - self.epsilon())
    }

    /// The exponent of the last place of a value whose leading bit has this one.
    pub fn last_place(self, exponent: c_long) -> c_long {
        exponent.max(1 - self.max_exponent) - self.fraction_bits
    }

    pub fn round_real(self, value: &Real) -> f64 {
        let Some(exponent) = value.exponent() else { return value.to_f64() };
        let place = self.last_place(exponent);
        let rounded = value.scaled(-place).nearest_integer().scaled(place).to_f64();
        if rounded.abs() > self.greatest() { rounded * f64::INFINITY } else { rounded }
    }

    pub fn round(self, value: f64) -> f64 {
        self.round_real(&Real::new(value))
    }

    pub fn next_after(self, x: f64, y: f64) -> f64 {
        if x.is_nan() || y.is_nan() {
            return f64::NAN;
        }
        if x == y {
            return y;
        }
        if x.is_infinite() {
            return self.greatest().copysign(x);
        }
        // Below a power of two, the steps are half as long.
        let neighbour = if y > x { x.next_up() } else { x.next_down() };
        let exponent = Real::new(x.abs().min(neighbour.abs())).exponent().unwrap_or(-self.max_exponent);
        let next = self.round(x + power_of_two(self.last_place(exponent)).copysign(y - x));
        if next == 0.0 { next.copysign(x) } else { next }
    }
}
