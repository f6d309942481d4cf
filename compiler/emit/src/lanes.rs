//! What has no vector instruction, and so happens one lane at a time.

use crate::body::{Body, Mask};
use crate::{list, scalar};
use epicl_ir::*;
use epicl_workgroup::Lanes;

#[derive(Clone, Copy)]
pub enum Lane {
    Fixed(u32),

    /// The variable `lane` of a loop, which finds vectors in the arrays that [`Body::spill`] made.
    Counted,
}

impl Body<'_, '_> {
    /// One lane of any value, as a scalar.
    pub fn lane(&mut self, value: Value, row: u32, lane: Lane) -> String {
        let (function, ty) = (self.function, self.function.ty(value));
        let name = scalar::type_name(ty);
        match (self.shape(value).lanes, lane) {
            (Lanes::Uniform, _) | (Lanes::Affine { .. }, Lane::Fixed(0)) => self.scalar(value, row),
            (Lanes::Affine { stride, .. }, Lane::Fixed(lane)) => {
                format!("({} + {})", self.scalar(value, row), i64::from(lane) * stride)
            }
            (Lanes::Affine { stride, .. }, Lane::Counted) => format!("({} + lane * {stride})", self.scalar(value, row)),
            _ if self.demand.expands(value) => {
                let producer = function.producer(value).expect("only instructions expand");
                let args: Vec<String> = producer.args.iter().map(|&arg| self.lane(arg, row, lane)).collect();
                self.unit.expression(function, producer, &args)
            }
            (_, Lane::Fixed(lane)) => self.extract(value, row, lane),

            (_, Lane::Counted) => format!("(({name}){value}_lanes[lane])"),
        }
    }

    /// One lane of a value that has variables.
    pub fn extract(&self, value: Value, row: u32, lane: u32) -> String {
        let (ty, lanes) = (self.function.ty(value), self.simd.lanes(self.function.ty(value)));
        format!("(({}){}[{}])", scalar::type_name(ty), self.vector(value, row, lane / lanes), lane % lanes)
    }

    fn array_piece(&self, value: Value, part: u32) -> String {
        let ty = if self.function.ty(value) == Type::Bool { Type::I32 } else { self.function.ty(value) };
        self.simd.place(ty, &format!("{value}_lanes + {}", part * self.simd.lanes(ty)))
    }

    fn declare_array(&mut self, value: Value) {
        put!(self.text, "{} {value}_lanes[{}];", self.simd.lane_type(self.function.ty(value)), self.geometry.lanes());
    }

    /// Puts a row of `value` in an array. Indexing the vector itself would keep it in memory everywhere.
    fn spill(&mut self, value: Value, row: u32) {
        let (simd, ty) = (self.simd, self.function.ty(value));
        self.declare_array(value);
        for part in 0..self.parts(ty) {
            let mut register = self.vector(value, row, part);
            if ty == Type::Bool {
                register = simd.select(Type::I32, &register, &simd.splat(Type::I32, "1"), &simd.zero(Type::I32));
            }
            put!(self.text, "{} = {register};", self.array_piece(value, part));
        }
    }

    fn fetch(&mut self, value: Value, row: u32) {
        for part in 0..self.parts(self.function.ty(value)) {
            let mut register = self.array_piece(value, part);
            if self.function.ty(value) == Type::Bool {
                register = self.simd.compare(Predicate::Ne, Type::I32, &register, &self.simd.zero(Type::I32));
            }
            self.assign(value, row, part, &register);
        }
    }

    /// Spills the vectors that lanes of these values are computed from.
    pub fn spill_operands(&mut self, values: &[Value], row: u32) {
        let mut leaves = Vec::new();
        values.iter().for_each(|&value| self.demand.leaves(self.function, value, &mut leaves));
        leaves.retain(|&leaf| self.varies(leaf));
        leaves.sort_unstable();
        leaves.dedup();
        leaves.into_iter().for_each(|leaf| self.spill(leaf, row));
    }

    /// Runs the instruction for each active lane, in order.
    pub fn each_lane(&mut self, instruction: &Instruction, row: u32) {
        put!(self.text, "{{");
        self.spill_operands(&instruction.args, row);
        let results: Vec<Value> =
            instruction.results.iter().copied().filter(|&result| self.demand.needs(result)).collect();
        for &result in &results {
            self.declare_array(result);
            let zero = self.simd.zero(if self.function.ty(result) == Type::Bool {
                Type::I32
            } else {
                self.function.ty(result)
            });
            for part in (0..self.parts(self.function.ty(result))).filter(|_| self.mask != Mask::All) {
                put!(self.text, "{} = {zero};", self.array_piece(result, part));
            }
        }
        let args: Vec<String> = instruction.args.iter().map(|&arg| self.lane(arg, row, Lane::Counted)).collect();
        let place = |result: &Value| {
            let cast = if self.function.ty(*result) == Type::Ptr { "(ptr *)" } else { "" };
            results.contains(result).then(|| format!("({cast}{result}_lanes)[lane]"))
        };
        let places: Vec<Option<String>> = instruction.results.iter().map(place).collect();
        match self.combining_operation(instruction) {
            Some(op) => self.combine_atomics(instruction, op, &args, places[0].as_ref()),
            None => {
                let statement = self.one_lane(instruction, &args, &places);
                // A local atomic is so short that the loop around it would take longer.
                self.over_lanes(&statement, matches!(instruction.op, Op::Atomic(_, AddressSpace::Local)));
            }
        }
        results.into_iter().for_each(|result| self.fetch(result, row));
        put!(self.text, "}}");
    }

