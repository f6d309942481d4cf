//! What every stage shares: spellings, sources and the log.

use crate::library::{Dialect, Library, Overload};
use crate::limits;
use crate::options::{COPRTHR_OPTION, Options};
use crate::source::{Pos, Sources};
use crate::symbol::{Symbol, Symbols};
use crate::types::Scalar;
use crate::warning::{Warning, WarningSet};
use std::fmt::{Display, Write};

/// An error is in the log.
#[derive(Debug)]
pub struct Failed;

pub type Result<T> = std::result::Result<T, Failed>;

/// How much of a long source line a diagnostic shows on each side of the caret, in bytes.
const CONTEXT: usize = 100;

pub struct Session<'a> {
    pub options: &'a Options,
    pub dialect: Dialect,
    pub library: &'a dyn Library,
    pub symbols: Symbols,
    pub sources: Sources,
    pub log: String,
    pub errors: usize,
    warnings: usize,
    /// By the options and the pragmas so far.
    pub ignored: WarningSet,
    has_suggested_coprthr: bool,
    /// Nothing more is worth reporting.
    pub stopped: bool,
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Options, dialect: Dialect, library: &'a dyn Library) -> Self {
        Self {
            options,
            dialect,
            library,
            symbols: Symbols::new(),
            sources: Sources::default(),
            log: String::new(),
            errors: 0,
            warnings: 0,
            ignored: options.ignored_warnings,
            has_suggested_coprthr: false,
            stopped: false,
        }
    }

    /// Of the library's names that begin with two underscores, programs see only clang's.
    pub fn overloads(&self, name: &str) -> Vec<Overload> {
        let in_library = self.dialect.in_library || crate::extensions::is_clang_function(name);
        self.library.overloads(name, Dialect { in_library, ..self.dialect })
    }

    pub fn long_long(&self) -> Scalar {
        if self.options.coprthr { Scalar::Long } else { Scalar::Int128 }
    }

    /// Follows an error that COPRTHR's dialect does not have.
    #[cold]
    pub fn suggest_coprthr(&mut self) -> Failed {
        if !self.options.coprthr && !self.stopped && !std::mem::replace(&mut self.has_suggested_coprthr, true) {
            let _ = writeln!(self.log, "note: a kernel that was written for COPRTHR needs the option {COPRTHR_OPTION}");
        }
        Failed
    }

    pub fn name(&self, symbol: Symbol) -> String {
        self.symbols.text(symbol).into_owned()
    }

    pub fn supports(&self, feature: &str) -> bool {
        self.dialect.in_library || epicl_abi::features::supports(self.dialect.target, feature)
    }

    #[cold]
    pub fn error(&mut self, pos: Pos, message: impl Display) -> Failed {
        self.report(pos, "error", &message);
        self.errors += 1;
        if self.errors == limits::DIAGNOSTICS && !self.stopped {
            self.log.push_str("error: too many errors, stopping\n");
            self.stopped = true;
        }
        Failed
    }

    /// Refuses input that is past one of the [`limits`].
    #[cold]
    pub fn past_limit(&mut self, pos: Pos, what: &str, limit: impl Display) -> Failed {
        self.error(pos, format_args!("{what} exceeds the limit of {limit}"));
        self.stopped = true;
        Failed
    }

    #[cold]
    pub fn warn(&mut self, kind: Warning, pos: Pos, message: impl Display) {
        if self.options.no_warnings || self.ignored.contains(kind) {
            return;
        }
        if self.options.warnings_are_errors && !kind.is_advice() {
            self.error(pos, format_args!("{message} [-Werror]"));
        } else if self.warnings < limits::DIAGNOSTICS {
            self.warnings += 1;
            self.report(pos, "warning", &message);
        }
    }

    /// An error, with a note at the declaration that it conflicts with.
    #[cold]
    pub fn conflict(&mut self, pos: Pos, message: impl Display, earlier: Pos) -> Failed {
        self.error(pos, message);
        self.report(earlier, "note", &"the earlier one is here");
        Failed
    }

    fn report(&mut self, pos: Pos, severity: &str, message: &dyn Display) {
        if self.stopped {
            return;
        }
        let place = self.sources.place(pos);
        let (before, after) = place.text.split_at(place.offset.min(place.text.len()));
        let column = String::from_utf8_lossy(before).chars().count() + 1;
        let shown = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(|c: char| c.is_control() && c != '\t', " ");
        let left = shown(&before[before.len().saturating_sub(CONTEXT)..]);
        let line = left.clone() + &shown(&after[..after.len().min(CONTEXT)]);
        let indent: String = left.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        let message = shown(message.to_string().as_bytes());
        let _ = writeln!(self.log, "{}:{}:{column}: {severity}: {message}", place.file, place.line);
        let _ = writeln!(self.log, "{}\n{indent}^", line.trim_end());
    }
}
