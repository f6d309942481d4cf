//! What a version of a region would cost, in instructions, with each loop counted as [`TURNS`] turns.

use crate::access::strides_far;
use crate::shapes::Lanes;
use crate::speculate::Assumption;
use crate::version::{Analysis, Context, Version};
use crate::{HammockId, Pattern, Structure, edit};
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub const TURNS: f64 = 16.0;
/// How often the code under a branch runs.
const TAKEN: f64 = 0.6;
/// One work-item at a time fetches a whole cache line for each element of a leaping access.
const MISS: f64 = 12.0;
/// The instructions that could have run while a load from the cache is awaited.
const LOAD_LATENCY: f64 = 12.0;

#[derive(Default)]
pub struct Estimate {
    /// For one work-item at a time.
    pub scalar: f64,
    /// A work-item's share of running in lanes.
    pub vector: f64,
    /// What it loses where each lane touches a cache line of its own, outside loops.
    pub misses: f64,
    /// The instruction that costs the lanes most.
    pub dearest: (f64, Location),
    pub loads: f64,
    /// The vector loads that are the same for every row.
    pub shared_loads: f64,
    /// The statements that each further vector adds.
    pub statements: usize,
    /// The most vector registers that the hottest code needs at once.
    pub pressure: usize,
    /// The hottest code is mostly floating-point arithmetic, whose latency is worth some spills to hide.
    pub is_float: bool,
    /// How many instructions of the hottest code could start in a cycle, if only their operands held them back.
    pub parallelism: f64,
    /// The hottest code is mostly 64 bits wide, so each vector is two registers already.
    pub is_wide: bool,
    /// How many vectors share a register in much of the hottest code.
    pub sharing: u32,
    pub has_loops: bool,
    pub has_scattered_loop: bool,
    pub transposes: bool,
    /// The arrays of records in global memory that are read side by side, and the size of the largest record.
    pub streams: (usize, u32),
    /// Outside loops, lanes reach far apart in global memory, where the next row is likely to continue.
    pub walks_columns: bool,
    /// An access is contiguous down the rows.
    pub crosses_rows: bool,
    /// Lanes leave a loop as their data says, so each further one makes the others wait longer.
    pub has_ragged_loop: bool,
    /// More lanes than this would break an assumption in every chunk.
    pub most_lanes: u32,
    /// Fewer lanes than this would use too little of the memory that a loop leaps to.
    pub fewest_lanes: u32,
}

/// The instructions of one loop, or of none, that differ between work-items.
#[derive(Clone, Copy, Default)]
struct Heat {
    all: f64,
    float: f64,
    wide: f64,
    /// In lanes of at most 16 bits, and of 8.
    narrow: [f64; 2],
}

impl Estimate {
    pub fn of(version: &Version, context: &Context) -> Self {
        let mut estimate = Self { most_lanes: u32::MAX, ..Self::default() };
        let Some(analysis) = &version.analysis else { return estimate };
        let mut heat: FxHashMap<Option<LoopId>, Heat> = FxHashMap::default();
        for &block in &analysis.structure.cfg.order {
            estimate.add_block(
                version,
                analysis,
                block,
                heat.entry(analysis.structure.loops.innermost[block]).or_default(),
                context,
            );
        }
        let hottest = heat.into_iter().max_by(|a, b| a.1.all.total_cmp(&b.1.all).then(a.0.cmp(&b.0)));
        let (place, heat) = hottest.unwrap_or_default();
        estimate.streams = (analysis.bursting.len(), analysis.bursting.values().copied().max().unwrap_or(0));
        estimate.is_wide = heat.wide * 2.0 > heat.all;
        estimate.sharing = 1 << heat.narrow.iter().filter(|&&narrow| narrow * 4.0 > heat.all).count();
        estimate.is_float = heat.float * 4.0 > heat.all;
        estimate.has_loops = place.is_some();
        estimate.parallelism = parallelism(&version.function, analysis, place);
        estimate.pressure = pressure(&version.function, analysis, place, context.pointer_bytes);
        estimate
    }

