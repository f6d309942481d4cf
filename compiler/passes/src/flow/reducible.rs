//! Gives every cycle a single entry.
//!
//! All edges to the entries of a cycle that has several go to a new header instead, with the number of the entry that
//! they meant. The cycles inside it are then treated in the same way. Every definition still dominates its uses.

use crate::edit;
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub fn make_reducible(function: &mut Function) {
    if function.is_declaration() {
        return;
    }
    let (cfg, _, loops) = edit::analyse(function);
    if loops.reducible {
        return;
    }
    let mut incoming = edit::incoming_edges(function, &cfg);
    let mut regions = vec![cfg.order];
    while let Some(region) = regions.pop() {
        for mut cycle in cycles(function, &region) {
            let members: FxHashSet<Block> = cycle.iter().copied().collect();
            let is_entry = |block: &Block| incoming[*block].iter().any(|(source, _)| !members.contains(source));
            let entries: Vec<Block> = cycle.iter().copied().filter(is_entry).collect();
            match entries[..] {
                [] => continue,
                [header] => cycle.retain(|&block| block != header),
                _ => add_dispatch(function, &entries, &mut incoming),
            }
            regions.push(cycle);
        }
    }
}

fn add_dispatch(function: &mut Function, entries: &[Block], incoming: &mut Table<Block, Vec<(Block, usize)>>) {
    let header = function.add_block();
    incoming.push(Vec::new());
    let selector = function.add_param(header, Type::I32);
    // The entries share the header's parameters: the n-th of a type serves them all.
    let mut shared = FxHashMap::<(Type, usize), usize>::default();
    let mut places = Vec::new();
    for &entry in entries {
        let mut counts = FxHashMap::<Type, usize>::default();
        let place = |param: Value| {
            let ty = function.ty(param);
            let count = counts.entry(ty).and_modify(|count| *count += 1).or_default();
            let next = shared.len() + 1;
            *shared.entry((ty, *count)).or_insert(next)
        };
        places.push(function.blocks[entry].params.iter().copied().map(place).collect::<Vec<_>>());
    }
    let mut types: Vec<_> = shared.iter().map(|(&(ty, _), &place)| (place, ty)).collect();
    types.sort_unstable();
    let (mut params, mut unused) = (vec![selector], vec![selector]);
    for (_, ty) in types {
        params.push(function.add_param(header, ty));
        unused.push(function.constant(ty, 0));
    }
    let mut edges = Vec::new();
    for (number, (&entry, places)) in entries.iter().zip(places).enumerate() {
        unused[0] = function.constant(Type::I32, number as u64);
        for (source, index) in std::mem::replace(&mut incoming[entry], vec![(header, number)]) {
            let edge = &mut function.blocks[source].terminator.edges_mut()[index];
            let mut args = unused.clone();
            places.iter().zip(&edge.args).for_each(|(&place, &arg)| args[place] = arg);
            *edge = Edge { target: header, args };
        }
        edges.push(Edge { target: entry, args: places.iter().map(|&place| params[place]).collect() });
    }
    let cases = (0..entries.len() as u64 - 1).collect();
    function.blocks[header].terminator = Terminator::Switch { value: selector, cases, edges };
    function.blocks[header].location = function.blocks[entries[0]].location;
}

/// The strongly connected components of `region` that have more than one block, by Tarjan's method.
fn cycles(function: &Function, region: &[Block]) -> Vec<Vec<Block>> {
    const UNSEEN: usize = 0;
    const FINISHED: usize = usize::MAX;
    // The lowest depth in `open` that a block is known to reach.
    let mut lowest: FxHashMap<Block, usize> = region.iter().map(|&block| (block, UNSEEN)).collect();
    let (mut found, mut open, mut path) = (Vec::new(), Vec::new(), Vec::new());
    for &start in region {
        let mut next = Some(start).filter(|start| lowest[start] == UNSEEN);
        loop {
            if let Some(block) = next.take() {
                open.push(block);
                lowest.insert(block, open.len());
                path.push((block, open.len(), 0));
            }
            let Some((block, depth, visited)) = path.last_mut() else { break };
            let Some(edge) = function.blocks[*block].terminator.edges().get(*visited) else {
                if lowest[block] == *depth {
                    let component = open.split_off(*depth - 1);
                    lowest.extend(component.iter().map(|&member| (member, FINISHED)));
                    found.extend((component.len() > 1).then_some(component));
                }
                path.pop();
                continue;
            };
            match lowest.get(&edge.target).copied().unwrap_or(FINISHED) {
                UNSEEN => next = Some(edge.target),
                reached => {
                    lowest.insert(*block, reached.min(lowest[block]));
                    *visited += 1;
                }
            }
        }
    }
    found
}
