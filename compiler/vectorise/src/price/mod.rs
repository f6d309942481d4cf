//! What legal code costs, in cycles for one call.
//!
//! Each loop, and the code outside loops, takes as long as the worst of its bounds: the instructions of each kind over
//! what a cycle can do of them, with spills; its chains of dependent instructions; and its far accesses to memory.

mod pressure;

use crate::strides::{FAR, loop_streams};
use epicl_ir::*;
use epicl_target::{Machine, Price};
use rustc_hash::FxHashMap;

/// The cycles for starting on memory that no prefetcher foresaw, and for each of its cache lines.
const LEAP: f32 = 8.0;
const LINE: f32 = 3.0;
/// The cycles from a store until a load can begin to read it.
const FORWARDING: f32 = 3.0;
/// The cycles for a value's way through memory and back.
const RELOAD: f32 = 10.0;
/// The cycles in each turn for each variable of a loop whose variables go that way.
const SPILLING: f32 = 0.7;
/// The share of reloads that are instructions of their own, and not operands of others.
const UNFOLDED: f32 = 0.5;
/// How much of an instruction is left where a back end moves it out of its loop.
const HOISTED: f32 = 0.05;
/// Cold code costs the back end less time, and no room in the cache.
const COLD_SIZE: f32 = 0.6;

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub cycles: f32,
    /// The cycles that would be left if no instruction waited for another.
    pub busy: f32,
    /// The loads and stores that come of too few registers, times their frequencies.
    pub spills: f32,
    /// In instructions.
    pub size: f32,
    /// The place of the instruction that takes the most.
    pub dearest: Location,
    /// Some loop walks down columns of memory.
    pub leaps: bool,
    /// Some loop has more variables than there are registers.
    pub spills_variables: bool,
}

/// Instructions of each kind, times their frequencies.
#[derive(Clone, Copy, Default)]
struct Work {
    all: f32,
    vector: f32,
    loads: f32,
    stores: f32,
    /// In cycles, as is the next.
    memory: f32,
    calls: f32,
}

