//! The built-in back end, where this build has one.

pub(crate) use backend::compile;
pub use backend::has_builtin_backend;

use crate::CompileError;
use epicl_abi::{CodegenOptions, Footprint, Target};
use epicl_ir::Module;

#[cfg(all(feature = "cranelift", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod backend {
    use super::*;
    use epicl_pipeline::{Lowered, Machine, Trace};

    /// Whether kernels for this target can be compiled without gcc.
    pub fn has_builtin_backend(target: Target) -> bool {
        if cfg!(target_arch = "aarch64") { target == Target::Aarch64 } else { target.is_x86() }
    }

    /// `module` holds one kernel, isolated and optimised. Gives an ELF object.
    pub fn compile(
        module: Module,
        target: Target,
        options: &CodegenOptions,
    ) -> Result<(Vec<u8>, Footprint), CompileError> {
        let sub_group_size = module.kernels[0].info.sub_group_size(target);
        let Lowered { module, footprint, .. } =
            epicl_pipeline::lower(module, Machine::builtin(target), options, sub_group_size, &Trace::new(None))?;
        let compiled = epicl_backend_cranelift::compile(&module, target)
            .map_err(|error| CompileError::Builtin(std::sync::Arc::new(error)))?;
        Ok((compiled.elf, Footprint { stack_bytes: compiled.stack_bytes, ..footprint }))
    }
}

#[cfg(not(all(feature = "cranelift", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod backend {
    use super::*;

    pub fn has_builtin_backend(_: Target) -> bool {
        false
    }

    pub fn compile(_: Module, target: Target, _: &CodegenOptions) -> Result<(Vec<u8>, Footprint), CompileError> {
        Err(CompileError::NoBuiltinBackend(target.name()))
    }
}
