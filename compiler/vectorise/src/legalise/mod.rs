//! Brings vector code into the form that a back end takes.
//!
//! [`expand`] replaces the operations that the machine lacks by others, on vectors of any length. [`split`] then cuts
//! each vector into registers, and does one lane at a time what is still left. [`scalars`] finishes any function.

mod arithmetic;
mod convert;
mod divide;
pub mod expand;
mod expander;
mod extending;
mod fixed_offsets;
mod masks;
mod memory;
mod rearrange;
mod registers;
pub mod scalars;
pub mod schedule;
pub mod split;
mod transpose;
