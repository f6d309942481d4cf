//! What a kernel needs to run on Epiphany: the last changes to its IR, and the support code that it is compiled with.
#![forbid(unsafe_code)]

mod atomics;
mod compare;
mod multiply;
mod natives;
mod ordering;
pub mod protocol;
mod support;

use epicl_ir::Module;

/// With these, e-gcc makes one relocatable object of the kernel, its support code and its share of libgcc. The
/// device links that at load time, when it knows what fits in SRAM. They follow the source file.
pub const LINK_FLAGS: &[&str] =
    &["-ffunction-sections", "-fdata-sections", "-fno-common", "-nostdlib", "-Wl,-r,--unique=.text", "-lgcc"];

/// The eSDK's `e_lib.h` for kernels, in OpenCL C. It goes by both of the eSDK's names.
pub const E_LIB_H: &str = include_str!("../support/e_lib.h");
pub const E_LIB_NAMES: [&str; 2] = ["e_lib.h", "e-lib.h"];

/// The kernel's support code.
#[must_use]
pub struct Support {
    /// To be appended to the emitted C.
    pub c: String,
}

/// Runs after the optimiser and before the emitter.
pub fn lower(module: &mut Module) -> Support {
    for id in module.functions.ids() {
        if !module.functions[id].is_declaration() {
            compare::lower(&mut module.functions[id]);
            multiply::lower(&mut module.functions[id]);
            ordering::lower(module, id);
            atomics::lower(module, id);
        }
    }
    Support { c: support::source(module) }
}
