//! Gives each work-item its own copy of the private variables that stayed in memory.
//!
//! An array whose accesses are all in sight and of one size is interleaved, element by element, so that work-items
//! that use the same index touch neighbouring words. Any other variable is simply repeated.

use crate::area::Area;
use epicl_ir::*;
use rustc_hash::FxHashMap;

#[derive(Clone, Default)]
pub struct Usage {
    /// The blocks that use its address, or one computed from it.
    pub blocks: Vec<Block>,
    /// Its address goes where it cannot be followed.
    pub escapes: bool,
    /// The size of every access, or 0 if they differ.
    element: Option<u32>,
    offsets: Vec<Inst>,
}

pub fn usage(function: &Function, cfg: &Cfg, pointer_bytes: u32) -> Table<Slot, Usage> {
    let mut usage = function.slots.table(Usage::default());
    let mut roots: Table<Value, Option<Slot>> =
        function.values.values().map(|value| if let Def::Slot(slot) = value.def { Some(slot) } else { None }).collect();
    for &block in &cfg.order {
        for &inst in &function.blocks[block].insts {
            let instruction = &function.insts[inst];
            for (index, &arg) in instruction.args.iter().enumerate() {
                let Some(slot) = roots[arg] else { continue };
                let usage = &mut usage[slot];
                usage.blocks.push(block);
                let mut accessed = |value: Option<Value>, align: u32| {
                    let bytes =
                        value.map(|value| function.ty(value).bytes(pointer_bytes)).filter(|&bytes| bytes <= align);
                    usage.element = bytes.filter(|&bytes| usage.element.is_none_or(|old| old == bytes)).or(Some(0));
                };
                match (instruction.op, index) {
                    (Op::Load(access), 0) => accessed(Some(instruction.results[0]), access.align),
                    (Op::Store(access), 0) => accessed(Some(instruction.args[1]), access.align),
                    (Op::Copy { .. } | Op::Fill(_), _) => accessed(None, 1),
                    (Op::PtrAdd, 0) => {
                        roots[instruction.results[0]] = Some(slot);
                        usage.offsets.push(inst);
                    }
                    _ => usage.escapes = true,
                }
            }
        }
        for slot in function.blocks[block].terminator.uses().filter_map(|value| roots[value]) {
            usage[slot].blocks.push(block);
            usage[slot].escapes = true;
        }
    }
    usage
}

/// Where the copies go: `count` of them from `base`, of which this work-item has number `index`.
#[derive(Clone, Copy)]
pub struct Copies {
    pub base: Value,
    pub index: Value,
    pub count: Value,
}

impl Copies {
    /// The address of this work-item's element of an array that has `offset` in one work-item's [`Area`].
    pub fn address(self, builder: &mut Builder, offset: u64, element: u64) -> Value {
        let [offset, element] = [offset, element].map(|bytes| builder.size(bytes));
        let start = builder.binary(BinaryOp::Mul, self.count, offset);
        let array = builder.ptr_add(self.base, start);
        let mine = builder.binary(BinaryOp::Mul, self.index, element);
        builder.ptr_add(array, mine)
    }

    /// Moves the chosen slots, with room from `area`, to the place that `copies` computes at the entry.
    pub fn relocate(
        function: &mut Function,
        copies: impl FnOnce(&mut Builder) -> Self,
        chosen: &dyn Fn(Slot, &Usage) -> bool,
        area: &mut Area,
        pointer_bytes: u32,
    ) {
        if function.slots.is_empty() {
            return;
        }
        let cfg = Cfg::of(function);
        let usage = usage(function, &cfg, pointer_bytes);
        let mut addresses = FxHashMap::default();
        let mut spread = function.insts.table(false);
        let count = edit::at_entry(function, pointer_bytes, |builder| {
            let copies = copies(builder);
            for (slot, usage) in usage.iter().filter(|&(slot, usage)| !usage.blocks.is_empty() && chosen(slot, usage)) {
                let SlotData { size, align, .. } = builder.function.slots[slot];
                let interleaved = usage.element.filter(|&bytes| bytes > 0 && bytes <= align && !usage.escapes);
                let size = u64::from(size).next_multiple_of(align.into());
                let offset = area.place(size, align);
                let address = copies.address(builder, offset, interleaved.map_or(size, u64::from));
                addresses.insert(builder.function.intern(Type::Ptr, Def::Slot(slot)), address);
                usage.offsets.iter().for_each(|&inst| spread[inst] = interleaved.is_some());
            }
            copies.count
        });
        edit::replace_uses(function, &addresses);
        for block in cfg.order {
            for inst in std::mem::take(&mut function.blocks[block].insts) {
                if spread.get(inst) == Some(&true) {
                    let offset = function.insts[inst].args[1];
                    let scaled = Builder::new(function, block, pointer_bytes).binary(BinaryOp::Mul, offset, count);
                    function.insts[inst].args[1] = scaled;
                }
                function.blocks[block].insts.push(inst);
            }
        }
    }
}
