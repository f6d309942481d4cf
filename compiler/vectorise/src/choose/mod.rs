//! Chooses how a region runs, by the prices of its candidates.

mod explain;
mod score;
mod search;
mod spin;

pub use search::Limits;

use crate::candidate::{Candidate, Form, Vectoriser};
use crate::context::TRANSPOSED;
use crate::improve::{segments, streams};
use crate::prepare::frequency;
use epicl_workgroup::{Region, Schedule, Version};
use score::CHUNK;
use search::Search;

/// A region with less than one part in so many of the slowest one's time has less right to code, down to a share.
const HOT: f32 = 2.0;
const COLDEST: f32 = 0.03;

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
        let search = Search::new(vectoriser, region, limits, (HOT * times[number] / longest).clamp(COLDEST, 1.0));
        match regions.len() {
            1 => schedule_one(&search, scalar, &format!("kernel {name}"), &mut explanation),
            _ if region.runs_once => schedule_one(&search, scalar, "", &mut String::new()),
            _ => schedule_one(&search, scalar, &format!("kernel {name}, region {number}"), &mut explanation),
        }
    });
    (schedules.collect(), explanation)
}

fn schedule_one(search: &Search, scalar: Candidate, title: &str, explanation: &mut String) -> Schedule {
    let (vectoriser, (mut first, mut rest, reason)) = (search.vectoriser, search.run(scalar));
    if vectoriser.observer.wants_chosen() {
        vectoriser.is_chosen.set(true);
        (first, rest) = (search.build(first.form), rest.map(|rest| search.build(rest.form)));
        vectoriser.is_chosen.set(false);
    }
    let (geometry, machine) = (first.form.geometry, &vectoriser.machine);
    let prefetches = !search.limits.keeps_order && machine.cache_line > 0;
    if prefetches && first.form == Form::SCALAR {
        vectoriser
            .observe_chosen("segments", &mut first.function, |function| segments::run(function, machine.pointer_bytes));
    }
    if prefetches && geometry.dimension == 0 {
        vectoriser.observe_chosen("streams", &mut first.function, |function| {
            streams::run(function, machine, geometry, vectoriser.group.extent())
        });
    }
    explain::region(explanation, title, &first, reason, &vectoriser.module.borrow(), machine);
    let by_columns =
        first.form.geometry.rows > 1 && (first.cost.leaps || first.notes.iter().any(|note| note.2 == TRANSPOSED));
    let version = |candidate: Candidate| Version { function: candidate.function, geometry: candidate.form.geometry };
    Schedule { first: version(first), rest: rest.map(version), by_columns }
}
