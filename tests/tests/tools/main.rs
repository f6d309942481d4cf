//! The `epicl` command, the settings, the toolchain, the cache, program binaries and the CPU's scheduling.

#[cfg(not(target_arch = "arm"))]
mod backends;
mod binaries;
mod build;
mod cache;
mod commands;
mod debugging;
mod options;
mod sandbox;
mod scheduling;
mod toolchain;
