//! Declares the support functions that the lowering calls.

use epicl_ir::{FuncId, Function, Linkage, Module, Op, Type};

pub fn uses(module: &Module, prefix: &str) -> bool {
    module.functions.values().any(|function| function.linkage == Linkage::Native && function.name.starts_with(prefix))
}

/// The call of a support function, which is declared if it is new.
pub fn call(module: &mut Module, name: &str, params: &[Type], returns: &[Type]) -> Op {
    let is_it = |(_, function): &(FuncId, &Function)| function.linkage == Linkage::Native && function.name == name;
    let known = module.functions.iter().find(is_it).map(|(id, _)| id);
    Op::Call(known.unwrap_or_else(|| {
        module.functions.push(Function::declare(name, Linkage::Native, params.to_vec(), returns.to_vec()))
    }))
}

/// Whether it is one of the support functions that neither store to a buffer nor need the stores before them.
pub fn is_neutral(function: &Function) -> bool {
    let prefixes =
        ["epicl_stage_", "epicl_cached_", "epicl_spread_home", "epicl_spread_land", "epicl_stored", "epicl_loading"];
    function.linkage == Linkage::Native && prefixes.iter().any(|prefix| function.name.starts_with(prefix))
}
