//! Facts about the Epiphany chips and the Parallella, which the board's side and the emulator share.
#![forbid(unsafe_code)]

mod decode;
pub mod encode;
pub mod prices;
pub mod registers;

pub use decode::{ALWAYS, Instruction, Op};

pub const CLOCK_HZ: u64 = 600_000_000;
/// The shared DRAM, as the cores address it.
pub const DRAM_BASE: u32 = 0x8E00_0000;
pub const DRAM_BYTES: u32 = 32 << 20;
/// Row 32, column 8.
pub const FIRST_CORE_ID: u32 = 0x808;
/// The chip's machine number in ELF.
pub const ELF_MACHINE: u16 = 0x1223;

pub const STACK_POINTER: u8 = 13;
pub const LINK_REGISTER: u8 = 14;

pub fn nanoseconds(cycles: u64) -> u64 {
    (u128::from(cycles) * 1_000_000_000 / u128::from(CLOCK_HZ)) as u64
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    E16,
    E64,
}

/// What an exception was raised for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exception {
    Software,
    Misaligned,
    Fpu,
    IllegalInstruction,
    IllegalAccess,
}

impl Model {
    /// Rows, and columns.
    pub fn side(self) -> u32 {
        if self == Self::E16 { 4 } else { 8 }
    }

    /// The number in STATUS.
    pub fn cause(self, exception: Exception) -> u32 {
        let causes = if self == Self::E16 { [1, 2, 3, 4, 5] } else { [14, 13, 7, 15, 12] };
        causes[exception as usize]
    }
}
