//! From one work-item's code to a plan for running a whole work-group on one thread.
//!
//! The kernel is cut at its barriers into [`Region`]s. Each runs for all the work-items, a chunk at a time, and then
//! names the next. A region has up to two [`Version`]s: a fast one for whole chunks, which may assume that the lanes of
//! a chunk stay together and give up before its first side effect where they do not, and a careful one for the rest.
#![forbid(unsafe_code)]

mod access;
mod across;
mod canonical;
mod coalesce;
mod cost;
mod edit;
mod estimate;
mod explain;
mod induction;
mod linear;
mod live;
mod narrow;
mod packs;
mod prefetch;
mod private;
mod ranges;
mod regions;
mod reroll;
mod schedule;
mod shapes;

mod specialise;
mod speculate;
mod spin;
mod structure;
mod tuples;
mod unroll;
mod version;
mod watch;

pub use access::{Check, Gather, Pattern, Term};
pub use across::rows_per_piece;
pub use coalesce::Room;
pub use edit::argument_offset;
pub use narrow::{Narrow, exact_reading};
pub use packs::{Pack, Packs};
pub use prefetch::Progress;
pub use ranges::Ranges;
pub use shapes::{Lanes, Shape};

pub use speculate::Assumption;
pub use structure::{HammockId, Structure};
pub use version::{Analysis, Geometry, Version};

use epicl_abi::{CodegenOptions, Footprint, Target};
use epicl_ir::{FuncId, Module, Op, Query, Reach, Table, Type};

/// What the loops around a region hand to it, as the parameters of its entry block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The address of the kernel's own `local` variables.
    Local,
    /// The address of the arrays that have an element for each work-item of the group.
    ItemArea,
    /// The address of the private variables that last only for a chunk.
    LaneArea,
    /// The work-item's index in the item area.
    Item,
    /// The length of the item area's arrays.
    Items,
    /// The work-item's index in its chunk.
    Lane,
    /// The address for the number of the next region.
    NextRegion,
    /// A value that all work-items share across barriers.
    State(u32),
    /// The address for that value's successor.
    NextState(u32),
}

impl Input {
    /// Every region's first inputs.
    const COMMON: [Input; 7] =
        [Self::Local, Self::ItemArea, Self::LaneArea, Self::Item, Self::Items, Self::Lane, Self::NextRegion];

    fn ty(self, state: &[Type], pointer_bytes: u32) -> Type {
        match self {
            Self::Item | Self::Items | Self::Lane => Type::int(pointer_bytes),
            Self::State(index) => state[index as usize],
            _ => Type::Ptr,
        }
    }
}

pub struct Region {
    pub inputs: Vec<Input>,
    /// The regions that may follow; the number of regions stands for the end.
    pub successors: Vec<u32>,
    /// All work-items would do the same, so one does it.
    pub once: bool,
    pub first: Version,
    /// Runs what `first` leaves: partial chunks, and those that it gave up.
    pub rest: Option<Version>,
}

/// Bytes that grow as variables are given places in them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Area {
    pub bytes: u64,
    pub align: u32,
}

impl Area {
    fn place(&mut self, bytes: u64, align: u32) -> u64 {
        let offset = self.bytes.next_multiple_of(align.into());
        *self = Self { bytes: offset + bytes, align: self.align.max(align) };
        offset
    }
}

pub struct Plan {
    /// For the functions that the regions call, and the constants.
    pub module: Module,
    /// The functions whose results follow from their arguments, and that change nothing.
    pub pure_functions: Table<FuncId, bool>,
    pub regions: Vec<Region>,
    /// The types of the values that all work-items share across barriers.
    pub state: Vec<Type>,
    /// Where work-items may stop at different barriers: the item area's array of the `u32` regions that they wait at.
    pub waiting: Option<u64>,
    /// The size of the work-item loops, if it is known.
    pub extent: Option<[u32; 3]>,
    /// The work-item loops run over the linear local id, as dimension 0.
    pub linear: bool,
    pub local: Area,
    /// Of one work-item. An array at offset `n` of this starts `n * Input::Items` bytes into the item area.
    pub item_area: Area,
    pub lane_area: Area,
    /// Where in the lane area a thread adds up its atomic additions, if they may wait.
    pub sums: Option<u64>,
    pub footprint: Footprint,
    pub explanation: String,
}

