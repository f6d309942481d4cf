//! Software pipelining, for an in-order core with one integer and one floating-point unit.
//!
//! gcc keeps interleaved work-items in step, so they all wait at once, and it drains the pipeline at the end of each turn.
//! Here the work-items are staggered, and a turn begins while the one before it ends. Pins keep gcc to that order.

mod graph;
mod modulo;
mod registers;
mod rewrite;
mod spill;

use epicl_ir::*;
use epicl_target::Machine;
use graph::Graph;

/// Gives the place of each loop that it has changed, and the cycles of a turn there.
pub fn run(function: &mut Function, machine: &Machine) -> Vec<(Location, u32)> {
    let mut changed_loops = Vec::new();
    let Some(pipeline) = machine.pipeline else { return changed_loops };
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    for each in Loops::of(&cfg, &dominators).all.values() {
        let (&[body], Some(before)) = (&each.latches[..], dominators.parent(each.header)) else { continue };
        let blocks = [each.header, body];
        if cfg.predecessors[body] != [each.header] || !graph::suits(function, blocks) {
            continue;
        }
        let plans = [false, true].map(|spills| {
            let mut changed = function.clone();
            if spills {
                spill::invariants(&mut changed, machine.pointer_bytes, before, blocks);
            }
            let graph = Graph::of(&mut changed, machine, pipeline, blocks)?;
            modulo::schedule(&graph, pipeline).map(|schedule| (changed, graph, schedule))
        });
        if let Some((changed, graph, schedule)) = plans.into_iter().flatten().min_by_key(|plan| plan.2.interval) {
            *function = changed;
            rewrite::overlap(function, machine.pointer_bytes, &graph, &schedule);
            changed_loops.push((graph.nodes[0].instruction.location, schedule.interval));
        }
    }
    changed_loops
}
