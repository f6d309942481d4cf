//! What a work-item costs with a candidate, counting what its price leaves out: the chunks that it does not fill or
//! gives up, the wait for memory, and the size of its code.

use crate::candidate::Candidate;
use crate::strides::streamed_bytes;
use epicl_ir::*;
use epicl_target::Machine;
use epicl_workgroup::{Geometry, Group, Region};

/// The cycles that the work-item loops add to each chunk.
pub const CHUNK: f32 = 2.0;
/// The second version is a function of its own, which costs the back end less.
const REST_SIZE: f32 = 0.5;
/// The bytes that a core streams from a buffer in a cycle.
const BANDWIDTH: f32 = 8.0;
/// How much slower that is for each doubling of the rows, which are streams of their own.
const ROW_STREAMS: f32 = 0.4;
/// An assumption about a border is mostly one of a pair.
const BORDERS: f32 = 2.0;
/// The share of work-items that lie in partial chunks where the sizes are unknown.
const LEFT_OVER: f32 = 0.02;
/// Under a bound that changes, one work-item in so many is taken to work, of so many where the size is unknown.
const WORKING: u32 = 4;
const TYPICAL_GROUP: u32 = 256;
/// How many whole chunks the one at such a bound is worth.
const AT_EDGE: u32 = 3;
/// The share of a region's runs in which only some work-items wait there, if that can happen.
const APART: f32 = 0.25;

pub struct Scorer<'a> {
    region: &'a Region,
    group: &'a Group,
    /// `Machine::costly_size`, less for a region that takes little of the time.
    pub costly: f32,
    /// The cycles that a work-item waits for memory, whatever its code.
    streaming: f32,
}

impl<'a> Scorer<'a> {
    /// The region has a right to `share` of the code that the machine allows.
    pub fn new(region: &'a Region, group: &'a Group, machine: &Machine, share: f32) -> Self {
        let streamed = if machine.cache_line > 0 { streamed_bytes(&region.function) } else { 0 };
        Self { region, group, costly: machine.costly_size as f32 * share, streaming: streamed as f32 / BANDWIDTH }
    }

    pub fn extent(&self, dimension: u8) -> Option<u32> {
        self.group.extent().map(|extent| extent[usize::from(dimension)])
    }

    /// The share of a group's work-items that lie in whole chunks, and the share of all chunks' lanes that have one.
    pub fn filling(&self, geometry: Geometry) -> (f32, f32) {
        (0..3).zip(geometry.steps()).fold((1.0, 1.0), |(whole, used), (d, step)| match self.extent(d) {
            _ if step == 1 => (whole, used),
            Some(extent) => (
                whole * (extent / step * step) as f32 / extent as f32,
                used * extent as f32 / extent.next_multiple_of(step) as f32,
            ),
            None => (whole * (1.0 - LEFT_OVER), used * (1.0 - LEFT_OVER)),
        })
    }

    /// The share of work-items that a first version leaves.
    pub fn left(&self, first: &Candidate) -> f32 {
        let apart = if self.region.selective.is_some() { APART } else { 0.0 };
        1.0 - self.filling(first.form.geometry).0
            * (1.0 - BORDERS * first.failure_rate.unwrap_or(0.0)).max(0.0)
            * (1.0 - apart)
    }

    /// The cycles for a work-item, made dearer by the size of the code.
    pub fn score(&self, first: &Candidate, rest: Option<&Candidate>) -> f32 {
        let each = |Candidate { form, cost, .. }: &Candidate| {
            (cost.cycles + CHUNK)
                / form.geometry.lanes() as f32
                / if form.assumes { 1.0 } else { self.filling(form.geometry).1 }
        };
        let cycles = match rest {
            _ if !first.form.assumes => each(first),
            Some(rest) => each(first) + self.left(first) * (each(rest) - each(first)).max(0.0),
            // While the search goes on, what is left is taken to run at a third of the speed.
            None => each(first) * (1.0 + 2.0 * self.left(first)),
        };
        let size = first.cost.size + rest.map_or(0.0, |rest| REST_SIZE * rest.cost.size);
        let streaming = self.streaming * (1.0 + ROW_STREAMS * first.form.geometry.rows.ilog2() as f32);
        (cycles * self.idling(first) + streaming) * (1.0 + size / self.costly)
    }

    /// Where a local id decides who works, the chunk at the edge runs in full for part of its lanes, and under masks.
    fn idling(&self, first: &Candidate) -> f32 {
        let geometry = first.form.geometry;
        if let Some(working) = working_items(self.region, self.group) {
            return (working + AT_EDGE * (geometry.steps()[0] - 1)) as f32 / working as f32;
        }
        let items = self.group.extent().filter(|_| first.has_edge).map(|extent| extent.iter().product::<u32>());
        items.map_or(1.0, |items| 1.0 + geometry.lanes() as f32 / items as f32)
    }
}

/// About how many work-items along dimension 0 do anything, where the region has a bound.
fn working_items(region: &Region, group: &Group) -> Option<u32> {
    let bound = region.bound.as_ref()?;
    let known = bound.blocks[Function::ENTRY].terminator.operands().first().and_then(|&count| bound.as_const(count));
    let extent = group.extent().map_or(TYPICAL_GROUP, |extent| extent[0]);
    Some(known.map_or(extent.div_ceil(WORKING), |count| extent.min(count as u32)))
}