/// On a CPU, the item area's arrays are longer than the group by this much and up to as much again, which keeps them
/// aligned and in different cache sets.
pub const ITEM_PADDING: u64 = 16;
/// The addresses that [`Plan::sums`] has room for.
pub const SUMS: u64 = 4096;
/// For spills and the red zone, beyond the variables that a function keeps in memory.
const FRAME_BYTES_PER_VALUE: u64 = 8;

/// `module` holds one kernel, isolated and optimised.
pub fn plan(mut module: Module, target: Target, options: &CodegenOptions) -> Result<Plan, String> {
    let entry = module.kernels[0].function;
    let group = specialise::for_work_group(&mut module, target, options)?;
    let mut function = module.functions[entry].clone();
    let callees = Reach::of(&module, [entry]);
    let context = version::Context::new(&module, target, options, &group);
    let split = regions::split(&mut function, &context);

    let mut lane_area = Area::default();
    let mut explanation = String::new();
    let count = split.regions.len();
    let regions: Vec<Region> = (split.regions.into_iter().enumerate())
        .map(|(index, code)| {
            let (region, reason) = cost::choose(code, split.waiting.is_some(), &context, &mut lane_area);
            explain::region(&mut explanation, &module, (index, count), &region, &reason);
            region
        })
        .collect();

    let sums = group.eased.may_defer_sums.then(|| lane_area.place(8 + 18 * SUMS, 8));

    let versions = || regions.iter().flat_map(|region| std::iter::once(&region.first).chain(&region.rest));
    let called = || callees.functions.iter().filter(|&&id| id != entry).map(|&id| &module.functions[id]);
    let frame = |function: &epicl_ir::Function, copies: u64| {
        let slots: u64 = function.slots.values().map(|slot| u64::from(slot.size) + u64::from(slot.align)).sum();
        slots + FRAME_BYTES_PER_VALUE * copies * function.insts.len() as u64
    };
    let stack_bytes = versions().map(|version| frame(&version.function, version.geometry.items().into())).sum::<u64>()
        + called().map(|function| frame(function, 1)).sum::<u64>();
    let functions = versions().map(|version| &version.function).chain(called());
    let uses_printf = functions.flat_map(|f| f.insts.values()).any(|inst| inst.op == Op::Query(Query::PrintfBuffer, 0));
    let padding = if target.is_cpu() { 2 * ITEM_PADDING * split.item_area.bytes } else { 0 };
    let slack = |area: Area| if area.bytes > 0 { u64::from(area.align) } else { 0 };
    let most =
        |dimension: usize| versions().map(|version| version.preferred_box(group.free)[dimension]).max().unwrap_or(1);
    let footprint = Footprint {
        local_bytes: group.local_bytes,
        scratch_fixed: padding + slack(split.item_area) + slack(lane_area) + lane_area.bytes,
        scratch_per_item: split.item_area.bytes,
        stack_bytes: stack_bytes + 1024,
        local_size: group.bound_size,
        free_grouping: group.free,
        preferred_multiple: most(0),
        preferred_rows: most(1),
        uses_printf,
        minds_overlap: group.eased.minds_overlap,
    };
    Ok(Plan {
        pure_functions: context.pure_functions,
        regions,
        state: split.state,
        waiting: split.waiting,
        extent: group.extent,
        linear: group.linear,
        local: group.local,
        item_area: split.item_area,
        lane_area,
        sums,
        footprint,
        explanation,
        module,
    })
}
