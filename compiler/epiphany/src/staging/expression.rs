//! Integers of a kernel as functions of its launch, which the device evaluates over many work-items at once.

use epicl_abi::NdRange;
use serde::{Deserialize, Serialize};

/// A larger expression counts as unknown, which bounds the time and the depth of everything here.
const MOST_NODES: usize = 40;

/// The values that a signed integer of 32 bits may have. Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const ANY: Self = Self::new(i32::MIN as i64, i32::MAX as i64);

    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub const fn exactly(value: i64) -> Self {
        Self::new(value, value)
    }

    pub fn single(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn count(self) -> i64 {
        self.high.saturating_sub(self.low).saturating_add(1)
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.low.saturating_add(other.low), self.high.saturating_add(other.high))
    }

    pub fn times(self, factor: i64) -> Self {
        Self::exactly(self.low.saturating_mul(factor)).hull(Self::exactly(self.high.saturating_mul(factor)))
    }

    pub fn lies_in(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operator {
    Add,
    Mul,
    Div,
    Rem,
    UDiv,
    URem,
    And,
    Or,
    Xor,
    Shl,
    AShr,
    LShr,
    Min,
    Max,
    UMin,
    UMax,
    /// These give 0 or 1.
    Less,
    ULess,
    Equal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fact {
    GlobalId,
    LocalId,
    GroupId,
    GlobalSize,
    LocalSize,
    Groups,
    GlobalOffset,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Expression {
    Constant(i32),
    /// From the argument block.
    Argument {
        offset: u32,
        bytes: u8,
        is_signed: bool,
    },
    Fact(Fact, u8),
    /// How many turns the loop with this number has finished.
    Counter(u8),
    /// Something that the kernel reads or that is too intricate.
    Unknown(Interval),
    Binary(Operator, Box<[Expression; 2]>),
    Select(Box<[Expression; 3]>),
}

/// What an expression varies with inside a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Varies {
    /// A bit for each dimension, for each kind of id.
    pub global: u8,
    pub local: u8,
    pub group: u8,
    /// A bit for each loop.
    pub loops: u32,
    pub data: bool,
}

impl Varies {
    pub const NOT: Self = Self { global: 0, local: 0, group: 0, loops: 0, data: false };

    /// Greater for what changes more often, as work-items go along dimension 0 side by side.
    pub fn pace(self) -> impl Ord {
        ((self.global | self.local) & 1 != 0 || self.data, self.loops)
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            global: self.global | other.global,
            local: self.local | other.local,
            group: self.group | other.group,
            loops: self.loops | other.loops,
            data: self.data | other.data,
        }
    }
}

/// Some work-items of a launch, in some turns of their loops.
#[derive(Clone)]
pub struct Scope<'a> {
    pub arguments: &'a [u8],
    /// Its work-groups are all of one size, if the kernel can tell.
    pub range: &'a NdRange,
    pub global: [Interval; 3],
    pub groups: [Interval; 3],
    pub counters: Vec<Interval>,
}

impl Expression {
    pub const ANY: Self = Self::Unknown(Interval::ANY);
    pub const MAYBE: Self = Self::Unknown(Interval::new(0, 1));

    fn operands(&self) -> &[Self] {
        match self {
            Self::Binary(_, both) => &both[..],
            Self::Select(all) => &all[..],
            _ => &[],
        }
    }

    fn nodes(&self) -> usize {
        1 + self.operands().iter().map(Self::nodes).sum::<usize>()
    }

    fn limited(self) -> Self {
        if self.nodes() > MOST_NODES { Self::ANY } else { self }
    }

    pub fn binary(operator: Operator, a: Self, b: Self) -> Self {
        use {Expression::*, Operator::*};
        match (operator, a, b) {
            (_, Constant(a), Constant(b)) if let Some(value) = exactly(operator, a, b) => Constant(value),
            (_, Unknown(a), Unknown(b)) => Unknown(apply(operator, a, b)),
            (_, Unknown(a), Constant(b)) => Unknown(apply(operator, a, Interval::exactly(b.into()))),
            (Add | Mul, a @ Constant(_), b) => Self::binary(operator, b, a),
            (Add, a, Constant(0)) | (Mul, a, Constant(1)) => a,
            (Mul, _, Constant(0)) => Constant(0),
            (Mul, Binary(Mul, inner), Constant(b)) if let Constant(a) = inner[1] => {
                Self::binary(Mul, inner[0].clone(), Constant(a.wrapping_mul(b)))
            }
            (_, a, b) => Binary(operator, [a, b].into()).limited(),
        }
    }

