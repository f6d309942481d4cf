//! The statements of one function or one version of a region.
//!
//! A value is a C variable for each row that it differs in. If it varies across the lanes it has one for each
//! register as well; if it is uniform or affine, the variable is a scalar and holds lane 0.

use crate::demand::{Demand, is_lane_by_lane};
use crate::simd::Simd;
use crate::unit::Unit;
use crate::{entry, list, scalar};
use epicl_abi::launch::field;
use epicl_ir::*;
use epicl_workgroup::{Analysis, Geometry, Input, Lanes, Shape, Version, argument_offset};
use std::collections::BTreeSet;

#[derive(Clone, PartialEq)]
pub enum Mask {
    All,
    /// The variables `name_0`, `name_1` and so on, one for each vector.
    Named(String),
}

pub struct Body<'a, 'u> {
    pub unit: &'u mut Unit<'a>,
    pub function: &'a Function,
    /// `None` for a called function.
    pub version: Option<&'a Version>,
    pub analysis: Option<&'a Analysis>,
    pub geometry: Geometry,
    pub simd: Simd,
    pub demand: Demand,
    /// The lanes that run the current block, of which there is at least one.
    pub mask: Mask,
    masks: BTreeSet<String>,
    /// Variables that remember where an access or its loop last was.
    pub remembered: BTreeSet<String>,
    /// The narrow values that are put together from 32-bit lanes.
    pub waiting: BTreeSet<Value>,
    pub text: String,
    /// Where a chunk goes when an assumption fails.
    pub give_up: String,
    /// The cast that makes a function's result.
    pub returned: String,
    pub line: Location,
    number: u32,
}

impl<'a, 'u> Body<'a, 'u> {
    pub fn new(unit: &'u mut Unit<'a>, function: &'a Function, version: Option<&'a Version>) -> Self {
        let geometry = version.map_or(Geometry::SCALAR, |version| version.geometry);
        let analysis = version.and_then(|version| version.analysis.as_ref());
        unit.vector_widths.extend([geometry.width].into_iter().filter(|&width| width > 1));
        unit.bodies += 1;
        Self {
            function,
            version,
            analysis,
            geometry,
            simd: Simd::new(unit.target, geometry.width),
            demand: Demand::of(function, version, unit.plan.module.pointer_bytes),
            mask: Mask::All,
            masks: BTreeSet::new(),
            remembered: BTreeSet::new(),
            waiting: BTreeSet::new(),
            text: String::new(),
            give_up: String::new(),
            returned: String::new(),
            line: Location::default(),
            number: unit.bodies,
            unit,
        }
    }

    pub fn finish(mut self) -> String {
        self.control_flow();
        let (end, mut text) = (self.end_label(), String::new());
        self.declare_packs(&mut text);
        let is_signature = |value| self.version.is_none() && self.function.def(value) == Def::Param(Function::ENTRY);
        let is_variable =
            |value| matches!(self.function.def(value), Def::Inst(_) | Def::Param(_)) && !is_signature(value);
        for value in self.function.values.ids().filter(|&value| self.demand.needs(value) && is_variable(value)) {
            let ty = self.function.ty(value);
            let name = match self.narrow(value) {
                Some(narrow) => self.simd.of_bits(narrow.bits, false),
                None if self.varies(value) => self.simd.type_name(ty),
                None => scalar::type_name(ty).into(),
            };
            put!(text, "{name} {};", list(self.pieces(value), ", ", |(row, part)| self.variable(value, row, part)));
        }
        self.remembered.iter().for_each(|name| put!(text, "ssize {name} = 0;"));
        self.waiting.iter().for_each(|value| put!(text, "{} waiting_{value}[4];", self.simd.type_name(Type::I32)));
        for name in &self.masks {
            let variables = list(0..self.geometry.vectors, ", ", |part| format!("{name}_{part}"));
            put!(text, "{} {variables};", self.simd.type_name(Type::Bool));
        }
        let rest = format!("{}{end}:;\n", self.text);
        text + &self.slots(&rest) + &rest
    }

    pub fn label(&self, block: Block) -> String {
        format!("{block}_{}", self.number)
    }

    /// Writes blocks that are written elsewhere too, under labels of their own.
    pub fn as_copy(&mut self, write: impl FnOnce(&mut Self)) {
        self.unit.bodies += 1;
        let original = std::mem::replace(&mut self.number, self.unit.bodies);
        write(self);
        self.number = original;
    }

