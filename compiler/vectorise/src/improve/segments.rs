//! Prefetches for a scalar loop over a segment of some arrays, such as a sparse matrix's row.
//!
//! The next work-items are likely to go on from there, but the hardware loses track of that at each loop's end.

use crate::access::is_far;
use epicl_ir::*;

const MOST_ARRAYS: usize = 4;
/// In bytes.
const AHEAD: [i64; 2] = [1024, 1088];

pub fn run(function: &mut Function, pointer_bytes: u32) {
    let cfg = Cfg::of(function);
    let homes = edit::homes(function, &cfg);
    let is_far_load = |instruction: &Instruction| matches!(instruction.op, Op::Load(access) if is_far(access));
    // The block that enters the loop, and the terms of the first address.
    let segment = |load: &Instruction| {
        let mut terms = Linear::of(function, load.args[0], Extensions::Speculate).terms;
        terms.sort_by_key(|term| function.ty(term.value) != Type::Ptr);
        let [base, index @ Term { factor: 1..=16, .. }] = terms[..] else { return None };
        let (Def::Param(header), Some(Function::ENTRY)) = (function.def(index.value), homes[base.value]) else {
            return None;
        };
        let place = function.blocks[header].params.iter().position(|&param| param == index.value)?;
        let passed = |from: Block| {
            Some(function.blocks[from].terminator.edges().iter().find(|edge| edge.target == header)?.args[place])
        };
        let [before, latch] = cfg.predecessors[header][..] else { return None };
        let (start, next) = (passed(before)?, function.producer(passed(latch)?)?);
        let counts = matches!(next.op, Op::Binary(BinaryOp::Add, _))
            && next.args[0] == index.value
            && function.as_const(next.args[1]) == Some(1);
        (counts && function.producer(start).is_some_and(is_far_load))
            .then_some((before, [base, Term { value: start, ..index }]))
    };
    let mut found: Vec<(Block, [Term; 2])> =
        edit::instructions(function).filter(|load| is_far_load(load)).filter_map(segment).collect();
    found.sort();
    found.dedup();
    for (block, terms) in found.chunk_by(|a, b| a.0 == b.0).flat_map(|arrays| arrays.iter().take(MOST_ARRAYS)) {
        let builder = &mut Builder::new(function, *block, pointer_bytes);
        for ahead in AHEAD {
            let address = builder.address(terms, ahead);
            builder.push(Op::Prefetch, &[address], &[]);
        }
    }
}