    fn add_block(&mut self, version: &Version, analysis: &Analysis, block: Block, heat: &mut Heat, context: &Context) {
        let (function, width) = (&version.function, f64::from(version.geometry.width));
        let Analysis { structure, shapes, divergent, .. } = analysis;
        let is_masked = structure.around(block).any(|id| divergent[id] && structure.hammocks[id].entry != block);
        // Lanes wait for the slowest of them, and a branch that some lanes skip is taken all the same. Branches on
        // ids part few chunks, though.
        let parts_by_data = |&member: &Block| parts_unevenly(function, analysis, member);
        let is_ragged = structure.around(block).any(|id| {
            let hammock = &structure.hammocks[id];
            divergent[id]
                && hammock.entry != block
                && hammock.members.iter().filter(|&&member| structure.owner[member] == id).any(parts_by_data)
        });
        let is_choice = |&id: &HammockId| {
            let entry = structure.hammocks[id].entry;
            entry != block && function.successors(entry).count() > 1
        };
        let choices = structure.around(block).filter(is_choice).take(8).count();
        let weight = TURNS.powi(structure.loops.around(block).take(4).count() as i32) * TAKEN.powi(choices as i32);
        let waste = if is_ragged { 1.6 } else { 1.0 };
        self.has_ragged_loop |= structure.loops.innermost[block].is_some_and(|id| {
            let owner = structure.owner[structure.preheader(id)];
            divergent[owner] && structure.owner[block] == owner && parts_unevenly(function, analysis, block)
        });
        self.scalar += weight;
        self.vector += weight * waste * if is_masked { 3.0 } else { 1.0 } / width;
        for &inst in &function.blocks[block].insts {
            let instruction = &function.insts[inst];
            let is_vector =
                instruction.args.iter().chain(&instruction.results).any(|&value| shapes[value].lanes == Lanes::Varying);
            let pattern = analysis.patterns.get(&inst);
            let (scalar, per_lane) = match pattern {
                Some(Pattern::Scattered(Some(gather)))
                    if let Some(registers) = gather.table_registers(version.geometry.width) =>
                {
                    (1.0, Some(f64::from(2 + 2 * registers) / width))
                }
                _ if analysis.across_rows.contains_key(&inst) => (1.0, Some(0.5)),
                Some(&Pattern::Spaced { step, .. }) => {
                    let is_whole = !is_masked && (step == -1 || width == 16.0 || !instruction.results.is_empty());
                    (1.0, Some(if is_whole { 2.0 * step.abs() as f64 / width } else { 2.0 }))
                }
                _ => prices(version, instruction, pattern, [is_vector, is_masked, is_ragged], context),
            };
            self.crosses_rows |= analysis.across_rows.contains_key(&inst);
            let weight = weight * f64::from(components(analysis, instruction));
            let lanes = weight * waste * per_lane.unwrap_or(scalar / width);
            self.scalar += weight * scalar;
            self.vector += lanes;
            if lanes > self.dearest.0 {
                self.dearest = (lanes, instruction.location);
            }
            let result = instruction.results.first().map(|&value| (function.ty(value), shapes[value]));
            let is_repeated = (is_vector
                || result.is_some_and(|(ty, shape)| shape.per_row && (ty.is_float() || version.geometry.width == 1)))
                && !matches!(result, Some((Type::Ptr, _)));
            let is_scattered = matches!(pattern, Some(Pattern::Scattered(_)));
            if is_scattered && chases_itself(function, structure, block, instruction) {
                self.scalar += weight * LOAD_LATENCY;
            }
            let is_by_lane = is_scattered
                || matches!(pattern, Some(Pattern::Spaced { step: 2.., .. }))
                || instruction.results.len() > 1
                || (pattern.is_some() && instruction.args.len() > 2);
            self.transposes |= pattern.is_some() && instruction.results.len() + instruction.args.len() > 2;
            self.statements += if is_by_lane {
                2 * version.geometry.width as usize
            } else {
                usize::from(is_repeated) * components(analysis, instruction) as usize
            };
            if let (true, Op::Load(access) | Op::Store(access)) = (is_scattered, instruction.op) {
                let (address, in_loop) = (shapes[instruction.args[0]], structure.loops.innermost[block].is_some());
                self.has_scattered_loop |= in_loop;
                if crate::prefetch::is_far(access) && !in_loop && strides_far(function, shapes, instruction.args[0], 8)
                {
                    self.walks_columns |= address.per_row;
                    self.misses += weight * MISS;
                }
            }
            if is_repeated {
                heat.all += weight;
                let bits = instruction
                    .results
                    .first()
                    .and_then(|value| analysis.narrows.get(value))
                    .map_or(32, |narrow| narrow.bits);
                let bits = (bits << components(analysis, instruction).trailing_zeros()).min(32);
                heat.narrow.iter_mut().take((32 / bits).ilog2() as usize).for_each(|narrow| *narrow += weight);
                heat.wide += if matches!(result, Some((Type::I64 | Type::F64, _))) { weight } else { 0.0 };
                heat.float +=
                    if instruction.op.is_pure() && result.is_some_and(|(ty, _)| ty.is_float()) { weight } else { 0.0 };
            }
            if let (Op::Load(_), false) = (instruction.op, instruction.args.iter().all(|&arg| shapes[arg].is_shared()))
            {
                let address = shapes[instruction.args[0]];
                self.loads += weight;
                self.shared_loads += if address.per_row { 0.0 } else { weight };
            }
            if let (Some((ty, _)), true) = (result, analysis.leaping.contains_key(&inst)) {
                const BYTES_PER_LEAP: u32 = 256;
                self.scalar += weight * MISS;
                self.fewest_lanes = self.fewest_lanes.max(
                    BYTES_PER_LEAP
                        / (ty.bytes(8) * instruction.results.len() as u32 * components(analysis, instruction)),
                );
            }
            if let Some(Assumption::OneQuotient { divisor }) = analysis.assumptions.get(&inst) {
                let divisor = divisor.or(function.as_const(instruction.args[1])).unwrap_or(u64::MAX);
                self.most_lanes = self.most_lanes.min(divisor.try_into().unwrap_or(u32::MAX));
            }
        }
    }
}

