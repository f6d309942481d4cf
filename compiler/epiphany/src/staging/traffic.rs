//! What a kernel reads and writes in its buffers, as the device gets it.

use super::expression::{Expression, Interval, Scope, Varies};
use crate::origins::Arguments;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A parameter is a word that follows the kernel's arguments, and that the device sets. This is its index.
pub type Parameter = u32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Traffic {
    /// Each comes after those around it.
    pub loops: Vec<Loop>,
    pub streams: Vec<Stream>,
    pub work: Vec<Work>,
    /// The loop whose turns the streams may be fetched for in strips.
    pub strip_loop: Option<u8>,
    /// The code stops between those strips.
    pub has_strips: bool,
    /// A guess of what each work-item then keeps in scratch.
    pub kept_bytes: u32,
    /// The source cannot tell its work-groups.
    pub is_free: bool,
    /// Work-groups may wait for earlier ones, so they have to start in order.
    pub synchronises: bool,
    /// The offset of the first parameter in the argument block, and how many there are.
    pub parameters_offset: u32,
    pub parameters: u32,
    /// The bytes of the argument block that expressions may read.
    pub inputs: Vec<Range<u32>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Loop {
    pub parent: Option<u8>,
    pub test: Option<Test>,
}

/// A loop goes on while a variable, which moves by `step` from `start` towards `bound`, has not reached or passed that.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    pub start: Expression,
    pub bound: Expression,
    /// From one to the other, with what they have in common cancelled. This and the step count towards the bound.
    pub distance: Expression,
    pub step: Expression,
    pub is_unsigned: bool,
    pub includes_bound: bool,
}

impl Loop {
    /// How many turns a work-item makes, unless it leaves early.
    pub fn trips(&self, scope: &Scope) -> Option<Interval> {
        let test = self.test.as_ref()?;
        // Nothing wraps between such numbers.
        let safe = Interval::new(if test.is_unsigned { 0 } else { -(1 << 29) }, 1 << 29);
        let step = test.step.over(scope).single().filter(|step| (1..=safe.high).contains(step))?;
        let (bound, distance) = (test.bound.over(scope), test.distance.over(scope));
        let is_safe = test.start.over(scope).hull(bound).lies_in(safe) && distance != Interval::ANY;
        let trips = |distance: i64| ((distance + i64::from(test.includes_bound)).max(0) + step - 1) / step;
        is_safe.then(|| Interval::new(trips(distance.low), trips(distance.high)))
    }
}

/// What one work-item does in each turn of a loop, outside its inner loops, or else outside all loops.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Work {
    pub inside: Option<u8>,
    /// A rough guess.
    pub cycles: f64,
    /// Those that belong to no stream.
    pub loads: u32,
    pub stores: u32,
    /// What a work-group that is spread pays more for.
    pub local_accesses: u32,
    pub barriers: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    Load,
    Store,
    /// Loads that may follow stores, all at one place.
    Update,
}

/// Accesses to one buffer that move alike, and so share a box in SRAM.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stream {
    pub argument: usize,
    pub direction: Direction,
    /// Of its first access in the source.
    pub line: u32,
    pub places: Vec<Place>,
    /// The large or unknown steps of its addresses, each with the parameter that the code uses in its stead.
    pub strides: Vec<(Expression, Parameter)>,
    /// It must stay in DRAM if its buffer overlaps one of these.
    pub conflicts: Arguments,
    pub cover: Option<Cover>,
}

/// Accesses at `parameter + Σ term + constant`. In DRAM, the parameter is the buffer's address plus `offset`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    pub parameter: Parameter,
    pub offset: Expression,
    pub terms: Vec<(Expression, Scale)>,
    /// The constants, with the accesses' sizes.
    pub bytes: Range<i32>,
    /// For each access, the innermost loop around it.
    pub accesses: Vec<Option<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scale {
    Fixed(i32),
    /// An index into [`Stream::strides`].
    Stride(usize),
}

/// When a work-item is sure to write all of `bytes` at its stream's place: in each turn of the loops, if all guards hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cover {
    pub bytes: Range<i32>,
    pub loops: Vec<u8>,
    pub guards: Vec<Guard>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Guard {
    pub holds: Expression,
    /// A work-item for which it never holds stores nothing.
    pub is_needed: bool,
}

impl Stream {
    pub fn varies(&self) -> Varies {
        let terms = self.places.iter().flat_map(|place| &place.terms);
        terms.map(|(term, _)| term.varies()).fold(Varies::NOT, Varies::with)
    }
}

impl Traffic {
    /// Whether the stream's box is that of a strip, and not that of all turns.
    pub fn follows_strips(&self, stream: &Stream) -> bool {
        let moves = |number| stream.varies().loops >> number & 1 != 0;
        stream.direction == Direction::Load && self.strip_loop.is_some_and(moves)
    }

    /// Sets the scope's counters: that of the strip loop to `strip` at most, and the others to all their turns.
    pub fn count_turns(&self, scope: &mut Scope, strip: Option<Interval>) {
        scope.counters.clear();
        for (number, each) in (0..).zip(&self.loops) {
            let all = each.trips(scope).map_or(Interval::ANY, |trips| Interval::new(0, (trips.high - 1).max(0)));
            let part = strip.filter(|_| self.strip_loop == Some(number));
            scope
                .counters
                .push(part.map_or(all, |part| Interval::new(part.low.min(all.high), part.high.min(all.high))));
        }
    }
}
