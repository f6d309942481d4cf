//! One way to run a region: how many work-items at a time, and all that the emitter must know for that.

use crate::coalesce::{Coalescer, Room};
use crate::narrow::{self, Narrowing};
use crate::private::Copies;
use crate::regions::Code;
use crate::reroll::{Components, Reroller};
use crate::shapes::{Lanes, Question, Shape, Shapes};
use crate::specialise::Group;
use crate::speculate::{self, Assumption};
use crate::{
    Area, HammockId, Input, Narrow, Packs, Pattern, Ranges, Structure, access, canonical, edit, prefetch, schedule,
};
use epicl_abi::{CodegenOptions, Target};
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The work-items of a chunk: `vectors` of `width` lanes side by side along `dimension`, in `rows` rows. Interleaved
/// scalars are rows of one lane, along `dimension` itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub dimension: u8,
    pub width: u32,
    pub vectors: u32,
    pub row_dimension: u8,
    pub rows: u32,
}

impl Geometry {
    pub const SCALAR: Self = Self { dimension: 0, width: 1, vectors: 1, row_dimension: 1, rows: 1 };

    /// Of one row.
    pub fn lanes(self) -> u32 {
        self.width * self.vectors
    }

    pub fn items(self) -> u32 {
        self.lanes() * self.rows
    }

    /// A chunk's size in each dimension.
    pub fn steps(self) -> [u32; 3] {
        let mut steps = [1; 3];
        steps[usize::from(self.dimension)] *= self.lanes();
        steps[usize::from(self.row_dimension)] *= self.rows;
        steps
    }
}

pub struct Version {
    pub function: Function,
    pub geometry: Geometry,
    /// Some lanes of a chunk may have no work-item.
    pub masked: bool,
    /// Neighbouring rows read the same memory, so the chunks should go down a column before they move along.
    pub by_columns: bool,
    /// `None` for one work-item at a time.
    pub analysis: Option<Analysis>,
    /// Only for one work-item at a time.
    pub packs: Packs,
    /// Only for one work-item at a time: what to fetch ahead of, at the end of a block.
    pub segments: FxHashMap<Block, Vec<[access::Term; 2]>>,
}

impl Version {
    /// Whether this is a division or a high product of 64-bit integers that is best done one lane at a time.
    pub fn lacks_wide_form(&self, instruction: &Instruction) -> bool {
        use BinaryOp::*;
        let is_uniform =
            |value| self.analysis.as_ref().is_some_and(|analysis| analysis.shapes[value].lanes == Lanes::Uniform);
        let has_form = match instruction.op {
            Op::Binary(SDiv | UDiv | SRem | URem, _) => is_uniform(instruction.args[1]),
            Op::Binary(SMulHi | UMulHi, _) => true,
            _ => return false,
        };
        self.function.ty(instruction.results[0]) == Type::I64 && !(has_form && self.geometry.width >= 8)
    }

    /// A multiple of the chunk. Where the caller cuts the range as it likes, it gives the inner loop some length.
    pub(crate) fn preferred_box(&self, is_free: bool) -> [u32; 3] {
        const LONG_RUN: u32 = 512;
        const COLUMN_ROWS: u32 = 32;
        let Geometry { dimension, row_dimension, .. } = self.geometry;
        let mut size = self.geometry.steps();
        match (is_free, self.by_columns, dimension) {
            (true, true, _) => size[usize::from(row_dimension)] = COLUMN_ROWS,
            (true, false, 1) => size[1] = LONG_RUN,
            _ => {}
        }
        size
    }
}

pub struct Analysis {
    pub structure: Structure,
    pub shapes: Table<Value, Shape>,
    pub divergent: Table<HammockId, bool>,
    pub assumptions: FxHashMap<Inst, Assumption>,
    /// For each load and store.
    pub patterns: FxHashMap<Inst, Pattern>,
    /// The scattered accesses in which each row likely goes on where the last one ended, with the term that says so.
    pub across_rows: FxHashMap<Inst, access::Term>,
    /// The loads and stores before which the chunk may still be given up.
    pub may_give_up: FxHashSet<Inst>,
    /// The joined loads that are right only if their index has room, and give the chunk up otherwise.
    pub rooms: FxHashMap<Inst, Room>,
    /// The contiguous accesses that move far through global memory in each turn of a loop.
    pub leaping: FxHashMap<Inst, Option<prefetch::Progress>>,
    /// A load from each array of records in global memory, with the size of a record.
    pub bursting: FxHashMap<Inst, u32>,
    pub components: Components,
    pub ranges: Ranges,
    /// The values that would do with narrower lanes.
    pub narrows: FxHashMap<Value, Narrow>,
}

impl Analysis {
    pub fn may_give_up(&self) -> bool {
        !(self.assumptions.is_empty() && self.may_give_up.is_empty() && self.rooms.is_empty())
    }

