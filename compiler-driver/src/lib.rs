//! Build options, toolchains, the cache and the binary format.
#![forbid(unsafe_code)]
