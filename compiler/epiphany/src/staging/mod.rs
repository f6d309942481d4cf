//! Lets the device serve a kernel's accesses from SRAM.
//!
//! The analysis describes each address as a function of the launch. The code then takes every base and long stride
//! from a parameter. Where the device has copied a box of a buffer to SRAM it sets these to lead there, and elsewhere
//! to DRAM, so the same code serves both and everything is decided at the launch.

mod cover;
mod expression;
mod linear;
mod rewrite;
mod streams;
mod traffic;

pub use expression::{Expression, Fact, Interval, Scope, Varies};
pub use traffic::*;

use crate::natives;
use crate::origins::{Bases, Origins, may_be_buffer};
use epicl_abi::ArgKind;
use epicl_ir::*;
use linear::Linear;
use std::fmt::Write;
use streams::{Site, Sorter};

/// The code of a larger kernel leaves no room in SRAM.
const MOST_INSTRUCTIONS: usize = 4000;

/// Why no access of a kernel is staged.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Unstaged {
    #[error("it is built for debugging or checking")]
    Debugged,
    #[error("it uses the DMA channels itself, by asynchronous copies or the eSDK")]
    UsesChannels,
    #[error("it calls printf")]
    Prints,
    #[error("it is too large")]
    TooLarge,
}

fn operations(module: &Module) -> impl Iterator<Item = Op> {
    let defined = module.functions.values().filter(|function| !function.is_declaration());
    defined
        .flat_map(|function| Cfg::of(function).order.into_iter().flat_map(|block| function.block_insts(block)))
        .map(|inst| inst.op)
}

/// Whether the source can tell its work-groups.
pub fn observes_groups(module: &Module) -> bool {
    use Query::*;
    let observes = |op: Op| {
        op.is_convergent()
            || matches!(
                op,
                Op::Query(LocalId | GroupId | LocalSize | EnqueuedLocalSize | NumGroups | LocalArguments, _)
            )
    };
    module.globals.values().any(|global| global.space == AddressSpace::Local) || operations(module).any(observes)
}

/// Whether a work-item may learn of what other cores store during the launch.
pub fn synchronises(module: &Module) -> bool {
    operations(module).any(|op| match op {
        Op::Atomic(_, space) => may_be_buffer(space),
        Op::Load(access) | Op::Store(access) => access.volatile && may_be_buffer(access.space),
        Op::Call(id) => module.functions[id].is_declaration() && !natives::is_neutral(&module.functions[id]),
        _ => op == Op::Fence,
    })
}

/// The outermost loop that counts upwards by a known test and moves the most loads.
fn strip_loop(function: &Function, linear: &Linear, traffic: &Traffic, has_barriers: bool) -> Option<u8> {
    let suits = |&number: &u8| {
        let traffic::Loop { parent: None, test: Some(test) } = &traffic.loops[usize::from(number)] else {
            return false;
        };
        let header = linear.nest.all[linear.ids[usize::from(number)]].header;
        // Beside the kernel's own barriers, all work-items have to reach the new one together.
        let Varies { global, local, .. } = test.distance.varies();
        let is_passed_by_all =
            linear.cfg.order.iter().all(|&block| {
                function.successors(block).next().is_some() || linear.dominators.dominates(header, block)
            });
        linear.rising[usize::from(number)].is_some()
            && function.block_insts(header).all(|inst| inst.op.is_pure())
            && (!has_barriers || global | local == 0 && is_passed_by_all)
    };
    let loads = |&number: &u8| {
        let moved =
            traffic.streams.iter().filter(|it| it.direction == Direction::Load && it.varies().loops >> number & 1 != 0);
        moved.flat_map(|stream| &stream.places).map(|place| place.accesses.len()).sum::<usize>()
    };
    (0..traffic.loops.len() as u8).filter(suits).max_by_key(loads).filter(|number| loads(number) > 0)
}

