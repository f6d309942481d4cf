//! Prefetches what each access outside loops will touch some chunks or groups later.
//!
//! The hardware follows a few plain streams. It loses track of many, of a group that reads in a burst and then computes
//! for long, and of lanes that read their records out of order.

use crate::access::is_far;
use crate::strides::{contiguous, steps_along_row, unshared};
use epicl_ir::*;
use epicl_target::Machine;
use epicl_workgroup::Geometry;
use rustc_hash::{FxHashMap, FxHashSet};

/// The bytes ahead that outlast the memory's latency, and those of all streams together, for the first-level cache.
const AHEAD: u64 = 2048;
const ALL_AHEAD: u64 = 8192;
/// The hardware alone does better with fewer streams than this, where they run in order and without pauses.
const MANY: usize = 5;

/// The chunk runs along dimension 0. `group` is the local size, if the kernel depends on it.
pub fn run(function: &mut Function, machine: &Machine, chunk: Geometry, group: Option<[u32; 3]>) {
    let (cfg, line, length) = (Cfg::of(function), machine.cache_line, chunk.length);
    // Each row of a group's chunks has streams of its own.
    let (items, rows) = group.map_or((length, 1), |[x, y, z]| (x, (y * z).div_ceil(chunk.rows)));
    let dominators = Dominators::of(&cfg);
    let (loops, steps) = (Loops::of(&cfg, &dominators), steps_along_row(function, &cfg, items, group.is_some()));
    let is_unshared = unshared(function, &cfg);
    let step = |Instruction { op, args, results, .. }: &Instruction| {
        contiguous(*op).filter(|&access| is_far(access) && is_unshared(args[0]))?;
        let ty = function.ty(results.first().copied().unwrap_or_else(|| args[1]));
        // Lanes that are neighbours go on from there, even if their index may wrap round.
        let is_lanes = length >= machine.width() && ty.lanes() >= machine.lanes(ty) && length > 1;
        let in_order = i64::from(ty.element().bytes(machine.pointer_bytes) * items);
        let step = steps[args[0]].or(is_lanes.then_some(in_order))?;
        let is_plain = step == in_order && group.is_none();
        // Chunks that share a line would ask for it again and again.
        (step.unsigned_abs().saturating_mul(2 * u64::from(length)) >= u64::from(line * items))
            .then_some((step, is_plain))
    };

    // Addresses that differ by a constant are one stream. The first access to each line asks for it.
    let (mut streams, mut lines, mut askers) = (FxHashSet::default(), FxHashMap::default(), FxHashMap::default());
    for &block in cfg.order.iter().filter(|&&block| loops.innermost[block].is_none() && !function.blocks[block].is_cold)
    {
        for &inst in &function.blocks[block].insts {
            let Some(found) = step(&function.insts[inst]) else { continue };
            let Linear { terms, offset, .. } =
                Linear::of(function, function.insts[inst].args[0], Extensions::Speculate);
            streams.insert(terms.clone());
            let asked = lines.entry((terms, offset.div_euclid(line.into()))).or_insert(None);
            if asked.is_none_or(|earlier| !dominators.dominates(earlier, block)) {
                *asked = Some(block);
                askers.insert(inst, found);
            }
        }
    }
    // A group's results mostly leave from another region, whose streams need the cache too.
    let all_ahead = if group.is_some() { ALL_AHEAD / 2 } else { ALL_AHEAD };
    let ahead = AHEAD.min(all_ahead.div_ceil(streams.len().max(1) as u64 * u64::from(rows)));
    for block in cfg.order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            if let Some(&(step, _)) = askers.get(&inst).filter(|(_, is_plain)| !is_plain || streams.len() >= MANY) {
                let (address, turns) = (function.insts[inst].args[0], ahead.div_ceil(step.unsigned_abs()));
                let builder = &mut Builder::new(function, block, machine.pointer_bytes);
                let place = builder.offset(address, (step as u64).wrapping_mul(turns));
                builder.push(Op::Prefetch, &[place], &[]);
            }
            function.blocks[block].insts.push(inst);
        }
    }
}
