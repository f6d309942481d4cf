//! From one work-item's code to a whole work-group's, on one thread.
//!
//! [`specialise`] fits the kernel to its work-groups, and [`split`] cuts it at its barriers into [`Region`]s. Once
//! the vectoriser has given each a [`Schedule`], [`assemble`] puts the loops over work-items and work-groups around them.
#![forbid(unsafe_code)]

mod area;
mod generic;
mod inputs;
mod launch;
mod loops;
mod plan;
pub mod private;
mod regions;
mod specialise;

pub use area::Area;
pub use inputs::Input;
pub use launch::Launch;
pub use loops::assemble;
pub use plan::{Geometry, Group, Plan, Region, Schedule, Version};
pub use regions::split;
pub use specialise::{TooMuchLocalMemory, is_lockstep, specialise};
