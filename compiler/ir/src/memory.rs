//! The memory that a program and its kernels declare.

use crate::*;

/// The one block that holds a program's variables, which all its kernels share. Constants that are linked to a
/// variable by pointers, in either direction, live there too, so that every address is the same in all kernels.
#[derive(Clone, Debug, PartialEq)]
pub struct VariableBlock {
    /// 0 if the program needs no block.
    pub size: u64,
    pub align: u32,
    pub offsets: Table<GlobalId, Option<u64>>,
    /// The first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    /// The place of a pointer, and what it adds to the block's address.
    pub relocations: Vec<(u64, u64)>,
    pointer_bytes: u32,
}

impl VariableBlock {
    pub fn of(module: &Module) -> Self {
        let mut block = Self::layout(module);
        for (id, global) in module.globals.iter() {
            let Some(offset) = block.offsets[id] else { continue };
            if !global.bytes.is_empty() {
                block.bytes.resize(block.bytes.len().max(offset as usize + global.bytes.len()), 0);
                block.bytes[offset as usize..][..global.bytes.len()].copy_from_slice(&global.bytes);
            }
            for relocation in &global.relocations {
                let target = block.offsets[relocation.target].unwrap_or(0).wrapping_add_signed(relocation.addend);
                block.relocations.push((offset + relocation.offset, target));
            }
        }
        block
    }

    /// The block without its `bytes` and `relocations`.
    pub fn layout(module: &Module) -> Self {
        let mut neighbours = module.globals.table(Vec::new());
        for (id, global) in module.globals.iter() {
            for relocation in &global.relocations {
                neighbours[id].push(relocation.target);
                neighbours[relocation.target].push(id);
            }
        }
        let mut is_member = module.globals.table(false);
        let mut work: Vec<_> =
            module.globals.ids().filter(|&id| module.globals[id].space == AddressSpace::Global).collect();
        while let Some(id) = work.pop() {
            if !std::mem::replace(&mut is_member[id], true) {
                work.extend(&neighbours[id]);
            }
        }
        // Initialised variables first and small before large, which keeps `bytes` short.
        let mut members: Vec<_> = module.globals.iter().filter(|&(id, _)| is_member[id]).collect();
        members.sort_by_key(|(_, global)| (global.bytes.is_empty(), global.size));
        let (mut size, mut align, mut offsets) = (0u64, 1, module.globals.table(None));
        for (id, global) in members {
            let offset = size.next_multiple_of(global.align.into());
            offsets[id] = Some(offset);
            size = offset + global.size.max(1);
            align = align.max(global.align);
        }
        Self { size, align, offsets, bytes: Vec::new(), relocations: Vec::new(), pointer_bytes: module.pointer_bytes }
    }

    /// All of the block's initial bytes, for when it lies at the device address `base`.
    pub fn image(&self, base: u64) -> Vec<u8> {
        let mut image = vec![0; self.size as usize];
        image[..self.bytes.len()].copy_from_slice(&self.bytes);
        let width = self.pointer_bytes as usize;
        for &(place, target) in &self.relocations {
            image[place as usize..][..width].copy_from_slice(&base.wrapping_add(target).to_le_bytes()[..width]);
        }
        image
    }
}

/// What a kernel's source declares, before any optimisation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StaticMemory {
    /// Its `local` variables, without the arguments.
    pub local_bytes: u64,
    /// One work-item's variables, along the chain of calls that has the most.
    pub private_bytes: u64,
}

impl StaticMemory {
    pub fn of(module: &Module, kernel: &Kernel) -> Self {
        let append = |end: u64, size: u64, align: u32| end.next_multiple_of(align.into()) + size;
        let reach = Reach::of(module, [kernel.function]);
        let local_bytes = (reach.globals.iter().map(|&(id, _)| &module.globals[id]))
            .filter(|global| global.space == AddressSpace::Local)
            .fold(0, |end, global| append(end, global.size, global.align));
        let mut depths = module.functions.table(0);
        for &id in &reach.functions {
            let below = reach.references[id].callees.iter().map(|&(callee, _)| depths[callee]).max().unwrap_or(0);
            let slots = module.functions[id].slots.values();
            depths[id] = slots.fold(below, |end, slot| append(end, slot.size.into(), slot.align));
        }
        Self { local_bytes, private_bytes: depths[kernel.function] }
    }
}
