//! Runs each work-item of a debugged kernel on a stack of its own.
//!
//! A barrier is then a call that returns when the others have caught up, so a debugger steps over it like any other,
//! and a backtrace ends with the kernel. The new entry only resumes the fibres, with a real barrier between rounds.

use crate::address;
use crate::edit::Replacements;
use epicl_abi::launch::fibre;
use epicl_ir::*;

/// For the application's signal handlers, and for the functions that a debugger calls.
const HEADROOM: u64 = 48 << 10;
/// Unoptimised code may spill every value.
const BYTES_PER_VALUE: u64 = 8;

/// What only the entry can know. A fibre finds each in a word after its state.
#[derive(Clone, Copy, PartialEq)]
enum Input {
    Query(Query, u8),
    Local(GlobalId),
}

/// Takes an optimised kernel. Leaves one alone whose sub-groups run in lockstep, or which asks where a pointer leads.
pub fn run_on_fibres(module: &mut Module) {
    let (entry, pointer_bytes) = (module.kernels[0].function, module.pointer_bytes);
    let needs_group = |op: Op| (op.is_convergent() && op != Op::Barrier) || matches!(op, Op::InSpace(_));
    let Ok(stack_bytes) = u32::try_from(stack_bytes(module)) else { return };
    if module.functions[entry].insts.values().any(|inst| needs_group(inst.op)) {
        return;
    }
    let mut body = std::mem::take(&mut module.functions[entry]);
    let (name, has_barriers) = (body.name.clone(), body.insts.values().any(|inst| inst.op == Op::Barrier));
    let mut start = Function::define(fibre::START, Linkage::Internal, vec![Type::Ptr], Vec::new());
    let (state, mut inputs) = (start.blocks[Function::ENTRY].params[0], Vec::new());
    let builder = &mut Builder::new(&mut start, Function::ENTRY, pointer_bytes);
    let own_state = add_param(&mut body, Type::Ptr);
    let args = [vec![state], pass_arguments(&mut body, builder)].concat();
    let pause = module.functions.push(Function::declare(fibre::PAUSE, Linkage::Native, vec![Type::Ptr], Vec::new()));
    read_inputs(&mut body, own_state, pause, &mut inputs, module);
    body.inlining = Inlining::Never;
    builder.push(Op::Call(module.functions.push(body)), &args, &[]);
    builder.terminate(Terminator::Return(Vec::new()));
    read_inputs(&mut start, state, pause, &mut inputs, module);
    start.inlining = Inlining::Never;
    let start = module.functions.push(start);
    module.functions[entry] = scheduler(name, start, &inputs, stack_bytes, has_barriers, pointer_bytes);
}

fn stack_bytes(module: &Module) -> u64 {
    let variable = |slot: &SlotData| match slot.variable.as_deref() {
        // The back end declares it with the size of what it refers to.
        Some(Variable { ty: SourceType::Reference(_, bytes), .. }) => u64::from(*bytes) + u64::from(fibre::ALIGNMENT),
        _ => u64::from(slot.size) + u64::from(slot.align),
    };
    let frame = |function: &Function| {
        function.slots.values().map(variable).sum::<u64>() + BYTES_PER_VALUE * function.values.len() as u64
    };
    (module.functions.values().map(frame).sum::<u64>() + HEADROOM).next_multiple_of(fibre::ALIGNMENT.into())
}

fn add_param(function: &mut Function, ty: Type) -> Value {
    function.params.push(ty);
    function.add_param(Function::ENTRY, ty)
}

/// Makes parameters of the kernel's arguments, which `caller` loads. Gives their values there.
fn pass_arguments(body: &mut Function, caller: &mut Builder) -> Vec<Value> {
    fn load(body: &Function, caller: &mut Builder, value: Value) -> Option<Value> {
        match body.producer(value)? {
            Instruction { op: Op::Load(access), args, .. } => {
                let (base, offset) = address::split_constant(body, args[0]);
                let arguments = address::is_arguments(body, base).then(|| caller.query(Query::Arguments, 0))?;
                let place = caller.offset(arguments, offset as u64);
                Some(caller.load(body.ty(value), place, *access))
            }
            Instruction { op: Op::PtrAdd, args, .. }
                if body.producer(args[0])?.op == Op::Query(Query::LocalArguments, 0) =>
            {
                let (offset, base) = (load(body, caller, args[1])?, caller.query(Query::LocalArguments, 0));
                Some(caller.ptr_add(base, offset))
            }
            _ => None,
        }
    }
    let stores = body.block_insts(Function::ENTRY).filter(|inst| matches!(inst.op, Op::Store(_)));
    let stored: Vec<_> =
        stores.filter(|inst| matches!(body.def(inst.args[0]), Def::Slot(_))).map(|inst| inst.args[1]).collect();
    let (mut args, mut replacements) = (Vec::new(), Replacements::default());
    for value in stored {
        if let Some(arg) = (!replacements.contains(value)).then(|| load(body, caller, value)).flatten() {
            args.push(arg);
            replacements.insert(value, add_param(body, body.ty(value)));
        }
    }
    replacements.apply(body);
    crate::dead::remove_dead_code(body);
    args
}

