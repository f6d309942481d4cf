//! How a generated kernel can go wrong.

use serde::{Deserialize, Serialize};

/// Texts are the compiler's, the driver's or the system's own.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub enum Fault {
    #[error("wrong result: in launch {launch}, byte {byte} of {name} is {found}, not {expected}")]
    WrongResult { launch: usize, name: String, byte: usize, found: u8, expected: u8 },
    #[error("the build failed: {0}")]
    Build(String),
    #[error("setting argument {index} gave {code}")]
    Argument { index: usize, code: i32 },
    #[error("the launch gave {code}: {log}")]
    Launch { code: i32, log: String },
    #[error("the process ended: {0}")]
    Ended(String),
    #[error("no answer in time")]
    Late,
    #[error("a wild access at {0:#x}")]
    WildAccess(u64),
    #[error("{0} is misaligned")]
    Misaligned(String),
    #[error("{0} is not interpreted")]
    NotInterpreted(String),
    #[error("a barrier outside the entry")]
    InnerBarrier,
    #[error("an unreachable block is reached")]
    Unreachable,
    #[error("it does not end")]
    Endless,
}
