//! Copies one region out of the kernel, with the code that hands its values on to the next.

use super::live::{Field, Live, Place, stored_type};
use crate::inputs::Input;
use crate::plan::Group;
use crate::private::Copies;
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// A region's function, its inputs and its successors.
pub type Piece = (Function, Vec<Input>, Vec<u32>);

pub struct Whole<'a> {
    pub function: &'a Function,
    pub group: &'a Group,
    pub homes: Table<Value, Option<Block>>,
    /// The region that begins at each cut.
    pub numbers: FxHashMap<Block, u32>,
    pub live: &'a Live,
    pub waiting: Option<u64>,
    pub pointer_bytes: u32,
}

/// One region in the making.
struct Extraction<'a> {
    whole: &'a Whole<'a>,
    builder: Builder<'a>,
    inputs: Vec<Input>,
    copies: Copies,
    values: FxHashMap<Value, Value>,
    /// Holds a value that arrives from the last region and is also defined anew in this one.
    variables: FxHashMap<Value, Value>,
    /// The values whose places already hold them.
    unchanged: FxHashSet<Value>,
}

impl Whole<'_> {
    pub fn extract(&self, start: Block) -> Piece {
        let source = self.function;
        let mut order = vec![start];
        let mut inside = FxHashSet::from_iter([start]);
        let mut successors = Vec::new();
        // Breadth first, which puts each definition before the uses that it dominates.
        for next in 0.. {
            let Some(&block) = order.get(next) else { break };
            for successor in source.successors(block) {
                match self.numbers.get(&successor) {
                    Some(&number) => successors.push(number),
                    None if inside.insert(successor) => order.push(successor),
                    None => {}
                }
            }
            if source.successors(block).next().is_none() {
                successors.push(self.end());
            }
        }
        successors.sort_unstable();
        successors.dedup();

        let mut function = Function::define(&source.name, Linkage::Internal, source.params.clone(), Vec::new());
        function.slots = source.slots.clone();
        let common = source.blocks[Function::ENTRY].params.iter().zip(&function.blocks[Function::ENTRY].params);
        let values = common.map(|(&old, &new)| (old, new)).collect();
        let mut builder = Builder::new(&mut function, Function::ENTRY, self.pointer_bytes);
        let mut region = Extraction {
            whole: self,
            inputs: Input::COMMON.into(),
            copies: self.group.item_copies(&mut builder),
            values,
            builder,
            variables: FxHashMap::default(),
            unchanged: FxHashSet::default(),
        };
        if start != Function::ENTRY {
            region.receive(start, &inside);
        }
        let blocks: FxHashMap<Block, Block> =
            order.iter().map(|&block| (block, region.builder.function.add_block())).collect();
        region.builder.terminate(Terminator::Jump(blocks[&start].into()));
        for block in order {
            region.copy_block(block, block == start, &blocks, successors.len() > 1);
        }
        let inputs = region.inputs;
        (function, inputs, successors)
    }

    fn end(&self) -> u32 {
        self.numbers.len() as u32 + 1
    }
}

