//! Folding and value numbering, in one walk of the dominator tree.
//!
//! An instruction meets the rules with operands that are folded already, so a rule looks only a step or two deep.
//! Branches on constants are decided on the way, and the blocks that they cut off are not visited.

mod arithmetic;
mod bits;
mod conditions;
pub mod evaluate;
mod floats;
mod memory;
mod pointers;

use crate::edit::{self, Replacements};
use epicl_ir::*;
use memory::Memory;
use rustc_hash::FxHashMap;

/// Rules make instructions that meet the rules again. This bounds the nesting.
const MAX_NESTING: u32 = 16;

/// `globals` lets loads from constants be folded.
pub fn fold(function: &mut Function, globals: Option<&Arena<GlobalId, Global>>, pointer_bytes: u32) {
    let (cfg, dominators, loops) = edit::analyse(function);
    let mut folder = Folder {
        memory: Memory::new(function, &cfg, &loops),
        arrivals: function.blocks.table(Vec::new()),
        possible: Vec::new(),
        known_conditions: FxHashMap::default(),
        numbered: FxHashMap::with_capacity_and_hasher(edit::size_of(function, &cfg.order), Default::default()),
        function,
        globals,
        pointer_bytes,
        dominators: &dominators,
        replacements: Replacements::default(),
        block: Function::ENTRY,
        location: Location::default(),
        nesting: 0,
    };
    let mut visited = folder.function.blocks.table(false);
    for block in edit::dominator_preorder(&dominators) {
        let mut retreating = cfg.predecessors[block].iter().filter(|&&from| cfg.position(from) >= cfg.position(block));
        let closes_cycle = retreating.clone().next().is_some();
        let is_entered = !folder.arrivals[block].is_empty() || retreating.any(|&p| !dominators.dominates(block, p));
        if dominators.parent(block).is_none_or(|parent| visited[parent] && is_entered) {
            visited[block] = true;
            folder.block(block, closes_cycle, &loops);
        }
    }
}

/// An operation, its operands and its type. Operations that differ in `NoWrap` stay apart, so each keeps its promise.
type Key = (Op, [Value; 3], Type);

struct Folder<'a> {
    function: &'a mut Function,
    globals: Option<&'a Arena<GlobalId, Global>>,
    pointer_bytes: u32,
    dominators: &'a Dominators,
    replacements: Replacements,
    /// An entry holds only where its block dominates. The walk never comes back to a subtree that it has left.
    numbered: FxHashMap<Key, (Value, Block)>,
    known_conditions: FxHashMap<Value, (bool, Block)>,
    /// By value, the bits that may be set.
    possible: Vec<u64>,
    /// The edges into each block that may be taken, from the blocks visited so far.
    arrivals: Table<Block, Vec<(Block, usize)>>,
    memory: Memory,
    block: Block,
    location: Location,
    nesting: u32,
}

