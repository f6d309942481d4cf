//! Passes over vectors that are as long as a chunk. Each finds one pattern in what the widener made naively.

pub mod bytes;
pub mod carries;
pub mod clean;
pub mod contiguous;
pub mod decide;
pub mod narrow;
pub mod offsets;
pub mod prefetch;
pub mod probe;
pub mod reassociate;
pub(crate) mod segments;
pub mod sums;
pub mod tables;
pub mod waterfall;
