//! Scalar transformations of one work-item's code.
//!
//! No pass recurses over the program, and none moves, joins or repeats a convergent operation.
#![forbid(unsafe_code)]

mod accumulate;
mod address;
mod budget;
mod buffers;
mod check;
mod commoning;
mod compact;
mod dead;
mod edit;
mod error;
mod fibres;
mod fields;
mod float_sums;
mod flow;
mod fold;
mod hoist;
mod inline;
mod isolate;
mod params;
mod pipeline;
mod propagate;
mod recursion;
mod sink;
mod slots;
mod spaces;
mod specialise;
mod trap;
mod unroll;
mod writes;

pub use buffers::{Spared, spare_memory_accesses};
pub use check::declare_check_runtime;
pub use compact::compact;
pub use dead::remove_dead_code;
pub use edit::retain_params;
pub use error::OptimiseError;
pub use fibres::run_on_fibres;
pub use fields::separate_fields;
pub use float_sums::{expand_float_sums, update_float};
pub use flow::{bypass_empty_blocks, make_reducible, merge_blocks};
pub use fold::evaluate::evaluate;
pub use isolate::isolate;
pub use params::remove_trivial_params;
pub use pipeline::{PASSES, Watch, clean, optimise, optimise_verifying, optimise_watched, simplify};
pub use recursion::remove_recursion;
pub use slots::{promote_slots, promote_variables};
