//! How far a value moves in one turn of its innermost loop, and so which accesses the hardware cannot prefetch.

use crate::access::is_far;
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// From so many bytes a turn on, the hardware's prefetchers do not keep up.
pub const FAR: u64 = 512;

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Constant(i64),
    /// The same in every turn, but not known. That is taken for far.
    Invariant,
    Irregular,
}

/// The accesses of one loop whose addresses are near each other, and move by the same distance in each turn.
pub struct Stream {
    pub id: LoopId,
    /// The access with the lowest address, and its block.
    pub first: (Inst, Block),
    pub bytes: u32,
    /// The bytes from one turn to the next, if that is known.
    pub stride: Option<i64>,
}

/// The streams that move by at least `least` bytes a turn, or by an unknown distance.
pub fn loop_streams(function: &Function, cfg: &Cfg, loops: &Loops, pointer_bytes: u32, least: u64) -> Vec<Stream> {
    if loops.all.is_empty() {
        return Vec::new();
    }
    let homes = edit::homes(function, cfg);
    let mut steps = function.values.table(Step::Irregular);
    let mut accesses = Vec::new();
    for &block in &cfg.order {
        let Some(id) = loops.innermost[block] else { continue };
        let is_outside = |value: Value| homes[value].is_none_or(|home| !loops.contains(id, home));
        for (index, &param) in
            function.blocks[block].params.iter().enumerate().filter(|_| loops.all[id].header == block)
        {
            let back =
                function.blocks[loops.all[id].latches[0]].terminator.edges().iter().find(|edge| edge.target == block);
            steps[param] =
                match back.and_then(|edge| function.producer(edge.args[index])).map(|next| (next.op, &next.args[..])) {
                    Some((Op::PtrAdd | Op::Binary(BinaryOp::Add | BinaryOp::Sub, _), &[a, b]))
                        if a == param && is_outside(b) =>
                    {
                        function.as_signed(b).map_or(Step::Invariant, Step::Constant)
                    }
                    _ => Step::Irregular,
                };
        }
        for &inst in &function.blocks[block].insts {
            let Instruction { op, args, results, .. } = &function.insts[inst];
            let step = |value: Value| if is_outside(value) { Step::Constant(0) } else { steps[value] };
            if let Some(access) = contiguous(*op).filter(|_| !function.blocks[block].is_cold) {
                let stride = match step(args[0]) {
                    Step::Constant(bytes) if bytes.unsigned_abs() >= least => Some(bytes),
                    Step::Invariant => None,
                    _ => continue,
                };
                if is_far(access) {
                    let Linear { terms, offset, .. } = Linear::of(function, args[0], Extensions::Speculate);
                    let bytes = function.ty(results.first().copied().unwrap_or_else(|| args[1])).bytes(pointer_bytes);
                    accesses.push((id, terms, offset, bytes, (inst, block), stride));
                }
            } else if op.is_arithmetic() {
                steps[results[0]] = result(function, *op, args, step(args[0]), step(args[args.len() - 1]));
            }
        }
    }
    accesses.sort();
    let runs = accesses.chunk_by(|a, b| (a.0, &a.1) == (b.0, &b.1) && b.2.abs_diff(a.2) <= u64::from(a.3) + 64);
    runs.map(|run| Stream {
        id: run[0].0,
        first: run[0].4,
        bytes: (run[run.len() - 1].2 - run[0].2) as u32 + run[run.len() - 1].3,
        stride: run[0].5,
    })
    .collect()
}

/// How far each value moves, if by a constant, when the work-items move on along dimension 0 by so many ids, which are
/// a whole group or else stay within one.
pub fn steps_along_row(function: &Function, cfg: &Cfg, ids: u32, is_group: bool) -> Table<Value, Option<i64>> {
    let mut steps = function.values.table(None);
    for Instruction { op, args, results, .. } in cfg.order.iter().flat_map(|&block| function.block_insts(block)) {
        let step = |value: Value| match function.def(value) {
            Def::Inst(_) => steps[value].map_or(Step::Irregular, Step::Constant),
            Def::Param(block) if block != Function::ENTRY => Step::Irregular,
            _ => Step::Constant(0),
        };
        let &[value] = &results[..] else { continue };
        steps[value] = match *op {
            Op::Query(Query::GlobalId, 0) => Some(ids.into()),
            Op::Query(Query::GroupId, 0) => Some(is_group.into()),
            Op::Query(Query::LocalId, 0) if !is_group => Some(ids.into()),
            _ if args.iter().all(|&arg| step(arg) == Step::Constant(0)) => Some(0),
            _ if op.is_arithmetic() => match result(function, *op, args, step(args[0]), step(args[args.len() - 1])) {
                Step::Constant(step) => Some(step),
                _ => None,
            },
            _ => None,
        };
    }
    steps
}

