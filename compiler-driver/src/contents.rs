//! What a program consists of, and so what its binary holds.

use crate::code::Code;
use crate::{Storage, Variables};
use epicl_abi::{KernelInfo, Target};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BinaryKind {
    Object,
    Library,
    Executable,
}

/// What can be asked of a program without reading its code.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub kind: BinaryKind,
    /// The code serves every target of the same kind of device and pointer width.
    pub target: Target,
    pub debug: bool,
    pub kernel_arg_info: bool,
    pub kernels: Vec<KernelInfo>,
    /// For each kernel, or empty where each is measured on demand.
    pub storage: Vec<Storage>,
    /// Of the one source that it was built from.
    #[serde(default)]
    pub signature: Option<crate::sources::Signature>,
}

pub(crate) struct Contents {
    pub facts: Facts,
    pub code: Code,
    pub variables: Variables,
}
