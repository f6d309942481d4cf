//! Makes a core see its own global stores, and gives fences their meaning.
//!
//! A load may pass an earlier store on the way to DRAM, and waiting for the stores costs a round trip. So the core
//! keeps a small table of the words that it has stored since it last waited, and a load waits only if it finds its
//! own there. Only stores that can reach a load, a fence or an atomic are entered, and only loads that such a store
//! can reach look. A kernel that reads, computes and then writes pays nothing.

use crate::natives;
use crate::origins::{Origins, Touched, split_constant};
use epicl_ir::{
    AddressSpace, Block, Builder, Cfg, FuncId, Function, Inst, Instruction, Module, Op, Table, Type, Value,
};

/// Accesses this close together are entered or looked up by one call.
const LONGEST_SPAN: i64 = 128;

/// Bytes of global memory.
#[derive(Clone, Copy)]
enum Span {
    Fixed { base: Value, start: i64, end: i64 },
    Counted { address: Value, bytes: Value },
}

#[derive(Clone, Copy, Default)]
struct Effects {
    loads: Option<Span>,
    stores: Option<Span>,
    /// Earlier stores must have landed.
    fence: bool,
    /// A call, which looks after its own accesses.
    hidden_stores: bool,
    hidden_loads: bool,
    /// Other work-items may store here, so that no look-up or entry can move across.
    synchronises: bool,
}

impl Effects {
    fn of(module: &Module, function: &Function, instruction: &Instruction) -> Self {
        let is_shared = |space| matches!(space, AddressSpace::Global | AddressSpace::Generic);
        let args = &instruction.args;
        let scalar = |value| fixed_span(function, args[0], function.ty(value).bytes(module.pointer_bytes).into());
        let counted = |address| Span::Counted { address, bytes: args[2] };
        let none = Self::default();
        match instruction.op {
            Op::Load(access) if is_shared(access.space) => Self { loads: Some(scalar(instruction.results[0])), ..none },
            Op::Store(access) if is_shared(access.space) => Self { stores: Some(scalar(args[1])), ..none },
            Op::Fill(access) if is_shared(access.space) => Self { stores: Some(counted(args[0])), ..none },
            Op::Copy { to, from } => Self {
                loads: is_shared(from.space).then(|| counted(args[1])),
                stores: is_shared(to.space).then(|| counted(args[0])),
                ..none
            },
            Op::Barrier => Self { synchronises: true, ..none },
            Op::Atomic(_, space) if is_shared(space) => Self { hidden_loads: true, synchronises: true, ..none },
            Op::Fence | Op::Atomic(..) => Self { fence: true, synchronises: true, ..none },
            Op::Call(id) if natives::is_neutral(&module.functions[id]) => none,
            Op::Call(id) => {
                let hidden_stores = !module.functions[id].is_declaration();
                Self { hidden_loads: true, hidden_stores, synchronises: true, ..none }
            }
            _ => none,
        }
    }

    fn observes(&self) -> bool {
        self.loads.is_some() || self.fence || self.hidden_loads
    }

    fn writes(&self) -> bool {
        self.stores.is_some() || self.hidden_stores
    }
}

fn fixed_span(function: &Function, address: Value, bytes: i64) -> Span {
    let (base, start) = split_constant(function, address);
    Span::Fixed { base, start, end: start + bytes }
}

impl Span {
    /// Grows to cover `other`, if the two are neighbours.
    fn absorb(&mut self, other: Self) -> bool {
        let (Self::Fixed { base, start, end }, Self::Fixed { base: other, start: from, end: to }) = (self, other)
        else {
            return false;
        };
        let near = *base == other && to.max(*end) - from.min(*start) <= LONGEST_SPAN;
        if near {
            (*start, *end) = (from.min(*start), to.max(*end));
        }
        near
    }
}

/// The blocks that one or more steps lead to from `sources`.
fn reached(function: &Function, sources: Vec<Block>, step: impl Fn(Block) -> Vec<Block>) -> Table<Block, bool> {
    let (mut reached, mut work) = (function.blocks.table(false), sources);
    while let Some(block) = work.pop() {
        work.extend(step(block).into_iter().filter(|&next| !std::mem::replace(&mut reached[next], true)));
    }
    reached
}