    pub fn end_label(&self) -> String {
        format!("end{}", self.number)
    }

    pub fn shape(&self, value: Value) -> Shape {
        self.analysis.map_or(Shape::UNIFORM, |analysis| analysis.shapes[value])
    }

    pub fn varies(&self, value: Value) -> bool {
        self.shape(value).lanes == Lanes::Varying
    }

    /// The registers that a row of this type takes.
    pub fn parts(&self, ty: Type) -> u32 {
        self.geometry.vectors << u32::from(self.simd.is_wide(ty))
    }

    /// The row and the part of each of a value's variables.
    pub fn pieces(&self, value: Value) -> impl Iterator<Item = (u32, u32)> + use<> {
        let rows = if self.shape(value).per_row { self.geometry.rows } else { 1 };
        let parts = if self.varies(value) {
            self.vectors_of(value) << u32::from(self.simd.is_wide(self.function.ty(value)))
        } else {
            1
        };
        let parts = self.narrow(value).map_or(parts, |narrow| parts * narrow.bits / 32);
        (0..rows).flat_map(move |row| (0..parts).map(move |part| (row, part)))
    }

    pub fn variable(&self, value: Value, row: u32, part: u32) -> String {
        // Under a debugger the source's own names are in scope too.
        let mut name = if self.unit.debug { format!("epicl_{value}") } else { value.to_string() };
        if self.shape(value).per_row {
            name += &format!("r{row}");
        }
        if self.varies(value) {
            name += &format!("_{part}");
        }
        name
    }

    /// Of a value that does not vary: lane 0.
    pub fn scalar(&self, value: Value, row: u32) -> String {
        match self.function.def(value) {
            Def::Const(bits) => scalar::constant(self.function.ty(value), bits),
            Def::Slot(slot) => format!("epicl_{slot}"),
            Def::Global(global) => format!("((ptr)&{global})"),
            Def::Inst(_) | Def::Param(_) => self.variable(value, row, 0),
        }
    }

    pub fn vector(&self, value: Value, row: u32, part: u32) -> String {
        let ty = self.function.ty(value);
        match self.shape(value).lanes {
            Lanes::Varying if self.narrow(value).is_some() => self.in_lanes(value, 32, row, part),
            Lanes::Varying => self.variable(value, row, part),
            Lanes::Uniform => self.simd.splat(ty, &self.scalar(value, row)),
            Lanes::Affine { stride, .. } => {
                let steps = self.simd.counting(ty, part * self.simd.lanes(ty), stride);
                format!("({} + {steps})", self.simd.splat(ty, &self.scalar(value, row)))
            }
        }
    }

    /// `value` in the form that `like` has.
    pub fn piece_like(&self, like: Value, value: Value, row: u32, part: u32) -> String {
        if self.varies(like) { self.vector(value, row, part) } else { self.scalar(value, row) }
    }

    pub fn assign(&mut self, value: Value, row: u32, part: u32, expression: &str) {
        match self.narrow(value) {
            Some(narrow) => self.assign_to_narrow(value, narrow.bits, (row, part), expression),
            None => put!(self.text, "{} = {expression};", self.variable(value, row, part)),
        }
    }

    pub fn new_mask(&mut self, name: String) -> Mask {
        self.masks.insert(name.clone());
        Mask::Named(name)
    }

    pub fn mask_part(&self, mask: &Mask, part: u32) -> String {
        match mask {
            Mask::All => self.simd.splat(Type::Bool, "1"),
            Mask::Named(name) => format!("{name}_{part}"),
        }
    }

    /// The piece of a row of masks that suits one register of `ty`.
    pub fn mask_for(&self, ty: Type, part: u32, masks: impl Fn(u32) -> String) -> String {
        if self.simd.is_wide(ty) { self.simd.half_mask(&masks(part / 2), part % 2) } else { masks(part) }
    }

    fn combined_bits(&self, operator: &str, masks: impl Fn(u32) -> String) -> String {
        self.simd.mask_bits(&format!("({})", list(0..self.geometry.vectors, operator, masks)))
    }

    pub fn any(&self, mask: &Mask) -> String {
        self.combined_bits(" | ", |part| self.mask_part(mask, part))
    }