/// `function` has its frequencies. `call` gives the cycles of a callee.
pub fn cost(function: &Function, machine: &Machine, call: &dyn Fn(FuncId) -> f32) -> Cost {
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg, &Dominators::of(&cfg));
    let mut places: FxHashMap<Option<LoopId>, (Vec<Block>, Work)> = FxHashMap::default();
    let (mut cost, mut dearest) = (Cost::default(), 0.0);
    let mut prices = function.insts.table(Price { instructions: 0.0, latency: 0.0 });
    // The loop in which each value changes. Outside loops, that is from chunk to chunk.
    let mut changes_in = function.values.table(None);
    for &block in &cfg.order {
        let (place, BlockData { params, frequency, is_cold, .. }) = (loops.innermost[block], &function.blocks[block]);
        let (blocks, work) = places.entry(place).or_default();
        blocks.extend((!is_cold).then_some(block));
        params.iter().filter(|_| block != Function::ENTRY).for_each(|&param| changes_in[param] = Some(place));
        work.all += frequency * function.successors(block).count().saturating_sub(1) as f32;
        for &inst in &function.blocks[block].insts {
            let instruction @ Instruction { op, args, results, location } = &function.insts[inst];
            let is_invariant = match op {
                Op::Query(query, _) => !matches!(query, Query::LocalId | Query::GlobalId),
                _ if op.is_pure() => args.iter().all(|&arg| changes_in[arg] != Some(place)),
                _ => edit::argument_offset(function, instruction).is_some(),
            };
            let price = price(function, machine, instruction);
            cost.size += if *is_cold { COLD_SIZE } else { 1.0 };
            if is_invariant {
                work.all += frequency * HOISTED * price.instructions;
                continue;
            }
            results.iter().for_each(|&result| changes_in[result] = Some(place));
            prices[inst] = price;
            let (share, accesses) = (frequency * price.instructions, frequency * accesses(function, instruction));
            work.all += share;
            match op {
                Op::Call(callee) => work.calls += frequency * call(*callee),
                _ if op.reads().is_some() => work.loads += accesses,
                _ if op.writes().is_some() => {
                    work.stores += accesses * if price.instructions > 8.0 { 4.0 } else { 1.0 }
                }
                _ if args.iter().chain(results).any(|&value| pressure::is_in_vector_register(function.ty(value))) => {
                    work.vector += share
                }
                _ => {}
            }
            if share > dearest && location.line > 0 {
                (dearest, cost.dearest) = (share, *location);
            }
        }
    }
    let streams = loop_streams(function, &cfg, &loops, machine.pointer_bytes, FAR);
    for stream in streams.into_iter().filter(|_| machine.cache_line > 0) {
        let cycles = LEAP + LINE * stream.bytes.div_ceil(machine.cache_line) as f32;
        places.entry(Some(stream.id)).or_default().1.memory += cycles * function.blocks[stream.first.1].frequency;
        cost.leaps = true;
    }
    let core = machine.core;
    for (place, (blocks, mut work)) in places {
        let spills = pressure::spills(function, machine, &blocks, &|value| changes_in[value] == Some(place));
        cost.spills += spills.loads + spills.stores;
        (work.all, work.loads, work.stores) = (
            work.all + UNFOLDED * spills.loads + spills.stores,
            work.loads + spills.loads,
            work.stores + spills.stores,
        );
        let bounds = [
            work.all / core.instructions,
            work.vector / core.vector_instructions,
            work.loads / core.loads,
            work.stores / core.stores,
        ];
        let mut throughput = bounds.into_iter().fold(work.memory, f32::max);
        let turns = place.map_or(1.0, |id| function.blocks[loops.all[id].header].frequency).max(f32::MIN_POSITIVE);
        let (longest, mut recurrence) = chains(function, &blocks, place.map(|id| loops.all[id].header), turns, &prices);
        if let Some(variables) =
            place.and_then(|id| pressure::spilled_variables(function, machine, loops.all[id].header))
        {
            (recurrence, cost.spills_variables) = (recurrence + RELOAD, true);
            throughput += turns * SPILLING * variables as f32;
        }
        // The next turn or chunk starts as soon as the window reaches it.
        let overlapped = longest * work.all / (work.all + core.window * turns).max(f32::MIN_POSITIVE);
        let latency = turns * overlapped.max(recurrence);
        cost.busy += throughput + work.calls;
        // Two bounds that are near each other are never both met.
        cost.cycles += (throughput.powi(3) + latency.powi(3)).cbrt() + work.calls;
    }
    cost
}

fn accesses(function: &Function, Instruction { op, args, .. }: &Instruction) -> f32 {
    if matches!(op, Op::Gather(..) | Op::Scatter(..)) { function.ty(args[args.len() - 1]).lanes() as f32 } else { 1.0 }
}

fn price(function: &Function, machine: &Machine, instruction: &Instruction) -> Price {
    const FREE: Price = Price { instructions: 0.0, latency: 0.0 };
    const SIMPLE: Price = Price { instructions: 1.0, latency: 1.0 };
    let Instruction { op, args, results, .. } = instruction;
    let types: smallvec::SmallVec<[Type; 4]> = args.iter().take(4).map(|&arg| function.ty(arg)).collect();
    let price = machine.price(*op, &types, results.first().map(|&result| function.ty(result))).unwrap_or(SIMPLE);
    let is_loaded = |value: Value| function.producer(value).is_some_and(|producer| matches!(producer.op, Op::Load(_)));
    let times = |count: f32| Price { instructions: price.instructions * count, ..price };
    match *op {
        Op::Vector(VectorOp::Concat) => {
            times(args[1..].iter().filter(|&&arg| function.as_const(arg).is_none()).count() as f32)
        }
        Op::Vector(VectorOp::Splat) if is_loaded(args[0]) => FREE,
        Op::Vector(VectorOp::Slice { first: 0, .. }) | Op::Opaque => FREE,
        Op::Vector(VectorOp::Slice { .. }) if !function.ty(results[0]).is_vector() => times(2.0),
        Op::Gather(..) | Op::Scatter(..) => times(accesses(function, instruction)),
        Op::Atomic(_, AddressSpace::Local | AddressSpace::Private) => Price { instructions: 4.0, latency: 5.0 },
        // A product with the reciprocal.
        Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem, _)
            if function.as_const(args[1]).is_some() =>
        {
            Price { instructions: 5.0, latency: 7.0 }
        }
        _ => price,
    }
}

