//! Moves the pure code and the loads that every trip of a loop computes alike in front of the loop.

use crate::address;
use crate::edit::{self, Replacements};
use crate::writes::{self, Kinds};
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// In instructions.
const MAX_COPIED_TEST: usize = 16;

/// Gives whether there are loops.
pub fn hoist(function: &mut Function, pointer_bytes: u32) -> bool {
    if !add_preheaders(function) {
        return false;
    }
    let homes = hoist_unguarded(function);
    if hoist_guarded(function, &homes, pointer_bytes) {
        hoist_unguarded(function);
    }
    true
}

/// Gives the block of each value.
fn hoist_unguarded(function: &mut Function) -> Table<Value, Block> {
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
    homes
}

/// Moves the invariant loads of each loop's body under a copy of its first test. Gives whether there were any.
fn hoist_guarded(function: &mut Function, homes: &Table<Value, Block>, pointer_bytes: u32) -> bool {
    let (cfg, dominators, loops) = edit::analyse(function);
    let written = writes::written_in_loops(function, &cfg, &loops);
    let mut chosen = Vec::new();
    for (id, data) in loops.all.iter() {
        let leaves = |block: Block| function.successors(block).any(|next| !loops.contains(id, next));
        let Some((preheader, side)) = dominators.parent(data.header).zip(repeatable_test(function, &loops, id)) else {
            continue;
        };
        let mut loads = Vec::new();
        // Up to the first other exit or inner loop, whatever every trip runs is sure to run once the test has passed.
        for &block in &data.blocks[1..] {
            if loops.innermost[block] == Some(id)
                && data.latches.iter().all(|&latch| dominators.dominates(block, latch))
            {
                let is_invariant = |inst: &Instruction| {
                    reads_unchanged(inst.op, written[id]) && dominators.dominates(homes[inst.args[0]], preheader)
                };
                let insts = function.blocks[block].insts.iter().filter(|&&inst| is_invariant(&function.insts[inst]));
                loads.extend(insts.copied());
            }
            if leaves(block) || loops.innermost[block] != Some(id) {
                break;
            }
        }
        if !loads.is_empty() {
            chosen.push((preheader, side, loads));
        }
    }
    let mut replacements = Replacements::default();
    for (preheader, side, loads) in &chosen {
        let location = function.blocks[*preheader].location;
        guard(&mut Builder { function, block: *preheader, location, pointer_bytes }, *side, loads, &mut replacements);
    }
    replacements.apply(function);
    !chosen.is_empty()
}

/// For a loop whose header only tests whether to go on: the index of the edge that stays.
pub fn repeatable_test(function: &Function, loops: &Loops, id: LoopId) -> Option<usize> {
    let header = &function.blocks[loops.all[id].header];
    let Terminator::Branch(_, edges) = &header.terminator else { return None };
    let is_quiet = header.insts.iter().all(|&inst| writes::written_by(function.insts[inst].op) == 0);
    let leaving = edges.iter().position(|edge| !loops.contains(id, edge.target))?;
    (is_quiet && header.insts.len() <= MAX_COPIED_TEST).then_some(1 - leaving)
}

/// Appends the test of the first trip of the loop that `entry` leads to. Gives whether there is a trip, and the copies
/// of the header's values.
pub fn first_test(builder: &mut Builder, entry: &Edge, side: usize) -> (Value, FxHashMap<Value, Value>) {
    let header = builder.function.blocks[entry.target].clone();
    let mut first: FxHashMap<Value, Value> = header.params.into_iter().zip(entry.args.iter().copied()).collect();
    for inst in header.insts {
        first.extend([repeat(builder, inst, &first)]);
    }
    let test = header.terminator.operands()[0];
    let test = first.get(&test).copied().unwrap_or(test);
    (if side == 0 { test } else { builder.unary(UnaryOp::Not, test) }, first)
}

/// Gives the instruction's result and its copy's.
fn repeat(builder: &mut Builder, inst: Inst, first: &FxHashMap<Value, Value>) -> (Value, Value) {
    let Instruction { op, args, results, location } = builder.function.insts[inst].clone();
    let args: Values = args.iter().map(|arg| *first.get(arg).unwrap_or(arg)).collect();
    builder.location = location;
    (results[0], builder.value(op, &args, builder.function.ty(results[0])))
}

/// The builder is at the preheader, and the header's edge on `side` stays in the loop.
fn guard(builder: &mut Builder, side: usize, loads: &[Inst], replacements: &mut Replacements) {
    let Terminator::Jump(entry) = builder.function.blocks[builder.block].terminator.clone() else { return };
    let (enters, first) = first_test(builder, &entry, side);
    let mut zero = |inst: Inst| builder.constant(builder.function.ty(builder.function.insts[inst].results[0]), 0);
    let zeros = loads.iter().map(|&inst| zero(inst)).collect();
    let loaded = edit::when(builder, enters, zeros, |builder| {
        loads.iter().map(|&inst| repeat(builder, inst, &first).1).collect()
    });
    builder.terminate(Terminator::Jump(entry));
    // The loads in the loop are left unused, for the removal of dead code.
    for (&inst, value) in loads.iter().zip(loaded) {
        replacements.insert(builder.function.insts[inst].results[0], value);
    }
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
pub fn add_preheaders(function: &mut Function) -> bool {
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
