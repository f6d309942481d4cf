//! Where an assumption may be tested. A chunk that is given up starts again, so that is before the first side effect.

use super::pattern::Shape;
use epicl_ir::*;
use rustc_hash::FxHashSet;

/// The instructions that run before any side effect, in whatever order divergent branches take their turns.
pub fn before_effects(function: &Function, structure: &Structure, summaries: &Summaries) -> FxHashSet<Inst> {
    let Structure { cfg, dominators, loops, .. } = structure;
    let is_quiet = |inst: &Inst| !summaries.has_effect(function.insts[*inst].op);
    let loud = cfg.order.iter().copied().filter(|&block| !function.blocks[block].insts.iter().all(is_quiet));
    let common_dominator = |mut a: Block, b: Block| {
        while !dominators.dominates(a, b) {
            a = dominators.parent(a).unwrap_or(Function::ENTRY);
        }
        a
    };
    let mut last = loud.reduce(common_dominator).unwrap_or(structure.hammocks[Structure::ROOT].exit);
    if let Some(outermost) = loops.around(last).last() {
        last = structure.preheader(outermost);
    }
    let quiet = reaching(cfg, [last]);
    let blocks = cfg.order.iter().filter(|&&block| quiet[block]);
    blocks.flat_map(|&block| function.blocks[block].insts.iter().copied().take_while(is_quiet)).collect()
}

/// The instructions whose assumption would fail for nearly every chunk, at some turn of their loop: those that end
/// the loop, and those that compare an id with a counter.
pub fn doomed(function: &Function, structure: &Structure, shapes: &Table<Value, Shape>) -> FxHashSet<Inst> {
    let Structure { cfg, loops, .. } = structure;
    let homes = edit::homes(function, cfg);
    let mut doomed = FxHashSet::default();
    for &block in &cfg.order {
        let Some(id) = loops.innermost[block] else { continue };
        let is_counter =
            |&arg: &Value| shapes[arg].is_uniform() && homes[arg].is_some_and(|home| loops.innermost[home].is_some());
        let has_lanes = |&arg: &Value| !shapes[arg].is_uniform();
        let meets_counter = |inst: &Inst| {
            let args = &function.insts[*inst].args;
            args.iter().any(is_counter) && args.iter().any(has_lanes)
        };
        doomed.extend(function.blocks[block].insts.iter().copied().filter(meets_counter));
        if function.successors(block).any(|successor| !loops.contains(id, successor)) {
            let mut conditions = function.blocks[block].terminator.operands().to_vec();
            while let Some(condition) = conditions.pop() {
                if let Def::Inst(inst) = function.def(condition)
                    && function.ty(condition) == Type::Bool
                    && homes[condition].is_some_and(|home| loops.contains(id, home))
                    && doomed.insert(inst)
                {
                    conditions.extend(&function.insts[inst].args);
                }
            }
        }
    }
    doomed
}

/// Moves those of `wanted` that depend on nothing but ids and inputs to the start of the function.
pub fn hoist(function: &mut Function, cfg: &Cfg, wanted: &dyn Fn(Inst) -> bool) {
    let mut movable = function.insts.table(false);
    let all: Vec<Inst> = cfg.order.iter().flat_map(|&block| function.blocks[block].insts.iter().copied()).collect();
    for &inst in &all {
        let instruction = &function.insts[inst];
        let is_ready = |&arg: &Value| match function.def(arg) {
            Def::Inst(producer) => movable[producer],
            Def::Param(block) => block == Function::ENTRY,
            _ => true,
        };
        movable[inst] = (instruction.op.is_pure() || edit::argument_offset(function, instruction).is_some())
            && instruction.args.iter().all(is_ready);
    }
    let mut moved = function.insts.table(false);
    for &inst in all.iter().rev() {
        moved[inst] |= movable[inst] && wanted(inst);
        for &arg in &function.insts[inst].args {
            if let Def::Inst(producer) = function.def(arg) {
                moved[producer] |= moved[inst];
            }
        }
    }
    for &block in &cfg.order {
        function.blocks[block].insts.retain(|&inst| !moved[inst]);
    }
    function.blocks[Function::ENTRY].insts.splice(0..0, all.into_iter().filter(|&inst| moved[inst]));
}
