//! Changes to one work-item's code that ready it for a particular chunk.

pub mod components;
pub mod count;
pub mod frequency;
pub mod lanes;
pub mod records;
pub mod unroll;
