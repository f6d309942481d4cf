//! Gives a loop its prologue, kernel and epilogue.
//!
//! ```text
//! header:           if (test) goto prologue; else leave
//! prologue:         the first stage of a turn
//! again(carried):   if (the next turn's test) goto kernel; else goto epilogue
//! kernel:           the second stage of that turn, among the first stage of the next; goto again
//! epilogue:         the second stage of that turn; goto header, whose test now fails
//! ```

use super::graph::Graph;
use super::modulo::Schedule;
use epicl_ir::*;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
enum Turn {
    /// In the prologue.
    First,
    /// In its second stage.
    Older,
    /// In its first stage.
    Newer,
}

struct Rewriter<'a> {
    builder: Builder<'a>,
    graph: &'a Graph,
    registers: &'a [Option<u8>],
    again: Block,
    /// For each turn, the copies of the nodes' results so far.
    copies: [FxHashMap<Value, Value>; 3],
    /// What the parameters of `again` stand for.
    carried: Vec<Value>,
    /// In each block, what a value has become by changes of its type.
    retyped: FxHashMap<(Block, Value), Value>,
}

pub fn overlap(
    function: &mut Function,
    pointer_bytes: u32,
    graph: &Graph,
    &Schedule { interval, ref starts, ref registers }: &Schedule,
) {
    let (prologue, [again, kernel, epilogue]) = (graph.body, [(); 3].map(|()| function.add_block()));
    let Terminator::Branch(condition, edges) = function.blocks[graph.header].terminator.clone() else {
        unreachable!("the header tests")
    };
    let variables = function.blocks[graph.header].params.clone();
    function.blocks[prologue].insts.clear();
    let builder = Builder::new(function, prologue, pointer_bytes);
    let mut rewriter = Rewriter {
        builder,
        graph,
        registers,
        again,
        copies: Default::default(),
        carried: Vec::new(),
        retyped: FxHashMap::default(),
    };
    let mut order: Vec<usize> = (0..starts.len()).collect();
    order.sort_by_key(|&node| starts[node] % interval);
    let is_early = |node: usize| starts[node] < interval;

    order.iter().filter(|&&node| is_early(node)).for_each(|&node| rewriter.issue(node, Turn::First));

    rewriter.builder.block = epilogue;
    order.iter().filter(|&&node| !is_early(node)).for_each(|&node| rewriter.issue(node, Turn::Older));
    let args = variables.iter().map(|&variable| rewriter.value(variable, Turn::Newer)).collect();
    rewriter.builder.terminate(Terminator::Jump(Edge { target: graph.header, args }));
    rewriter.copies[Turn::Older as usize].clear();

    rewriter.builder.block = again;
    let goes_on = rewriter.value(condition, Turn::Newer);
    let edges = edges.map(|edge| if edge.target == graph.body { kernel } else { epilogue }.into());
    rewriter.builder.terminate(Terminator::Branch(goes_on, edges));

    rewriter.builder.block = kernel;
    order.iter().for_each(|&node| rewriter.issue(node, if is_early(node) { Turn::Newer } else { Turn::Older }));
    for (block, turn) in [(kernel, Turn::Newer), (prologue, Turn::First)] {
        rewriter.builder.block = block;
        let mut args = Vec::new();
        // Passing one value on may call for carrying another.
        while let Some(&value) = rewriter.carried.get(args.len()) {
            args.push(rewriter.value(value, turn));
        }
        rewriter.builder.terminate(Terminator::Jump(Edge { target: again, args }));
    }
}

impl Rewriter<'_> {
    fn copy(&mut self, Instruction { op, args, results, location }: &Instruction, turn: Turn) -> Value {
        let mut args: Values = args.iter().map(|&arg| self.value(arg, turn)).collect();
        self.builder.location = *location;
        if *op == Op::Select {
            // gcc makes no conditional move into a numbered register.
            for arg in &mut args[1..] {
                *arg = if self.builder.function.as_const(*arg).is_some() { *arg } else { self.pin(*arg, None) };
            }
        }
        self.builder.value(*op, &args, self.builder.function.ty(results[0]))
    }

    fn pin(&mut self, value: Value, register: Option<u8>) -> Value {
        self.builder.value(Op::Pin(register), &[value], self.builder.function.ty(value))
    }

    fn issue(&mut self, node: usize, turn: Turn) {
        let instruction = &self.graph.nodes[node].instruction;
        let result = match instruction.op {
            Op::Pin(_) => self.value(instruction.args[0], turn),
            _ => self.copy(instruction, turn),
        };
        let pinned = self.pin(result, self.registers[node]);
        self.copies[turn as usize].insert(instruction.results[0], pinned);
    }

    /// What stands for a value of the original loop in that turn. gcc would give a float and its bits a register each, so
    /// a node's result has one type at a time, and a pin changes it.
    fn value(&mut self, value: Value, turn: Turn) -> Value {
        let (ty, folded) = (self.builder.function.ty(value), self.graph.folded.get(&value));
        let source = folded.filter(|it| it.op == Op::Convert(Conversion::Bitcast)).map_or(value, |cast| cast.args[0]);
        let Some(register) = self.graph.node_of(source).and_then(|node| self.registers[node]) else {
            return match folded {
                Some(instruction) => self.copy(instruction, turn),
                None => self.version(value, turn),
            };
        };
        let version = self.version(source, turn);
        let latest = self.retyped.entry((self.builder.block, version)).or_insert(version);
        // gcc heeds a pin in another block too little.
        let is_carried = self.builder.function.def(*latest) == Def::Param(self.again);
        if is_carried || self.builder.function.ty(*latest) != ty {
            *latest = self.builder.value(Op::Pin(Some(register)), &[*latest], ty);
        }
        *latest
    }

    /// The same for a node's result, a variable or an invariant.
    fn version(&mut self, value: Value, turn: Turn) -> Value {
        let graph = self.graph;
        if let Some(&copy) = self.copies[turn as usize].get(&value) {
            return copy;
        }
        let next = graph.next.get(&value).copied();
        match turn {
            Turn::Newer => next.map_or(value, |next| self.value(next, Turn::Older)),
            Turn::Older if next.is_some() || graph.node_of(value).is_some() => {
                let function = &mut *self.builder.function;
                let place = self.carried.iter().position(|&carried| carried == value).unwrap_or_else(|| {
                    function.add_param(self.again, function.ty(value));
                    self.carried.push(value);
                    self.carried.len() - 1
                });
                function.blocks[self.again].params[place]
            }
            _ => value,
        }
    }
}
