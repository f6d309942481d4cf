//! Keeps the source's variables where a debugger finds them, in a kernel that has barriers.

use epicl_ir::*;

/// Saves each named variable to a nameless twin before every cut and fetches it back afterwards. Only the twin
/// then needs a copy for each work-item. A variable whose address is passed around has to move as a whole.
pub fn shadow_variables(function: &mut Function, cuts: &[Block], pointer_bytes: u32) {
    let cfg = Cfg::of(function);
    for (slot, usage) in crate::private::usage(function, &cfg, pointer_bytes).iter() {
        let SlotData { size, align, ref variable } = function.slots[slot];
        if variable.is_none() || usage.escapes || usage.blocks.is_empty() {
            continue;
        }
        let (named, twin) = (function.intern(Type::Ptr, Def::Slot(slot)), function.add_slot(size, align));
        let access = Access::new(AddressSpace::Private, align);
        let size = function.constant(Type::int(pointer_bytes), size.into());
        let copy = |function: &mut Function, to, from| {
            function.add_inst(Op::Copy { to: access, from: access }, &[to, from, size], &[], Location::default())
        };
        for &start in cuts {
            for &before in &cfg.predecessors[start] {
                let save = copy(function, twin, named);
                function.blocks[before].insts.push(save);
            }
            let fetch = copy(function, named, twin);
            function.blocks[start].insts.insert(0, fetch);
        }
    }
}
