//! The numbers that each integer of up to 32 bits may be.

use epicl_ir::*;

/// The value equals one of these numbers, modulo the size of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    low: i64,
    high: i64,
}

impl Range {
    const ANY: Self = Self::of_bits(32, false);

    const fn of_bits(bits: u32, signed: bool) -> Self {
        let low = if signed { -(1 << (bits - 1)) } else { 0 };
        Self { low, high: low + (1 << bits) - 1 }
    }

    /// Whether the numbers themselves fit an integer of this kind.
    pub fn fits(self, bits: u32, signed: bool) -> bool {
        let all = Self::of_bits(bits, signed);
        all.low <= self.low && self.high <= all.high
    }

    /// `None` if it has negative numbers.
    pub fn highest_natural(self) -> Option<i64> {
        (self.low >= 0).then_some(self.high)
    }

    /// The numbers that the bits of a `ty` stand for.
    fn read(self, ty: Type, signed: bool) -> Self {
        let bits = ty.bits(8);
        let moved = [0, 1 << bits, -1 << bits].map(|by| Self { low: self.low + by, high: self.high + by });
        moved.into_iter().find(|range| range.fits(bits, signed)).unwrap_or(Self::of_bits(bits, signed))
    }

    /// Of an operation that is monotonic in each operand.
    fn corners(self, other: Self, operation: impl Fn(i64, i64) -> i64) -> Self {
        let [a, b, c, d] =
            [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)]
                .map(|(a, b)| operation(a, b));
        Self { low: a.min(b).min(c).min(d), high: a.max(b).max(c).max(d) }
    }

    pub fn plus(self, other: Self) -> Self {
        self.corners(other, i64::saturating_add)
    }
}

pub struct Ranges(Table<Value, Range>);

impl Ranges {
    pub fn of(function: &Function, order: &[Block]) -> Self {
        let constant = |value| {
            let number = function.as_signed(value).filter(|_| is_small(function.ty(value)));
            number.map_or(Range::ANY, |number| Range { low: number, high: number })
        };
        let mut ranges = Self(function.values.ids().map(constant).collect());
        order.iter().flat_map(|&block| function.block_insts(block)).for_each(|inst| ranges.update(function, inst));
        ranges
    }

    /// `None` but for the integers of up to 32 bits.
    pub fn read(&self, function: &Function, value: Value, signed: bool) -> Option<Range> {
        is_small(function.ty(value)).then(|| self.0[value].read(function.ty(value), signed))
    }

    /// Whether a value, read with this signedness, is one of the numbers that `bits` unsigned bits hold.
    pub fn is_below(&self, function: &Function, value: Value, signed: bool, bits: u32) -> bool {
        self.read(function, value, signed).is_some_and(|range| range.fits(bits, false))
    }

    pub fn update(&mut self, function: &Function, instruction: &Instruction) {
        if let &[result] = &instruction.results[..]
            && is_small(function.ty(result))
        {
            let is_tame = |range: &Range| range.fits(34, true);
            self.0[result] = self.result(function, instruction).filter(is_tame).unwrap_or(Range::ANY);
        }
    }

    fn result(&self, function: &Function, Instruction { op, args, .. }: &Instruction) -> Option<Range> {
        use BinaryOp::*;
        let read = |index: usize, signed| self.read(function, args[index], signed);
        // Wrapping operations may take either reading, and the narrower serves best.
        let either = |index| [read(index, true)?, read(index, false)?].into_iter().min_by_key(|r| r.high - r.low);
        let count = || Some(function.as_const(args[1])? as u32 % function.ty(args[0]).bits(8));
        let up_to = |high| Range { low: 0, high };
        Some(match *op {
            Op::Binary(op, _) => {
                let signed = matches!(op, AShr | SMin | SMax | SDiv);
                let (a, b) = (read(0, signed)?, read(1, signed)?);
                match op {
                    Add => either(0)?.plus(either(1)?),
                    Sub => either(0)?.corners(either(1)?, i64::saturating_sub),
                    Mul => either(0)?.corners(either(1)?, i64::saturating_mul),
                    Shl => {
                        count().and_then(|count| Some(either(0)?.corners(b, |a, _| a.saturating_mul(1 << count))))?
                    }
                    LShr | AShr => count().map(|count| a.corners(b, |a, _| a >> count))?,
                    SMin | UMin => a.corners(b, i64::min),
                    SMax | UMax => a.corners(b, i64::max),
                    SDiv | UDiv if b.low > 0 => a.corners(b, |a, b| a / b),
                    URem if b.low > 0 => up_to(a.high.min(b.high - 1)),
                    And => up_to(a.high.min(b.high)),
                    Or | Xor => up_to(((a.high.max(b.high) + 1) as u64).next_power_of_two() as i64 - 1),
                    _ => return None,
                }
            }
            Op::Unary(UnaryOp::Not) => either(0).map(|a| Range { low: !a.high, high: !a.low })?,
            Op::Unary(UnaryOp::Abs) => read(0, true).map(|a| up_to(a.high.max(-a.low)))?,
            Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount) => up_to(32),
            Op::Convert(kind @ (Conversion::SExt | Conversion::ZExt)) if function.ty(args[0]) == Type::Bool => {
                Range::of_bits(1, kind == Conversion::SExt)
            }
            Op::Convert(kind @ (Conversion::SExt | Conversion::ZExt)) => read(0, kind == Conversion::SExt)?,
            Op::Convert(Conversion::Narrow) => either(0)?,
            Op::Select => {
                let (a, b) = (either(1)?, either(2)?);
                Range { low: a.low.min(b.low), high: a.high.max(b.high) }
            }
            _ => return None,
        })
    }
}

fn is_small(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16 | Type::I32)
}
