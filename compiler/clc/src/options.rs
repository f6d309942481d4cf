//! What a caller gives the front end besides the source.

use crate::warning::WarningSet;
use std::path::{Path, PathBuf};

pub const COPRTHR_OPTION: &str = "-epicl-coprthr";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// The source's name in diagnostics and `__FILE__`. `#include "..."` looks beside it first.
    pub file_name: String,
    /// 100, 110, 120, 200, 300 or 310.
    pub version: u32,
    /// [`COPRTHR_OPTION`]: the C++ that COPRTHR's kernels are in, as far as they use it, on top of OpenCL C 3.0.
    pub coprthr: bool,
    /// `-D` and `-U`, in order.
    pub macros: Vec<MacroOption>,
    /// Searched in order, then the current directory.
    pub include_dirs: Vec<PathBuf>,
    /// The embedded headers of `clCompileProgram`, by include name. They come before every directory.
    pub headers: Vec<(String, Vec<u8>)>,
    /// `-w`.
    pub no_warnings: bool,
    /// `-Wno-...`.
    pub ignored_warnings: WarningSet,
    /// Those of other compilers that have no effect here. The log says so.
    pub ignored_options: Vec<String>,
    /// `-Werror`.
    pub warnings_are_errors: bool,
    pub single_precision_constant: bool,
    pub fast_relaxed_math: bool,
    pub finite_math_only: bool,
    /// Contracts `a * b + c` whatever `FP_CONTRACT` says.
    pub mad_enable: bool,
    /// `-cl-uniform-work-group-size`. Versions before 2.0 imply it.
    pub uniform_groups: bool,
    /// `-g`: slots carry their variables' names and types.
    pub debug: bool,
    /// Nothing will be linked with the module, so what no kernel reaches is left out.
    pub whole_program: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            file_name: "<source>".into(),
            version: 120,
            coprthr: false,
            ignored_options: Vec::new(),
            ignored_warnings: WarningSet::default(),
            macros: Vec::new(),
            include_dirs: Vec::new(),
            headers: Vec::new(),
            no_warnings: false,
            warnings_are_errors: false,
            single_precision_constant: false,
            fast_relaxed_math: false,
            finite_math_only: false,
            mad_enable: false,
            uniform_groups: false,
            debug: false,
            whole_program: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MacroOption {
    /// What follows `-D`: `NAME`, `NAME=body` or `NAME(a,b)=body`.
    Define(String),
    Undefine(String),
}

/// Where `#include` finds files.
pub trait Files {
    /// The contents of the regular file at `path`, or `None` if there is none to read. One byte more than
    /// [`crate::limits::SOURCE_BYTES`] is enough of a longer file.
    fn read(&self, path: &Path) -> Option<Vec<u8>>;
}

/// For a source that includes only embedded headers.
pub struct NoFiles;

impl Files for NoFiles {
    fn read(&self, _: &Path) -> Option<Vec<u8>> {
        None
    }
}
