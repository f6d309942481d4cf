//! The entry function: the loop over work-groups, the jumps between regions, and the loops over work-items.

use crate::body::{Body, Mask};
use crate::unit::Unit;
use crate::{list, scalar};
use epicl_abi::launch::{ALIGNMENT, ENTRY_SYMBOL, field};
use epicl_ir::Type;
use epicl_workgroup::{ITEM_PADDING, Input, Region, Version};

pub fn write(code: &mut String, unit: &mut Unit) {
    let plan = unit.plan;
    let mut regions = String::new();
    for (number, region) in plan.regions.iter().enumerate() {
        write_region(&mut regions, unit, number, region);
    }

    put!(code, "__attribute__((visibility(\"default\")))");
    put!(code, "void {ENTRY_SYMBOL}(ptr launch, ptr local, ptr scratch, usize first_group, usize group_count) {{");
    for &(offset, ty) in &unit.arguments {
        let address = format!("launch + {}", u64::from(field::ARGUMENTS) + offset);
        let place = scalar::place(ty, 1 << offset.trailing_zeros().min(3), false, &address, plan.module.pointer_bytes);
        put!(code, "const {} {} = {place};", scalar::type_name(ty), argument(offset, ty));
    }
    let bound_size = plan.footprint.local_size.filter(|_| !plan.footprint.free_grouping);
    for d in 0..3 {
        let read = |start: u32| format!("*(usize *)(launch + {})", start + 8 * d);
        let enqueued = bound_size.map_or(read(field::LOCAL_SIZE), |size| size[d as usize].to_string());
        put!(code, "const usize groups{d} = {}, enqueued{d} = {enqueued};", read(field::GROUPS));
        put!(code, "const usize global{d} = {}, offset{d} = {};", read(field::GLOBAL_SIZE), read(field::GLOBAL_OFFSET));
    }
    place_areas(code, unit);
    put!(code, "usize group0 = first_group, group1 = 0, group2 = 0;");
    put!(code, "if (group0 >= groups0) {{ group1 = group0 / groups0; group0 -= group1 * groups0; }}");
    put!(code, "if (group1 >= groups1) {{ group2 = group1 / groups1; group1 -= group2 * groups1; }}");
    put!(code, "for (; group_count; group_count--) {{");
    for d in 0..3 {
        let left = format!("global{d} - group{d} * enqueued{d}");
        let size = if bound_size.is_some() {
            format!("enqueued{d}")
        } else {
            format!("{left} < enqueued{d} ? {left} : enqueued{d}")
        };
        put!(code, "const usize origin{d} = offset{d} + group{d} * enqueued{d}, size{d} = {size};");
    }
    let extents = if plan.linear { ["size0 * size1 * size2", "1", "1"] } else { ["size0", "size1", "size2"] };
    put!(code, "const usize {};", list(0..3, ", ", |d| format!("extent{d} = {}", extents[d])));
    put!(code, "u32 next_region = 0;");
    for (index, &ty) in plan.state.iter().enumerate() {
        put!(code, "{} state{index} = 0, next_state{index} = 0;", scalar::type_name(ty));
    }
    if plan.waiting.is_some() {
        put!(code, "u32 last_region = 0;");
    }
    *code += &regions;
    put!(code, "region{}:", plan.regions.len());
    put!(code, "if (++group0 == groups0) {{ group0 = 0; if (++group1 == groups1) {{ group1 = 0; group2++; }} }}");
    put!(code, "}}\n}}");
}

pub fn argument(offset: u64, ty: Type) -> String {
    format!("argument{offset}_{}", ty.name())
}

fn place_areas(code: &mut String, unit: &Unit) {
    let plan = unit.plan;
    let aligned = |address: &str, align: u32| format!("{address} + (-(usize)({address}) & {})", align.max(1) - 1);
    let from_start = |name: &str, align| if align > ALIGNMENT { aligned(name, align) } else { name.into() };
    let items = "enqueued0 * enqueued1 * enqueued2";
    let padded = if unit.target.is_cpu() {
        format!("({items} + 2 * {ITEM_PADDING} - 1) & -{ITEM_PADDING}")
    } else {
        items.into()
    };
    put!(code, "const usize items = {padded};");
    put!(code, "const ptr local_area = {};", from_start("local", plan.local.align));
    put!(code, "const ptr item_area = {};", from_start("scratch", plan.item_area.align));
    put!(code, "const ptr item_area_end = item_area + items * {};", plan.item_area.bytes);
    put!(code, "const ptr lane_area = {};", aligned("item_area_end", plan.lane_area.align));
    if let Some(offset) = plan.waiting {
        put!(code, "u32 *const waiting = (u32 *)(item_area + items * {offset});");
    }
}

