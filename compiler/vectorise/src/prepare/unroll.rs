//! Unrolls a loop along which each work-item reads or writes consecutive elements, such as a row of a matrix.
//!
//! The lanes' addresses are far apart there. With four turns side by side, each lane moves its four elements at once
//! and a transposition hands them out. The original loop stays for the turns that are left.

use crate::shape::Shapes;
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// Words of this many turns fill the smallest register.
const TURNS: u64 = 4;
/// In a longer loop the gathers matter less than the copies would cost.
const BODY_LIMIT: usize = 60;

/// `None` if the function has no such loop.
pub fn unroll(function: &Function, structure: &Structure, shapes: &Shapes, pointer_bytes: u32) -> Option<Function> {
    let homes = edit::homes(function, &structure.cfg);
    let mut unrolled = None;
    for (id, Loop { header, blocks, .. }) in structure.loops.all.iter() {
        let is_invariant = |value: Value| homes[value].is_none_or(|home| !structure.loops.contains(id, home));
        let insts = || blocks.iter().flat_map(|&block| function.block_insts(block));
        let Some(count @ Count { counter, limit, .. }) = counted(function, blocks) else { continue };
        let walks_row = |Instruction { op, args, results, .. }: &Instruction| {
            matches!(op, Op::Load(_) | Op::Store(_)) && {
                let bytes =
                    i64::from(function.ty(*results.first().unwrap_or(&args[args.len() - 1])).bytes(pointer_bytes));
                let mut moving = Linear::of(function, args[0], Extensions::Speculate).terms;
                moving.retain(|term| !is_invariant(term.value));
                matches!(moving[..], [term] if (term.value, term.factor) == (counter, bytes))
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

/// A loop that adds 1 to `counter` in each turn, and runs at least while `predicate` holds between it and `limit`.
#[derive(Clone, Copy)]
struct Count {
    counter: Value,
    limit: Value,
    predicate: Predicate,
    /// The turns that it takes before it tests anything.
    spare: u64,
}

/// For a loop whose blocks run one after another, with one test: of the counter, or of its next value.
fn counted(function: &Function, blocks: &[Block]) -> Option<Count> {
    let mut branches = blocks.iter().filter(|&&block| function.successors(block).count() > 1);
    let (Terminator::Branch(condition, edges), None) =
        (&function.blocks[*branches.next()?].terminator, branches.next())
    else {
        return None;
    };
    let &Instruction { op: Op::Compare(predicate), ref args, .. } = function.producer(*condition)? else { return None };
    let predicate = match (predicate, edges.each_ref().map(|edge| blocks.contains(&edge.target))) {
        (Predicate::SLt | Predicate::ULt, [true, false]) => predicate,
        (Predicate::Ne, [true, false]) | (Predicate::Eq, [false, true]) => Predicate::ULt,
        _ => return None,
    };
    let next_values = &function.blocks[*blocks.last()?].terminator.edges().first()?.args;
    function.blocks[blocks[0]].params.iter().zip(next_values).find_map(|(&counter, &next)| {
        let sum = function.producer(next).filter(|sum| matches!(sum.op, Op::Binary(BinaryOp::Add, _)))?;
        let spare = [counter, next].iter().position(|&tested| tested == args[0])? as u64;
        (sum.args[0] == counter && function.as_const(sum.args[1]) == Some(1)).then_some(Count {
            counter,
            limit: args[1],
            predicate,
            spare,
        })
    })
}

/// Puts a loop of several turns at a time between the preheader and the loop of `blocks`.
fn put_ahead(
    function: &mut Function,
    preheader: Block,
    blocks: &[Block],
    Count { counter, limit, predicate, spare }: Count,
    pointer_bytes: u32,
) {
    let header = blocks[0];
    let params = function.blocks[header].params.clone();
    let (test, body) = (function.add_block(), function.add_block());
    function.blocks[test].unroll = Some(TURNS as u32);
    function.blocks[header].unroll = Some(0);
    function.blocks[preheader].terminator.edges_mut()[0].target = test;
    let carried: Vec<Value> = params.iter().map(|&param| function.add_param(test, function.ty(param))).collect();
    let mut copies: FxHashMap<Value, Value> = params.iter().copied().zip(carried.iter().copied()).collect();

    let mut builder = Builder::new(function, test, pointer_bytes);
    let has_one = builder.compare(predicate, copies[&counter], limit);
    let left = builder.binary(BinaryOp::Sub, limit, copies[&counter]);
    let turns = builder.constant(builder.function.ty(counter), TURNS + spare);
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
