//! Puts the components of a `float4` or the like together again where the code treats them all alike.
//!
//! It starts from the records that are stored, and from the variables of loops that records feed, and follows their
//! operands back. One work-item then uses a register for them, and lanes keep them in memory's order.

use epicl_ir::*;
use rustc_hash::FxHashMap;

/// Bounds the recursion.
const DEEPEST: u32 = 400;

/// Gives whether it packed anything. The blocks stay as they are.
pub fn pack(function: &mut Function, pointer_bytes: u32, structure: &mut Structure) -> bool {
    let Structure { cfg, captures, .. } = structure;
    let mut places = function.insts.table((Function::ENTRY, 0));
    for &block in &cfg.order {
        function.blocks[block].insts.iter().enumerate().for_each(|(at, &inst)| places[inst] = (block, at));
    }
    let records: Vec<Inst> = (cfg.order.iter().flat_map(|&block| &function.blocks[block].insts).copied())
        .filter(|&inst| function.insts[inst].op == Op::Vector(VectorOp::Concat))
        .collect();
    let accumulators = accumulators(function, cfg);
    let (packs, added, extracted) = Default::default();
    let mut packer = Packer { function, cfg, captures, places, packs, added, extracted, pointer_bytes };
    let mut replacements = FxHashMap::default();
    for inst in records {
        let Instruction { args, results, .. } = packer.function.insts[inst].clone();
        replacements.extend(packer.packed(&args, 0).map(|vector| (results[0], vector)));
    }
    accumulators.iter().for_each(|tuple| _ = packer.packed(tuple, 0));
    let has_packed = !packer.added.is_empty();
    packer.finish();
    edit::replace_uses(function, &replacements);
    epicl_passes::remove_dead_code(function);
    has_packed
}

/// The tuples of parameters whose next values are one step from the components of one loaded record.
fn accumulators(function: &Function, cfg: &Cfg) -> Vec<Vec<Value>> {
    let mut found: Vec<(Value, Vec<Value>)> = Vec::new();
    let mut open: FxHashMap<Value, usize> = FxHashMap::default();
    for edge in cfg.order.iter().flat_map(|&block| function.blocks[block].terminator.edges()) {
        for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
            let Some(step) = function.producer(arg).filter(|step| step.args.contains(&param)) else { continue };
            for (record, lane) in step.args.iter().filter_map(|&operand| component(function, operand)) {
                if lane == 0 {
                    open.insert(record, found.len());
                    found.push((record, Vec::new()));
                }
                if let Some((_, tuple)) =
                    open.get(&record).map(|&index| &mut found[index]).filter(|found| found.1.len() == lane)
                {
                    tuple.push(param);
                }
            }
        }
    }
    found
        .into_iter()
        .filter(|(record, tuple)| function.ty(*record).lanes() as usize == tuple.len())
        .map(|found| found.1)
        .collect()
}

/// The record that a value was taken from, and its place there.
fn component(function: &Function, value: Value) -> Option<(Value, usize)> {
    match function.producer(value)? {
        Instruction { op: Op::Vector(VectorOp::Slice { first, .. }), args, .. } => Some((args[0], usize::from(*first))),
        _ => None,
    }
}

/// After the instruction with this index in a block, or at its start.
type Place = (Block, Option<usize>);

struct Packer<'a> {
    function: &'a mut Function,
    cfg: &'a Cfg,
    captures: &'a mut FxHashMap<Inst, LoopId>,
    places: Table<Inst, (Block, usize)>,
    packs: FxHashMap<Vec<Value>, Option<Value>>,
    added: FxHashMap<Place, Vec<Inst>>,
    /// The scalars that the packs at a place stand for, each with its extraction from there.
    extracted: FxHashMap<Place, Vec<(Value, Value)>>,
    pointer_bytes: u32,
}