/// The loads of a loop that read what its last turn stored, as `row[j - 1]` does after `row[j]`, each with that store.
/// The stores are in it too.
fn neighbours(function: &Function, blocks: &[Block], header: Option<Block>) -> FxHashMap<Inst, Inst> {
    const MOST_STORES: usize = 32;
    let insts = || blocks.iter().flat_map(|&block| &function.blocks[block].insts).copied();
    let place = |inst: Inst| Linear::of(function, function.insts[inst].args[0], Extensions::Speculate);
    let is_store = |&inst: &Inst| matches!(function.insts[inst].op, Op::Store(_) | Op::MaskedStore(_));
    let Some(header) = header else { return FxHashMap::default() };
    let stores: Vec<(Inst, Linear)> =
        insts().filter(is_store).take(MOST_STORES).map(|inst| (inst, place(inst))).collect();
    let is_load =
        |&inst: &Inst| !stores.is_empty() && matches!(function.insts[inst].op, Op::Load(_) | Op::MaskedLoad(_));
    let mut found = FxHashMap::default();
    for (load, Linear { terms, offset, .. }) in insts().filter(is_load).map(|inst| (inst, place(inst))) {
        let Some(counter) = terms.iter().find(|term| function.def(term.value) == Def::Param(header)) else { continue };
        let is_next =
            |(_, store): &&(Inst, Linear)| store.terms == terms && store.offset.wrapping_sub(offset) == counter.factor;
        found.extend(stores.iter().find(is_next).into_iter().flat_map(|&(store, _)| [(load, store), (store, store)]));
    }
    found
}

/// The longest chain in one turn, and the cycles from one turn's start to the next's. A block that runs in only some
/// turns counts for as much.
fn chains(
    function: &Function,
    blocks: &[Block],
    header: Option<Block>,
    turns: f32,
    prices: &Table<Inst, Price>,
) -> (f32, f32) {
    let mut ready: FxHashMap<Value, f32> = FxHashMap::default();
    let mut ends = [0.0f32; 3];
    let (neighbours, mut stored) = (neighbours(function, blocks, header), FxHashMap::default());
    for end in ends.iter_mut().take(if header.is_some() { 3 } else { 1 }) {
        for &block in blocks {
            let share = (function.blocks[block].frequency / turns).min(1.0);
            for &inst in &function.blocks[block].insts {
                let Instruction { op, args, results, .. } = &function.insts[inst];
                let mut done = args.iter().filter_map(|arg| ready.get(arg)).copied().fold(0.0, f32::max);
                match neighbours.get(&inst) {
                    Some(&store) if op.reads().is_some() => done = done.max(stored.get(&store).copied().unwrap_or(0.0)),
                    Some(_) => _ = stored.insert(inst, done + FORWARDING),
                    None => {}
                }
                done += share * prices[inst].latency;
                // Lanes that go through memory, one by one or to a stack of their own, are soon read from there.
                match *op {
                    Op::Store(_)
                        if matches!(function.def(args[0]), Def::Slot(_)) && function.ty(args[1]).is_vector() =>
                    {
                        ready.insert(args[0], done + share * RELOAD);
                    }
                    Op::Scatter(access, _) if access.space == AddressSpace::Private => {
                        ready.insert(args[0], done + share * RELOAD);
                    }
                    _ => {}
                }
                ready.extend(results.iter().map(|&result| (result, done)));
                *end = end.max(done);
            }
            for edge in function.blocks[block].terminator.edges() {
                let passed: Vec<f32> = edge.args.iter().map(|arg| ready.get(arg).copied().unwrap_or(0.0)).collect();
                for (&param, time) in function.blocks[edge.target].params.iter().zip(passed) {
                    ready.entry(param).and_modify(|earlier| *earlier = earlier.max(time)).or_insert(time);
                }
            }
        }
    }
    (ends[0], (ends[2] - ends[1]).max(0.0))
}
