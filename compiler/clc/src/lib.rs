//! The OpenCL C front end.
#![forbid(unsafe_code)]

mod library;

pub use library::{Dialect, Library, Overload};
