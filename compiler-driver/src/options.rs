//! The option strings of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use crate::{BuildError, ErrorKind};
use epicl_clc::{COPRTHR_OPTION, MacroOption, WarningSet};
use std::fmt;

/// Options of other compilers that cannot change a result. One that ends in `=` or `-` takes the rest of its word.
const FOREIGN: &str = "-O -O0 -O1 -O2 -O3 -O4 -O5 -Os -Oz -Og -g0 -g1 -g2 -g3 -gline-tables-only -v -pedantic \
    -cl-nv-verbose -cl-nv-maxrregcount= -cl-nv-opt-level= -nv-verbose \
    -cl-intel-greater-than-4GB-buffer-required -cl-intel-greater-than-2GB-buffer-required -cl-intel-256-GRF-per-thread \
    -cl-intel-128-GRF-per-thread -cl-intel-enable-auto-large-GRF-mode -cl-intel-no-prera-scheduling \
    -cl-intel-gtpin-rera -ze-opt-large-register-file -ze-opt-greater-than-4GB-buffer-required \
    -fbin- -fno-bin- -save-temps -save-temps= -funroll-loops -fno-unroll-loops -fno-inline -fstrict-aliasing \
    -fno-strict-aliasing -fcolor-diagnostics -fno-color-diagnostics -ferror-limit= -fdiagnostics-";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OptionError {
    UnclosedQuote(char),
    Unknown(String, Step),
    MissingValue(&'static str),
    UnknownVersion(String),
    /// With the flag, `-D` or `-U`.
    NotAMacro(&'static str, String),
    LinkOptionsWithoutLibrary,
}

impl fmt::Display for OptionError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UnclosedQuote(quote) => write!(f, "a {quote} in the options is never closed"),
            Self::Unknown(word, Step::Compile) => write!(f, "unknown option `{word}`"),
            Self::Unknown(word, Step::Link) => write!(f, "unknown linker option `{word}`"),
            Self::MissingValue(flag) => write!(f, "`{flag}` needs a value"),
            Self::UnknownVersion(name) => {
                write!(f, "`-cl-std={name}` is not supported: use CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 or CL3.1")
            }
            Self::NotAMacro(flag, text) => write!(f, "`{flag} {text}` does not begin with a macro's name"),
            Self::LinkOptionsWithoutLibrary => f.write_str("`-enable-link-options` needs `-create-library`"),
        }
    }
}

impl std::error::Error for OptionError {}

impl From<OptionError> for BuildError {
    fn from(error: OptionError) -> Self {
        Self::new(ErrorKind::InvalidOptions, error)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Compile,
    Link,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub front_end: epicl_clc::Options,
    /// `-s` named the source's file.
    pub source_is_named: bool,
    pub kernel_arg_info: bool,
    pub create_library: bool,
}

/// Splits at white space. Double quotes group and vanish, as do single quotes that begin a word or a path. A backslash
/// makes a following quote or space plain, and is itself plain before anything else.
pub fn split(text: &str) -> Result<Vec<String>, OptionError> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' if quote != Some('\'') => {
                let escaped = chars.next_if(|&next| next == '"' || (next == ' ' && quote.is_none()));
                word.get_or_insert_default().push(escaped.unwrap_or(c));
            }
            _ if quote == Some(c) => quote = None,
            _ if quote.is_some() => word.get_or_insert_default().push(c),
            '"' | '\'' if c == '"' || matches!(word.as_deref(), None | Some("-I")) => {
                word.get_or_insert_default();
                quote = Some(c);
            }
            _ if c.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    if let Some(quote) = quote {
        return Err(OptionError::UnclosedQuote(quote));
    }
    words.extend(word);
    Ok(words)
}

fn language_version(name: &str) -> Result<u32, OptionError> {
    match name.to_ascii_uppercase().as_str() {
        "CL1.0" => Ok(100),
        "CL1.1" => Ok(110),
        "CL1.2" => Ok(120),
        "CL2.0" => Ok(200),
        "CL3.0" => Ok(300),
        "CL3.1" => Ok(310),
        _ => Err(OptionError::UnknownVersion(name.into())),
    }
}

fn is_foreign(word: &str) -> bool {
    let matches = |known: &str| if known.ends_with(['=', '-']) { word.starts_with(known) } else { word == known };
    // `-Wl,` and its kin pass other options on.
    (word.starts_with("-W") && !word.contains(',')) || FOREIGN.split_whitespace().any(matches)
}

impl Options {
    pub fn parse(text: &str, step: Step) -> Result<Self, BuildError> {
        Self::from_words(&split(text)?, step)
    }

    pub fn from_words(words: &[String], step: Step) -> Result<Self, BuildError> {
        let mut options = Self::default();
        options.read(words, step)?;
        Ok(options)
    }

