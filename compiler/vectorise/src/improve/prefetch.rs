//! Prefetches for the accesses that move far through global memory in each turn of a loop, as in a grid-stride loop
//! or a walk down a column. The distance is found at run time, from the address of the turn before.
//!
//! A shorter stride is prefetched too if it skips cache lines, as when a chunk is a part of a group that shares a row.

use crate::context::Context;
use crate::strides::{FAR, Stream, loop_streams, unshared};
use epicl_ir::*;

const TURNS_AHEAD: u64 = 6;

pub fn run(function: &mut Function, context: &Context) {
    let (cfg, line, pointer_bytes) = (Cfg::of(function), context.machine.cache_line, context.pointer_bytes());
    let dominators = Dominators::of(&cfg);
    let loops = Loops::of(&cfg, &dominators);
    let (is_unshared, homes) = (unshared(function, &cfg), edit::homes(function, &cfg));
    for Stream { id, first: (inst, block), bytes, stride } in
        loop_streams(function, &cfg, &loops, pointer_bytes, line.into())
    {
        let (data, address) = (&loops.all[id], function.insts[inst].args[0]);
        if !is_unshared(address) || line == 0 || 4 * bytes < line {
            continue;
        }
        let prefetch = |builder: &mut Builder, start: Value| {
            for offset in (0..bytes).step_by(line as usize) {
                let place = builder.offset(start, offset.into());
                builder.push(Op::Prefetch, &[place], &[]);
            }
        };
        if let Some(stride) = stride.filter(|stride| stride.unsigned_abs() < FAR) {
            if stride.unsigned_abs() >= u64::from(bytes + line) {
                edit::insert(function, block, position(function, block, inst), pointer_bytes, |builder| {
                    let start = builder.offset(address, (stride as u64).wrapping_mul(TURNS_AHEAD));
                    prefetch(builder, start);
                });
            }
            continue;
        }
        let Def::Inst(inst) = function.def(address) else { continue };
        let block = homes[address].unwrap_or(block);
        let is_every_turn =
            loops.innermost[block] == Some(id) && data.latches.iter().all(|&latch| dominators.dominates(block, latch));
        if is_every_turn {
            let progress = progress(function, &loops, &homes, id);
            edit::insert(function, block, position(function, block, inst) + 1, pointer_bytes, |builder| {
                let start = later_address(builder, &cfg, data, address, progress);
                prefetch(builder, start);
            });
        }
    }
}

fn position(function: &Function, block: Block, inst: Inst) -> usize {
    function.blocks[block].insts.iter().position(|&other| other == inst).expect("an instruction in its block")
}

/// What `address` will be some turns on, if it moves as it did since the last turn.
fn later_address(
    builder: &mut Builder,
    cfg: &Cfg,
    data: &Loop,
    address: Value,
    progress: Option<(Value, Value)>,
) -> Value {
    let size = Type::int(builder.pointer_bytes);
    let extrapolate = |builder: &mut Builder, now: Value| {
        let before = carry(builder, cfg, data, now);
        let step = builder.binary(BinaryOp::Sub, now, before);
        let distance = builder.with_constant(BinaryOp::Mul, step, TURNS_AHEAD);
        (builder.binary(BinaryOp::Add, now, distance), before)
    };
    let here = builder.bitcast(address, size);
    let (ahead, before) = extrapolate(builder, here);
    // An address that is not mapped costs a walk of the page tables each time, so the first turn asks for what it
    // has, and so do the last ones where the loop's end is known.
    let mut is_useful = builder.compare_with(Predicate::Ne, before, 0);
    if let Some((counter, limit)) = progress {
        let [counted, limit] = [counter, limit].map(|value| builder.resize(value, true, size));
        let counts = [counted, extrapolate(builder, counted).0];
        let [left, left_ahead] = counts.map(|count| builder.binary(BinaryOp::Sub, limit, count));
        let signs = builder.binary(BinaryOp::Xor, left, left_ahead);
        let goes_on = builder.compare_with(Predicate::SGt, signs, 0);
        is_useful = builder.binary(BinaryOp::And, goes_on, is_useful);
    }
    let chosen = builder.select(is_useful, ahead, here);
    builder.bitcast(chosen, Type::Ptr)
}

/// What `now` was in the last turn, or 0 in the first.
fn carry(builder: &mut Builder, cfg: &Cfg, data: &Loop, now: Value) -> Value {
    let (zero, count) = (builder.size(0), builder.function.blocks[data.header].params.len());
    for &from in &cfg.predecessors[data.header] {
        let edges = builder.function.blocks[from].terminator.edges_mut().iter_mut();
        for edge in edges.filter(|edge| edge.target == data.header && edge.args.len() == count) {
            edge.args.push(if data.latches.contains(&from) { now } else { zero });
        }
    }
    builder.function.add_param(data.header, builder.function.ty(now))
}

/// A variable of the loop and a scalar from outside it, where the loop ends about when the one reaches the other.
fn progress(
    function: &Function,
    loops: &Loops,
    homes: &Table<Value, Option<Block>>,
    id: LoopId,
) -> Option<(Value, Value)> {
    let Loop { header, blocks, .. } = &loops.all[id];
    let is_fixed =
        |value: Value| homes.get(value).is_some_and(|home| home.is_none_or(|home| !loops.contains(id, home)));
    // The variable itself, or its next value, perhaps extended.
    let counter = |value: Value| {
        let sources = std::iter::successors(Some(value), |&value| {
            let step = function.producer(value)?;
            let is_step = matches!(step.op, Op::Binary(BinaryOp::Add | BinaryOp::Sub, _) | Op::Convert(_));
            step.args.iter().copied().find(|&arg| is_step && !is_fixed(arg))
        });
        sources.take(4).find(|&source| function.def(source) == Def::Param(*header))
    };
    let comparisons =
        blocks.iter().flat_map(|&block| function.block_insts(block)).filter(|inst| matches!(inst.op, Op::Compare(_)));
    comparisons.filter(|test| matches!(function.ty(test.args[0]), Type::I32 | Type::I64)).find_map(|test| {
        let orders = [(test.args[0], test.args[1]), (test.args[1], test.args[0])];
        orders.into_iter().find_map(|(moving, limit)| {
            Some((counter(moving).filter(|&c| is_fixed(limit) && function.ty(c).is_int())?, limit))
        })
    })
}