    pub fn diverges(&self) -> bool {
        self.divergent.values().any(|&divergent| divergent)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Whole chunks, with assumptions.
    Hopeful,
    /// Whole chunks.
    Whole,
    Masked,
}

pub struct Context<'a> {
    pub target: Target,
    pub options: &'a CodegenOptions,
    pub group: &'a Group,
    pub pointer_bytes: u32,
    /// The functions whose results follow from their arguments, and that change nothing.
    pub pure_functions: Table<FuncId, bool>,
    /// The instructions of each function and of those that it calls.
    pub function_sizes: Table<FuncId, usize>,
    /// The functions that the device's support code supplies, or that use atomics, and their callers.
    pub synchronising_functions: Table<FuncId, bool>,
}

pub fn vector_registers(target: Target) -> usize {
    if matches!(target, Target::Avx512 | Target::Aarch64) { 32 } else { 16 }
}

/// Larger private variables leave the stack even in scalar code.
const STACK_VARIABLE_LIMIT: u32 = 16 << 10;

impl<'a> Context<'a> {
    pub fn new(module: &Module, target: Target, options: &'a CodegenOptions, group: &'a Group) -> Self {
        let functions = &module.functions;
        let mut pure: Table<FuncId, bool> = functions
            .values()
            .map(|function| !function.is_declaration() && !function.params.contains(&Type::Ptr))
            .collect();
        let mut synchronising: Table<FuncId, bool> = functions.values().map(Function::is_declaration).collect();
        let mut sizes = functions.table(0usize);
        // There is no recursion, so this settles after as many rounds as calls are deep.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (id, function) in functions.iter() {
                let ops =
                    || function.blocks.values().flat_map(|block| &block.insts).map(|&inst| function.insts[inst].op);
                let is_pure = ops().all(|op| match op {
                    Op::Load(access) => matches!(access.space, AddressSpace::Private | AddressSpace::Constant),
                    Op::Store(to) | Op::Fill(to) | Op::Copy { to, .. } => to.space == AddressSpace::Private,
                    Op::Call(callee) => pure[callee],
                    _ => op.is_pure(),
                });
                let synchronises = ops().any(|op| match op {
                    Op::Call(callee) => synchronising[callee],
                    _ => matches!(op, Op::Atomic(..) | Op::Load(Access { volatile: true, .. })),
                });
                let size = ops().map(|op| if let Op::Call(callee) = op { sizes[callee] } else { 1 }).sum::<usize>();
                let facts = (pure[id] && is_pure, synchronising[id] || synchronises, size.min(1 << 20));
                changed |= facts != (pure[id], synchronising[id], sizes[id]);
                (pure[id], synchronising[id], sizes[id]) = facts;
            }
        }
        Self {
            target,
            options,
            group,
            pointer_bytes: module.pointer_bytes,
            pure_functions: pure,
            function_sizes: sizes,
            synchronising_functions: synchronising,
        }
    }

    pub fn clean(&self, function: &mut Function) {
        if self.options.debug {
            epicl_passes::promote_slots(function, self.pointer_bytes);
        } else {
            epicl_passes::clean(function, self.pointer_bytes);
        }
        epicl_passes::compact(function);
    }

    /// Also gives the room that it needs in the lane area.
    pub fn version(&self, code: &Code, geometry: Geometry, style: Style) -> (Version, Area) {
        let mut function = code.function.clone();
        let mut area = Area::default();
        let is_scalar = geometry.items() == 1;
        let sizes: Table<Slot, u32> = function.slots.values().map(|slot| slot.size).collect();
        let [base, index] = [Input::LaneArea, Input::Lane].map(|input| edit::input(&function, input));
        let count = function.constant(Type::int(self.pointer_bytes), geometry.items().into());
        let moves = |slot: Slot, _: &_| !is_scalar || (sizes[slot] > STACK_VARIABLE_LIMIT && !self.options.debug);
        Copies { base, index, count }.relocate(&mut function, &moves, &mut area, self.pointer_bytes);
        if area.bytes > 0 {
            self.clean(&mut function);
            epicl_passes::make_reducible(&mut function);
        }
        let analysis =
            (!is_scalar).then(|| self.analyse(&mut function, &code.inputs, geometry, style, geometry.width > 1));
        let room = Area { bytes: area.bytes * u64::from(geometry.items()), align: area.align.max(4 * geometry.width) };
        let (packs, segments) = match is_scalar && !self.options.debug && self.target.is_cpu() {
            true => (Packs::of(&function, self.target), prefetch::segments(&function)),
            false => Default::default(),
        };
        let masked = style == Style::Masked;
        (Version { function, geometry, masked, by_columns: false, analysis, packs, segments }, room)
    }

    /// An analysis that leaves the function as ordinary IR.
    pub fn survey(&self, function: &mut Function, inputs: &[Input], geometry: Geometry) -> Analysis {
        self.analyse(function, inputs, geometry, Style::Hopeful, false)
    }

    fn analyse(
        &self,
        function: &mut Function,
        inputs: &[Input],
        geometry: Geometry,
        style: Style,
        joins: bool,
    ) -> Analysis {
        let Self { pointer_bytes, ref pure_functions, .. } = *self;
        let structure = canonical::structure(function);
        let ask = |function: &Function, may_assume: &dyn Fn(Inst) -> bool| {
            let geometry = Some(geometry);
            Question { function, structure: &structure, inputs, geometry, may_assume, pure_functions, pointer_bytes }
                .answer()
        };
        let mut allowed = FxHashSet::default();
        if style == Style::Hopeful {
            let wishes = ask(function, &|_| true);
            let mut doomed = speculate::doomed(function, &structure, &wishes.of);
            doomed.extend(
                self.group
                    .extent
                    .into_iter()
                    .flat_map(|extent| speculate::within_groups(function, &wishes, geometry, extent)),
            );
            let early = speculate::before_effects(function, &structure, pure_functions);
            let is_late = |inst| wishes.assumptions.contains_key(&inst) && !early.contains(&inst);
            speculate::hoist(function, &structure.cfg, &is_late);
            allowed = &speculate::before_effects(function, &structure, pure_functions) - &doomed;
        }
        let mut shapes = ask(function, &|inst| allowed.contains(&inst));
        let is_whole = joins && style != Style::Masked && !shapes.divergent.values().any(|&divergent| divergent);
        let reroller = Reroller { shapes: &shapes.of, pointer_bytes };
        let components = if is_whole { reroller.run(function) } else { Components::default() };
        let mut rooms = FxHashMap::default();
        for sizes in [[1, 2], [4, 8]].into_iter().filter(|_| joins) {
            let may_ask = &|inst| allowed.contains(&inst);
            let mut coalescer = Coalescer {
                shapes: &shapes.of,
                components: &components,
                sizes,
                may_ask,
                rooms: &mut rooms,
                pointer_bytes,
            };
            if structure.cfg.order.iter().filter(|&&block| coalescer.block(function, block)).count() > 0 {
                shapes = ask(function, &|inst| allowed.contains(&inst));
            }
        }
        let Shapes { of: mut shapes, divergent, assumptions } = shapes;
        let (order, narrows_lanes) = (&structure.cfg.order, joins && geometry.width >= 8);
        let mut ranges = Ranges::of(function, order);
        if narrows_lanes {
            narrow::regroup_sums(function, order, &mut shapes, &mut ranges);
        }
        let insts = structure.cfg.order.iter().flat_map(|&block| &function.blocks[block].insts);
        let patterns: FxHashMap<Inst, Pattern> = insts
            .filter_map(|&inst| {
                let pattern = access::classify(function, &shapes, &function.insts[inst], &components, pointer_bytes)?;
                Some((inst, pattern.with_reach(function, &ranges, &function.insts[inst])))
            })
            .collect();
        let across_rows = (patterns.iter())
            .filter(|(_, pattern)| joins && matches!(pattern, Pattern::Scattered(_)))
            .filter_map(|(&inst, _)| Some((inst, crate::across::row_step(function, &shapes, &function.insts[inst])?)))
            .filter(|(inst, _)| !components.contains_key(&crate::tuples::moved(&function.insts[*inst])))
            .collect();
        let rarely_fails = |inst: &Inst| match patterns.get(inst) {
            Some(Pattern::Contiguous { checks, .. }) => {
                !checks.is_empty() && checks.iter().all(|check| matches!(check, crate::Check::NoWrap { .. }))
            }
            _ => false,
        };
        allowed.retain(rarely_fails);
        let registers = vector_registers(self.target) / (geometry.vectors * geometry.rows) as usize;
        for &block in structure.cfg.order.iter().filter(|_| geometry.width > 1 && registers >= 8) {
            // What an assumption's result feeds may rely on its test, so that test keeps its place.
            let is_fixed = |inst| assumptions.contains_key(&inst);
            schedule::relieve(function, block, &shapes, &is_fixed, registers - 2);
        }
        let leaping = prefetch::leaping(function, &structure, &shapes, &patterns);
        let bursting = prefetch::bursting(function, &structure.cfg, &shapes, pointer_bytes);

        let narrowing = Narrowing { function, order, shapes: &shapes, ranges: &ranges, patterns: &patterns };
        let narrows = if narrows_lanes { narrowing.choose() } else { FxHashMap::default() };
        Analysis {
            structure,
            shapes,
            divergent,
            assumptions,
            patterns,
            across_rows,
            may_give_up: allowed,
            rooms,
            leaping,
            bursting,
            ranges,
            narrows,
            components,
        }
    }
}
