//! The SPIR-V front end: versions 1.0 to 1.6, kernel flavour.
//!
//! [`Binary::parse`] checks the module's form. [`Binary::translate`] reads the declarations, then the functions that
//! the request reaches. It trusts nothing: what its own checks let through, the IR's verifier refuses.
#![forbid(unsafe_code)]

/// Returns a [`Fault`] with this message.
macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::Fault(format!($($message)*))) };
}

mod annotations;
mod binary;
mod body;
mod constants;
mod declare;
mod error;
mod instruction;
mod requirements;
mod translate;
mod translator;
mod types;

pub use binary::{Binary, is_intermediate_language};
use epicl_abi::Target;
use epicl_ir::Module;
pub use error::{Error, Fault};
pub use requirements::{EXTENSIONS, INSTRUCTION_SETS, capabilities};

/// The versions that [`Binary::translate`] takes, as major and minor number.
pub const VERSIONS: [(u32, u32); 7] = [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (1, 6)];

type Result<T, E = Fault> = std::result::Result<T, E>;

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
    /// Only these kernels, with all that they reach, and every program-scope variable. An empty list gives an outline:
    /// all kernels, each with a declaration as its function. `None` asks for all kernels and exported functions.
    pub kernels: Option<&'a [&'a str]>,
}

impl Binary {
    /// An error here fails the build. Imports stay as declarations, for the linker.
    pub fn translate(&self, request: Request) -> Result<Module, Error> {
        requirements::check(self, request.target)?;
        let module = translate::translate(self, request).map_err(Error::Untranslatable)?;
        epicl_ir::verify(&module).map_err(|why| Error::Invalid(Fault(why.to_string())))?;
        Ok(module)
    }
}
