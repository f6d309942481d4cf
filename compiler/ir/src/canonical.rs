//! Brings reducible control flow into the form that [`Structure`] describes: one exit that every block reaches, a
//! preheader and a latch of its own for each loop, and an exit of its own for each hammock.

use crate::analysis::structure::{hammock_at, post_dominators};
use crate::edit::funnel;
use crate::*;
use rustc_hash::FxHashMap;

pub fn canonicalise(function: &mut Function) -> Structure {
    let exit = unify_exits(function);
    dedicate_loop_blocks(function, exit);
    dedicate_hammock_exits(function, exit);
    let mut structure = Structure::of(function, exit);
    capture_loop_results(function, &mut structure);
    structure
}

fn unify_exits(function: &mut Function) -> Block {
    let order = Cfg::of(function).order;
    let exit = function.add_block();
    let results = function.returns.clone().into_iter().map(|ty| function.add_param(exit, ty)).collect();
    function.blocks[exit].terminator = Terminator::Return(results);
    for block in order {
        function.blocks[block].terminator = match std::mem::take(&mut function.blocks[block].terminator) {
            Terminator::Return(args) => Terminator::Jump(Edge { target: exit, args }),
            Terminator::Unreachable => Terminator::Jump(without_results(function, exit)),
            other => other,
        };
    }
    exit
}

fn without_results(function: &mut Function, exit: Block) -> Edge {
    Edge { target: exit, args: function.returns.clone().into_iter().map(|ty| function.constant(ty, 0)).collect() }
}

fn distinct(blocks: impl IntoIterator<Item = Block>) -> Vec<Block> {
    let mut blocks: Vec<Block> = blocks.into_iter().collect();
    blocks.sort_unstable();
    blocks.dedup();
    blocks
}

fn dedicate_loop_blocks(function: &mut Function, exit: Block) {
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg, &Dominators::of(&cfg));
    let ends = reaching(&cfg, [exit]);
    for (id, Loop { header, latches, .. }) in loops.all.iter() {
        let entries = distinct(cfg.predecessors[*header].iter().copied().filter(|&from| !loops.contains(id, from)));
        funnel(function, &entries, *header);
        let latch = funnel(function, &distinct(latches.iter().copied()), *header);
        if !ends[*header] {
            // An endless loop gets an exit that is never taken.
            let back = function.blocks[latch].terminator.edges()[0].clone();
            let always = function.constant(Type::Bool, 1);
            function.blocks[latch].terminator = Terminator::Branch(always, [back, without_results(function, exit)]);
            funnel(function, &[latch], *header);
        }
    }
}

fn dedicate_hammock_exits(function: &mut Function, exit: Block) {
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    let loops = Loops::of(&cfg, &dominators);
    let after = post_dominators(function, &cfg, exit);
    for &entry in cfg.order.iter().rev() {
        if let Some((blocks, end)) = hammock_at(function, entry, &dominators, &loops, &after)
            && !dominators.dominates(entry, end)
        {
            funnel(function, &blocks, end);
        }
    }
}

/// Lanes may leave a loop at different times, so a value that is used after its loop gets a copy there, which keeps
/// what each lane last saw.
fn capture_loop_results(function: &mut Function, structure: &mut Structure) {
    let Structure { cfg, loops, captures, .. } = structure;
    let homes = edit::homes(function, cfg);
    let mut wanted: Vec<(Value, LoopId)> = Vec::new();
    let left = |value: Value, user: Block| {
        let home = (*homes.get(value)?)?;
        Some((value, loops.around(home).take_while(|&id| !loops.contains(id, user)).last()?))
    };
    for &block in &cfg.order {
        let args = function.block_insts(block).flat_map(|instruction| instruction.args.iter().copied());
        wanted.extend(args.chain(function.blocks[block].terminator.uses()).filter_map(|value| left(value, block)));
    }
    let always = function.constant(Type::Bool, 1);
    let mut copies = FxHashMap::default();
    let mut placed = Vec::new();
    for (value, id) in wanted {
        copies.entry((value, id)).or_insert_with(|| {
            let location = function.producer(value).map_or(Location::default(), |producer| producer.location);
            let inst = function.add_inst(Op::Select, &[always, value, value], &[function.ty(value)], location);
            placed.extend(homes[value].map(|home| (home, inst)));
            captures.insert(inst, id);
            function.insts[inst].results[0]
        });
    }
    for &block in &cfg.order {
        function.map_uses(block, |value| left(value, block).map_or(value, |key| copies[&key]));
    }
    for (home, inst) in placed {
        function.blocks[home].insts.push(inst);
    }
}
