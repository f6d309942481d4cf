//! The option strings of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use crate::{BuildError, ErrorKind};
use epicl_clc::MacroOption;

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
pub fn split(text: &str) -> Result<Vec<String>, String> {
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
        return Err(format!("a {quote} in the options is never closed"));
    }
    words.extend(word);
    Ok(words)
}

fn language_version(name: &str) -> Result<u32, String> {
    match name.to_ascii_uppercase().as_str() {
        "CL1.0" => Ok(100),
        "CL1.1" => Ok(110),
        "CL1.2" => Ok(120),
        "CL2.0" => Ok(200),
        "CL3.0" => Ok(300),
        _ => Err(format!("`-cl-std={name}` is not supported: use CL1.0, CL1.1, CL1.2, CL2.0 or CL3.0")),
    }
}

impl Options {
    pub fn parse(text: &str, step: Step) -> Result<Self, BuildError> {
        let words = split(text).map_err(|message| BuildError::new(ErrorKind::InvalidOptions, &message))?;
        Self::from_words(&words, step)
    }

    pub fn from_words(words: &[String], step: Step) -> Result<Self, BuildError> {
        let mut options = Self::default();
        options.read(words, step).map_err(|message| BuildError::new(ErrorKind::InvalidOptions, &message))?;
        Ok(options)
    }

    fn read(&mut self, words: &[String], step: Step) -> Result<(), String> {
        let front_end = &mut self.front_end;
        let mut enable_link_options = false;
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let mut value = |flag: &str| match &word[flag.len()..] {
                "" => words.next().map(str::to_owned).ok_or_else(|| format!("`{flag}` needs a value")),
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
                (_, Step::Link) => return Err(format!("unknown linker option `{word}`")),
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
                    None => return Err(format!("unknown option `{word}`")),
                },
            }
        }
        if enable_link_options && !self.create_library {
            return Err("`-enable-link-options` needs `-create-library`".into());
        }
        Ok(())
    }
}

fn named(flag: &str, definition: String) -> Result<String, String> {
    if definition.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$') {
        Ok(definition)
    } else {
        Err(format!("`{flag} {definition}` does not begin with a macro's name"))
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
