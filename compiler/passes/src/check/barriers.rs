//! Counts the work-items that wait at each barrier.

use super::report::{Fault, Reporter};
use super::{keep, rewrite, when};
use epicl_abi::check::{FaultKind, VARIABLE};
use epicl_ir::*;

const COUNTER: Access = Access { space: AddressSpace::Local, align: 4, volatile: false };

pub fn check_barriers(function: &mut Function, reporter: &mut Reporter) {
    let pointer_bytes = reporter.module.pointer_bytes;
    let mut counters = Vec::new();
    rewrite(function, pointer_bytes, |builder, inst| {
        if builder.function.insts[inst].op != Op::Barrier {
            return keep(builder, inst);
        }
        let counter = reporter.add_global(builder, AddressSpace::Local, 4, Vec::new());
        counters.push(counter);
        let one = builder.constant(Type::I32, 1);
        builder.value(Op::Atomic(AtomicOp::Add, AddressSpace::Local), &[counter, one], Type::I32);
        keep(builder, inst);
        let (arrived, expected) =
            (builder.load(Type::I32, counter, COUNTER), combine(builder, Query::LocalSize, BinaryOp::Mul));
        let is_divergent = builder.compare(Predicate::Ne, arrived, expected);
        when(builder, is_divergent, Vec::new(), |builder| {
            let kind = builder.constant(Type::I32, FaultKind::DivergentBarrier as u64);
            let (object, zero) = (builder.constant(Type::I32, VARIABLE.into()), builder.size(0));
            let description = reporter.text(builder, "");
            reporter.report(builder, Fault { kind, object, description, size: zero, offset: zero, length: zero });
            Vec::new()
        });
        builder.push(Op::Barrier, &[], &[]);
        builder.value(Op::Atomic(AtomicOp::Sub, AddressSpace::Local), &[counter, one], Type::I32);
    });
    if counters.is_empty() {
        return;
    }
    let body = std::mem::take(&mut function.blocks[Function::ENTRY]);
    let builder = &mut Builder { location: function.location, function, block: Function::ENTRY, pointer_bytes };
    let (ids, zero) = (combine(builder, Query::LocalId, BinaryOp::Or), builder.constant(Type::I32, 0));
    let is_first = builder.compare(Predicate::Eq, ids, zero);
    when(builder, is_first, Vec::new(), |builder| {
        counters.iter().for_each(|&counter| builder.store(counter, zero, COUNTER));
        Vec::new()
    });
    builder.push(Op::Barrier, &[], &[]);
    builder.function.blocks[builder.block].insts.extend(body.insts);
    builder.terminate(body.terminator);
}

/// The three dimensions of `query` as one `I32`.
fn combine(builder: &mut Builder, query: Query, op: BinaryOp) -> Value {
    let [x, y, z] = [0, 1, 2].map(|dimension| builder.query(query, dimension));
    let plane = builder.binary(op, x, y);
    let all = builder.binary(op, plane, z);
    builder.resize(all, false, Type::I32)
}
