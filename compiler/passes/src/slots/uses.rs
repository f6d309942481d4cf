//! How each slot is used.

use crate::address;
use epicl_ir::*;

/// The longest copy or fill that is taken apart to free a slot.
const MAX_SPLIT_COPY_BYTES: u64 = 2048;

#[derive(Clone, Default)]
pub struct Summary {
    /// Its address goes where it is not followed, or its accesses must stay as they are.
    pub escapes: bool,
    /// It has an access at a variable offset, or of a variable or great length.
    pub is_indexed: bool,
    pub is_read: bool,
    pub writes: u32,
}

pub struct SlotUses {
    pub slots: Table<Slot, Summary>,
    /// The slot that a pointer leads into, and the offset if it is constant.
    places: Table<Value, Option<(Slot, Option<i32>)>>,
}

impl SlotUses {
    pub fn of(function: &Function, cfg: &Cfg) -> Self {
        let place = |data: &ValueData| if let Def::Slot(slot) = data.def { Some((slot, Some(0))) } else { None };
        let summary = |slot: &SlotData| Summary { escapes: slot.variable.is_some(), ..Summary::default() };
        let mut uses = Self {
            slots: function.slots.values().map(summary).collect(),
            places: function.values.values().map(place).collect(),
        };
        if !function.slots.is_empty() {
            for &block in &cfg.order {
                function.block_insts(block).for_each(|inst| uses.note(function, inst));
                function.blocks[block].terminator.uses().for_each(|value| uses.note_escape(value));
            }
        }
        uses
    }

    fn note(&mut self, function: &Function, inst: &Instruction) {
        if inst.op == Op::PtrAdd {
            self.places[inst.results[0]] = self.places[inst.args[0]].map(|(slot, offset)| {
                let step = function.as_signed(inst.args[1]).and_then(|step| i32::try_from(step).ok());
                (slot, offset.zip(step).and_then(|(offset, step)| offset.checked_add(step)))
            });
            return;
        }
        let mut addresses = 0;
        for (index, access, writes) in address::accesses(&mut { inst.op }) {
            addresses += 1;
            let Some((slot, offset)) = self.places[inst.args[index]] else { continue };
            let length = inst.args.get(2).map_or(Some(0), |&length| function.as_const(length));
            let summary = &mut self.slots[slot];
            summary.escapes |= access.volatile;
            summary.is_indexed |= offset.is_none() || length.is_none_or(|length| length > MAX_SPLIT_COPY_BYTES);
            summary.is_read |= !writes;
            summary.writes += u32::from(writes);
        }
        inst.args[addresses..].iter().for_each(|&value| self.note_escape(value));
    }

    fn note_escape(&mut self, value: Value) {
        if let Some((slot, _)) = self.places[value] {
            self.slots[slot].escapes = true;
        }
    }

    /// Slots that a copy still touches cannot become values yet.
    pub fn keep_copied(&mut self, function: &Function, cfg: &Cfg) {
        let insts = cfg.order.iter().flat_map(|&block| function.block_insts(block));
        for copy in insts.filter(|inst| matches!(inst.op, Op::Copy { .. })) {
            copy.args[..2].iter().for_each(|&pointer| self.note_escape(pointer));
        }
    }

    pub fn slot_of(&self, pointer: Value) -> Option<Slot> {
        Some((*self.places.get(pointer)?)?.0)
    }

    pub fn constant_place(&self, pointer: Value) -> Option<(Slot, i64)> {
        let (slot, offset) = (*self.places.get(pointer)?)?;
        Some((slot, offset?.into()))
    }

    /// Where `pointer` leads, if that slot can become values.
    pub fn splittable(&self, pointer: Value) -> Option<(Slot, i64)> {
        self.constant_place(pointer).filter(|&(slot, _)| !self.slots[slot].escapes && !self.slots[slot].is_indexed)
    }
}

/// The type that a load or a store moves.
pub fn accessed_type(function: &Function, inst: &Instruction) -> Option<Type> {
    match inst.op {
        Op::Load(_) => Some(function.ty(inst.results[0])),
        Op::Store(_) => Some(function.ty(inst.args[1])),
        _ => None,
    }
}
