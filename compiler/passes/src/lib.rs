//! Scalar transformations of one work-item's code.
#![forbid(unsafe_code)]

mod address;
mod compact;
mod isolate;

pub use compact::compact;
pub use isolate::isolate;

use epicl_abi::{CodegenOptions, Target};
use epicl_ir::{FuncId, Function, Module};

pub fn optimise(module: &mut Module, _target: Target, _options: &CodegenOptions) -> Result<(), String> {
    module.functions.values_mut().for_each(compact);
    Ok(())
}

pub fn simplify(module: &mut Module, function: FuncId) {
    compact(&mut module.functions[function]);
}

pub fn clean(_function: &mut Function, _pointer_bytes: u32) {}

pub fn promote_slots(_function: &mut Function, _pointer_bytes: u32) {}

pub fn make_reducible(_function: &mut Function) {}
