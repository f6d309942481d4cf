//! The support code that a module needs, as C.

use crate::{Summary, atomics, protocol};
use epicl_abi::ChipForm;
use epicl_abi::launch::field;
use epicl_ir::{BinaryOp, Linkage, Module, NoWrap, Op};
use std::fmt::Write;

pub fn source(module: &Module, summary: &Summary, form: ChipForm) -> String {
    let mut c =
        format!("\n#line 1 \"epicl-support\"\n__asm__(\".section {},\\\"ax\\\"\\n\"\n", protocol::RESIDENT_SECTION);
    for (name, value) in protocol::CONSTANTS {
        _ = writeln!(c, "\".set {name},{value}\\n\"");
    }
    let lines = include_str!("../support/resident.s").lines().filter_map(|line| line.split(';').next());
    for line in lines.map(str::trim).filter(|line| !line.is_empty()) {
        _ = writeln!(c, "\"{}\\n\"", line.replace('\\', "\\\\"));
    }
    _ = writeln!(c, "\".previous\\n.section {},\\\"\\\"\\n\"", protocol::SUMMARY_SECTION);
    for line in summary.to_bytes().chunks(64) {
        _ = writeln!(c, "\".byte {}\\n\"", line.iter().map(u8::to_string).collect::<Vec<_>>().join(","));
    }
    c += "\".previous\");\n";
    for (name, value) in protocol::CONSTANTS {
        _ = writeln!(c, "#define EPICL_{name} {value}u");
    }
    if form.slices.is_some() {
        c += "#define EPICL_IS_SPREAD\n";
    }
    c += include_str!("../support/common.c");
    c += include_str!("../support/meet.c");
    c += include_str!("../support/atomic.c");
    let natives = || module.functions.values().filter(|function| function.linkage == Linkage::Native);
    c.extend(natives().filter_map(|function| atomics::definition(&function.name)));
    let uses = |prefix| crate::natives::uses(module, prefix);
    if uses("epicl_words_") {
        c += include_str!("../support/words.c");
    }
    if uses("epicl_dma_") || uses("epicl_sdk_") {
        c += include_str!("../support/dma.c");
    }
    if uses("epicl_sdk_") {
        c += include_str!("../support/sdk.c");
    }
    if form.slices.is_some() {
        c += include_str!("../support/spread.c");
    }
    if let Some(traffic) = summary.staged() {
        _ = writeln!(c, "#define EPICL_PARAMETERS {}u", field::ARGUMENTS + traffic.parameters_offset);
        _ = writeln!(c, "#define EPICL_GROUPS_IN_ROW {}u", field::GROUPS);
        c += include_str!("../support/stage.c");
    }
    if uses("epicl_cached_") {
        c += "#define EPICL_IS_CACHED\n";
        c += include_str!("../support/cache.c");
    }
    if form.slices.is_some() || summary.staged().is_some() {
        c += include_str!("../support/main.c");
    }
    let divides = Op::Binary(BinaryOp::FDiv, NoWrap::NONE);
    if module.functions.values().flat_map(|function| function.insts.values()).any(|inst| inst.op == divides) {
        c += include_str!("../support/divide.c");
    }
    c
}
