//! Modules: functions, variables and kernels.

use crate::{AddressSpace, Arena, FuncId, Function, GlobalId, Linkage, Type};
use epicl_abi::KernelInfo;

/// A variable in the `Constant`, `Global` or `Local` space.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub name: String,
    pub linkage: Linkage,
    pub space: AddressSpace,
    pub size: u64,
    pub align: u32,
    /// The first bytes; the rest are zero. A `Local` variable has none.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// The pointer at `offset` starts as the address of `target` plus `addend`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Relocation {
    pub offset: u64,
    pub target: GlobalId,
    pub addend: i64,
}

/// A variable that has become an offset from `Query::Variables`.
#[derive(Clone, Debug, PartialEq)]
pub struct PlacedVariable {
    pub name: String,
    pub offset: u64,
    pub size: u64,
}

/// Where one parameter of a kernel's function comes from: each holds an offset in the argument block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ParamSource {
    /// The value stored there.
    Load(u32),
    /// That place's address, for a struct or an image.
    Address(u32),
    /// The pointer for an `ArgKind::Local` stored there.
    Local(u32),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    /// An ordinary function, which others may call too.
    pub function: FuncId,
    pub params: Vec<ParamSource>,
    pub info: KernelInfo,
}

/// Until the built-ins are linked in, a module depends on its target only through the pointer width and the
/// extensions, so that one program binary serves every level of an instruction set.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub pointer_bytes: u32,
    pub functions: Arena<FuncId, Function>,
    pub globals: Arena<GlobalId, Global>,
    pub kernels: Vec<Kernel>,
    pub files: Vec<String>,
    /// Only in the module of an isolated kernel, by offset. The text form leaves them out.
    pub placed_variables: Vec<PlacedVariable>,
}

impl Module {
    pub fn new(pointer_bytes: u32) -> Self {
        Self {
            pointer_bytes,
            functions: Arena::default(),
            globals: Arena::default(),
            kernels: Vec::new(),
            files: Vec::new(),
            placed_variables: Vec::new(),
        }
    }

    /// The type of `size_t`.
    pub fn size_type(&self) -> Type {
        Type::int(self.pointer_bytes)
    }

    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.info.name == name)
    }
}
