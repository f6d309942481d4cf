//! Looks for a region's cheapest candidate.
//!
//! The search starts with one register of lanes along each dimension that could hold them, and doubles the chunk's
//! length or its rows for as long as that pays.

use super::score::{CHUNK, Scorer};
use super::spin;
use crate::candidate::{Candidate, Form, PRIVATE_BUDGET, Vectoriser};
use crate::inner_loops;
use epicl_ir::*;
use epicl_target::SMALLEST_REGISTER;
use epicl_workgroup::{Geometry, Region, is_lockstep};

/// The most registers of words that a chunk's row has, and that the whole chunk has.
const LONGEST_ROW: u32 = 8;
const LARGEST_CHUNK: u32 = 16;
/// The same where data parts the lanes, so that many may wait for a few, or where such a share of chunks is given up.
const LARGEST_DIVERGENT: u32 = 4;
const OFTEN: f32 = 0.05;
/// The most rows of memory that a chunk's lanes walk along at once, which the hardware's prefetchers still follow.
const MOST_STREAMS: u32 = 32;
/// Only a chunk whose instructions wait so long for each other gains from more variables than there are registers.
const WAITS: f32 = 1.25;
/// So does one that walks down columns, if its longer pieces of them gain this much.
const FEWER_LEAPS: f32 = 0.8;
/// What a larger chunk has to gain, since the prices are rough and it leaves more work-items over.
const LONGER: f32 = 0.96;
/// The same where it is known to leave none.
const FITTING: f32 = 0.975;
/// What it has to gain beyond that for each further spill of the smallest register in a cycle, since gcc spills more
/// than it must. Larger registers take more of the cache's bandwidth.
const SPILLING: f32 = 0.0225;
/// As [`LONGER`], for more rows, which use the caches less well than a long row.
const ACROSS: f32 = 0.88;
/// The same for lanes along a later dimension, where each lane of a gather is likely to have its own cache line.
const SIDEWAYS: f32 = 0.55;
/// What it has to gain that all chunks run under masks, whose registers and tests the prices leave out.
const MASKED: f32 = 0.9;

/// The most that one work-item alone gains from vectors, as a rule.
const ALONE: f32 = 4.0;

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

/// Why a region stays scalar, and the place in the source that caused it.
pub type Reason = (&'static str, Location);

pub struct Search<'a> {
    pub vectoriser: &'a Vectoriser<'a>,
    region: &'a Region,
    pub limits: Limits,
    scorer: Scorer<'a>,
    /// In instructions.
    size: f32,
}

impl<'a> Search<'a> {
    pub fn new(vectoriser: &'a Vectoriser<'a>, region: &'a Region, limits: Limits, share: f32) -> Self {
        let scorer = Scorer::new(region, vectoriser.group, &vectoriser.machine, share);
        Self { vectoriser, region, limits, scorer, size: edit::instructions(&region.function).count() as f32 }
    }

    pub fn build(&self, form: Form) -> Candidate {
        let selective = self.region.selective.as_ref().filter(|_| !form.assumes);
        if form.has_inner_loops {
            return self.with_inner_loops(selective.unwrap_or(&self.region.function).clone(), form);
        }
        self.vectoriser.build(selective.unwrap_or(&self.region.function), form)
    }

    fn with_inner_loops(&self, mut function: Function, form: Form) -> Candidate {
        let (vectoriser, is_forced) = (self.vectoriser, self.limits.forces_lanes);
        let (notes, spared) = vectoriser
            .observe("inner-loops", &mut function, |function| inner_loops::vectorise(vectoriser, function, is_forced));
        let mut candidate = vectoriser.build(&function, form);
        candidate.notes.extend(notes);
        candidate.cost.cycles -=
            (spared * vectoriser.machine.core.mispredicted_branch).min(candidate.cost.cycles / 2.0);
        candidate
    }