impl Extraction<'_> {
    fn input(&mut self, input: Input) -> Value {
        let index = self.inputs.iter().position(|&known| known == input).unwrap_or_else(|| {
            let ty = input.ty(&self.whole.live.state, self.whole.pointer_bytes);
            self.builder.function.params.push(ty);
            self.builder.function.add_param(Function::ENTRY, ty);
            self.inputs.push(input);
            self.inputs.len() - 1
        });
        self.builder.function.blocks[Function::ENTRY].params[index]
    }

    fn element(&mut self, Field { array, record_bytes, offset }: Field) -> Value {
        let record = self.copies.address(&mut self.builder, array, record_bytes);
        self.builder.offset(record, offset)
    }

    fn access(&self, ty: Type) -> Access {
        Access::new(AddressSpace::Private, ty.bytes(self.whole.pointer_bytes))
    }

    fn store(&mut self, address: Value, value: Value) {
        let ty = stored_type(self.builder.function.ty(value));
        let word =
            if self.builder.function.ty(value) == Type::Bool { self.builder.resize(value, false, ty) } else { value };
        self.builder.store(address, word, self.access(ty));
    }

    /// What was stored as `word`.
    fn restore(&mut self, word: Value, ty: Type) -> Value {
        if ty != Type::Bool {
            return word;
        }
        let zero = self.builder.constant(Type::I32, 0);
        self.builder.compare(Predicate::Ne, word, zero)
    }

    fn load(&mut self, address: Value, ty: Type) -> Value {
        let word = self.builder.load(stored_type(ty), address, self.access(stored_type(ty)));
        self.restore(word, ty)
    }

    fn read(&mut self, value: Value) -> Value {
        let ValueData { ty, def } = self.whole.function.values[value];
        match (def, self.variables.get(&value)) {
            (_, Some(&variable)) => self.load(variable, ty),
            (Def::Inst(_) | Def::Param(_), None) => self.values[&value],
            _ => self.builder.function.intern(ty, def),
        }
    }

    fn define(&mut self, value: Value, new: Value) {
        match self.variables.get(&value) {
            Some(&variable) => self.store(variable, new),
            None => drop(self.values.insert(value, new)),
        }
    }

    fn copy_instruction(&mut self, instruction: &Instruction) {
        let args: Values = instruction.args.iter().map(|&arg| self.read(arg)).collect();
        let types: Vec<Type> = instruction.results.iter().map(|&result| self.whole.function.ty(result)).collect();
        self.builder.location = instruction.location;
        for (&old, new) in instruction.results.iter().zip(self.builder.push(instruction.op, &args, &types)) {
            self.define(old, new);
        }
    }

    fn receive(&mut self, start: Block, inside: &FxHashSet<Block>) {
        let Whole { function: source, live, homes, .. } = self.whole;
        for &value in live.kept[&start].iter().chain(&live.recomputed[&start]) {
            if source.def(value) != Def::Param(start) && homes[value].is_some_and(|home| inside.contains(&home)) {
                let bytes = stored_type(source.ty(value)).bytes(self.whole.pointer_bytes);
                self.variables.insert(value, self.builder.function.add_slot(bytes, bytes));
            }
        }
        for &value in &live.kept[&start] {
            let ty = source.ty(value);
            let received = match live.places[&value] {
                Place::State(index) => {
                    let word = self.input(Input::State(index));
                    self.restore(word, ty)
                }
                Place::Array(field) => {
                    let address = self.element(field);
                    self.load(address, ty)
                }
            };
            self.define(value, received);
            self.unchanged.extend((!self.variables.contains_key(&value)).then_some(value));
        }
        for instruction in live.recomputed[&start].iter().filter_map(|&value| source.producer(value)) {
            self.copy_instruction(&Instruction { location: Location::default(), ..instruction.clone() });
        }
    }

    fn copy_block(&mut self, block: Block, is_start: bool, blocks: &FxHashMap<Block, Block>, has_choice: bool) {
        let source = self.whole.function;
        self.builder.block = blocks[&block];
        for &param in source.blocks[block].params.iter().filter(|_| !is_start) {
            let new = self.builder.function.add_param(blocks[&block], source.ty(param));
            self.define(param, new);
        }
        source.block_insts(block).for_each(|instruction| self.copy_instruction(instruction));
        self.builder.location = source.blocks[block].location;
        let mut terminator = source.blocks[block].terminator.clone();
        if terminator.edges().is_empty() {
            return self.leave(self.whole.end(), has_choice);
        }
        terminator.map_uses(|value| self.read(value));
        for (edge, old) in terminator.edges_mut().iter_mut().zip(source.blocks[block].terminator.edges()) {
            let Some(&number) = self.whole.numbers.get(&old.target) else {
                edge.target = blocks[&old.target];
                continue;
            };
            self.builder.block = self.builder.function.add_block();
            self.hand_over(old);
            self.leave(number, has_choice);
            *edge = self.builder.block.into();
        }
        self.builder.block = blocks[&block];
        self.builder.terminate(terminator);
    }

    fn hand_over(&mut self, edge: &Edge) {
        let Whole { function: source, live, .. } = self.whole;
        for &value in &live.kept[&edge.target] {
            let param = source.blocks[edge.target].params.iter().position(|&param| param == value);
            let (given, place) = (param.map_or(value, |index| edge.args[index]), live.places[&value]);
            if self.unchanged.contains(&given) && live.places[&given] == place {
                continue;
            }
            let address = match place {
                Place::State(index) => self.input(Input::NextState(index)),
                Place::Array(field) => self.element(field),
            };
            let given = self.read(given);
            self.store(address, given);
        }
    }

    fn leave(&mut self, next: u32, has_choice: bool) {
        let next = self.builder.constant(Type::I32, next.into());
        if let Some(offset) = self.whole.waiting {
            let own = self.element(Field::whole(offset, 4));
            self.store(own, next);
            for (bound, op) in [(Input::NextRegion, BinaryOp::UMin), (Input::LastRegion, BinaryOp::UMax)] {
                let address = self.input(bound);
                let so_far = self.load(address, Type::I32);
                let extreme = self.builder.binary(op, so_far, next);
                self.store(address, extreme);
            }
        } else if has_choice {
            let address = self.input(Input::NextRegion);
            self.store(address, next);
        }
        self.builder.terminate(Terminator::Return(Vec::new()));
    }
}