impl Folder<'_> {
    fn block(&mut self, block: Block, closes_cycle: bool, loops: &Loops) {
        self.block = block;
        let arrivals = std::mem::take(&mut self.arrivals[block]);
        self.memory.enter(block, &arrivals, closes_cycle, loops);
        if !closes_cycle && !arrivals.is_empty() {
            self.learn_from(&arrivals);
        }
        for inst in std::mem::take(&mut self.function.blocks[block].insts) {
            self.instruction(inst);
        }
        self.memory.leave(block);
        self.terminator();
    }

    fn learn_from(&mut self, arrivals: &[(Block, usize)]) {
        for index in 0..self.function.blocks[self.block].params.len() {
            let mut args = arrivals.iter().map(|&arrival| edit::edge(self.function, arrival).args[index]);
            if let Some(first) = args.next()
                && args.all(|arg| arg == first)
            {
                self.replacements.insert(self.function.blocks[self.block].params[index], first);
            }
        }
        if let &[(source, index)] = arrivals
            && let Terminator::Branch(condition, _) = self.function.blocks[source].terminator
        {
            self.known_conditions.insert(condition, (index == 0, self.block));
        }
    }

    fn operand(&mut self, value: Value) -> Value {
        let value = self.replacements.resolve(value);
        if self.function.ty(value) == Type::Bool
            && let Some(&(truth, block)) = self.known_conditions.get(&value)
            && self.dominators.dominates(block, self.block)
        {
            return self.constant(Type::Bool, truth.into());
        }
        value
    }

    fn instruction(&mut self, inst: Inst) {
        let mut args = std::mem::take(&mut self.function.insts[inst].args);
        args.iter_mut().for_each(|arg| *arg = self.operand(*arg));
        let data = &mut self.function.insts[inst];
        data.args = args.as_slice().into();
        self.location = data.location;
        let (op, result) = (data.op, data.results.first().copied());
        let same = match result {
            Some(result) if op.is_pure() => Some(self.number(op, &args, self.function.ty(result), Some(result))),
            _ => self.effect(op, &args, result),
        };
        match same.zip(result) {
            Some((same, result)) if same != result => self.replacements.insert(result, same),
            _ => self.function.blocks[self.block].insts.push(inst),
        }
    }

    /// The value of a pure operation. `existing` is an instruction's result that serves if nothing better does.
    fn number(&mut self, op: Op, args: &[Value], ty: Type, existing: Option<Value>) -> Value {
        if self.nesting < MAX_NESTING {
            self.nesting += 1;
            let simpler = self.simplify(op, args, ty);
            self.nesting -= 1;
            if let Some(simpler) = simpler {
                return simpler;
            }
        }
        let possible = self.possible_result(op, args, ty);
        if possible == 0 {
            return self.constant(ty, 0);
        }
        let mut operands = [Value(u32::MAX); 3];
        operands[..args.len()].copy_from_slice(args);
        if matches!(op, Op::Binary(op, _) if arithmetic::is_commutative(op)) && operands[0] > operands[1] {
            operands.swap(0, 1);
        }
        if let Some(&(value, block)) = self.numbered.get(&(op, operands, ty))
            && self.dominators.dominates(block, self.block)
        {
            return value;
        }
        let value = existing.unwrap_or_else(|| {
            let inst = self.function.add_inst(op, args, &[ty], self.location);
            self.function.blocks[self.block].insts.push(inst);
            self.function.insts[inst].results[0]
        });
        self.numbered.insert((op, operands, ty), (value, self.block));
        self.set_possible(value, possible);
        value
    }

    fn simplify(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        if let Some(value) = self.evaluate(op, args, ty) {
            return Some(value);
        }
        match (op, args) {
            (Op::Unary(op), &[a]) => self.simplify_unary(op, a),
            (Op::Binary(op, flags), &[a, b]) => self.simplify_binary(op, flags, a, b),
            (Op::Compare(predicate), &[a, b]) => self.simplify_compare(predicate, a, b),
            (Op::Convert(conversion), &[a]) => self.simplify_convert(conversion, a, ty),
            (Op::Select, &[condition, a, b]) => self.simplify_select(condition, a, b),
            (Op::PtrAdd, &[pointer, offset]) => self.simplify_ptr_add(pointer, offset),
            _ => None,
        }
    }

    /// With constant operands, of which one may instead be a choice between two constants.
    fn evaluate(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        let from = self.function.ty(*args.first()?);
        let (mut if_true, mut if_false, mut chooser) = ([0; 3], [0; 3], None);
        for (index, &arg) in args.iter().enumerate() {
            if let Some(bits) = self.function.as_const(arg) {
                (if_true[index], if_false[index]) = (bits, bits);
            } else {
                let condition;
                (condition, if_true[index], if_false[index]) = self.as_choice(arg)?;
                (*chooser.get_or_insert(condition) == condition).then_some(())?;
            }
        }
        let if_true = evaluate::evaluate(op, &if_true[..args.len()], from, ty)?;
        let if_true = self.constant(ty, if_true);
        let Some(condition) = chooser else { return Some(if_true) };
        let if_false = evaluate::evaluate(op, &if_false[..args.len()], from, ty)?;
        let if_false = self.constant(ty, if_false);
        Some(self.select(condition, if_true, if_false))
    }

    fn terminator(&mut self) {
        self.location = self.function.blocks[self.block].location;
        let mut terminator = std::mem::take(&mut self.function.blocks[self.block].terminator);
        terminator.map_uses(|value| self.operand(value));
        let decided = terminator.operands().first().and_then(|&value| self.function.as_const(value));
        let taken = match &mut terminator {
            Terminator::Branch(_, [a, b]) if a == b => Some(0),
            Terminator::Branch(condition, edges) => {
                if let Some(opposite) = self.as_unary(*condition, UnaryOp::Not) {
                    *condition = opposite;
                    edges.swap(0, 1);
                }
                decided.map(|truth| usize::from(truth == 0))
            }
            Terminator::Switch { edges, .. } if edges.iter().all(|edge| *edge == edges[0]) => Some(0),
            Terminator::Switch { cases, .. } => {
                decided.map(|bits| cases.iter().position(|&case| case == bits).unwrap_or(cases.len()))
            }
            _ => None,
        };
        if let Some(index) = taken {
            terminator = Terminator::Jump(terminator.edges()[index].clone());
        }
        for (index, edge) in terminator.edges().iter().enumerate() {
            self.arrivals[edge.target].push((self.block, index));
        }
        self.function.blocks[self.block].terminator = terminator;
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.number(Op::Unary(op), &[a], self.function.ty(a), None)
    }

    fn binary(&mut self, op: BinaryOp, flags: NoWrap, a: Value, b: Value) -> Value {
        self.number(Op::Binary(op, flags), &[a, b], self.function.ty(a), None)
    }

    fn with_constant(&mut self, op: BinaryOp, flags: NoWrap, a: Value, bits: u64) -> Value {
        let b = self.constant(self.function.ty(a), bits);
        self.binary(op, flags, a, b)
    }

    fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        self.number(Op::Compare(predicate), &[a, b], Type::Bool, None)
    }

    fn convert(&mut self, conversion: Conversion, a: Value, to: Type) -> Value {
        if self.function.ty(a) == to { a } else { self.number(Op::Convert(conversion), &[a], to, None) }
    }

    fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.number(Op::Select, &[condition, a, b], self.function.ty(a), None)
    }

    fn as_unary(&self, value: Value, op: UnaryOp) -> Option<Value> {
        self.function.producer(value).filter(|inst| inst.op == Op::Unary(op)).map(|inst| inst.args[0])
    }

    fn as_binary(&self, value: Value) -> Option<(BinaryOp, NoWrap, Value, Value)> {
        let inst = self.function.producer(value)?;
        if let Op::Binary(op, flags) = inst.op { Some((op, flags, inst.args[0], inst.args[1])) } else { None }
    }

    fn as_with_constant(&self, value: Value) -> Option<(BinaryOp, NoWrap, Value, u64)> {
        let (op, flags, a, b) = self.as_binary(value)?;
        Some((op, flags, a, self.function.as_const(b)?))
    }

    fn as_convert(&self, value: Value) -> Option<(Conversion, Value)> {
        let inst = self.function.producer(value)?;
        if let Op::Convert(conversion) = inst.op { Some((conversion, inst.args[0])) } else { None }
    }
}
