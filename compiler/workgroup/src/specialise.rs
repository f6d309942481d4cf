//! Fits the kernel to its work-groups: their size, their local memory and the order of their work-items.

use crate::area::Area;
use crate::generic::lower_space_tests;
use crate::inputs::Input;
use crate::launch::Launch;
use crate::plan::Group;
use epicl_abi::launch::{ALIGNMENT, SMALL_IDS};
use epicl_ir::*;
use epicl_target::Machine;
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, thiserror::Error)]
#[error("the kernel's local variables take {0} bytes, more than any device has")]
pub struct TooMuchLocalMemory(u64);

/// `module` holds one kernel, isolated and optimised. Its entry gets the inputs that all regions have.
pub fn specialise(
    module: &mut Module,
    machine: &Machine,
    launch: &Launch,
    sub_group_size: u32,
) -> Result<Group, TooMuchLocalMemory> {
    let (entry, pointer_bytes) = (module.kernels[0].function, module.pointer_bytes);
    let size = if observes_groups(module, entry) { launch.local_size() } else { None };
    if fold_sizes(&mut module.functions[entry], size, sub_group_size, pointer_bytes) && !launch.is_debugged() {
        epicl_passes::simplify(module, entry);
    }
    // Without caches and atomic instructions, another stage decides how memory is reached.
    let spares = machine.has_atomics && !launch.is_debugged() && !launch.is_checked();
    let spared = if spares {
        epicl_passes::spare_memory_accesses(module, entry, launch.buffers_apart())
    } else {
        Default::default()
    };
    if spares && machine.vector_bytes > 0 {
        epicl_passes::separate_fields(module, entry);
    }

    let is_free = !observes_groups(module, entry);
    let function = &mut module.functions[entry];
    epicl_passes::make_reducible(function);
    let has_lockstep = edit::instructions(function).any(|inst| is_lockstep(inst.op));
    let is_linear = has_lockstep && size.is_none_or(|[x, y, z]| x % sub_group_size != 0 && y * z > 1);
    let has_small_ids = narrows_global_id(function) && launch.has_small_ids();
    if is_linear {
        linearise_ids(function, pointer_bytes, size);
    }
    for input in Input::COMMON {
        let ty = input.ty(&[], pointer_bytes);
        function.params.push(ty);
        function.add_param(Function::ENTRY, ty);
    }
    lower_space_tests(function, pointer_bytes);
    let (local, local_bytes) = place_local_variables(module, entry, machine.cache_line)?;
    let group = Group {
        is_free,
        size,
        is_linear,
        has_small_ids,
        sub_group_size,
        local,
        local_bytes,
        item_padding: (machine.cache_line / 4).into(),
        has_vectors: machine.vector_bytes > 0,
        minds_overlap: spared.minds_overlap,
        defers_sums: spared.may_defer_sums,
    };
    if !launch.is_debugged() {
        drop_signs(&mut module.functions[entry], &group, pointer_bytes);
    }
    Ok(group)
}

impl Group {
    /// What is known of a query in a region. Ids also cover the lanes of a chunk that lie beyond its group.
    pub fn bounds(&self, query: Query, dimension: u8) -> Option<Range> {
        /// Of any work-group, and of the lanes of any chunk.
        const LARGEST: i128 = 1 << 12;
        let extent = self.extent().map(|extent| i128::from(extent[usize::from(dimension)].next_power_of_two()));
        match query {
            Query::LocalId => Some(Range::up_to(extent.unwrap_or(LARGEST) - 1)),
            Query::LocalSize | Query::EnqueuedLocalSize => Some(Range { low: 1, high: LARGEST }),
            Query::GlobalId if self.has_small_ids => Some(Range::up_to(i128::from(SMALL_IDS) + LARGEST)),
            _ => None,
        }
        .filter(|_| !self.is_free || query == Query::GlobalId)
    }
}

