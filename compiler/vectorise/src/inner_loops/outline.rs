//! Makes a function of one turn of a loop, and a loop that calls it for a chunk of turns at a time.

use super::independence::{Independent, Induction, Sum};
use crate::prepare::lanes;
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// Of one term in its array.
const TERM_BYTES: u64 = 8;

pub struct Body {
    /// Takes `inputs`, the inductions' values in lane 0, the arrays of the sums' terms, and the lane's number.
    pub function: Function,
    /// What the loop uses from outside, and its queries.
    inputs: Vec<Value>,
    lanes: u32,
}

/// The operands of a sum's additions that are not the sum, in the order of their arrays.
fn terms<'a>(function: &'a Function, sums: &'a [Sum]) -> impl Iterator<Item = (&'a Sum, Inst, usize)> {
    let steps = sums.iter().flat_map(|sum| sum.steps.iter().map(move |&step| (sum, step)));
    steps.flat_map(|(sum, (inst, own))| {
        (0..function.insts[inst].args.len()).filter(move |&place| place != own).map(move |place| (sum, inst, place))
    })
}

fn term_address(builder: &mut Builder, arrays: Value, (number, lanes): (usize, u32), lane: Value, ty: Type) -> Value {
    let start = builder.offset(arrays, number as u64 * TERM_BYTES * u64::from(lanes));
    let offset = builder.with_constant(BinaryOp::Mul, lane, ty.bytes(8).into());
    builder.ptr_add(start, offset)
}

fn term_access(ty: Type) -> Access {
    Access::new(AddressSpace::Private, ty.bytes(8))
}

/// What an induction is after so many turns.
fn advanced(
    builder: &mut Builder,
    &Induction { op, .. }: &Induction,
    start: Value,
    step: Value,
    turns: Value,
) -> Value {
    let turns = builder.resize(turns, false, builder.function.ty(step));
    let distance = builder.binary(BinaryOp::Mul, turns, step);
    // Many steps at once may wrap where each alone does not.
    let keeps_promise = builder.function.as_const(step) == Some(1) || op == Op::PtrAdd;
    let op = if let (Op::Binary(op, _), false) = (op, keeps_promise) { Op::Binary(op, NoWrap::NONE) } else { op };
    builder.value(op, &[start, distance], builder.function.ty(start))
}

pub fn body(original: &Function, data: &Loop, independent: &Independent, (lanes, pointer_bytes): (u32, u32)) -> Body {
    let (mut function, inputs) = (original.clone(), inputs(original, data));
    function.blocks[Function::ENTRY] = BlockData::default();
    (function.params, function.returns) = Default::default();
    let mut param = |ty: Type| {
        function.params.push(ty);
        function.add_param(Function::ENTRY, ty)
    };
    let given: FxHashMap<Value, Value> = inputs.iter().map(|&input| (input, param(original.ty(input)))).collect();
    let variables = &original.blocks[data.header].params;
    let starts: Vec<Value> =
        independent.inductions.iter().map(|one| param(original.ty(variables[one.index]))).collect();
    let (arrays, lane) = (param(Type::Ptr), lanes::add_number(&mut function));

    let builder = &mut Builder::new(&mut function, Function::ENTRY, pointer_bytes);
    let mut first: Vec<Value> = variables.iter().map(|&variable| builder.constant(original.ty(variable), 0)).collect();
    for (induction, start) in independent.inductions.iter().zip(starts) {
        first[induction.index] = advanced(builder, induction, start, induction.step, lane);
    }
    builder.jump(data.header, &first);
    let edges = original.blocks[data.header].terminator.edges();
    let onward = edges.iter().find(|edge| data.blocks.contains(&edge.target)).expect("a way into the loop");
    builder.function.blocks[data.header].terminator = Terminator::Jump(onward.clone());

    let end = builder.function.add_block();
    let edges = builder.function.blocks[data.latches[0]].terminator.edges_mut();
    let back = edges.iter_mut().find(|edge| edge.target == data.header).expect("a way back");
    let next = std::mem::replace(back, end.into()).args;
    for (number, (sum, inst, place)) in terms(original, &independent.sums).enumerate() {
        let term = track(builder, original, data, sum, (inst, place))[&next[sum.index]];
        builder.block = end;
        let (ty, lane) = (builder.function.ty(term), builder.resize(lane, false, Type::int(pointer_bytes)));
        let address = term_address(builder, arrays, (number, lanes), lane, ty);
        builder.store(address, term, term_access(ty));
    }
    function.blocks[end].terminator = Terminator::Return(Vec::new());
    edit::replace_uses(&mut function, &given);
    epicl_passes::remove_dead_code(&mut function);
    epicl_passes::compact(&mut function);
    epicl_passes::clean(&mut function, pointer_bytes);
    epicl_passes::compact(&mut function);
    Body { function, inputs, lanes }
}

