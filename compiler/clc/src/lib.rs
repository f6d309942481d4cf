//! The OpenCL C front end.
#![forbid(unsafe_code)]

mod library;
pub mod limits;
mod options;

use epicl_abi::Target;
use epicl_ir::Module;
pub use library::{Dialect, Library, Overload};
pub use options::{Files, MacroOption, NoFiles, Options};
use std::path::PathBuf;

pub struct Compilation {
    /// `None` after an error.
    pub module: Option<Module>,
    pub log: String,
    /// Every path that [`Files::read`] was asked for, once each, with its answer.
    pub includes: Vec<(PathBuf, Option<Vec<u8>>)>,
}

/// Compiles one translation unit. Needs a stack of [`limits::STACK_BYTES`].
pub fn compile(_source: &[u8], _: &Options, _: Target, _: &dyn Files, _: &dyn Library) -> Compilation {
    Compilation { module: None, log: "error: no front end".into(), includes: Vec::new() }
}

/// Gives every `Linkage::Builtin` declaration of `module` its body, in place and as `Linkage::Internal`, and adds what
/// those call in turn. The error is a log.
pub fn link_builtins(_module: &mut Module, _: Target, _: &dyn Library) -> Result<(), String> {
    Err("error: no front end".into())
}

/// The signature of every overload of the built-in `name` that OpenCL C 3.0 has on `target`.
pub fn signatures(_name: &str, _: Target, _: &dyn Library) -> Vec<String> {
    Vec::new()
}
