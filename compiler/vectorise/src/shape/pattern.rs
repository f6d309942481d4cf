//! What is known of a value across the lanes.

use std::rc::Rc;

/// [`Shape::known_bits`] of a constant.
pub const ALL_BITS: u32 = 64;
/// With fewer lanes to a class, a vector is cheaper than its classes' scalars.
const SMALLEST_CLASS: usize = 4;
/// Keeps sums and products of offsets far from overflow.
const LARGEST_OFFSET: u64 = 1 << 24;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// The same in all lanes. `low` is the value's lowest `known_bits`.
    Uniform {
        known_bits: u32,
        low: u64,
    },
    Regular(Rc<Pattern>),
    /// `from_memory` says that it differs by what work-items found there, and not by their ids alone.
    Varying {
        from_memory: bool,
    },
}

/// The lanes of an integer or a pointer fall into a few classes, such as the rows of a chunk. Within a class they
/// differ by constants, so one scalar for each class stands for the vector: the value in its first lane, its leader.
#[derive(Debug, PartialEq)]
pub struct Pattern {
    lanes: Vec<Lane>,
    leaders: Vec<u32>,
    known_bits: u32,
    /// The source promises that the lanes of a class do not wrap as signed numbers. Only an address may rely on it.
    is_exact: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lane {
    pub class: usize,
    /// From the class's leader, wrapping.
    pub offset: i64,
    pub low: u64,
}

/// One lane of a shape in the making. Lanes with one key form a class, and differ as their numbers do.
pub struct Described {
    pub key: [i64; 4],
    pub number: i64,
    pub low: u64,
}

pub fn low_mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(ALL_BITS.saturating_sub(bits)).unwrap_or(0)
}

impl Shape {
    pub const UNIFORM: Self = Self::Uniform { known_bits: 0, low: 0 };
    pub const BY_IDS: Self = Self::Varying { from_memory: false };
    pub const BY_DATA: Self = Self::Varying { from_memory: true };

    /// Of a value of `width` bits.
    pub fn new(lanes: impl ExactSizeIterator<Item = Described>, width: u32, known_bits: u32, is_exact: bool) -> Self {
        let known_bits = if known_bits >= width { ALL_BITS } else { known_bits };
        let (most, spare) = ((lanes.len() / SMALLEST_CLASS).max(1), ALL_BITS - width);
        let mut pattern = Pattern { lanes: Vec::with_capacity(lanes.len()), leaders: Vec::new(), known_bits, is_exact };
        let mut classes: Vec<([i64; 4], i64)> = Vec::new();
        for (Described { key, number, low }, index) in lanes.zip(0..) {
            let low = low & low_mask(known_bits.min(width));
            let (key, number) = if known_bits == ALL_BITS { ([0; 4], low as i64) } else { (key, number) };
            let class = classes.iter().rposition(|(known, _)| *known == key).unwrap_or_else(|| {
                classes.push((key, number));
                pattern.leaders.push(index);
                classes.len() - 1
            });
            let offset = number.wrapping_sub(classes[class].1) << spare >> spare;
            if classes.len() > most || offset.unsigned_abs() > LARGEST_OFFSET {
                return Self::BY_IDS;
            }
            pattern.lanes.push(Lane { class, offset, low });
        }
        match pattern.lanes.iter().all(|lane| (lane.class, lane.offset) == (0, 0)) {
            true => Self::Uniform { known_bits, low: pattern.lanes[0].low },
            false => Self::Regular(Rc::new(pattern)),
        }
    }

    /// Each lane's own number.
    pub fn counting(lanes: u32) -> Self {
        let lane = |lane: u32| Described { key: [0; 4], number: 0, low: lane.into() };
        Self::new((0..lanes).map(lane), 32, ALL_BITS, true)
    }

    pub fn is_uniform(&self) -> bool {
        matches!(self, Self::Uniform { .. })
    }

    pub fn is_varying(&self) -> bool {
        matches!(self, Self::Varying { .. })
    }

    pub fn is_from_memory(&self) -> bool {
        *self == Self::BY_DATA
    }

    pub fn known_bits(&self) -> u32 {
        match self {
            Self::Uniform { known_bits, .. } => *known_bits,
            Self::Regular(pattern) => pattern.known_bits,
            Self::Varying { .. } => 0,
        }
    }

    pub fn is_exact(&self) -> bool {
        !matches!(self, Self::Regular(pattern) if !pattern.is_exact)
    }

    /// Unless it varies.
    pub fn lane(&self, lane: u32) -> Lane {
        match self {
            Self::Uniform { low, .. } => Lane { low: *low, ..Lane::default() },
            Self::Regular(pattern) => pattern.lanes[lane as usize],
            Self::Varying { .. } => Lane::default(),
        }
    }

    /// The first lane of each class.
    pub fn leaders(&self) -> &[u32] {
        match self {
            Self::Uniform { .. } => &[0],
            Self::Regular(pattern) => &pattern.leaders,
            Self::Varying { .. } => &[],
        }
    }

    /// The lowest and the highest offset of any lane.
    pub fn span(&self) -> (i64, i64) {
        let Self::Regular(pattern) = self else { return (0, 0) };
        pattern.lanes.iter().fold((0, 0), |(low, high), lane| (low.min(lane.offset), high.max(lane.offset)))
    }

    /// The distance between the first lanes, if it is one for as many as make a class.
    pub fn stride(&self) -> Option<i64> {
        let Self::Regular(pattern) = self else { return self.is_uniform().then_some(0) };
        let stride = pattern.lanes[1].offset;
        let mut first = pattern.lanes.iter().take(SMALLEST_CLASS).zip(0..);
        first.all(|(lane, index)| (lane.class, lane.offset) == (0, index * stride)).then_some(stride)
    }

    /// The bits that are 0 in every lane, from the lowest up.
    pub fn low_zeros(&self) -> u32 {
        let any = match self {
            Self::Regular(pattern) => pattern.lanes.iter().fold(0, |any, lane| any | lane.low),
            _ => self.lane(0).low,
        };
        any.trailing_zeros().min(self.known_bits())
    }

    /// Of a value that is this one in all lanes, or the other in all.
    pub fn join(&self, other: &Self, lanes: u32, width: u32) -> Self {
        if self == other {
            return self.clone();
        }
        if self.is_varying() || other.is_varying() {
            return Self::Varying { from_memory: self.is_from_memory() || other.is_from_memory() };
        }
        let lanes = 0..if self.is_uniform() && other.is_uniform() { 1 } else { lanes };
        let differing = lanes.clone().fold(0, |bits, lane| bits | (self.lane(lane).low ^ other.lane(lane).low));
        let known_bits = self.known_bits().min(other.known_bits()).min(differing.trailing_zeros());
        let describe = |lane| {
            let (a, b) = (self.lane(lane), other.lane(lane));
            Described { key: [a.class as i64, b.class as i64, a.offset - b.offset, 0], number: a.offset, low: a.low }
        };
        Self::new(lanes.map(describe), width, known_bits, self.is_exact() && other.is_exact())
    }
}
