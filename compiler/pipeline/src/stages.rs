//! The order of the stages.

use crate::trace::Trace;
use epicl_abi::{CodegenOptions, Footprint};
use epicl_ir::*;
use epicl_target::Machine;
use epicl_vectorise::{Context, Limits, Stage, Vectoriser, improve, legalise, pipelining};
use epicl_workgroup::{Launch, TooMuchLocalMemory};

/// What each widened candidate goes through.
pub const VECTOR_STAGES: &[Stage] = &[
    ("decide", improve::decide::run),
    ("clean", improve::clean::run),
    ("contiguous", improve::contiguous::run),
    ("offsets", improve::offsets::run),
    ("tables", improve::tables::run),
    ("probe", improve::probe::run),
    ("waterfall", improve::waterfall::run),
    ("broadcast", improve::broadcast::run),
    ("bytes", improve::bytes::run),
    ("carries", improve::carries::run),
    ("exits", improve::exits::run),
    ("clean", improve::clean::run),
    ("sums", improve::sums::run),
    ("narrow", improve::narrow::run),
    ("prefetch", improve::prefetch::run),
    ("expand", legalise::expand::run),
    ("split", legalise::split::run),
    ("clean", improve::clean::run),
    ("reassociate", improve::reassociate::run),
    ("schedule", legalise::schedule::run),
];

/// The scalar passes and every stage that [`lower`] reports, once each.
pub fn stage_names() -> Vec<&'static str> {
    let mut names = [epicl_passes::PASSES, &["launch", "regions", "prepare", "widen"]].concat();
    for &(name, _) in VECTOR_STAGES {
        names.extend((!names.contains(&name)).then_some(name));
    }
    names.extend(["inner-loops", "price", "segments", "streams", "loops", "legal", "pipelining"]);
    names
}

/// A kernel as a back end takes it.
pub struct Lowered {
    /// Its one kernel's function is the entry that `epicl_abi::launch` describes.
    pub module: Module,
    pub footprint: Footprint,
    /// For `EPICL_EXPLAIN`.
    pub explanation: String,
}

/// `module` holds one kernel, isolated and optimised.
pub fn lower(
    mut module: Module,
    machine: Machine,
    options: &CodegenOptions,
    sub_group_size: u32,
    trace: &Trace,
) -> Result<Lowered, TooMuchLocalMemory> {
    let (launch, machine) = (Launch::new(options), fit(machine, &module, options));
    let entry = module.kernels[0].function;
    let group = trace.time("launch", || epicl_workgroup::specialise(&mut module, &machine, &launch, sub_group_size))?;
    trace.check("launch", &module, [&module.functions[entry]]);
    let most_instructions = crate::estimate::most_instructions(&module);
    let plan = trace.time("regions", || epicl_workgroup::split(&module, group, &launch));
    trace.check("regions", &module, plan.regions.iter().map(|region| &region.function));

    let name = module.kernels[0].info.name.clone();
    let vectoriser = Vectoriser::new(module, machine, &plan.group, VECTOR_STAGES, trace);
    let (schedules, mut explanation) = epicl_vectorise::schedule(&vectoriser, &plan.regions, limits(options), &name);
    let mut module = vectoriser.into_module();
    let estimate = crate::estimate::estimate(&module, &machine, &plan, &schedules, &explanation);

    let given_functions = module.functions.len();
    let flushes = machine.vectors_flush_denormals && machine.has_vector_floats;
    let footprint = trace.time("loops", || epicl_workgroup::assemble(&mut module, plan, &schedules, &launch, flushes));
    let mut reached = Reach::of(&module, [module.kernels[0].function]).functions;
    reached.retain(|&id| !module.functions[id].is_declaration());
    if !options.debug {
        let context = Context::new(&machine, &|_, _| None);
        let is_new = |id: &&FuncId| id.index() >= given_functions;
        trace.time("loops", || {
            reached.iter().filter(is_new).for_each(|&id| improve::clean::run(&mut module.functions[id], &context))
        });
    }
    trace.check("loops", &module, reached.iter().map(|&id| &module.functions[id]));
    trace.time("legal", || reached.iter().for_each(|&id| legalise::scalars::run(&mut module.functions[id], &machine)));
    reached.iter().for_each(|&id| epicl_passes::expand_float_sums(&mut module.functions[id], machine.pointer_bytes));
    trace.check("legal", &module, reached.iter().map(|&id| &module.functions[id]));
    for &id in reached.iter().filter(|_| !options.debug) {
        for (place, cycles) in trace.time("pipelining", || pipelining::run(&mut module.functions[id], &machine)) {
            let file = module.files.get(usize::from(place.file)).map_or("", String::as_str);
            explanation += &format!("  {file}:{}: a loop is pipelined, at {cycles} cycles a turn\n", place.line);
        }
    }
    trace.check("pipelining", &module, reached.iter().map(|&id| &module.functions[id]));
    Ok(Lowered { module, footprint: Footprint { estimate, most_instructions, ..footprint }, explanation })
}

/// All of a kernel's floats flush their denormals, or none do. Doubles never may.
fn fit(mut machine: Machine, module: &Module, options: &CodegenOptions) -> Machine {
    let has_doubles =
        || module.functions.values().any(|function| function.values.values().any(|value| value.ty == Type::F64));
    machine.has_vector_floats &= !(machine.vectors_flush_denormals && has_doubles());
    options.width.filter(|&width| width > 1).map_or(machine, |width| machine.with_width(width))
}

fn limits(options: &CodegenOptions) -> Limits {
    let scalar = [
        (options.debug, "it is built with -g"),
        (options.check, "it is checked"),
        (options.width == Some(1), "the width is set to 1"),
    ];
    Limits {
        scalar: scalar.into_iter().find(|&(applies, _)| applies).map(|(_, why)| why),
        forces_lanes: options.width.is_some(),
        longest_row: options.longest_chunk,
        keeps_order: options.debug || options.check,
    }
}
