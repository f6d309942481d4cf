//! Turns a kernel into one that finds its own faults, and reports them through the table of [`epicl_abi::check`].
//!
//! Before any optimisation, [`mark`] replaces each access with a call of a marker, which no pass moves or removes. Once
//! the whole kernel is inlined, the origins of its pointers are in sight. [`resolve`] then gives each value a shadow of
//! its uninitialised bits, and turns each marker into a test or a call of the check runtime in `builtins/library/check`.

mod access;
mod mark;
mod objects;
mod origins;
mod resolve;
mod runtime;
mod shadow;

use epicl_ir::*;
pub use mark::{Markers, mark};
pub use resolve::resolve;
pub use runtime::{declare_check_runtime, is_inlined};

/// What a marker's call stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Marker {
    /// An access or an annotation, with the same operands and results.
    Op(Op),
    /// The source branches on the operand.
    Condition,
    /// Gives what a variable holds before it is set.
    Undefined,
    /// Takes and gives the address of the placed variable with this index.
    Variable(usize),
}

/// Hands each instruction and terminator to `visit`, which appends it or others and may go on in a new block.
fn rewrite(function: &mut Function, pointer_bytes: u32, mut visit: impl FnMut(&mut Builder, Step)) {
    for block in Cfg::of(function).order {
        let data = &mut function.blocks[block];
        let (insts, mut terminator) = (std::mem::take(&mut data.insts), std::mem::take(&mut data.terminator));
        let location = data.location;
        let mut builder = Builder::new(function, block, pointer_bytes);
        for inst in insts {
            builder.location = builder.function.insts[inst].location;
            visit(&mut builder, Step::Inst(inst));
        }
        builder.location = location;
        visit(&mut builder, Step::End(&mut terminator));
        builder.terminate(terminator);
    }
}

enum Step<'t> {
    Inst(Inst),
    End(&'t mut Terminator),
}

fn keep(builder: &mut Builder, inst: Inst) {
    builder.function.blocks[builder.block].insts.push(inst);
}

/// Puts code before all of a function's own.
fn prepend(function: &mut Function, pointer_bytes: u32, location: Location, build: impl FnOnce(&mut Builder)) {
    let entry = &mut function.blocks[Function::ENTRY];
    let (insts, terminator) = (std::mem::take(&mut entry.insts), std::mem::take(&mut entry.terminator));
    let end = entry.location;
    let mut builder = Builder { function, block: Function::ENTRY, location, pointer_bytes };
    build(&mut builder);
    builder.function.blocks[builder.block].insts.extend(insts);
    builder.location = end;
    builder.terminate(terminator);
}

/// Each access that `op` makes, atomics included, with the index of its address and whether it writes.
fn accesses(mut op: Op) -> Vec<(usize, Access, bool)> {
    match op {
        Op::Atomic(op, space) => vec![(0, Access::new(space, 1), op != AtomicOp::Load)],
        _ => crate::address::accesses(&mut op).map(|(index, access, writes)| (index, *access, writes)).collect(),
    }
}

/// The type that a load, a store or an atomic moves.
fn moved_type(function: &Function, inst: &Instruction) -> Type {
    function.ty(*inst.results.first().unwrap_or_else(|| &inst.args[1]))
}

/// The bytes of the access that `inst` makes or stands for, if they are constant.
fn constant_length(function: &Function, op: Op, inst: &Instruction, pointer_bytes: u32) -> Option<u64> {
    match op {
        Op::Copy { .. } | Op::Fill(_) => function.as_const(inst.args[2]),
        _ => Some(moved_type(function, inst).bytes(pointer_bytes).into()),
    }
}
