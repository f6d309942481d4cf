//! Drops a store to a slot that a later one in its block overwrites before anything may read it.

use super::uses::{SlotUses, accessed_type};
use crate::address;
use epicl_ir::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Gives whether there were any.
pub fn remove_overwritten(function: &mut Function, pointer_bytes: u32) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let cfg = Cfg::of(function);
    let (uses, mut changed) = (SlotUses::of(function, &cfg), false);
    for &block in &cfg.order {
        // The start and the end of each later store.
        let mut later = FxHashMap::<Slot, BTreeMap<i64, i64>>::default();
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.reverse();
        insts.retain(|&inst| {
            let inst = &function.insts[inst];
            let bytes = accessed_type(function, inst).map(|ty| i64::from(ty.bytes(pointer_bytes)));
            for (operand, _, writes) in address::accesses(&mut { inst.op }) {
                let Some(slot) = uses.slot_of(inst.args[operand]).filter(|&slot| !uses.slots[slot].escapes) else {
                    continue;
                };
                let stores = later.entry(slot).or_default();
                match (uses.constant_place(inst.args[operand]).zip(bytes), writes) {
                    (Some(((_, start), bytes)), true) => {
                        if stores.range(..=start).next_back().is_some_and(|(_, &end)| start + bytes <= end) {
                            changed = true;
                            return false;
                        }
                        stores.insert(start, start + bytes);
                    }
                    (Some(((_, start), bytes)), false) => {
                        // No scalar is longer than 8 bytes.
                        stores.extract_if(start - 7..start + bytes, |_, end| *end > start).for_each(drop);
                    }
                    (None, true) => {}
                    (None, false) => stores.clear(),
                }
            }
            true
        });
        insts.reverse();
        function.blocks[block].insts = insts;
    }
    changed
}
