//! Facts about a function, kept in tables beside it. An analysis changes nothing.

pub(crate) mod cfg;
pub(crate) mod linear;
pub(crate) mod loops;
pub(crate) mod ranges;
pub(crate) mod structure;
pub(crate) mod summary;
pub mod uniformity;