/// Whether an address is computed from ids of every dimension in use. What work-items along another dimension read too
/// is likely to be in the cache.
pub fn unshared(function: &Function, cfg: &Cfg) -> impl Fn(Value) -> bool + use<> {
    let mut dimensions = function.values.table(0u8);
    for &block in &cfg.order {
        for Instruction { op, args, results, .. } in function.block_insts(block) {
            let found = match op {
                Op::Query(Query::GlobalId | Query::LocalId | Query::GroupId, d) => 1 << d,
                _ => args.iter().fold(0, |found, &arg| found | dimensions[arg]),
            };
            results.iter().for_each(|&result| dimensions[result] = found);
        }
        for edge in function.blocks[block].terminator.edges() {
            let passed = function.blocks[edge.target].params.iter().zip(&edge.args);
            passed.for_each(|(&param, &arg)| dimensions[param] |= dimensions[arg]);
        }
    }
    let all = dimensions.values().fold(0, |all, own| all | own);
    move |address| dimensions[address] == all
}

/// The access of a load or store of bytes that lie together.
pub fn contiguous(op: Op) -> Option<Access> {
    match op {
        Op::Load(access) | Op::MaskedLoad(access) | Op::Store(access) | Op::MaskedStore(access) => Some(access),
        _ => None,
    }
}

/// About how many bytes of buffers are new to each work-item: one element of each that it indexes by a global id,
/// outside loops.
pub fn streamed_bytes(function: &Function) -> u32 {
    let mut has_id = function.values.table(false);
    let mut buffers = FxHashMap::default();
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg, &Dominators::of(&cfg));
    for &block in cfg.order.iter().filter(|&&block| loops.innermost[block].is_none()) {
        for Instruction { op, args, results, .. } in function.block_insts(block) {
            if let (Op::Load(access) | Op::Store(access), true) = (*op, args.first().is_some_and(|&arg| has_id[arg])) {
                let terms = Linear::of(function, args[0], Extensions::Speculate).terms;
                let buffer = terms.iter().find(|term| function.ty(term.value) == Type::Ptr).filter(|_| is_far(access));
                let bytes = function.ty(results.first().copied().unwrap_or_else(|| args[1])).bytes(8);
                buffers.extend(buffer.map(|term| (term.value, bytes)));
            } else if let [result] = results[..] {
                has_id[result] = matches!(op, Op::Query(Query::GlobalId, _)) || args.iter().any(|&arg| has_id[arg]);
            }
        }
    }
    buffers.values().sum()
}

fn result(function: &Function, op: Op, args: &[Value], a: Step, b: Step) -> Step {
    use {BinaryOp::*, Step::*};
    let constant = function.as_signed(args[args.len() - 1]);
    match (op, a, b) {
        (_, Irregular, _) | (_, _, Irregular) => Irregular,
        (Op::Convert(_), ..) | (Op::Binary(..), Constant(0), Constant(0)) => a,
        (Op::PtrAdd | Op::Binary(Add, _), Constant(a), Constant(b)) => Constant(a.wrapping_add(b)),
        (Op::Binary(Sub, _), Constant(a), Constant(b)) => Constant(a.wrapping_sub(b)),
        (Op::PtrAdd | Op::Binary(Add | Sub, _), ..) => Invariant,
        (Op::Binary(Mul, _), Constant(a), _) if let Some(factor) = constant => Constant(a.wrapping_mul(factor)),
        (Op::Binary(Shl, _), Constant(a), _) if let Some(count) = constant => Constant(a.wrapping_shl(count as u32)),
        (Op::Binary(Mul | Shl, _), _, Constant(0)) | (Op::Binary(Mul, _), Constant(0), _) => Invariant,
        _ => Irregular,
    }
}
