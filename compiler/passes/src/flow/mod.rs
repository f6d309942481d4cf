//! Changes to the shape of control flow. None copies a block or joins two loops.

mod reducible;
mod speculate;
mod straighten;

pub use reducible::make_reducible;
pub use speculate::speculate;
pub use straighten::{bypass_empty_blocks, merge_blocks};