    pub fn select(condition: Self, a: Self, b: Self) -> Self {
        Self::Select([condition, a, b].into()).limited()
    }

    /// Of a condition.
    pub fn inverse(self) -> Self {
        Self::binary(Operator::Equal, self, Self::Constant(0))
    }

    pub fn varies(&self) -> Varies {
        match *self {
            Self::Fact(Fact::GlobalId, dimension) => Varies { global: 1 << dimension, ..Varies::NOT },
            Self::Fact(Fact::LocalId, dimension) => Varies { local: 1 << dimension, ..Varies::NOT },
            Self::Fact(Fact::GroupId, dimension) => Varies { group: 1 << dimension, ..Varies::NOT },
            Self::Counter(number) => Varies { loops: 1 << number, ..Varies::NOT },
            Self::Unknown(_) => Varies { data: true, ..Varies::NOT },
            _ => self.operands().iter().map(Self::varies).fold(Varies::NOT, Varies::with),
        }
    }

    pub fn over(&self, scope: &Scope) -> Interval {
        match *self {
            Self::Constant(value) => Interval::exactly(value.into()),
            Self::Argument { offset, bytes, is_signed } => {
                let found = scope.arguments.iter().skip(offset as usize).take(bytes.into());
                let (word, spare) = (found.rfold(0, |word, &byte| word << 8 | i32::from(byte)), 32 - 8 * bytes);
                Interval::exactly(if is_signed { word << spare >> spare } else { word }.into())
            }
            Self::Fact(fact, dimension) => {
                let (range, d) = (scope.range, usize::from(dimension));
                match fact {
                    Fact::GlobalId => scope.global[d],
                    Fact::LocalId => Interval::new(0, i64::from(range.local_size[d]) - 1),
                    Fact::GroupId => scope.groups[d],
                    Fact::GlobalSize => Interval::exactly((range.global_size[d] as i32).into()),
                    Fact::LocalSize => Interval::exactly(range.local_size[d].into()),
                    Fact::Groups => Interval::exactly((range.groups()[d] as i32).into()),
                    Fact::GlobalOffset => Interval::exactly((range.offset[d] as i32).into()),
                }
            }
            Self::Counter(number) => scope.counters.get(usize::from(number)).copied().unwrap_or(Interval::ANY),
            Self::Unknown(interval) => interval,
            Self::Binary(operator, ref both) => apply(operator, both[0].over(scope), both[1].over(scope)),
            Self::Select(ref all) => match all[0].over(scope).single() {
                Some(condition) => all[if condition == 0 { 2 } else { 1 }].over(scope),
                None => all[1].over(scope).hull(all[2].over(scope)),
            },
        }
    }
}

/// `None` where the IR leaves the result open.
fn exactly(operator: Operator, a: i32, b: i32) -> Option<i32> {
    let (x, y) = (a as u32, b as u32);
    Some(match operator {
        Operator::Add => a.wrapping_add(b),
        Operator::Mul => a.wrapping_mul(b),
        Operator::Div => a.checked_div(b)?,
        Operator::Rem => a.checked_rem(b)?,
        Operator::UDiv => x.checked_div(y)? as i32,
        Operator::URem => x.checked_rem(y)? as i32,
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        Operator::Shl => a.wrapping_shl(y),
        Operator::AShr => a.wrapping_shr(y),
        Operator::LShr => x.wrapping_shr(y) as i32,
        Operator::Min => a.min(b),
        Operator::Max => a.max(b),
        Operator::UMin => x.min(y) as i32,
        Operator::UMax => x.max(y) as i32,
        Operator::Less => (a < b).into(),
        Operator::ULess => (x < y).into(),
        Operator::Equal => (a == b).into(),
    })
}

