//! How a work-item that traps fails its launch: it leaves a record in the header of the [`crate::printf`] buffer.

use crate::printf;

/// The built-in that stores a [`record`]. A work-item that has called it ends.
pub const BUILTIN: &str = "__trap(uint)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// `__builtin_trap`.
    Call = 1,
    /// An array of variable length is longer than its memory.
    ArrayLength = 2,
}

/// One word, so that of several work-items that trap at once, one is reported whole.
pub fn record(cause: Cause, line: u32) -> u32 {
    line << 8 | cause as u32
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Trap {
    #[error("a work-item called __builtin_trap, at line {0}")]
    Call(u32),
    #[error("a work-item declared an array of variable length above 32 KiB, at line {0}")]
    ArrayLength(u32),
}

/// Why the launch failed, if it did, given the start of its `printf` buffer.
pub fn read(buffer: &[u8]) -> Option<Trap> {
    let record = u32::from_le_bytes(*buffer.get(printf::TRAP_OFFSET..)?.first_chunk()?);
    match record & 0xFF {
        0 => None,
        cause if cause == Cause::ArrayLength as u32 => Some(Trap::ArrayLength(record >> 8)),
        _ => Some(Trap::Call(record >> 8)),
    }
}