/// How many of the source's instructions this one stands for.
fn components(analysis: &Analysis, instruction: &Instruction) -> u32 {
    let mut values = instruction.results.iter().chain(&instruction.args);
    values.find_map(|value| analysis.components.get(value)).copied().unwrap_or(1)
}

/// Whether a load's address follows from what it loaded in the last turn, as in a walk down a tree. One work-item at a
/// time then has nothing else to do while it waits.
fn chases_itself(function: &Function, structure: &Structure, block: Block, load: &Instruction) -> bool {
    const MOST_STEPS: usize = 48;
    let (Some(id), Some(&loaded)) = (structure.loops.innermost[block], load.results.first()) else { return false };
    let mut sources = vec![load.args[0]];
    for next in 0..MOST_STEPS {
        let Some(&value) = sources.get(next) else { break };
        let found: Vec<Value> = match function.def(value) {
            Def::Inst(inst) => function.insts[inst].args.to_vec(),
            Def::Param(home) if structure.loops.contains(id, home) => {
                let index = function.blocks[home].params.iter().position(|&param| param == value).unwrap_or(0);
                let within =
                    structure.cfg.predecessors[home].iter().filter(|&&from| structure.loops.contains(id, from));
                let edges = within.flat_map(|&from| function.blocks[from].terminator.edges());
                edges.filter(|edge| edge.target == home).map(|edge| edge.args[index]).collect()
            }
            _ => Vec::new(),
        };
        if found.contains(&loaded) {
            return true;
        }
        for source in found {
            if function.as_const(source).is_none() && !sources.contains(&source) {
                sources.push(source);
            }
        }
    }
    false
}

/// Whether the block's branch diverges on anything but a comparison of ids.
fn parts_unevenly(function: &Function, analysis: &Analysis, block: Block) -> bool {
    let mut conditions = function.blocks[block].terminator.operands().to_vec();
    let mut budget = 32;
    while let Some(value) = conditions.pop() {
        budget -= 1;
        match function.producer(value) {
            _ if analysis.shapes[value].lanes != Lanes::Varying => {}
            Some(producer) if budget > 0 && producer.op.is_pure() && !function.ty(value).is_float() => {
                conditions.extend(&producer.args)
            }
            _ => return true,
        }
    }
    false
}

