//! The built-in back end. It translates legal IR into Cranelift's, instruction by instruction, and links the result into
//! an ELF object that needs nothing from the process.
//!
//! Cranelift's own optimiser is off. The IR has been optimised, and Cranelift knows no volatile access.
#![forbid(unsafe_code)]

mod function;
mod memory;
mod object;
mod scalar;
mod stubs;
mod vector;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context};
use epicl_abi::Target;
use epicl_ir::{Module, Op, Reach, Type};
use object::{Linker, Symbol};

/// What a call adds to a frame: the return address, the frame pointer and the red zone.
const CALL_BYTES: u64 = 256;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the built-in back end of this build cannot compile for {0}")]
    OtherProcessor(&'static str),
    #[error("the built-in back end has no `{}` for {ty}", op.name())]
    Illegal { op: Op, ty: Type },
    #[error("the built-in back end cannot link {0}")]
    Unresolved(String),
    #[error("the built-in back end failed: {0:?}")]
    Cranelift(Box<CodegenError>),
}

pub struct Compiled {
    pub elf: Vec<u8>,
    /// The most that a call can use.
    pub stack_bytes: u64,
}

fn isa(target: Target) -> Option<OwnedTargetIsa> {
    const AVX2: [&str; 11] =
        ["sse3", "ssse3", "sse41", "sse42", "avx", "avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt"];
    let (triple, features): (_, &[&[&str]]) = match target {
        Target::Sse2 => ("x86_64-unknown-linux-gnu", &[]),
        Target::Avx2 => ("x86_64-unknown-linux-gnu", &[&AVX2]),
        Target::Avx512 => ("x86_64-unknown-linux-gnu", &[&AVX2, &["avx512f", "avx512dq", "avx512vl"]]),
        Target::Aarch64 => ("aarch64-unknown-linux-gnu", &[]),
        Target::Armv7 | Target::Epiphany => return None,
    };
    let mut isa = isa::lookup_by_name(triple).ok()?;
    features.concat().iter().try_for_each(|feature| isa.enable(&format!("has_{feature}"))).ok()?;
    let mut flags = settings::builder();
    let choices = [
        ("opt_level", "none"),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("enable_multi_ret_implicit_sret", "true"),
        ("unwind_info", "false"),
    ];
    choices.into_iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
    isa.finish(settings::Flags::new(flags)).ok()
}

/// `module` is legal for the target's built-in machine, and its one kernel's function is the entry.
pub fn compile(module: &Module, target: Target) -> Result<Compiled, Error> {
    let isa = isa(target).ok_or(Error::OtherProcessor(target.name()))?;
    let entry = module.kernels[0].function;
    let reach = Reach::of(module, [entry]);
    let (mut linker, mut context) = (Linker::new(target), Context::new());
    let mut stack_bytes = module.functions.table(0);
    for &id in reach.functions.iter().filter(|&&id| !function::is_clock(&module.functions[id])) {
        context.clear();
        function::translate(module, id, target, &mut context.func)?;
        context.compile(&*isa, &mut ControlPlane::default()).map_err(|error| Error::Cranelift(error.inner.into()))?;
        let code = &context.compiled_code().expect("it has just been compiled").buffer;
        linker.add_function(Symbol::Function(id), code, &context.func)?;
        let deepest = reach.references[id].callees.iter().map(|&(callee, _)| stack_bytes[callee]).max().unwrap_or(0);
        stack_bytes[id] =
            code.frame_layout().map_or(0, |frame| u64::from(frame.frame_to_fp_offset)) + CALL_BYTES + deepest;
    }
    reach.globals.iter().for_each(|&(id, _)| linker.add_global(id, &module.globals[id]));
    Ok(Compiled { elf: linker.finish(Symbol::Function(entry))?, stack_bytes: stack_bytes[entry] })
}
