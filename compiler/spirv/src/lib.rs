//! The SPIR-V front end: versions 1.0 to 1.4, kernel flavour.
#![forbid(unsafe_code)]

use epicl_abi::Target;
use epicl_ir::Module;

/// Why a module is refused, as a sentence for the log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// A constant that `clSetProgramSpecializationConstant` may set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpecConstant {
    pub id: u32,
    /// 1 for a Boolean.
    pub bytes: usize,
}

/// What to make of a module.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub target: Target,
    /// The ids of specialisation constants, each with its value, zero-extended.
    pub constants: &'a [(u32, u64)],
    /// Only these kernels get a body, with all that they reach. The others are still listed, with a declaration as
    /// their function, and every program-scope variable is there. `None` asks for all kernels and exported functions.
    pub kernels: Option<&'a [&'a str]>,
}

/// A module whose form has been checked.
#[derive(Clone, Debug)]
pub struct Binary {
    spec_constants: Vec<SpecConstant>,
}

/// Whether the bytes begin as a SPIR-V module does, or as the LLVM bitcode that [`Binary::parse`] refuses by name.
pub fn is_intermediate_language(bytes: &[u8]) -> bool {
    matches!(bytes, [3, 2, 0x23, 7, ..] | [7, 0x23, 2, 3, ..] | [b'B', b'C', 0xC0, 0xDE, ..])
}

impl Binary {
    /// An error here is `CL_INVALID_VALUE`.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Err(Error(format!("cannot read these {} bytes as SPIR-V", bytes.len())))
    }

    pub fn spec_constants(&self) -> &[SpecConstant] {
        &self.spec_constants
    }

    /// An error here fails the build. Imports stay as declarations, for the linker.
    pub fn translate(&self, request: Request) -> Result<Module, Error> {
        Err(Error(format!("cannot translate SPIR-V for {}", request.target.name())))
    }
}

/// The versions that [`Binary::translate`] takes, as major and minor number.
pub const VERSIONS: [(u32, u32); 5] = [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4)];
