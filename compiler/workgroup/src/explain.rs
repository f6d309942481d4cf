//! Tells the user how a region runs, and which lines of the source hold it back.

use crate::cost::Reason;
use crate::{Lanes, Pattern, Region};
use epicl_ir::*;
use std::collections::BTreeSet;

pub fn region(text: &mut String, module: &Module, (index, count): (usize, usize), region: &Region, reason: &Reason) {
    if region.once && count > 1 {
        return;
    }
    let place = |location: Location| match module.files.get(usize::from(location.file)) {
        Some(file) if location.line > 0 => format!("{file}:{}: ", location.line),
        _ => String::new(),
    };
    let name = &module.kernels[0].info.name;
    let title = if count > 1 { format!("kernel {name}, region {index}") } else { format!("kernel {name}") };
    let (function, geometry) = (&region.first.function, region.first.geometry);
    let Some(analysis) = &region.first.analysis else {
        let Reason(why, location) = *reason;
        let why = if region.once { "every work-item does the same" } else { why };
        let packs =
            if region.first.packs.all.is_empty() { "" } else { "  some vectors' components share a register\n" };
        return text.push_str(&format!("{title}: width 1\n  {}stays scalar: {why}\n{packs}", place(location)));
    };
    let copies = geometry.vectors * geometry.rows;
    text.push_str(&format!("{title}: width {}, {copies} interleaved", geometry.width));
    text.push_str(&if geometry.width > 1 && geometry.rows > 1 {
        format!(" in {} rows\n", geometry.rows)
    } else {
        "\n".into()
    });

    let bits = |(&value, narrow): (&Value, &crate::Narrow)| {
        let vectors = geometry.vectors * analysis.components.get(&value).unwrap_or(&1);
        narrow.bits_among(vectors)
    };
    if let Some(bits @ ..32) = analysis.narrows.iter().map(bits).min() {
        text.push_str(&format!("  some values are in {bits}-bit lanes\n"));
    }
    if !analysis.components.is_empty() {
        text.push_str("  some vectors' components are lanes too\n");
    }
    let mut notes = BTreeSet::new();
    let mut note = |location: Location, what: &'static str| notes.insert((location.file, location.line, what));
    for &block in &analysis.structure.cfg.order {
        for &inst in &function.blocks[block].insts {
            let instruction = &function.insts[inst];
            let has_lanes = instruction.args.iter().any(|&arg| analysis.shapes[arg].lanes != Lanes::Uniform);
            let what = match (instruction.op, analysis.patterns.get(&inst)) {
                (_, Some(Pattern::Scattered(Some(gather)))) if gather.table_registers(geometry.width).is_some() => {
                    "a load permutes a small table"
                }
                (_, Some(Pattern::Spaced { .. })) => "an access is permuted",
                _ if analysis.across_rows.contains_key(&inst) && geometry.rows >= 4 => "an access is transposed",
                (Op::Load(_), Some(Pattern::Scattered(_))) if instruction.results.len() == 1 => "a load is a gather",
                (Op::Store(_), Some(Pattern::Scattered(_))) if instruction.args.len() == 2 => "a store is a scatter",
                (Op::Load(_) | Op::Store(_), Some(Pattern::Scattered(_))) => "an access is transposed",
                (Op::Atomic(..), _) => "an atomic operation stays scalar",
                (Op::Call(_), _) if has_lanes => "a call stays scalar",
                (Op::Copy { .. } | Op::Fill(_), _) if has_lanes => "a copy stays scalar",
                _ => continue,
            };
            note(instruction.location, what);
        }
        if function.blocks[block].terminator.operands().iter().any(|&value| !analysis.shapes[value].is_shared()) {
            note(function.blocks[block].location, "a branch diverges and needs masks");
        }
    }
    for (file, line, what) in notes {
        text.push_str(&format!("  {}{what}\n", place(Location { file, line, column: 0 })));
    }
}
