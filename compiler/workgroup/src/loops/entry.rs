//! The entry function: the loop over work-groups, and the jumps between regions.

use super::frame::{Frame, Outer, product};
use super::{items, sums};
use epicl_abi::launch::ENTRY_SYMBOL;
use epicl_ir::*;

pub fn build(module: &mut Module, outer: &Outer, regions: &[FuncId], flushes_denormals: bool) -> Function {
    let size = module.size_type();
    let params = vec![Type::Ptr, Type::Ptr, Type::Ptr, size, size];
    let mut function = Function::define(ENTRY_SYMBOL, Linkage::Export, params, Vec::new());
    let &[_, local, scratch, first, count] = &function.blocks[Function::ENTRY].params[..] else { unreachable!() };
    let builder = &mut Builder::new(&mut function, Function::ENTRY, module.pointer_bytes);
    let set_flushing = |builder: &mut Builder, is_on: bool| {
        if flushes_denormals {
            builder.push(Op::FlushDenormals(is_on), &[], &[]);
        }
    };
    let (work, end) = (builder.function.add_block(), builder.function.add_block());
    let has_work = builder.compare_with(Predicate::Ne, count, 0);
    builder.branch(has_work, work, end);
    builder.block = work;
    set_flushing(builder, true);

    let groups = [0, 1].map(|d| builder.query(Query::NumGroups, d));
    let [x, rest] = divide(builder, first, groups[0]);
    let [y, z] = divide(builder, rest, groups[1]);
    let table = outer.sums.map(|offset| {
        let frame = Frame::new(builder, outer.plan, &[local, scratch, x, y, z]);
        sums::Table::new(builder, frame.serial_area, offset)
    });
    table.iter().for_each(|table| table.clear(builder));
    builder.do_while(&[count, x, y, z], 1.0, |builder, carried| {
        let &[left, x, y, z] = carried else { unreachable!() };
        run_group(builder, module, outer, regions, &[local, scratch, x, y, z]);
        let one = builder.size(1);
        let [x, carry] = advance(builder, x, one, groups[0]);
        let [y, carry] = advance(builder, y, carry, groups[1]);
        let (z, left) = (builder.binary(BinaryOp::Add, z, carry), builder.binary(BinaryOp::Sub, left, one));
        (builder.compare_with(Predicate::Ne, left, 0), vec![left, x, y, z])
    });
    table.iter().for_each(|table| table.publish(builder));
    set_flushing(builder, false);
    builder.jump(end, &[]);
    builder.block = end;
    builder.terminate(Terminator::Return(Vec::new()));
    epicl_passes::remove_dead_code(&mut function);
    items::straighten(&mut function);
    function
}

/// The remainder and the quotient. Most launches have one dimension, and some processors no divider.
fn divide(builder: &mut Builder, number: Value, divisor: Value) -> [Value; 2] {
    let is_less = builder.compare(Predicate::ULt, number, divisor);
    let results = builder.if_else(is_less, 0.5, |builder, is_less| match is_less {
        true => vec![number, builder.size(0)],
        false => [BinaryOp::URem, BinaryOp::UDiv].map(|op| builder.binary(op, number, divisor)).into(),
    });
    [results[0], results[1]]
}

/// A digit plus 0 or 1, and the carry.
fn advance(builder: &mut Builder, digit: Value, by: Value, base: Value) -> [Value; 2] {
    let (sum, zero) = (builder.binary(BinaryOp::Add, digit, by), builder.size(0));
    let carries = builder.compare(Predicate::Eq, sum, base);
    [builder.select(carries, zero, sum), builder.resize(carries, false, builder.function.ty(sum))]
}

