//! The loader, which is also the linker: only a launch tells how much SRAM is left for code.

mod layout;
mod link;
mod object;
mod stack;
#[cfg(test)]
mod tests;

pub use layout::{Demand, Layout, Place};
pub use link::link;
pub use object::Relocatable;