/// Gives whether it found any use for them.
fn fold_sizes(function: &mut Function, size: Option<[u32; 3]>, sub_group_size: u32, pointer_bytes: u32) -> bool {
    let mut changed = false;
    let is_alone = size == Some([1; 3]);
    edit::rewrite(function, pointer_bytes, |builder, instruction| {
        let replacement = match instruction.op {
            Op::Query(query, d) if query.has_dimension() => known_size(builder, query, d, size?[usize::from(d)]),
            Op::SubGroupShuffle if sub_group_size == 1 || is_alone => Some(instruction.args[0]),
            Op::SubGroupBallot if sub_group_size == 1 || is_alone => {
                Some(builder.convert(Conversion::ZExt, instruction.args[0], Type::I32))
            }
            _ => None,
        };
        changed |= replacement.is_some();
        replacement
    });
    edit::retain_insts(function, |_, instruction| match instruction.op {
        Op::Barrier => !is_alone,
        Op::SubGroupBarrier => !is_alone && sub_group_size > 1,
        _ => true,
    });
    changed
}

fn narrows_global_id(function: &Function) -> bool {
    edit::instructions(function).any(|instruction| {
        let is_id = |source: &Instruction| matches!(source.op, Op::Query(Query::GlobalId, _));
        instruction.op == Op::Convert(Conversion::Narrow) && function.producer(instruction.args[0]).is_some_and(is_id)
    })
}

/// Ids are not negative, so dividing them as `int` by a power of two is a shift.
fn drop_signs(function: &mut Function, group: &Group, pointer_bytes: u32) {
    let ranges = Ranges::of(function, &Cfg::of(function).order, &|query, d| group.bounds(query, d));
    edit::rewrite(function, pointer_bytes, |builder, Instruction { op, args, .. }| {
        let Op::Binary(op @ (BinaryOp::SDiv | BinaryOp::SRem), _) = *op else { return None };
        args.iter().all(|&arg| ranges.is_natural(builder.function, arg)).then_some(())?;
        Some(match (op, builder.function.as_const(args[1]).filter(|divisor| divisor.is_power_of_two())) {
            (BinaryOp::SDiv, Some(divisor)) => builder.with_constant(BinaryOp::LShr, args[0], divisor.ilog2().into()),
            (_, Some(divisor)) => builder.with_constant(BinaryOp::And, args[0], divisor - 1),
            (BinaryOp::SDiv, None) => builder.binary(BinaryOp::UDiv, args[0], args[1]),
            (_, None) => builder.binary(BinaryOp::URem, args[0], args[1]),
        })
    });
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

fn place_local_variables(module: &mut Module, entry: FuncId, line: u32) -> Result<(Area, u32), TooMuchLocalMemory> {
    let pointer_bytes = module.pointer_bytes;
    let reached: Vec<GlobalId> = Reach::of(module, [entry]).globals.into_iter().map(|(id, _)| id).collect();
    let function = &mut module.functions[entry];
    let base = Input::Local.of(function);
    let mut area = Area::default();
    let mut addresses = FxHashMap::default();
    edit::at_entry(function, pointer_bytes, |builder| {
        for (id, global) in reached.iter().map(|&id| (id, &module.globals[id])) {
            if global.space == AddressSpace::Local {
                // Arrays start on a vector, so that contiguous accesses do not straddle cache lines.
                let preferred = if global.size >= line.into() { line } else { 1 };
                let offset = area.place(global.size, global.align.max(preferred));
                addresses.insert(builder.function.intern(Type::Ptr, Def::Global(id)), builder.offset(base, offset));
            }
        }
    });
    edit::replace_uses(function, &addresses);
    let used = area.bytes.next_multiple_of(ALIGNMENT.into());
    let total =
        u32::try_from(used + u64::from(area.align.saturating_sub(ALIGNMENT))).map_err(|_| TooMuchLocalMemory(used))?;
    Ok((area, total))
}
