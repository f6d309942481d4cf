//! What a kernel needs to run on Epiphany: the last changes to its IR, and the support code that it is compiled with.
#![forbid(unsafe_code)]

mod atomics;
mod bursts;
mod cache;
mod compare;
mod multiply;
mod natives;
mod ordering;
mod origins;
pub mod protocol;
mod spread;
pub mod staging;
mod summary;
mod support;

use epicl_abi::{CodegenOptions, KernelInfo};
use epicl_ir::Module;
pub use origins::Arguments;
use origins::Origins;
use staging::Unstaged;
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

#[must_use]
pub struct Support {
    /// To be appended to the emitted C.
    pub c: String,
    /// For `EPICL_EXPLAIN`.
    pub explanation: String,
    /// The code depends on [`CodegenOptions::buffers_apart`].
    pub minds_overlap: bool,
}

/// For messages.
pub fn argument_name(info: &KernelInfo, index: usize) -> String {
    info.args[index].source.as_ref().map_or(format!("argument {index}"), |source| format!("`{}`", source.name))
}

/// The support code for an entry that is written in C.
pub fn bare_support() -> String {
    support::source(&Module::new(4), &Summary::UNKNOWN, Default::default())
}

/// Runs after the optimiser and before the work-groups' loops are made. `module` holds one kernel.
pub fn lower(module: &mut Module, options: &CodegenOptions) -> Support {
    let (entry, form) = (module.kernels[0].function, options.chip);
    let registers = ["epicl_sdk_read_register", "epicl_sdk_write_register", "epicl_sdk_latch"];
    let mut summary = Summary {
        written: Origins::of(module, None).of_kernel(module).written,
        uses_registers: registers.iter().any(|name| natives::uses(module, name)),
        uses_sdk: natives::uses(module, "epicl_sdk_"),
        can_spread: spread::is_possible(module),
        traffic: None,
    };
    let (is_debugged, mut minds_overlap, mut explanation) = (options.debug || options.check, false, String::new());
    if let Some(slices) = form.slices {
        spread::lower(module, slices);
        if !options.debug {
            epicl_passes::simplify(module, entry);
        }
    }
    if !is_debugged && !staging::synchronises(module) {
        minds_overlap = epicl_passes::spare_memory_accesses(module, entry, options.buffers_apart).minds_overlap;
    }
    match if is_debugged { Err(Unstaged::Debugged) } else { staging::lower(module, form.strips, &mut explanation) } {
        Ok(traffic) => summary.traffic = Some(traffic),
        Err(why) => {
            explanation = format!("note: no access of `{}` is staged, because {why}\n", module.kernels[0].info.name)
        }
    }
    if form.cached != 0 && summary.staged().is_some() {
        cache::lower(
            module,
            &Origins::of(module, summary.staged().map(|traffic| traffic as _)),
            Arguments(form.cached),
        );
    }

    let origins = Origins::of(module, summary.staged().map(|traffic| traffic as _));
    let is_free_to_differ = !staging::synchronises(module);
    let apart = (options.buffers_apart && is_free_to_differ).then(|| (&origins, origins.of_kernel(module)));
    for id in module.functions.ids() {
        if !module.functions[id].is_declaration() {
            minds_overlap |= ordering::lower(module, id, apart.filter(|_| id == entry)) && is_free_to_differ;
            compare::lower(&mut module.functions[id]);
            multiply::lower(&mut module.functions[id]);
            atomics::lower(module, id);
            bursts::lower(module, id);
        }
    }
    if let Some(traffic) = summary.staged() {
        staging::mark_changing_loads(module, traffic);
    }
    Support { c: support::source(module, &summary, form), explanation, minds_overlap }
}
