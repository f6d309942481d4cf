//! The support code that a module needs, as C.

use crate::{atomics, protocol};
use epicl_ir::{BinaryOp, Linkage, Module, NoWrap, Op};
use std::fmt::Write;

pub fn source(module: &Module) -> String {
    let mut c =
        format!("\n#line 1 \"epicl-support\"\n__asm__(\".section {},\\\"ax\\\"\\n\"\n", protocol::RESIDENT_SECTION);
    for (name, value) in protocol::CONSTANTS {
        _ = writeln!(c, "\".set {name},{value}\\n\"");
    }
    let lines = include_str!("../support/resident.s").lines().filter_map(|line| line.split(';').next());
    for line in lines.map(str::trim).filter(|line| !line.is_empty()) {
        _ = writeln!(c, "\"{}\\n\"", line.replace('\\', "\\\\"));
    }
    c += "\".previous\");\n";
    for (name, value) in protocol::CONSTANTS {
        _ = writeln!(c, "#define EPICL_{name} {value}u");
    }
    c += include_str!("../support/common.c");
    c += include_str!("../support/atomic.c");
    let natives = || module.functions.values().filter(|function| function.linkage == Linkage::Native);
    c.extend(natives().filter_map(|function| atomics::definition(&function.name)));
    let uses = |prefix| natives().any(|function| function.name.starts_with(prefix));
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
