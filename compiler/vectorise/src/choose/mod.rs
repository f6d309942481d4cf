//! Chooses how a region runs, by the prices of its candidates.
//!
//! The search starts with one register of lanes along each dimension that could hold them, and doubles the chunk's
//! length or its rows for as long as that pays. A price counts the code's size too, since the back end's time and the
//! processor's caches do not come free.

mod explain;
mod spin;

use crate::candidate::{Candidate, Form, Vectoriser};
use crate::improve::segments;
use crate::prepare::frequency;
use crate::strides::streamed_bytes;
use epicl_ir::*;
use epicl_workgroup::{Geometry, Group, Region, Schedule, Version, is_lockstep};

/// The bytes of private variables that the lanes of a chunk may have together, to stay near the core.
pub(crate) const PRIVATE_BUDGET: u64 = 128 << 10;
/// The most registers of words that a chunk's row has, and that the whole chunk has.
const LONGEST_ROW: u32 = 8;
const LARGEST_CHUNK: u32 = 16;
/// The cycles that the work-item loops add to each chunk.
const CHUNK: f32 = 2.0;
/// What a larger chunk has to gain, since the prices are rough and it leaves more work-items over.
const LONGER: f32 = 0.95;
/// The same for more rows and for another dimension, which use the caches less well than a long row.
const ACROSS: f32 = 0.88;
/// What it has to gain that all chunks run under masks, whose registers and tests the prices leave out.
const MASKED: f32 = 0.9;
/// The bytes that a core streams from a buffer in a cycle.
const BANDWIDTH: f32 = 16.0;
/// How much slower that is for each doubling of the rows, which are streams of their own.
const ROW_STREAMS: f32 = 0.4;
/// An assumption about a border is mostly one of a pair.
const BORDERS: f32 = 2.0;
/// The share of work-items that lie in partial chunks where the sizes are unknown.
const LEFT_OVER: f32 = 0.02;
/// Under a bound that changes, one work-item in so many is taken to work, of so many where the size is unknown.
const WORKING: u32 = 4;
const TYPICAL_GROUP: u32 = 256;
/// The share of a region's runs in which only some work-items wait there, if that can happen.
const APART: f32 = 0.25;
/// A region with less than one part in so many of the slowest one's time has less right to code, down to a share.
const HOT: f32 = 2.0;
const COLDEST: f32 = 0.03;

/// What the options ask for.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    /// Why only sub-groups may have lanes, if that is so.
    pub scalar: Option<&'static str>,
    /// Lanes are used even where they seem to lose.
    pub forces_lanes: bool,
    /// The most work-items in a row along dimension 0.
    pub longest_row: Option<u32>,
    /// Every instruction keeps its place in the source.
    pub keeps_order: bool,
}

/// Gives each region's schedule, and explains them under the kernel's name.
pub fn schedule(vectoriser: &Vectoriser, regions: &[Region], limits: Limits, name: &str) -> (Vec<Schedule>, String) {
    let scalars: Vec<Candidate> =
        regions.iter().map(|region| vectoriser.build(&region.function, Form::SCALAR)).collect();
    let time = |(region, scalar): (&Region, &Candidate)| match region.runs_once {
        true => 0.0,
        false => (scalar.cost.cycles + CHUNK) * frequency::of_depth(region.depth),
    };
    let times: Vec<f32> = regions.iter().zip(&scalars).map(time).collect();
    let (longest, mut explanation) = (times.iter().copied().fold(CHUNK, f32::max), String::new());
    let schedules = regions.iter().zip(scalars).enumerate().map(|(number, (region, scalar))| {
        let costly = vectoriser.machine.costly_size as f32 * (HOT * times[number] / longest).clamp(COLDEST, 1.0);
        let size = edit::instructions(&region.function).count() as f32;
        let streamed = if vectoriser.machine.cache_line > 0 { streamed_bytes(&region.function) } else { 0 };
        let search = Search { vectoriser, region, limits, costly, size, streaming: streamed as f32 / BANDWIDTH };
        match regions.len() {
            1 => schedule_one(&search, scalar, &format!("kernel {name}"), &mut explanation),
            _ if region.runs_once => schedule_one(&search, scalar, "", &mut String::new()),
            _ => schedule_one(&search, scalar, &format!("kernel {name}, region {number}"), &mut explanation),
        }
    });
    (schedules.collect(), explanation)
}

