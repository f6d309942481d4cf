//! Why a call failed, and how the application learns of it.

use std::ffi::c_int;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicI32, Ordering};

use opencl_sys::{
    CL_BUILD_PROGRAM_FAILURE, CL_INVALID_ARG_INDEX, CL_INVALID_BINARY, CL_INVALID_CONTEXT, CL_INVALID_DEVICE,
    CL_INVALID_KERNEL, CL_INVALID_KERNEL_NAME, CL_INVALID_MEM_OBJECT, CL_INVALID_OPERATION, CL_INVALID_PLATFORM,
    CL_INVALID_PROGRAM, CL_INVALID_PROGRAM_EXECUTABLE, CL_INVALID_VALUE, CL_MEM_OBJECT_ALLOCATION_FAILURE,
    CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, cl_int,
};

#[unsafe(export_name = "oclerrno")]
static LAST_CODE: AtomicI32 = AtomicI32::new(0);

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the ICD loader, libOpenCL.so.1, is missing or has no {0}")]
    NoLoader(&'static str),
    #[error("{}", .why.clone().unwrap_or_else(|| format!("{call} gives the error {code}")))]
    OpenCl { call: &'static str, code: cl_int, why: Option<String> },
    #[error(
        "the context is null, as a default context is where it has no device. A variable such as STDGPU_DEVICES=cpu \
         gives it one"
    )]
    NullContext,
    #[error("{0:#x} is not a context")]
    NotContext(usize),
    #[error("there is no device {number}: {context} has {count}")]
    NoDevice { number: u32, context: &'static str, count: u32 },
    #[error("{0} is null")]
    Null(&'static str),
    #[error("the flags must hold exactly one of {0}")]
    Flags(&'static str),
    #[error("cannot read {}: {error}", path.display())]
    Read { path: PathBuf, error: std::io::Error },
    #[error("cannot use the kernels of clcc: {0}")]
    Object(#[from] epicl_stdcl_object::Error),
    #[error("{file} does not build:\n{log}")]
    Build { file: String, log: String },
    #[error("{0} has no source, and no binary for the devices of this context")]
    NoCode(String),
    #[error("{0:#x} is not an open handle of this context")]
    NotHandle(usize),
    #[error("the handle was opened with CLLD_NOBUILD, and clbuild has not built it")]
    NotBuilt,
    #[error("the handle is built already. Open it with CLLD_NOBUILD")]
    Built,
    #[error("there is no kernel `{name}`; there are: {}", if .known.is_empty() { "none".into() } else { .known.join(", ") })]
    NoKernel { name: String, known: Vec<String> },
    #[error("the kernel's handle has been closed")]
    Closed,
    #[error("a range has 1 to 3 dimensions, not {0}")]
    Dimensions(usize),
    #[error("argument {index}: {cause}")]
    Argument { index: u32, cause: Box<Error> },
    #[error("there are more than {0} arguments. Use clarg_set and clfork")]
    TooManyArguments(usize),
    #[error("{0:#x} is not the start of an allocation of clmalloc's")]
    NotAllocation(usize),
    #[error("the host has no room for {0} bytes")]
    NoRoom(usize),
    #[error("the memory is attached already")]
    Attached,
    #[error("the memory is not attached to this context")]
    NotAttached,
    #[error("{needed} bytes are needed, and the allocation has {size}")]
    TooSmall { needed: usize, size: usize },
    #[error("the image format {0:#x}, {1:#x} is not known")]
    Format(u32, u32),
    #[error("the two allocations are neither both buffers nor both images")]
    Shapes,
    #[error("{0} is not an operation")]
    Operation(c_int),
    #[error("no OpenGL context is current on this thread")]
    NoGlContext,
    #[error("the memory is not from clglmalloc")]
    NotGl,
    #[error("the memory of an OpenGL object keeps its size and its context")]
    FixedByGl,
    #[error("internal error")]
    Panic,
}

impl Error {
    pub fn code(&self) -> cl_int {
        match self {
            Self::OpenCl { code, .. } => *code,
            Self::Argument { cause, .. } => cause.code(),
            Self::NoLoader(_) => CL_INVALID_PLATFORM,
            Self::NullContext | Self::NotContext(_) | Self::NotAttached => CL_INVALID_CONTEXT,
            Self::NoDevice { .. } => CL_INVALID_DEVICE,
            Self::Build { .. } => CL_BUILD_PROGRAM_FAILURE,
            Self::Object(_) | Self::NoCode(_) => CL_INVALID_BINARY,
            Self::NotHandle(_) => CL_INVALID_PROGRAM,
            Self::NotBuilt => CL_INVALID_PROGRAM_EXECUTABLE,
            Self::NoKernel { .. } => CL_INVALID_KERNEL_NAME,
            Self::Closed => CL_INVALID_KERNEL,
            Self::TooManyArguments(_) => CL_INVALID_ARG_INDEX,
            Self::NotAllocation(_) | Self::NotGl => CL_INVALID_MEM_OBJECT,
            Self::NoRoom(_) => CL_OUT_OF_HOST_MEMORY,
            Self::Built | Self::Attached | Self::NoGlContext | Self::FixedByGl => CL_INVALID_OPERATION,
            Self::Panic => CL_OUT_OF_RESOURCES,
            _ => CL_INVALID_VALUE,
        }
    }

    fn errno(&self) -> c_int {
        match (self, self.code()) {
            (Self::Read { error, .. }, _) => error.raw_os_error().unwrap_or(libc::EIO),
            (_, CL_INVALID_KERNEL_NAME) => libc::ENOENT,
            (_, CL_OUT_OF_HOST_MEMORY | CL_MEM_OBJECT_ALLOCATION_FAILURE) => libc::ENOMEM,
            _ => libc::EINVAL,
        }
    }
}

pub fn warn(subject: &str, text: impl std::fmt::Display) {
    let _ = std::io::stderr().write_all(format!("stdcl: {subject}: {text}\n").as_bytes());
}

/// Runs a call's body. Programs seldom look at STDCL's results, so a failure is also printed.
pub fn call<T>(name: &str, failure: T, body: impl FnOnce() -> Result<T>) -> T {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).unwrap_or(Err(Error::Panic));
    outcome.unwrap_or_else(|error| {
        warn(name, &error);
        LAST_CODE.store(error.code(), Ordering::Relaxed);
        // SAFETY: it is this thread's own variable.
        unsafe { *libc::__errno_location() = error.errno() };
        failure
    })
}