    pub fn all(&self, masks: impl Fn(u32) -> String) -> String {
        format!("({} == {})", self.combined_bits(" & ", masks), (1u32 << self.simd.width) - 1)
    }

    /// A bit for each lane of the row.
    pub fn bits(&self, masks: impl Fn(u32) -> String) -> String {
        let placed = |part| format!("(u64){} << {}", self.simd.mask_bits(&masks(part)), part * self.simd.width);
        format!("({})", list(0..self.geometry.vectors, " | ", placed))
    }

    pub fn receive(&mut self, inputs: &[Input]) {
        let Geometry { row_dimension, .. } = self.geometry;
        let row_step = ["1", "extent0", "extent0 * extent1"][usize::from(row_dimension)];
        for (&param, input) in self.function.blocks[Function::ENTRY].params.iter().zip(inputs) {
            for (row, _) in self.pieces(param).filter(|_| self.demand.needs(param)).collect::<Vec<_>>() {
                let value = match input {
                    Input::Local => "local_area".into(),
                    Input::ItemArea => "item_area".into(),
                    Input::LaneArea => "lane_area".into(),
                    Input::Item => format!("item + {row} * {row_step}"),
                    Input::Items => "items".into(),
                    Input::Lane => (row * self.geometry.lanes()).to_string(),
                    Input::NextRegion => "(ptr)&next_region".into(),
                    Input::State(index) => format!("state{index}"),
                    Input::NextState(index) => format!("(ptr)&next_state{index}"),
                };
                self.assign(param, row, 0, &value);
            }
        }
    }

    pub fn instructions(&mut self, block: Block) {
        self.unpack_params(block);
        for &inst in &self.function.blocks[block].insts {
            if let Some((packs, &index)) = self.packs().and_then(|packs| Some((packs, packs.of_inst.get(&inst)?))) {
                if packs.all[index].last == Some(inst) {
                    self.run_pack(index, &packs.all[index]);
                }
            } else if self.demand.runs(inst) {
                self.mark_line(self.function.insts[inst].location);
                self.instruction(block, inst);
            }
        }
        self.mark_line(self.function.blocks[block].location);
        self.prefetch_segments(block);
    }

    fn instruction(&mut self, block: Block, inst: Inst) {
        let instruction = &self.function.insts[inst];
        let values = || instruction.args.iter().chain(&instruction.results);
        let rows = if values().any(|&value| self.shape(value).per_row) { self.geometry.rows } else { 1 };
        let Some(analysis) = self.analysis else { return self.scalar_instruction(instruction, 0) };
        if let Some(&assumption) = analysis.assumptions.get(&inst) {
            return self.assumed(instruction, assumption, rows);
        }
        if let Some(&left) = analysis.structure.captures.get(&inst) {
            let keeps_others = analysis.structure.parts_lanes(block, left, &analysis.divergent);
            let mask = if keeps_others { self.mask.clone() } else { Mask::All };
            return self.copy_values(&[(instruction.results[0], instruction.args[1])], &mask);
        }
        let has_lanes = values().any(|&value| self.shape(value).lanes != Lanes::Uniform);
        let is_scalar = match instruction.op {
            op if op.is_pure() => !self.varies(instruction.results[0]),
            Op::SubGroupBallot => false,
            // Each work-item does these, whatever the operands.
            Op::Atomic(..) => self.geometry.lanes() == 1,
            Op::Call(callee) => self.geometry.lanes() == 1 || (!has_lanes && self.unit.plan.pure_functions[callee]),
            _ => !has_lanes,
        };
        let repeats = matches!(instruction.op, Op::Atomic(..))
            || matches!(instruction.op, Op::Call(callee) if !self.unit.plan.pure_functions[callee]);
        for row in 0..if repeats { self.geometry.rows } else { rows } {
            match instruction.op {
                _ if is_scalar => self.scalar_instruction(instruction, row),
                Op::Load(_) | Op::Store(_) => self.access(inst, row),
                Op::SubGroupBallot | Op::SubGroupShuffle => self.sub_group(instruction),
                _ if !instruction.op.is_pure() => self.each_lane(instruction, row),
                _ => self.as_wide_as(instruction.results[0], |body| {
                    match body.version.is_some_and(|version| is_lane_by_lane(version, instruction)) {
                        true => body.each_lane(instruction, row),
                        false => body.vector_instruction(instruction, row),
                    }
                }),
            }
        }
    }