/// About how many work-items along dimension 0 do anything, where the region has a bound.
fn working_items(region: &Region, group: &Group) -> Option<u32> {
    let bound = region.bound.as_ref()?;
    let known = bound.blocks[Function::ENTRY].terminator.operands().first().and_then(|&count| bound.as_const(count));
    let extent = group.extent().map_or(TYPICAL_GROUP, |extent| extent[0]);
    Some(known.map_or(extent.div_ceil(WORKING), |count| extent.min(count as u32)))
}

fn schedule_one(search: &Search, scalar: Candidate, title: &str, explanation: &mut String) -> Schedule {
    let (vectoriser, (mut first, mut rest, reason)) = (search.vectoriser, search.run(scalar));
    if vectoriser.observer.wants_chosen() {
        vectoriser.is_chosen.set(true);
        (first, rest) = (search.build(first.form), rest.map(|rest| search.build(rest.form)));
        vectoriser.is_chosen.set(false);
    }
    if first.form == Form::SCALAR && !search.limits.keeps_order && vectoriser.machine.cache_line > 0 {
        vectoriser.observe_chosen("segments", &mut first.function, |function| {
            segments::run(function, vectoriser.machine.pointer_bytes)
        });
    }
    explain::region(explanation, title, &first, reason, &vectoriser.module.borrow(), &vectoriser.machine);
    let by_columns = first.form.geometry.rows > 1
        && (first.cost.leaps || first.notes.iter().any(|note| note.2.contains("transposed")));
    let version = |candidate: Candidate| Version { function: candidate.function, geometry: candidate.form.geometry };
    Schedule { first: version(first), rest: rest.map(version), by_columns }
}

/// Why a region stays scalar, and the place in the source that caused it.
type Reason = (&'static str, Location);

struct Search<'a> {
    vectoriser: &'a Vectoriser<'a>,
    region: &'a Region,
    limits: Limits,
    /// `Machine::costly_size`, less for a region that takes little of the time.
    costly: f32,
    size: f32,
    /// The cycles that a work-item waits for memory, whatever its code.
    streaming: f32,
}

