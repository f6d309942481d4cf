//! Moves pure code that every trip of a loop computes alike in front of the loop.

use crate::{address, edit};
use epicl_ir::*;

/// Gives whether there are loops.
pub fn hoist(function: &mut Function) -> bool {
    if !add_preheaders(function) {
        return false;
    }
    let (cfg, dominators, loops) = edit::analyse(function);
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
            let can_move = !exits.is_empty() && (data.op.is_pure() || reads_argument(function, data));
            let home = exits.iter().take_while(|exit| can_move && is_ready(exit)).last().copied().unwrap_or(block);
            data.results.iter().for_each(|&result| homes[result] = home);
            function.blocks[home].insts.push(inst);
        }
    }
    true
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
