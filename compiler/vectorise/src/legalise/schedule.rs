//! Reorders a block whose values do not fit the registers.
//!
//! A `float16` or a tile of accumulators arrives as many independent chains, step by step across all of them. Finishing
//! a few chains before starting the next keeps those in registers, and still gives the processor enough to overlap.

use crate::context::Context;
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Registers for constants and for what an instruction needs on the way.
const SPARE_REGISTERS: u32 = 2;
/// One spill in so many instructions hides behind the others.
const HARMLESS: usize = 12;

/// Nothing moves past a side effect.
pub fn run(function: &mut Function, context: &Context) {
    let registers = (context.machine.vector_registers - SPARE_REGISTERS) as usize;
    let blocks = Cfg::of(function).order;
    let uses = edit::use_counts(function, &blocks);
    for block in blocks {
        let has_effect = |&inst: &Inst| function.insts[inst].op.has_effect();
        let all = &function.blocks[block].insts;
        let mut order = Vec::with_capacity(all.len());
        for stretch in all.split_inclusive(has_effect) {
            let (movable, last) = stretch.split_at(stretch.len() - usize::from(stretch.last().is_some_and(has_effect)));
            order.extend(best_order(function, &pieces_late(function, movable, &uses), registers));
            order.extend(last);
        }
        function.blocks[block].insts = order;
    }
}

/// Loads each piece of a register just before it is joined to the others, so that few addresses are alive at a time.
fn pieces_late(function: &Function, insts: &[Inst], uses: &Table<Value, u32>) -> Vec<Inst> {
    if !insts.iter().any(|&inst| function.insts[inst].op == Op::Vector(VectorOp::Concat)) {
        return insts.to_vec();
    }
    // Each instruction that only makes a piece goes to the place of the last join that it leads to.
    let mut places: FxHashMap<Inst, usize> = insts.iter().copied().zip(0..).collect();
    let mut is_piece = FxHashSet::default();
    for &inst in insts.iter().rev() {
        let Instruction { op, args, .. } = &function.insts[inst];
        let is_join = *op == Op::Vector(VectorOp::Concat) && function.ty(args[0]).is_vector();
        let leads_to_join = is_join || is_piece.contains(&inst);
        for &arg in args.iter().filter(|&&arg| leads_to_join && uses[arg] == 1) {
            let Def::Inst(producer) = function.def(arg) else { continue };
            let op = function.insts[producer].op;
            let is_part = matches!(op, Op::Load(_) | Op::Vector(VectorOp::Concat)) || !function.ty(arg).is_vector();
            if is_part && places.contains_key(&producer) {
                places.insert(producer, places[&inst]);
                is_piece.insert(producer);
            }
        }
    }
    let mut order = insts.to_vec();
    order.sort_by_key(|inst| places[inst]);
    order
}

fn is_vector(function: &Function, value: Value) -> bool {
    function.ty(value).is_vector() && !function.ty(value).is_bool() && function.as_const(value).is_none()
}

fn best_order(function: &Function, insts: &[Inst], registers: usize) -> Vec<Inst> {
    if insts.len() <= 2 * registers {
        return insts.to_vec();
    }
    let spills = |order: &[Inst]| misses(function, order, registers);
    let mut best = (spills(insts), insts.to_vec());
    for chains in [8, 6, 4, 3, 2] {
        if best.0 * HARMLESS <= insts.len() {
            break;
        }
        let order = in_batches(function, insts, chains);
        // Fewer chains overlap less, so they have to save much.
        let found = spills(&order);
        if found * 3 < best.0 * 2 {
            best = (found, order);
        }
    }
    best.1
}

/// Takes the vector results that nothing here uses, `chains` at a time, each batch with all that it still needs.
fn in_batches(function: &Function, insts: &[Inst], chains: usize) -> Vec<Inst> {
    let used: FxHashSet<Value> = insts.iter().flat_map(|&inst| function.insts[inst].args.iter().copied()).collect();
    let mut batch_of: FxHashMap<Inst, usize> = insts.iter().map(|&inst| (inst, usize::MAX)).collect();
    let is_end = |inst: &&Inst| function.insts[**inst].results.iter().all(|result| !used.contains(result));
    let mut vectors = 0;
    for &end in insts.iter().filter(is_end) {
        batch_of.insert(end, vectors / chains);
        vectors += function.insts[end].results.iter().filter(|&&result| is_vector(function, result)).count();
    }
    for &inst in insts.iter().rev() {
        let batch = batch_of[&inst];
        for &arg in &function.insts[inst].args {
            if let Def::Inst(producer) = function.def(arg) {
                batch_of.entry(producer).and_modify(|earliest| *earliest = batch.min(*earliest));
            }
        }
    }
    let mut order = insts.to_vec();
    order.sort_by_key(|inst| batch_of[inst]);
    order
}

/// How often an operand is not among the vectors that were touched most recently.
fn misses(function: &Function, order: &[Inst], registers: usize) -> usize {
    let last_use: FxHashMap<Value, Inst> =
        order.iter().flat_map(|&inst| function.insts[inst].args.iter().map(move |&arg| (arg, inst))).collect();
    let is_vector = |value: &&Value| is_vector(function, **value);
    let (mut recent, mut seen) = (Vec::new(), FxHashSet::default());
    let mut misses = 0;
    for &inst in order {
        let instruction = &function.insts[inst];
        for &value in instruction.args.iter().chain(&instruction.results).filter(is_vector) {
            let place = recent.iter().position(|&held| held == value);
            misses += usize::from(!seen.insert(value) && place.is_none());
            place.map(|place| recent.remove(place));
            recent.extend((last_use.get(&value) != Some(&inst)).then_some(value));
            if recent.len() > registers {
                recent.remove(0);
            }
        }
    }
    misses
}
