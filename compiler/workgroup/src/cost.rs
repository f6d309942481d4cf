//! Chooses how many work-items of a region run at a time.
//!
//! The estimates are in instructions, with each loop counted as [`TURNS`] turns.

use crate::regions::Code;
use crate::shapes::Lanes;
use crate::specialise::is_lockstep;
use crate::speculate::Assumption;
use crate::version::{Analysis, Context, Geometry, Style, Version};
use crate::{Area, Input, Pattern, Region, edit};
use epicl_abi::Target;
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

const TURNS: f64 = 16.0;
/// Above this many instructions a region stays scalar, since gcc's time grows faster on vectors.
const VECTOR_BUDGET: usize = 30_000;
/// Above this many a region has only one version.
const TWO_VERSION_BUDGET: usize = 2_500;
/// Interleaving stops where it would write more statements than this.
const INTERLEAVE_BUDGET: usize = 1_000;
/// Epiphany's code shares 32 KB with its data.
const EPIPHANY_INTERLEAVE_BUDGET: usize = 160;

/// Why a region runs as it does, and the place in the source that caused it.
pub struct Reason(pub &'static str, pub Location);

/// `waits` says that work-items may wait at different regions. `lane_area` grows to what the region needs.
pub fn choose(code: Code, waits: bool, context: &Context, lane_area: &mut Area) -> (Region, Reason) {
    let once = is_same_for_all(&code);
    let mut build = |geometry, style| {
        let (version, room) = context.version(&code, geometry, style);
        *lane_area = Area { bytes: lane_area.bytes.max(room.bytes), align: lane_area.align.max(room.align) };
        version
    };
    let (first, rest, reason) = match if once { Err(Reason("", Location::default())) } else { widest(&code, context) } {
        Err(reason) => (build(Geometry::SCALAR, Style::Whole), None, reason),
        Ok(Choice { geometry, one_version, by_columns }) => {
            let divides = |geometry: Geometry| {
                let fits = |extent: [u32; 3]| extent.iter().zip(geometry.steps()).all(|(size, step)| size % step == 0);
                !waits && context.group.extent.is_some_and(fits)
            };
            let careful = |geometry: Geometry| {
                if geometry.width == 1 || divides(geometry) { Style::Whole } else { Style::Masked }
            };
            let reason = Reason("", Location::default());
            if one_version {
                (build(geometry, careful(geometry)), None, reason)
            } else {
                let first = Version { by_columns, ..build(geometry, Style::Hopeful) };
                let is_sure = |analysis: &Analysis| analysis.assumptions.is_empty() && analysis.may_give_up.is_empty();
                let single = Geometry { vectors: 1, rows: 1, ..geometry };
                let suffices = divides(geometry) && first.analysis.as_ref().is_none_or(is_sure);
                (first, (!suffices).then(|| build(single, careful(single))), reason)
            }
        }
    };
    (Region { inputs: code.inputs, successors: code.successors, once, first, rest }, reason)
}

fn is_same_for_all(code: &Code) -> bool {
    let function = &code.function;
    let own = [Input::Item, Input::Lane].map(|input| edit::input(function, input));
    edit::instructions(function).all(|instruction| {
        let is_shared = match instruction.op {
            Op::Query(query, _) => !matches!(query, Query::LocalId | Query::GlobalId),
            Op::Load(access) | Op::Store(access) => !access.volatile,
            op => op.is_pure() || op == Op::Fence,
        };
        is_shared && !instruction.args.iter().any(|arg| own.contains(arg))
    })
}

struct Choice {
    geometry: Geometry,
    one_version: bool,
    by_columns: bool,
}

fn widest(code: &Code, context: &Context) -> Result<Choice, Reason> {
    let Context { target, options, group, .. } = *context;
    let function = &code.function;
    let nowhere = Location::default();
    let only = |geometry| Ok(Choice { geometry, one_version: true, by_columns: false });
    if edit::instructions(function).any(|instruction| is_lockstep(instruction.op)) {
        let width = group.sub_group_size.min(target.lanes());
        return only(Geometry { width, vectors: group.sub_group_size / width, ..Geometry::SCALAR });
    }
    let size = edit::instructions(function).count();
    let extent = group.extent.unwrap_or([u32::MAX; 3]);
    // Where dimension 0 is too short to fill a vector, a longer one takes its place.
    let dimension = (0..3).find(|&d| extent[d] >= 3 && extent[..d].iter().all(|&size| size == 1));
    match () {
        _ if options.debug => return Err(Reason("it is built with -g", nowhere)),
        _ if options.width == Some(1) => return Err(Reason("the width is set to 1", nowhere)),
        _ if size > VECTOR_BUDGET => return Err(Reason("it is too large to vectorise in reasonable time", nowhere)),
        _ => {}
    }
    let dimension = dimension.ok_or(Reason("the work-group is too narrow to fill a vector", nowhere))?;
    if let Some(location) = spin_loop(function, context) {
        return Err(Reason("a loop waits for an atomic or volatile value", location));
    }
    let length = extent[dimension];
    let base = Geometry { dimension: dimension as u8, row_dimension: (dimension as u8 + 1) % 3, ..Geometry::SCALAR };
    if target == Target::Epiphany {
        return interleave_scalars(code, context, Geometry { row_dimension: base.dimension, ..base }, length);
    }

    let fitting = length.checked_next_power_of_two().unwrap_or(length);
    let width = 1 << options.width.unwrap_or(u32::MAX).min(fitting).clamp(4, target.lanes()).ilog2();
    let row_extent = if dimension < 2 { extent[dimension + 1] } else { 1 };
    let has_rows = row_extent > 1 && edit::instructions(function).any(|instruction| {
        matches!(instruction.op, Op::Query(Query::LocalId | Query::GlobalId, d) if d == base.row_dimension)
    });
    let mut trial =
        context.version(code, Geometry { width, rows: if has_rows { 2 } else { 1 }, ..base }, Style::Hopeful).0;
    if has_rows && trial.analysis.as_ref().is_some_and(Analysis::diverges) {
        trial = context.version(code, Geometry { width, ..base }, Style::Hopeful).0;
    }
    let estimate = Estimate::of(&trial, context);
    if options.width.is_none() && estimate.vector > estimate.scalar {
        return Err(Reason("lanes would be slower, most of all here", estimate.dearest.1));
    }
    if size > TWO_VERSION_BUDGET || length < width {
        return only(Geometry { width, ..base });
    }

    let registers = if matches!(target, Target::Avx512 | Target::Aarch64) { 32 } else { 16 };
    let shares_rows = trial.geometry.rows > 1 && estimate.shared_loads * 4.0 >= estimate.loads.max(1.0);
    let most = if estimate.has_loops || shares_rows { 8 } else { 4 };
    let affordable = (registers / estimate.pressure.max(1)).min(INTERLEAVE_BUDGET / estimate.statements.max(1));
    let copies = 1 << (affordable as u32).max(estimate.fewest_vectors).clamp(1, most).ilog2();
    let longest = length.min(estimate.most_lanes).clamp(width, 64) / width;
    let dividing = |most: u32, extent: u32| match extent {
        u32::MAX => most,
        _ => 1 << extent.trailing_zeros().min(most.ilog2()),
    };
    let mut rows = if shares_rows { dividing((copies / 2).clamp(copies.min(2), 4), row_extent) } else { 1 };
    let mut vectors = (copies / rows).min(1 << longest.ilog2());
    if length != u32::MAX && length % width == 0 {
        vectors = dividing(vectors, length / width);
    }
    if trial.geometry.rows > 1 && estimate.has_loops {
        rows = dividing((copies / vectors).min(4), row_extent);
    }
    let geometry = Geometry { width, vectors, rows, ..base };
    let keeps_together =
        |geometry| context.version(code, geometry, Style::Hopeful).0.analysis.is_none_or(|a| !a.diverges());
    let geometry = if rows == 1 || keeps_together(geometry) { geometry } else { Geometry { rows: 1, ..geometry } };
    Ok(Choice { geometry, one_version: false, by_columns: shares_rows && estimate.has_loops && geometry.rows > 1 })
}

/// Epiphany's FPU needs four independent operations in flight.
fn interleave_scalars(code: &Code, context: &Context, base: Geometry, length: u32) -> Result<Choice, Reason> {
    let nowhere = Location::default();
    let geometry = Geometry { rows: if length >= 4 { 4 } else { 2 }, ..base };
    let trial = context.version(code, geometry, Style::Hopeful).0;
    let estimate = Estimate::of(&trial, context);
    match () {
        _ if trial.analysis.as_ref().is_some_and(Analysis::diverges) => Err(Reason("its work-items diverge", nowhere)),
        _ if !estimate.has_float_loop => Err(Reason("it has no floating-point loop to interleave", nowhere)),
        _ if estimate.statements > EPIPHANY_INTERLEAVE_BUDGET || !code.function.slots.is_empty() => {
            Err(Reason("interleaving would not fit the core's memory", nowhere))
        }
        _ => Ok(Choice { geometry, one_version: false, by_columns: false }),
    }
}

/// A branch in a loop that depends on what another work-item may change: a lane could wait there for its neighbour.
fn spin_loop(function: &Function, context: &Context) -> Option<Location> {
    let synchronises = |op: Op| match op {
        Op::Load(access) => access.volatile && access.space != AddressSpace::Private,
        Op::Call(callee) => context.synchronising_functions[callee],
        op => matches!(op, Op::Atomic(..)),
    };
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg, &Dominators::of(&cfg));
    loops.all.values().filter(|outer| outer.parent.is_none()).find_map(|outer| {
        let mut tainted = FxHashSet::default();
        let mut known = usize::MAX;
        while std::mem::replace(&mut known, tainted.len()) != tainted.len() {
            for &block in &outer.blocks {
                for instruction in function.block_insts(block) {
                    if synchronises(instruction.op) || instruction.args.iter().any(|arg| tainted.contains(arg)) {
                        tainted.extend(instruction.results.iter().copied());
                    }
                }
                for edge in function.blocks[block].terminator.edges() {
                    let passed = function.blocks[edge.target].params.iter().zip(&edge.args);
                    let reached: Vec<Value> =
                        passed.filter(|(_, arg)| tainted.contains(arg)).map(|(&param, _)| param).collect();
                    tainted.extend(reached);
                }
            }
        }
        let mut blocks = outer.blocks.iter().map(|&block| &function.blocks[block]);
        blocks.find(|block| block.terminator.operands().iter().any(|v| tainted.contains(v))).map(|block| block.location)
    })
}