    fn over_lanes(&mut self, statement: &str, is_short: bool) {
        let unroll = if is_short { "_Pragma(\"GCC unroll 8\") " } else { "" };
        let over_all =
            format!("{unroll}for (int lane = 0; lane < {}; lane++) {{ {statement} }}", self.geometry.lanes());
        if self.mask == Mask::All {
            return put!(self.text, "{over_all}");
        }
        let masks = |part| self.mask_part(&self.mask, part);
        let first = if is_short { format!("if ({}) {{ {over_all} }} else ", self.all(masks)) } else { String::new() };
        let over_active = format!("for (u64 rest = {}; rest; rest &= rest - 1)", self.bits(masks));
        put!(self.text, "{first}{over_active} {{ int lane = __builtin_ctzll(rest); {statement} }}");
    }

    /// For an atomic operation of all lanes on one address in shared memory: what folds their operands into one.
    fn combining_operation(&self, instruction: &Instruction) -> Option<BinaryOp> {
        let Op::Atomic(op, AddressSpace::Global | AddressSpace::Generic) = instruction.op else { return None };
        let combining = if op == AtomicOp::Sub { BinaryOp::Add } else { BinaryOp::from_name(op.name())? };
        (self.shape(instruction.args[0]).lanes == Lanes::Uniform).then_some(combining)
    }

    /// One atomic operation for all the lanes. Each then gets the old value with the operands before its own applied.
    fn combine_atomics(
        &mut self,
        instruction: &Instruction,
        combining: BinaryOp,
        args: &[String],
        place: Option<&String>,
    ) {
        let ty = self.function.ty(instruction.results[0]);
        let top_bit = 1 << (ty.bits(8) - 1);
        let neutral = match combining {
            BinaryOp::And | BinaryOp::UMin => top_bit | (top_bit - 1),
            BinaryOp::SMin => top_bit - 1,
            BinaryOp::SMax => top_bit,
            _ => 0,
        };
        put!(self.text, "{} total = {};", scalar::type_name(ty), scalar::constant(ty, neutral));
        self.over_lanes(&format!("total = {};", self.unit.binary(combining, ty, "total", &args[1])), false);
        let old = self.unit.expression(self.function, instruction, &[args[0].clone(), "total".into()]);
        put!(self.text, "total = {old};");
        if let Some(place) = place {
            let applying =
                if matches!(instruction.op, Op::Atomic(AtomicOp::Sub, _)) { BinaryOp::Sub } else { combining };
            self.over_lanes(
                &format!("{place} = total; total = {};", self.unit.binary(applying, ty, "total", &args[1])),
                false,
            );
        }
    }

    /// The lanes of a chunk are one sub-group.
    pub fn sub_group(&mut self, instruction: &Instruction) {
        let (result, value) = (instruction.results[0], instruction.args[0]);
        let (ty, last) = (self.function.ty(result), self.geometry.lanes() - 1);
        if !self.demand.needs(result) {
            return;
        }
        let Some(&index) = instruction.args.get(1) else {
            let bits =
                self.bits(|part| format!("({} & {})", self.mask_part(&self.mask, part), self.vector(value, 0, part)));
            return self.assign(result, 0, 0, &bits);
        };
        if self.shape(value).lanes == Lanes::Uniform {
            return self.copy_values(&[(result, value)], &Mask::All);
        }
        if self.varies(result) && self.parts(ty) <= 2 && !self.simd.is_wide(ty) && ty != Type::Bool {
            let sources = list(0..self.parts(ty), ", ", |part| self.vector(value, 0, part));
            for part in 0..self.parts(ty) {
                self.assign(result, 0, part, &format!("__builtin_shuffle({sources}, {})", self.vector(index, 0, part)));
            }
            return;
        }
        put!(self.text, "{{");
        self.spill(value, 0);
        if self.varies(result) {
            if index != value {
                self.spill(index, 0);
            }
            self.declare_array(result);
            put!(
                self.text,
                "for (int lane = 0; lane <= {last}; lane++) {result}_lanes[lane] = {value}_lanes[{index}_lanes[lane] & {last}];"
            );
            self.fetch(result, 0);
        } else {
            self.assign(
                result,
                0,
                0,
                &format!("({}){value}_lanes[{} & {last}]", scalar::type_name(ty), self.scalar(index, 0)),
            );
        }
        put!(self.text, "}}");
    }
}