/// Each region has a block whose parameters are whether all work-items wait there, and the state.
fn run_group(builder: &mut Builder, module: &Module, outer: &Outer, regions: &[FuncId], given: &[Value]) {
    let plan = outer.plan;
    let stage = |builder: &mut Builder| {
        let block = builder.function.add_block();
        [Type::Bool].iter().chain(&plan.state).for_each(|&ty| _ = builder.function.add_param(block, ty));
        block
    };
    let blocks: Vec<Block> = (0..=regions.len()).map(|_| stage(builder)).collect();
    let go_to = |builder: &mut Builder, next: Value, choices: &[u32], args: &[Value]| {
        let edges =
            choices.iter().map(|&number| Edge { target: blocks[number as usize], args: args.to_vec() }).collect();
        let cases = choices[..choices.len() - 1].iter().map(|&number| number.into()).collect();
        builder.terminate(Terminator::Switch { value: next, cases, edges });
    };
    let yes = builder.constant(Type::Bool, 1);
    let initial: Vec<Value> = [yes].into_iter().chain(plan.state.iter().map(|&ty| builder.constant(ty, 0))).collect();
    builder.jump(blocks[0], &initial);
    let scheduler = plan.waiting.map(|offset| {
        builder.block = stage(builder);
        let (scheduler, mut args) = (builder.block, builder.function.blocks[builder.block].params.clone());
        let [lowest, highest] = find_waiting(builder, outer, offset, given);
        args[0] = builder.compare(Predicate::Eq, lowest, highest);
        go_to(builder, lowest, &(1..=regions.len() as u32).collect::<Vec<_>>(), &args);
        scheduler
    });
    for ((region, &callee), &block) in plan.regions.iter().zip(regions).zip(&blocks) {
        builder.block = block;
        let mut carried = builder.function.blocks[block].params.clone();
        let [taken, written] = items::state(region);
        let state = taken.iter().map(|&index| carried[1 + index as usize]);
        let args: Vec<Value> = given.iter().copied().chain([carried[0]]).chain(state).collect();
        let results = match &module.functions[callee] {
            small if small.inlining == Inlining::Always => edit::splice(builder, small, &args, |_, _| None),
            large => builder.push(Op::Call(callee), &args, &large.returns).to_vec(),
        };
        written.iter().zip(&results[2..]).for_each(|(&index, &next)| carried[1 + index as usize] = next);
        if let Some(scheduler) = scheduler {
            let agree = builder.compare(Predicate::Eq, results[0], results[1]);
            let (in_step, onward) = (builder.binary(BinaryOp::And, carried[0], agree), builder.function.add_block());
            builder.terminate(Terminator::Branch(
                in_step,
                [onward.into(), Edge { target: scheduler, args: carried.clone() }],
            ));
            builder.block = onward;
        }
        match &region.successors[..] {
            [] => builder.jump(blocks[regions.len()], &carried),
            choices => go_to(builder, results[0], choices, &carried),
        }
    }
    builder.block = blocks[regions.len()];
}

/// The first and the last region that a work-item waits at. The first runs next, so that work-items that skipped a
/// barrier wait for the others.
fn find_waiting(builder: &mut Builder, outer: &Outer, offset: u64, given: &[Value]) -> [Value; 2] {
    let frame = Frame::new(builder, outer.plan, given);
    let start = builder.with_constant(BinaryOp::Mul, frame.items, offset);
    let (array, count) = (builder.ptr_add(frame.item_area, start), product(builder, frame.extent));
    let initial = [array, count, builder.constant(Type::I32, u64::MAX), builder.constant(Type::I32, 0)];
    let last = builder.do_while(&initial, 1.0, |builder, carried| {
        let region = builder.load(Type::I32, carried[0], Access::new(AddressSpace::Private, 4));
        let left = builder.with_constant(BinaryOp::Sub, carried[1], 1);
        let lowest = builder.binary(BinaryOp::UMin, carried[2], region);
        let highest = builder.binary(BinaryOp::UMax, carried[3], region);
        (builder.compare_with(Predicate::Ne, left, 0), vec![builder.offset(carried[0], 4), left, lowest, highest])
    });
    [last[2], last[3]]
}
