//! The SPIR-V front end.
#![forbid(unsafe_code)]