/// With `apart`, which is what the whole kernel touches, its buffers do not overlap. Gives whether that would matter.
pub fn lower(module: &mut Module, id: FuncId, apart: Option<(&Origins, Touched)>) -> bool {
    let function = &module.functions[id];
    let cfg = Cfg::of(function);
    let mut effects = function.blocks.table(Vec::new());
    for &block in &cfg.order {
        effects[block] = function.block_insts(block).map(|inst| Effects::of(module, function, inst)).collect();
    }
    // Anything may come before and after a function that is called.
    let is_called = module.functions.values().any(|caller| caller.insts.values().any(|inst| inst.op == Op::Call(id)));
    let mut needed = keep_needed(function, &cfg, effects.clone(), is_called);
    let matters = !is_called && needed.values().flatten().any(|it| it.loads.is_some() || it.stores.is_some());
    if let Some((origins, kernel)) = apart {
        for &block in &cfg.order {
            for (effects, inst) in effects[block].iter_mut().zip(function.block_insts(block)) {
                let Touched { read, written } = origins.touched(inst);
                effects.loads = effects.loads.filter(|_| read.meets(kernel.written));
                effects.stores = effects.stores.filter(|_| written.meets(kernel.read));
            }
        }
        needed = keep_needed(function, &cfg, effects, is_called);
    }
    cfg.order.iter().for_each(|&block| rewrite(module, id, block, &needed[block]));
    matters
}

/// Drops the loads and fences that no store can reach, and the stores that reach none of them.
fn keep_needed(
    function: &Function,
    cfg: &Cfg,
    mut effects: Table<Block, Vec<Effects>>,
    is_called: bool,
) -> Table<Block, Vec<Effects>> {
    let blocks_with = |test: fn(&Effects) -> bool| {
        cfg.order.iter().copied().filter(|&block| effects[block].iter().any(test)).collect::<Vec<_>>()
    };
    let after_store = reached(function, blocks_with(Effects::writes), |block| function.successors(block).collect());
    let before_load = reached(function, blocks_with(Effects::observes), |block| cfg.predecessors[block].clone());
    for &block in &cfg.order {
        let first_store = effects[block].iter().position(Effects::writes).unwrap_or(usize::MAX);
        let last_load = effects[block].iter().rposition(Effects::observes).unwrap_or(0);
        for (index, effects) in effects[block].iter_mut().enumerate() {
            let follows_store = is_called || after_store[block] || index > first_store;
            let precedes_load = is_called || before_load[block] || index < last_load;
            effects.loads = effects.loads.filter(|_| follows_store);
            effects.stores = effects.stores.filter(|_| precedes_load);
            effects.fence &= follows_store;
        }
    }
    effects
}

/// Gives the look-ups to the first load of each run of neighbours, and the entries to the last store.
fn merge_neighbours(effects: &mut [Effects]) {
    let (mut first_load, mut last_store) = (None::<usize>, None::<usize>);
    for index in 0..effects.len() {
        let here = effects[index];
        if let Some(span) = here.loads {
            if first_load.and_then(|first| effects[first].loads.as_mut()).is_some_and(|run| run.absorb(span)) {
                effects[index].loads = None;
            } else {
                first_load = Some(index);
            }
        }
        first_load = first_load.filter(|_| !here.writes() && !here.synchronises);
        last_store = last_store.filter(|_| !here.observes() && !here.synchronises);
        if here.stores.is_some()
            && let Some(last) = last_store.replace(index)
            && let Some(run) = effects[last].stores
            && effects[index].stores.as_mut().is_some_and(|span| span.absorb(run))
        {
            effects[last].stores = None;
        }
    }
}

fn rewrite(module: &mut Module, id: FuncId, block: Block, effects: &[Effects]) {
    let mut effects = effects.to_vec();
    merge_neighbours(&mut effects);
    for (inst, effects) in std::mem::take(&mut module.functions[id].blocks[block].insts).into_iter().zip(effects) {
        if let Some(span) = effects.loads {
            append_call(module, id, block, inst, "epicl_loading", span);
        }
        if effects.fence {
            let call = natives::call(module, "epicl_fence", &[], &[]);
            builder_for(module, id, block, inst).push(call, &[], &[]);
        }
        let function = &mut module.functions[id];
        if function.insts[inst].op != Op::Fence {
            function.blocks[block].insts.push(inst);
        }
        if let Some(span) = effects.stores {
            append_call(module, id, block, inst, "epicl_stored", span);
        }
    }
}

fn builder_for(module: &mut Module, id: FuncId, block: Block, access: Inst) -> Builder<'_> {
    let location = module.functions[id].insts[access].location;
    Builder { function: &mut module.functions[id], block, location, pointer_bytes: module.pointer_bytes }
}

fn append_call(module: &mut Module, id: FuncId, block: Block, access: Inst, name: &str, span: Span) {
    let call = natives::call(module, name, &[Type::Ptr, Type::I32], &[]);
    let mut builder = builder_for(module, id, block, access);
    let args = match span {
        Span::Fixed { base, start, end } => [builder.offset(base, start as u64), builder.size((end - start) as u64)],
        Span::Counted { address, bytes } => [address, bytes],
    };
    builder.push(call, &args, &[]);
}