    pub fn scalar_instruction(&mut self, instruction: &Instruction, row: u32) {
        let args: Vec<String> = instruction.args.iter().map(|&arg| self.scalar(arg, row)).collect();
        let places: Vec<Option<String>> = instruction
            .results
            .iter()
            .map(|&result| self.demand.needs(result).then(|| self.variable(result, row, 0)))
            .collect();
        let argument = argument_offset(self.function, instruction).filter(|_| self.version.is_some());
        let statement = match (instruction.op, &places[..], argument) {
            (Op::Query(query, d), [Some(place)], _) => format!("{place} = {};", self.query(query, d, row)),
            (_, [Some(place)], Some(offset)) => {
                let ty = self.function.ty(instruction.results[0]);
                self.unit.arguments.insert((offset, ty));
                format!("{place} = {};", entry::argument(offset, ty))
            }
            _ => self.one_lane(instruction, &args, &places),
        };
        put!(self.text, "{statement}");
    }

    /// The statement that runs an instruction for one work-item and puts the results that are wanted in their places.
    pub fn one_lane(&mut self, instruction: &Instruction, args: &[String], places: &[Option<String>]) -> String {
        let function = self.function;
        let wanted = || places.iter().enumerate().filter_map(|(index, place)| Some((index, place.as_ref()?)));
        let element = |index: usize, value: Value| {
            format!("{} + {}", args[0], index as u32 * function.ty(value).bytes(self.unit.plan.module.pointer_bytes))
        };
        match (instruction.op, places) {
            (Op::Store(access), _) if args.len() > 2 => {
                list(instruction.args[1..].iter().enumerate(), " ", |(index, &value)| {
                    format!(
                        "{} = {};",
                        self.unit.place(function.ty(value), access, &element(index, value)),
                        args[index + 1]
                    )
                })
            }
            (_, []) => self.unit.statement(function, instruction, args),
            (_, [None]) => format!("(void){};", self.unit.expression(function, instruction, args)),
            (_, [Some(place)]) => format!("{place} = {};", self.unit.expression(function, instruction, args)),
            (Op::Load(access), _) => list(wanted(), " ", |(index, place)| {
                let result = instruction.results[index];
                format!("{place} = {};", self.unit.place(function.ty(result), access, &element(index, result)))
            }),
            _ => {
                let call = self.unit.call(instruction, args);
                let copies = list(wanted(), " ", |(index, place)| format!("{place} = results_.r{index};"));
                format!("{{ __typeof__({call}) results_ = {call}; {copies} }}")
            }
        }
    }

    fn query(&self, query: Query, d: u8, row: u32) -> String {
        let header = |ty: &str, offset: u32| format!("*({ty} *)(launch + {})", offset + 8 * u32::from(d));
        // The entry has these at hand.
        let known =
            |name: &str, offset| if self.version.is_some() { format!("{name}{d}") } else { header("usize", offset) };
        let row = if d == self.geometry.row_dimension { row } else { 0 };
        match query {
            Query::GlobalId => format!("origin{d} + id{d} + {row}"),
            Query::LocalId => format!("id{d} + {row}"),
            Query::GroupId => format!("group{d}"),
            Query::LocalSize => format!("size{d}"),
            Query::GlobalSize => known("global", field::GLOBAL_SIZE),
            Query::EnqueuedLocalSize => known("enqueued", field::LOCAL_SIZE),
            Query::NumGroups => known("groups", field::GROUPS),
            Query::GlobalOffset => known("offset", field::GLOBAL_OFFSET),
            Query::WorkDim => header("u32", field::DIMENSIONS),
            Query::MaxSubGroupSize => {
                self.unit.plan.module.kernels[0].info.sub_group_size(self.unit.target).to_string()
            }
            Query::Arguments => format!("launch + {}", field::ARGUMENTS),
            Query::LocalArguments => format!("local + {}", self.unit.plan.footprint.local_bytes),
            Query::Variables => header("ptr", field::VARIABLES),
            Query::PrintfBuffer => header("ptr", field::PRINTF),
            Query::CheckTable => header("ptr", field::CHECK),
        }
    }
}
