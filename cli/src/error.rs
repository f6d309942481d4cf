//! Why a command ends early.

use crate::installation::LIBRARY;
use epicl_compiler_driver::{BuildError, CompileError};
use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {verb} {}: {cause}", path.display())]
    File { verb: &'static str, path: PathBuf, cause: io::Error },
    #[error("cannot {what}: {cause}")]
    Io { what: &'static str, cause: io::Error },
    #[error("cannot change {}: {cause}; use sudo, or epicl run -- PROGRAM", file.display())]
    NeedsRoot { file: PathBuf, cause: io::Error },
    #[error("{LIBRARY} is neither beside {} nor in its prefix's lib folder", .0.display())]
    NoLibrary(PathBuf),
    #[error("there is no cache folder: set HOME, XDG_CACHE_HOME or EPICL_CACHE_DIR")]
    NoCache,
    #[error("this command is for the driver of another machine. There, type: export EPICL_REMOTE=USER@HOST")]
    ServingTerminal,
    #[error(transparent)]
    Serving(#[from] epicl_device_remote::Error),
    #[error(transparent)]
    Usage(#[from] Usage),
    #[error("{}", .0.log.replace("error: ", "").trim())]
    Options(BuildError),
    #[error(transparent)]
    Listing(#[from] CompileError),
}

/// What `epicl build` cannot do with its arguments.
#[derive(Debug, thiserror::Error)]
pub enum Usage {
    #[error("give one to three numbers above 0, such as 16,16")]
    LocalSize,
    #[error("a work-group on {device} has {most} work-items at most")]
    GroupTooLarge { device: &'static str, most: u32 },
    #[error("{} is over the limit of 512 MiB", .0.display())]
    InputTooLarge(PathBuf),
    #[error("the output would overwrite the input {}; name another with -o", .0.display())]
    OutputIsInput(PathBuf),
    #[error("-c and -create-library exclude each other")]
    ObjectAndLibrary,
    #[error("a listing is for one device at a time")]
    ListingOfSeveral,
    #[error("only a linked program's kernels can be listed; --emit ir lists the rest")]
    ListingUnlinked,
    #[error("--kernel and --times go with a kernel's listing, such as --emit optimised-ir, c or asm")]
    NoKernelListing,
    #[error("there is no kernel `{name}`; there are: {}", known.join(", "))]
    NoKernel { name: String, known: Vec<String> },
}

impl Error {
    pub fn file(verb: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { verb, path: path.into(), cause }
    }

    pub fn io(what: &'static str) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { what, cause }
    }
}
