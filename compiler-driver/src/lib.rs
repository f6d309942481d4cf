//! From source, SPIR-V or a binary to each kernel's ELF: build options, the compiler's stages, gcc, the cache and the
//! binary format.
//!
//! A build runs only the front end. The rest runs per kernel and variant, when [`Program::object`] first asks.
#![forbid(unsafe_code)]

mod binary;
pub mod cache;
mod code;
mod compiler;
mod files;
mod objects;
pub mod options;
mod program;
mod scratch;
mod sdk;
mod stages;
mod threads;
mod toolchain;

pub use binary::is_binary;
pub use compiler::{Compiler, Header, Input, spirv_constants};
pub use epicl_spirv::is_intermediate_language;
pub use files::debug_file;
pub use objects::Object;
pub use program::{BinaryKind, Listing, Program, Storage, Variables};
pub use scratch::Scratch;
pub use threads::in_parallel;
pub use toolchain::Toolchain;

/// Names this build of the compiler.
pub const IDENTITY: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("EPICL_SOURCES_HASH"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// `CL_INVALID_BUILD_OPTIONS`, `CL_INVALID_COMPILER_OPTIONS` or `CL_INVALID_LINKER_OPTIONS`, after the call.
    InvalidOptions,
    InvalidBinary,
    /// `CL_BUILD_PROGRAM_FAILURE`, `CL_COMPILE_PROGRAM_FAILURE` or `CL_LINK_PROGRAM_FAILURE`, after the call.
    Failed,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{log}")]
pub struct BuildError {
    pub kind: ErrorKind,
    pub log: String,
}

impl BuildError {
    fn new(kind: ErrorKind, message: &str) -> Self {
        Self { kind, log: as_log(message) }
    }

    fn failed(message: String) -> Self {
        Self::new(ErrorKind::Failed, &message)
    }
}

/// A stage gives either finished diagnostics or a bare sentence.
fn as_log(message: &str) -> String {
    format!("{}{}\n", if message.contains("error: ") { "" } else { "error: " }, message.trim_end())
}

/// No lock here guards an invariant that a panic could break.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
