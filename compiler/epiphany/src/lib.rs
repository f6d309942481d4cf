//! What a kernel needs to run on Epiphany: the last changes to its IR, and the support code that it is compiled with.
#![forbid(unsafe_code)]

mod atomics;
mod bursts;
mod compare;
mod multiply;
mod natives;
mod ordering;
mod origins;
pub mod protocol;
mod summary;
mod support;

use epicl_ir::Module;
pub use origins::Arguments;
pub use summary::Summary;

/// With these, e-gcc makes one relocatable object of the kernel, its support code and its share of libgcc. The
/// device links that at load time, when it knows what fits in SRAM. They follow the source file.
pub const LINK_FLAGS: &[&str] =
    &["-ffunction-sections", "-fdata-sections", "-fno-common", "-nostdlib", "-Wl,-r,--unique=.text", "-lgcc"];

macro_rules! headers {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../support/e-lib/", $name)))),*] };
}

/// The eSDK's headers in OpenCL C, by name: e-lib's, and those of its C library that kernels use.
pub const SDK_HEADERS: &[(&str, &str)] = headers! {
    "e_lib.h" "e-lib.h" "e_common.h" "e_coreid.h" "e_ctimers.h" "e_dma.h" "e_ic.h" "e_mem.h" "e_mutex.h" "e_regs.h"
    "e_shm.h" "e_trace.h" "e_types.h" "stdbool.h" "stddef.h" "stdint.h" "string.h"
};

/// The kernel's support code.
#[must_use]
pub struct Support {
    /// To be appended to the emitted C.
    pub c: String,
}

/// Runs after the optimiser and before the emitter.
pub fn lower(module: &mut Module) -> Support {
    let summary = Summary::of(module);
    for id in module.functions.ids() {
        if !module.functions[id].is_declaration() {
            compare::lower(&mut module.functions[id]);
            multiply::lower(&mut module.functions[id]);
            ordering::lower(module, id);
            atomics::lower(module, id);
            bursts::lower(module, id);
        }
    }
    Support { c: support::source(module, &summary) }
}
