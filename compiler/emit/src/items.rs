//! The loops over a work-group's items, a chunk at a time.

use crate::body::{Body, Mask};
use crate::entry::outline;
use crate::unit::Unit;
use epicl_ir::{Predicate, Type};
use epicl_workgroup::{Region, Version};

/// Beyond this many bytes the careful version leaves its registers to the fast one.
const INLINE_LIMIT: usize = 3_000;

pub fn write_loops<'a>(code: &mut String, unit: &mut Unit<'a>, number: usize, region: &'a Region) {
    let first = &region.first;
    if region.once {
        put!(code, "const usize id0 = 0, id1 = 0, id2 = 0;");
        return write_version(code, unit, number, region, first, None);
    }
    let steps = first.geometry.steps();
    let (lanes, rows) = (usize::from(first.geometry.dimension), usize::from(first.geometry.row_dimension));
    let mut order = [2, 1, 0];
    order.sort_by_key(|&d| if first.by_columns { (d == rows, d == lanes) } else { (d == lanes, d == rows) });
    for d in order {
        put!(code, "for (usize at{d} = 0; at{d} < extent{d}; at{d} += {})", steps[d]);
    }
    put!(code, "{{");
    let Some(rest) = &region.rest else {
        put!(code, "const usize id0 = at0, id1 = at1, id2 = at2;");
        write_version(code, unit, number, region, first, None);
        return put!(code, "}}");
    };
    let mut whole: Vec<String> =
        (0..3).filter(|&d| steps[d] > 1).map(|d| format!("at{d} + {} <= extent{d}", steps[d])).collect();
    whole.extend(unit.plan.waiting.map(|_| "next_region == last_region".into()));
    let give_up = format!("rest{number}");
    put!(code, "if (LIKELY({})) {{\nconst usize id0 = at0, id1 = at1, id2 = at2;", whole.join(" && "));
    write_version(code, unit, number, region, first, Some(&give_up));
    put!(code, "continue;\n}}\n{give_up}:;");
    *code += &outline(unit, region, (&["at0", "at1", "at2"], INLINE_LIMIT), |code, unit| {
        let small_steps = rest.geometry.steps();
        let (same, smaller): (Vec<usize>, Vec<usize>) = order.into_iter().partition(|&d| steps[d] == small_steps[d]);
        same.iter().for_each(|d| put!(code, "const usize id{d} = at{d};"));
        for d in smaller {
            let within = format!("id{d} < at{d} + {} && id{d} < extent{d}", steps[d]);
            put!(code, "for (usize id{d} = at{d}; {within}; id{d} += {})", small_steps[d]);
        }
        write_version(code, unit, number, region, rest, None);
    });
    put!(code, "}}");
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
            let present = simd.compare(Predicate::SLt, Type::I32, &lanes, &simd.splat(Type::I32, "left"));
            put!(body.text, "present_{part} = {present};");
            if let Some(number) = waits_here {
                // The array is padded, so whole vectors can be read.
                let waiting = simd.place(Type::I32, &format!("waiting + item + {}", part * simd.width));
                let here = simd.splat(Type::I32, &number.to_string());
                put!(body.text, "present_{part} &= {};", simd.compare(Predicate::Eq, Type::I32, &waiting, &here));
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
