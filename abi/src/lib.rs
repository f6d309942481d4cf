//! What generated code and its callers agree on.
#![forbid(unsafe_code)]

pub mod check;
mod chip;
pub mod features;
pub mod image;
mod kernel;
mod known;
pub mod launch;
pub mod printf;
pub mod source;
mod target;
pub mod trap;

pub use chip::ChipForm;
pub use kernel::{AccessQualifier, AddressSpace, ArgInfo, ArgKind, ArgSource, KernelInfo};
pub use known::KnownWords;
pub use launch::{Footprint, NdRange};
pub use target::{CodegenOptions, Target};
