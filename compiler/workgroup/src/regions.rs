//! Cuts a kernel at its barriers into regions, each a function of its own.
//!
//! Uniform control flow around barriers is cut too, at every branch and join. It then runs once, outside the
//! work-item loops, and no code is repeated. Where a barrier stands under a branch that may diverge, each work-item
//! records the region that it waits at, so that those that left early disturb nothing.

use crate::live::{self, Live, Place, stored_type};
use crate::private::Copies;
use crate::shapes::Question;
use crate::structure::reaching;
use crate::version::Context;
use crate::{Area, HammockId, Input, Structure, canonical, edit};
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Code {
    pub function: Function,
    pub inputs: Vec<Input>,
    pub successors: Vec<u32>,
}

#[derive(Default)]
pub struct Split {
    pub regions: Vec<Code>,
    pub state: Vec<Type>,
    pub waiting: Option<u64>,
    pub item_area: Area,
}

pub fn split(function: &mut Function, context: &Context) -> Split {
    let pointer_bytes = context.pointer_bytes;
    let mut split = Split::default();
    let barriers = cut_at_barriers(function);
    if barriers.is_empty() {
        split.regions.push(Code { function: function.clone(), inputs: Input::COMMON.into(), successors: vec![1] });
        return split;
    }
    keep_private_variables(function, &barriers, &mut split.item_area, context);
    let structure = canonical::structure(function);
    let ask = |function: &Function, structure: &Structure| {
        let pure_functions = &context.pure_functions;
        let inputs = &Input::COMMON;
        Question { function, structure, inputs, geometry: None, may_assume: &|_| false, pure_functions, pointer_bytes }
            .answer()
    };
    let mut shapes = ask(function, &structure);
    if crate::induction::share_counters(function, &structure, &shapes.of, &barriers, pointer_bytes) {
        shapes = ask(function, &structure);
    }

    let mut is_cut: FxHashSet<Block> = barriers.iter().copied().collect();
    let mut in_step = structure.hammocks.table(true);
    for (id, hammock) in structure.hammocks.iter() {
        in_step[id] = !shapes.divergent[id] && hammock.parent.is_none_or(|parent| in_step[parent]);
    }
    let around_barriers: FxHashSet<_> =
        barriers.iter().flat_map(|&barrier| structure.around(structure.cfg.predecessors[barrier][0])).collect();
    for &id in around_barriers.iter().filter(|&&id| id != Structure::ROOT && in_step[id]) {
        let hammock = &structure.hammocks[id];
        for &block in hammock.members.iter().filter(|&&block| structure.owner[block] == id) {
            let parts = function.successors(block).count() > 1;
            is_cut
                .extend(function.successors(block).filter(|&next| parts || structure.cfg.predecessors[next].len() > 1));
        }
    }
    // All work-items meet again after the outermost branch that parts them, and what follows need not be repeated.
    let outermost =
        |&&id: &&HammockId| !in_step[id] && structure.hammocks[id].parent.is_some_and(|parent| in_step[parent]);
    is_cut.extend(around_barriers.iter().filter(outermost).map(|&id| structure.hammocks[id].exit));
    // The function's exit has nothing to run.
    is_cut.remove(&structure.hammocks[Structure::ROOT].exit);
    if around_barriers.iter().any(|&id| !in_step[id]) {
        split.waiting = Some(split.item_area.place(4, 4));
    }

    let cuts: Vec<Block> = structure.cfg.order.iter().copied().filter(|block| is_cut.contains(block)).collect();
    let live = live::analyse(function, &structure, &shapes.of, &cuts, (&mut split.item_area, pointer_bytes));
    let whole = Whole {
        function,
        homes: edit::homes(function, &structure.cfg),
        numbers: cuts.iter().copied().zip(1..).collect(),
        live: &live,
        waiting: split.waiting,
        pointer_bytes,
    };
    for start in std::iter::once(Function::ENTRY).chain(cuts) {
        let mut code = whole.extract(start);
        context.clean(&mut code.function);
        epicl_passes::make_reducible(&mut code.function);
        split.regions.push(code);
    }
    split.state = live.state;
    split
}

