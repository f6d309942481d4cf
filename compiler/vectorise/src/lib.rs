//! Runs several work-items at a time, in the lanes of vectors.
//!
//! A candidate is one shape of chunk for one region. It is analysed (`shape`), readied (`prepare`) and widened naively
//! (`widen`). The caller's list of [`Stage`]s then improves it (`improve`) and makes it legal (`legalise`), and it is
//! priced as it will run (`price`). `choose` looks for the cheapest, and scalar code is a candidate like any other.
#![forbid(unsafe_code)]

mod access;
mod candidate;
mod choose;
mod context;
pub mod improve;
mod inner_loops;
mod lane_loop;
pub mod legalise;
pub mod pipelining;
mod prepare;
mod price;
mod shape;
mod strides;
mod widen;

pub use candidate::{Observer, Stage, Vectoriser};
pub use choose::{Limits, schedule};
pub use context::Context;
pub use prepare::frequency::of_depth as frequency_at_depth;