impl Packer<'_> {
    /// A vector of these values that is computed as one, if there is a way.
    fn packed(&mut self, tuple: &[Value], depth: u32) -> Option<Value> {
        if let Some(&known) = self.packs.get(tuple) {
            return known;
        }
        let ty = self.function.ty(tuple[0]);
        let is_distinct =
            |(index, value): (usize, &Value)| !tuple[..index].contains(value) && self.function.ty(*value) == ty;
        let vector = match self.function.def(tuple[0]) {
            _ if depth > DEEPEST || ty == Type::Ptr || !tuple.iter().enumerate().all(is_distinct) => None,
            Def::Param(block) if block != Function::ENTRY => self.pack_params(block, tuple, depth),
            Def::Inst(_) => self.record(tuple).or_else(|| self.pack_instructions(tuple, depth)),
            _ => None,
        };
        self.packs.insert(tuple.to_vec(), vector);
        vector
    }

    fn record(&self, tuple: &[Value]) -> Option<Value> {
        let (record, _) = component(self.function, tuple[0])?;
        let is_in_order =
            tuple.iter().enumerate().all(|(lane, &value)| component(self.function, value) == Some((record, lane)));
        (is_in_order && self.function.ty(record).lanes() as usize == tuple.len()).then_some(record)
    }

    fn pack_instructions(&mut self, tuple: &[Value], depth: u32) -> Option<Value> {
        let inst_of = |&value: &Value| if let Def::Inst(inst) = self.function.def(value) { Some(inst) } else { None };
        let insts: Vec<Inst> = tuple.iter().map(inst_of).collect::<Option<_>>()?;
        let without_flags = |op| if let Op::Binary(op, _) = op { Op::Binary(op, NoWrap::NONE) } else { op };
        let first = self.function.insts[insts[0]].clone();
        let (op, (block, _)) = (without_flags(first.op), *self.places.get(insts[0])?);
        let left = self.captures.get(&insts[0]).copied();
        let is_alike = |&inst: &Inst| {
            let other = &self.function.insts[inst];
            without_flags(other.op) == op
                && self.function.ty(other.args[0]) == self.function.ty(first.args[0])
                && self.captures.get(&inst) == left.as_ref()
                && self.places.get(inst).is_some_and(|place| place.0 == block)
        };
        (op.is_arithmetic() && insts.iter().all(is_alike)).then_some(())?;
        let place = (block, insts.iter().map(|&inst| self.places[inst].1).max());
        let mut args = Vec::new();
        for index in 0..first.args.len() {
            let operands: Vec<Value> = insts.iter().map(|&inst| self.function.insts[inst].args[index]).collect();
            let is_one_condition =
                op == Op::Select && index == 0 && self.function.as_const(operands[0]).is_some() && left.is_some();
            args.push(if is_one_condition { operands[0] } else { self.vector(&operands, place, depth) });
        }
        // A loop may have led back here.
        if let Some(&Some(known)) = self.packs.get(tuple) {
            return Some(known);
        }
        let ty = self.function.ty(tuple[0]).with_lanes(tuple.len() as u32);
        let vector = self.at(place, first.location, |builder| builder.value(op, &args, ty));
        match (left, self.function.def(vector)) {
            // What a loop leaves can be read only after it, so the scalar copies stay for their own uses.
            (Some(left), Def::Inst(inst)) => _ = self.captures.insert(inst, left),
            _ => self.extract(tuple, vector, place),
        }
        Some(vector)
    }

    fn pack_params(&mut self, block: Block, tuple: &[Value], depth: u32) -> Option<Value> {
        let params = &self.function.blocks[block].params;
        let indices: Vec<usize> =
            tuple.iter().map(|value| params.iter().position(|param| param == value)).collect::<Option<_>>()?;
        let (index, ty) = (params.len(), self.function.ty(tuple[0]).with_lanes(tuple.len() as u32));
        let vector = self.function.add_param(block, ty);
        self.packs.insert(tuple.to_vec(), Some(vector));
        self.extract(tuple, vector, (block, None));
        let mut edges = Vec::new();
        for &from in &self.cfg.predecessors[block] {
            for (number, edge) in self.function.blocks[from].terminator.edges_mut().iter_mut().enumerate() {
                if edge.target == block && edge.args.len() == index {
                    edge.args.push(vector);
                    edges.push((from, number));
                }
            }
        }
        for (from, number) in edges {
            let BlockData { terminator, insts, .. } = &self.function.blocks[from];
            let passed: Vec<Value> = indices.iter().map(|&index| terminator.edges()[number].args[index]).collect();
            let passed = self.vector(&passed, (from, Some(insts.len())), depth);
            self.function.blocks[from].terminator.edges_mut()[number].args[index] = passed;
        }
        Some(vector)
    }

    /// Packed if it can be, and else put together at `place`.
    fn vector(&mut self, tuple: &[Value], place: Place, depth: u32) -> Value {
        self.packed(tuple, depth + 1).unwrap_or_else(|| {
            self.at(place, Location::default(), |builder| match tuple.iter().all(|&value| value == tuple[0]) {
                true => builder.splat(tuple[0], tuple.len() as u32),
                false => builder.concat(tuple),
            })
        })
    }

    fn extract(&mut self, tuple: &[Value], vector: Value, place: Place) {
        for (&value, lane) in tuple.iter().zip(0..) {
            let component = self.at(place, Location::default(), |builder| builder.slice(vector, lane, 1));
            self.extracted.entry(place).or_default().push((value, component));
        }
    }

    fn at(&mut self, place: Place, location: Location, build: impl FnOnce(&mut Builder) -> Value) -> Value {
        let (block, pointer_bytes) = (place.0, self.pointer_bytes);
        let length = self.function.blocks[block].insts.len();
        let value = build(&mut Builder { function: self.function, block, location, pointer_bytes });
        self.added.entry(place).or_default().extend(self.function.blocks[block].insts.drain(length..));
        value
    }

    /// Places the new instructions. Whatever follows a pack takes its scalars from there, so that the old ones die.
    fn finish(mut self) {
        let mut replacements = FxHashMap::default();
        for &block in &self.cfg.order {
            let old = std::mem::take(&mut self.function.blocks[block].insts);
            for at in [None].into_iter().chain((0..=old.len()).map(Some)) {
                let own = at.and_then(|at| old.get(at)).copied();
                for inst in own.into_iter().chain(self.added.remove(&(block, at)).unwrap_or_default()) {
                    let args = &mut self.function.insts[inst].args;
                    args.iter_mut().for_each(|arg| *arg = replacements.get(arg).copied().unwrap_or(*arg));
                    self.function.blocks[block].insts.push(inst);
                }
                replacements.extend(self.extracted.remove(&(block, at)).unwrap_or_default());
            }
            self.function.blocks[block].terminator.map_uses(|value| replacements.get(&value).copied().unwrap_or(value));
        }
    }
}
