//! Modulo scheduling: gives each instruction a cycle, such that a new turn can begin every `interval` cycles.

use super::graph::{Graph, Node, Unit};
use super::registers;
use epicl_target::Pipeline;

/// A loop that leaves the floating-point unit idle for more than one part in so many is not worth twice the code.
const IDLE: u32 = 3;

pub struct Schedule {
    /// The initiation interval, which ends with the branch.
    pub interval: u32,
    /// For each node. A turn takes two intervals at most.
    pub starts: Vec<u32>,
    /// For each node, unless its result is a variable's next value.
    pub registers: Vec<Option<u8>>,
}

/// The one with the shortest interval that fits the registers.
pub fn schedule(graph: &Graph, pipeline: Pipeline) -> Option<Schedule> {
    let floats = graph.nodes.iter().filter(|node| node.unit == Unit::Float).count() as u32;
    let floats = std::num::NonZero::new(floats)?.get();
    let (first, last) = pipeline.numbered;
    // A comparison takes one more.
    let count = (pipeline.registers as usize).checked_sub(graph.held + 1)?.min((first..=last).len());
    let chains = chains(&graph.nodes);
    let last_chain = chains.iter().copied().max().unwrap_or(0);
    (floats + pipeline.branch..=floats * IDLE / (IDLE - 1)).find_map(|interval| {
        (0..=interval.checked_div(last_chain).unwrap_or(0)).find_map(|stagger| {
            let origins: Vec<u32> = chains.iter().map(|chain| stagger * chain).collect();
            let starts = place(graph, &deadlines(&graph.nodes, &origins), interval, pipeline.branch)?;
            let indices = registers::allocate(graph, &starts, interval, count)?;
            let registers = indices.into_iter().map(|index| Some(last - index? as u8)).collect();
            Some(Schedule { interval, starts, registers })
        })
    })
}

/// For each node, the number of its chain. Chains share nothing but loads, so each is mostly one work-item's.
fn chains(nodes: &[Node]) -> Vec<u32> {
    let is_load = |index: usize| nodes[index].instruction.op.reads().is_some();
    let mut firsts: Vec<usize> = (0..nodes.len()).collect();
    for (index, node) in nodes.iter().enumerate() {
        for &(input, _) in node.inputs.iter().filter(|&&(input, _)| !is_load(input) && !is_load(index)) {
            let (kept, merged) = (firsts[input].min(firsts[index]), firsts[input].max(firsts[index]));
            firsts.iter_mut().filter(|first| **first == merged).for_each(|first| *first = kept);
        }
    }
    let of_floats = firsts.iter().zip(nodes).filter(|(_, node)| node.unit == Unit::Float);
    let mut with_floats: Vec<usize> = of_floats.map(|(&first, _)| first).collect();
    with_floats.sort_unstable();
    with_floats.dedup();
    firsts.iter().map(|first| with_floats.binary_search(first).unwrap_or(0) as u32).collect()
}

/// The latest starts that delay nothing, where each node's chain begins at its origin. An earlier start
/// would only hold a register for longer.
fn deadlines(nodes: &[Node], origins: &[u32]) -> Vec<u32> {
    let mut depths: Vec<u32> = Vec::new();
    for node in nodes {
        depths.push(node.inputs.iter().map(|&(input, wait)| depths[input] + wait).max().unwrap_or(0));
    }
    let mut deadlines = vec![u32::MAX; nodes.len()];
    for (index, node) in nodes.iter().enumerate().rev() {
        if deadlines[index] == u32::MAX {
            deadlines[index] = origins[index] + depths[index];
        }
        for &(input, wait) in &node.inputs {
            deadlines[input] = deadlines[input].min(deadlines[index] - wait);
        }
    }
    deadlines
}

/// Gives each node the first free cycle of its unit from its deadline on.
fn place(graph: &Graph, deadlines: &[u32], interval: u32, branch: u32) -> Option<Vec<u32>> {
    let mut order: Vec<usize> = (0..graph.nodes.len()).collect();
    order.sort_by_key(|&index| deadlines[index]);
    let mut taken: Vec<[bool; 2]> = (0..interval).map(|cycle| [cycle + branch >= interval; 2]).collect();
    // The loop's test comes just before its branch.
    taken[(interval - branch - 1) as usize][Unit::Integer as usize] = true;
    let mut starts = vec![0; order.len()];
    for index in order {
        let Node { unit, cycles, ref inputs, .. } = graph.nodes[index];
        let slots = |start: u32| (start..start + cycles).map(|cycle| (cycle % interval) as usize);
        let ready = inputs.iter().map(|&(input, wait)| starts[input] + wait).fold(deadlines[index], u32::max);
        starts[index] = (ready..2 * interval).find(|&start| slots(start).all(|slot| !taken[slot][unit as usize]))?;
        slots(starts[index]).for_each(|slot| taken[slot][unit as usize] = true);
    }
    let is_in_time = |(node, &start): (&Node, &u32)| {
        node.earlier_inputs.iter().all(|&(input, wait)| starts[input] + wait <= start + interval)
    };
    (graph.nodes.iter().zip(&starts).all(is_in_time) && graph.tested.iter().all(|&node| starts[node] < interval))
        .then_some(starts)
}
