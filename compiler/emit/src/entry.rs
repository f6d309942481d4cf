//! The entry function: the loop over work-groups, and the jumps between regions.

use crate::unit::Unit;
use crate::{items, list, scalar};
use epicl_abi::launch::{ALIGNMENT, ENTRY_SYMBOL, field};
use epicl_ir::Type;
use epicl_workgroup::{ITEM_PADDING, Input, Region};

const PARAMETERS: &str = "ptr launch, ptr local, ptr scratch";

pub fn write(code: &mut String, unit: &mut Unit) {
    let plan = unit.plan;
    let mut regions = String::new();
    for (number, region) in plan.regions.iter().enumerate() {
        write_region(&mut regions, unit, number, region);
    }
    *code += &std::mem::take(&mut unit.outlined);
    let signature = format!("({PARAMETERS}, usize first_group, usize group_count)");
    let exported = format!("__attribute__((visibility(\"default\"))) void {ENTRY_SYMBOL}{signature}");
    // Debuggers and profilers should name the kernel.
    let named = unit.debug.then(|| crate::debug::function_name(&plan.module.kernels[0].info.name, code));
    *code += &unit.line_directive(plan.module.functions[plan.module.kernels[0].function].location);
    match &named {
        Some(name) => put!(code, "static __attribute__((noinline)) void {name}{signature} {{"),
        None => put!(code, "{exported} {{"),
    }
    *code += &launch_facts(unit);
    plan.sums.iter().for_each(|_| put!(code, "sums->count = 0;"));
    put!(code, "usize group0 = first_group, group1 = 0, group2 = 0;");
    put!(code, "if (group0 >= groups0) {{ group1 = group0 / groups0; group0 -= group1 * groups0; }}");
    put!(code, "if (group1 >= groups1) {{ group2 = group1 / groups1; group1 -= group2 * groups1; }}");
    put!(code, "for (; group_count; group_count--) {{");
    *code += &group_facts(unit);
    put!(code, "u32 next_region = 0, last_region = 0;");
    for (index, &ty) in plan.state.iter().enumerate() {
        put!(code, "{} state{index} = 0, next_state{index} = 0;", scalar::type_name(ty));
    }
    *code += &regions;
    put!(code, "region{}:", plan.regions.len());
    put!(code, "if (++group0 == groups0) {{ group0 = 0; if (++group1 == groups1) {{ group1 = 0; group2++; }} }}\n}}");
    plan.sums.iter().for_each(|_| put!(code, "publish_sums(sums);"));
    if unit.target.lanes() > 4 {
        // The caller may use SSE, which is slow while the upper halves of the registers hold anything.
        put!(code, "__builtin_ia32_vzeroupper();");
    }
    put!(code, "}}");
    if let Some(name) = named {
        put!(code, "#line 1 \"<entry>\"\n{exported} {{ {name}(launch, local, scratch, first_group, group_count); }}");
    }
}

pub fn argument(offset: u64, ty: Type) -> String {
    format!("argument{offset}_{}", ty.name())
}

/// The local size, where the code is made for one.
fn bound_size(unit: &Unit) -> Option<[u32; 3]> {
    unit.plan.footprint.local_size.filter(|_| !unit.plan.footprint.free_grouping)
}

/// Declares what stays the same throughout a launch, with the arguments that have been read since the last call.
fn launch_facts(unit: &mut Unit) -> String {
    let (plan, mut code) = (unit.plan, String::new());
    for (offset, ty) in std::mem::take(&mut unit.arguments) {
        let address = format!("launch + {}", u64::from(field::ARGUMENTS) + offset);
        let place = scalar::place(ty, 1 << offset.trailing_zeros().min(3), false, &address, plan.module.pointer_bytes);
        put!(code, "const {} {} = {place};", scalar::type_name(ty), argument(offset, ty));
    }
    for d in 0..3 {
        let read = |start: u32| format!("*(usize *)(launch + {})", start + 8 * d);
        let enqueued = bound_size(unit).map_or(read(field::LOCAL_SIZE), |size| size[d as usize].to_string());
        put!(code, "const usize groups{d} = {}, enqueued{d} = {enqueued};", read(field::GROUPS));
        put!(code, "const usize global{d} = {}, offset{d} = {};", read(field::GLOBAL_SIZE), read(field::GLOBAL_OFFSET));
    }
    let aligned = |address: &str, align: u32| format!("{address} + (-(usize)({address}) & {})", align.max(1) - 1);
    let from_start = |name: &str, align| if align > ALIGNMENT { aligned(name, align) } else { name.into() };
    let items = "enqueued0 * enqueued1 * enqueued2";
    let padded = format!("({items} + 2 * {ITEM_PADDING} - 1) & -{ITEM_PADDING}");
    put!(code, "const usize items = {};", if unit.target.is_cpu() { &padded } else { items });
    put!(code, "const ptr local_area = {};", from_start("local", plan.local.align));
    put!(code, "const ptr item_area = {};", from_start("scratch", plan.item_area.align));
    put!(code, "const ptr item_area_end = item_area + items * {};", plan.item_area.bytes);
    put!(code, "const ptr lane_area = {};", aligned("item_area_end", plan.lane_area.align));
    if let Some(offset) = plan.sums {
        put!(code, "sums_table *const sums = (sums_table *)(lane_area + {offset});");
    }
    if let Some(offset) = plan.waiting {
        put!(code, "u32 *const waiting = (u32 *)(item_area + items * {offset});");
    }
    code
}

