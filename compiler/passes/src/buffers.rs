//! What follows when the buffers of a launch do not overlap: one that the kernel never writes is constant, and a
//! store to one changes no other.

use crate::accumulate::Buffers;
use crate::{accumulate, address, edit, pipeline, sink};
use epicl_abi::{ArgKind, KernelInfo};
use epicl_ir::*;

/// A larger kernel is not worth optimising twice.
const MAX_INSTRUCTIONS: usize = 6_000;

const UNKNOWN: Buffers = Buffers::MAX;

/// What [`spare_memory_accesses`] found.
#[derive(Clone, Copy, Default)]
pub struct Spared {
    /// If not, the code is the same whether or not the buffers are apart.
    pub minds_overlap: bool,
    /// The only atomics on global memory are additions that nothing in the launch reads, so they may happen late.
    pub may_defer_sums: bool,
}

/// Spares the kernel loads and stores, and with `are_apart` relies on buffers not overlapping for that.
pub fn spare_memory_accesses(module: &mut Module, entry: FuncId, are_apart: bool) -> Spared {
    let (function, pointer_bytes) = (&mut module.functions[entry], module.pointer_bytes);
    if sink::sink_stores(function, pointer_bytes) | accumulate::hold_in_values(function, None, pointer_bytes) {
        pipeline::tidy(module, entry);
    }
    let only_sums = only_sums(module, entry);
    let minds_overlap = only_sums || spare_accesses(module, entry, are_apart);
    Spared { minds_overlap, may_defer_sums: only_sums && are_apart }
}

fn only_sums(module: &Module, entry: FuncId) -> bool {
    let function = &module.functions[entry];
    let order = Cfg::of(function).order;
    let insts = || order.iter().flat_map(|&block| function.block_insts(block));
    let is_sum = |inst: &&Instruction| {
        matches!(inst.op, Op::Atomic(AtomicOp::Add | AtomicOp::Sub, AddressSpace::Global))
            && function.ty(inst.args[1]) == Type::I32
    };
    if !insts().any(|inst| is_sum(&inst)) {
        return false;
    }
    let buffers = buffers_of(function, &module.kernels[0].info);
    let summed = insts().filter(is_sum).fold(0, |summed, sum| summed | buffers[sum.args[0]]);
    let mut is_read = function.values.table(false);
    let leaving = order.iter().flat_map(|&block| function.blocks[block].terminator.uses());
    insts().flat_map(|inst| inst.args.iter().copied()).chain(leaving).for_each(|value| is_read[value] = true);
    let is_blind = |inst: &Instruction| match is_sum(&inst) {
        true => !is_read[inst.results[0]],
        false => !talks(inst.op) && global_operands(inst.op).all(|index| buffers[inst.args[index]] & summed == 0),
    };
    summed != UNKNOWN
        && insts().all(is_blind)
        && !calls_unknown_code(module, entry)
        && called_ops(module, entry).all(|op| !talks(op) && global_operands(op).next().is_none())
}

/// The operands of an access that may be addresses in global memory.
fn global_operands(mut op: Op) -> impl Iterator<Item = usize> {
    let global = address::accesses(&mut op).filter(|(_, access, _)| may_be_global(access.space));
    global.map(|(index, ..)| index).collect::<Vec<_>>().into_iter()
}

fn calls_unknown_code(module: &Module, entry: FuncId) -> bool {
    Reach::of(module, [entry]).functions.into_iter().any(|id| module.functions[id].is_declaration())
}

fn called_ops(module: &Module, entry: FuncId) -> impl Iterator<Item = Op> {
    let called = Reach::of(module, [entry]).functions.into_iter().filter(move |&id| id != entry);
    called.flat_map(|id| module.functions[id].insts.values().map(|inst| inst.op))
}

/// Gives whether it matters that the buffers are apart.
fn spare_accesses(module: &mut Module, entry: FuncId, are_apart: bool) -> bool {
    let pointer_bytes = module.pointer_bytes;
    let Some(mut changed) = with_constant_buffers(module, entry) else { return false };
    let interleaves = loads_between_stores(&changed) || copies_in_loop(&changed);
    let buffers = buffers_of(&changed, &module.kernels[0].info);
    accumulate::hold_in_values(&mut changed, Some(&buffers), pointer_bytes);
    let original = std::mem::replace(&mut module.functions[entry], changed);
    pipeline::tidy(module, entry);
    let matters = interleaves || traffic(&module.functions[entry]) < 0.9 * traffic(&original);
    if !(matters && are_apart) {
        module.functions[entry] = original;
    }
    matters
}

/// `None` where that is unsafe, or where no load waits for a store anyway.
fn with_constant_buffers(module: &Module, entry: FuncId) -> Option<Function> {
    let function = &module.functions[entry];
    let (cfg, _, loops) = edit::analyse(function);
    let insts = || cfg.order.iter().flat_map(|&block| &function.blocks[block].insts);
    let has_both = |blocks: &[Block]| {
        let ops = || blocks.iter().flat_map(|&block| function.block_insts(block)).map(|inst| inst.op);
        let is_load = |op| matches!(op, Op::Load(access) if access.space == AddressSpace::Global);
        ops().any(is_load) && ops().any(writes_global) && ops().all(|op| op != Op::Barrier)
    };
    let loads_after_store = |&block: &Block| {
        let mut after_store = function.block_insts(block).skip_while(|inst| !writes_global(inst.op));
        after_store.any(|inst| matches!(inst.op, Op::Load(access) if access.space == AddressSpace::Global))
    };
    let may_gain = loops.all.values().any(|data| has_both(&data.blocks)) || cfg.order.iter().any(loads_after_store);
    if !may_gain || insts().count() > MAX_INSTRUCTIONS {
        return None;
    }
    if calls_unknown_code(module, entry)
        || called_ops(module, entry).any(|op| writes_global(op) || waits(op))
        || insts().any(|&inst| waits(function.insts[inst].op))
    {
        return None;
    }
    let buffers = buffers_of(function, &module.kernels[0].info);
    let stores = insts().map(|&inst| &function.insts[inst]).filter(|inst| writes_global(inst.op));
    let written = stores.fold(0, |written, store| written | buffers[store.args[0]]);
    let mut changed = function.clone();
    for &inst in insts() {
        if let Instruction { op: Op::Load(access), args, .. } = &mut changed.insts[inst]
            && access.space == AddressSpace::Global
            && buffers[args[0]] != UNKNOWN
            && buffers[args[0]] & written == 0
        {
            access.space = AddressSpace::Constant;
        }
    }
    Some(changed)
}

