//! A kernel as the API sees it. These types are stored in program binaries.

use serde::{Deserialize, Serialize};

/// Every device has one flat memory, so a space says where a pointer leads and never changes its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum AddressSpace {
    Private,
    Global,
    /// Does not change while the kernel runs.
    Constant,
    Local,
    Generic,
}

impl AddressSpace {
    /// Its keyword in OpenCL C.
    pub fn name(self) -> &'static str {
        match self {
            Self::Private => "private",
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Local => "local",
            Self::Generic => "generic",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AccessQualifier {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// What an argument's bytes in the argument block are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgKind {
    /// The bytes that the application gave.
    Value,
    /// A device address, or null.
    Global,
    /// A device address, or null.
    Constant,
    /// A pointer-sized offset from the end of [`crate::Footprint::local_bytes`], a multiple of
    /// [`crate::launch::ALIGNMENT`].
    Local,
    /// An [`crate::image::Descriptor`].
    Image(crate::image::ImageKind, AccessQualifier),
    /// 32 bits of [`crate::image::sampler`] flags.
    Sampler,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArgInfo {
    pub kind: ArgKind,
    /// From the start of the argument block.
    pub offset: u32,
    pub size: u32,
    /// Absent where a SPIR-V module does not tell.
    pub source: Option<ArgSource>,
    /// The largest buffer that the kernel takes, where a SPIR-V module names one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_bytes: Option<u64>,
}

/// What `clGetKernelArgInfo` reports.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArgSource {
    pub name: String,
    pub type_name: String,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelInfo {
    pub name: String,
    pub args: Vec<ArgInfo>,
    /// What `CL_KERNEL_ATTRIBUTES` reports.
    pub attributes: String,
    pub required_local_size: Option<[u32; 3]>,
    pub local_size_hint: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// The local size must divide the global size: OpenCL C 1.x, or `-cl-uniform-work-group-size`.
    pub uniform_groups: bool,
}

impl KernelInfo {
    /// The size of the argument block.
    pub fn args_bytes(&self) -> u32 {
        self.args.iter().map(|arg| arg.offset + arg.size).max().unwrap_or(0)
    }

    /// A sub-group is this many work-items, consecutive by linear local id.
    pub fn sub_group_size(&self, target: crate::Target) -> u32 {
        self.required_sub_group_size.unwrap_or(target.sub_group_sizes()[0])
    }
}
