//! Chooses how many work-items of a region run at a time.

use crate::estimate::Estimate;
use crate::regions::Code;
use crate::specialise::is_lockstep;
use crate::version::{Analysis, Context, Geometry, Style, Version, vector_registers};
use crate::{Area, Input, Packs, Region, edit, spin, unroll};
use epicl_abi::Target;
use epicl_ir::*;

/// Above this many instructions a region stays scalar, since gcc's time grows faster on vectors.
const VECTOR_BUDGET: usize = 30_000;
/// Above this many a region has only one version.
const TWO_VERSION_BUDGET: usize = 4_000;
/// Interleaving stops where it would write more statements than this.
const INTERLEAVE_BUDGET: usize = 800;
/// Beyond this many statements, the chunks that the fast version leaves run one work-item at a time.
const MASKED_BUDGET: usize = 1_500;
/// The bytes of private variables that a chunk should keep in the cache, and that one work-item may have in lanes.
const PRIVATE_BUDGET: u64 = 32 << 10;
/// The hardware prefetches this many arrays at once best if it is asked for one line of each in turn.
const MANY_STREAMS: usize = 8;
const CACHE_LINE: u32 = 64;
/// Epiphany's code shares 32 KB with its data.
const EPIPHANY_INTERLEAVE_BUDGET: usize = 160;