fn explain(text: &mut String, module: &Module, traffic: &Traffic, sites: &[Site]) {
    let kernel = &module.kernels[0];
    for site in sites {
        let location = module.functions[kernel.function].insts[site.inst].location;
        let file = module.files.get(usize::from(location.file)).map_or("", String::as_str);
        let access = if site.is_store { "store" } else { "load" };
        let buffer = site.form.buffer.map(|index| format!(" of {}", crate::argument_name(&kernel.info, index)));
        let served = match site.home {
            Ok((stream, _)) if traffic.streams[stream].varies().data => {
                "may be served from SRAM, but its address depends on data".into()
            }
            Ok(_) => "may be served from SRAM".into(),
            Err(refusal) => format!("goes to DRAM, because {refusal}"),
        };
        let line = format!("{file}:{}: note: a {access}{} {served}\n", location.line, buffer.unwrap_or_default());
        if !text.ends_with(&line) {
            _ = write!(text, "{line}");
        }
    }
}

/// With `wants_strips`, the code stops between the strips of a loop if it has a fitting one.
pub(crate) fn lower(module: &mut Module, wants_strips: bool, explanation: &mut String) -> Result<Traffic, Unstaged> {
    if natives::uses(module, "epicl_dma_") || natives::uses(module, "epicl_sdk_") {
        return Err(Unstaged::UsesChannels);
    }
    if operations(module).any(|op| op == Op::Query(Query::PrintfBuffer, 0)) {
        return Err(Unstaged::Prints);
    }
    let Kernel { function: id, ref info, .. } = module.kernels[0];
    let function = &module.functions[id];
    let linear = (operations(module).count() <= MOST_INSTRUCTIONS).then(|| Linear::of(function, info));
    let (linear, origins) = (linear.flatten().ok_or(Unstaged::TooLarge)?, Origins::of(module, None));
    let synchronises = synchronises(module);
    let sorter =
        Sorter::sort(function, &linear, &origins, streams::sites(function, info, &linear, &origins), synchronises);
    let buffers = info.args.iter().filter(|arg| matches!(arg.kind, ArgKind::Global | ArgKind::Constant));
    let mut traffic = Traffic {
        loops: linear.loops.clone(),
        work: sorter.work(),
        streams: sorter.streams,
        is_free: !observes_groups(module),
        synchronises,
        parameters_offset: info.args_bytes().next_multiple_of(8),
        parameters: sorter.parameters,
        inputs: buffers.map(|arg| arg.offset..arg.offset + arg.size).chain(linear.inputs.clone()).collect(),
        ..Traffic::default()
    };
    let (sites, has_barriers) = (sorter.sites, operations(module).any(|op| op == Op::Barrier));
    traffic.strip_loop = strip_loop(function, &linear, &traffic, has_barriers).filter(|_| !synchronises);
    let shapes = linear.ids.iter().zip(&linear.rising).map(|(&id, &rising)| {
        let epicl_ir::Loop { header, ref latches, .. } = linear.nest.all[id];
        rewrite::Shape { header, latches: latches.clone(), rising }
    });
    let shapes: Vec<_> = shapes.collect();
    if let Some(number) = traffic.strip_loop {
        traffic.has_strips = wants_strips;
        traffic.kept_bytes = 4 * function.blocks[shapes[usize::from(number)].header].params.len() as u32;
    }
    explain(explanation, module, &traffic, &sites);
    if !traffic.streams.is_empty() {
        let advance = traffic.has_strips.then(|| natives::call(module, "epicl_stage_advance", &[Type::I32], &[]));
        rewrite::rewrite(&mut module.functions[id], &traffic, &shapes, &sites, advance);
        epicl_passes::simplify(module, id);
    }
    Ok(traffic)
}

/// What a strip's box holds changes, even where its buffer is constant.
pub(crate) fn mark_changing_loads(module: &mut Module, traffic: &Traffic) {
    let (origins, entry) = (Origins::of(module, Some(traffic)), module.kernels[0].function);
    for instruction in module.functions[entry].insts.values_mut().filter(|_| traffic.has_strips) {
        let is_of_buffer = origins.touched(instruction).read != crate::Arguments::NONE;
        if let Op::Load(from) | Op::Copy { from, .. } = &mut instruction.op
            && is_of_buffer
            && from.space == AddressSpace::Constant
        {
            from.space = AddressSpace::Global;
        }
    }
}

impl Bases for Traffic {
    fn argument_at(&self, function: &Function, address: Value) -> Option<usize> {
        let parameter = rewrite::parameter_at(function, self, address)?;
        Some(
            self.streams.iter().find(|stream| stream.places.iter().any(|place| place.parameter == parameter))?.argument,
        )
    }
}
