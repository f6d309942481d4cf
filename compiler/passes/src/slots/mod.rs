//! Turns private variables into values, where every access to them is at a constant offset, and brings what must stay in
//! memory into a form that suits the vectoriser.

mod choose;
mod copies;
mod granule;
mod indexed;
mod overwritten;
mod progression;
mod promote;
mod rebase;
mod separate;
mod split;
mod uses;

pub use choose::index_by_selects;
pub use granule::unify_granules;
pub use overwritten::remove_overwritten;
pub use promote::promote;
pub use rebase::pointers_to_offsets;
pub use separate::separate;
pub use split::reinterpret;
pub use uses::{SlotUses, accessed_type};

use crate::address;
use crate::edit::Replacements;
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// A variable whose address is kept in another can go only in the round after that one.
const MAX_ROUNDS: usize = 8;

/// Slots that have a `variable` stay, for the debugger.
pub fn promote_slots(function: &mut Function, pointer_bytes: u32) {
    for _ in 0..MAX_ROUNDS {
        if function.is_declaration() || !promote_once(function, false, pointer_bytes) {
            break;
        }
    }
}

/// Makes values of those slots that are only loaded and stored whole. Unlike [`promote_slots`], it suits vector code too.
pub fn promote_variables(function: &mut Function, variables: &[(Value, Type)]) {
    let cfg = Cfg::of(function);
    let mut types: FxHashMap<Value, Type> = variables.iter().copied().collect();
    for &block in cfg.order.iter().filter(|_| !variables.is_empty()) {
        for inst in function.block_insts(block) {
            let is_whole = accessed_type(function, inst).is_some_and(|ty| types.get(&inst.args[0]) == Some(&ty));
            inst.args[usize::from(is_whole)..].iter().for_each(|arg| _ = types.remove(arg));
        }
        function.blocks[block].terminator.uses().for_each(|value| _ = types.remove(&value));
    }
    let simple: Vec<_> = variables.iter().copied().filter(|(address, _)| types.contains_key(address)).collect();
    promote(function, &cfg, &simple);
}

/// Gives whether anything changed. `before_inlining` leaves the copies whose members' types are still unknown.
pub fn promote_once(function: &mut Function, before_inlining: bool, pointer_bytes: u32) -> bool {
    let cfg = Cfg::of(function);
    let mut uses = SlotUses::of(function, &cfg);
    let mut changed = remove_unread(function, &cfg, &uses) | read_originals(function, &cfg, &uses, pointer_bytes);
    if changed {
        uses = SlotUses::of(function, &cfg);
    }
    if copies::expand_copies(function, &cfg, &uses, before_inlining, pointer_bytes) {
        uses = SlotUses::of(function, &cfg);
        changed = true;
    }
    uses.keep_copied(function, &cfg);
    let whole = split::split(function, &cfg, &uses, pointer_bytes);
    promote(function, &cfg, &whole);
    changed || !whole.is_empty()
}

/// Drops the writes to slots that nothing reads.
fn remove_unread(function: &mut Function, cfg: &Cfg, uses: &SlotUses) -> bool {
    let is_unread = |slot: &uses::Summary| !slot.escapes && !slot.is_read && slot.writes > 0;
    if !uses.slots.values().any(is_unread) {
        return false;
    }
    for &block in &cfg.order {
        function.blocks[block].insts.retain(|&inst| {
            let Instruction { op, args, .. } = &function.insts[inst];
            !matches!(op, Op::Store(_) | Op::Fill(_) | Op::Copy { from: Access { volatile: false, .. }, .. })
                || !uses.slot_of(args[0]).is_some_and(|slot| is_unread(&uses.slots[slot]))
        });
    }
    true
}

/// Reads the original in place of a slot that only ever holds a copy of a constant or of a kernel's argument.
fn read_originals(function: &mut Function, cfg: &Cfg, uses: &SlotUses, pointer_bytes: u32) -> bool {
    let mut originals = Vec::new();
    for &inst in cfg.order.iter().flat_map(|&block| &function.blocks[block].insts) {
        let Instruction { op: Op::Copy { from, .. }, args, .. } = &function.insts[inst] else { continue };
        let Def::Slot(slot) = function.def(args[0]) else { continue };
        let (base, offset) = address::split_constant(function, args[1]);
        let is_constant = from.space == AddressSpace::Constant && matches!(function.def(base), Def::Global(_));
        let summary = &uses.slots[slot];
        if (is_constant || address::is_arguments(function, base))
            && (!summary.escapes && summary.is_read && summary.writes == 1)
            && function.as_const(args[2]) == Some(function.slots[slot].size.into())
        {
            originals.push((inst, args[0], base, offset, from.align));
        }
    }
    if originals.is_empty() {
        return false;
    }
    let (mut replacements, mut alignments) = (Replacements::default(), function.slots.table(None));
    let mut is_dropped = function.insts.table(false);
    let body = std::mem::take(&mut function.blocks[Function::ENTRY].insts);
    let mut builder = Builder::new(function, Function::ENTRY, pointer_bytes);
    for (copy, slot_address, base, offset, align) in originals {
        let base = if builder.function.producer(base).is_some() { builder.query(Query::Arguments, 0) } else { base };
        replacements.insert(slot_address, builder.offset(base, offset as u64));
        uses.slot_of(slot_address).into_iter().for_each(|slot| alignments[slot] = Some(align));
        is_dropped[copy] = true;
    }
    function.blocks[Function::ENTRY].insts.extend(body);
    for &block in &cfg.order {
        function.blocks[block].insts.retain(|&inst| is_dropped.get(inst) != Some(&true));
        for &inst in &function.blocks[block].insts {
            let Instruction { op, args, .. } = &mut function.insts[inst];
            for (index, access, _) in address::accesses(op) {
                if let Some(align) = uses.slot_of(args[index]).and_then(|slot| alignments[slot]) {
                    *access = Access::new(AddressSpace::Constant, access.align.min(align));
                }
            }
        }
    }
    replacements.apply(function);
    true
}
