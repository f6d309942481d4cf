//! From source, SPIR-V or a binary to each kernel's ELF: build options, the compiler's stages, gcc, the cache and the
//! binary format.
//!
//! A build runs only the front end. The rest runs per kernel and variant, when [`Program::object`] first asks.
#![forbid(unsafe_code)]

mod binary;
mod building;
mod builtin;
pub mod cache;
mod code;
mod compiler;
mod contents;
mod dwarf;
mod error;
mod files;
mod gcc;
mod jobs;
mod objects;
mod obtain;
pub mod options;
mod parts;
mod program;
mod reports;
mod run_time;
mod sdk;
mod sources;
mod stages;
mod storage;
mod threads;

pub use binary::is_binary;
pub use building::{Header, Input, spirv_constants};
pub use builtin::has_builtin_backend;
pub use compiler::Compiler;
pub use contents::BinaryKind;
pub use epicl_pipeline::stage_names;
pub use epicl_spirv::is_intermediate_language;
pub use error::{BuildError, CompileError, ErrorKind, KernelError, ToolchainError};
pub use files::debug_file;
pub use gcc::{Scratch, Toolchain};
pub use jobs::{Cancellation, Job, Urgency};
pub use objects::{Backend, Object};
pub use program::{Listing, Program};
pub use storage::{Storage, Variables};
pub use threads::in_parallel;

/// Names this build of the compiler.
pub const IDENTITY: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("EPICL_SOURCES_HASH"));

/// No lock here guards an invariant that a panic could break.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
