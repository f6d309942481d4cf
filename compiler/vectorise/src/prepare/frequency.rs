//! Guesses how often each block runs, for one work-item and for a chunk.

use crate::shape::Shapes;
use epicl_ir::*;

/// Of a loop whose length is unknown.
const TURNS: f32 = 16.0;
/// Deeper loops are not taken to be hotter, so that what is outside them still counts.
const DEEPEST: usize = 4;
/// How often the code under a branch runs for one work-item, and for lanes that their data parts.
const TAKEN: f32 = 0.6;
const TAKEN_BY_ANY: f32 = 0.9;
/// How much longer the slowest lane stays in a loop that its data ends, for each doubling of the lanes.
const WAITING: f32 = 0.15;
/// How often a built-in needs the part that it keeps out of line.
const RARE: f32 = 0.002;
/// How often a branch on data is mispredicted.
const MISPREDICTED: f32 = 0.08;

/// Of code within so many loops.
pub fn of_depth(depth: usize) -> f32 {
    TURNS.powi(depth.min(DEEPEST) as i32)
}

/// Sets the blocks' frequencies. `lanes` has the shapes and the number of lanes, if there are several.
pub fn estimate(
    function: &mut Function,
    structure: &Structure,
    is_rare: &dyn Fn(Op) -> bool,
    lanes: Option<(&Shapes, u32)>,
) {
    let mut by_data = structure.hammocks.table(false);
    for &block in &structure.cfg.order {
        by_data[structure.owner[block]] |= lanes.is_some_and(|(shapes, _)| parts_by_data(function, shapes, block));
    }
    let waiting = 1.0 + WAITING * lanes.map_or(0, |(_, lanes)| lanes.ilog2()) as f32;
    let turns: Table<LoopId, f32> = (structure.loops.all.iter())
        .map(|(id, data)| {
            // Unrolling leaves the number of joined turns on the new loop, and 0 on the one for what is left over.
            let turns = match function.blocks[data.header].unroll {
                Some(0) => 0.25,
                Some(joined @ 2..=8) => TURNS / joined as f32,
                _ => TURNS,
            };
            turns * if by_data[structure.owner[structure.preheader(id)]] { waiting } else { 1.0 }
        })
        .collect();
    for &block in &structure.cfg.order {
        let is_choice = |&id: &HammockId| {
            let entry = structure.hammocks[id].entry;
            entry != block && function.successors(entry).count() > 1
        };
        let choices = structure.around(block).filter(is_choice).take(2 * DEEPEST);
        let taken: f32 = choices.map(|id| if by_data[id] { TAKEN_BY_ANY } else { TAKEN }).product();
        let repeated: f32 = structure.loops.around(block).take(DEEPEST).map(|id| turns[id]).product();
        let is_cold = taken < 1.0 && function.block_insts(block).any(|instruction| is_rare(instruction.op));
        function.blocks[block].frequency = taken * repeated * if is_cold { RARE } else { 1.0 };
        function.blocks[block].is_cold = is_cold;
    }
}

/// How many branches one work-item alone would mispredict, from the shapes and frequencies for a chunk.
pub fn mispredictions(function: &Function, structure: &Structure, shapes: &Shapes) -> f32 {
    let guards_cold = |block: Block| function.successors(block).any(|next| function.blocks[next].is_cold);
    let uncertain =
        structure.cfg.order.iter().filter(|&&block| parts_by_data(function, shapes, block) && !guards_cold(block));
    uncertain.map(|&block| MISPREDICTED * function.blocks[block].frequency).sum()
}

/// Whether the block's branch diverges on anything but a comparison of ids, which parts few chunks.
fn parts_by_data(function: &Function, shapes: &Shapes, block: Block) -> bool {
    const MOST_STEPS: usize = 32;
    let terminator = &function.blocks[block].terminator;
    let mut conditions = if terminator.edges().is_empty() { Vec::new() } else { terminator.operands().to_vec() };
    for _ in 0..MOST_STEPS {
        let Some(value) = conditions.pop() else { return false };
        match function.producer(value) {
            _ if !shapes.of[value].is_varying() => {}
            Some(producer) if producer.op.is_pure() && !function.ty(value).is_float() => {
                conditions.extend(&producer.args)
            }
            _ => return true,
        }
    }
    true
}
