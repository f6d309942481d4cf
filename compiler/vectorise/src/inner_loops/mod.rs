//! Runs the turns of one work-item's innermost loops in the lanes, for kernels that are written for one work-item to a
//! group, or whose work-items gain nothing from lanes.
//!
//! The loop's body becomes a function of the lane's number, which is widened like a work-item. Sums keep their order:
//! the lanes only leave their terms in arrays, and scalar code adds those up. The original loop takes the turns left over.

mod independence;
mod outline;

use crate::candidate::{Candidate, Form, Vectoriser};
use crate::context::Note;
use crate::shape::Shape;
use epicl_ir::*;
use epicl_workgroup::Geometry;
use independence::Independent;

/// What the lanes have to gain, since they add a copy of the loop and short loops never reach it.
const GAIN: f32 = 0.7;
/// The cycles from one addition of a sum to the next.
const ADDITION: f32 = 3.0;

/// Gives what it did, and the mispredicted branches that it spares in a call. `is_forced` takes every loop that it can.
pub fn vectorise(vectoriser: &Vectoriser, function: &mut Function, is_forced: bool) -> (Vec<Note>, f32) {
    let (machine, cfg) = (&vectoriser.machine, Cfg::of(function));
    let (loops, lanes) = (Loops::of(&cfg, &Dominators::of(&cfg)), machine.width());
    let homes = edit::homes(function, &cfg);
    let is_innermost = |id: LoopId| loops.all[id].blocks.iter().all(|&block| loops.innermost[block] == Some(id));
    let independent = |id: LoopId| {
        let found =
            Independent::of(function, &loops, id, &homes, &vectoriser.summaries, (lanes, machine.pointer_bytes));
        Some((id, found?))
    };
    let chosen: Vec<_> = loops.all.ids().filter(|&id| is_innermost(id)).filter_map(independent).collect();
    let (original, mut notes, mut spared) = (function.clone(), Vec::new(), 0.0);
    for (id, independent) in chosen {
        let data = &loops.all[id];
        let body = outline::body(&original, data, &independent, (lanes, machine.pointer_bytes));
        let scalar = vectoriser.scalar_cost(&body.function).cycles;
        let form = Form { geometry: Geometry { length: lanes, ..Geometry::SCALAR }, ..Form::SCALAR };
        let shapes = vec![Shape::UNIFORM; body.function.params.len() - 1];
        let Candidate { function: mut wide, cost, mispredictions, notes: within, .. } =
            vectoriser.lower(body.function.clone(), form, shapes, false);

        let adding = ADDITION * independent.sums.iter().map(|sum| sum.steps.len()).max().unwrap_or(0) as f32;
        let before = (scalar + mispredictions * machine.core.mispredicted_branch).max(adding);
        let after = (cost.cycles / lanes as f32 + adding) * (1.0 + cost.size / machine.costly_size as f32);
        if after > GAIN * before && !is_forced {
            continue;
        }
        (wide.name, wide.inlining) = (format!("{}_lanes", function.name), Inlining::Always);
        let callee = vectoriser.define(wide, cost.cycles);
        let entries: Vec<Block> =
            cfg.predecessors[data.header].iter().copied().filter(|&from| !loops.contains(id, from)).collect();
        outline::put_ahead(function, (&entries, data.header), &independent, (&body, callee), machine.pointer_bytes);
        let Location { file, line, .. } = original.blocks[data.header].location;
        notes.extend(within.into_iter().chain([(file, line, "a loop's turns run in lanes")]));
        spared += mispredictions * crate::prepare::frequency::of_depth(loops.around(data.header).count());
    }
    if !notes.is_empty() {
        epicl_passes::clean(function, machine.pointer_bytes);
        epicl_passes::compact(function);
    }
    (notes, spared)
}
