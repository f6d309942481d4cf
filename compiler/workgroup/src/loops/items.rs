//! The function that runs one region for all of a group's work-items, a chunk at a time.
//!
//! It takes what [`Frame::given`] lists, whether all work-items wait at this region, and the state that it reads. It
//! gives the lowest and the highest of the next regions, and the state that it may write.

use super::frame::{Frame, Outer};
use super::sums;
use crate::inputs::Input;
use crate::plan::{Region, Schedule, Version};
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// A call costs little beside a region of this many instructions, and gcc's time grows faster than a function does.
const INLINED_SIZE: usize = 150;

/// The state that a region's function takes, and that which it gives.
pub fn state(region: &Region) -> [Vec<u32>; 2] {
    let written = |input: &Input| if let Input::NextState(index) = *input { Some(index) } else { None };
    let read = |input: &Input| if let Input::State(index) = *input { Some(index) } else { written(input) };
    let mut taken: Vec<u32> = region.inputs.iter().filter_map(read).collect();
    taken.sort_unstable();
    taken.dedup();
    [taken, region.inputs.iter().filter_map(written).collect()]
}

pub fn region(module: &mut Module, outer: &Outer, number: usize, schedule: &Schedule) -> FuncId {
    let (plan, pointer_bytes) = (outer.plan, module.pointer_bytes);
    let (region, kernel) = (&plan.regions[number], &module.kernels[0]);
    let name = if number == 0 { kernel.info.name.clone() } else { format!("{}_region{number}", kernel.info.name) };
    let location = module.functions[kernel.function].location;
    let rest = schedule.rest.as_ref().map(|rest| {
        let function = rest_of_chunk(format!("{name}_rest"), outer, region, schedule, rest, pointer_bytes);
        module.functions.push(function)
    });

    let [taken, given] = state(region);
    let types = |indices: &[u32]| indices.iter().map(|&index| plan.state[index as usize]).collect::<Vec<_>>();
    let params = [&Frame::given(pointer_bytes)[..], &[Type::Bool], &types(&taken)].concat();
    let mut function =
        Function::define(name, Linkage::Internal, params, [&[Type::I32; 2], &types(&given)[..]].concat());
    let params = function.blocks[Function::ENTRY].params.clone();
    let (frame_params, in_step, current) = (&params[..5], params[5], &params[6..]);
    let current = |index: u32| current[taken.binary_search(&index).expect("state that is taken")];

    let builder = &mut Builder::new(&mut function, Function::ENTRY, pointer_bytes);
    let frame = Frame::new(builder, plan, frame_params);
    let mut results = Vec::new();
    let mut result = |builder: &mut Builder, initial: Value| {
        let ty = builder.function.ty(initial);
        let slot = variable(builder, initial);
        results.push((slot, ty));
        slot
    };
    let mut input = |input: Input| match input {
        Input::NextRegion | Input::LastRegion => {
            let initial = builder.constant(Type::I32, if input == Input::NextRegion { u64::MAX } else { 0 });
            result(builder, initial)
        }
        Input::State(index) => current(index),
        Input::NextState(index) => result(builder, current(index)),
        _ => from_frame(&frame, input),
    };
    let inputs: Vec<Value> = region.inputs.iter().map(|&wanted| input(wanted)).collect();
    let mut chunk = Chunk::new(builder, &frame, &inputs, &schedule.first.function);
    let (steps, zeros) = (schedule.first.geometry.steps(), [builder.size(0); 3]);
    let mut ends = if region.runs_once { [builder.size(1); 3] } else { frame.extent };
    if let Some(bound) = &region.bound {
        let count = Chunk::new(builder, &frame, &inputs, bound).run(builder, zeros)[0];
        ends[0] = builder.binary(BinaryOp::UMin, ends[0], count);
    }
    for_each_chunk(builder, &order(schedule), (zeros, ends, steps), &mut |builder, at| {
        let Some(rest) = rest else { return drop(chunk.run(builder, at)) };
        let mut is_whole = if plan.waiting.is_some() { in_step } else { builder.constant(Type::Bool, 1) };
        let may_be_partial =
            |&d: &usize| steps[d] > 1 && plan.group.extent().is_none_or(|extent| !extent[d].is_multiple_of(steps[d]));
        for d in (0..3).filter(may_be_partial) {
            let end = builder.with_constant(BinaryOp::Add, at[d], steps[d].into());
            let fits = builder.compare(Predicate::ULe, end, frame.extent[d]);
            is_whole = builder.binary(BinaryOp::And, is_whole, fits);
        }
        let (first, next) = (builder.function.add_block(), builder.function.add_block());
        let other = builder.new_block(0.0);
        builder.branch(is_whole, first, other);
        builder.block = first;
        match chunk.run(builder, at)[..] {
            [is_done] => builder.branch(is_done, next, other),
            _ => builder.jump(next, &[]),
        }
        builder.block = other;
        with_copies(builder, &results, &inputs[OWN_INPUTS..], |builder, own| {
            builder.push(Op::Call(rest), &[frame_params, &at, own].concat(), &[]);
        });
        builder.jump(next, &[]);
        builder.block = next;
    });
    let values = results.iter().map(|&(slot, ty)| builder.load(ty, slot, access(builder, ty))).collect();
    builder.terminate(Terminator::Return(values));

    finish(&mut function, outer, &frame, &results, pointer_bytes);
    let is_small = edit::instructions(&function).count() <= INLINED_SIZE && !outer.is_debugged;
    function.inlining = if is_small { Inlining::Always } else { Inlining::Never };
    function.location = location;
    module.functions.push(function)
}

