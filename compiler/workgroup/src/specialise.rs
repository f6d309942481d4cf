//! Fits the kernel to its work-groups: their size, their local memory and the order of their work-items.

use crate::{Area, Input, edit};
use epicl_abi::launch::ALIGNMENT;
use epicl_abi::{CodegenOptions, Target};
use epicl_ir::*;
use rustc_hash::FxHashMap;

pub struct Group {
    /// See `Footprint::free_grouping`.
    pub free: bool,
    /// The local size that the code relies on.
    pub bound_size: Option<[u32; 3]>,
    pub extent: Option<[u32; 3]>,
    pub linear: bool,
    pub sub_group_size: u32,
    pub local: Area,
    /// With the room to align it, and rounded as the ABI asks.
    pub local_bytes: u32,
    pub eased: epicl_passes::Eased,
}

/// Also gives the entry function the parameters of [`Input::COMMON`].
pub fn for_work_group(module: &mut Module, target: Target, options: &CodegenOptions) -> Result<Group, String> {
    let (entry, pointer_bytes) = (module.kernels[0].function, module.pointer_bytes);
    let sub_group_size = module.kernels[0].info.sub_group_size(target);
    let required = module.kernels[0].info.required_local_size;
    let bound_size = options.local_size.filter(|_| required.is_some() || observes_groups(module, entry));

    let mut changed = false;
    let alone = bound_size == Some([1; 3]);
    edit::rewrite(&mut module.functions[entry], pointer_bytes, |builder, instruction| {
        let replacement = match instruction.op {
            Op::Query(Query::MaxSubGroupSize, _) => Some(builder.constant(Type::I32, sub_group_size.into())),
            Op::Query(query, d) if query.has_dimension() => known_size(builder, query, d, bound_size?[usize::from(d)]),
            Op::SubGroupShuffle if sub_group_size == 1 || alone => Some(instruction.args[0]),
            Op::SubGroupBallot if sub_group_size == 1 || alone => {
                Some(builder.convert(Conversion::ZExt, instruction.args[0], Type::I32))
            }
            _ => None,
        };
        changed |= replacement.is_some();
        replacement
    });
    let Function { blocks, insts, .. } = &mut module.functions[entry];
    for block in blocks.values_mut() {
        block.insts.retain(|&inst| match insts[inst].op {
            Op::Barrier => !alone,
            Op::SubGroupBarrier => !alone && sub_group_size > 1,
            _ => true,
        });
    }
    if changed && !options.debug {
        epicl_passes::simplify(module, entry);
    }
    let eases = target.is_cpu() && !options.debug && !options.check;
    let eased =
        if eases { epicl_passes::ease_memory(module, entry, options.buffers_apart) } else { Default::default() };
    epicl_passes::make_reducible(&mut module.functions[entry]);

    let free = !observes_groups(module, entry);
    // Code in which nothing of the size is left serves every size, but for what was folded on the strength of it.
    let bound_size = bound_size.filter(|_| changed || !free);
    let mut extent = bound_size.filter(|_| !free);
    let lockstep = edit::instructions(&module.functions[entry]).any(|inst| is_lockstep(inst.op));
    let linear = lockstep && extent.is_none_or(|[x, y, z]| x % sub_group_size != 0 && y * z > 1);
    if linear {
        linearise_ids(&mut module.functions[entry], pointer_bytes, extent);
        extent = extent.map(|[x, y, z]| [x * y * z, 1, 1]);
    }
    let (local, local_bytes) = place_local_variables(module, entry)?;
    Ok(Group { free, bound_size, extent, linear, sub_group_size, local, local_bytes, eased })
}

/// Whether the operation needs the members of a sub-group in the lanes of one chunk.
pub fn is_lockstep(op: Op) -> bool {
    op.is_convergent() && op != Op::Barrier
}

