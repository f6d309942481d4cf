//! Unrolls loops with a constant number of trips, completely.

pub mod arrays;
mod trips;

use crate::budget::Budget;
use crate::edit;
use crate::slots::promote;
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// Unrolls loops of which none is inside another, and gives whether there were any. `allowance` is by how much the
/// function may still grow. The copies keep their branches, for folding to decide.
pub fn unroll(function: &mut Function, budget: &Budget, allowance: &mut usize, pointer_bytes: u32) -> bool {
    let (cfg, dominators, loops) = edit::analyse(function);
    if loops.all.is_empty() {
        return false;
    }
    let shape = trips::Shape::new(function, &cfg, &dominators, &loops);
    let frees_array = arrays::loops_that_free_arrays(&shape);
    let (mut is_blocked, mut has_inner) = (loops.all.table(false), loops.all.table(false));
    let mut chosen = Vec::new();
    for (id, data) in loops.all.iter() {
        let own = data.blocks.iter().filter(|&&block| loops.innermost[block] == Some(id));
        is_blocked[id] |= own.flat_map(|&block| function.block_insts(block)).any(|inst| inst.op.is_convergent());
        let (unasked_trips, unasked_size) = match (frees_array[id], has_inner[id]) {
            (true, _) => (arrays::MAX_TRIPS, budget.unrolled_for_array),
            (false, false) => (Budget::SMALL_LOOP_TRIPS, budget.unrolled_small),
            (false, true) => (1, budget.unrolled_small),
        };
        let (most_trips, most_size) = match function.blocks[data.header].unroll {
            Some(1) => (0, 0),
            Some(count) if frees_array[id] => {
                ((count as usize).max(unasked_trips), budget.unrolled_for_array_on_request)
            }
            Some(count) => ((count as usize).max(unasked_trips), budget.unrolled_on_request),
            None => (unasked_trips, unasked_size),
        };
        let size = edit::size_of(function, &data.blocks);
        let most_trips = most_trips.min(most_size.max(size).min(*allowance) / size);
        if !is_blocked[id]
            && let Some(trips) = shape.trips(id, most_trips)
        {
            *allowance = allowance.saturating_sub(size * trips.saturating_sub(1));
            is_blocked[id] = true;
            chosen.push((data, trips));
        }
        if let Some(parent) = data.parent {
            is_blocked[parent] |= is_blocked[id];
            has_inner[parent] = true;
        }
    }
    if chosen.is_empty() {
        return false;
    }
    let variables = demote_results(function, &cfg, chosen.iter().map(|chosen| chosen.0), pointer_bytes);
    chosen.into_iter().for_each(|(data, trips)| replicate(function, data, trips));
    promote(function, &Cfg::of(function), &variables);
    true
}

/// Sends the values that leave a loop through new slots, since they are about to have a definition in each copy.
fn demote_results<'l>(
    function: &mut Function,
    cfg: &Cfg,
    chosen: impl Iterator<Item = &'l Loop>,
    pointer_bytes: u32,
) -> Vec<(Value, Type)> {
    let (mut loop_of, mut homes) = (function.blocks.table(None), function.values.table(None));
    for data in chosen {
        for &block in &data.blocks {
            loop_of[block] = Some(data.header);
            let results = function.block_insts(block).flat_map(|inst| &inst.results);
            results.chain(&function.blocks[block].params).for_each(|&value| homes[value] = Some(block));
        }
    }
    let access = Access::new(AddressSpace::Private, 1);
    let (mut addresses, mut stores) = (FxHashMap::default(), Vec::new());
    for &block in &cfg.order {
        let operands = function.block_insts(block).flat_map(|inst| inst.args.iter().copied());
        let uses = operands.chain(function.blocks[block].terminator.uses());
        let mut foreign: Vec<_> = uses
            .filter_map(|v| homes[v].filter(|&home| loop_of[home] != loop_of[block]).map(|home| (v, home)))
            .collect();
        if foreign.is_empty() {
            continue;
        }
        foreign.sort_unstable();
        foreign.dedup();
        let body = std::mem::take(&mut function.blocks[block].insts);
        let mut loaded = FxHashMap::default();
        for (value, home) in foreign {
            let address = *addresses.entry(value).or_insert_with(|| {
                let address = function.add_slot(8, 8);
                stores.push((home, address, value));
                address
            });
            let ty = function.ty(value);
            loaded.insert(value, Builder::new(function, block, pointer_bytes).load(ty, address, access));
        }
        function.blocks[block].insts.extend(body);
        function.map_uses(block, |value| loaded.get(&value).copied().unwrap_or(value));
    }
    let store = |(home, address, value)| {
        Builder::new(function, home, pointer_bytes).store(address, value, access);
        (address, function.ty(value))
    };
    stores.into_iter().map(store).collect()
}

/// Chains `trips` copies behind the loop's own blocks. The last is left before its end.
fn replicate(function: &mut Function, data: &Loop, trips: usize) {
    let originals: Vec<BlockData> = data.blocks.iter().map(|&block| function.blocks[block].clone()).collect();
    let positions: FxHashMap<Block, usize> = data.blocks.iter().copied().zip(0..).collect();
    let mut previous = data.blocks.clone();
    let close = |function: &mut Function, previous: &[Block], next: Block| {
        for &latch in &data.latches {
            let edges = function.blocks[previous[positions[&latch]]].terminator.edges_mut();
            edges.iter_mut().filter(|edge| edge.target == previous[0]).for_each(|edge| edge.target = next);
        }
    };
    function.blocks[data.header].unroll = None;
    for _ in 0..trips {
        let blocks: Vec<Block> = originals.iter().map(|_| function.add_block()).collect();
        let mut values = FxHashMap::default();
        for (original, &block) in originals.iter().zip(&blocks) {
            for &param in &original.params {
                values.insert(param, function.add_param(block, function.ty(param)));
            }
            for &inst in &original.insts {
                let Instruction { op, mut args, results, location } = function.insts[inst].clone();
                args.iter_mut().for_each(|arg| *arg = values.get(arg).copied().unwrap_or(*arg));
                let types: smallvec::SmallVec<[Type; 4]> = results.iter().map(|&result| function.ty(result)).collect();
                let copy = function.add_inst(op, &args, &types, location);
                values.extend(results.into_iter().zip(function.insts[copy].results.iter().copied()));
                function.blocks[block].insts.push(copy);
            }
            let mut terminator = original.terminator.clone();
            terminator.map_uses(|value| values.get(&value).copied().unwrap_or(value));
            for edge in terminator.edges_mut() {
                edge.target = positions.get(&edge.target).map_or(edge.target, |&position| blocks[position]);
            }
            let copy = &mut function.blocks[block];
            copy.terminator = terminator;
            copy.location = original.location;
            copy.unroll = original.unroll.filter(|_| block != blocks[0]);
        }
        close(function, &previous, blocks[0]);
        previous = blocks;
    }
    let never = edit::add_forwarder(function, data.header, &[]);
    function.blocks[never].terminator = Terminator::Unreachable;
    close(function, &previous, never);
}