fn access(builder: &Builder, ty: Type) -> Access {
    Access::new(AddressSpace::Private, ty.bytes(builder.pointer_bytes))
}

fn variable(builder: &mut Builder, initial: Value) -> Value {
    let access = access(builder, builder.function.ty(initial));
    let slot = builder.function.add_slot(access.align, access.align);
    builder.store(slot, initial, access);
    slot
}

/// Hands `call` copies of the `variables` among `args`, so that the originals can stay in registers.
fn with_copies(
    builder: &mut Builder,
    variables: &[(Value, Type)],
    args: &[Value],
    call: impl FnOnce(&mut Builder, &[Value]),
) {
    let copy = |&(original, ty): &(Value, Type)| {
        let value = builder.load(ty, original, access(builder, ty));
        (original, variable(builder, value))
    };
    let copies: FxHashMap<Value, Value> = variables.iter().map(copy).collect();
    call(builder, &args.iter().map(|arg| *copies.get(arg).unwrap_or(arg)).collect::<Vec<_>>());
    for &(original, ty) in variables {
        let value = builder.load(ty, copies[&original], access(builder, ty));
        builder.store(original, value, access(builder, ty));
    }
}

/// The inputs from this one on do not follow from the frame.
const OWN_INPUTS: usize = Input::COMMON.len() - 2;

fn from_frame(frame: &Frame, input: Input) -> Value {
    match input {
        Input::Extent(d) => frame.extent[usize::from(d)],
        Input::Local => frame.local_area,
        Input::ItemArea => frame.item_area,
        Input::Items => frame.items,
        Input::SerialArea => frame.serial_area,
        _ => unreachable!("{input:?} is the region's own"),
    }
}

/// A function of its own, which leaves the registers to the first version. It takes the frame's parameters, the
/// chunk's local ids and the region's own inputs.
fn rest_of_chunk(
    name: String,
    outer: &Outer,
    region: &Region,
    schedule: &Schedule,
    rest: &Version,
    pointer_bytes: u32,
) -> Function {
    let ids = [Type::int(pointer_bytes); 3];
    let params = [&Frame::given(pointer_bytes)[..], &ids, &region.function.params[OWN_INPUTS..]].concat();
    let mut function = Function::define(name, Linkage::Internal, params, Vec::new());
    let params = function.blocks[Function::ENTRY].params.clone();
    let builder = &mut Builder::new(&mut function, Function::ENTRY, pointer_bytes);
    let frame = Frame::new(builder, outer.plan, &params);
    let common = region.inputs[..OWN_INPUTS].iter().map(|&input| from_frame(&frame, input));
    let inputs: Vec<Value> = common.chain(params[8..].iter().copied()).collect();
    let (starts, large, small) =
        ([params[5], params[6], params[7]], schedule.first.geometry.steps(), rest.geometry.steps());
    let ends = [0, 1, 2].map(|d| {
        let end = builder.with_constant(BinaryOp::Add, starts[d], large[d].into());
        builder.binary(BinaryOp::UMin, end, frame.extent[d])
    });
    let mut chunk = Chunk::new(builder, &frame, &inputs, &rest.function);
    let dimensions: Vec<usize> = order(schedule).into_iter().filter(|&d| small[d] < large[d]).collect();
    for_each_chunk(builder, &dimensions, (starts, ends, small), &mut |builder, at| drop(chunk.run(builder, at)));
    builder.terminate(Terminator::Return(Vec::new()));
    finish(&mut function, outer, &frame, &[], pointer_bytes);
    function.inlining = Inlining::Never;
    function
}

