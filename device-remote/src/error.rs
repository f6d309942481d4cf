//! Why a machine could not be reached, or was lost.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use crate::protocol::VERSION;
use crate::protocol::frame::MAX_PAYLOAD_BYTES;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("this is not a destination of the form `[user@]host` or `ssh://[user@]host[:port]`")]
    Destination,
    #[error("EPICL_REMOTE_SHELL is empty, or has a quote that is not closed")]
    ShellSyntax,
    #[error("cannot start `{program}`: {cause}. Install it, or name another in EPICL_REMOTE_SHELL")]
    ShellStart { program: String, cause: Arc<io::Error> },
    #[error("cannot start a thread: {0}")]
    Thread(Arc<io::Error>),
    #[error("the connection closed")]
    Closed,
    #[error("the connection failed: {0}")]
    Io(Arc<io::Error>),
    #[error("there was no answer for {} seconds (EPICL_REMOTE_TIMEOUT)", .0.as_secs_f32())]
    Silence(Duration),
    #[error("the other end does not greet as epicl does")]
    NoGreeting,
    #[error(
        "epicl {release} at the other end speaks protocol {version}, and this one speaks {VERSION}. Upgrade epicl on {} machine",
        if *version < VERSION { "that" } else { "this" }
    )]
    Version { version: u32, release: String },
    #[error("a message has {bytes} bytes, and the limit is {limit}")]
    TooLarge { bytes: usize, limit: usize },
    #[error("a message cannot be read: {0}")]
    Syntax(Arc<serde_json::Error>),
    /// A message that parses, and cannot be right.
    #[error("the other end sent {0}")]
    Violation(&'static str),
    /// The server gave up, in its own words.
    #[error("{0}")]
    Server(String),
    /// With what the remote shell wrote to standard error, and how it ended.
    #[error("{cause}: {diagnostics}")]
    Shell { cause: Box<Error>, diagnostics: String },
}

/// Why one command failed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CommandError {
    #[error("the connection to {destination} is lost: {cause}")]
    Lost { destination: String, cause: Error },
    /// The other machine's device failed, in its own words.
    #[error("{0}")]
    Remote(String),
    #[error("the program has {0} bytes, and a remote device takes {MAX_PAYLOAD_BYTES}")]
    LargeProgram(usize),
    #[error("the remote machine's epicl {} cannot load the program: {}", env!("CARGO_PKG_VERSION"), .0.log.trim_end())]
    Unloadable(epicl_compiler_driver::BuildError),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
        match error.kind() {
            UnexpectedEof | ConnectionReset | BrokenPipe => Self::Closed,
            _ => Self::Io(error.into()),
        }
    }
}

pub(crate) fn require(holds: bool, violation: &'static str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Violation(violation)) }
}
