//! Division of integer lanes, which no processor has. Division by 0 gives 0, as it does in scalar code.

use super::expander::Expander;
use BinaryOp::*;
use epicl_ir::*;

impl Expander<'_, '_> {
    pub fn division(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let (ty, bits) = (self.ty(a), self.ty(a).bits(8));
        let signed = matches!(op, SDiv | SRem) && !(self.is_natural(a) && self.is_natural(b));
        let uniform = self.splatted(b);
        let constant = uniform.and_then(|b| {
            if signed {
                self.builder.function.as_signed(b).map(i64::unsigned_abs)
            } else {
                self.builder.function.as_const(b)
            }
        });
        let has_products =
            ty.lanes() >= 4 && self.machine.has(Op::Vector(VectorOp::MulWords { signed: false }), Type::I64);
        let has_doubles = self.machine.has(Op::Binary(FDiv, NoWrap::NONE), Type::F64);
        let is_possible = match bits {
            8 => false,
            16 => constant.is_some_and(|divisor| divisor > 0),
            // With two lanes to a register, the scalar divider is as fast.
            64 => uniform.is_some() && has_products && self.machine.lanes(ty) > 2,
            _ => {
                if uniform.is_some() {
                    has_products
                } else {
                    has_doubles
                }
            }
        };
        is_possible.then_some(())?;

        let is_positive = !signed || self.is_natural(a);
        let magnitude = if is_positive { a } else { self.unary(UnaryOp::Abs, a) };
        let is_small = signed || self.is_natural(a);
        let mut remainder = None;
        let mut quotient = match (constant, uniform) {
            (Some(divisor @ 1..), _) => self.by_constant(magnitude, divisor, is_small)?,
            (_, Some(divisor)) => {
                let divisor = if signed { self.builder.unary(UnaryOp::Abs, divisor) } else { divisor };
                let [quotient, rest] = self.by_uniform(magnitude, divisor)?;
                remainder = is_positive.then_some(rest);
                quotient
            }
            _ => {
                let divisor = if signed { self.unary(UnaryOp::Abs, b) } else { b };
                self.through_doubles(magnitude, divisor)
            }
        };
        if signed {
            let differing = if is_positive { b } else { self.binary(Xor, a, b) };
            let signs = self.signs(differing);
            quotient = self.with_signs(quotient, signs);
        }
        let result = match op {
            SDiv | UDiv => quotient,
            _ => remainder.unwrap_or_else(|| self.remainder(a, b, quotient)),
        };
        if constant.is_some_and(|divisor| divisor != 0) {
            return Some(result);
        }
        let zero = self.constant(ty, 0);
        let is_zero = self.compare(Predicate::Eq, b, zero);
        Some(self.select(is_zero, zero, result))
    }

    fn remainder(&mut self, a: Value, b: Value, quotient: Value) -> Value {
        let product = self.binary(Mul, quotient, b);
        self.binary(Sub, a, product)
    }

    /// By Granlund and Montgomery's product with a rounded-up reciprocal. `is_small` says that `a` is at most half its range.
    fn by_constant(&mut self, a: Value, divisor: u64, is_small: bool) -> Option<Value> {
        let (ty, bits) = (self.ty(a), self.ty(a).bits(8));
        if divisor.is_power_of_two() {
            return Some(self.with_constant(LShr, a, divisor.ilog2().into()));
        }
        let (log, divisor) = (divisor.ilog2(), u128::from(divisor));
        let reciprocal = (1 << (bits + log)) / divisor + 1;
        let error = reciprocal * divisor - (1 << (bits + log));
        let product = if is_small || error <= 1 << log {
            let reciprocal = self.constant(ty, reciprocal as u64);
            self.high_product(false, a, reciprocal)?
        } else {
            // The reciprocal needs one more bit, which is added in halves.
            let reciprocal = self.constant(ty, ((((1 << (log + 1)) - divisor) << bits) / divisor + 1) as u64);
            let high = self.high_product(false, a, reciprocal)?;
            let rest = self.binary(Sub, a, high);
            let half = self.with_constant(LShr, rest, 1);
            self.binary(Add, half, high)
        };
        Some(self.with_constant(LShr, product, log.into()))
    }

    /// The product with a scalar reciprocal that is rounded down is at most 1 too small. Also gives the remainder.
    fn by_uniform(&mut self, a: Value, divisor: Value) -> Option<[Value; 2]> {
        let (ty, largest) = (self.ty(a), self.constant(self.ty(divisor), u64::MAX));
        let reciprocal = self.builder.binary(UDiv, largest, divisor);
        let [reciprocal, divisor] = [reciprocal, divisor].map(|scalar| self.builder.splat(scalar, ty.lanes()));
        let estimate = self.high_product(false, a, reciprocal)?;
        let rest = self.remainder(a, divisor, estimate);
        let (is_short, more) =
            (self.compare(Predicate::UGe, rest, divisor), self.builder.with_constant(Add, estimate, 1));
        let less = self.binary(Sub, rest, divisor);
        Some([self.select(is_short, more, estimate), self.binary(UMin, rest, less)])
    }

    /// A quotient of words, rounded to 53 bits, truncates to the right integer.
    fn through_doubles(&mut self, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|side| self.convert(Conversion::UToF, side, Type::F64));
        let quotient = self.binary(FDiv, a, b);
        self.convert(Conversion::FToU, quotient, Type::I32)
    }
}
