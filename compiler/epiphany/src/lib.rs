//! What a kernel needs to run on Epiphany: the last changes to its IR, and the support code that it is compiled with.
#![forbid(unsafe_code)]

use epicl_ir::Module;

/// With these, e-gcc makes one relocatable object of the kernel, its support code and its share of libgcc. The
/// device links that at load time, when it knows what fits in SRAM. They follow the source file.
pub const LINK_FLAGS: &[&str] = &["-ffunction-sections", "-fno-common", "-nostdlib", "-Wl,-r,--unique=.text", "-lgcc"];

/// The kernel's support code.
#[must_use]
pub struct Support {
    /// To be appended to the emitted C.
    pub c: String,
}

/// Runs after the optimiser and before the emitter.
pub fn lower(_module: &mut Module) -> Support {
    Support { c: String::new() }
}