fn input_address(builder: &mut Builder, state: Value, index: usize) -> Value {
    builder.offset(state, u64::from(fibre::STATE_BYTES) + 8 * index as u64)
}

/// Also turns barriers into pauses.
fn read_inputs(function: &mut Function, state: Value, pause: FuncId, inputs: &mut Vec<Input>, module: &Module) {
    use Query::*;
    let locals = References::of(function).globals.into_iter().map(|(id, _)| id);
    let locals: Vec<_> = locals.filter(|&id| module.globals[id].space == AddressSpace::Local).collect();
    let mut wanted: Vec<_> =
        locals.into_iter().map(|id| (function.intern(Type::Ptr, Def::Global(id)), Input::Local(id))).collect();
    for block in Cfg::of(function).order {
        let insts = &mut function.insts;
        function.blocks[block].insts.retain(|&inst| match insts[inst].op {
            Op::Query(query @ (GlobalId | LocalId | GroupId | LocalSize | LocalArguments), dimension) => {
                wanted.push((insts[inst].results[0], Input::Query(query, dimension)));
                false
            }
            Op::Barrier => {
                (insts[inst].op, insts[inst].args) = (Op::Call(pause), [state][..].into());
                true
            }
            _ => true,
        });
    }
    let (rest, location) = (std::mem::take(&mut function.blocks[Function::ENTRY].insts), function.location);
    let mut replacements = Replacements::default();
    let builder = &mut Builder::new(function, Function::ENTRY, module.pointer_bytes);
    builder.location = location;
    for (value, input) in wanted {
        let index = inputs.iter().position(|&known| known == input).unwrap_or_else(|| {
            inputs.push(input);
            inputs.len() - 1
        });
        let address = input_address(builder, state, index);
        replacements
            .insert(value, builder.load(builder.function.ty(value), address, Access::new(AddressSpace::Private, 8)));
    }
    function.blocks[Function::ENTRY].insts.extend(rest);
    replacements.apply(function);
}

fn scheduler(
    name: String,
    start: FuncId,
    inputs: &[Input],
    stack_bytes: u32,
    has_barriers: bool,
    pointer_bytes: u32,
) -> Function {
    let mut function = Function::define(name, Linkage::Internal, Vec::new(), Vec::new());
    let bytes =
        (fibre::STATE_BYTES + 8 * inputs.len() as u32).next_multiple_of(fibre::ALIGNMENT).saturating_add(stack_bytes);
    let state = function.add_slot(bytes, fibre::ALIGNMENT);
    let (builder, word) =
        (&mut Builder::new(&mut function, Function::ENTRY, pointer_bytes), Access::new(AddressSpace::Private, 8));
    for (index, &input) in inputs.iter().enumerate() {
        let value = match input {
            Input::Query(query, dimension) => builder.query(query, dimension),
            Input::Local(id) => builder.function.intern(Type::Ptr, Def::Global(id)),
        };
        let address = input_address(builder, state, index);
        builder.store(address, value, word);
    }
    let (top, zero) = (builder.offset(state, bytes.into()), builder.size(0));
    let paused = builder.offset(state, pointer_bytes.into());
    builder.store(state, top, word);
    builder.store(paused, zero, Access::new(AddressSpace::Private, pointer_bytes));
    let [round, wait, end] = [(); 3].map(|()| builder.function.add_block());
    builder.terminate(Terminator::Jump(round.into()));
    builder.block = round;
    builder.push(Op::Call(start), &[state], &[]);
    let flag = builder.load(Type::int(pointer_bytes), paused, Access::new(AddressSpace::Private, pointer_bytes));
    let is_paused = builder.compare(Predicate::Ne, flag, zero);
    builder.terminate(match has_barriers {
        true => Terminator::Branch(is_paused, [wait.into(), end.into()]),
        false => Terminator::Jump(end.into()),
    });
    builder.block = wait;
    builder.push(Op::Barrier, &[], &[]);
    builder.terminate(Terminator::Jump(round.into()));
    builder.block = end;
    builder.terminate(Terminator::Return(Vec::new()));
    crate::compact(&mut function);
    function
}
