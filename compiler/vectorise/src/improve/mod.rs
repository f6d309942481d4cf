//! Passes over vectors that are as long as a chunk. Each finds one pattern in what the widener made naively.

// A module for each file of this folder.
include!(concat!(env!("OUT_DIR"), "/passes.rs"));
