//! The IR: one work-item's code in SSA form, with block parameters.
//!
//! A front end makes only scalars. It splits OpenCL's vectors into components, so that `float4` code widens across
//! work-items like any other, and keeps `half` as 16 bits that the library converts. Aggregates exist only as bytes in
//! memory. The vectoriser adds vector types and [`VectorOp`]. No operation traps or is undefined: where OpenCL
//! leaves a result open, it is some value.
#![forbid(unsafe_code)]

mod analysis;
mod arena;
mod builder;
mod canonical;
pub mod edit;
mod error;
mod function;
mod ids;
mod instruction;
mod link;
mod location;
mod memory;
mod module;
mod reach;
mod text;
mod types;
mod vector;
mod verify;

pub use analysis::cfg::{Cfg, Dominators};
pub use analysis::linear::{Extensions, Linear, Term};
pub use analysis::loops::{Loop, LoopId, Loops};
pub use analysis::ranges::{Range, Ranges};
pub use analysis::structure::{Hammock, HammockId, Structure, reaching};
pub use analysis::summary::{Summaries, Summary};
pub use analysis::uniformity;
pub use arena::{Arena, Id, Table};
pub use builder::{Builder, PrintfArg};
pub use canonical::canonicalise;
pub use epicl_abi::AddressSpace;
pub use error::{LinkError, LinkFault, ParseError, VerifyError};
pub use function::*;
pub use ids::*;
pub use instruction::*;
pub use link::link;
pub use location::Location;
pub use memory::{StaticMemory, VariableBlock};
pub use module::*;
pub use reach::{Reach, References, check_resolved};
pub use types::{Element, Type};
pub use vector::{Indexing, VectorOp};
pub use verify::{verify, verify_function, verify_lowered};
