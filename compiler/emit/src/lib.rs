//! Writes a kernel as GNU C.
//!
//! The C has no `#include`, none of the user's text unescaped, and no undefined behaviour of its own. Integers are
//! unsigned, pointers are `char *`, and vectors have the width of the hardware's registers.
#![forbid(unsafe_code)]

/// Appends a formatted line to a `String`.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $text.push_str(&line);
        $text.push('\n');
    }};
}

mod assume;
mod body;
mod control;
mod debug;
mod demand;
mod divide;
mod entry;
mod flags;
mod gather;
mod items;
mod lanes;
mod memory;
mod narrow;
mod neon;
mod packs;
mod rerolled;
mod scalar;

mod simd;
mod spaced;
mod sums;
mod together;
mod transpose;
mod unit;
mod vector;
mod x86;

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
pub fn kernel(module: Module, target: Target, options: &CodegenOptions) -> Result<Emitted, String> {
    let plan = epicl_workgroup::plan(module, target, options)?;
    let c = unit::write(&plan, target, options.debug)?;
    let flags = flags::for_gcc(&plan, target, options.debug);
    Ok(Emitted { c, flags, footprint: plan.footprint, explanation: plan.explanation })
}

fn list<T>(items: impl IntoIterator<Item = T>, separator: &str, text: impl FnMut(T) -> String) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(separator)
}
