//! Why a build, a kernel's compilation or a run of gcc failed. Each error reads as a sentence for the user.

use epicl_passes::OptimiseError;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;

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
    pub(crate) fn new(kind: ErrorKind, sentence: impl std::fmt::Display) -> Self {
        Self { kind, log: format!("error: {sentence}\n") }
    }
}

impl From<CompileError> for BuildError {
    fn from(error: CompileError) -> Self {
        Self { kind: ErrorKind::Failed, log: error.log() }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum BinaryError {
    #[error("this is not a program binary of epicl's")]
    Foreign,
    #[error("the program binary has format version {found}, and this epicl reads only {known}")]
    Version { found: u32, known: u32 },
    #[error("the program binary is damaged")]
    Malformed,
    #[error("the program binary is damaged: its checksum does not match")]
    Checksum,
    #[error("the program binary is damaged: {0}")]
    Manifest(Arc<serde_json::Error>),
    #[error("the program binary is for {}, not {wanted}", offered.join(" and "))]
    OtherDevice { offered: Vec<&'static str>, wanted: &'static str },
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum ToolchainError {
    #[error("{name} was not found: the setting {variable} names {}, which is not a program. Correct or remove it", path.display())]
    BadSetting { name: &'static str, variable: &'static str, path: PathBuf },
    #[error(
        "gcc was not found on PATH. Install it (on Debian and Ubuntu: sudo apt install gcc), or name it in EPICL_GCC"
    )]
    NoGcc,
    #[error("{0}-gcc was not found on PATH. Install it (on Debian and Ubuntu: sudo apt install gcc-{package})", package = .0.replace('_', "-"))]
    NoCrossGcc(&'static str),
    #[error(
        "e-gcc, the Epiphany's C compiler, was not found. Install the eSDK and set EPIPHANY_HOME, or build it with \
         scripts/build-e-gcc.sh from epicl's sources, or name it in EPICL_E_GCC"
    )]
    NoEGcc,
    #[error("{} is too old: it has version {found}, and epicl needs {needed} or later. Name a newer one in {variable}", path.display())]
    TooOld { path: PathBuf, found: String, needed: &'static str, variable: &'static str },
    #[error("cannot write the compiler's files in {}: {cause}. Make room there, or name another folder in TMPDIR", folder.display())]
    NoRoom { folder: PathBuf, cause: Arc<std::io::Error> },
    #[error("cannot run {}: {cause}", path.display())]
    CannotRun { path: PathBuf, cause: Arc<std::io::Error> },
    #[error("{} failed{}\n{messages}", path.display(), status.map(|status| format!(" ({status})")).unwrap_or_default())]
    Failed { path: PathBuf, status: Option<ExitStatus>, messages: String },
    #[error("{} left an object that is cut short or is not ELF", path.display())]
    Truncated { path: PathBuf },
    #[error("the compiler was stopped, because its result was no longer needed")]
    Cancelled,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum CompileError {
    /// A build's log, with the front end's diagnostics.
    #[error("{0}")]
    Source(String),
    #[error(transparent)]
    Spirv(#[from] epicl_spirv::Error),
    #[error("the program binary's code is damaged: {0}")]
    Damaged(#[from] Damage),
    #[error(transparent)]
    Ir(Damage),
    #[error("the program-scope variables take {0} bytes, and the limit is 2 GiB")]
    VariablesTooLarge(u64),
    #[error(transparent)]
    Link(#[from] epicl_ir::LinkError),
    #[error(transparent)]
    Library(#[from] epicl_clc::LibraryError),
    #[error(transparent)]
    Optimise(#[from] OptimiseError),
    #[error(transparent)]
    LocalMemory(#[from] epicl_pipeline::TooMuchLocalMemory),
    #[error(transparent)]
    Undefined(#[from] epicl_backend_c::UndefinedFunction),
    /// The built-in back end's own error, whose type only some builds have.
    #[error(transparent)]
    Builtin(Arc<dyn std::error::Error + Send + Sync>),
    #[error("internal error: {0} (this is a bug in epicl)")]
    Panic(String),
    #[error("cannot start the compiler's thread: {0}")]
    NoThread(Arc<std::io::Error>),
    #[error("this build of epicl has no built-in back end for {0}")]
    NoBuiltinBackend(&'static str),
    #[error(transparent)]
    Toolchain(#[from] ToolchainError),
}

impl CompileError {
    pub fn is_cancellation(&self) -> bool {
        matches!(self, Self::Toolchain(ToolchainError::Cancelled))
    }

    /// As lines of a build log.
    pub(crate) fn log(&self) -> String {
        let has_heads = matches!(
            self,
            Self::Source(_) | Self::Link(_) | Self::Library(_) | Self::Optimise(OptimiseError::Unresolved(_))
        );
        format!("{}{}\n", if has_heads { "" } else { "error: " }, self.to_string().trim_end())
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Damage {
    #[error(transparent)]
    Encoding(#[from] std::str::Utf8Error),
    #[error(transparent)]
    Syntax(#[from] epicl_ir::ParseError),
    #[error(transparent)]
    Invalid(#[from] epicl_ir::VerifyError),
    #[error("its pointers have the wrong width")]
    PointerWidth,
    #[error("it lacks this kernel")]
    NoKernel,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot compile the kernel `{kernel}`: {}", cause.log().trim_end())]
pub struct KernelError {
    pub kernel: String,
    pub cause: CompileError,
}
