//! Inlining: which calls, and how.

mod plan;
mod splice;

pub use plan::{Plan, affordable_calls, is_builtin, is_never_kept};
pub use splice::inline_calls;
