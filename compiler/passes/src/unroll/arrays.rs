//! Guesses which loops stand between a private array and registers.

use super::trips::Shape;
use crate::address;
use crate::edit;
use crate::slots::SlotUses;
use epicl_ir::*;

/// Larger arrays would only be spilled again.
pub const MAX_ARRAY_BYTES: u32 = 1024;
pub const MAX_TRIPS: usize = 256;
const MAX_SWEEPS: usize = 8;

/// The loops whose counters index an array in which every index would be constant if they were unrolled.
pub fn loops_that_free_arrays(shape: &Shape) -> Table<LoopId, bool> {
    let Shape { function, cfg, loops, .. } = *shape;
    let mut wanted = loops.all.table(false);
    let uses = SlotUses::of(function, cfg);
    let is_candidate = |(slot, data): (Slot, &SlotData)| {
        uses.slots[slot].is_indexed && !uses.slots[slot].escapes && data.size <= MAX_ARRAY_BYTES
    };
    let mut can_free: Table<Slot, bool> = function.slots.iter().map(is_candidate).collect();
    if !can_free.values().any(|&candidate| candidate) {
        return wanted;
    }
    let varies = varying_values(shape);
    let mut work = Vec::new();
    for inst in cfg.order.iter().flat_map(|&block| function.block_insts(block)) {
        for (index, ..) in address::accesses(&mut { inst.op }) {
            let Some(slot) = uses.slot_of(inst.args[index]) else { continue };
            for &value in [inst.args[index]].iter().chain(inst.args.get(2)) {
                can_free[slot] &= !varies[value];
                work.push((slot, value));
            }
        }
    }
    let mut work: Vec<_> = work.into_iter().filter(|&(slot, _)| can_free[slot]).map(|(_, value)| value).collect();
    let mut seen = function.values.table(false);
    while let Some(value) = work.pop() {
        if varies[value] || std::mem::replace(&mut seen[value], true) {
            continue;
        }
        match function.def(value) {
            Def::Inst(inst) => work.extend(&function.insts[inst].args),
            Def::Param(block) => {
                if let Some(index) = function.blocks[block].params.iter().position(|&param| param == value) {
                    work.extend(shape.incoming[block].iter().map(|&edge| edit::edge(function, edge).args[index]));
                }
                if let Some(id) = loops.headed_by(block).filter(|&id| !wanted[id]) {
                    wanted[id] = true;
                    work.extend(shape.exits(id).map(|(condition, _)| condition));
                }
            }
            _ => {}
        }
    }
    wanted
}

/// The values that would not be constants even with every counted loop unrolled.
fn varying_values(shape: &Shape) -> Table<Value, bool> {
    let Shape { function, cfg, loops, .. } = *shape;
    let mut varies = function.values.table(false);
    let is_counted = |varies: &Table<Value, bool>, condition: Value| match function.producer(condition) {
        Some(Instruction { op: Op::Binary(BinaryOp::And | BinaryOp::Or, _), args, .. }) => {
            args.iter().any(|&arg| !varies[arg])
        }
        _ => !varies[condition],
    };
    for _ in 0..MAX_SWEEPS {
        let mut changed = false;
        for &block in &cfg.order {
            let is_decided = match (loops.headed_by(block), shape.dominators.parent(block)) {
                (Some(id), _) => {
                    function.blocks[block].unroll != Some(1) && shape.exits(id).any(|exit| is_counted(&varies, exit.0))
                }
                (None, Some(fork)) => function.blocks[fork].terminator.operands().iter().all(|&value| !varies[value]),
                (None, None) => false,
            };
            for (index, &param) in function.blocks[block].params.iter().enumerate() {
                let mut args = shape.incoming[block].iter().map(|&edge| edit::edge(function, edge).args[index]);
                let now = !is_decided || args.any(|arg| varies[arg]);
                changed |= std::mem::replace(&mut varies[param], now) != now;
            }
            for inst in function.block_insts(block) {
                let folds = match inst.op {
                    Op::Load(access) => access.space == AddressSpace::Constant,
                    op => op.is_pure() && !inst.args.is_empty(),
                };
                let now = !folds || inst.args.iter().any(|&arg| varies[arg]);
                for &result in &inst.results {
                    changed |= std::mem::replace(&mut varies[result], now) != now;
                }
            }
        }
        if !changed {
            break;
        }
    }
    varies
}