fn known_size(builder: &mut Builder, query: Query, d: u8, size: u32) -> Option<Value> {
    match query {
        Query::LocalSize | Query::EnqueuedLocalSize => Some(builder.size(size.into())),
        Query::LocalId if size == 1 => Some(builder.size(0)),
        Query::NumGroups if size == 1 => Some(builder.query(Query::GlobalSize, d)),
        Query::GroupId if size == 1 => {
            let (id, offset) = (builder.query(Query::GlobalId, d), builder.query(Query::GlobalOffset, d));
            Some(builder.binary(BinaryOp::Sub, id, offset))
        }
        _ => None,
    }
}

fn observes_groups(module: &Module, entry: FuncId) -> bool {
    let reach = Reach::of(module, [entry]);
    let observes = |op: Op| match op {
        Op::Query(query, _) => {
            use Query::*;
            matches!(query, LocalId | GroupId | LocalSize | EnqueuedLocalSize | NumGroups | LocalArguments)
        }
        _ => op.is_convergent(),
    };
    reach.globals.iter().any(|&(id, _)| module.globals[id].space == AddressSpace::Local)
        || reach.functions.iter().any(|&id| {
            let function = &module.functions[id];
            !function.is_declaration() && edit::instructions(function).any(|inst| observes(inst.op))
        })
}

/// Makes local id 0 the linear one, and computes the real ids from it.
fn linearise_ids(function: &mut Function, pointer_bytes: u32, sizes: Option<[u32; 3]>) {
    edit::rewrite(function, pointer_bytes, |builder, instruction| {
        let Op::Query(query @ (Query::LocalId | Query::GlobalId), d) = instruction.op else { return None };
        let size = |builder: &mut Builder, d: u8| match sizes {
            Some(sizes) => builder.constant(Type::I32, sizes[usize::from(d)].into()),
            None => {
                let size = builder.query(Query::LocalSize, d);
                builder.resize(size, false, Type::I32)
            }
        };
        let linear = builder.query(Query::LocalId, 0);
        let mut id = builder.resize(linear, false, Type::I32);
        for lower in 0..d {
            let size = size(builder, lower);
            id = builder.binary(BinaryOp::UDiv, id, size);
        }
        let size = size(builder, d);
        let id = builder.binary(BinaryOp::URem, id, size);
        let id = builder.resize(id, false, Type::int(pointer_bytes));
        if query == Query::LocalId {
            return Some(id);
        }
        let [group, size, offset] =
            [Query::GroupId, Query::EnqueuedLocalSize, Query::GlobalOffset].map(|query| builder.query(query, d));
        let before = builder.binary(BinaryOp::Mul, group, size);
        let origin = builder.binary(BinaryOp::Add, before, offset);
        Some(builder.binary(BinaryOp::Add, origin, id))
    });
}

fn place_local_variables(module: &mut Module, entry: FuncId) -> Result<(Area, u32), String> {
    let pointer_bytes = module.pointer_bytes;
    let reached: Vec<GlobalId> = Reach::of(module, [entry]).globals.into_iter().map(|(id, _)| id).collect();
    let function = &mut module.functions[entry];
    for input in Input::COMMON {
        let ty = input.ty(&[], pointer_bytes);
        function.params.push(ty);
        function.add_param(Function::ENTRY, ty);
    }
    let base = edit::input(function, Input::Local);
    let mut area = Area::default();
    let mut addresses = FxHashMap::default();
    edit::at_entry(function, pointer_bytes, |builder| {
        for (id, global) in reached.iter().map(|&id| (id, &module.globals[id])) {
            if global.space == AddressSpace::Local {
                // Arrays start on a vector, so that contiguous accesses do not straddle cache lines.
                let preferred = if pointer_bytes == 8 && global.size >= 64 { 64 } else { 1 };
                let offset = area.place(global.size, global.align.max(preferred));
                addresses.insert(builder.function.intern(Type::Ptr, Def::Global(id)), builder.offset(base, offset));
            }
        }
    });
    edit::replace_uses(function, &addresses);
    let used = area.bytes.next_multiple_of(ALIGNMENT.into());
    let total = u32::try_from(used + u64::from(area.align.saturating_sub(ALIGNMENT)))
        .map_err(|_| format!("the kernel's local variables take {used} bytes, more than any device has"))?;
    Ok((area, total))
}
