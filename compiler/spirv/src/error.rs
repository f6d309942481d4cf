//! Why a module is refused.

use crate::VERSIONS;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("this is LLVM bitcode (SPIR 1.2 or 2.0), which is not supported: send SPIR-V, as llvm-spirv makes it")]
    Bitcode,
    #[error("this is not SPIR-V: it lacks the magic number")]
    NotSpirv,
    #[error("the SPIR-V module is malformed: {0}")]
    Malformed(Fault),
    /// With the module's major and minor number.
    #[error("the module is SPIR-V {}.{}, and the newest supported is {}.{}", .0, .1, NEWEST.0, NEWEST.1)]
    Version(u32, u32),
    /// With the capabilities, extensions and models that the device lacks.
    #[error("the SPIR-V module needs what this device lacks: {}", .0.join(", "))]
    Unsupported(Vec<String>),
    #[error(transparent)]
    Untranslatable(Fault),
    /// The IR's verifier refuses what it became.
    #[error("the SPIR-V module is invalid: {0}")]
    Invalid(Fault),
}

const NEWEST: (u32, u32) = VERSIONS[VERSIONS.len() - 1];

/// What is wrong with one instruction, after the function and the instruction that it is in.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Fault(pub(crate) String);