    fn read(&mut self, words: &[String], step: Step) -> Result<(), OptionError> {
        let front_end = &mut self.front_end;
        let mut enable_link_options = false;
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let mut value = |flag: &'static str| match &word[flag.len()..] {
                "" => words.next().map(str::to_owned).ok_or(OptionError::MissingValue(flag)),
                joined => Ok(joined.to_owned()),
            };
            match (word, step) {
                ("-cl-mad-enable" | "-cl-unsafe-math-optimizations", _) => front_end.mad_enable = true,
                ("-cl-finite-math-only", _) => front_end.finite_math_only = true,
                ("-cl-fast-relaxed-math", _) => {
                    front_end.fast_relaxed_math = true;
                    front_end.finite_math_only = true;
                    front_end.mad_enable = true;
                }
                ("-cl-kernel-arg-info", _) => self.kernel_arg_info = true,
                ("-g", _) => front_end.debug = true,
                ("-w", _) => front_end.no_warnings = true,
                ("-Werror", _) => front_end.warnings_are_errors = true,
                // Permissions that the compiler has no use for, and promises that it always keeps.
                (
                    "-cl-denorms-are-zero" | "-cl-no-signed-zeros" | "-cl-no-signed-zeroes" | "-cl-no-subgroup-ifp",
                    _,
                ) => {}
                ("-cl-opt-disable" | "-cl-strict-aliasing" | "-cl-fp32-correctly-rounded-divide-sqrt", _) => {}
                ("-create-library", Step::Link) => self.create_library = true,
                ("-enable-link-options", Step::Link) => enable_link_options = true,
                (COPRTHR_OPTION, _) => front_end.coprthr = true,
                _ if let Some(warnings) = word.strip_prefix("-Wno-").map(WarningSet::named)
                    && warnings != WarningSet::default() =>
                {
                    front_end.ignored_warnings.set(warnings, true)
                }
                _ if is_foreign(word) => front_end.ignored_options.push(word.into()),
                (_, Step::Link) => return Err(OptionError::Unknown(word.into(), step)),
                ("-cl-single-precision-constant", _) => front_end.single_precision_constant = true,
                ("-cl-uniform-work-group-size", _) => front_end.uniform_groups = true,
                ("-s", _) => {
                    front_end.file_name = value("-s")?;
                    self.source_is_named = true;
                }
                _ if word.starts_with("-D") => front_end.macros.push(MacroOption::Define(named("-D", value("-D")?)?)),
                _ if word.starts_with("-U") => front_end.macros.push(MacroOption::Undefine(named("-U", value("-U")?)?)),
                _ if word.starts_with("-I") => front_end.include_dirs.push(value("-I")?.into()),
                _ => match word.strip_prefix("-cl-std=") {
                    Some(name) => front_end.version = language_version(name)?,
                    None if word.is_empty() => {}
                    None => return Err(OptionError::Unknown(word.into(), step)),
                },
            }
        }
        if enable_link_options && !self.create_library {
            return Err(OptionError::LinkOptionsWithoutLibrary);
        }
        Ok(())
    }
}

fn named(flag: &'static str, definition: String) -> Result<String, OptionError> {
    if definition.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$') {
        Ok(definition)
    } else {
        Err(OptionError::NotAMacro(flag, definition))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_and_everything_else_is_text() {
        let words = split(r#" -I "a b/c-g" -I'd e' -DT="unsigned int" -DS=\"x\" -DC='\n' -DF(x)=#x;$(y) a\ b "#);
        let expected =
            ["-I", "a b/c-g", "-Id e", "-DT=unsigned int", "-DS=\"x\"", r"-DC='\n'", "-DF(x)=#x;$(y)", "a b"];
        assert_eq!(words.unwrap(), expected);
    }

    #[test]
    fn each_step_refuses_what_it_does_not_know_by_name() {
        for (text, step, named) in [
            ("-w -O9", Step::Compile, "-O9"),
            ("-Wall -Wp,-DX", Step::Compile, "-Wp,-DX"),
            ("-O2 -ffast-math", Step::Compile, "-ffast-math"),
            ("-create-library", Step::Compile, "-create-library"),
            ("-D", Step::Compile, "-D"),
            ("-D -w", Step::Compile, "-D -w"),
            ("-I \"open", Step::Compile, "never closed"),
            ("-cl-std=CL4.0", Step::Compile, "CL4.0"),
            ("-DX", Step::Link, "-DX"),
            ("-enable-link-options", Step::Link, "-create-library"),
        ] {
            let error = Options::parse(text, step).unwrap_err();
            assert!(error.kind == ErrorKind::InvalidOptions && error.log.contains(named), "{text}: {error}");
        }
    }
}
