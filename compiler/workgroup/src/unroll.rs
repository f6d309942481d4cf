//! Unrolls a loop along which each work-item reads consecutive elements, such as a row of a matrix.
//!
//! The lanes' addresses are far apart there. With four turns side by side, each lane loads its four elements at once
//! and a transposition hands them out. The original loop stays for the turns that are left.

use crate::linear::Linear;
use crate::version::Analysis;
use crate::{Pattern, edit};
use epicl_ir::*;
use rustc_hash::FxHashMap;

const TURNS: u64 = 4;
const BODY_LIMIT: usize = 60;

/// `function` is the one that `analysis` is about. Gives `None` if it has no such loop.
pub fn row_loops(function: &Function, analysis: &Analysis, pointer_bytes: u32) -> Option<Function> {
    let structure = &analysis.structure;
    let homes = edit::homes(function, &structure.cfg);
    let mut unrolled = None;
    for (id, Loop { header, blocks, .. }) in structure.loops.all.iter() {
        let is_invariant = |value: Value| homes[value].is_none_or(|home| !structure.loops.contains(id, home));
        let is_straight = blocks[1..].iter().all(|&block| function.successors(block).count() == 1);
        let insts = || blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        let Some((counter, limit, predicate)) = counted(function, *header, *blocks.last()?) else { continue };
        let walks_row = |inst: &Inst| {
            let load = &function.insts[*inst];
            let is_single = matches!(load.op, Op::Load(_)) && load.results.len() == 1;
            is_single && matches!(analysis.patterns.get(inst), Some(Pattern::Scattered(_))) && {
                let step = (counter, i64::from(function.ty(load.results[0]).bytes(pointer_bytes)));
                let mut moving = Linear::of(function, load.args[0], true).parts;
                moving.retain(|&(value, ..)| !is_invariant(value));
                matches!(moving[..], [(value, _, factor)] if (value, factor) == step)
            }
        };
        let is_plain = |inst: &Inst| {
            let Instruction { op, results, .. } = &function.insts[*inst];
            op.is_pure() || (matches!(op, Op::Load(access) if !access.volatile) && results.len() == 1)
        };
        let is_uniform = !analysis.divergent[structure.owner[*header]];
        if is_straight
            && is_uniform
            && is_invariant(limit)
            && insts().count() <= BODY_LIMIT
            && insts().all(is_plain)
            && insts().any(walks_row)
        {
            let function = unrolled.get_or_insert_with(|| function.clone());
            put_ahead(function, structure.preheader(id), blocks, (counter, limit, predicate), pointer_bytes);
        }
    }
    unrolled
}

/// For a loop that goes on while `counter < limit` and adds 1 to the counter.
fn counted(function: &Function, header: Block, latch: Block) -> Option<(Value, Value, Predicate)> {
    let Terminator::Branch(condition, [stay, _]) = &function.blocks[header].terminator else { return None };
    let test = function.producer(*condition)?;
    let (Op::Compare(predicate @ (Predicate::SLt | Predicate::ULt)), &[counter, limit]) = (test.op, &test.args[..])
    else {
        return None;
    };
    let index = function.blocks[header].params.iter().position(|&param| param == counter)?;
    let next = function.producer(*function.blocks[latch].terminator.edges().first()?.args.get(index)?)?;
    let adds_one = matches!(next.op, Op::Binary(BinaryOp::Add, _))
        && next.args[0] == counter
        && function.as_const(next.args[1]) == Some(1);
    let mut inside =
        std::iter::successors(Some(stay.target), |&block| function.successors(block).next()).take(BODY_LIMIT);
    (adds_one && function.ty(counter).is_int() && inside.any(|block| block == latch))
        .then_some((counter, limit, predicate))
}

/// Puts a loop of several turns at a time between the preheader and the loop of `blocks`.
fn put_ahead(
    function: &mut Function,
    preheader: Block,
    blocks: &[Block],
    (counter, limit, predicate): (Value, Value, Predicate),
    pointer_bytes: u32,
) {
    let header = blocks[0];
    let params = function.blocks[header].params.clone();
    let (test, body) = (function.add_block(), function.add_block());
    function.blocks[preheader].terminator.edges_mut()[0].target = test;
    let carried: Vec<Value> = params.iter().map(|&param| function.add_param(test, function.ty(param))).collect();
    let mut copies: FxHashMap<Value, Value> = params.iter().copied().zip(carried.iter().copied()).collect();

    let mut builder = Builder::new(function, test, pointer_bytes);
    let has_one = builder.compare(predicate, copies[&counter], limit);
    let left = builder.binary(BinaryOp::Sub, limit, copies[&counter]);
    let turns = builder.constant(builder.function.ty(counter), TURNS);
    let has_all = builder.compare(Predicate::UGe, left, turns);
    let goes_on = builder.binary(BinaryOp::And, has_one, has_all);
    builder.terminate(Terminator::Branch(goes_on, [body.into(), Edge { target: header, args: carried }]));

    builder.block = body;
    for &block in (0..TURNS).flat_map(|_| blocks) {
        let copy = |copies: &FxHashMap<Value, Value>, values: &[Value]| -> Vec<Value> {
            values.iter().map(|value| *copies.get(value).unwrap_or(value)).collect()
        };
        for inst in builder.function.blocks[block].insts.clone() {
            let Instruction { op, args, results, location } = builder.function.insts[inst].clone();
            builder.location = location;
            let result = builder.value(op, &copy(&copies, &args), builder.function.ty(results[0]));
            copies.insert(results[0], result);
        }
        let edge = &builder.function.blocks[block].terminator.edges()[0];
        let passed = copy(&copies, &edge.args);
        copies.extend(builder.function.blocks[edge.target].params.iter().copied().zip(passed));
    }
    builder
        .terminate(Terminator::Jump(Edge { target: test, args: params.iter().map(|param| copies[param]).collect() }));
}
