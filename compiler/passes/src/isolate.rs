//! Cuts one kernel out of a program.

use epicl_abi::Target;
use epicl_ir::*;

/// A module of what `kernel` reaches. Its one kernel has an entry without parameters, and the program's variables are
/// offsets from `Query::Variables`. It has no kernel if the program has none of that name.
pub fn isolate(program: &Module, kernel: &str, target: Target) -> Module {
    let mut module = Module::new(target.pointer_bytes());
    let Some(kernel) = program.kernel(kernel) else { return module };
    module.files.clone_from(&program.files);
    let reach = Reach::of(program, [kernel.function]);
    let variables = VariableBlock::layout(program);
    let placed = |(id, global): (GlobalId, &Global)| {
        Some(PlacedVariable { offset: variables.offsets[id]?, name: global.name.clone(), size: global.size })
    };
    module.placed_variables = program.globals.iter().filter_map(placed).collect();
    module.placed_variables.sort_by_key(|variable| variable.offset);
    let (mut functions, mut globals) = (program.functions.table(FuncId(0)), program.globals.table(GlobalId(0)));
    for &(id, _) in reach.globals.iter().filter(|&&(id, _)| variables.offsets[id].is_none()) {
        globals[id] = module.globals.push(program.globals[id].clone());
    }
    for relocation in module.globals.values_mut().flat_map(|global| &mut global.relocations) {
        relocation.target = globals[relocation.target];
    }
    for &id in &reach.functions {
        functions[id] = module.functions.push(program.functions[id].clone());
    }
    for function in module.functions.values_mut() {
        address_variables(function, &variables, module.pointer_bytes);
        crate::compact(function);
        function.map_symbols(|callee| functions[callee], |global| globals[global]);
    }
    let entry = entry(&program.functions[kernel.function], functions[kernel.function], kernel, module.pointer_bytes);
    let function = module.functions.push(entry);
    module.kernels.push(Kernel { function, params: Vec::new(), info: kernel.info.clone() });
    crate::trap::propagate_traps(&mut module);
    module
}

/// Leaves what the first kernel reaches. Its functions are compact.
pub fn drop_unreached(module: &mut Module) {
    let reach = Reach::of(module, [module.kernels[0].function]);
    let (mut old_functions, old_globals) = (std::mem::take(&mut module.functions), std::mem::take(&mut module.globals));
    let (mut functions, mut globals) = (old_functions.table(FuncId(0)), old_globals.table(GlobalId(0)));
    reach.globals.iter().for_each(|&(id, _)| globals[id] = module.globals.push(old_globals[id].clone()));
    for relocation in module.globals.values_mut().flat_map(|global| &mut global.relocations) {
        relocation.target = globals[relocation.target];
    }
    for id in reach.functions {
        let mut function = std::mem::take(&mut old_functions[id]);
        function.map_symbols(|callee| functions[callee], |global| globals[global]);
        functions[id] = module.functions.push(function);
    }
    module.kernels.truncate(1);
    module.kernels[0].function = functions[module.kernels[0].function];
}

fn address_variables(function: &mut Function, variables: &VariableBlock, pointer_bytes: u32) {
    let offset_of = |(value, data): (Value, &ValueData)| match data.def {
        Def::Global(global) => Some((value, variables.offsets[global]?)),
        _ => None,
    };
    let members: Vec<_> = function.values.iter().filter_map(offset_of).collect();
    if members.is_empty() || function.is_declaration() {
        return;
    }
    let mut addresses = function.values.table(None);
    let body = std::mem::take(&mut function.blocks[Function::ENTRY].insts);
    let mut builder = Builder::new(function, Function::ENTRY, pointer_bytes);
    let base = builder.query(Query::Variables, 0);
    for (value, offset) in members {
        let offset = builder.size(offset);
        addresses[value] = Some(builder.ptr_add(base, offset));
    }
    function.blocks[Function::ENTRY].insts.extend(body);
    for block in function.blocks.ids() {
        function.map_uses(block, |value| addresses.get(value).copied().flatten().unwrap_or(value));
    }
}

fn entry(body: &Function, body_id: FuncId, kernel: &Kernel, pointer_bytes: u32) -> Function {
    let mut entry = Function::define(kernel.info.name.clone(), Linkage::Internal, Vec::new(), Vec::new());
    entry.location = body.location;
    let mut builder = Builder::new(&mut entry, Function::ENTRY, pointer_bytes);
    builder.location = body.location;
    let arguments = builder.query(Query::Arguments, 0);
    let load = |builder: &mut Builder, ty: Type, offset: u32| {
        let address = builder.offset(arguments, offset.into());
        let align = crate::address::common_alignment(ty.bytes(pointer_bytes), offset.into());
        builder.load(ty, address, Access::new(AddressSpace::Constant, align))
    };
    let mut args = Vec::new();
    for (&source, &ty) in kernel.params.iter().zip(&body.params) {
        args.push(match source {
            ParamSource::Load(offset) => load(&mut builder, ty, offset),
            ParamSource::Address(offset) => builder.offset(arguments, offset.into()),
            ParamSource::Local(offset) => {
                let offset = load(&mut builder, Type::int(pointer_bytes), offset);
                let base = builder.query(Query::LocalArguments, 0);
                builder.ptr_add(base, offset)
            }
        });
    }
    builder.push(Op::Call(body_id), &args, &[]);
    builder.terminate(Terminator::Return(Vec::new()));
    entry
}
