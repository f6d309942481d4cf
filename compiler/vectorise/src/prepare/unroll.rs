//! Unrolls a loop along which each work-item reads or writes consecutive elements, such as a row of a matrix.
//!
//! The lanes' addresses are far apart there. With four turns side by side, each lane moves its four elements at once
//! and a transposition hands them out. The original loop stays for the turns that are left.

use super::count::Count;
use crate::shape::Shapes;
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// Words of this many turns fill the smallest register.
const TURNS: u64 = 4;
/// In bytes. Where a turn moves a whole register along its row, joining turns gains nothing.
const LONGEST_STEP: i64 = 8;
/// In a longer loop the gathers matter less than the copies would cost.
const BODY_LIMIT: usize = 60;

/// `None` if the function has no such loop.
pub fn unroll(function: &Function, structure: &Structure, shapes: &Shapes, pointer_bytes: u32) -> Option<Function> {
    let homes = edit::homes(function, &structure.cfg);
    let mut unrolled = None;
    for (id, data @ Loop { header, blocks, .. }) in structure.loops.all.iter() {
        let is_invariant = |value: Value| homes[value].is_none_or(|home| !structure.loops.contains(id, home));
        let insts = || blocks.iter().flat_map(|&block| function.block_insts(block));
        let tests: Vec<Block> =
            blocks.iter().copied().filter(|&block| function.successors(block).count() > 1).collect();
        let &[test] = &tests[..] else { continue };
        let Some(count @ Count { counter, limit, .. }) = Count::of(function, data, test) else { continue };
        let walks_row = |Instruction { op, args, results, .. }: &Instruction| {
            matches!(op, Op::Load(_) | Op::Store(_))
                && {
                    let bytes =
                        i64::from(function.ty(*results.first().unwrap_or(&args[args.len() - 1])).bytes(pointer_bytes));
                    let mut moving = Linear::of(function, args[0], Extensions::Speculate).terms;
                    moving.retain(|term| !is_invariant(term.value));
                    matches!(moving[..], [term] if term.value == counter && (bytes..=LONGEST_STEP.max(bytes)).contains(&term.factor))
                        && shapes.stride(function, args[0]).is_none_or(|stride| stride.abs() > bytes)
                }
        };
        // Turns that may read what earlier ones wrote cannot be joined.
        let stores = insts().any(|inst| matches!(inst.op, Op::Store(_)));
        let is_plain = |inst: &Instruction| match inst.op {
            Op::Load(access) => !access.volatile && (!stores || access.space == AddressSpace::Constant),
            Op::Store(access) => !access.volatile,
            op => op.is_pure(),
        };
        let is_uniform = !shapes.divergent[structure.owner[*header]];
        if is_uniform
            && is_invariant(limit)
            && insts().count() <= BODY_LIMIT
            && insts().all(is_plain)
            && insts().any(walks_row)
        {
            let function = unrolled.get_or_insert_with(|| function.clone());
            put_ahead(function, structure.preheader(id), blocks, count, pointer_bytes);
        }
    }
    unrolled
}

/// Puts a loop of several turns at a time between the preheader and the loop of `blocks`.
fn put_ahead(function: &mut Function, preheader: Block, blocks: &[Block], count: Count, pointer_bytes: u32) {
    let header = blocks[0];
    let params = function.blocks[header].params.clone();
    let (test, body) = (function.add_block(), function.add_block());
    function.blocks[test].unroll = Some(TURNS as u32);
    function.blocks[header].unroll = Some(0);
    function.blocks[preheader].terminator.edges_mut()[0].target = test;
    let carried: Vec<Value> = params.iter().map(|&param| function.add_param(test, function.ty(param))).collect();
    let mut copies: FxHashMap<Value, Value> = params.iter().copied().zip(carried.iter().copied()).collect();

    let mut builder = Builder::new(function, test, pointer_bytes);
    let goes_on = count.has_turns(&mut builder, copies[&count.counter], TURNS);
    builder.terminate(Terminator::Branch(goes_on, [body.into(), Edge { target: header, args: carried }]));

    builder.block = body;
    for &block in (0..TURNS).flat_map(|_| blocks) {
        let copy = |copies: &FxHashMap<Value, Value>, values: &[Value]| -> Vec<Value> {
            values.iter().map(|value| *copies.get(value).unwrap_or(value)).collect()
        };
        for inst in builder.function.blocks[block].insts.clone() {
            let Instruction { op, args, results, location } = builder.function.insts[inst].clone();
            builder.location = location;
            let types: Vec<Type> = results.iter().map(|&result| builder.function.ty(result)).collect();
            let made = builder.push(op, &copy(&copies, &args), &types);
            copies.extend(results.into_iter().zip(made));
        }
        let edges = builder.function.blocks[block].terminator.edges();
        let Some(edge) = edges.iter().find(|edge| blocks.contains(&edge.target)) else { continue };
        let passed = copy(&copies, &edge.args);
        copies.extend(builder.function.blocks[edge.target].params.iter().copied().zip(passed));
    }
    builder
        .terminate(Terminator::Jump(Edge { target: test, args: params.iter().map(|param| copies[param]).collect() }));
}
