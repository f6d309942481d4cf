//! What stops the emulator. Silicon would carry on with wrong data, or hang.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Misaligned {
        address: u32,
        bytes: u32,
    },
    WildAddress(u32),
    WildJump(u32),
    IllegalInstruction(u32),
    /// TESTSET works on SRAM alone, and only through a global address.
    TestSetTarget(u32),
    /// The stack pointer, below [`crate::Guard::stack_floor`].
    StackOverflow(u32),
    /// A store below [`crate::Guard::code_end`].
    CodeOverwritten(u32),
    Dma(&'static str),
    /// CONFIG asks for multicast, or for another control mode of the mesh.
    ControlMode(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub core_id: u32,
    pub pc: u32,
    pub cause: Cause,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Misaligned { address, bytes } => write!(f, "misaligned {bytes}-byte access at {address:#x}"),
            Self::WildAddress(address) => write!(f, "access at {address:#x}, where there is no memory"),
            Self::WildJump(address) => write!(f, "jump to {address:#x}, where there is no code"),
            Self::IllegalInstruction(word) => write!(f, "illegal instruction {word:#010x}"),
            Self::TestSetTarget(address) => write!(f, "TESTSET at {address:#x}, which is no global address of SRAM"),
            Self::StackOverflow(pointer) => write!(f, "the stack overflowed to {pointer:#x}"),
            Self::CodeOverwritten(address) => write!(f, "store into code at {address:#x}, as through a null pointer"),
            Self::ControlMode(mode) => {
                write!(f, "CONFIG sets the mesh's control mode {mode}; the emulator lacks multicast and forced routes")
            }
            Self::Dma(problem) => write!(f, "DMA {problem}"),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "core {:#x} at pc {:#x}: {}", self.core_id, self.pc, self.cause)
    }
}

impl std::error::Error for Cause {}
impl std::error::Error for Fault {}
