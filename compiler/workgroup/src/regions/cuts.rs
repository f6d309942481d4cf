//! Where the regions begin.

use epicl_ir::*;
use rustc_hash::FxHashSet;

pub struct Cuts {
    /// In reverse postorder, without the entry.
    pub starts: Vec<Block>,
    /// A barrier stands under a branch that may diverge.
    pub may_part: bool,
}

/// Removes the barriers, and gives the blocks that begin where they stood.
pub fn end_blocks_at_barriers(function: &mut Function) -> Vec<Block> {
    let mut starts = Vec::new();
    for block in Cfg::of(function).order {
        while let Some(at) =
            function.blocks[block].insts.iter().rposition(|&inst| function.insts[inst].op == Op::Barrier)
        {
            let start = function.add_block();
            let before = &mut function.blocks[block];
            let insts = before.insts.split_off(at + 1);
            before.insts.pop();
            let terminator = std::mem::replace(&mut before.terminator, Terminator::Jump(start.into()));
            function.blocks[start] = BlockData { insts, terminator, location: before.location, ..BlockData::default() };
            starts.push(start);
        }
    }
    starts
}

pub fn choose(
    function: &Function,
    structure: &Structure,
    divergent: &Table<HammockId, bool>,
    barriers: &[Block],
) -> Cuts {
    let mut is_cut: FxHashSet<Block> = barriers.iter().copied().collect();
    let mut in_step = structure.hammocks.table(true);
    for (id, hammock) in structure.hammocks.iter() {
        in_step[id] = !divergent[id] && hammock.parent.is_none_or(|parent| in_step[parent]);
    }
    let around_barriers: FxHashSet<_> =
        barriers.iter().flat_map(|&barrier| structure.around(structure.cfg.predecessors[barrier][0])).collect();
    for &id in around_barriers.iter().filter(|&&id| id != Structure::ROOT && in_step[id]) {
        let hammock = &structure.hammocks[id];
        for &block in hammock.members.iter().filter(|&&block| structure.owner[block] == id) {
            let parts = function.successors(block).count() > 1;
            is_cut
                .extend(function.successors(block).filter(|&next| parts || structure.cfg.predecessors[next].len() > 1));
        }
    }
    // All work-items meet again after the outermost branch that parts them, and what follows need not be repeated.
    let outermost =
        |&&id: &&HammockId| !in_step[id] && structure.hammocks[id].parent.is_some_and(|parent| in_step[parent]);
    is_cut.extend(around_barriers.iter().filter(outermost).map(|&id| structure.hammocks[id].exit));
    // The function's exit has nothing to run.
    is_cut.remove(&structure.hammocks[Structure::ROOT].exit);
    Cuts {
        starts: structure.cfg.order.iter().copied().filter(|block| is_cut.contains(block)).collect(),
        may_part: around_barriers.iter().any(|&id| !in_step[id]),
    }
}
