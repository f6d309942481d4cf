//! Writes a kernel as GNU C.
#![forbid(unsafe_code)]

use epicl_abi::{CodegenOptions, Footprint, Target};
use epicl_ir::Module;

pub struct Emitted {
    pub c: String,
    /// What gcc needs to compile `c` for the target.
    pub flags: Vec<&'static str>,
    pub footprint: Footprint,
    /// For `EPICL_EXPLAIN`.
    pub explanation: String,
}

/// `module` holds one kernel, isolated and optimised.
pub fn kernel(_module: Module, target: Target, _options: &CodegenOptions) -> Result<Emitted, String> {
    Err(format!("no C can be written for {} yet", target.name()))
}
