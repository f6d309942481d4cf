//! Finds the accesses to global memory that the hardware's prefetchers do not keep up with.

use crate::linear::Linear;
use crate::shapes::{Lanes, Shape};
use crate::{Pattern, Structure, access};
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Whether an access may miss the caches. A buffer that the kernel only reads can count as constant.
pub fn is_far(access: Access) -> bool {
    matches!(access.space, AddressSpace::Global | AddressSpace::Constant)
}

/// Finds the contiguous global accesses whose address follows a loop variable that is itself contiguous, as in
/// `for (i = id; i < n; i += global_size)`, or that it is multiplied with, as in a walk down a column.
pub fn leaping(
    function: &Function,
    structure: &Structure,
    shapes: &Table<Value, Shape>,
    patterns: &FxHashMap<Inst, Pattern>,
) -> FxHashSet<Inst> {
    // Each value's innermost loop whose variable it follows, and the same if it then moves far in a turn.
    let mut follows = function.values.table(None);
    let mut leaps = function.values.table(None);
    let mut found = FxHashSet::default();
    for &block in &structure.cfg.order {
        let Some(id) = structure.loops.innermost[block] else { continue };
        for &param in function.blocks[block].params.iter().filter(|_| structure.loops.headed_by(block).is_some()) {
            follows[param] = (shapes[param].lanes != Lanes::Varying).then_some(id);
            leaps[param] = matches!(shapes[param].lanes, Lanes::Affine { .. }).then_some(id);
        }
        for &inst in &function.blocks[block].insts {
            let Instruction { op, args, results, .. } = &function.insts[inst];
            let any = |table: &Table<Value, Option<LoopId>>| args.iter().any(|&arg| table[arg] == Some(id));
            let scales =
                matches!(op, Op::Binary(BinaryOp::Mul, _)) && function.as_const(args[1]).is_none_or(|by| by >= 512);
            if let (true, &[result]) = (op.is_pure(), &results[..]) {
                leaps[result] = (any(&leaps) || (scales && any(&follows))).then_some(id);
                follows[result] = any(&follows).then_some(id);
            }
            let is_global = matches!(op, Op::Load(access) | Op::Store(access) if is_far(*access));
            if is_global
                && leaps[args[0]] == Some(id)
                && matches!(patterns.get(&inst), Some(Pattern::Contiguous { .. }))
            {
                found.insert(inst);
            }
        }
    }
    found
}

/// Finds one transposed load from each array of records, with the size of a record. A chunk reads many lines of such an
/// array in a burst, and then none while it shuffles.
pub fn bursting(
    function: &Function,
    cfg: &Cfg,
    shapes: &Table<Value, Shape>,
    pointer_bytes: u32,
) -> FxHashMap<Inst, u32> {
    const LARGEST_RECORD: i64 = 128;
    /// Records this close are fetched together.
    const NEAR: i64 = 512;
    let mut arrays = FxHashSet::default();
    let mut burst = |inst: Inst| {
        let Instruction { op, args, results, .. } = &function.insts[inst];
        let is_transposed = matches!(op, Op::Load(access) if is_far(*access)) && results.len() > 1;
        let stride = is_transposed.then(|| access::stride(function, shapes, args[0], pointer_bytes))??;
        let Linear { parts, offset, .. } = Linear::of(function, args[0], false);
        let is_new = (16..=LARGEST_RECORD).contains(&stride) && arrays.insert((parts, offset.div_euclid(NEAR)));
        is_new.then_some((inst, stride as u32))
    };
    cfg.order.iter().flat_map(|&block| &function.blocks[block].insts).filter_map(|&inst| burst(inst)).collect()
}
