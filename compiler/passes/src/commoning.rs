//! Predictive commoning: a load of what the previous trip stored, as in `a[i] = a[i - 1] + b[i]`, takes the stored value.
//!
//! The way through memory would lengthen the chain that each trip waits for.

use crate::edit::{self, Replacements};
use crate::{address, hoist, writes};
use epicl_ir::*;

/// A loop with more stores is left alone, since each load is compared with all of them.
const MAX_STORES: usize = 16;

struct Recurrence {
    load: Inst,
    stored: Value,
    address: Linear,
}

/// Gives whether there were such loads.
pub fn carry_stored_values(function: &mut Function, pointer_bytes: u32) -> bool {
    if !hoist::add_preheaders(function) {
        return false;
    }
    let (cfg, dominators, loops) = edit::analyse(function);
    let homes = epicl_ir::edit::homes(function, &cfg);
    let search = Search { function, dominators: &dominators, loops: &loops, homes, pointer_bytes };
    let in_loop = |(id, data): (LoopId, &Loop)| {
        let side = hoist::repeatable_test(search.function, &loops, id)?;
        let recurrences = search.recurrences(id, side).filter(|found| !found.is_empty())?;
        Some((dominators.parent(data.header)?, data.latches[0], side, recurrences))
    };
    let found: Vec<_> = loops.all.iter().filter_map(in_loop).collect();
    let mut replacements = Replacements::default();
    for (preheader, latch, side, recurrences) in &found {
        let location = function.blocks[*preheader].location;
        let builder = &mut Builder { function, block: *preheader, location, pointer_bytes };
        carry(builder, *latch, *side, recurrences, &mut replacements);
    }
    replacements.apply(function);
    !found.is_empty()
}

struct Search<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    loops: &'a Loops,
    homes: Table<Value, Option<Block>>,
    pointer_bytes: u32,
}

impl Search<'_> {
    /// The header's edge on `side` stays in the loop.
    fn recurrences(&self, id: LoopId, side: usize) -> Option<Vec<Recurrence>> {
        let Self { function, loops, .. } = *self;
        let Loop { header, blocks, latches, .. } = &loops.all[id];
        let &[latch] = &latches[..] else { return None };
        let Terminator::Jump(back) = &function.blocks[latch].terminator else { return None };
        blocks.iter().all(|&block| loops.innermost[block] == Some(id)).then_some(())?;
        let mut stores = Vec::new();
        for &block in blocks {
            for inst in function.block_insts(block) {
                match inst.op {
                    Op::Load(access) | Op::Store(access) if access.volatile => return None,
                    Op::Store(access) => stores.push((block, access, inst.args[0], inst.args[1])),
                    op => (op.is_pure() || matches!(op, Op::Load(_))).then_some(())?,
                }
            }
        }
        (1..=MAX_STORES).contains(&stores.len()).then_some(())?;
        let recurrence = |&load: &Inst| {
            let Instruction { op: Op::Load(access), args, results, .. } = &function.insts[load] else { return None };
            let mut overlapping =
                stores.iter().filter(|store| self.may_overlap((*access, args[0]), (store.1, store.2)));
            let (&(block, _, place, stored), None) = (overlapping.next()?, overlapping.next()) else { return None };
            let [address, place] = [args[0], place].map(|pointer| Linear::of(function, pointer, Extensions::Split));
            let (ty, stride) = (function.ty(stored), self.stride(id, back, &address)?);
            let is_previous = (&address.terms, address.offset.wrapping_add(stride)) == (&place.terms, place.offset)
                && stride.unsigned_abs() >= ty.bytes(self.pointer_bytes).into()
                && ty == function.ty(results[0])
                && self.dominators.dominates(block, latch);
            is_previous.then_some(Recurrence { load, stored, address })
        };
        // These loads are sure to happen once the test has passed, so the first can be made in front of the loop.
        let first = function.blocks[*header].terminator.edges()[side].target;
        Some(function.blocks[first].insts.iter().filter_map(recurrence).collect())
    }

    /// In any two trips.
    fn may_overlap(&self, (a_access, a): (Access, Value), (b_access, b): (Access, Value)) -> bool {
        writes::kind(a_access.space).zip(writes::kind(b_access.space)).is_none_or(|(a, b)| a == b)
            && !address::are_in_different_variables(self.function, a, b)
    }

    /// The bytes that an address moves from one trip to the next.
    fn stride(&self, id: LoopId, back: &Edge, address: &Linear) -> Option<i64> {
        let mut varying = address
            .terms
            .iter()
            .filter(|term| self.homes[term.value].is_some_and(|home| self.loops.contains(id, home)));
        varying.try_fold(0_i64, |stride, term| {
            let index = self.function.blocks[back.target].params.iter().position(|&param| param == term.value)?;
            let Instruction { op, args, .. } = self.function.producer(back.args[index])?;
            let cannot_wrap = match (*op, term.extension) {
                (Op::PtrAdd | Op::Binary(BinaryOp::Add, _), None) => true,
                (Op::Binary(BinaryOp::Add, flags), Some(Conversion::SExt)) => flags.signed,
                _ => false,
            };
            (cannot_wrap && args[0] == term.value).then_some(())?;
            stride.checked_add(self.function.as_signed(args[1])?.checked_mul(term.factor)?)
        })
    }
}

/// The builder is at the preheader.
fn carry(builder: &mut Builder, latch: Block, side: usize, found: &[Recurrence], replacements: &mut Replacements) {
    let Terminator::Jump(mut entry) = builder.function.blocks[builder.block].terminator.clone() else { return };
    let (enters, first) = hoist::first_test(builder, &entry, side);
    let zeros = found.iter().map(|one| builder.constant(builder.function.ty(one.stored), 0)).collect();
    let initial = edit::when(builder, enters, zeros, |builder| {
        let load = |Recurrence { load, stored, address }: &Recurrence| {
            let in_first = |&term: &Term| Term { value: *first.get(&term.value).unwrap_or(&term.value), ..term };
            let pointer = builder.address(&address.terms.iter().map(in_first).collect::<Vec<_>>(), address.offset);
            builder.value(builder.function.insts[*load].op, &[pointer], builder.function.ty(*stored))
        };
        found.iter().map(load).collect()
    });
    entry.args.extend(initial);
    for Recurrence { load, stored, .. } in found {
        let function = &mut *builder.function;
        replacements.insert(function.insts[*load].results[0], function.add_param(entry.target, function.ty(*stored)));
        function.blocks[latch].terminator.edges_mut()[0].args.push(*stored);
    }
    builder.terminate(Terminator::Jump(entry));
}