/// Ends a block at each barrier, and gives the blocks that follow them.
fn cut_at_barriers(function: &mut Function) -> Vec<Block> {
    let mut starts = Vec::new();
    for block in Cfg::of(function).order {
        while let Some(at) =
            function.blocks[block].insts.iter().rposition(|&inst| function.insts[inst].op == Op::Barrier)
        {
            let start = function.add_block();
            let before = &mut function.blocks[block];
            let insts = before.insts.split_off(at + 1);
            before.insts.pop();
            let terminator = std::mem::replace(&mut before.terminator, Terminator::Jump(start.into()));
            function.blocks[start] = BlockData { insts, terminator, location: before.location, ..BlockData::default() };
            starts.push(start);
        }
    }
    starts
}

fn item_copies(function: &Function) -> Copies {
    let [base, index, count] = [Input::ItemArea, Input::Item, Input::Items].map(|input| edit::input(function, input));
    Copies { base, index, count }
}

/// Moves the private variables that may hold something across a barrier to the item area.
fn keep_private_variables(function: &mut Function, barriers: &[Block], area: &mut Area, context: &Context) {
    if context.options.debug {
        crate::watch::shadow_variables(function, barriers, context.pointer_bytes);
    }
    let cfg = Cfg::of(function);
    let is_watched: Table<Slot, bool> = function.slots.values().map(|slot| slot.variable.is_some()).collect();
    let before: Vec<Table<Block, bool>> =
        barriers.iter().map(|&start| reaching(&cfg, [cfg.predecessors[start][0]])).collect();
    let crosses = |slot: Slot, usage: &crate::private::Usage| {
        let leads_to_use = reaching(&cfg, usage.blocks.iter().copied());
        let spans = |(&start, before): (&Block, &Table<Block, bool>)| {
            leads_to_use[start] && usage.blocks.iter().any(|&block| before[block])
        };
        usage.escapes || (!is_watched[slot] && barriers.iter().zip(&before).any(spans))
    };
    item_copies(function).relocate(function, &crosses, area, context.pointer_bytes);
}

struct Whole<'a> {
    function: &'a Function,
    homes: Table<Value, Option<Block>>,
    /// The region that begins at each cut.
    numbers: FxHashMap<Block, u32>,
    live: &'a Live,
    waiting: Option<u64>,
    pointer_bytes: u32,
}

/// One region in the making.
struct Extraction<'a> {
    whole: &'a Whole<'a>,
    builder: Builder<'a>,
    inputs: Vec<Input>,
    values: FxHashMap<Value, Value>,
    /// Holds a value that arrives from the last region and is also defined anew in this one.
    variables: FxHashMap<Value, Value>,
    /// The values whose places already hold them.
    unchanged: FxHashSet<Value>,
}

impl Whole<'_> {
    fn extract(&self, start: Block) -> Code {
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
        let mut region = Extraction {
            whole: self,
            inputs: Input::COMMON.into(),
            values: common.map(|(&old, &new)| (old, new)).collect(),
            builder: Builder::new(&mut function, Function::ENTRY, self.pointer_bytes),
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
        Code { function, inputs, successors }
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

    fn element(&mut self, offset: u64, ty: Type) -> Value {
        let bytes = ty.bytes(self.whole.pointer_bytes).into();
        item_copies(self.builder.function).address(&mut self.builder, offset, bytes)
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
                Place::Array(offset) => {
                    let address = self.element(offset, stored_type(ty));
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
                Place::Array(offset) => self.element(offset, stored_type(source.ty(value))),
            };
            let given = self.read(given);
            self.store(address, given);
        }
    }

    fn leave(&mut self, next: u32, has_choice: bool) {
        let address = match self.whole.waiting {
            Some(offset) => Some(self.element(offset, Type::I32)),
            None => has_choice.then(|| self.input(Input::NextRegion)),
        };
        if let Some(address) = address {
            let next = self.builder.constant(Type::I32, next.into());
            self.store(address, next);
        }
        self.builder.terminate(Terminator::Return(Vec::new()));
    }
}
