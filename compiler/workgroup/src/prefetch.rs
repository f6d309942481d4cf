//! Finds the accesses to global memory that the hardware's prefetchers do not keep up with.

use crate::linear::Linear;
use crate::shapes::{Lanes, Shape};
use crate::tuples::Layout;
use crate::{Pattern, Structure, Term, access, edit};
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

const LINE: i64 = 64;

/// A loop ends about when `counter` reaches `limit`. Neither is a vector.
#[derive(Clone, Copy)]
pub struct Progress {
    pub counter: Value,
    pub limit: Value,
}

/// Whether an access may miss the caches. A buffer that the kernel only reads can count as constant.
pub fn is_far(access: Access) -> bool {
    matches!(access.space, AddressSpace::Global | AddressSpace::Constant)
}

/// Finds the contiguous global accesses whose address follows a loop variable that is itself contiguous, as in
/// `for (i = id; i < n; i += global_size)`, or that it is multiplied with, as in a walk down a column. Those that
/// should be prefetched come with their loop's progress.
pub fn leaping(
    function: &Function,
    structure: &Structure,
    shapes: &Table<Value, Shape>,
    patterns: &FxHashMap<Inst, Pattern>,
) -> FxHashMap<Inst, Option<Progress>> {
    // Each value's innermost loop whose variable it follows, and the same if it then moves far in a turn.
    let mut follows = function.values.table(None);
    let mut leaps = function.values.table(None);
    let (mut found, mut lines) = (FxHashMap::default(), FxHashSet::default());
    let homes = edit::homes(function, &structure.cfg);
    let dimensions = dimensions(function, &structure.cfg);
    let all_dimensions = dimensions.values().fold(0, |all, own| all | own);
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
                let Linear { parts, offset, .. } = Linear::of(function, args[0], false);
                // What work-items along another dimension read too is likely to be in the cache.
                let is_new = dimensions[args[0]] == all_dimensions && lines.insert((parts, offset.div_euclid(LINE)));
                let progress = is_new.then(|| progress(function, structure, shapes, &homes, id)).flatten();
                found.insert(inst, progress);
            }
        }
    }
    found
}

/// For each value, a bit for each dimension whose ids it is computed from.
fn dimensions(function: &Function, cfg: &Cfg) -> Table<Value, u8> {
    let mut dimensions = function.values.table(0);
    for &block in &cfg.order {
        for Instruction { op, args, results, .. } in function.block_insts(block) {
            let found = match op {
                Op::Query(Query::GlobalId | Query::LocalId | Query::GroupId, d) => 1 << d,
                _ => args.iter().fold(0, |found, &arg| found | dimensions[arg]),
            };
            results.iter().for_each(|&result| dimensions[result] = found);
        }
        for edge in function.blocks[block].terminator.edges() {
            for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                dimensions[param] |= dimensions[arg];
            }
        }
    }
    dimensions
}

fn progress(
    function: &Function,
    structure: &Structure,
    shapes: &Table<Value, Shape>,
    homes: &Table<Value, Option<Block>>,
    id: LoopId,
) -> Option<Progress> {
    let Loop { header, blocks, .. } = &structure.loops.all[id];
    let leaves = |&&block: &&Block| function.successors(block).any(|next| !structure.loops.contains(id, next));
    let is_scalar = |value: Value| shapes[value].lanes != Lanes::Varying && function.ty(value).is_int();
    let is_fixed = |value: Value| homes[value].is_none_or(|home| !structure.loops.contains(id, home));
    // The variable itself, or its next value, perhaps extended.
    let counter = |value: Value| {
        let sources = std::iter::successors(Some(value), |&value| {
            let step = function.producer(value)?;
            let is_step = matches!(step.op, Op::Binary(BinaryOp::Add | BinaryOp::Sub, _) | Op::Convert(_));
            step.args.iter().copied().find(|&arg| is_step && !is_fixed(arg))
        });
        sources.take(3).find(|&source| function.def(source) == Def::Param(*header) && is_scalar(source))
    };
    blocks.iter().filter(leaves).find_map(|&block| {
        let test = function.producer(*function.blocks[block].terminator.operands().first()?)?;
        let (Op::Compare(_), &[a, b]) = (test.op, &test.args[..]) else { return None };
        let is_limit = |limit: Value| is_fixed(limit) && is_scalar(limit);
        [(a, b), (b, a)]
            .into_iter()
            .find_map(|(moving, limit)| Some(Progress { counter: counter(moving).filter(|_| is_limit(limit))?, limit }))
    })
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

/// For each block that enters a loop over a segment, as of a sparse matrix's row: where the loop's arrays are first read.
/// The next work-items are likely to go on from there, but the hardware loses track of that at each loop's end.
pub fn segments(function: &Function) -> FxHashMap<Block, Vec<[Term; 2]>> {
    const MOST_ARRAYS: usize = 4;
    let (layout, homes) = (Layout::of(function), edit::homes(function, &Cfg::of(function)));
    let is_far_load = |instruction: &Instruction| matches!(instruction.op, Op::Load(access) if is_far(access));
    let segment = |load: &Instruction| {
        let mut parts = Linear::of(function, load.args[0], false).parts;
        parts.sort_by_key(|&(value, ..)| function.ty(value) != Type::Ptr);
        let [(base, None, 1), (counter, extension, factor @ 1..=16)] = parts[..] else { return None };
        let ([one, other], Some(Function::ENTRY)) = (&layout.incoming[counter][..], homes[base]) else { return None };
        let counts = |value: Value| {
            function.producer(value).is_some_and(|step| {
                matches!(step.op, Op::Binary(BinaryOp::Add, _))
                    && step.args[0] == counter
                    && function.as_const(step.args[1]) == Some(1)
            })
        };
        let is_loaded = |value: Value| function.producer(value).is_some_and(is_far_load);
        let (&(from, start), _) =
            [(one, other), (other, one)].into_iter().find(|(a, b)| is_loaded(a.1) && counts(b.1))?;
        let signed = extension != Some(Conversion::ZExt);
        Some((from, [Term { value: base, signed, factor: 1 }, Term { value: start, signed, factor }]))
    };
    let mut found: FxHashMap<Block, Vec<[Term; 2]>> = FxHashMap::default();
    for (from, terms) in edit::instructions(function).filter(|load| is_far_load(load)).filter_map(segment) {
        let arrays = found.entry(from).or_default();
        if arrays.len() < MOST_ARRAYS && !arrays.contains(&terms) {
            arrays.push(terms);
        }
    }
    found
}
