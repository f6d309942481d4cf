//! Finds loops that wait for another work-item. In lanes, one could wait for its neighbour for ever.

use epicl_ir::*;

/// The place of such a loop, in the function or in one that it calls.
pub fn waiting_loop(function: &Function, module: &Module, summaries: &Summaries) -> Option<Location> {
    let calls = References::of(function).callees.into_iter().filter(|&(callee, _)| summaries.0[callee].synchronises);
    let in_callee = |&(callee, _): &(FuncId, Location)| {
        let mut reached = Reach::of(module, [callee]).functions.into_iter().map(|id| &module.functions[id]);
        reached.any(|function| !function.is_declaration() && own_loop(function, summaries).is_some())
    };
    own_loop(function, summaries).or_else(|| calls.into_iter().find(in_callee).map(|(_, location)| location))
}

/// The place of a branch that may end a loop and that depends on an atomic or volatile read in a loop.
fn own_loop(function: &Function, summaries: &Summaries) -> Option<Location> {
    let synchronises = |op: Op| summaries.synchronises(op);
    edit::instructions(function).find(|instruction| synchronises(instruction.op))?;
    let mut function = function.clone();
    let structure = canonicalise(&mut function);
    let innermost = &structure.loops.innermost;
    let mut tainted = function.values.table(false);
    // The hammocks whose own branches are tainted, and so every choice between values in them.
    let mut decides = structure.hammocks.table(false);
    // A value keeps its taint through a private variable, which a call may write too.
    let mut is_memory_tainted = false;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in structure.cfg.order.iter().filter(|&&block| innermost[block].is_some()) {
            let mut taint = |flag: &mut bool| changed |= !std::mem::replace(flag, true);
            for instruction in function.block_insts(block) {
                let reads_private = instruction.op.reads().is_some_and(|access| access.space == AddressSpace::Private);
                let has_tainted_operand = instruction.args.iter().any(|&arg| tainted[arg]);
                if synchronises(instruction.op) || has_tainted_operand || (reads_private && is_memory_tainted) {
                    if instruction.op.writes().is_some_and(|access| access.space == AddressSpace::Private)
                        || matches!(instruction.op, Op::Call(_))
                    {
                        taint(&mut is_memory_tainted);
                    }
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