fn may_be_global(space: AddressSpace) -> bool {
    matches!(space, AddressSpace::Global | AddressSpace::Generic)
}

fn writes_global(op: Op) -> bool {
    matches!(op, Op::Store(to) | Op::Fill(to) | Op::Copy { to, .. } if may_be_global(to.space))
}

/// Whether the operation may learn that the host has written something meanwhile.
fn waits(op: Op) -> bool {
    match op {
        Op::Atomic(_, space) => may_be_global(space),
        Op::Load(from) | Op::Copy { from, .. } => from.volatile && may_be_global(from.space),
        _ => false,
    }
}

/// Whether it may also tell the host, or a kernel that runs meanwhile, that what came before is done.
fn talks(op: Op) -> bool {
    let is_volatile =
        address::accesses(&mut { op }).any(|(_, access, _)| access.volatile && may_be_global(access.space));
    waits(op) || is_volatile || op == Op::Fence
}

/// As in `out[3 * i] = in[3 * i]; out[3 * i + 1] = in[3 * i + 1]`, whose accesses can then be joined.
fn loads_between_stores(function: &Function) -> bool {
    Cfg::of(function).order.into_iter().any(|block| {
        let (mut stored_to, mut has_loaded) = (None, false);
        function.block_insts(block).any(|inst| match inst.op {
            op if writes_global(op) => {
                let root = Some(address::root(function, inst.args[0]));
                std::mem::take(&mut has_loaded) & (std::mem::replace(&mut stored_to, root) == root)
            }
            Op::Load(access) if access.space == AddressSpace::Constant => {
                has_loaded = true;
                false
            }
            op => {
                stored_to = stored_to.filter(|_| op != Op::Barrier);
                false
            }
        })
    })
}

/// Whether a loop stores to global memory and loads from none that changes, so that its turns can be joined.
fn copies_in_loop(function: &Function) -> bool {
    edit::analyse(function).2.all.values().any(|data| {
        let ops = || data.blocks.iter().flat_map(|&block| function.block_insts(block)).map(|inst| inst.op);
        let is_constant = |op| matches!(op, Op::Load(access) if access.space == AddressSpace::Constant);
        ops().any(writes_global) && ops().all(|op| op.is_pure() || is_constant(op) || writes_global(op))
    })
}

/// The loads and stores, counting each loop as several turns.
fn traffic(function: &Function) -> f64 {
    let (cfg, _, loops) = edit::analyse(function);
    let in_block = |&block: &Block| {
        let accesses = function.block_insts(block).filter(|inst| match inst.op {
            Op::Load(_) => argument_read(function, inst).is_none(),
            op => matches!(op, Op::Store(_)),
        });
        accesses.count() as f64 * 16f64.powi(loops.around(block).take(4).count() as i32)
    };
    cfg.order.iter().map(in_block).sum()
}

/// The offset in the argument block that a load reads.
fn argument_read(function: &Function, load: &Instruction) -> Option<i64> {
    let (base, offset) = address::split_constant(function, load.args[0]);
    address::is_arguments(function, base).then_some(offset)
}

fn buffers_of(function: &Function, info: &KernelInfo) -> Table<Value, Buffers> {
    let initial = |data: &ValueData| match data.def {
        Def::Inst(_) | Def::Const(0) => 0,
        Def::Param(block) if block != Function::ENTRY => 0,
        _ => UNKNOWN,
    };
    let of_argument = |load: &Instruction| {
        let offset = argument_read(function, load)?;
        let index = info.args.iter().position(|arg| arg.kind == ArgKind::Global && i64::from(arg.offset) == offset)?;
        // The last bit is left to pointers of unknown origin.
        (index < 63).then(|| 1 << index)
    };
    let mut buffers: Table<Value, Buffers> = function.values.values().map(initial).collect();
    let (order, mut changed) = (Cfg::of(function).order, true);
    while std::mem::take(&mut changed) {
        for &block in &order {
            for inst @ Instruction { op, args, results, .. } in function.block_insts(block) {
                for &result in results.iter().filter(|&&result| function.ty(result) == Type::Ptr) {
                    buffers[result] = match op {
                        // An offset from null is some integer's address.
                        Op::PtrAdd if function.as_const(args[0]).is_none() => buffers[args[0]],
                        Op::Select => buffers[args[1]] | buffers[args[2]],
                        Op::Load(_) => of_argument(inst).unwrap_or(UNKNOWN),
                        _ => UNKNOWN,
                    };
                }
            }
            for edge in function.blocks[block].terminator.edges() {
                let pairs = edge.args.iter().zip(&function.blocks[edge.target].params);
                for (&arg, &param) in pairs.filter(|&(&arg, _)| function.ty(arg) == Type::Ptr) {
                    changed |= buffers[arg] & !buffers[param] != 0;
                    buffers[param] |= buffers[arg];
                }
            }
        }
    }
    buffers
}
