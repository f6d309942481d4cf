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

/// Why the launch failed, if it did, given the start of its `printf` buffer.
pub fn describe(buffer: &[u8]) -> Option<String> {
    let record = u32::from_le_bytes(*buffer.get(printf::TRAP_OFFSET..)?.first_chunk()?);
    let what = match record & 0xFF {
        0 => return None,
        cause if cause == Cause::ArrayLength as u32 => "declared an array of variable length above 32 KiB",
        _ => "called __builtin_trap",
    };
    Some(format!("a work-item {what}, at line {}", record >> 8))
}
