//! Inlining: which calls, and how.

mod plan;
mod splice;

pub use plan::{Plan, affordable_calls, is_builtin};
pub use splice::inline_calls;