impl Search<'_> {
    fn build(&self, form: Form) -> Candidate {
        let selective = self.region.selective.as_ref().filter(|_| !form.assumes);
        self.vectoriser.build(selective.unwrap_or(&self.region.function), form)
    }

    fn run(&self, mut scalar: Candidate) -> (Candidate, Option<Candidate>, Option<Reason>) {
        let (function, machine) = (&self.region.function, &self.vectoriser.machine);
        if edit::instructions(function).any(|instruction| is_lockstep(instruction.op)) {
            let geometry = Geometry { length: self.vectoriser.group.sub_group_size, ..Geometry::SCALAR };
            return (self.build(Form { geometry, ..Form::SCALAR }), None, None);
        }
        if self.region.selective.is_some() {
            scalar = self.build(Form::SCALAR);
        }
        let reason = self.obstacle();
        let has_registers =
            machine.vector_bytes > 0 && !self.limits.keeps_order && self.size < machine.costly_size as f32;
        let packed = || {
            has_registers
                .then(|| self.build(Form { packs: true, ..Form::SCALAR }))
                .filter(|packed| !packed.notes.is_empty())
        };
        let widest = if reason.is_none() { self.widest() } else { None };
        let missed = widest.as_ref().map_or(0.0, |widest| widest.mispredictions * machine.core.mispredicted_branch);
        scalar.cost.cycles += missed;
        let lanes = widest.map(|widest| self.with_rest(widest, &scalar));
        let mut best = self.score(&scalar, None);
        if let Some(mut packed) = packed().filter(|_| lanes.as_ref().is_none_or(|lanes| 4.0 * lanes.2 > best)) {
            packed.cost.cycles += missed;
            if self.score(&packed, None) < LONGER * best {
                (best, scalar) = (self.score(&packed, None), packed);
            }
        }
        match lanes {
            Some((first, rest, score)) if score < best || self.limits.forces_lanes => (first, rest, None),
            Some((first, ..)) => (scalar, None, Some(("lanes would be slower, most of all here", first.cost.dearest))),
            None => {
                (scalar, None, reason.or(Some(("the work-group is too narrow to fill a vector", Location::default()))))
            }
        }
    }

    fn private_bytes(&self) -> u64 {
        self.region.function.slots.values().map(|slot| u64::from(slot.size)).sum()
    }

    fn obstacle(&self) -> Option<Reason> {
        let (vectoriser, region) = (self.vectoriser, self.region);
        let what = match self.limits.scalar {
            _ if region.runs_once => "every work-item does the same",
            Some(why) => why,
            _ if region.is_serial || self.private_bytes() * 4 > PRIVATE_BUDGET => "its private variables are too large",
            _ if self.size > 3.0 * vectoriser.machine.costly_size as f32 => {
                "it is too large to vectorise in reasonable time"
            }
            _ => {
                let place = spin::waiting_loop(&region.function, &vectoriser.module.borrow(), &vectoriser.summaries)?;
                return Some(("a loop waits for an atomic or volatile value", place));
            }
        };
        Some((what, Location::default()))
    }

    fn extent(&self, dimension: u8) -> Option<u32> {
        self.vectoriser.group.extent().map(|extent| extent[usize::from(dimension)])
    }

    /// The share of a group's work-items that lie in whole chunks, and the share of all chunks' lanes that have one.
    fn filling(&self, geometry: Geometry) -> (f32, f32) {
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
    fn left(&self, first: &Candidate) -> f32 {
        let apart = if self.region.selective.is_some() { APART } else { 0.0 };
        1.0 - self.filling(first.form.geometry).0
            * (1.0 - BORDERS * first.failure_rate.unwrap_or(0.0)).max(0.0)
            * (1.0 - apart)
    }

    /// The cycles for a work-item, made dearer by the size of the code.
    fn score(&self, first: &Candidate, rest: Option<&Candidate>) -> f32 {
        let each = |Candidate { form, cost, .. }: &Candidate| {
            (cost.cycles + CHUNK)
                / form.geometry.lanes() as f32
                / if form.assumes { 1.0 } else { self.filling(form.geometry).1 }
        };
        let cycles = match rest {
            _ if !first.form.assumes => each(first),
            Some(rest) => each(first) + self.left(first) * (each(rest) - each(first)).max(0.0),
            // While the search goes on, what is left is taken to run at half the speed.
            None => each(first) * (1.0 + self.left(first)),
        };
        let size = first.cost.size + rest.map_or(0.0, |rest| rest.cost.size);
        let streaming = self.streaming * (1.0 + ROW_STREAMS * first.form.geometry.rows.ilog2() as f32);
        (cycles * self.idling(first) + streaming) * (1.0 + size / self.costly)
    }

    /// Where a local id decides who works, the chunk at the edge runs in full for part of its lanes.
    fn idling(&self, first: &Candidate) -> f32 {
        let geometry = first.form.geometry;
        if let Some(working) = working_items(self.region, self.vectoriser.group) {
            return (working + geometry.steps()[0] - 1) as f32 / working as f32;
        }
        let items =
            self.vectoriser.group.extent().filter(|_| first.has_edge).map(|extent| extent.iter().product::<u32>());
        items.map_or(1.0, |items| 1.0 + geometry.lanes() as f32 / items as f32)
    }

    fn uses_id(&self, dimension: u8) -> bool {
        let is_id = |op| matches!(op, Op::Query(Query::LocalId | Query::GlobalId, d) if d == dimension);
        self.extent(dimension) != Some(1)
            && edit::instructions(&self.region.function).any(|instruction| is_id(instruction.op))
    }

    fn fits(&self, geometry: Geometry) -> bool {
        let Geometry { dimension, length, row_dimension, rows } = geometry;
        let width = self.vectoriser.machine.width();
        let holds =
            |d: u8, step: u32| step == 1 || self.extent(d).is_none_or(|extent| step <= extent.next_power_of_two());
        let longest =
            self.limits.longest_row.filter(|_| dimension == 0 && self.vectoriser.group.is_free).unwrap_or(u32::MAX);
        holds(dimension, length)
            && holds(row_dimension, rows)
            && (rows == 1 || self.uses_id(row_dimension))
            && length <= (LONGEST_ROW * width).min(longest)
            && (2..=LARGEST_CHUNK * width).contains(&geometry.lanes())
            && self.private_bytes() * u64::from(geometry.lanes()) <= PRIVATE_BUDGET
    }

    /// One register of lanes along a dimension, with rows where that is too short.
    fn start(&self, dimension: u8) -> Option<Geometry> {
        let row_dimension = (0..3).find(|&d| d != dimension && self.uses_id(d)).unwrap_or((dimension + 1) % 3);
        let halvings = |most: u32| (0..=most.ilog2()).rev().map(|log| 1 << log);
        let shapes = halvings(self.vectoriser.machine.width().max(2))
            .flat_map(|lanes| halvings(lanes).map(move |length| (length, lanes / length)));
        shapes
            .map(|(length, rows)| Geometry { dimension, length, row_dimension, rows })
            .find(|&geometry| geometry.length > 1 && self.fits(geometry))
    }

    fn widest(&self) -> Option<Candidate> {
        let (machine, costly) = (&self.vectoriser.machine, self.costly);
        // Two versions of a large region would take the back end twice as long.
        let assumes = self.size < machine.costly_size as f32 / 4.0;
        let first_long = (0..3).find(|&d| self.extent(d) != Some(1));
        let dimensions = (0..3).filter(|&d| Some(d) == first_long || (assumes && self.uses_id(d)));
        let mut starts = dimensions.filter_map(|d| self.start(d)).map(|geometry| {
            let whole = self.filling(geometry).0 > 0.0;
            self.build(Form { geometry, assumes: assumes && whole, ..Form::SCALAR })
        });
        let mut best = starts.next()?;
        let mut tried = vec![best.form];
        // Longer chunks will hide the waiting that one register has.
        let busy = |candidate: &Candidate| {
            self.score(candidate, None) * (candidate.cost.busy + CHUNK) / (candidate.cost.cycles + CHUNK)
        };
        best = starts.fold(best, |best, other| if busy(&other) < ACROSS * busy(&best) { other } else { best });
        let improve = |best: &mut Candidate, other: Candidate, margin: f32| {
            let is_better = self.score(&other, None) < margin * self.score(best, None)
                && (other.form.packs == best.form.packs || busy(&other) < busy(best));
            if is_better {
                *best = other;
            }
            is_better
        };
        loop {
            let form @ Form { geometry: geometry @ Geometry { length, rows, .. }, .. } = best.form;
            let resized = |length, rows| Some(Form { geometry: Geometry { length, rows, ..geometry }, ..form });
            // A short region's gain may only show two steps on, as with lanes of bytes or a transposition.
            let (can_double, can_quadruple) = (best.cost.size < costly / 4.0, best.cost.size < costly / 40.0);
            let moves = [
                (best.can_unroll.then_some(Form { unrolls: true, ..form }), LONGER),
                (best.has_records.then_some(Form { packs: true, ..form }), LONGER),
                (resized(2 * length, rows).filter(|_| can_double), LONGER),
                (resized(length, 2 * rows).filter(|_| can_double), ACROSS),
                (
                    resized(length / 2, rows)
                        .filter(|_| geometry.lanes() == machine.width() && 2 * rows < geometry.lanes()),
                    LONGER,
                ),
                // Work-items that are near each other in both directions share loads, and leave a loop together.
                (
                    resized(length / 2, 2 * rows)
                        .filter(|_| (best.cost.leaps || best.mispredictions > 0.0) && length > 2 * rows),
                    LONGER,
                ),
                (resized(4 * length, rows).filter(|_| can_quadruple), LONGER * LONGER),
                (resized(length, 4 * rows).filter(|_| can_quadruple), ACROSS * LONGER),
            ];
            let mut moved = false;
            for (index, (form, margin)) in moves.into_iter().enumerate() {
                let is_new = |form: &Form| {
                    self.fits(form.geometry)
                        && !tried.contains(form)
                        && (!form.assumes || self.filling(form.geometry).0 > 0.0)
                };
                // More rows are weighed against a longer row, and the other moves are taken as they come.
                if let Some(form) = form.filter(is_new).filter(|_| !moved || index == 3) {
                    tried.push(form);
                    moved |= improve(&mut best, self.build(form), margin);
                }
            }
            if !moved {
                return Some(best);
            }
        }
    }

    /// The cheapest way to run all work-items with such chunks, and its score.
    fn with_rest(&self, first: Candidate, scalar: &Candidate) -> (Candidate, Option<Candidate>, f32) {
        let (form, left) = (first.form, self.left(&first));
        if !form.assumes || (left == 0.0 && first.failure_rate.is_none()) {
            let score = self.score(&first, None);
            return (first, None, score);
        }
        let width = self.vectoriser.machine.width();
        let length = form.geometry.length.min(width);
        let smallest = Geometry { length, rows: form.geometry.rows.min(width / length), ..form.geometry };
        let careful = |geometry| self.build(Form { geometry, assumes: false, unrolls: false, ..form });
        let masked = (smallest.lanes() > 1)
            .then(|| careful(smallest))
            .filter(|masked| self.score(&first, Some(masked)) < self.score(&first, Some(scalar)));
        let score = self.score(&first, Some(masked.as_ref().unwrap_or(scalar)));
        let alone =
            (width > 1).then(|| careful(form.geometry)).filter(|alone| self.score(alone, None) < MASKED * score);
        match alone {
            Some(alone) => {
                let score = self.score(&alone, None);
                (alone, None, score)
            }
            None => (first, Some(masked.unwrap_or_else(|| self.build(Form::SCALAR))), score),
        }
    }
}