/// Why a region runs as it does, and the place in the source that caused it.
pub struct Reason(pub &'static str, pub Location);

/// `waits` says that work-items may wait at different regions. `lane_area` grows to what the region needs.
pub fn choose(code: Code, waits: bool, context: &Context, lane_area: &mut Area) -> (Region, Reason) {
    let once = is_same_for_all(&code);
    let mut build = |code: &Code, geometry, style| {
        let (version, room) = context.version(code, geometry, style);
        *lane_area = Area { bytes: lane_area.bytes.max(room.bytes), align: lane_area.align.max(room.align) };
        version
    };
    let (first, rest, reason) = match if once { Err(Reason("", Location::default())) } else { widest(&code, context) } {
        Err(reason) => (build(&code, Geometry::SCALAR, Style::Whole), None, reason),
        Ok(Choice { geometry, rest, by_columns, unrolled }) => {
            let divides = |geometry: Geometry| {
                let fits = |extent: [u32; 3]| extent.iter().zip(geometry.steps()).all(|(size, step)| size % step == 0);
                !waits && context.group.extent.is_some_and(fits)
            };
            let careful = |geometry: Geometry| {
                if geometry.width == 1 || divides(geometry) { Style::Whole } else { Style::Masked }
            };
            let reason = Reason("", Location::default());
            if let Some(single) = rest {
                let first =
                    Version { by_columns, ..build(unrolled.as_ref().unwrap_or(&code), geometry, Style::Hopeful) };

                let suffices = divides(geometry) && !first.analysis.as_ref().is_some_and(Analysis::may_give_up);
                (first, (!suffices).then(|| build(&code, single, careful(single))), reason)
            } else {
                (build(&code, geometry, careful(geometry)), None, reason)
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
    /// For the chunks that are partial or given up. Without one, `geometry` has to serve them too.
    rest: Option<Geometry>,
    by_columns: bool,
    /// Takes the region's place in the fast version.
    unrolled: Option<Code>,
}

fn widest(code: &Code, context: &Context) -> Result<Choice, Reason> {
    let Context { target, options, group, .. } = *context;
    let function = &code.function;
    let nowhere = Location::default();
    let only = |geometry| Ok(Choice { geometry, rest: None, by_columns: false, unrolled: None });
    if edit::instructions(function).any(|instruction| is_lockstep(instruction.op)) {
        let width = group.sub_group_size.min(target.lanes());
        return only(Geometry { width, vectors: group.sub_group_size / width, ..Geometry::SCALAR });
    }
    let size = edit::instructions(function).count();
    let private_bytes: u64 = function.slots.values().map(|slot| u64::from(slot.size)).sum();
    let extent = group.extent.unwrap_or([u32::MAX; 3]);
    match () {
        _ if options.debug => return Err(Reason("it is built with -g", nowhere)),
        _ if options.width == Some(1) => return Err(Reason("the width is set to 1", nowhere)),
        _ if private_bytes > PRIVATE_BUDGET => return Err(Reason("its private variables are too large", nowhere)),
        _ if size > VECTOR_BUDGET => return Err(Reason("it is too large to vectorise in reasonable time", nowhere)),
        _ => {}
    }
    if let Some(location) = spin::loop_in(function, context) {
        return Err(Reason("a loop waits for an atomic or volatile value", location));
    }
    let too_narrow = Reason("the work-group is too narrow to fill a vector", nowhere);
    let dimensions = lane_dimensions(function, extent, size);
    if target == Target::Epiphany {
        let &dimension = dimensions.first().ok_or(too_narrow)?;
        let base = Geometry { dimension, row_dimension: dimension, ..Geometry::SCALAR };
        return interleave_scalars(code, context, base, extent[usize::from(dimension)]);
    }

    let trials = dimensions.iter().map(|&dimension| trial(code, context, dimension, extent));
    // Another dimension has to be clearly better, since less is known about its length.
    let better = |best: (Geometry, Estimate), other: (Geometry, Estimate)| {
        if other.1.vector + other.1.misses < 0.8 * (best.1.vector + best.1.misses) { other } else { best }
    };
    let (tried, mut estimate) = trials.reduce(better).ok_or(too_narrow)?;
    let unrolled = estimate.has_scattered_loop.then(|| unroll_rows(code, context, tried)).flatten();
    if let Some(unrolled) = &unrolled {
        let faster = Estimate::of(&context.version(unrolled, tried, Style::Hopeful).0, context);
        estimate = Estimate { scalar: estimate.scalar, vector: estimate.vector / 2.0, ..faster };
    }
    let saving = if estimate.transposes { Packs::of(function, target).saving } else { 0.0 };
    estimate.scalar *= 1.0 - saving;
    // Lanes cost gcc time, which a long region has to repay.
    let margin = if estimate.statements > 100 || saving > 0.5 { 1.3 } else { 1.0 };
    if options.width.is_none() && estimate.vector * margin > estimate.scalar {
        return Err(Reason("lanes would be slower, most of all here", estimate.dearest.1));
    }
    if let (MANY_STREAMS.., record) = estimate.streams
        && options.width.is_none()
        && size < estimate.streams.0 * record as usize * 5 / 4
    {
        let geometry = Geometry { width: CACHE_LINE / record, rows: 1, ..tried };
        return match geometry.width {
            4 => Ok(Choice { geometry, rest: Some(Geometry::SCALAR), by_columns: false, unrolled: None }),
            _ => Err(Reason("it streams through many arrays of large elements", estimate.dearest.1)),
        };
    }
    if size > TWO_VERSION_BUDGET || extent[usize::from(tried.dimension)] < tried.width {
        return only(Geometry { rows: 1, ..tried });
    }
    if let (Some(most), true, 0) = (options.longest_chunk, group.free, tried.dimension) {
        estimate.most_lanes = estimate.most_lanes.min(most);
    }
    let shares_rows = tried.rows > 1 && estimate.shared_loads * 4.0 >= estimate.loads.max(1.0);
    let cached = (PRIVATE_BUDGET / (private_bytes * u64::from(tried.width)).max(1)).max(1) as u32;
    let geometry = interleave(tried, &estimate, (shares_rows, cached), extent, target);
    let height = extent[usize::from(tried.row_dimension)];
    let crosses_rows = estimate.crosses_rows && estimate.statements * 4 <= INTERLEAVE_BUDGET && cached >= 4;
    let geometry = match crosses_rows && geometry.rows < 4 && (height == u32::MAX || height % 4 == 0) {
        true => Geometry { vectors: 1, rows: 4, ..geometry },
        false => geometry,
    };
    let keeps_together = || {
        context
            .version(unrolled.as_ref().unwrap_or(code), geometry, Style::Hopeful)
            .0
            .analysis
            .is_none_or(|analysis| !analysis.diverges())
    };
    let geometry = if geometry.rows == 1 || keeps_together() { geometry } else { Geometry { rows: 1, ..geometry } };
    // Masks cost gcc much time, so the odd chunks get lanes only where those gain much.
    let is_worth_masks = estimate.scalar > 3.0 * estimate.vector && estimate.statements < MASKED_BUDGET;
    let rest = Geometry { width: if is_worth_masks { geometry.width } else { 1 }, vectors: 1, rows: 1, ..geometry };
    let by_columns =
        (shares_rows && estimate.has_loops && geometry.rows > 1) || (tried.rows > 1 && estimate.walks_columns);
    Ok(Choice { geometry, rest: Some(rest), by_columns, unrolled })
}

fn unroll_rows(code: &Code, context: &Context, geometry: Geometry) -> Option<Code> {
    let mut function = code.function.clone();
    let analysis = context.survey(&mut function, &code.inputs, geometry);
    let mut function = unroll::row_loops(&function, &analysis, context.pointer_bytes)?;
    context.clean(&mut function);
    Some(Code { function, inputs: code.inputs.clone(), successors: Vec::new() })
}

fn uses_id(function: &Function, dimension: u8) -> bool {
    let is_id = |op| matches!(op, Op::Query(Query::LocalId | Query::GlobalId, d) if d == dimension);
    edit::instructions(function).any(|instruction| is_id(instruction.op))
}

/// The dimensions that lanes could run along. The item area is contiguous only along the first that is longer than 1.
fn lane_dimensions(function: &Function, extent: [u32; 3], size: usize) -> Vec<u8> {
    let item = edit::input(function, Input::Item);
    let uses_items = edit::instructions(function).any(|instruction| instruction.args.contains(&item));
    let is_first = |d: u8| extent[..usize::from(d)].iter().all(|&size| size == 1);
    let suits = |&d: &u8| extent[usize::from(d)] >= 3 && (is_first(d) || (!uses_items && uses_id(function, d)));
    (0..3).filter(suits).take(if size > TWO_VERSION_BUDGET { 1 } else { 3 }).collect()
}

/// One vector along `dimension`, in two rows if the rows stay together.
fn trial(code: &Code, context: &Context, dimension: u8, extent: [u32; 3]) -> (Geometry, Estimate) {
    let length = extent[usize::from(dimension)];
    let fitting = length.checked_next_power_of_two().unwrap_or(length);
    let width = 1 << context.options.width.unwrap_or(u32::MAX).min(fitting).clamp(4, context.target.lanes()).ilog2();
    let across = (0..3).find(|&d| d != dimension && extent[usize::from(d)] > 1 && uses_id(&code.function, d));
    let single =
        Geometry { dimension, width, row_dimension: across.unwrap_or((dimension + 1) % 3), ..Geometry::SCALAR };
    let build = |geometry| context.version(code, geometry, Style::Hopeful).0;
    let double = across.map(|_| build(Geometry { rows: 2, ..single }));
    let version = double
        .filter(|version| !version.analysis.as_ref().is_some_and(Analysis::diverges))
        .unwrap_or_else(|| build(single));
    (version.geometry, Estimate::of(&version, context))
}

/// As many vectors as the registers hold, to hide latency and to share loads between rows. `cached` is
/// how many vectors' private variables fit the cache.
fn interleave(
    tried: Geometry,
    estimate: &Estimate,
    (shares_rows, cached): (bool, u32),
    extent: [u32; 3],
    target: Target,
) -> Geometry {
    let (width, length) = (tried.width, extent[usize::from(tried.dimension)]);
    let registers = vector_registers(target);
    let room = if estimate.is_float { registers * 3 / 2 } else { registers };
    let fitting = (room / estimate.pressure.max(1)) as u32;
    let most = match () {
        _ if estimate.has_ragged_loop => 2 - u32::from(estimate.is_wide),
        _ if estimate.has_loops || shares_rows => 8,
        _ => 4,
    };
    // Without latency to hide, interleaving only saves the chunk's own few instructions.
    let budget =
        if estimate.has_loops || estimate.is_float || shares_rows { INTERLEAVE_BUDGET } else { INTERLEAVE_BUDGET / 4 };
    let affordable = (budget / estimate.statements.max(1)) as u32;
    // One long chain, such as a hash's, leaves most of the processor idle, which is worse than spills or a long build.
    let is_chain = estimate.has_loops && estimate.parallelism < 2.0 && estimate.pressure < 2 * registers;
    let copies = 1
        << fitting
            .max(estimate.fewest_lanes / width)
            .min(affordable)
            .max(1 + u32::from(is_chain))
            .min(most.min(cached))
            .ilog2();
    let sharing = estimate.sharing.max(1);
    let copies = (copies * sharing).min(1 << most.max(sharing).min(cached).ilog2());
    let dividing =
        |most: u32, extent: u32| if extent == u32::MAX { most } else { 1 << extent.trailing_zeros().min(most.ilog2()) };
    let height = extent[usize::from(tried.row_dimension)];
    let mut rows = if shares_rows {
        dividing((copies / sharing.max(2)).clamp((copies / sharing).clamp(1, 2), 4), height)
    } else {
        1
    };
    // The lanes of a row have a bit each in a 64-bit word.
    let longest = length.min(estimate.most_lanes).clamp(width, 64) / width;
    let mut vectors = (copies / rows).min(1 << longest.ilog2());
    if length != u32::MAX && length % width == 0 {
        vectors = dividing(vectors, length / width);
    }
    if tried.rows > 1 && (estimate.has_loops || shares_rows) {
        rows = dividing(copies / vectors, height);
    }
    Geometry { vectors, rows, ..tried }
}

/// Epiphany's FPU needs four independent operations in flight.
fn interleave_scalars(code: &Code, context: &Context, base: Geometry, length: u32) -> Result<Choice, Reason> {
    let nowhere = Location::default();
    let geometry = Geometry { rows: if length >= 4 { 4 } else { 2 }, ..base };
    let trial = context.version(code, geometry, Style::Hopeful).0;
    let estimate = Estimate::of(&trial, context);
    match () {
        _ if trial.analysis.as_ref().is_some_and(Analysis::diverges) => Err(Reason("its work-items diverge", nowhere)),
        _ if !(estimate.has_loops && estimate.is_float) => {
            Err(Reason("it has no floating-point loop to interleave", nowhere))
        }
        _ if estimate.statements > EPIPHANY_INTERLEAVE_BUDGET || !code.function.slots.is_empty() => {
            Err(Reason("interleaving would not fit the core's memory", nowhere))
        }
        _ => Ok(Choice { geometry, rest: Some(Geometry::SCALAR), by_columns: false, unrolled: None }),
    }
}
