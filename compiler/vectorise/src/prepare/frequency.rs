//! Guesses how often each block runs, for one work-item and for a chunk.

use crate::shape::Shapes;
use epicl_ir::*;
use epicl_workgroup::Geometry;

/// Of a loop whose length is unknown.
const TURNS: f32 = 16.0;
/// Deeper loops are not taken to be hotter, so that what is outside them still counts.
const DEEPEST: usize = 4;
/// How often the code under a branch runs for one work-item, and for lanes that their data parts.
const TAKEN: f32 = 0.6;
const TAKEN_BY_ANY: f32 = 0.9;
/// How much longer the slowest lane stays in a loop that its data ends, for each doubling of a chunk's breadth.
const WAITING: f32 = 0.15;
/// How often a built-in needs the part that it keeps out of line.
const RARE: f32 = 0.002;
/// How often a branch on data is mispredicted.
const MISPREDICTED: f32 = 0.08;
/// How far a condition is followed back.
const MOST_STEPS: usize = 64;

/// Of code within so many loops.
pub fn of_depth(depth: usize) -> f32 {
    TURNS.powi(depth.min(DEEPEST) as i32)
}

/// Sets the blocks' frequencies. `lanes` has the shapes and the chunk, if there are several.
pub fn estimate(
    function: &mut Function,
    structure: &Structure,
    is_rare: &dyn Fn(Op) -> bool,
    lanes: Option<(&Shapes, Geometry)>,
) {
    let mut by_data = structure.hammocks.table(false);
    for &block in &structure.cfg.order {
        by_data[structure.owner[block]] |= lanes.is_some_and(|(shapes, _)| parts_by_data(function, shapes, block));
    }
    let waiting = 1.0 + WAITING * lanes.map_or(0.0, |(_, chunk)| ((chunk.length + chunk.rows - 1) as f32).log2());
    let turns: Table<LoopId, f32> = (structure.loops.all.iter())
        .map(|(id, data)| {
            // Unrolling leaves the number of joined turns on the new loop, and 0 on the one for what is left over.
            let turns = match function.blocks[data.header].unroll {
                Some(0) => 0.25,
                Some(joined @ 2..=16) => TURNS / joined as f32,
                _ => TURNS,
            };
            // Lanes that wait in an outer loop anyway lose little more in an inner one.
            let mut parting =
                structure.loops.around(data.header).filter(|&id| by_data[structure.owner[structure.preheader(id)]]);
            turns * if (parting.next(), parting.next()) == (Some(id), None) { waiting } else { 1.0 }
        })
        .collect();
    let is_guard: Table<HammockId, bool> =
        structure.hammocks.values().map(|hammock| guards(function, hammock)).collect();
    for &block in &structure.cfg.order {
        let is_choice = |&id: &HammockId| {
            let entry = structure.hammocks[id].entry;
            entry != block && function.successors(entry).count() > 1 && !is_guard[id]
        };
        let choices = structure.around(block).filter(is_choice).take(2 * DEEPEST);
        let taken: f32 = choices.map(|id| if by_data[id] { TAKEN_BY_ANY } else { TAKEN }).product();
        let repeated: f32 = structure.loops.around(block).take(DEEPEST).map(|id| turns[id]).product();
        let is_cold = taken < 1.0 && function.block_insts(block).any(|instruction| is_rare(instruction.op));
        function.blocks[block].frequency = taken * repeated * if is_cold { RARE } else { 1.0 };
        function.blocks[block].is_cold = is_cold;
    }
}

/// Whether it only keeps out the work-items whose ids lie beyond the job, which are few.
fn guards(function: &Function, &Hammock { entry, exit, .. }: &Hammock) -> bool {
    let Terminator::Branch(condition, ref edges) = function.blocks[entry].terminator else { return false };
    let skips = |edge: &Edge| {
        edge.target == exit
            || (function.blocks[edge.target].insts.is_empty() && function.successors(edge.target).eq([exit]))
    };
    let (mut work, mut has_id) = (vec![condition], false);
    for _ in 0..MOST_STEPS {
        let Some(value) = work.pop() else { return has_id && edges.iter().any(skips) };
        match function.producer(value) {
            None if matches!(function.def(value), Def::Param(block) if block != Function::ENTRY) => return false,
            None => {}
            Some(producer) if edit::argument_offset(function, producer).is_some() => {}
            Some(producer)
                if !producer.op.is_pure() || matches!(producer.op, Op::Compare(Predicate::Eq | Predicate::Ne)) =>
            {
                return false;
            }
            Some(producer) => {
                has_id |= matches!(producer.op, Op::Query(Query::LocalId | Query::GlobalId, _));
                work.extend(&producer.args);
            }
        }
    }
    false
}

/// Whether a branch outside loops diverges on ids alone.
pub fn has_edge(function: &Function, structure: &Structure, shapes: &Shapes) -> bool {
    let diverges = |block: Block| matches!(function.blocks[block].terminator, Terminator::Branch(condition, _) if !shapes.of[condition].is_uniform());
    let outside = structure.cfg.order.iter().filter(|&&block| structure.loops.innermost[block].is_none());
    outside.copied().any(|block| diverges(block) && !parts_by_data(function, shapes, block))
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
    let terminator = &function.blocks[block].terminator;
    let mut conditions = if terminator.edges().is_empty() { Vec::new() } else { terminator.operands().to_vec() };
    for _ in 0..MOST_STEPS {
        let Some(value) = conditions.pop() else { return false };
        match function.producer(value) {
            _ if !shapes.of[value].is_varying() => {}
            // Whether what is computed from ids hits one number is as good as chance.
            Some(Instruction { op: Op::Compare(Predicate::Eq | Predicate::Ne), args, .. })
                if args.iter().any(|&arg| shapes.of[arg].is_varying()) =>
            {
                return true;
            }
            Some(producer) if producer.op.is_pure() && !function.ty(value).is_float() => {
                conditions.extend(&producer.args)
            }
            _ => return true,
        }
    }
    true
}