    pub fn run(&self, mut scalar: Candidate) -> (Candidate, Option<Candidate>, Option<Reason>) {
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
        let widest = if reason.is_none() { self.widest() } else { None };
        let missed = widest.as_ref().map_or(0.0, |widest| widest.mispredictions * machine.core.mispredicted_branch);
        scalar.cost.cycles += missed;
        let lanes = widest.map(|widest| self.with_rest(widest, &scalar));
        let mut best = self.scorer.score(&scalar, None);
        if has_registers && lanes.as_ref().is_none_or(|lanes| ALONE * lanes.2 > best) {
            // A loop's turns are often too few to fill the lanes, which the prices cannot know.
            let has_loops = self.limits.scalar.is_none()
                && !self.region.runs_once
                && lanes.as_ref().is_none_or(|lanes| lanes.2 > best);
            let in_loops = has_loops.then_some(Form { has_inner_loops: true, ..Form::SCALAR });
            for form in [Form { packs: true, ..Form::SCALAR }].into_iter().chain(in_loops) {
                let mut other = self.build(form);
                other.cost.cycles += missed;
                let (score, is_forced) = (self.scorer.score(&other, None), self.limits.forces_lanes && !form.packs);
                if !other.notes.is_empty() && (score < LONGER * best || is_forced) {
                    (best, scalar) = (score, other);
                }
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

    fn uses_id(&self, dimension: u8) -> bool {
        let is_id = |op| matches!(op, Op::Query(Query::LocalId | Query::GlobalId, d) if d == dimension);
        self.scorer.extent(dimension) != Some(1)
            && edit::instructions(&self.region.function).any(|instruction| is_id(instruction.op))
    }

    fn fits(&self, geometry: Geometry) -> bool {
        let Geometry { dimension, length, row_dimension, rows } = geometry;
        let width = self.vectoriser.machine.width();
        let holds = |d: u8, step: u32| {
            step == 1 || self.scorer.extent(d).is_none_or(|extent| step <= extent.next_power_of_two())
        };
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
        let (machine, costly) = (&self.vectoriser.machine, self.scorer.costly);
        // Two versions of a large region would take the back end twice as long.
        let assumes = self.size < machine.costly_size as f32 / 4.0;
        let first_long = (0..3).find(|&d| self.scorer.extent(d) != Some(1));
        let dimensions = (0..3).filter(|&d| Some(d) == first_long || (assumes && self.uses_id(d)));
        let mut starts = dimensions.filter_map(|d| self.start(d)).map(|geometry| {
            let whole = self.scorer.filling(geometry).0 > 0.0;
            self.build(Form { geometry, assumes: assumes && whole, ..Form::SCALAR })
        });
        let mut best = starts.next()?;
        let mut tried = vec![best.form];
        // Longer chunks will hide the waiting that one register has.
        let busy = |candidate: &Candidate| {
            self.scorer.score(candidate, None) * (candidate.cost.busy + CHUNK) / (candidate.cost.cycles + CHUNK)
        };
        best = starts.fold(best, |best, other| if busy(&other) < SIDEWAYS * busy(&best) { other } else { best });
        let each = |candidate: &Candidate| candidate.cost.cycles / candidate.form.geometry.lanes() as f32;
        let register = (machine.vector_bytes / SMALLEST_REGISTER).max(1) as f32;
        let spilling = |candidate: &Candidate| register * candidate.cost.spills / (candidate.cost.cycles + CHUNK);
        let improve = |best: &mut Candidate, other: Candidate, margin: f32| {
            let is_longer = other.form.geometry.length > best.form.geometry.length;
            let margin = margin * (1.0 - SPILLING * (spilling(&other) - spilling(best)).max(0.0));
            let is_better = self.scorer.score(&other, None) < margin * self.scorer.score(best, None)
                && (other.form.packs == best.form.packs || busy(&other) < busy(best))
                && (best.cost.spills_variables
                    || !other.cost.spills_variables
                    || best.cost.cycles > WAITS * best.cost.busy
                    || (best.cost.leaps && is_longer && each(&other) < FEWER_LEAPS * each(best)))
                // Only a region with a small share of the time may be slower for the sake of less code.
                && each(&other) < each(best) * machine.costly_size as f32 / costly;
            if is_better {
                *best = other;
            }
            is_better
        };
        loop {
            let form @ Form { geometry: geometry @ Geometry { length, rows, .. }, .. } = best.form;
            let resized = |length, rows| Some(Form { geometry: Geometry { length, rows, ..geometry }, ..form });
            let packed_in = |lanes: u32| {
                let fewer = resized(length.min(lanes), lanes.div_ceil(length)).filter(|_| lanes > 1);
                fewer
                    .filter(|_| best.has_records && best.cost.spills_variables)
                    .map(|form| Form { packs: true, ..form })
            };
            let longer = if self.scorer.filling(Geometry { length: 2 * length, ..geometry }).0 == 1.0 {
                FITTING
            } else {
                LONGER
            };
            // A short region's gain may only show two steps on, as with lanes of bytes or a transposition.
            let (can_double, can_quadruple) = {
                let is_regular = best.mispredictions == 0.0 && best.failure_rate.is_none_or(|rate| rate < OFTEN);
                let has_room = is_regular || geometry.lanes() < LARGEST_DIVERGENT * machine.width();
                let is_followed = |times: u32| !form.unrolls || times * geometry.lanes() <= MOST_STREAMS;
                (
                    has_room && is_followed(2) && best.cost.size < costly / 4.0,
                    best.mispredictions == 0.0 && is_followed(4) && best.cost.size < costly / 40.0,
                )
            };
            let moves = [
                (best.can_unroll.then_some(Form { unrolls: true, ..form }), LONGER),
                (best.has_records.then_some(Form { packs: true, ..form }), LONGER),
                (resized(2 * length, rows).filter(|_| can_double), longer),
                (resized(length, 2 * rows).filter(|_| can_double), ACROSS),
                // With its components as lanes, a work-item may fill so many registers that fewer serve better.
                (packed_in(geometry.lanes() / 2), LONGER),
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
                (packed_in(geometry.lanes() / 4), LONGER),
                (resized(4 * length, rows).filter(|_| can_quadruple), LONGER * LONGER),
                (resized(length, 4 * rows).filter(|_| can_quadruple), ACROSS * LONGER),
            ];
            let mut moved = false;
            for (index, (form, margin)) in moves.into_iter().enumerate() {
                let is_new = |form: &Form| {
                    self.fits(form.geometry)
                        && !tried.contains(form)
                        && (!form.assumes || self.scorer.filling(form.geometry).0 > 0.0)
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
        let (form, left) = (first.form, self.scorer.left(&first));
        if !form.assumes || (left == 0.0 && first.failure_rate.is_none()) {
            let score = self.scorer.score(&first, None);
            return (first, None, score);
        }
        let width = self.vectoriser.machine.width();
        let length = form.geometry.length.min(width);
        let smallest = Geometry { length, rows: form.geometry.rows.min(width / length), ..form.geometry };
        let careful = |geometry| self.build(Form { geometry, assumes: false, unrolls: false, ..form });
        let masked = (smallest.lanes() > 1).then(|| careful(smallest));
        let whole = masked.clone().filter(|_| smallest == form.geometry);
        let masked =
            masked.filter(|masked| self.scorer.score(&first, Some(masked)) < self.scorer.score(&first, Some(scalar)));
        let score = self.scorer.score(&first, Some(masked.as_ref().unwrap_or(scalar)));
        let alone = (width > 1)
            .then(|| whole.unwrap_or_else(|| careful(form.geometry)))
            .filter(|alone| self.scorer.score(alone, None) < MASKED * score);
        match alone {
            Some(alone) => {
                let score = self.scorer.score(&alone, None);
                (alone, None, score)
            }
            None => (first, Some(masked.unwrap_or_else(|| self.build(Form::SCALAR))), score),
        }
    }
}