/// Makes values of those `variables` that are only loaded and stored.
fn finish(function: &mut Function, outer: &Outer, frame: &Frame, variables: &[(Value, Type)], pointer_bytes: u32) {
    if let Some(offset) = outer.sums {
        sums::defer(function, frame.serial_area, offset, pointer_bytes);
    }
    epicl_passes::remove_dead_code(function);
    if !outer.is_debugged {
        epicl_passes::remove_trivial_params(function);
        epicl_passes::promote_variables(function, variables);
        epicl_passes::remove_dead_code(function);
        straighten(function);
    }
}

/// Removes the jumps and tests that joining functions leaves behind.
pub fn straighten(function: &mut Function) {
    for _ in 0..2 {
        epicl_passes::remove_trivial_params(function);
        epicl_passes::merge_blocks(function);
        epicl_passes::bypass_empty_blocks(function, true);
    }
}

/// The dimensions of the loops, outermost first.
fn order(schedule: &Schedule) -> [usize; 3] {
    let geometry = schedule.first.geometry;
    let (lanes, rows) = (usize::from(geometry.dimension), usize::from(geometry.row_dimension));
    let mut order = [2, 1, 0];
    order.sort_by_key(|&d| if schedule.by_columns { (d == rows, d == lanes) } else { (d == lanes, d == rows) });
    order
}

/// No range is empty. `body` gets the local ids.
fn for_each_chunk(
    builder: &mut Builder,
    dimensions: &[usize],
    (starts, ends, steps): ([Value; 3], [Value; 3], [u32; 3]),
    body: &mut dyn FnMut(&mut Builder, [Value; 3]),
) {
    let Some((&d, inner)) = dimensions.split_first() else { return body(builder, starts) };
    if builder.function.as_const(ends[d]).is_some_and(|end| end <= steps[d].into()) {
        return for_each_chunk(builder, inner, (starts, ends, steps), body);
    }
    builder.do_while(&[starts[d]], 1.0, |builder, carried| {
        let mut at = starts;
        at[d] = carried[0];
        for_each_chunk(builder, inner, (at, ends, steps), body);
        let next = builder.with_constant(BinaryOp::Add, at[d], steps[d].into());
        (builder.compare(Predicate::ULt, next, ends[d]), vec![next])
    });
}

struct Chunk<'a> {
    frame: &'a Frame,
    inputs: &'a [Value],
    function: &'a Function,
    /// What the version's reads of the arguments and the header give, by their results. No store changes those, which
    /// a back end cannot know.
    invariants: FxHashMap<Value, Value>,
}

impl<'a> Chunk<'a> {
    /// The builder is ahead of the loops.
    fn new(builder: &mut Builder, frame: &'a Frame, inputs: &'a [Value], function: &'a Function) -> Self {
        let mut invariants = FxHashMap::default();
        for instruction in edit::instructions(function) {
            let value = match (instruction.op, edit::argument_offset(function, instruction)) {
                (Op::Query(Query::LocalId | Query::GlobalId, _), _) => continue,
                (Op::Query(Query::GroupId, d), _) => frame.group[usize::from(d)],
                (Op::Query(Query::LocalSize, d), _) => frame.size[usize::from(d)],
                (Op::Query(Query::LocalArguments, _), _) => frame.local_arguments,
                (Op::Query(query, d), _) => builder.query(query, d),
                (Op::Load(access), Some(offset)) => {
                    let arguments = builder.query(Query::Arguments, 0);
                    let address = builder.offset(arguments, offset);
                    builder.load(function.ty(instruction.results[0]), address, access)
                }
                _ => continue,
            };
            invariants.insert(instruction.results[0], value);
        }
        Self { frame, inputs, function, invariants }
    }

    fn run(&mut self, builder: &mut Builder, at: [Value; 3]) -> Vec<Value> {
        let results = edit::splice(builder, self.function, self.inputs, |builder, instruction| match instruction.op {
            Op::Query(Query::LocalId, d) => Some(at[usize::from(d)]),
            Op::Query(Query::GlobalId, d) => {
                Some(builder.binary(BinaryOp::Add, self.frame.origin[usize::from(d)], at[usize::from(d)]))
            }
            _ => self.invariants.get(instruction.results.first()?).copied(),
        });
        builder.location = Location::default();
        results
    }
}
