//! Lines of the user's source, as reports name them.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The name of a source that came without one.
pub const UNNAMED: &str = "<source>";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u64,
    /// The line itself, where no file has it.
    pub text: Option<String>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// What the compiler expects of one compiled form of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Estimate {
    /// Work-items per vector, where most of the time goes.
    pub width: u32,
    /// The dearest first.
    pub lines: Vec<DearLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DearLine {
    pub place: Place,
    /// Of the kernel's time.
    pub percent: u8,
    pub reason: String,
}
