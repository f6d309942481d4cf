//! Why a text is no module, a module breaks a rule, or modules do not link.

use crate::{Location, Module};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("line {0} of the IR is malformed")]
    Line(usize),
    #[error("the IR's last function is incomplete")]
    Incomplete,
    #[error("the IR has no `module` line")]
    NoModule,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{rule}", .places.iter().rev().map(|place| format!("{place}: ")).collect::<String>())]
pub struct VerifyError {
    /// Such as an instruction, its block and its function, from the inside out.
    places: Vec<String>,
    rule: String,
}

impl VerifyError {
    pub(crate) fn new(rule: impl fmt::Display) -> Self {
        Self { places: Vec::new(), rule: rule.to_string() }
    }

    pub(crate) fn within(mut self, place: impl fmt::Display) -> Self {
        self.places.push(place.to_string());
        self
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkFault {
    #[error("there is nothing to link")]
    Nothing,
    #[error("the programs were compiled for different pointer widths")]
    PointerWidths,
    #[error("a program can have at most 65536 source files")]
    TooManyFiles,
    #[error("'{0}' is defined more than once")]
    Redefined(String),
    #[error("kernel '{0}' is defined more than once")]
    RedefinedKernel(String),
    #[error("'{0}' is declared with conflicting types")]
    Conflicting(String),
    #[error("undefined function '{0}'")]
    UndefinedFunction(String),
    #[error("undefined variable '{0}'")]
    UndefinedVariable(String),
    #[error("recursive call of '{0}': OpenCL does not allow recursion")]
    Recursion(String),
}

/// It reads as lines of a build log, each with its file, line and column if those are known.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct LinkError(Vec<(Option<(String, Location)>, LinkFault)>);

impl LinkError {
    pub(crate) fn at(module: &Module, faults: impl IntoIterator<Item = (Location, LinkFault)>) -> Self {
        let place = |at: Location| Some((module.files.get(usize::from(at.file)).filter(|_| at.line != 0)?.clone(), at));
        Self(faults.into_iter().map(|(location, fault)| (place(location), fault)).collect())
    }
}

impl From<LinkFault> for LinkError {
    fn from(fault: LinkFault) -> Self {
        Self(vec![(None, fault)])
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = |(place, fault): &(Option<(String, Location)>, LinkFault)| match place {
            Some((file, Location { line, column, .. })) => format!("{file}:{line}:{column}: error: {fault}"),
            None => format!("error: {fault}"),
        };
        formatter.write_str(&self.0.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}
