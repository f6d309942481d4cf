//! Moves the pure code and the loads that every trip of a loop computes alike in front of the loop.

use crate::writes::{self, Kinds};
use crate::{address, edit};
use epicl_ir::*;

/// Gives whether there are loops.
pub fn hoist(function: &mut Function) -> bool {
    if !add_preheaders(function) {
        return false;
    }
    let (cfg, dominators, loops) = edit::analyse(function);
    let written = writes::written_in_loops(function, &cfg, &loops);
    let mut homes = function.values.table(Function::ENTRY);
    for &block in &cfg.order {
        function.blocks[block].params.iter().for_each(|&param| homes[param] = block);
        // Code under a condition may be rare, and then costs more in front of the loop than inside it.
        let mut exits = Vec::new();
        let mut at = block;
        while let Some(id) = loops.innermost[at]
            && loops.all[id].latches.iter().all(|&latch| dominators.dominates(at, latch))
            && let Some(preheader) = dominators.parent(loops.all[id].header)
        {
            exits.push(preheader);
            at = preheader;
        }
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let data = &function.insts[inst];
            let is_ready =
                |&&preheader: &&Block| data.args.iter().all(|&arg| dominators.dominates(homes[arg], preheader));
            let levels = match loops.headed_by(block) {
                _ if data.op.is_pure() || reads_argument(function, data) => exits.len(),
                // A header runs at least once, so its loads are safe.
                Some(id) if reads_unchanged(data.op, written[id]) => 1,
                _ => 0,
            };
            let home = exits.iter().take(levels).take_while(is_ready).last().copied().unwrap_or(block);
            data.results.iter().for_each(|&result| homes[result] = home);
            function.blocks[home].insts.push(inst);
        }
    }
    true
}

fn reads_unchanged(op: Op, written: Kinds) -> bool {
    let Op::Load(Access { space, volatile: false, .. }) = op else { return false };
    space == AddressSpace::Constant || written & writes::kind(space).map_or(writes::ALL_KINDS, |kind| 1 << kind) == 0
}

/// Such a load is safe also where the loop makes no trip.
fn reads_argument(function: &Function, inst: &Instruction) -> bool {
    matches!(inst.op, Op::Load(Access { space: AddressSpace::Constant, volatile: false, .. }))
        && address::is_arguments(function, address::split_constant(function, inst.args[0]).0)
}

/// Makes the immediate dominator of each loop's header a block that only jumps there. Gives whether there are loops.
fn add_preheaders(function: &mut Function) -> bool {
    let (cfg, dominators, loops) = edit::analyse(function);
    let incoming = edit::incoming_edges(function, &cfg);
    for header in loops.all.values().map(|data| data.header) {
        let entries: Vec<_> =
            incoming[header].iter().copied().filter(|&(source, _)| !dominators.dominates(header, source)).collect();
        if !matches!(entries[..], [(source, _)] if matches!(function.blocks[source].terminator, Terminator::Jump(_))) {
            edit::add_forwarder(function, header, &entries);
        }
    }
    !loops.all.is_empty()
}
