//! Keeps the source's variables where a debugger finds them, in a kernel that has barriers.

use epicl_ir::*;

/// Saves each named variable to a nameless twin before every barrier and fetches it back afterwards. Only the twin
/// then needs a copy for each work-item. A variable whose address is passed around has to move as a whole.
pub fn shadow_variables(function: &mut Function, barriers: &[Block], pointer_bytes: u32) {
    let cfg = Cfg::of(function);
    for (slot, usage) in crate::private::usage(function, &cfg, pointer_bytes).iter() {
        let SlotData { size, align, ref variable } = function.slots[slot];
        if variable.is_none() || usage.escapes || usage.blocks.is_empty() {
            continue;
        }
        let (named, twin) = (function.intern(Type::Ptr, Def::Slot(slot)), function.add_slot(size, align));
        let access = Access::new(AddressSpace::Private, align);
        let size = function.constant(Type::int(pointer_bytes), size.into());
        for &start in barriers {
            let [save, fetch] = [[twin, named, size], [named, twin, size]]
                .map(|args| function.add_inst(Op::Copy { to: access, from: access }, &args, &[], Location::default()));
            function.blocks[cfg.predecessors[start][0]].insts.push(save);
            function.blocks[start].insts.insert(0, fetch);
        }
    }
}
