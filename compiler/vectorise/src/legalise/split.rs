//! Cuts vectors into the machine's registers, and does one lane at a time what it has no instruction for.

use super::registers::{Layout, Parts, Source};
use super::{masks, rearrange};
use crate::context::Context;
use epicl_ir::*;
use epicl_target::Machine;

pub fn run(function: &mut Function, context: &Context) {
    let (old, machine) = (std::mem::take(function), context.machine);
    let in_registers = |types: &[Type]| types.iter().flat_map(|&ty| register_types(machine, ty)).collect();
    *function = Function::declare(&old.name, old.linkage, in_registers(&old.params), in_registers(&old.returns));
    (function.slots, function.location, function.inlining) = (old.slots.clone(), old.location, old.inlining);
    let order = Cfg::of(&old).order;
    let (mut blocks, mut parts) = (old.blocks.table(Function::ENTRY), old.values.table(None));
    for &block in &order {
        let BlockData { frequency, is_cold, location, .. } = old.blocks[block];
        blocks[block] = function.blocks.push(BlockData { frequency, is_cold, location, ..BlockData::default() });
        for &param in &old.blocks[block].params {
            let registers =
                register_types(machine, old.ty(param)).map(|ty| function.add_param(blocks[block], ty)).collect();
            parts[param] = Some(Parts { registers, lanes: Layout::of(machine, old.ty(param)).lanes });
        }
    }
    let mut splitter =
        Splitter { old: &old, builder: Builder::new(function, Function::ENTRY, machine.pointer_bytes), machine, parts };
    for block in order {
        splitter.builder.block = blocks[block];
        old.block_insts(block).for_each(|instruction| splitter.instruction(instruction));
        let mut terminator = old.blocks[block].terminator.clone();
        for edge in terminator.edges_mut() {
            *edge = Edge { target: blocks[edge.target], args: splitter.all_registers(&edge.args) };
        }
        match &mut terminator {
            Terminator::Branch(value, _) | Terminator::Switch { value, .. } => *value = splitter.scalar(*value),
            Terminator::Return(values) => *values = splitter.all_registers(values),
            Terminator::Jump(_) | Terminator::Unreachable => {}
        }
        splitter.builder.function.blocks[blocks[block]].terminator = terminator;
    }
}

fn register_types(machine: &Machine, ty: Type) -> impl Iterator<Item = Type> + use<> {
    let layout = Layout::of(machine, ty);
    std::iter::repeat_n(layout.register, layout.count as usize)
}

struct Splitter<'a> {
    old: &'a Function,
    builder: Builder<'a>,
    machine: &'a Machine,
    /// A mask keeps the layout that it was made in.
    parts: Table<Value, Option<Parts>>,
}

