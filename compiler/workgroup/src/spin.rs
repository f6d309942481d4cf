//! Finds loops that wait for another work-item. In lanes, one could wait for its neighbour for ever.

use crate::version::Context;
use crate::{canonical, edit};
use epicl_ir::*;

/// The place of a branch that may end a loop and that depends on an atomic or volatile read in a loop.
pub fn loop_in(function: &Function, context: &Context) -> Option<Location> {
    let synchronises = |op: Op| match op {
        Op::Load(access) => access.volatile && access.space != AddressSpace::Private,
        Op::Call(callee) => context.synchronising_functions[callee],
        op => matches!(op, Op::Atomic(..)),
    };
    edit::instructions(function).find(|instruction| synchronises(instruction.op))?;
    let mut function = function.clone();
    let structure = canonical::structure(&mut function);
    let innermost = &structure.loops.innermost;
    let mut tainted = function.values.table(false);
    // The hammocks whose own branches are tainted, and so every choice between values in them.
    let mut decides = structure.hammocks.table(false);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in structure.cfg.order.iter().filter(|&&block| innermost[block].is_some()) {
            let mut taint = |flag: &mut bool| changed |= !std::mem::replace(flag, true);
            for instruction in function.block_insts(block) {
                if synchronises(instruction.op) || instruction.args.iter().any(|&arg| tainted[arg]) {
                    instruction.results.iter().for_each(|&result| taint(&mut tainted[result]));
                }
            }
            let BlockData { terminator, location, .. } = &function.blocks[block];
            let owner = structure.owner[block];
            if terminator.operands().iter().any(|&value| tainted[value]) {
                // A hammock that begins in the same loop also ends in it.
                if innermost[structure.hammocks[owner].entry] != innermost[block] {
                    return Some(*location);
                }
                taint(&mut decides[owner]);
            }
            for edge in terminator.edges() {
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    if tainted[arg] || decides[owner] {
                        taint(&mut tainted[param]);
                    }
                }
            }
        }
    }
    None
}
