//! Replaces calls by copies of their callees.

use crate::edit::Replacements;
use crate::unroll::arrays::MAX_ARRAY_BYTES;
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// Inlines the calls that `wanted` accepts, also those that come with the copies. Callees are compact.
pub fn inline_calls(function: &mut Function, module: &Module, wanted: impl Fn(Inst, FuncId) -> bool) -> bool {
    let mut work = Cfg::of(function).order;
    let mut inliner = Inliner { function, replacements: Replacements::default(), shared_slots: FxHashMap::default() };
    let mut changed = false;
    while let Some(mut block) = work.pop() {
        let data = &mut inliner.function.blocks[block];
        let (terminator, location) = (std::mem::take(&mut data.terminator), data.location);
        for inst in std::mem::take(&mut data.insts) {
            match inliner.function.insts[inst].op {
                Op::Call(callee) if wanted(inst, callee) => {
                    block = inliner.splice(block, inst, callee, &module.functions[callee], &mut work);
                    changed = true;
                }
                _ => inliner.function.blocks[block].insts.push(inst),
            }
        }
        let data = &mut inliner.function.blocks[block];
        (data.terminator, data.location) = (terminator, location);
    }
    inliner.replacements.apply(function);
    changed
}

struct Inliner<'f> {
    function: &'f mut Function,
    replacements: Replacements,
    /// The copies of a callee never run at once, so they share the slots that are too large to become values.
    shared_slots: FxHashMap<(FuncId, Slot), Value>,
}

impl Inliner<'_> {
    /// Ends `block` with a jump into a copy of `callee`, whose blocks join `work`. Gives the block that it returns to.
    fn splice(&mut self, block: Block, call: Inst, id: FuncId, callee: &Function, work: &mut Vec<Block>) -> Block {
        let Instruction { args, results, location: call_location, .. } = self.function.insts[call].clone();
        let place = |location: Location| if location.line == 0 { call_location } else { location };
        let blocks: Table<Block, Block> = callee.blocks.ids().map(|_| self.function.add_block()).collect();
        work.extend(blocks.values());
        let after = self.function.add_block();
        for &result in &results {
            self.replacements.insert(result, self.function.add_param(after, self.function.ty(result)));
        }
        self.function.blocks[block].terminator = Terminator::Jump(blocks[Function::ENTRY].into());
        self.function.blocks[block].location = call_location;
        let first_inst = self.function.insts.len();
        let mut args = args.into_iter();
        let import = |data: &ValueData| match data.def {
            Def::Param(Function::ENTRY) if let Some(arg) = args.next() => arg,
            Def::Param(home) => self.function.add_param(blocks[home], data.ty),
            Def::Inst(inst) => self
                .function
                .values
                .push(ValueData { ty: data.ty, def: Def::Inst(Inst::new(first_inst + inst.index())) }),
            Def::Slot(slot) => self.import_slot(id, slot, &callee.slots[slot]),
            def => self.function.intern(data.ty, def),
        };
        let values: Table<Value, Value> = callee.values.values().map(import).collect();
        for inst in callee.insts.values() {
            let map = |list: &Values| list.iter().map(|&value| values[value]).collect();
            let (args, results) = (map(&inst.args), map(&inst.results));
            self.function.insts.push(Instruction { op: inst.op, args, results, location: place(inst.location) });
        }
        for (source, data) in callee.blocks.iter() {
            let mut terminator = data.terminator.clone();
            terminator.map_uses(|value| values[value]);
            terminator.edges_mut().iter_mut().for_each(|edge| edge.target = blocks[edge.target]);
            let terminator = match terminator {
                Terminator::Return(args) => Terminator::Jump(Edge { target: after, args }),
                Terminator::Unreachable => {
                    let args = callee.returns.iter().map(|&ty| self.function.constant(ty, 0)).collect();
                    Terminator::Jump(Edge { target: after, args })
                }
                other => other,
            };
            let copy = &mut self.function.blocks[blocks[source]];
            copy.insts = data.insts.iter().map(|inst| Inst::new(first_inst + inst.index())).collect();
            (copy.terminator, copy.location, copy.unroll) = (terminator, place(data.location), data.unroll);
        }
        after
    }

    fn import_slot(&mut self, callee: FuncId, slot: Slot, data: &SlotData) -> Value {
        let mut add = || {
            let slot = self.function.slots.push(data.clone());
            self.function.intern(Type::Ptr, Def::Slot(slot))
        };
        if data.size > MAX_ARRAY_BYTES { *self.shared_slots.entry((callee, slot)).or_insert_with(add) } else { add() }
    }
}
