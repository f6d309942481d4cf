//! Frees registers for a loop. Its integer unit has time to load what the floating-point unit reads once in a turn.

use super::graph::{is_float_work, is_invariant};
use epicl_ir::*;

/// `before` dominates the header and the body.
pub fn invariants(function: &mut Function, pointer_bytes: u32, before: Block, blocks @ [_, body]: [Block; 2]) {
    // gcc would otherwise take them back into registers.
    let access = Access { volatile: true, ..Access::new(AddressSpace::Private, 4) };
    let uses = edit::use_counts(function, &blocks);
    let is_spilled =
        |value| uses[value] == 1 && function.as_const(value).is_none() && is_invariant(function, blocks, value);
    let operands = |&inst: &Inst| {
        let instruction = &function.insts[inst];
        let spilled = (0..instruction.args.len())
            .filter(|&index| is_float_work(function, instruction) && is_spilled(instruction.args[index]));
        (inst, spilled.collect())
    };
    let plan: Vec<(Inst, Vec<usize>)> = function.blocks[body].insts.iter().map(operands).collect();
    function.blocks[body].insts.clear();
    for (inst, operands) in plan {
        for index in operands {
            let (value, slot) = (function.insts[inst].args[index], function.add_slot(4, 4));
            Builder::new(function, before, pointer_bytes).store(slot, value, access);
            function.insts[inst].args[index] =
                Builder::new(function, body, pointer_bytes).load(Type::F32, slot, access);
        }
        function.blocks[body].insts.push(inst);
    }
}