fn group_facts(unit: &Unit) -> String {
    let mut code = String::new();
    for d in 0..3 {
        let left = format!("global{d} - group{d} * enqueued{d}");
        let clipped =
            if bound_size(unit).is_some() { String::new() } else { format!("{left} < enqueued{d} ? {left} : ") };
        put!(code, "const usize origin{d} = offset{d} + group{d} * enqueued{d}, size{d} = {clipped}enqueued{d};");
    }
    let extents = if unit.plan.linear { ["size0 * size1 * size2", "1", "1"] } else { ["size0", "size1", "size2"] };
    put!(code, "const usize {};", list(0..3, ", ", |d| format!("extent{d} = {}", extents[d])));
    code
}

/// Gives what `write` writes for a region. If that is longer than `limit`, it goes into a function of its own and a
/// call takes its place: gcc's time grows faster than a function does. `counters` are further variables that it reads.
pub fn outline<'a>(
    unit: &mut Unit<'a>,
    region: &Region,
    (counters, limit): (&[&str], usize),
    write: impl FnOnce(&mut String, &mut Unit<'a>),
) -> String {
    let (outer_arguments, mut text) = (std::mem::take(&mut unit.arguments), String::new());
    write(&mut text, unit);
    if text.len() <= limit || unit.debug {
        unit.arguments.extend(outer_arguments);
        return text;
    }
    let state = |index: &u32| scalar::type_name(unit.plan.state[*index as usize]);
    let mut read: Vec<(&str, String)> =
        ["group0", "group1", "group2"].iter().chain(counters).map(|&name| ("usize", name.into())).collect();
    read.push(("u32", "last_region".into()));
    let mut written = vec![("u32", "next_region".to_string())];
    for input in &region.inputs {
        match input {
            Input::State(index) => read.push((state(index), format!("state{index}"))),
            Input::NextState(index) => written.push((state(index), format!("next_state{index}"))),
            _ => {}
        }
    }
    let each =
        |variables: &[(&str, String)], form: fn(&str, &str) -> String| list(variables, "", |(ty, name)| form(ty, name));
    unit.bodies += 1;
    let function = format!("{}_part{}", crate::unit::identifier(&unit.plan.module.kernels[0].info.name), unit.bodies);
    let definition = format!(
        "static __attribute__((noinline, noclone)) void k_{function}({PARAMETERS}{}{}) {{\n{}{}{}\n{text}{}\n}}\n",
        each(&read, |ty, name| format!(", {ty} {name}")),
        each(&written, |ty, name| format!(", {ty} *{name}_out")),
        launch_facts(unit),
        group_facts(unit),
        each(&written, |ty, name| format!("{ty} {name} = *{name}_out; ")),
        each(&written, |_, name| format!("*{name}_out = {name}; ")),
    );
    unit.outlined += &definition;
    unit.arguments = outer_arguments;
    // The copies keep the variables themselves out of memory.
    format!(
        "{{ {}k_{function}(launch, local, scratch{}{}); {}}}\n",
        each(&written, |ty, name| format!("{ty} {name}_copy = {name}; ")),
        each(&read, |_, name| format!(", {name}")),
        each(&written, |_, name| format!(", &{name}_copy")),
        each(&written, |_, name| format!("{name} = {name}_copy; ")),
    )
}

fn write_region<'a>(code: &mut String, unit: &mut Unit<'a>, number: usize, region: &'a Region) {
    /// A call costs little beside a region of this many bytes.
    const INLINE_LIMIT: usize = 6_000;
    let regions = unit.plan.regions.len();
    let written = || {
        region.inputs.iter().filter_map(|input| if let Input::NextState(index) = input { Some(index) } else { None })
    };
    put!(code, "region{number}: {{");
    written().for_each(|index| put!(code, "next_state{index} = state{index};"));
    let limit = if regions > 1 { INLINE_LIMIT } else { usize::MAX };
    *code += &outline(unit, region, (&[], limit), |code, unit| items::write_loops(code, unit, number, region));
    written().for_each(|index| put!(code, "state{index} = next_state{index};"));
    put!(code, "}}");
    if unit.plan.waiting.is_none() {
        return jump_to_next(code, &region.successors);
    }
    put!(code, "goto schedule;");
    if number == 0 {
        write_scheduler(code, unit);
        jump_to_next(code, &(1..=regions as u32).collect::<Vec<_>>());
    }
}

/// Finds the first and the last region that a work-item waits at. The first runs next, so that work-items that skipped
/// a barrier wait for the others.
fn write_scheduler(code: &mut String, unit: &mut Unit) {
    put!(code, "schedule: {{\nconst usize count = extent0 * extent1 * extent2; usize item = 0;");
    put!(code, "next_region = last_region = waiting[0];");
    if unit.target.is_cpu() {
        unit.vector_widths.insert(4);
        put!(code, "u32x4 differ = {{0}};");
        put!(
            code,
            "for (; item + 4 <= count; item += 4) differ |= *(u32x4_unaligned *)(waiting + item) ^ next_region;"
        );
        put!(code, "if (differ[0] | differ[1] | differ[2] | differ[3]) item = 0;");
    }
    put!(code, "for (; item < count; item++) {{\nif (waiting[item] < next_region) next_region = waiting[item];");
    put!(code, "if (waiting[item] > last_region) last_region = waiting[item];\n}}\n}}");
}

fn jump_to_next(code: &mut String, successors: &[u32]) {
    let Some((last, others)) = successors.split_last() else { return };
    others.iter().for_each(|next| put!(code, "if (next_region == {next}) goto region{next};"));
    put!(code, "goto region{last};");
}
