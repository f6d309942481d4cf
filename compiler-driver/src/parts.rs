//! Shares a large kernel's functions out among several runs of gcc.

use epicl_ir::{FuncId, Inlining, Module, Reach, edit};

/// gcc takes about as long to start as it takes for so many instructions.
const FEWEST_INSTRUCTIONS: usize = 250;

/// The functions of each part, of which there are `most` or fewer. There are none if one run serves as well.
pub(crate) fn balanced(module: &Module, most: usize) -> Vec<Vec<FuncId>> {
    let entry = module.kernels[0].function;
    let is_inlined = |id: FuncId| id != entry && module.functions[id].inlining == Inlining::Always;
    let reached = Reach::of(module, [entry]).functions.into_iter();
    let mut sizes: Vec<(usize, FuncId)> = reached
        .filter(|&id| !module.functions[id].is_declaration() && !is_inlined(id))
        .map(|id| (size(module, id), id))
        .collect();
    sizes.sort_unstable();
    let with_parts = |count: usize| {
        let mut parts = vec![(0, Vec::new()); count];
        for &(size, id) in sizes.iter().rev() {
            let smallest = parts.iter_mut().min_by_key(|part| part.0)?;
            smallest.0 += size;
            smallest.1.push(id);
        }
        parts.iter().all(|part| part.0 >= FEWEST_INSTRUCTIONS).then(|| parts.into_iter().map(|part| part.1).collect())
    };
    (2..=most.min(sizes.len())).rev().find_map(with_parts).unwrap_or_default()
}

/// With the functions that gcc inlines.
fn size(module: &Module, id: FuncId) -> usize {
    let each = edit::instructions(&module.functions[id]).map(|instruction| match instruction.op {
        epicl_ir::Op::Call(callee) if module.functions[callee].inlining == Inlining::Always => size(module, callee),
        _ => 1,
    });
    each.sum()
}
