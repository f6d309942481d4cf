//! Division of integer lanes, which no processor has. Division by 0 gives 0, as it does in scalar code.

use crate::simd::Simd;
use epicl_ir::*;

impl Simd {
    /// By a scalar: a shift for a power of two, else a product with the reciprocal, which is at most 1 too small.
    pub fn divide_by_uniform(self, ty: Type, signed: bool, is_remainder: bool, a: &str, divisor: &str) -> String {
        let bits = self.bits(ty);
        let (ty, name) = (Type::int(bits / 8), self.type_name(ty));
        let (magnitude, sign, is_negative) = match signed {
            true => {
                let sign = self.as_type(ty, &format!("({} >> {})", self.cast('s', ty, "a_"), bits - 1));
                (self.unary(UnaryOp::Abs, ty, "a_"), sign, "(given_ < 0)")
            }
            false => ("a_".into(), self.zero(ty), "0"),
        };
        let (by_shift, corrected, flip) = match is_remainder {
            true => ("n_ & (d_ - 1)", self.binary(BinaryOp::UMin, ty, "r_", "(r_ - d_)"), "0"),
            false => {
                let is_short = self.compare(Predicate::UGe, ty, "r_", &self.splat(ty, "d_"));
                ("n_ >> __builtin_ctzll(d_)", self.select(ty, &is_short, "(q_ + 1)", "q_"), is_negative)
            }
        };
        // Ahead of the branch, where all the registers of a chunk share it.
        let reciprocal = if bits == 32 { "(s64)(4294967295.0 / (d_ | !d_))" } else { "~0ull / (d_ | !d_)" };
        format!(
            "({{ const s64 given_ = {divisor}; const u{bits} d_ = {is_negative} ? -given_ : given_, e_ = {reciprocal}; \
             {name} a_ = {a}, n_ = {magnitude}, s_ = {sign} ^ -(u{bits}){flip}, u_ = {{0}}; \
             if (d_ & (d_ - 1)) {{ {name} m_ = {}, q_ = {}, r_ = n_ - q_ * d_; u_ = {corrected}; }} \
             else if (d_) u_ = {by_shift}; (u_ ^ s_) - s_; }})",
            self.splat(ty, "e_"),
            self.mul_high(ty, false, "n_", "m_"),
        )
    }

    /// A quotient of 32-bit integers, rounded to 53 bits, truncates to the right integer. Division by 0 gives 0.
    pub fn divide_as_doubles(self, signed: bool, operator: char, a: &str, b: &str) -> String {
        let name = self.type_name(Type::I32);
        let magnitude = |side: &str| if signed { self.unary(UnaryOp::Abs, Type::I32, side) } else { side.into() };
        // Adding 2^52 moves an integer between a double's value and its low bits.
        let shift = self.splat(Type::F64, "0x1p52");
        let as_double = |side: &str, half| {
            let bits = format!("({} | {})", self.widen('u', 'u', side, half), self.as_type(Type::I64, &shift));
            format!("({} - {shift})", self.as_type(Type::F64, &bits))
        };
        // That addition rounds to nearest, so take one off where it went up.
        let truncated = |half| {
            format!(
                "({{ {} e_ = {} / {}, r_ = e_ + {shift}; {} + {}; }})",
                self.type_name(Type::F64),
                as_double("n_", half),
                as_double("d_", half),
                self.as_type(Type::I64, "r_"),
                self.select(
                    Type::I64,
                    &self.compare(Predicate::FGt, Type::F64, &format!("(r_ - {shift})"), "e_"),
                    &self.splat(Type::I64, "-1"),
                    &self.zero(Type::I64)
                )
            )
        };
        let quotient = self.low_words(&truncated(0), &truncated(1));
        let sign = if signed {
            self.as_type(Type::I32, &format!("({} >> 31)", self.cast('s', Type::I32, "(a_ ^ b_)")))
        } else {
            self.zero(Type::I32)
        };
        let result = if operator == '/' { "q_" } else { "(a_ - q_ * b_)" };
        let guarded = self.select(
            Type::I32,
            &self.compare(Predicate::Eq, Type::I32, "b_", &self.zero(Type::I32)),
            &self.zero(Type::I32),
            result,
        );
        format!(
            "({{ {name} a_ = {a}, b_ = {b}, n_ = {}, d_ = {}, s_ = {sign}, q_ = ({quotient} ^ s_) - s_; {guarded}; }})",
            magnitude("a_"),
            magnitude("b_")
        )
    }
}
