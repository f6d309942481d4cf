//! Rewrites optimised IR for what the Epiphany lacks.
#![forbid(unsafe_code)]