/// What an instruction costs alone, and what it costs each lane if it is not one vector instruction.
fn prices(
    version: &Version,
    instruction: &Instruction,
    pattern: Option<&Pattern>,
    [is_vector, is_masked, is_ragged]: [bool; 3],
    context: &Context,
) -> (f64, Option<f64>) {
    let is_wide =
        instruction.results.iter().any(|&result| version.function.ty(result).bytes(context.pointer_bytes) == 8);
    let members = instruction.results.len().max(instruction.args.len().saturating_sub(1)) as f64;
    match instruction.op {
        Op::PtrAdd | Op::Convert(Conversion::SExt | Conversion::ZExt | Conversion::Narrow | Conversion::Bitcast) => {
            (0.25, None)
        }
        // One work-item at a time, gcc joins the neighbours too.
        Op::Load(_) | Op::Store(_) if members > 1.0 => {
            (members / 2.0, Some(if is_ragged { 5.0 } else { members / 2.0 }))
        }
        Op::Load(_) | Op::Store(_) if matches!(pattern, Some(Pattern::Scattered(_))) => {
            (1.0, Some(if is_ragged { 4.0 } else { 2.0 }))
        }
        Op::Call(callee) => {
            // Built-ins keep out of line what hardly ever runs.
            let size =
                if context.pure_functions[callee] && is_masked { 0.0 } else { context.function_sizes[callee] as f64 };
            (size, Some(size * 1.1))
        }

        Op::Atomic(_, AddressSpace::Local) => (2.0, Some(3.0)),
        Op::Atomic(..) | Op::Copy { .. } | Op::Fill(_) => (20.0, Some(21.0)),
        Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem, _) => {
            (10.0, (is_vector && is_wide).then_some(if version.lacks_wide_form(instruction) { 12.0 } else { 3.0 }))
        }
        Op::Binary(BinaryOp::FDiv, _) | Op::Unary(UnaryOp::Sqrt) => (4.0, None),
        _ => (1.0, (is_vector && is_wide).then_some(2.0 / f64::from(context.target.lanes()))),
    }
}

fn parallelism(function: &Function, analysis: &Analysis, place: Option<LoopId>) -> f64 {
    let structure = &analysis.structure;
    let mut ready = function.values.table(0u32);
    let (mut count, mut longest) = (0, 1);
    let blocks = structure.cfg.order.iter().filter(|&&block| structure.loops.innermost[block] == place);
    for instruction in blocks.flat_map(|&block| function.block_insts(block)) {
        for &result in instruction.results.iter().filter(|&&result| analysis.shapes[result].lanes == Lanes::Varying) {
            let latency = match instruction.op {
                Op::Binary(BinaryOp::FDiv, _) | Op::Unary(UnaryOp::Sqrt) => 12,
                Op::Binary(BinaryOp::Mul | BinaryOp::UMulHi | BinaryOp::SMulHi, _) | Op::Load(_) => 6,
                Op::Binary(BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul, _) | Op::Fma | Op::MulAdd => 4,
                _ => 1,
            };
            ready[result] = latency + instruction.args.iter().map(|&arg| ready[arg]).max().unwrap_or(0);
            (count, longest) = (count + 1, longest.max(ready[result]));
        }
    }
    f64::from(count) / f64::from(longest)
}

/// Counts the values that a loop, or the code outside loops, defines itself; the others can be read from memory.
fn pressure(function: &Function, analysis: &Analysis, place: Option<LoopId>, pointer_bytes: u32) -> usize {
    let Analysis { structure, shapes, .. } = analysis;
    let blocks: Vec<Block> =
        structure.cfg.order.iter().copied().filter(|&block| structure.loops.innermost[block] == place).collect();
    let homes = edit::homes(function, &structure.cfg);
    let only_addresses = crate::access::only_addresses(function, &structure.cfg);
    let registers = |value: Value| {
        let is_own = homes[value].is_some_and(|home| structure.loops.innermost[home] == place);

        let counts = is_own
            && !(only_addresses[value] && function.ty(value).bytes(pointer_bytes) == 8)
            && shapes[value].lanes == Lanes::Varying;
        let each = function.ty(value).bytes(pointer_bytes).div_ceil(4) * analysis.components.get(&value).unwrap_or(&1);
        if counts { each as usize } else { 0 }
    };
    let mut live = FxHashSet::default();
    let (mut now, mut most, mut standing) = (0, 0, 0);
    for &block in blocks.iter().rev() {
        for value in function.blocks[block].terminator.uses().filter(|&value| live.insert(value)) {
            now += registers(value);
        }
        for &inst in function.blocks[block].insts.iter().rev() {
            let instruction = &function.insts[inst];
            most = most.max(now);
            standing += if structure.captures.contains_key(&inst) && analysis.diverges() {
                registers(instruction.results[0])
            } else {
                0
            };
            now -= instruction
                .results
                .iter()
                .filter(|value| live.remove(value))
                .map(|&value| registers(value))
                .sum::<usize>();
            now += instruction
                .args
                .iter()
                .filter(|&&value| live.insert(value))
                .map(|&value| registers(value))
                .sum::<usize>();
        }
        most = most.max(now);
        now -= function.blocks[block]
            .params
            .iter()
            .filter(|value| live.remove(value))
            .map(|&value| registers(value))
            .sum::<usize>();
    }
    most + standing + usize::from(analysis.diverges())
}