fn inputs(function: &Function, Loop { blocks, .. }: &Loop) -> Vec<Value> {
    let (mut is_own, mut inputs) = (function.values.table(false), Vec::new());
    let mut note = |is_own: &mut Table<Value, bool>, value: Value| {
        let is_at_hand = matches!(function.def(value), Def::Const(_) | Def::Global(_));
        inputs.extend((!is_at_hand && !std::mem::replace(&mut is_own[value], true)).then_some(value));
    };
    for &block in blocks {
        function.blocks[block].params.iter().for_each(|&param| is_own[param] = true);
        for Instruction { op, args, results, .. } in function.block_insts(block) {
            args.iter().for_each(|&arg| note(&mut is_own, arg));
            results.iter().filter(|_| matches!(op, Op::Query(..))).for_each(|&result| note(&mut is_own, result));
            results.iter().for_each(|&result| is_own[result] = true);
        }
        function.blocks[block].terminator.uses().for_each(|value| note(&mut is_own, value));
    }
    inputs
}

/// For each value of a sum: one operand of the addition `step` where the turn has passed that, and else one that adds
/// nothing.
fn track(
    builder: &mut Builder,
    original: &Function,
    Loop { header, blocks, .. }: &Loop,
    sum: &Sum,
    (step, place): (Inst, usize),
) -> FxHashMap<Value, Value> {
    let start = original.blocks[*header].params[sum.index];
    let ty = original.ty(start);
    // Only -0 leaves both zeros as they are.
    let is_negative = matches!((original.insts[step].op, place), (Op::Binary(BinaryOp::FAdd, _), _) | (Op::Fma, 0));
    let mut terms = FxHashMap::from_iter([(start, builder.constant(ty, u64::from(is_negative) << (ty.bits(8) - 1)))]);
    for &block in blocks {
        builder.block = block;
        for &param in
            original.blocks[block].params.iter().filter(|param| block != *header && sum.values.contains(param))
        {
            terms.insert(param, builder.function.add_param(block, ty));
        }
        for &inst in &original.blocks[block].insts {
            let Instruction { args, results, .. } = &original.insts[inst];
            let Some(&result) = results.first().filter(|result| sum.values.contains(result)) else { continue };
            let term = match sum.steps.iter().find(|&&(other, _)| other == inst) {
                Some(_) if inst == step => args[place],
                Some(&(_, own)) => terms[&args[own]],
                None => builder.select(args[0], terms[&args[1]], terms[&args[2]]),
            };
            terms.insert(result, term);
        }
        for edge in builder.function.blocks[block].terminator.edges_mut() {
            let passed: Vec<Value> = edge.args.iter().filter_map(|arg| terms.get(arg)).copied().collect();
            edge.args.extend(passed);
        }
    }
    terms
}

/// Leads the `entries` of a loop to one that takes its turns a chunk at a time, for as long as there are enough.
pub fn put_ahead(
    function: &mut Function,
    (entries, header): (&[Block], Block),
    Independent { count, inductions, sums }: &Independent,
    (Body { inputs, lanes, .. }, callee): (&Body, FuncId),
    pointer_bytes: u32,
) {
    let (variables, preheader) = (function.blocks[header].params.clone(), edit::funnel(function, entries, header));
    let (test, chunk) = (function.add_block(), function.add_block());
    (function.blocks[test].unroll, function.blocks[header].unroll) = (Some(*lanes), Some(0));
    function.blocks[preheader].terminator.edges_mut()[0].target = test;
    let mut carried: Vec<Value> = variables.iter().map(|&old| function.add_param(test, function.ty(old))).collect();
    let arrays = TERM_BYTES as u32 * lanes * terms(function, sums).count() as u32;
    let arrays = function.add_slot(arrays, 4 * lanes);

    let builder = &mut Builder::new(function, test, pointer_bytes);
    let counter = variables.iter().position(|&variable| variable == count.counter).expect("a variable of the loop");
    let goes_on = count.has_turns(builder, carried[counter], (*lanes).into());
    builder.terminate(Terminator::Branch(goes_on, [chunk.into(), Edge { target: header, args: carried.clone() }]));

    (builder.block, builder.location) = (chunk, builder.function.blocks[header].location);
    let input = |&input: &Value| match builder.function.producer(input).map(|producer| producer.op) {
        Some(Op::Query(query, dimension)) => builder.query(query, dimension),
        _ => input,
    };
    let inputs: Vec<Value> = inputs.iter().map(input).collect();
    let starts: Vec<Value> = inductions.iter().map(|induction| carried[induction.index]).collect();
    builder.push(Op::Call(callee), &[&inputs[..], &starts, &[arrays]].concat(), &[]);
    for lane in 0..*lanes {
        let (lane, mut number) = (builder.size(lane.into()), 0..);
        for (&Sum { index, .. }, &(inst, own)) in sums.iter().flat_map(|sum| sum.steps.iter().map(move |s| (sum, s))) {
            let (Instruction { op, args, .. }, ty) =
                (&builder.function.insts[inst], builder.function.ty(carried[index]));
            let (op, places) =
                (if let Op::Binary(op, _) = *op { Op::Binary(op, NoWrap::NONE) } else { *op }, args.len());
            let operand = |place: usize| match place == own {
                true => carried[index],
                false => {
                    let address = term_address(builder, arrays, (number.next().unwrap_or(0), *lanes), lane, ty);
                    builder.load(ty, address, term_access(ty))
                }
            };
            let args: Values = (0..places).map(operand).collect();
            carried[index] = builder.value(op, &args, ty);
        }
    }
    let turns = builder.constant(Type::I32, (*lanes).into());
    for induction in inductions {
        carried[induction.index] = advanced(builder, induction, carried[induction.index], induction.step, turns);
    }
    builder.jump(test, &carried);
}
