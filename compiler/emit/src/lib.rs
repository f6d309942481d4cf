//! Writes a kernel as GNU C.
#![forbid(unsafe_code)]
