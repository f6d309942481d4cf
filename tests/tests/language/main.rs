//! OpenCL C: what programs mean, what is refused and how, and the limits.

mod checks;
mod clang;
mod limits;
mod refusals;
mod sources;
mod traps;
