//! The support code that a module needs, as C.

use crate::{Summary, atomics, protocol};
use epicl_ir::{BinaryOp, Linkage, Module, NoWrap, Op};
use std::fmt::Write;

pub fn source(module: &Module, summary: &Summary) -> String {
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
    c += include_str!("../support/common.c");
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
    let divides = Op::Binary(BinaryOp::FDiv, NoWrap::NONE);
    if module.functions.values().flat_map(|function| function.insts.values()).any(|inst| inst.op == divides) {
        c += include_str!("../support/divide.c");
    }
    c
}
