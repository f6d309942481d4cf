//! The order of the compiler's stages. Everything here but gcc needs a compiler thread's stack.

use crate::error::{CompileError, Damage, ToolchainError};
use crate::gcc::args::{gcc_args, link_flags};
use crate::{Cancellation, Storage, Toolchain, Variables};
use epicl_abi::{CodegenOptions, Footprint, Target};
use epicl_ir::{Kernel, Module, StaticMemory, VariableBlock};
use epicl_pipeline::{Lowered, Machine, Trace};
use std::sync::{Arc, OnceLock};

/// Stands in for what libgcc's members would ask of the C library.
fn libgcc_support(target: Target) -> &'static str {
    match target {
        // Its division would `raise` a signal for a divisor of 0, which generated code never passes.
        Target::Armv7 => {
            "\n__attribute__((visibility(\"hidden\"))) int __aeabi_idiv0(int result) { return result; }\n\
             __attribute__((visibility(\"hidden\"))) long long __aeabi_ldiv0(long long result) { return result; }\n"
        }
        // Its atomics ask whether the processor has LSE. `-mno-outline-atomics` would not suit gcc before 9.4.
        Target::Aarch64 => {
            "\n__attribute__((visibility(\"hidden\"))) unsigned long __getauxval(unsigned long type) { return 0; }\n"
        }
        _ => "",
    }
}

pub(crate) fn front_end(source: &[u8], options: &epicl_clc::Options, target: Target) -> epicl_clc::Compilation {
    let compile = |options: &_, files: &dyn epicl_clc::Files| {
        epicl_clc::compile(source, options, target, files, &epicl_builtins::Library)
    };
    if target.is_cpu() { compile(options, &crate::files::Disk) } else { crate::sdk::with_headers(options, compile) }
}

pub(crate) fn parse(text: &[u8], target: Target) -> Result<Module, Damage> {
    let module: Module = std::str::from_utf8(text)?.parse()?;
    if module.pointer_bytes != target.pointer_bytes() {
        return Err(Damage::PointerWidth);
    }
    epicl_ir::verify(&module)?;
    Ok(module)
}

pub(crate) fn variables(module: &Module) -> Variables {
    let VariableBlock { size, align, bytes, relocations, .. } = VariableBlock::of(module);
    Variables { size, align, bytes, pointers: relocations, pointer_bytes: module.pointer_bytes }
}

pub(crate) fn storage(module: &Module, kernel: &Kernel) -> Storage {
    let memory = StaticMemory::of(module, kernel);
    Storage { local_bytes: memory.local_bytes, private_bytes: memory.private_bytes }
}

pub(crate) fn optimise(
    program: &Module,
    kernel: &str,
    target: Target,
    options: &CodegenOptions,
    trace: Option<&Trace>,
) -> Result<Module, CompileError> {
    let mut module = epicl_passes::isolate(program, kernel, target);
    if module.kernels.is_empty() {
        return Err(Damage::NoKernel.into());
    }
    if options.check {
        epicl_passes::declare_check_runtime(&mut module);
    }
    epicl_builtins::link(&mut module, target)?;
    match trace {
        Some(trace) => epicl_passes::optimise_watched(&mut module, target, options, &|pass, time, module, function| {
            trace.after_pass(pass, time, module, function)
        }),
        None => epicl_passes::optimise(&mut module, target, options),
    }?;
    Ok(module)
}

pub(crate) struct Emitted {
    pub c: String,
    /// The same code as units that can be compiled side by side, if that is worth it.
    pub parts: Vec<String>,
    /// What gcc needs to compile `c` for the target.
    pub flags: Vec<&'static str>,
    pub footprint: Footprint,
    /// For `EPICL_EXPLAIN`.
    pub explanation: String,
}

/// So many `processors` are there to compile it.
pub(crate) fn emit(
    mut module: Module,
    target: Target,
    options: &CodegenOptions,
    processors: usize,
    trace: &Trace,
) -> Result<Emitted, CompileError> {
    let support =
        (!target.is_cpu()).then(|| trace.time("epiphany", || epicl_lower_epiphany::lower(&mut module, options)));
    if options.debug && target.is_cpu() {
        epicl_passes::run_on_fibres(&mut module);
    }
    let (symbols, sub_group_size) =
        (epicl_backend_c::Symbols::of(options), module.kernels[0].info.sub_group_size(target));
    let Lowered { module, mut footprint, mut explanation } =
        epicl_pipeline::lower(module, Machine::of(target), options, sub_group_size, trace)?;
    let mut c = trace.time("c", || epicl_backend_c::print(&module, target, symbols))?;
    if let Some(support) = support {
        c += &support.c;
        explanation += &support.explanation;
        footprint.minds_overlap |= support.minds_overlap;
    }
    c += libgcc_support(target);
    let can_be_cut = target.is_cpu() && symbols == epicl_backend_c::Symbols::None;
    let groups = crate::parts::balanced(&module, if can_be_cut { processors } else { 1 });
    let parts = groups.iter().map(|functions| epicl_backend_c::print_part(&module, target, functions));
    let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
    parts.iter_mut().take(1).for_each(|first| *first += libgcc_support(target));
    Ok(Emitted { c, parts, flags: epicl_backend_c::gcc_flags(target, symbols), footprint, explanation })
}

/// Compiles and links.
pub(crate) fn object(
    gcc: &Toolchain,
    emitted: &Emitted,
    target: Target,
    cancellation: &Arc<Cancellation>,
) -> Result<Vec<u8>, ToolchainError> {
    let Emitted { c, parts, flags, .. } = emitted;
    if parts.is_empty() {
        return gcc.run_unless(cancellation, &gcc_args(flags, target, link_flags(target)), c.as_bytes(), &[]);
    }
    let (args, objects) = (gcc_args(flags, target, &["-c"]), Vec::from_iter(parts.iter().map(|_| OnceLock::new())));
    crate::in_parallel(parts.len(), |index| {
        objects[index].get_or_init(|| gcc.run_unless(&cancellation.child(), &args, parts[index].as_bytes(), &[]));
    });
    let objects = objects.into_iter().filter_map(OnceLock::into_inner).collect::<Result<Vec<_>, _>>()?;
    gcc.run_unless(cancellation, &[flags, link_flags(target)].concat(), &[], &objects)
}

pub(crate) fn assembly(gcc: &Toolchain, emitted: &Emitted, target: Target) -> Result<String, ToolchainError> {
    let assembly = gcc.run(&gcc_args(&emitted.flags, target, &["-S"]), emitted.c.as_bytes())?;
    Ok(String::from_utf8_lossy(&assembly).into_owned())
}
