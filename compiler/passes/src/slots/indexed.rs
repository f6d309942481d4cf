//! The accesses to those slots that only a run-time index keeps in memory.

use super::progression::{Progression, Progressions};
use super::uses::{SlotUses, accessed_type};
use crate::{address, edit};
use epicl_ir::*;
use std::ops::Range;

/// One side of an instruction.
pub struct Touch {
    pub inst: Inst,
    pub operand: usize,
    /// Where it may begin.
    pub offsets: Progression,
    /// `None` for a copy or a fill whose length is not constant.
    pub bytes: Option<u32>,
    /// A load or a store.
    pub is_scalar: bool,
    pub writes: bool,
    /// The loops around it.
    pub depth: u32,
    /// Every byte that it may reach.
    pub span: Range<u32>,
    /// Its offset or its length is known only at run time.
    pub is_indexed: bool,
}

pub struct Indexed {
    pub cfg: Cfg,
    pub uses: SlotUses,
    /// Empty for the other slots.
    pub touches: Table<Slot, Vec<Touch>>,
}

impl Indexed {
    /// `None` if there is no such slot.
    pub fn of(function: &Function, pointer_bytes: u32) -> Option<Self> {
        if function.slots.is_empty() {
            return None;
        }
        let (cfg, dominators, loops) = edit::analyse(function);
        let uses = SlotUses::of(function, &cfg);
        let is_wanted = |slot: Slot| uses.slots[slot].is_indexed && !uses.slots[slot].escapes;
        function.slots.ids().find(|&slot| is_wanted(slot))?;
        let progressions = Progressions::of(function, &cfg, &dominators, pointer_bytes);
        let mut touches: Table<Slot, Vec<Touch>> = function.slots.ids().map(|_| Vec::new()).collect();
        let mut is_wild = function.slots.table(false);
        for &block in &cfg.order {
            let depth = loops.around(block).take(4).count() as u32;
            for &inst in &function.blocks[block].insts {
                let data = &function.insts[inst];
                for (operand, _, writes) in address::accesses(&mut { data.op }) {
                    let pointer = data.args[operand];
                    let Some(slot) = uses.slot_of(pointer).filter(|&slot| is_wanted(slot)) else { continue };
                    let (ty, size) = (accessed_type(function, data), function.slots[slot].size);
                    let bytes = match ty {
                        Some(ty) => Some(ty.bytes(pointer_bytes)),
                        None => function.as_const(data.args[2]).map(|bytes| bytes.min(u32::MAX.into()) as u32),
                    };
                    let last = i128::from(size) - i128::from(bytes.unwrap_or(0));
                    let Some(offsets) = progressions.at(pointer, block).within(0, last) else {
                        is_wild[slot] = true;
                        continue;
                    };
                    let span = offsets.low as u32..bytes.map_or(size, |bytes| offsets.high as u32 + bytes);
                    let (is_scalar, is_indexed) =
                        (ty.is_some(), uses.constant_place(pointer).is_none() || bytes.is_none());
                    touches[slot].push(Touch {
                        inst,
                        operand,
                        offsets,
                        bytes,
                        is_scalar,
                        writes,
                        depth,
                        span,
                        is_indexed,
                    });
                }
            }
        }
        // A slot with an access that is surely out of bounds stays as it is.
        function.slots.ids().filter(|&slot| is_wild[slot]).for_each(|slot| touches[slot].clear());
        Some(Self { cfg, uses, touches })
    }

    /// Computes, beside each pointer into the `chosen` slots, how far in it leads.
    pub fn add_offsets(
        &self,
        function: &mut Function,
        chosen: impl Fn(Slot) -> bool,
        pointer_bytes: u32,
    ) -> Table<Value, Offset> {
        let mut offsets = function.values.table(Offset::default());
        rewrite(function, &self.cfg, pointer_bytes, |builder, inst| {
            let Instruction { op, args, results, .. } = &builder.function.insts[inst];
            if *op == Op::PtrAdd && self.uses.slot_of(results[0]).is_some_and(&chosen) {
                let (result, base, step) = (results[0], offsets[args[0]], args[1]);
                offsets[result] = match (builder.function.as_signed(step), base.variable) {
                    (Some(step), _) => base.plus(step),
                    (None, None) => Offset { variable: Some(step), ..base },
                    (None, Some(before)) => Offset { variable: Some(sum(builder, before, step)), ..base },
                };
            }
            false
        });
        offsets
    }
}

#[derive(Clone, Copy, Default)]
pub struct Offset {
    variable: Option<Value>,
    constant: i64,
}

impl Offset {
    pub fn plus(self, bytes: i64) -> Self {
        Self { constant: self.constant.wrapping_add(bytes), ..self }
    }

    pub fn value(self, builder: &mut Builder) -> Value {
        let constant = builder.size(self.constant as u64);
        self.variable.map_or(constant, |variable| sum(builder, variable, constant))
    }

    pub fn from(self, builder: &mut Builder, base: Value) -> Value {
        let moved = self.variable.map_or(base, |variable| builder.ptr_add(base, variable));
        builder.offset(moved, self.constant as u64)
    }
}

/// Of two offsets into one object.
pub fn sum(builder: &mut Builder, a: Value, b: Value) -> Value {
    builder.value(Op::Binary(BinaryOp::Add, NoWrap::SIGNED), &[a, b], builder.function.ty(a))
}

/// Shows each instruction to `replace`, which may add code in front of it, new blocks too, and says whether that takes
/// its place.
pub fn rewrite(
    function: &mut Function,
    cfg: &Cfg,
    pointer_bytes: u32,
    mut replace: impl FnMut(&mut Builder, Inst) -> bool,
) {
    for &block in &cfg.order {
        let data = &mut function.blocks[block];
        let (insts, terminator, location) =
            (std::mem::take(&mut data.insts), std::mem::take(&mut data.terminator), data.location);
        let mut builder = Builder::new(function, block, pointer_bytes);
        for inst in insts {
            builder.location = builder.function.insts[inst].location;
            if !replace(&mut builder, inst) {
                builder.function.blocks[builder.block].insts.push(inst);
            }
        }
        builder.location = location;
        builder.terminate(terminator);
    }
}