fn write_region<'a>(code: &mut String, unit: &mut Unit<'a>, number: usize, region: &'a Region) {
    let written = || {
        region.inputs.iter().filter_map(|input| if let Input::NextState(index) = input { Some(index) } else { None })
    };
    put!(code, "region{number}: {{");
    written().for_each(|index| put!(code, "next_state{index} = state{index};"));
    if region.once {
        put!(code, "const usize id0 = 0, id1 = 0, id2 = 0;");
        write_version(code, unit, number, region, &region.first, None);
    } else {
        write_item_loops(code, unit, number, region);
    }
    written().for_each(|index| put!(code, "state{index} = next_state{index};"));
    put!(code, "}}");
    if unit.plan.waiting.is_some() {
        // The earliest region goes first, so that work-items that skipped a barrier wait for the others.
        put!(code, "goto schedule;");
        if number == 0 {
            put!(code, "schedule: next_region = last_region = waiting[0];");
            put!(
                code,
                "{{ u32 differs = 0; for (usize item = 0; item < extent0 * extent1 * extent2; item++) differs |= waiting[item] ^ next_region;"
            );
            put!(code, "if (differs) for (usize item = 0; item < extent0 * extent1 * extent2; item++) {{");
            put!(code, "if (waiting[item] < next_region) next_region = waiting[item];");
            put!(code, "if (waiting[item] > last_region) last_region = waiting[item]; }} }}");
            jump_to_next(code, &(1..=unit.plan.regions.len() as u32).collect::<Vec<_>>());
        }
    } else {
        jump_to_next(code, &region.successors);
    }
}

fn jump_to_next(code: &mut String, successors: &[u32]) {
    let Some((last, others)) = successors.split_last() else { return };
    others.iter().for_each(|next| put!(code, "if (next_region == {next}) goto region{next};"));
    put!(code, "goto region{last};");
}

fn write_item_loops<'a>(code: &mut String, unit: &mut Unit<'a>, number: usize, region: &'a Region) {
    let steps = region.first.geometry.steps();
    let (lanes, rows) =
        (usize::from(region.first.geometry.dimension), usize::from(region.first.geometry.row_dimension));
    let mut order = [2, 1, 0];
    order.sort_by_key(|&d| if region.first.by_columns { (d == rows, d == lanes) } else { (d == lanes, d == rows) });
    for d in order {
        put!(code, "for (usize at{d} = 0; at{d} < extent{d}; at{d} += {})", steps[d]);
    }
    put!(code, "{{");
    let Some(rest) = &region.rest else {
        put!(code, "const usize id0 = at0, id1 = at1, id2 = at2;");
        write_version(code, unit, number, region, &region.first, None);
        return put!(code, "}}");
    };
    let mut whole: Vec<String> =
        (0..3).filter(|&d| steps[d] > 1).map(|d| format!("at{d} + {} <= extent{d}", steps[d])).collect();
    whole.extend(unit.plan.waiting.map(|_| "next_region == last_region".into()));
    let give_up = format!("rest{number}");
    put!(code, "if (LIKELY({})) {{\nconst usize id0 = at0, id1 = at1, id2 = at2;", whole.join(" && "));
    write_version(code, unit, number, region, &region.first, Some(&give_up));
    put!(code, "continue;\n}}\n{give_up}:;");
    let small_steps = rest.geometry.steps();
    let (same, smaller): (Vec<usize>, Vec<usize>) = (0..3).rev().partition(|&d| steps[d] == small_steps[d]);
    same.iter().for_each(|d| put!(code, "const usize id{d} = at{d};"));
    for d in smaller {
        put!(
            code,
            "for (usize id{d} = at{d}; id{d} < at{d} + {} && id{d} < extent{d}; id{d} += {})",
            steps[d],
            small_steps[d]
        );
    }
    put!(code, "{{");
    write_version(code, unit, number, region, rest, None);
    put!(code, "}}\n}}");
}

/// Runs the chunk that begins at `id0`, `id1` and `id2`.
fn write_version<'a>(
    code: &mut String,
    unit: &mut Unit<'a>,
    number: usize,
    region: &'a Region,
    version: &'a Version,
    give_up: Option<&str>,
) {
    // Before the first region no work-item waits anywhere, and a version that may give up runs only when all agree.
    let waits_here = (unit.plan.waiting.is_some() && number > 0 && give_up.is_none()).then_some(number);
    let mut body = Body::new(unit, &version.function, Some(version));
    body.give_up = give_up.unwrap_or_default().into();
    put!(body.text, "const usize item = (id2 * extent1 + id1) * extent0 + id0;");
    body.receive(&region.inputs);
    let leave = body.end_label();
    if version.masked {
        let (simd, d) = (body.simd, version.geometry.dimension);
        body.mask = body.new_mask("present".into());
        put!(body.text, "const u32 left = extent{d} - id{d};");
        for part in 0..version.geometry.vectors {
            let lanes = simd.counting(Type::I32, part * simd.width, 1);
            let present = simd.compare(epicl_ir::Predicate::SLt, Type::I32, &lanes, &simd.splat(Type::I32, "left"));
            put!(body.text, "present_{part} = {present};");
            if let Some(number) = waits_here {
                // The array is padded, so whole vectors can be read.
                let waiting = simd.place(Type::I32, &format!("waiting + item + {}", part * simd.width));
                let here = simd.splat(Type::I32, &number.to_string());
                put!(
                    body.text,
                    "present_{part} &= {};",
                    simd.compare(epicl_ir::Predicate::Eq, Type::I32, &waiting, &here)
                );
            }
        }
        if waits_here.is_some() {
            let any = body.any(&Mask::Named("present".into()));
            put!(body.text, "if (!{any}) goto {leave};");
        }
    } else if let Some(number) = waits_here {
        put!(body.text, "if (waiting[item] != {number}) goto {leave};");
    }
    put!(code, "{{\n{}}}", body.finish());
}