impl Splitter<'_> {
    fn layout(&self, value: Value) -> Layout {
        Layout::of(self.machine, self.old.ty(value))
    }

    fn parts(&mut self, value: Value) -> Parts {
        self.parts[value].clone().unwrap_or_else(|| {
            let (layout, ValueData { ty, def }) = (self.layout(value), self.old.values[value]);
            let register = match def {
                Def::Const(bits) => {
                    self.builder.constant(layout.register, if ty.is_bool() { bits.wrapping_neg() } else { bits })
                }
                _ => self.builder.function.intern(ty, def),
            };
            Parts { registers: vec![register; layout.count as usize].into(), lanes: layout.lanes }
        })
    }

    fn scalar(&mut self, value: Value) -> Value {
        self.parts(value).registers[0]
    }

    fn mask(&mut self, value: Value, layout: Layout) -> Parts {
        let producer = self
            .old
            .producer(value)
            .filter(|inst| inst.op == Op::Vector(VectorOp::Splat) && self.old.ty(inst.args[0]) == Type::Bool);
        let mask = match producer {
            Some(splat) => Parts {
                registers: vec![self.scalar(splat.args[0]); self.old.ty(value).lanes() as usize].into(),
                lanes: 1,
            },
            None => self.parts(value),
        };
        masks::converted(&mut self.builder, self.machine, &mask, layout)
    }

    /// The registers of a mask, each to select between those of `data`.
    fn mask_for(&mut self, value: Value, data: Layout) -> Values {
        let mask = self.mask(value, data.of_mask(self.machine));
        mask.registers.into_iter().map(|register| masks::padded(&mut self.builder, register, data.register)).collect()
    }

    /// In the layouts that parameters have.
    fn all_registers(&mut self, values: &[Value]) -> Vec<Value> {
        let is_mask = |value: Value| self.old.ty(value).is_bool() && self.old.ty(value).is_vector();
        let masks: Vec<bool> = values.iter().map(|&value| is_mask(value)).collect();
        let parts = |(&value, is_mask)| if is_mask { self.mask(value, self.layout(value)) } else { self.parts(value) };
        values.iter().zip(masks).map(parts).flat_map(|parts| parts.registers).collect()
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let Instruction { op, args, results, location } = instruction;
        self.builder.location = *location;
        let is_scalar = args.iter().chain(results).all(|&value| !self.old.ty(value).is_vector());
        let parts = match *op {
            _ if is_scalar || matches!(op, Op::Call(_)) => {
                let args = self.all_registers(args);
                let types: Vec<Type> =
                    results.iter().flat_map(|&result| register_types(self.machine, self.old.ty(result))).collect();
                let mut registers = self.builder.push(*op, &args, &types).into_iter();
                for &result in results {
                    let Layout { lanes, count, .. } = self.layout(result);
                    self.parts[result] =
                        Some(Parts { registers: registers.by_ref().take(count as usize).collect(), lanes });
                }
                return;
            }
            Op::Load(_) | Op::Store(_) | Op::MaskedLoad(_) | Op::MaskedStore(_) => self.contiguous(instruction),
            Op::Gather(..) | Op::Scatter(..) => self.scattered(instruction),
            Op::Vector(op) if op.rearranges() => Some(self.rearrangement(op, args, results[0])),
            Op::Vector(VectorOp::Permute) => Some(self.permutation(args, results[0])),
            Op::Vector(op @ (VectorOp::MaskBits | VectorOp::Any | VectorOp::All)) => {
                let mask = self.parts(args[0]);
                let scalar = match op {
                    VectorOp::MaskBits => masks::bits(&mut self.builder, self.machine, &mask, self.old.ty(results[0])),
                    _ => masks::reduced(&mut self.builder, self.machine, &mask, op),
                };
                Some(Parts { registers: [scalar][..].into(), lanes: 1 })
            }
            Op::Convert(Conversion::Bitcast) => Some(self.bitcast(args[0], results[0])),
            _ => Some(self.arithmetic(*op, args, results[0])),
        };
        results.iter().for_each(|&result| self.parts[result] = parts.clone());
    }

    fn arithmetic(&mut self, op: Op, args: &[Value], result: Value) -> Parts {
        let (ty, from) = (self.old.ty(result), self.old.ty(args[0]));
        let op = if op == Op::PtrAdd { Op::Binary(BinaryOp::Add, NoWrap::NONE) } else { op };
        if ty.is_bool() && from.is_bool() && !matches!(op, Op::Select | Op::Compare(_)) {
            let made = args.iter().find_map(|&arg| {
                self.parts[arg]
                    .as_ref()
                    .filter(|_| self.old.producer(arg).is_none_or(|inst| inst.op != Op::Vector(VectorOp::Splat)))
            });
            let layout = made.map_or(self.layout(result), |parts| parts.layout(self.builder.function));
            let operands: Vec<Values> = args.iter().map(|&arg| self.mask(arg, layout).registers).collect();
            return self.each_register(op, &operands, layout, layout.register);
        }
        let data = self.layout(if matches!(op, Op::Compare(_)) { args[0] } else { result });
        if from.is_bool() && op == Op::Convert(Conversion::SExt) && data.lanes > 1 {
            return self.mask(args[0], data);
        }
        let element = |value: Value| {
            if self.old.ty(value).is_vector() { self.layout(value).register.with_lanes(2) } else { self.old.ty(value) }
        };
        let types: Vec<Type> = args.iter().map(|&arg| element(arg)).collect();
        if data.lanes == 1 || self.machine.price(op, &types, Some(element(result))).is_none() {
            return self.each_lane(op, args, result);
        }
        let operand = |&arg: &Value| match self.old.ty(arg) {
            ty if !ty.is_vector() => vec![self.scalar(arg); data.count as usize].into(),
            ty if ty.is_bool() => self.mask_for(arg, data),
            _ => self.parts(arg).registers,
        };
        let operands: Vec<Values> = args.iter().map(operand).collect();
        match op {
            Op::Convert(_) if from.bits(8) != ty.bits(8) => self.resizing(op, args[0], data),
            Op::Compare(_) => {
                let layout = data.of_mask(self.machine);
                let whole = self.each_register(op, &operands, layout, data.register.with_element(layout.register));
                let registers = whole
                    .registers
                    .into_iter()
                    .map(|mask| self.builder.slice(mask, 0, layout.register.lanes()))
                    .collect();
                Parts { registers, ..whole }
            }
            _ => self.each_register(op, &operands, data, data.register),
        }
    }

    fn each_register(&mut self, op: Op, operands: &[Values], layout: Layout, ty: Type) -> Parts {
        let register = |index: usize| {
            self.builder.value(op, &operands.iter().map(|registers| registers[index]).collect::<Values>(), ty)
        };
        Parts { registers: (0..layout.count as usize).map(register).collect(), lanes: layout.lanes }
    }

    fn scalars(&mut self, value: Value, lanes: u32) -> Values {
        match self.old.ty(value) {
            ty if !ty.is_vector() => vec![self.scalar(value); lanes as usize].into(),
            ty if ty.is_bool() => self.mask(value, Layout { register: Type::Bool, lanes: 1, count: lanes }).registers,
            _ => {
                let parts = self.parts(value);
                (0..lanes)
                    .map(|lane| parts.source(lane))
                    .map(|(register, lane)| self.builder.slice(register, lane, 1))
                    .collect()
            }
        }
    }

    fn each_lane(&mut self, op: Op, args: &[Value], result: Value) -> Parts {
        let (ty, layout) = (self.old.ty(result), self.layout(result));
        let operands: Vec<Values> = args.iter().map(|&arg| self.scalars(arg, ty.lanes())).collect();
        let element = if ty.is_bool() { Type::Bool } else { layout.register.element() };
        let scalars =
            self.each_register(op, &operands, Layout { register: element, lanes: 1, count: ty.lanes() }, element);
        match ty.is_bool() {
            true => masks::converted(&mut self.builder, self.machine, &scalars, layout),
            false => rearrange::parts(&mut self.builder, self.machine, layout, |lane| scalars.source(lane)),
        }
    }

    /// A conversion between elements of different sizes, in steps of as many lanes as the wider has to a register.
    fn resizing(&mut self, op: Op, source: Value, to: Layout) -> Parts {
        let (source, from) = (self.parts(source), self.layout(source));
        let lanes = from.lanes.min(to.lanes);
        let [operand, result] =
            [from, to].map(|layout| Layout::of(self.machine, layout.register.with_lanes(lanes)).register);
        let steps = Layout { register: operand, lanes, count: to.count * to.lanes / lanes };
        let operands = rearrange::parts(&mut self.builder, self.machine, steps, |lane| source.source(lane));
        let converted = self.each_register(op, &[operands.registers], steps, result);
        self.regrouped(converted, to)
    }

    /// The same lanes in other registers. Short runs move as wider lanes.
    fn regrouped(&mut self, parts: Parts, to: Layout) -> Parts {
        let from = parts.layout(self.builder.function);
        let bytes = from.register.element().bytes(8) * from.lanes;
        if from.lanes == 1 || from.lanes >= to.lanes || bytes > 8 {
            return rearrange::parts(&mut self.builder, self.machine, to, |lane| parts.source(lane));
        }
        let as_units = |ty: Type| Type::int(bytes).with_lanes(ty.bytes(8) / bytes);
        let units: Vec<Value> =
            parts.registers.iter().map(|&register| self.builder.bitcast(register, as_units(from.register))).collect();
        let layout = Layout { register: as_units(to.register), lanes: to.lanes / from.lanes, ..to };
        let joined = rearrange::parts(&mut self.builder, self.machine, layout, |lane| (units[lane as usize], 0));
        Parts {
            registers: joined
                .registers
                .into_iter()
                .map(|register| self.builder.bitcast(register, to.register))
                .collect(),
            lanes: to.lanes,
        }
    }

    fn bitcast(&mut self, source: Value, result: Value) -> Parts {
        let (parts, from, to) = (self.parts(source), self.layout(source), self.layout(result));
        let size = |ty: Type| ty.bytes(self.machine.pointer_bytes);
        let (from_bytes, to_bytes) = (size(from.register), size(to.register));
        let cast = |register: Value| match (from.lanes, to.lanes) {
            _ if from_bytes == to_bytes => self.builder.bitcast(register, to.register),
            (1, _) => {
                let padded = self.builder.value(
                    Op::Vector(VectorOp::Concat),
                    &[register],
                    from.register.with_lanes(to_bytes / from_bytes),
                );
                self.builder.bitcast(padded, to.register)
            }
            _ => {
                let units = self.builder.bitcast(register, to.register.with_lanes(from_bytes / to_bytes));
                self.builder.slice(units, 0, 1)
            }
        };
        assert_eq!(from.count, to.count, "the two take as many registers");
        Parts { registers: parts.registers.into_iter().map(cast).collect(), lanes: to.lanes }
    }

    fn rearrangement(&mut self, op: VectorOp, args: &[Value], result: Value) -> Parts {
        let (ty, from) = (self.old.ty(result), self.old.ty(args[0]));
        let (each, count) = (from.lanes(), if op == VectorOp::Shuffle { 2 } else { args.len() });
        let mut layout = self.layout(result);
        let mut operands: Vec<Parts> = args[..count].iter().map(|&arg| self.parts(arg)).collect();
        if ty.is_bool() {
            // Masks stay as wide as the first is, unless that would take lanes apart.
            let first = operands[0].layout(self.builder.function);
            let element = if first.register.is_bool() { Type::I32 } else { first.register.element() };
            let like = |ty: Type| Layout::of(self.machine, ty.with_element(element)).of_mask(self.machine);
            let is_whole = from.is_vector() && like(ty).lanes > 1 && like(from).lanes > 1;
            let given = if is_whole { like(from) } else { Layout { register: Type::Bool, lanes: 1, count: each } };
            layout = if is_whole { like(ty) } else { Layout { register: Type::Bool, lanes: 1, count: ty.lanes() } };
            operands = args[..count].iter().map(|&arg| self.mask(arg, given)).collect();
        } else if from == Type::Ptr {
            operands.iter_mut().for_each(|parts| {
                parts.registers[0] = self.builder.bitcast(parts.registers[0], layout.register.element())
            });
        }
        if op == VectorOp::Concat && !ty.is_bool() && from.is_vector() && each * count as u32 == ty.lanes() {
            let registers = operands.iter().flat_map(|parts| parts.registers.iter().copied()).collect();
            return self.regrouped(Parts { registers, lanes: operands[0].lanes }, layout);
        }
        let place = |lane: u32| match op {
            VectorOp::Splat => lane % each,
            VectorOp::Interleave => lane % count as u32 * each + lane / count as u32,
            VectorOp::Slice { first, step } => u32::from(first) + lane * u32::from(step),
            VectorOp::Shuffle => self.old.as_const(args[2 + lane as usize]).unwrap_or(0) as u32,
            _ => lane,
        };
        let source = |lane: u32| -> Source { operands[(place(lane) / each) as usize].source(place(lane) % each) };
        if ty == Type::Ptr {
            let address = rearrange::register(
                &mut self.builder,
                self.machine,
                Type::int(self.machine.pointer_bytes),
                &[Some(source(0))],
            );
            return Parts { registers: [self.builder.bitcast(address, Type::Ptr)][..].into(), lanes: 1 };
        }
        let parts = rearrange::parts(&mut self.builder, self.machine, layout, source);
        if ty.is_bool() && parts.lanes == 1 {
            masks::converted(&mut self.builder, self.machine, &parts, Layout::of(self.machine, ty))
        } else {
            parts
        }
    }

    /// Through memory, unless an instruction reaches the whole table.
    fn permutation(&mut self, args: &[Value], result: Value) -> Parts {
        let (layout, table, lanes) = (self.layout(result), self.layout(args[0]), self.old.ty(args[0]).lanes());
        let op = Op::Vector(VectorOp::Permute);
        let fills = |layout: Layout| layout.lanes == layout.register.lanes() && layout.register.bits(8) == 32;
        if fills(layout)
            && fills(table)
            && lanes <= self.machine.permuted_registers * layout.lanes
            && self.machine.has(op, layout.register)
        {
            let (source, count) = (self.parts(args[0]), (lanes / layout.lanes).max(1));
            let sources = rearrange::parts(&mut self.builder, self.machine, Layout { count, ..layout }, |lane| {
                source.source(lane % lanes)
            });
            let repeated = sources.registers.into_iter().map(|register| vec![register; layout.count as usize].into());
            let operands: Vec<Values> = repeated.chain([self.parts(args[1]).registers]).collect();
            return self.each_register(op, &operands, layout, layout.register);
        }
        let is_mask = self.old.ty(result).is_bool();
        let element = if is_mask { Type::I8 } else { table.register.element() };
        let (bytes, access) = (element.bytes(8), Access::new(AddressSpace::Private, element.bytes(8)));
        let array = self.builder.function.add_slot(bytes * lanes, bytes);
        for (scalar, lane) in self.scalars(args[0], lanes).into_iter().zip(0..) {
            let (place, scalar) = (
                self.builder.offset(array, lane * u64::from(bytes)),
                if is_mask { self.builder.resize(scalar, false, element) } else { scalar },
            );
            self.builder.store(place, scalar, access);
        }
        let count = self.old.ty(result).lanes();
        let mut found = Values::new();
        for index in self.scalars(args[1], count) {
            let builder = &mut self.builder;
            let index = builder.with_constant(BinaryOp::And, index, u64::from(lanes) - 1);
            let index = builder.resize(index, false, Type::int(builder.pointer_bytes));
            let offset = builder.with_constant(BinaryOp::Mul, index, bytes.into());
            let place = builder.ptr_add(array, offset);
            let scalar = builder.load(element, place, access);
            found.push(if is_mask { builder.compare_with(Predicate::Ne, scalar, 0) } else { scalar });
        }
        match is_mask {
            true => masks::converted(&mut self.builder, self.machine, &Parts { registers: found, lanes: 1 }, layout),
            false => rearrange::parts(&mut self.builder, self.machine, layout, |lane| (found[lane as usize], 0)),
        }
    }

    /// A register that is not full moves as a scalar.
    fn contiguous(&mut self, Instruction { op, args, results, .. }: &Instruction) -> Option<Parts> {
        let layout = self.layout(results.first().copied().unwrap_or_else(|| args[1]));
        let (start, stored) = (self.scalar(args[0]), results.is_empty().then(|| self.parts(args[1])));
        let masks =
            matches!(op, Op::MaskedLoad(_) | Op::MaskedStore(_)).then(|| self.mask_for(args[args.len() - 1], layout));
        let bytes = layout.register.element().bytes(8) * layout.lanes;
        let is_whole = layout.lanes == layout.register.lanes() || masks.is_some();
        let (unit, builder) = (Type::int(bytes).with_lanes(layout.register.bytes(8) / bytes), &mut self.builder);
        let mut registers = Values::new();
        for index in 0..layout.count as usize {
            let mut operands = vec![builder.offset(start, index as u64 * u64::from(bytes))];
            operands.extend(stored.as_ref().map(|parts| match is_whole {
                true => parts.registers[index],
                false => {
                    let units = builder.bitcast(parts.registers[index], unit);
                    builder.slice(units, 0, 1)
                }
            }));
            operands.extend(masks.as_ref().map(|masks| masks[index]));
            let types = [if is_whole { layout.register } else { unit.element() }];
            for loaded in builder.push(*op, &operands, &types[..results.len()]) {
                let padded =
                    if is_whole { loaded } else { builder.value(Op::Vector(VectorOp::Concat), &[loaded], unit) };
                registers.push(builder.bitcast(padded, layout.register));
            }
        }
        stored.is_none().then_some(Parts { registers, lanes: layout.lanes })
    }

    /// In steps of as many lanes as the wider of its offsets and its elements has to a register.
    fn scattered(&mut self, Instruction { op, args, results, .. }: &Instruction) -> Option<Parts> {
        let (data, offsets) = (self.layout(results.first().copied().unwrap_or_else(|| args[2])), self.layout(args[1]));
        let lanes = data.lanes.min(offsets.lanes);
        let count = data.count * data.lanes / lanes;
        let [data_step, offsets_step] = [data, offsets]
            .map(|layout| Layout { count, ..Layout::of(self.machine, layout.register.with_lanes(lanes)) });
        let mut operands = vec![vec![self.scalar(args[0]); count as usize].into()];
        for (&arg, layout) in args[1..args.len() - 1].iter().zip([offsets_step, data_step]) {
            let parts = self.parts(arg);
            operands
                .push(rearrange::parts(&mut self.builder, self.machine, layout, |lane| parts.source(lane)).registers);
        }
        operands.push(self.mask(args[args.len() - 1], data_step.of_mask(self.machine)).registers);
        if results.is_empty() {
            for index in 0..count as usize {
                self.builder.push(
                    *op,
                    &operands.iter().map(|registers: &Values| registers[index]).collect::<Values>(),
                    &[],
                );
            }
            return None;
        }
        let loaded = self.each_register(*op, &operands, data_step, data_step.register);
        Some(self.regrouped(loaded, data))
    }
}
