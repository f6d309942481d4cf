//! Conversions of vectors in terms of those that the machine has.

use super::expander::Expander;
use Conversion::*;
use epicl_ir::*;

/// Adding this moves a word between a double's value and its low bits.
const TWO_TO_52: u64 = 0x4330_0000_0000_0000;

impl Expander<'_, '_> {
    pub fn conversion(&mut self, conversion: Conversion, a: Value, to: Type) -> Option<Value> {
        let from = self.ty(a);
        let has = |conversion, from, to| self.machine.converts(Op::Convert(conversion), from, to);
        // One shuffle takes the low halves of two registers, where a conversion takes those of one.
        let halves_two = conversion == Narrow
            && self.machine.permuted_registers == 2
            && (from.bits(8), to.bits(8)) == (64, 32)
            && to.lanes() >= self.machine.lanes(to);
        if conversion == Bitcast {
            return None;
        } else if from.is_bool() {
            return self.convert_mask(conversion, a, to);
        } else if has(conversion, from, to) && !halves_two {
            return None;
        }
        let (from_bits, to_bits) = (from.bits(8), to.bits(8));
        Some(match conversion {
            SExt | ZExt => {
                let upper =
                    if conversion == SExt && !self.is_natural(a) { self.signs(a) } else { self.constant(from, 0) };
                let pairs = self.builder.interleave(&[a, upper]);
                let doubled = self.viewed_as(pairs, Type::int(from_bits / 4));
                self.resize(doubled, conversion == SExt, to)
            }
            Narrow => {
                let halves = self.viewed_as(a, Type::int(from_bits / 16));
                let lower = self.builder.deinterleave(halves, 0, 2);
                self.resize(lower, false, to)
            }
            SToF | UToF if from_bits < 32 => {
                let words = self.resize(a, conversion == SToF, Type::I32);
                self.convert(SToF, words, to)
            }
            FToS | FToU if to_bits < 32 => {
                let words = self.convert(FToS, a, Type::I32);
                self.resize(words, false, to)
            }
            UToF if self.is_natural(a) && has(SToF, from, to) => self.convert(SToF, a, to),
            SToF | UToF if (from_bits, to_bits) == (32, 64) && has(SToF, Type::I64, to) => {
                let wide = self.resize(a, conversion == SToF, Type::I64);
                self.convert(SToF, wide, to)
            }
            FToS | FToU if (from_bits, to_bits) == (64, 32) && has(FToS, from, Type::I64) => {
                let wide = self.convert(FToS, a, Type::I64);
                self.resize(wide, false, to)
            }
            UToF if (from_bits, to_bits) == (32, 64) && has(SToF, from, to) => {
                let wide = self.resize(a, false, Type::I64);
                let shifted = self.with_constant(BinaryOp::Or, wide, TWO_TO_52);
                let shifted = self.viewed_as(shifted, to);
                self.with_constant(BinaryOp::FSub, shifted, TWO_TO_52)
            }
            // Both halves convert exactly, so only their sum is rounded.
            UToF if (from_bits, to_bits) == (32, 32) && has(SToF, from, to) => {
                let halves = [self.with_constant(BinaryOp::LShr, a, 16), self.with_constant(BinaryOp::And, a, 0xffff)];
                let [high, low] = halves.map(|half| self.convert(SToF, half, to));
                let high = self.with_constant(BinaryOp::FMul, high, 65536f32.to_bits().into());
                self.binary(BinaryOp::FAdd, high, low)
            }
            // The upper half of the range is converted less 2^31.
            FToU if to_bits == 32 && has(FToS, from, to) => {
                let half = self.constant(
                    from,
                    if from_bits == 32 { 2f32.powi(31).to_bits().into() } else { 2f64.powi(31).to_bits() },
                );
                let (is_upper, less) = (self.compare(Predicate::FGe, a, half), self.binary(BinaryOp::FSub, a, half));
                let [lower, upper] = [a, less].map(|value| self.convert(FToS, value, to));
                let upper = self.with_constant(BinaryOp::Xor, upper, 1 << 31);
                self.select(is_upper, upper, lower)
            }
            _ => return None,
        })
    }

    /// Where masks are integers, the sign extension is the mask itself.
    fn convert_mask(&mut self, conversion: Conversion, mask: Value, to: Type) -> Option<Value> {
        match (conversion, self.machine.has_mask_registers()) {
            (SExt, false) => None,
            (_, false) => {
                let minus_one = self.convert(SExt, mask, to);
                Some(self.with_constant(BinaryOp::And, minus_one, 1))
            }
            (_, true) => {
                let [one, zero] =
                    [if conversion == SExt { u64::MAX } else { 1 }, 0].map(|bits| self.constant(to, bits));
                Some(self.builder.select(mask, one, zero))
            }
        }
    }
}
