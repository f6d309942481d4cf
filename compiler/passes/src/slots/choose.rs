//! Turns a run-time index into selects, where it has so few values that they cost less than memory does, as in
//! `origin[axis]`. The slot can then become values.

use super::indexed::{Indexed, Touch, rewrite};
use crate::edit::Replacements;
use epicl_ir::*;

const MAX_CHOICES: i128 = 4;
/// More values than this would only be spilled again.
const MAX_SLOT_BYTES: u32 = 256;
const PRIVATE: Access = Access { space: AddressSpace::Private, align: 1, volatile: false };

/// Gives whether it found any.
pub fn index_by_selects(function: &mut Function, pointer_bytes: u32) -> bool {
    let Some(indexed) = Indexed::of(function, pointer_bytes) else { return false };
    let has_few = |touch: &Touch| !touch.is_indexed || (touch.is_scalar && touch.offsets.count() <= MAX_CHOICES);
    let is_chosen = |(slot, touches): (Slot, &Vec<Touch>)| {
        !touches.is_empty() && function.slots[slot].size <= MAX_SLOT_BYTES && touches.iter().all(has_few)
    };
    let is_chosen: Table<Slot, bool> = indexed.touches.iter().map(is_chosen).collect();
    if !is_chosen.values().any(|&chosen| chosen) {
        return false;
    }
    let offsets = indexed.add_offsets(function, |slot| is_chosen[slot], pointer_bytes);
    let mut chosen = function.insts.table(None);
    for (slot, touches) in indexed.touches.iter().filter(|&(slot, _)| is_chosen[slot]) {
        touches
            .iter()
            .filter(|touch| touch.is_indexed)
            .for_each(|touch| chosen[touch.inst] = Some((slot, touch.offsets)));
    }
    let mut replacements = Replacements::default();
    rewrite(function, &indexed.cfg, pointer_bytes, |builder, inst| {
        let Some((slot, choices)) = chosen[inst] else { return false };
        let Instruction { args, results, .. } = builder.function.insts[inst].clone();
        let (base, offset) = (builder.function.intern(Type::Ptr, Def::Slot(slot)), offsets[args[0]].value(builder));
        let offset = builder.resize(offset, true, Type::I32);
        let (ty, mut loaded) = (builder.function.ty(*results.first().unwrap_or_else(|| &args[1])), None);
        for choice in (0..choices.count()).map(|number| (choices.low + number * choices.step) as u64) {
            let (address, constant) = (builder.offset(base, choice), builder.constant(Type::I32, choice));
            let (old, is_meant) =
                (builder.load(ty, address, PRIVATE), builder.compare(Predicate::Eq, offset, constant));
            if results.is_empty() {
                let new = builder.select(is_meant, args[1], old);
                builder.store(address, new, PRIVATE);
            } else {
                loaded = Some(loaded.map_or(old, |others| builder.select(is_meant, old, others)));
            }
        }
        results.iter().zip(loaded).for_each(|(&result, value)| replacements.insert(result, value));
        true
    });
    replacements.apply(function);
    true
}
