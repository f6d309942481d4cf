//! Which of private, global and local memory an instruction or a loop may change.

use epicl_ir::*;

/// A bit for each of the three.
pub type Kinds = u8;
pub const ALL_KINDS: Kinds = 0b111;

pub fn kind(space: AddressSpace) -> Option<usize> {
    [AddressSpace::Private, AddressSpace::Global, AddressSpace::Local].iter().position(|&known| known == space)
}

/// What may look different after `op`.
pub fn written_by(op: Op) -> Kinds {
    match op {
        Op::Load(access) if !access.volatile => 0,
        Op::Store(access) | Op::Fill(access) | Op::Copy { to: access, .. } if !access.volatile => {
            kind(access.space).map_or(ALL_KINDS, |kind| 1 << kind)
        }
        _ if op.is_pure() => 0,
        _ => ALL_KINDS,
    }
}

pub fn written_in_loops(function: &Function, cfg: &Cfg, loops: &Loops) -> Table<LoopId, Kinds> {
    let mut written_in_loop = loops.all.table(0);
    for &block in &cfg.order {
        if let Some(id) = loops.innermost[block] {
            written_in_loop[id] |= function.block_insts(block).fold(0, |kinds, inst| kinds | written_by(inst.op));
        }
    }
    for (id, data) in loops.all.iter() {
        if let Some(parent) = data.parent {
            written_in_loop[parent] |= written_in_loop[id];
        }
    }
    written_in_loop
}
