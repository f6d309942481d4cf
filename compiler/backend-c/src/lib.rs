//! Prints legal IR as GNU C, instruction by instruction. It analyses nothing and decides nothing.
//!
//! The C has no `#include`, none of the user's text unescaped, and no undefined behaviour of its own. Integers are
//! unsigned, pointers are `char *`, and vectors are the hardware's registers.
#![forbid(unsafe_code)]

/// Appends a formatted line to a `String`.
macro_rules! put {
    ($text:expr, $($format:tt)*) => {{
        use std::fmt::Write;
        let _ = writeln!($text, $($format)*);
    }};
}

mod clock;
mod debug;
mod fibre;
mod flags;
mod function;
mod names;
mod scalar;
mod unit;
mod variables;
mod vector;

pub use debug::Symbols;
pub use flags::gcc_flags;
pub use unit::{UndefinedFunction, print, print_part};
