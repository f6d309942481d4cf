//! What a processor can do and what that costs, as data. Passes ask a [`Machine`] what it can do, never which it is.
#![forbid(unsafe_code)]

mod machine;
mod machines;
mod operations;

pub use machine::{Core, Machine, Pipeline, SMALLEST_REGISTER};
pub use operations::Price;
