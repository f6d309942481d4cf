//! The built-in back end, where this build has one.

use crate::CompileError;
use epicl_abi::{CodegenOptions, Footprint, Target};
use epicl_ir::Module;

/// Whether kernels for this target can be compiled without gcc.
pub fn has_builtin_backend(_target: Target) -> bool {
    false
}

/// `module` holds one kernel, isolated and optimised. Gives an ELF object.
pub(crate) fn compile(
    _module: Module,
    target: Target,
    _options: &CodegenOptions,
) -> Result<(Vec<u8>, Footprint), CompileError> {
    Err(CompileError::NoBuiltinBackend(target.name()))
}
