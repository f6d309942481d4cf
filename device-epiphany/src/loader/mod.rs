//! The loader, which is also the linker: only a launch tells how much SRAM is left for code.

mod layout;
mod link;
mod object;
mod settle;
mod stack;
#[cfg(test)]
mod tests;

pub use layout::{Demand, Layout, Place};
pub use link::link;
pub use object::Relocatable;

/// Why a kernel's object is of no use.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ObjectError {
    #[error("{0}")]
    Elf(std::sync::Arc<goblin::error::Error>),
    #[error("it is not a relocatable object for Epiphany")]
    Foreign,
    #[error("it is another version's; build the program again")]
    Version,
    #[error("it needs `{0}`, which nothing defines")]
    Undefined(String),
    #[error("its code and constants are larger than the device's memory")]
    TooLarge,
    #[error("it is damaged")]
    Damaged,
    #[error("it has a relocation of type {0}")]
    UnknownRelocation(u32),
    #[error("a branch is out of range")]
    FarBranch,
}
