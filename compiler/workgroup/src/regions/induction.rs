//! Splits a loop variable such as `i = id; ...; i += step` into `id` and a counter that all work-items share.
//!
//! Across a barrier the variable would go to an array, and its stride would be lost. The sum is computed again instead.

use epicl_ir::*;
use rustc_hash::FxHashMap;

/// Returns whether it changed anything. The blocks stay as they are.
pub fn share_counters(
    function: &mut Function,
    structure: &Structure,
    is_shared: &Table<Value, bool>,
    barriers: &[Block],
    pointer_bytes: u32,
) -> bool {
    let mut sums = FxHashMap::default();
    let mut counters = Vec::new();
    for (id, &Loop { header, ref latches, .. }) in structure.loops.all.iter() {
        if !barriers.iter().any(|&barrier| structure.loops.contains(id, barrier)) {
            continue;
        }
        let (preheader, latch) = (structure.preheader(id), latches[0]);
        for (index, variable) in function.blocks[header].params.clone().into_iter().enumerate() {
            let incoming = |from: Block| function.blocks[from].terminator.edges()[0].args[index];
            let (initial, Some(next)) = (incoming(preheader), function.producer(incoming(latch))) else { continue };
            let (op, step) = match (next.op, &next.args[..]) {
                (Op::PtrAdd | Op::Binary(BinaryOp::Add, _), &[a, b]) if a == variable || b == variable => {
                    (next.op, if a == variable { b } else { a })
                }
                _ => continue,
            };
            if is_shared[variable] || !is_shared[step] || function.ty(step) == Type::Ptr {
                continue;
            }
            let ty = function.ty(step);
            let counter = function.values.push(ValueData { ty, def: Def::Param(header) });
            function.blocks[header].params[index] = counter;
            let sum = function.add_inst(op, &[initial, counter], &[function.ty(variable)], Location::default());
            function.blocks[header].insts.insert(0, sum);
            sums.insert(variable, function.insts[sum].results[0]);
            let advanced = Builder::new(function, latch, pointer_bytes).binary(BinaryOp::Add, counter, step);
            counters.extend([(preheader, index, function.constant(ty, 0)), (latch, index, advanced)]);
        }
    }
    for (from, index, value) in counters {
        function.blocks[from].terminator.edges_mut()[0].args[index] = value;
    }
    edit::replace_uses(function, &sums);
    !sums.is_empty()
}
