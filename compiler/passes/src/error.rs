//! Why a kernel cannot be optimised.

use crate::budget::Budget;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum OptimiseError {
    #[error("the program has no such kernel")]
    NoKernel,
    #[error(transparent)]
    Unresolved(#[from] epicl_ir::LinkError),
    #[error(
        "the kernel is too large: with every call inlined that leads to a barrier, a work-item function, a local \
         variable or a check, it has more than {} instructions",
        Budget::LIMIT
    )]
    TooLarge,
    #[error("the check runtime was not linked in")]
    NoCheckRuntime,
}
