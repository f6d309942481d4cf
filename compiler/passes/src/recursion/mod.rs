//! Removes the recursion that clang's optimiser does, since programs rely on that: calls that constant arguments put
//! an end to, and calls in tail position.

mod tail;

use crate::{edit, inline, pipeline};
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// The deepest recursion that is unfolded.
const MAX_DEPTH: usize = 64;
/// The size at which unfolding one function is given up, in instructions.
const MAX_SIZE: usize = 20_000;
/// The instructions that all attempts together may simplify, so that a refusal is quick too.
const MAX_WORK: usize = 2_000_000;

/// What remains is for `check_resolved` to report.
pub fn remove_recursion(module: &mut Module) {
    let reach = |module: &Module| Reach::of(module, module.kernels.iter().map(|kernel| kernel.function));
    let before = reach(module);
    if before.recursive_calls.is_empty() {
        return;
    }
    for &id in &before.functions {
        crate::compact(&mut module.functions[id]);
    }
    let mut recursive = leads_to_cycle(module, &before);
    let mut work = MAX_WORK;
    // Callees first: what a function cannot decide by itself, the arguments of its callers may.
    for &id in &before.functions {
        if !recursive[id] {
            continue;
        }
        let original = module.functions[id].clone();
        pipeline::simplify(module, id);
        tail::turn_calls_into_loop(&mut module.functions[id], id);
        if unfold(module, id, &recursive, &mut work) {
            recursive = leads_to_cycle(module, &reach(module));
        } else {
            module.functions[id] = original;
        }
    }
}

fn leads_to_cycle(module: &Module, reach: &Reach) -> Table<FuncId, bool> {
    // A callee that has not had its turn is still open in the search, so the call closes a cycle.
    let mut leads = module.functions.table(true);
    for &id in &reach.functions {
        leads[id] = reach.references[id].callees.iter().any(|&(callee, _)| leads[callee]);
    }
    let mut reached = module.functions.table(false);
    reach.functions.iter().for_each(|&id| reached[id] = leads[id]);
    reached
}

/// Inlines the calls of `recursive` functions, a level at a time, and tells whether they came to an end.
fn unfold(module: &mut Module, id: FuncId, recursive: &Table<FuncId, bool>, work: &mut usize) -> bool {
    // The function grows, and calls of itself get copies of it as it is now.
    let mut function = module.functions[id].clone();
    for _ in 0..MAX_DEPTH {
        let callee = |inst: &Instruction| if let Op::Call(callee) = inst.op { Some(callee) } else { None };
        let calls = function.insts.iter().filter_map(|(call, inst)| Some((call, callee(inst)?)));
        let calls: FxHashMap<_, _> = calls.filter(|&(_, callee)| recursive[callee]).collect();
        if calls.is_empty() {
            module.functions[id] = function;
            return true;
        }
        let added: usize = calls.values().map(|&callee| edit::function_size(&module.functions[callee])).sum();
        let size = edit::function_size(&function) + added;
        if size > MAX_SIZE.min(*work) {
            return false;
        }
        *work -= size;
        inline::inline_calls(&mut function, module, |call, _| calls.contains_key(&call));
        std::mem::swap(&mut module.functions[id], &mut function);
        pipeline::simplify(module, id);
        std::mem::swap(&mut module.functions[id], &mut function);
    }
    false
}
