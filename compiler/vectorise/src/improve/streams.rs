//! Prefetches for the next chunks where a kernel runs along more arrays than the hardware's prefetchers can follow, as a
//! lattice Boltzmann step does with its planes.

use crate::access::is_far;
use crate::context::{Context, TRANSPOSED};
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// With fewer streams, prefetching gains nothing.
const MANY: usize = 8;
const LINES_AHEAD: u32 = 4;

pub fn run(function: &mut Function, context: &Context) {
    let (machine, cfg) = (context.machine, Cfg::of(function));
    let loops = Loops::of(&cfg, &Dominators::of(&cfg));
    let is_usual = |&block: &Block| loops.innermost[block].is_none() && !function.blocks[block].is_cold;
    // Addresses that differ by a constant are one stream. The first of each stands for it, with its bytes in a chunk.
    let (mut streams, mut firsts) = (FxHashSet::default(), FxHashMap::default());
    for Instruction { op, args, results, .. } in
        cfg.order.iter().copied().filter(is_usual).flat_map(|block| function.block_insts(block))
    {
        if !contiguous(*op).is_some_and(is_far) {
            continue;
        }
        let ty = function.ty(results.first().copied().unwrap_or_else(|| args[1]));
        if ty.lanes() >= machine.width() && streams.insert(Linear::of(function, args[0], Extensions::Speculate).terms) {
            firsts.insert(args[0], ty.bytes(machine.pointer_bytes));
        }
    }
    // After a chunk that transposes comes the one below it, and not the next along its rows.
    let transposes = context.notes.borrow().iter().any(|note| note.2 == TRANSPOSED);
    if streams.len() < MANY || transposes || machine.cache_line == 0 {
        return;
    }
    edit::rewrite(function, machine.pointer_bytes, |builder, Instruction { op, args, .. }| {
        let bytes = contiguous(*op).and_then(|_| firsts.remove(&args[0]))?;
        let ahead = bytes.max(LINES_AHEAD * machine.cache_line);
        for offset in (ahead..ahead + bytes).step_by(machine.cache_line as usize) {
            let place = builder.offset(args[0], offset.into());
            builder.push(Op::Prefetch, &[place], &[]);
        }
        None
    });
}

fn contiguous(op: Op) -> Option<Access> {
    match op {
        Op::Load(access) | Op::MaskedLoad(access) | Op::Store(access) | Op::MaskedStore(access) => Some(access),
        _ => None,
    }
}
