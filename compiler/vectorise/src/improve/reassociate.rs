//! Tree-height reduction: `(a + late) + b` becomes `(a + b) + late`, so that a sum waits once for its last operand.
//!
//! The rounds of a hash are such sums, and each waits for the one before.

use crate::context::Context;
use epicl_ir::*;
use rustc_hash::FxHashMap;

pub fn run(function: &mut Function, _: &Context) {
    let order = Cfg::of(function).order;
    let uses = edit::use_counts(function, &order);
    // The longest chain of instructions that leads to a value.
    let mut depths = function.values.table(0_u32);
    for block in order {
        let (mut insts, mut sums) = (Vec::<Option<Inst>>::new(), FxHashMap::<Value, (Inst, usize)>::default());
        for outer in std::mem::take(&mut function.blocks[block].insts) {
            let Instruction { op, args, results, .. } = function.insts[outer].clone();
            let is_sum = matches!(op, Op::Binary(BinaryOp::Add, _)) && function.ty(args[0]).is_vector();
            let by_depth = |args: &[Value], depths: &Table<Value, u32>| match depths[args[0]] > depths[args[1]] {
                true => [args[1], args[0]],
                false => [args[0], args[1]],
            };
            if is_sum
                && let [b, middle] = by_depth(&args, &depths)
                && let Some(&(inner, place)) = sums.get(&middle).filter(|_| uses[middle] == 1)
                && let [a, late] = by_depth(&function.insts[inner].args, &depths)
                && depths[late] > depths[a].max(depths[b])
            {
                for (inst, args) in [(inner, [a, b]), (outer, [middle, late])] {
                    function.insts[inst].op = Op::Binary(BinaryOp::Add, NoWrap::NONE);
                    function.insts[inst].args = args[..].into();
                }
                depths[middle] = depths[a].max(depths[b]) + 1;
                let moved = insts[place].take();
                insts.push(moved);
            }
            let depth = function.insts[outer].args.iter().map(|&arg| depths[arg] + 1).max().unwrap_or(0);
            results.iter().for_each(|&result| depths[result] = depth);
            sums.extend(is_sum.then(|| (results[0], (outer, insts.len()))));
            insts.push(Some(outer));
        }
        function.blocks[block].insts = insts.into_iter().flatten().collect();
    }
}
