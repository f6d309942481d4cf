//! The loops around the regions: over a group's work-items, and over the work-groups of a call.
//!
//! Afterwards the module's functions use no query. Its entry has the signature that `epicl_abi::launch` describes.

mod entry;
mod frame;
mod header;
mod items;
mod sums;

use crate::area::Area;
use crate::launch::Launch;
use crate::plan::{Plan, Schedule};
use epicl_abi::Footprint;
use epicl_ir::*;

/// A generous share of the stack for each value, for spills.
const FRAME_BYTES_PER_VALUE: u64 = 8;
/// For saved registers, alignment and the red zone.
const FRAME_BYTES: u64 = 256;

/// `flushes_denormals` makes scalar floats flush as vectors do.
pub fn assemble(
    module: &mut Module,
    mut plan: Plan,
    schedules: &[Schedule],
    launch: &Launch,
    flushes_denormals: bool,
) -> Footprint {
    let sums = plan.group.defers_sums.then(|| plan.serial_area.place(sums::BYTES, 8));
    let outer = frame::Outer { plan: &plan, sums, is_debugged: launch.is_debugged() };
    let regions: Vec<FuncId> = schedules
        .iter()
        .enumerate()
        .map(|(number, schedule)| items::region(module, &outer, number, schedule))
        .collect();
    let entry = entry::build(module, &outer, &regions, flushes_denormals);
    module.kernels[0].function = module.functions.push(entry);
    module.kernels[0].params.clear();

    let reached = Reach::of(module, [module.kernels[0].function]).functions;
    let bodies = || reached.iter().map(|&id| &module.functions[id]).filter(|function| !function.is_declaration());
    let uses_printf = bodies().flat_map(edit::instructions).any(|inst| inst.op == Op::Query(Query::PrintfBuffer, 0));
    let stack_bytes = bodies().map(|function| frame_bytes(function, module.pointer_bytes)).sum();
    header::read_queries(module, &reached);

    let slack = |area: Area| if area.bytes > 0 { u64::from(area.align) } else { 0 };
    let padding = 2 * plan.group.item_padding * plan.item_area.bytes;
    let preferred = |d: usize| schedules.iter().map(|s| preferred_box(s, plan.group.is_free)[d]).max().unwrap_or(1);
    Footprint {
        local_bytes: plan.group.local_bytes,
        scratch_fixed: padding + slack(plan.item_area) + slack(plan.serial_area) + plan.serial_area.bytes,
        scratch_per_item: plan.item_area.bytes,
        stack_bytes,
        free_grouping: plan.group.is_free,
        preferred_multiple: preferred(0),
        preferred_rows: preferred(1),
        uses_printf,
        minds_overlap: plan.group.minds_overlap,
        ..launch.footprint()
    }
}

fn frame_bytes(function: &Function, pointer_bytes: u32) -> u64 {
    let slots: u64 = function.slots.values().map(|slot| u64::from(slot.size) + u64::from(slot.align)).sum();
    let values = function.values.values().filter(|value| matches!(value.def, Def::Inst(_) | Def::Param(_)));
    let spills: u64 = values.map(|value| u64::from(value.ty.bytes(pointer_bytes)).max(FRAME_BYTES_PER_VALUE)).sum();
    slots + spills + FRAME_BYTES
}

/// A multiple of the chunk. Where the caller cuts the range as it likes, it gives the inner loop some length.
fn preferred_box(schedule: &Schedule, is_free: bool) -> [u32; 3] {
    const LONG_RUN: u32 = 512;
    const COLUMN_ROWS: u32 = 32;
    let geometry = schedule.first.geometry;
    let mut size = geometry.steps();
    match (is_free, schedule.by_columns, geometry.dimension) {
        (true, true, _) => size[usize::from(geometry.row_dimension)] = COLUMN_ROWS.max(geometry.rows),
        (true, false, 1) => size[1] = LONG_RUN,
        _ => {}
    }
    size
}