fn apply(operator: Operator, a: Interval, b: Interval) -> Interval {
    use Operator::*;
    if let Some((a, b)) = a.single().zip(b.single()) {
        return exactly(operator, a as i32, b as i32).map_or(Interval::ANY, |value| Interval::exactly(value.into()));
    }
    let corners = |each: fn(i64, i64) -> i64| {
        let all = [each(a.low, b.low), each(a.low, b.high), each(a.high, b.low), each(a.high, b.high)];
        all.into_iter().map(Interval::exactly).fold(Interval::exactly(all[0]), Interval::hull)
    };
    let (are_natural, is_count) = (a.low >= 0 && b.low >= 0, b.lies_in(Interval::new(0, 31)));
    let are_truths = a.hull(b).lies_in(Interval::new(0, 1));
    let result = match operator {
        Add => a.plus(b),
        Mul => corners(|a, b| a * b),
        Div if b.low > 0 => corners(|a, b| a / b),
        UDiv if are_natural && b.low > 0 => corners(|a, b| a / b),
        Rem | URem if are_natural && b.single().is_some_and(|b| b > 0 && a.low / b == a.high / b) => {
            corners(|a, b| a % b)
        }
        Rem if b.low > 0 => Interval::new(a.low.clamp(1 - b.high, 0), a.high.clamp(0, b.high - 1)),
        URem if b.low > 0 => Interval::new(0, b.high - 1),
        And if are_truths => corners(|a, b| a & b),
        Or if are_truths => corners(|a, b| a | b),
        // A mask of low bits is a remainder, and one of high bits rounds down.
        And if a.low >= 0
            && b.single().is_some_and(|mask| mask >= 0 && mask & (mask + 1) == 0 && mask < i32::MAX.into()) =>
        {
            apply(URem, a, Interval::exactly(b.low + 1))
        }
        And if b.single().is_some_and(|mask| mask < 0 && !mask & -mask == 0) => corners(|a, b| a & b),
        And if are_natural => Interval::new(0, a.high.min(b.high)),
        And if a.low >= 0 || b.low >= 0 => Interval::new(0, if a.low >= 0 { a.high } else { b.high }),
        // Only the bits that the smaller may have can change.
        Or | Xor if are_natural => {
            let (large, small) = if a.high >= b.high { (a, b) } else { (b, a) };
            let mask = (small.high as u64 + 1).next_power_of_two() as i64 - 1;
            Interval::new(large.low & !mask, large.high | mask)
        }
        Shl if is_count => corners(|a, b| a << b),
        AShr if is_count => corners(|a, b| a >> b),
        LShr if is_count && a.low >= 0 => corners(|a, b| a >> b),
        LShr if is_count => Interval::new(0, i64::from(u32::MAX) >> b.low),
        Min => corners(i64::min),
        Max => corners(i64::max),
        UMin if are_natural => corners(i64::min),
        UMin if a.low >= 0 || b.low >= 0 => Interval::new(0, if a.low >= 0 { a.high } else { b.high }),
        UMax if are_natural => corners(i64::max),
        Less => corners(|a, b| (a < b).into()),
        ULess if [a, b].iter().all(|it| it.low >= 0 || it.high < 0) => corners(|a, b| ((a as u32) < b as u32).into()),
        Equal if a.high < b.low || b.high < a.low => Interval::exactly(0),
        ULess | Equal => Interval::new(0, 1),
        _ => Interval::ANY,
    };
    if result.lies_in(Interval::ANY) { result } else { Interval::ANY }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_holds_every_result() {
        use Operator::*;
        let mut random = fastrand::Rng::with_seed(3);
        let number = |random: &mut fastrand::Rng| match random.u8(..4) {
            0 => random.i32(-40..40),
            1 => (1i32 << random.u32(..32)).wrapping_sub(random.i32(0..2)) ^ -random.i32(0..2),
            _ => random.i32(..) >> random.u32(..32),
        };
        for _ in 0..30_000 {
            let [a, b] = [(); 2].map(|()| {
                let low = number(&mut random);
                let high = [low, low.saturating_add(random.i32(0..20)), number(&mut random)][random.usize(..3)];
                Interval::exactly(low.into()).hull(Interval::exactly(high.into()))
            });
            let [x, y] = [a, b].map(|it| [it.low, it.high, random.i64(it.low..=it.high)][random.usize(..3)] as i32);
            for operator in [
                Add, Mul, Div, Rem, UDiv, URem, And, Or, Xor, Shl, AShr, LShr, Min, Max, UMin, UMax, Less, ULess, Equal,
            ] {
                let result = exactly(operator, x, y).map_or(Interval::ANY, |value| Interval::exactly(value.into()));
                assert!(result.lies_in(apply(operator, a, b)), "{operator:?} of {x} in {a:?} and {y} in {b:?}");
            }
        }
    }
}
