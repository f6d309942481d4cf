//! Checks of bounds and barriers at run time, which report through the table of [`epicl_abi::check`].
//!
//! Before any optimisation, each access is put under a call of a marker, which no pass removes. Once the whole kernel
//! is inlined, the origins of its pointers are in sight, and each marker becomes a comparison with that object.

mod barriers;
mod bounds;
mod mark;
mod report;

use crate::edit::when;
use epicl_ir::*;

#[derive(Clone, Copy)]
pub struct Markers {
    /// Takes an address, a length, a `FaultKind` and whether the address must lie in one of the table's ranges if its
    /// origin is unknown. Gives whether the access may happen.
    access: FuncId,
    /// Takes the address of a placed variable and its index. Gives the address.
    variable: FuncId,
}

pub fn mark(module: &mut Module) -> Markers {
    let size = module.size_type();
    let mut declare = |name: &str, params: &[Type], result| {
        module.functions.push(Function::declare(name, Linkage::Native, params.into(), vec![result]))
    };
    let markers = Markers {
        access: declare("check_access", &[Type::Ptr, size, Type::I32, Type::Bool], Type::Bool),
        variable: declare("check_variable", &[Type::Ptr, Type::I32], Type::Ptr),
    };
    for function in module.functions.values_mut().filter(|function| !function.is_declaration()) {
        mark::mark(function, markers, &module.placed_variables, module.pointer_bytes);
    }
    markers
}

/// The entry has every marker.
pub fn resolve(module: &mut Module, markers: Markers) -> Result<(), String> {
    let entry = module.kernels[0].function;
    let mut function = std::mem::take(&mut module.functions[entry]);
    let mut reporter = report::Reporter::new(module)?;
    bounds::check_bounds(&mut function, markers, &mut reporter);
    barriers::check_barriers(&mut function, &mut reporter);
    module.functions[entry] = function;
    Ok(())
}

/// Hands each instruction to `visit`, which appends it or others and may go on in a new block.
fn rewrite(function: &mut Function, pointer_bytes: u32, mut visit: impl FnMut(&mut Builder, Inst)) {
    for block in Cfg::of(function).order {
        let data = &mut function.blocks[block];
        let (insts, terminator) = (std::mem::take(&mut data.insts), std::mem::take(&mut data.terminator));
        let location = data.location;
        let mut builder = Builder::new(function, block, pointer_bytes);
        for inst in insts {
            builder.location = builder.function.insts[inst].location;
            visit(&mut builder, inst);
        }
        builder.location = location;
        builder.terminate(terminator);
    }
}

fn keep(builder: &mut Builder, inst: Inst) {
    builder.function.blocks[builder.block].insts.push(inst);
}
