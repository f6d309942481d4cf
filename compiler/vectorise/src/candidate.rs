//! Takes one work-item's code through all stages, for one shape of chunk.

use crate::context::{Context, Note};
use crate::prepare::records::Records;
use crate::prepare::{components, frequency, lanes, unroll};
use crate::price::{self, Cost};
use crate::shape::{Allowed, Chunk, Shape, Shapes};
use crate::widen::{self, Source};
use epicl_ir::*;
use epicl_target::Machine;
use epicl_workgroup::{Geometry, Group};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// A pass over a widened function, and its name.
pub type Stage = (&'static str, fn(&mut Function, &Context));

pub trait Observer {
    /// `is_chosen` is false for the candidates that are only tried.
    fn after(&self, stage: &'static str, time: Duration, module: &Module, function: &Function, is_chosen: bool);
    /// Whether the chosen candidates should be made once more, for it to see.
    fn wants_chosen(&self) -> bool;
}

/// One way to run a function.
#[derive(Clone, Copy, PartialEq)]
pub struct Form {
    pub geometry: Geometry,
    /// It gets only whole chunks and may give one up. Otherwise it takes any.
    pub assumes: bool,
    pub unrolls: bool,
    pub packs: bool,
    /// One work-item runs at a time, with the turns of its inner loops in the lanes.
    pub has_inner_loops: bool,
}

impl Form {
    pub const SCALAR: Self =
        Self { geometry: Geometry::SCALAR, assumes: false, unrolls: false, packs: false, has_inner_loops: false };
}

#[derive(Clone)]
pub struct Candidate {
    pub form: Form,
    pub function: Function,
    pub cost: Cost,
    pub notes: BTreeSet<Note>,
    /// The share of chunks that it gives up, if it may give up any.
    pub failure_rate: Option<f32>,
    /// The branches that one work-item alone would mispredict.
    pub mispredictions: f32,
    /// A branch parts its lanes by their ids.
    pub has_edge: bool,
    pub can_unroll: bool,
    pub has_records: bool,
}

/// A callee, the lanes, which arguments are uniform, and whether there is a mask.
type VariantKey = (FuncId, u32, Vec<bool>, bool);

pub struct Vectoriser<'a> {
    pub(crate) module: RefCell<Module>,
    pub(crate) machine: Machine,
    pub(crate) group: &'a Group,
    pub(crate) summaries: Summaries,
    pub(crate) observer: &'a dyn Observer,
    pub(crate) is_chosen: Cell<bool>,
    stages: &'a [Stage],
    /// A variant is declared with vectors as long as the chunk, and defined with registers.
    variants: RefCell<FxHashMap<VariantKey, Option<FuncId>>>,
    definitions: RefCell<FxHashMap<FuncId, FuncId>>,
    cycles: RefCell<FxHashMap<FuncId, f32>>,
}

/// The bytes of private variables that the lanes of a chunk may have together, to stay near the core.
pub(crate) const PRIVATE_BUDGET: u64 = 128 << 10;
/// The cycles for a call itself, with the registers that it saves.
const CALL: f32 = 6.0;

impl<'a> Vectoriser<'a> {
    /// The stages end with legal code.
    pub fn new(
        module: Module,
        machine: Machine,
        group: &'a Group,
        stages: &'a [Stage],
        observer: &'a dyn Observer,
    ) -> Self {
        let (summaries, (variants, definitions, cycles)) = (Summaries::of(&module), Default::default());
        Self {
            module: module.into(),
            machine,
            group,
            summaries,
            observer,
            is_chosen: false.into(),
            stages,
            variants,
            definitions,
            cycles,
        }
    }

    /// With the vector variants of its functions.
    pub fn into_module(self) -> Module {
        self.module.into_inner()
    }

    pub(crate) fn observe<T>(
        &self,
        stage: &'static str,
        function: &mut Function,
        run: impl FnOnce(&mut Function) -> T,
    ) -> T {
        let start = Instant::now();
        let result = run(function);
        self.observer.after(stage, start.elapsed(), &self.module.borrow(), function, self.is_chosen.get());
        result
    }

    /// For a pass that only the winner goes through.
    pub(crate) fn observe_chosen(&self, stage: &'static str, function: &mut Function, run: impl FnOnce(&mut Function)) {
        self.is_chosen.set(true);
        self.observe(stage, function, run);
        self.is_chosen.set(false);
    }

    pub(crate) fn build(&self, function: &Function, form: Form) -> Candidate {
        let mut function = function.clone();
        if !form.assumes {
            lanes::skip_absent(&mut function, form.geometry, self.group, self.machine.pointer_bytes);
        }
        let params = vec![Shape::UNIFORM; function.params.len()];
        if form.geometry.lanes() > 1 {
            lanes::add_number(&mut function);
        }
        self.lower(function, form, params, false)
    }

    /// With several lanes, the function's last parameter is the lane's number, which `params` leaves out.
    pub(crate) fn lower(&self, mut function: Function, form: Form, params: Vec<Shape>, takes_mask: bool) -> Candidate {
        let bounds = |query, dimension| self.group.bounds(query, dimension);
        let context = Context::new(&self.machine, &bounds);
        let (cost, notes) = Default::default();
        let mut candidate = Candidate {
            form,
            function: Function::default(),
            cost,
            notes,
            failure_rate: None,
            mispredictions: 0.0,
            has_edge: false,
            can_unroll: false,
            has_records: false,
        };
        if form.geometry.lanes() > 1 {
            self.widen(&mut function, &mut candidate, params, takes_mask, &context);
        } else if form.packs {
            self.observe("prepare", &mut function, |function| {
                let mut structure = canonicalise(function);
                let records =
                    Records { shapes: None, allowed: &Allowed::default(), packs: true, machine: &self.machine };
                if records.join(function, &structure.cfg.order).is_some()
                    && components::pack(function, context.pointer_bytes(), &mut structure)
                {
                    context.note(Location::default(), "some vectors' components share a register");
                }
                frequency::estimate(function, &structure, &|op| self.is_rare(op), None);
            });
        }
        if form.geometry.lanes() > 1 || form.packs {
            for &(name, run) in self.stages {
                self.observe(name, &mut function, |function| {
                    run(function, &context);
                    self.call_definitions(function);
                });
                if name == "probe" {
                    note_scattered(&function, &context);
                }
            }
            candidate.cost = self.observe("price", &mut function, |function| self.cost(function));
        } else {
            candidate.cost = self.observe("price", &mut function, |function| self.scalar_cost(function));
        }
        Candidate { function, notes: context.notes.into_inner(), ..candidate }
    }

    fn widen(
        &self,
        function: &mut Function,
        candidate: &mut Candidate,
        mut params: Vec<Shape>,
        takes_mask: bool,
        context: &Context,
    ) {
        let Form { geometry, assumes, unrolls, packs, .. } = candidate.form;
        let (lanes, pointer_bytes, summaries) = (geometry.lanes(), context.pointer_bytes(), &self.summaries);
        params.push(Shape::counting(lanes));
        let chunk = Chunk { geometry, extent: self.group.extent(), params: &params, summaries };
        let (structure, shapes, headroom) = self.observe("prepare", function, |function| {
            lanes::copy_variables(function, lanes, self.machine.vector_bytes, pointer_bytes);
            let analyse = |function: &mut Function| {
                let structure = canonicalise(function);
                let allowed =
                    if assumes { Allowed::choose(function, &structure, chunk, context) } else { Allowed::default() };
                let shapes = Shapes::of(function, &structure, chunk, &allowed, context);
                (structure, allowed, shapes)
            };
            let (mut structure, mut allowed, mut shapes) = analyse(function);
            let mut headroom = FxHashMap::default();
            if self.machine.vector_bytes > 0 {
                let unrolled = unroll::unroll(function, &structure, &shapes, pointer_bytes);
                candidate.can_unroll = unrolled.is_some();
                if let Some(unrolled) = unrolled.filter(|_| unrolls) {
                    *function = unrolled;
                    epicl_passes::clean(function, pointer_bytes);
                    (structure, allowed, shapes) = analyse(function);
                }
                // Only now, since a scalar pass could reuse a load that another lane has since overwritten.
                if lanes::forget_volatile(function, AddressSpace::Local) {
                    shapes = Shapes::of(function, &structure, chunk, &allowed, context);
                }
                if let Some(tests) =
                    (Records { shapes: Some(&shapes), allowed: &allowed, packs, machine: &self.machine })
                        .join(function, &structure.cfg.order)
                {
                    (candidate.has_records, headroom) = (true, tests);
                    if packs && components::pack(function, pointer_bytes, &mut structure) {
                        context.note(Location::default(), "some vectors' components are lanes too");
                    }
                    shapes = Shapes::of(function, &structure, chunk, &allowed, context);
                }
            }
            frequency::estimate(function, &structure, &|op| self.is_rare(op), None);
            candidate.has_edge = frequency::has_edge(function, &structure, &shapes);
            candidate.mispredictions = frequency::mispredictions(function, &structure, &shapes);
            frequency::estimate(function, &structure, &|op| self.is_rare(op), Some((&shapes, geometry)));
            (structure, shapes, headroom)
        });
        candidate.failure_rate =
            (!shapes.assumptions.is_empty() || !headroom.is_empty()).then_some(shapes.failure_rate);
        let variants =
            |callee, is_uniform: &[bool], is_masked| self.variant((callee, lanes, is_uniform.to_vec(), is_masked));
        // A version for the odd chunks is not worth two copies of its code.
        let copies_code = assumes || self.group.extent().is_some();
        self.observe("widen", function, |function| {
            let (structure, shapes, headroom) = (&structure, &shapes, &headroom);
            *function = widen::widen(
                &Source {
                    function,
                    structure,
                    shapes,
                    headroom,
                    summaries,
                    lanes,
                    takes_mask,
                    copies_code,
                    variants: &variants,
                },
                context,
            );
        });
    }

    /// Built-ins keep out of line what hardly ever runs.
    fn is_rare(&self, op: Op) -> bool {
        matches!(op, Op::Call(callee) if self.summaries.0.get(callee).is_some_and(|summary| summary.is_pure) && {
            let callee = &self.module.borrow().functions[callee];
            callee.inlining == Inlining::Never && callee.location.line == 0
        })
    }

    fn cost(&self, function: &Function) -> Cost {
        price::cost(function, &self.machine, &|callee| CALL + self.cycles(callee))
    }

    pub(crate) fn scalar_cost(&self, function: &Function) -> Cost {
        let mut function = function.clone();
        epicl_passes::make_reducible(&mut function);
        let structure = canonicalise(&mut function);
        frequency::estimate(&mut function, &structure, &|op| self.is_rare(op), None);
        edit::retain_insts(&mut function, |inst, _| !structure.captures.contains_key(&inst));
        self.cost(&function)
    }

    fn cycles(&self, callee: FuncId) -> f32 {
        let known = self.cycles.borrow().get(&callee).copied();
        known.unwrap_or_else(|| {
            let function = &self.module.borrow().functions[callee];
            let cycles = if function.is_declaration() { CALL } else { self.scalar_cost(function).cycles };
            self.cycles.borrow_mut().insert(callee, cycles);
            cycles
        })
    }

    fn variant(&self, key: VariantKey) -> Option<FuncId> {
        let known = self.variants.borrow().get(&key).copied();
        known.unwrap_or_else(|| {
            let was_chosen = self.is_chosen.replace(false);
            let variant = self.build_variant(&key);
            self.is_chosen.set(was_chosen);
            self.variants.borrow_mut().insert(key, variant);
            variant
        })
    }

    fn build_variant(&self, &(callee, lanes, ref is_uniform, takes_mask): &VariantKey) -> Option<FuncId> {
        let mut function = self.module.borrow().functions[callee].clone();
        let summary = self.summaries.0[callee];
        let private_bytes: u64 = function.slots.values().map(|slot| u64::from(slot.size)).sum();
        let is_small =
            summary.size < self.machine.costly_size as usize && private_bytes * u64::from(lanes) <= PRIVATE_BUDGET;
        (!function.is_declaration() && !summary.synchronises && is_small).then_some(())?;
        let widened = |(ty, &is_uniform): (&Type, &bool)| if is_uniform { *ty } else { ty.with_lanes(lanes) };
        let params = function
            .params
            .iter()
            .zip(is_uniform)
            .map(widened)
            .chain(takes_mask.then(|| Type::Bool.with_lanes(lanes)))
            .collect();
        let declaration = Function::declare(
            &function.name,
            Linkage::Internal,
            params,
            function.returns.iter().map(|ty| ty.with_lanes(lanes)).collect(),
        );

        let shapes =
            is_uniform.iter().map(|&is_uniform| if is_uniform { Shape::UNIFORM } else { Shape::BY_DATA }).collect();
        let form = Form { geometry: Geometry { length: lanes, ..Geometry::SCALAR }, ..Form::SCALAR };
        lanes::add_number(&mut function);
        let Candidate { mut function, cost, .. } = self.lower(function, form, shapes, takes_mask);
        // The lanes' own calls need no more code.
        let scalar = lanes as f32 * (CALL + self.cycles(callee));
        (cost.cycles * (1.0 + cost.size / self.machine.costly_size as f32) < scalar).then_some(())?;
        function.inlining = Inlining::Never;
        let declared = self.module.borrow_mut().functions.push(declaration);
        let defined = self.define(function, cost.cycles);
        self.definitions.borrow_mut().insert(declared, defined);
        Some(declared)
    }

    /// Adds a legal function, one call of which takes so many cycles.
    pub(crate) fn define(&self, function: Function, cycles: f32) -> FuncId {
        let id = self.module.borrow_mut().functions.push(function);
        self.cycles.borrow_mut().insert(id, cycles);
        id
    }

    /// Once a call's operands are in registers, it goes to the variant's definition.
    fn call_definitions(&self, function: &mut Function) {
        let (definitions, module) = (self.definitions.borrow(), self.module.borrow());
        for inst in function.insts.ids().filter(|_| !definitions.is_empty()) {
            let Instruction { op: Op::Call(callee), args, results, .. } = &function.insts[inst] else { continue };
            let Some(&defined) = definitions.get(callee) else { continue };
            let have = |values: &[Value], types: &[Type]| {
                values.iter().map(|&value| function.ty(value)).eq(types.iter().copied())
            };
            if have(args, &module.functions[defined].params) && have(results, &module.functions[defined].returns) {
                function.insts[inst].op = Op::Call(defined);
            }
        }
    }
}

fn note_scattered(function: &Function, context: &Context) {
    let is_usual = |block: &Block| !function.blocks[*block].is_cold;
    for instruction in
        Cfg::of(function).order.into_iter().filter(is_usual).flat_map(|block| function.block_insts(block))
    {
        let is_noted = |note: &Note| {
            (note.0, note.1) == (instruction.location.file, instruction.location.line) && note.2.contains("neighbours")
        };
        match instruction.op {
            _ if context.notes.borrow().iter().any(is_noted) => {}
            Op::Gather(..) => context.note(instruction.location, "a load is a gather"),
            Op::Scatter(..) => context.note(instruction.location, "a store is a scatter"),
            _ => {}
        }
    }
}