#[derive(Default)]
struct Estimate {
    /// For one work-item at a time.
    scalar: f64,
    /// A work-item's share of running in lanes.
    vector: f64,
    dearest: (f64, Location),
    loads: f64,
    /// The vector loads that are the same for every row.
    shared_loads: f64,
    /// The statements that each further vector adds.
    statements: usize,
    /// The most vector registers that the hottest code needs at once.
    pressure: usize,
    has_loops: bool,
    has_float_loop: bool,
    /// More lanes than this would break an assumption in every chunk.
    most_lanes: u32,
    /// Fewer vectors than this would use only part of each cache line that a loop steps over.
    fewest_vectors: u32,
}

impl Estimate {
    fn of(version: &Version, context: &Context) -> Self {
        let mut estimate = Self { most_lanes: u32::MAX, ..Self::default() };
        let (function, Some(analysis)) = (&version.function, &version.analysis) else { return estimate };
        let Analysis { structure, shapes, .. } = analysis;
        let width = f64::from(version.geometry.width);
        let mut hottest = (0.0, None);
        let mut heat: FxHashMap<Option<LoopId>, f64> = FxHashMap::default();
        for &block in &structure.cfg.order {
            let is_masked = std::iter::successors(Some(structure.owner[block]), |&id| structure.hammocks[id].parent)
                .any(|id| analysis.divergent[id] && structure.hammocks[id].entry != block);
            let is_ragged = |id| analysis.divergent[structure.owner[structure.preheader(id)]];
            let in_loop = structure.loops.innermost[block].is_some();
            let weight = TURNS.powi(structure.loops.around(block).take(4).count() as i32);
            // Lanes wait for the slowest of them, and a branch that some lanes skip is taken all the same.
            let waste = if structure.loops.around(block).any(is_ragged) {
                1.5
            } else if is_masked {
                1.25
            } else {
                1.0
            };
            estimate.has_loops |= in_loop;
            estimate.scalar += weight;
            estimate.vector += weight * waste * if is_masked { 4.0 } else { 1.0 } / width;
            for &inst in &function.blocks[block].insts {
                let instruction = &function.insts[inst];
                let values = || instruction.args.iter().chain(&instruction.results);
                let is_vector = values().any(|&value| shapes[value].lanes == Lanes::Varying);
                let pattern = analysis.patterns.get(&inst);
                let (scalar, per_lane) = prices(function, instruction, pattern, is_vector, is_masked, context);
                let lanes = weight * waste * per_lane.unwrap_or(scalar / width);
                estimate.scalar += weight * scalar;
                estimate.vector += lanes;
                if lanes > estimate.dearest.0 {
                    estimate.dearest = (lanes, instruction.location);
                }
                let is_repeated = is_vector || instruction.results.iter().any(|&value| shapes[value].per_row);
                let is_address = instruction.results.first().is_some_and(|&value| function.ty(value) == Type::Ptr);
                estimate.statements += match pattern {
                    Some(Pattern::Scattered) => version.geometry.width as usize,
                    _ => usize::from(is_repeated && !is_address),
                };
                let total = heat.entry(structure.loops.innermost[block]).or_default();
                *total += if is_repeated { weight } else { 0.0 };
                if *total > hottest.0 {
                    hottest = (*total, structure.loops.innermost[block]);
                }
                estimate.has_float_loop |=
                    in_loop && is_repeated && instruction.results.iter().any(|&v| function.ty(v) == Type::F32);
                if let (Op::Load(access), Some(pattern)) = (instruction.op, pattern) {
                    estimate.note_load(
                        function,
                        analysis,
                        instruction,
                        (access, pattern),
                        (weight, version.geometry.width),
                    );
                }
                if let Some(Assumption::OneQuotient { divisor }) = analysis.assumptions.get(&inst) {
                    let divisor = divisor.or(function.as_const(instruction.args[1])).unwrap_or(u64::MAX);
                    estimate.most_lanes = estimate.most_lanes.min(divisor.try_into().unwrap_or(u32::MAX));
                }
            }
        }
        estimate.pressure = pressure(function, analysis, hottest.1, context.pointer_bytes);
        estimate
    }

