//! The OpenCL C front end: `preprocess` makes tokens, `parse` and `check` make a typed tree of them in one pass, and
//! `lower` makes IR of the part that is used.
#![forbid(unsafe_code)]

mod ast;
mod check;
mod coprthr;
mod extensions;
mod lexer;
mod library;
pub mod limits;
mod literal;
mod lower;
mod options;
mod parse;
mod preprocess;
mod session;
mod source;
mod symbol;
mod types;
mod warning;

use epicl_abi::Target;
use epicl_ir::{FuncId, Id, Linkage, Module};
pub use library::{Dialect, Library, Overload};
use lower::Unit;
pub use options::{COPRTHR_OPTION, Files, MacroOption, NoFiles, Options};
use parse::Parser;
use rustc_hash::FxHashMap;
use session::{Failed, Session};
use std::path::PathBuf;
pub use warning::WarningSet;

pub struct Compilation {
    /// `None` after an error.
    pub module: Option<Module>,
    pub log: String,
    /// Every path that [`Files::read`] was asked for, once each, with its answer.
    pub includes: Vec<(PathBuf, Option<Vec<u8>>)>,
}

/// The library lacks a built-in that a module calls, or its text has a mistake.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{log}")]
pub struct LibraryError {
    pub log: String,
}

/// Compiles one translation unit. Needs a stack of [`limits::STACK_BYTES`].
pub fn compile(
    source: &[u8],
    options: &Options,
    target: Target,
    files: &dyn Files,
    library: &dyn Library,
) -> Compilation {
    if source.len() > limits::SOURCE_BYTES {
        let limit = limits::Bytes(limits::SOURCE_BYTES as u64);
        let log = format!("{}: error: the size of the source exceeds the limit of {limit}\n", options.file_name);
        return Compilation { module: None, log, includes: Vec::new() };
    }
    let version = if options.coprthr { options.version.max(300) } else { options.version };
    let dialect = Dialect { target, version, in_library: false };
    let mut parser = Parser::new(Session::new(options, dialect, library), files);
    for option in &options.ignored_options {
        parser.check.session.log += &format!("note: the option `{option}` has no effect on this device\n");
    }
    let mut unit = Unit::new(Module::new(target.pointer_bytes()));
    let result = parser.read_prelude().and_then(|()| parser.read_program(source));
    let result = result.and_then(|()| unit.lower_program(&parser.check.program, &mut parser.check.session));
    let module = result.ok().map(|()| unit.module);
    Compilation { module, log: parser.check.session.log, includes: parser.preprocessor.includes.reads }
}

/// Gives every `Linkage::Builtin` declaration of `module` its body, in place and as `Linkage::Internal`, and adds what
/// those call in turn.
pub fn link_builtins(module: &mut Module, target: Target, library: &dyn Library) -> Result<(), LibraryError> {
    let options = Options::default();
    let mut parser =
        Parser::new(Session::new(&options, Dialect { target, version: 300, in_library: true }, library), &NoFiles);
    let mut unit = Unit::new(std::mem::replace(module, Module::new(target.pointer_bytes())));
    let result = parser.read_prelude().and_then(|()| define_builtins(&mut parser, &mut unit));
    *module = unit.module;
    result.map_err(|Failed| LibraryError { log: parser.check.session.log })
}

fn define_builtins(parser: &mut Parser, unit: &mut Unit) -> session::Result<()> {
    let mut overloads = FxHashMap::default();
    // Each definition may add declarations at the end.
    for into in (0..).map(FuncId::new) {
        let Some(function) = unit.module.functions.get(into) else { break };
        if function.linkage != Linkage::Builtin || !function.is_declaration() {
            continue;
        }
        let signature = &function.name;
        if !overloads.contains_key(signature) {
            overloads.extend(parser.signatures(signature.split('(').next().unwrap_or_default())?);
        }
        let Some(&id) = overloads.get(signature) else {
            parser.check.session.log += &format!("error: this device has no built-in function '{signature}'\n");
            return Err(Failed);
        };
        if parser.check.program.functions[id].body.is_none() {
            parser.define_builtin(id)?;
        }
        unit.lower_builtin(&parser.check.program, &mut parser.check.session, id, into)?;
    }
    Ok(())
}

/// The signature of every overload of the built-in `name` that [`link_builtins`] can define on `target`.
pub fn signatures(name: &str, target: Target, library: &dyn Library) -> Vec<String> {
    let options = Options::default();
    let mut parser =
        Parser::new(Session::new(&options, Dialect { target, version: 300, in_library: true }, library), &NoFiles);
    let overloads = parser.read_prelude().and_then(|()| parser.signatures(name));
    overloads.unwrap_or_default().into_iter().map(|(signature, _)| signature).collect()
}
