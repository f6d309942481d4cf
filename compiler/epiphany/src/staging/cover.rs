//! Works out when stores are sure to happen, since only bytes that the kernel has written may be copied to DRAM.

use super::expression::Expression;
use super::linear::Linear;
use super::traffic::{Cover, Guard};
use epicl_ir::{Block, Function, Terminator};
use std::collections::BTreeMap;
use std::ops::Range;

/// `stores` are at one place: each one's block and bytes. `None` if they leave gaps, or hang on what a guard cannot say.
pub fn of(function: &Function, linear: &Linear, stores: &[(Block, Range<i32>)]) -> Option<Cover> {
    let mut alike = BTreeMap::<_, Vec<Block>>::new();
    stores.iter().for_each(|(block, bytes)| alike.entry((bytes.start, bytes.end)).or_default().push(*block));
    let (&(start, _), &first) = alike.keys().next().zip(stores.first().map(|(block, _)| block))?;
    let end = alike.keys().try_fold(start, |end, &(from, to)| (from <= end).then_some(end.max(to)))?;

    let nest = &linear.nest;
    let around: Vec<_> = nest.around(first).collect();
    let leaves_early = |&id| {
        let mut body = nest.all[id].blocks.iter().filter(|&&block| block != nest.all[id].header);
        body.any(|&block| function.successors(block).any(|next| !nest.contains(id, next)))
    };
    let is_in_body = |block| nest.innermost[block] == nest.innermost[first] && nest.headed_by(block).is_none();
    if around.iter().any(leaves_early) || !stores.iter().all(|&(block, _)| is_in_body(block)) {
        return None;
    }

    let headers: Vec<_> = around.iter().map(|&id| nest.all[id].header).collect();
    let goes_on = |from, to| !(headers.contains(&to) && linear.dominators.dominates(to, from));
    let mut guards = Vec::new();
    let mut sets: Vec<_> = alike.into_values().collect();
    sets.dedup();
    for storing in sets {
        // The blocks from which the same turn of the loops can still get to one of these stores.
        let (mut leads, mut work) = (function.blocks.table(false), storing.clone());
        while let Some(block) = work.pop() {
            if !std::mem::replace(&mut leads[block], true) {
                work.extend(linear.cfg.predecessors[block].iter().filter(|&&from| goes_on(from, block)));
            }
        }
        let open = |block: &&Block| leads[**block] && !storing.contains(block) && !headers.contains(block);
        for &block in linear.cfg.order.iter().filter(open) {
            let stays: Vec<_> = function.successors(block).map(|next| leads[next] && goes_on(block, next)).collect();
            if stays.iter().all(|&stays| stays) {
                continue;
            }
            let Terminator::Branch(condition, _) = function.blocks[block].terminator else { return None };
            let holds = linear.expression(condition);
            let holds = linear.seen_from(block, if stays[0] { holds } else { holds.inverse() });
            if holds == Expression::ANY || holds == Expression::MAYBE {
                return None;
            }
            let is_needed =
                stores.iter().all(|&(store, _)| linear.dominators.dominates(block, store) && storing.contains(&store));
            guards.push(Guard { holds, is_needed });
        }
    }
    Some(Cover { bytes: start..end, loops: around.iter().map(|&id| linear.number(id)).collect(), guards })
}
