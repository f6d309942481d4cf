//! Counts a loop's trips by running the part of it that depends on constants alone.

use crate::edit;
use crate::fold::evaluate::evaluate;
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// How many instructions deep a condition or a step is followed.
const MAX_DEPTH: u32 = 8;
/// How many of a loop's exits are tried.
const MAX_EXITS: usize = 4;

pub struct Shape<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub dominators: &'a Dominators,
    pub loops: &'a Loops,
    pub incoming: Table<Block, Vec<(Block, usize)>>,
}

impl<'a> Shape<'a> {
    pub fn new(function: &'a Function, cfg: &'a Cfg, dominators: &'a Dominators, loops: &'a Loops) -> Self {
        Self { function, cfg, dominators, loops, incoming: edit::incoming_edges(function, cfg) }
    }

    /// The conditions that every trip tests, each with the truth that ends the loop.
    pub fn exits(&self, id: LoopId) -> impl Iterator<Item = (Value, bool)> {
        let data = &self.loops.all[id];
        let exit = move |&block: &Block| {
            let Terminator::Branch(condition, edges) = &self.function.blocks[block].terminator else { return None };
            let side = edges.iter().position(|edge| !self.loops.contains(id, edge.target))?;
            let is_always_met = data.latches.iter().all(|&latch| self.dominators.dominates(block, latch));
            is_always_met.then_some((*condition, side == 0))
        };
        data.blocks.iter().filter(move |&&block| self.loops.innermost[block] == Some(id)).filter_map(exit)
    }

    /// How often at most the loop jumps back to its header, if that is no more than `limit`.
    pub fn trips(&self, id: LoopId, limit: usize) -> Option<usize> {
        let header = self.loops.all[id].header;
        let (back, entries): (Vec<_>, Vec<_>) =
            self.incoming[header].iter().partition(|&&(source, _)| self.dominators.dominates(header, source));
        let common = |edges: &[(Block, usize)], index: usize| {
            let mut args = edges.iter().map(|&edge| edit::edge(self.function, edge).args[index]);
            args.next().filter(|&first| args.all(|arg| arg == first))
        };
        let counter = |(index, &param): (usize, &Value)| {
            Some((param, self.function.as_const(common(&entries, index)?)?, common(&back, index)?))
        };
        let mut counters: Vec<_> = self.function.blocks[header].params.iter().enumerate().filter_map(counter).collect();
        let exits: Vec<_> = self.exits(id).take(MAX_EXITS).collect();
        let mut known = FxHashMap::default();
        for trips in 0..=limit {
            known.clear();
            known.extend(counters.iter().map(|&(param, bits, _)| (param, Some(bits))));
            if exits.iter().any(|&(condition, ends)| self.value(condition, &mut known, MAX_DEPTH) == Some(ends.into()))
            {
                return Some(trips);
            }
            counters.retain_mut(|(_, bits, step)| {
                self.value(*step, &mut known, MAX_DEPTH).map(|new| *bits = new).is_some()
            });
            counters.first()?;
        }
        None
    }

    fn value(&self, value: Value, known: &mut FxHashMap<Value, Option<u64>>, depth: u32) -> Option<u64> {
        if let Some(bits) = self.function.as_const(value) {
            return Some(bits);
        }
        if let Some(&bits) = known.get(&value) {
            return bits;
        }
        let inst = self.function.producer(value).filter(|inst| inst.op.is_pure() && depth > 0)?;
        let (from, ty) = (self.function.ty(*inst.args.first()?), self.function.ty(value));
        let args: smallvec::SmallVec<[_; 3]> = inst.args.iter().map(|&arg| self.value(arg, known, depth - 1)).collect();
        let bits = match inst.op {
            Op::Binary(BinaryOp::And, _) if args.contains(&Some(0)) => Some(0),
            Op::Binary(BinaryOp::Or, _) if ty == Type::Bool && args.contains(&Some(1)) => Some(1),
            op => args.into_iter().collect::<Option<Vec<_>>>().and_then(|args| evaluate(op, &args, from, ty)),
        };
        known.insert(value, bits);
        bits
    }
}