    fn note_load(
        &mut self,
        function: &Function,
        analysis: &Analysis,
        load: &Instruction,
        (access, pattern): (Access, &Pattern),
        (weight, width): (f64, u32),
    ) {
        let shape = analysis.shapes[load.args[0]];
        if shape.is_shared() {
            return;
        }
        self.loads += weight;
        if shape.lanes != Lanes::Uniform && !shape.per_row {
            self.shared_loads += weight;
        }
        if weight > 1.0 && matches!(pattern, Pattern::Contiguous { .. }) && access.space == AddressSpace::Global {
            // One work-item at a time would fetch a whole line in each turn, for one element of it.
            const MISS: f64 = 12.0;
            self.scalar += weight * MISS;
            let bytes = function.ty(load.results[0]).bytes(8) * load.results.len() as u32;
            self.fewest_vectors = self.fewest_vectors.max((64 / (bytes * width)).min(if bytes < 4 { 8 } else { 1 }));
        }
    }
}

/// What an instruction costs alone, and what it costs each lane if it is not one vector instruction.
fn prices(
    function: &Function,
    instruction: &Instruction,
    pattern: Option<&Pattern>,
    is_vector: bool,
    is_masked: bool,
    context: &Context,
) -> (f64, Option<f64>) {
    let one_by_one = if is_masked { 4.0 } else { 2.0 };
    let is_wide = instruction.results.iter().any(|&result| function.ty(result).bytes(context.pointer_bytes) == 8);
    let members = instruction.results.len().max(instruction.args.len().saturating_sub(1)) as f64;
    match instruction.op {
        Op::PtrAdd | Op::Convert(Conversion::SExt | Conversion::ZExt | Conversion::Narrow | Conversion::Bitcast) => {
            (0.25, None)
        }
        Op::Load(_) | Op::Store(_) if pattern == Some(&Pattern::Scattered) => (members, Some(one_by_one)),
        Op::Load(_) | Op::Store(_) => (members, None),
        Op::Call(callee) => {
            // Built-ins keep out of line what hardly ever runs.
            let size =
                if context.pure_functions[callee] && is_masked { 0.0 } else { context.function_sizes[callee] as f64 };
            (size, Some(size * 1.1))
        }
        Op::Atomic(_, AddressSpace::Local) => (2.0, Some(3.0)),
        Op::Atomic(..) | Op::Copy { .. } | Op::Fill(_) => (20.0, Some(21.0)),
        Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem, _) => {
            (10.0, (is_vector && is_wide).then_some(12.0))
        }
        Op::Binary(BinaryOp::FDiv, _) | Op::Unary(UnaryOp::Sqrt) => (4.0, None),
        _ => (1.0, (is_vector && is_wide).then_some(2.0 / f64::from(context.target.lanes()))),
    }
}

/// Counts the values that a loop, or the code outside loops, defines itself; the others can be read from memory.
fn pressure(function: &Function, analysis: &Analysis, place: Option<LoopId>, pointer_bytes: u32) -> usize {
    let Analysis { structure, shapes, .. } = analysis;
    let blocks: Vec<Block> =
        structure.cfg.order.iter().copied().filter(|&block| structure.loops.innermost[block] == place).collect();
    let homes = edit::homes(function, &structure.cfg);
    let registers = |value: Value| {
        let is_own = homes[value].is_some_and(|home| structure.loops.innermost[home] == place);
        let is_address = function.ty(value) == Type::Ptr
            || function.producer(value).is_some_and(|p| p.op == Op::Convert(Conversion::SExt));
        let counts = is_own && !is_address && shapes[value].lanes == Lanes::Varying;
        if counts { function.ty(value).bytes(pointer_bytes).div_ceil(4) as usize } else { 0 }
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
