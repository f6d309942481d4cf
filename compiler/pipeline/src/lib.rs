//! The compiler's middle: from one work-item's optimised code to the legal IR of a whole launch.
#![forbid(unsafe_code)]

mod estimate;
mod stages;
mod trace;

pub use epicl_target::Machine;
pub use epicl_workgroup::TooMuchLocalMemory;
pub use stages::{Lowered, VECTOR_STAGES, lower, stage_names};
pub use trace::Trace;
