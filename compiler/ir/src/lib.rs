//! The IR: one work-item's code in SSA form, with block parameters.
//!
//! Every value is a scalar. The front ends split OpenCL's vectors into components, so that `float4` code widens across
//! work-items like any other, and keep `half` as 16 bits that the library converts. Aggregates exist only as bytes in
//! memory. No operation traps or is undefined: where OpenCL leaves a result open, it is some value.
#![forbid(unsafe_code)]

mod arena;
mod builder;
mod cfg;
mod function;
mod instruction;
mod link;
mod loops;
mod memory;
mod module;
mod reach;
mod text;
mod verify;

pub use arena::{Arena, Id, Table};
pub use builder::{Builder, PrintfArg};
pub use cfg::{Cfg, Dominators};
pub use epicl_abi::AddressSpace;
pub use function::*;
pub use instruction::*;
pub use link::{link, link_into};
pub use loops::{Loop, LoopId, Loops};
pub use memory::{StaticMemory, VariableBlock};
pub use module::*;
pub use reach::{Reach, References, check_resolved};
pub use verify::{verify, verify_function};
