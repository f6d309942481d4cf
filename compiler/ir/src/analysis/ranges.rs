//! The numbers that each integer, or each lane of a vector of them, may be.

use crate::{BinaryOp, Block, Conversion, Function, Instruction, Op, Query, Table, Type, UnaryOp, Value, VectorOp};

/// The value equals one of these numbers, modulo the size of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    const ANY: Self = Self::of_bits(64, false);

    pub const fn up_to(high: i128) -> Self {
        Self { low: 0, high }
    }

    const fn of_bits(bits: u32, signed: bool) -> Self {
        let low = if signed { -(1 << (bits - 1)) } else { 0 };
        Self { low, high: low + (1 << bits) - 1 }
    }

    /// Whether the numbers themselves fit an integer of this kind.
    pub fn fits(self, bits: u32, signed: bool) -> bool {
        let all = Self::of_bits(bits, signed);
        all.low <= self.low && self.high <= all.high
    }

    pub fn plus(self, other: Self) -> Self {
        self.corners(other, i128::saturating_add)
    }

    /// The numbers that the bits of a `ty` stand for.
    fn read(self, ty: Type, signed: bool) -> Self {
        let bits = ty.bits(8);
        let moved = [0, 1 << bits, -1 << bits].map(|by| Self { low: self.low + by, high: self.high + by });
        moved.into_iter().find(|range| range.fits(bits, signed)).unwrap_or(Self::of_bits(bits, signed))
    }

    /// Of an operation that is monotonic in each operand.
    fn corners(self, other: Self, operation: impl Fn(i128, i128) -> i128) -> Self {
        let [a, b, c, d] =
            [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)]
                .map(|(a, b)| operation(a, b));
        Self { low: a.min(b).min(c).min(d), high: a.max(b).max(c).max(d) }
    }

    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

pub struct Ranges(Table<Value, Range>);

impl Ranges {
    /// `order` is reverse postorder. `bounds` gives what is known of the launch.
    pub fn of(function: &Function, order: &[Block], bounds: &dyn Fn(Query, u8) -> Option<Range>) -> Self {
        let constant = |value| {
            let number = function.as_signed(value).map(i128::from);
            number.map_or(Range::ANY, |number| Range { low: number, high: number })
        };
        let mut ranges = Self(function.values.ids().map(constant).collect());
        for instruction in order.iter().flat_map(|&block| function.block_insts(block)) {
            match instruction.op {
                Op::Query(query, d) => ranges.0[instruction.results[0]] = bounds(query, d).unwrap_or(Range::ANY),
                _ => ranges.update(function, instruction),
            }
        }
        ranges
    }

    /// `None` but for integers.
    pub fn read(&self, function: &Function, value: Value, signed: bool) -> Option<Range> {
        let ty = function.ty(value);
        ty.is_int().then(|| self.0.get(value).unwrap_or(&Range::ANY).read(ty, signed))
    }

    /// Whether a value, read with this signedness, is one of the numbers that `bits` unsigned bits hold.
    pub fn is_below(&self, function: &Function, value: Value, signed: bool, bits: u32) -> bool {
        self.read(function, value, signed).is_some_and(|range| range.fits(bits, false))
    }

    /// Whether an integer means the same with and without a sign.
    pub fn is_natural(&self, function: &Function, value: Value) -> bool {
        self.read(function, value, true).is_some_and(|range| range.low >= 0)
    }

    /// After an instruction's operands have changed.
    pub fn update(&mut self, function: &Function, instruction: &Instruction) {
        if let &[result] = &instruction.results[..]
            && function.ty(result).is_int()
        {
            let is_tame = |range: &Range| range.fits(66, true);
            self.0[result] = self.result(function, instruction).filter(is_tame).unwrap_or(Range::ANY);
        }
    }

    fn result(&self, function: &Function, Instruction { op, args, results, .. }: &Instruction) -> Option<Range> {
        use BinaryOp::*;
        let read = |index: usize, signed| self.read(function, args[index], signed);
        // Wrapping operations may take either reading, and the narrower serves best.
        let either = |index| [read(index, true)?, read(index, false)?].into_iter().min_by_key(|r| r.high - r.low);
        let count = || Some(function.as_const(args[1])? as u32 % function.ty(args[0]).bits(8));
        let any_of = |operands: std::ops::Range<usize>| operands.map(either).reduce(|a, b| Some(a?.union(b?)))?;
        Some(match *op {
            Op::Binary(op, _) => {
                let signed = matches!(op, AShr | SMin | SMax | SDiv | SRem);
                let (a, b) = (read(0, signed)?, read(1, signed)?);
                match op {
                    Add => either(0)?.plus(either(1)?),
                    Sub => either(0)?.corners(either(1)?, i128::saturating_sub),
                    Mul => either(0)?.corners(either(1)?, i128::saturating_mul),
                    Shl => {
                        count().and_then(|count| Some(either(0)?.corners(b, |a, _| a.saturating_mul(1 << count))))?
                    }
                    LShr | AShr => count().map(|count| a.corners(b, |a, _| a >> count))?,
                    SMin | UMin => a.corners(b, i128::min),
                    SMax | UMax => a.corners(b, i128::max),
                    SDiv | UDiv if b.low > 0 => a.corners(b, |a, b| a / b),
                    URem | SRem if b.low > 0 && a.low >= 0 => Range::up_to(a.high.min(b.high - 1)),
                    And => Range::up_to(a.high.min(b.high)),
                    Or | Xor => Range::up_to(((a.high.max(b.high) + 1) as u128).next_power_of_two() as i128 - 1),
                    _ => return None,
                }
            }
            Op::Unary(UnaryOp::Not) => either(0).map(|a| Range { low: !a.high, high: !a.low })?,
            Op::Unary(UnaryOp::Abs) => read(0, true).map(|a| Range::up_to(a.high.max(-a.low)))?,
            Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount) => Range::up_to(64),
            Op::Convert(kind @ (Conversion::SExt | Conversion::ZExt)) if function.ty(args[0]).is_bool() => {
                Range::of_bits(1, kind == Conversion::SExt)
            }
            Op::Convert(kind @ (Conversion::SExt | Conversion::ZExt)) => read(0, kind == Conversion::SExt)?,
            Op::Convert(Conversion::Narrow) | Op::Vector(VectorOp::Splat | VectorOp::Slice { .. }) => either(0)?,
            Op::Vector(VectorOp::Concat | VectorOp::Interleave)
                if args.len() as u32 * function.ty(args[0]).lanes() == function.ty(results[0]).lanes() =>
            {
                any_of(0..args.len())?
            }
            Op::Select => any_of(1..3)?,
            _ => return None,
        })
    }
}
