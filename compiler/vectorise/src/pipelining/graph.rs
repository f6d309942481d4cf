//! What each instruction of a loop waits for.

use epicl_ir::*;
use epicl_target::{Machine, Pipeline};
use rustc_hash::{FxHashMap, FxHashSet};

/// The loop's code doubles, so a shorter one gains too little, and a longer one has enough to overlap within a turn.
const INSTRUCTIONS: std::ops::RangeInclusive<usize> = 24..=400;
/// An integer below this is part of its instruction.
const IMMEDIATES: u64 = 1 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Integer,
    Float,
}

/// An instruction that takes a unit.
pub struct Node {
    pub instruction: Instruction,
    pub unit: Unit,
    pub cycles: u32,
    latency: u32,
    /// The nodes of its own turn that it waits for, each with the cycles from that one's start to its own.
    pub inputs: Vec<(usize, u32)>,
    /// The same for the turn before.
    pub earlier_inputs: Vec<(usize, u32)>,
    /// The input whose register it overwrites.
    pub tied: Option<usize>,
}

/// A loop whose header only tests, and whose body is one block of loads and simple instructions on words.
pub struct Graph {
    pub header: Block,
    pub body: Block,
    pub nodes: Vec<Node>,
    /// By their results, the instructions that are made anew beside each user. Most take no cycle, and a comparison's
    /// result is in the flags.
    pub folded: FxHashMap<Value, Instruction>,
    /// For each of the header's parameters, its value in the next turn.
    pub next: FxHashMap<Value, Value>,
    /// The nodes that decide whether there is a next turn.
    pub tested: Vec<usize>,
    /// The registers that the loop's variables and invariants take.
    pub held: usize,
}

pub fn is_float_work(function: &Function, Instruction { op, args, .. }: &Instruction) -> bool {
    matches!(op, Op::Fma | Op::Binary(BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul, _))
        && function.ty(args[0]) == Type::F32
}

fn is_immediate(function: &Function, value: Value) -> bool {
    !function.ty(value).is_float() && function.as_signed(value).is_some_and(|number| number.unsigned_abs() < IMMEDIATES)
}

fn folds(function: &Function, Instruction { op, args, .. }: &Instruction) -> bool {
    match op {
        Op::Convert(Conversion::Bitcast) | Op::Unary(UnaryOp::FNeg) => true,
        Op::Compare(_) => function.ty(args[0]) == Type::I32,
        _ => false,
    }
}

fn is_simple(function: &Function, instruction: &Instruction) -> bool {
    use BinaryOp::*;
    let has_words = || matches!(function.ty(instruction.results[0]), Type::I32 | Type::F32 | Type::Ptr);
    match instruction.op {
        Op::Load(access) => !access.volatile && has_words(),
        Op::Select | Op::PtrAdd | Op::Binary(Add | Sub | And | Or | Xor | Shl | LShr | AShr, _) => has_words(),
        _ => folds(function, instruction) || is_float_work(function, instruction),
    }
}

pub fn suits(function: &Function, [header, body]: [Block; 2]) -> bool {
    INSTRUCTIONS.contains(&function.blocks[body].insts.len())
        && function.blocks[body].params.is_empty()
        && function.block_insts(header).all(|instruction| folds(function, instruction))
        && function.block_insts(body).all(|instruction| is_simple(function, instruction))
}

/// The body, with copies of the addends that are needed again, since a fused multiply-add overwrites its addend.
fn with_copies(function: &mut Function, blocks: [Block; 2]) -> Vec<Instruction> {
    let (uses, mut all) = (edit::use_counts(function, &blocks), Vec::new());
    for mut instruction in function.block_insts(blocks[1]).cloned().collect::<Vec<_>>() {
        if let (Op::Fma, &[_, _, addend]) = (instruction.op, &instruction.args[..])
            && (is_invariant(function, blocks, addend) || uses[addend] > 1)
        {
            let copy = function.add_inst(Op::Pin(None), &[addend], &[Type::F32], instruction.location);
            instruction.args[2] = function.insts[copy].results[0];
            all.push(function.insts[copy].clone());
        }
        all.push(instruction);
    }
    all
}

pub fn is_invariant(function: &Function, blocks: [Block; 2], value: Value) -> bool {
    blocks.iter().all(|&block| match function.def(value) {
        Def::Inst(inst) => !function.blocks[block].insts.contains(&inst),
        def => def != Def::Param(block),
    })
}

impl Graph {
    pub fn of(
        function: &mut Function,
        machine: &Machine,
        pipeline: Pipeline,
        blocks @ [header, body]: [Block; 2],
    ) -> Option<Self> {
        let (&Terminator::Branch(condition, _), Terminator::Jump(back)) =
            (&function.blocks[header].terminator, &function.blocks[body].terminator)
        else {
            return None;
        };
        let next = function.blocks[header].params.iter().copied().zip(back.args.clone()).collect();
        let folded = function.block_insts(header).map(|test| (test.results[0], test.clone())).collect();
        let mut graph = Self { header, body, nodes: Vec::new(), folded, next, tested: Vec::new(), held: 0 };
        for instruction in with_copies(function, blocks) {
            graph.add(function, machine, instruction);
        }
        graph.connect(function, pipeline, condition);
        Some(graph)
    }

    pub fn node_of(&self, value: Value) -> Option<usize> {
        self.nodes.iter().position(|node| node.instruction.results[0] == value)
    }

    /// Whether the node makes a variable's next value.
    pub fn is_passed_on(&self, node: &Node) -> bool {
        self.next.values().any(|&next| next == node.instruction.results[0])
    }

    fn add(&mut self, function: &Function, machine: &Machine, instruction: Instruction) {
        let Instruction { op, ref args, ref results, .. } = instruction;
        if folds(function, &instruction) || op == Op::PtrAdd && is_immediate(function, args[1]) {
            self.folded.insert(results[0], instruction);
            return;
        }
        let unit = if is_float_work(function, &instruction) { Unit::Float } else { Unit::Integer };
        // A select is a comparison and a move.
        let cycles = if op == Op::Select { 2 } else { 1 };
        let is_slow = unit == Unit::Float || op.reads().is_some();
        let price = is_slow.then(|| machine.price(op, &[], Some(function.ty(results[0])))).flatten();
        let latency = price.map_or(cycles, |price| price.latency as u32);
        self.nodes.push(Node {
            instruction,
            unit,
            cycles,
            latency,
            inputs: Vec::new(),
            earlier_inputs: Vec::new(),
            tied: None,
        });
    }

    /// What the values are made from, through the folded instructions.
    fn sources(&self, values: &[Value]) -> Vec<Value> {
        let (mut left, mut seen, mut sources) = (values.to_vec(), FxHashSet::default(), Vec::new());
        while let Some(value) = left.pop() {
            match self.folded.get(&value) {
                _ if !seen.insert(value) => {}
                Some(instruction) => left.extend(&instruction.args),
                None => sources.push(value),
            }
        }
        sources
    }

    fn connect(&mut self, function: &Function, pipeline: Pipeline, condition: Value) {
        let places: FxHashMap<Value, usize> =
            self.nodes.iter().map(|node| node.instruction.results[0]).zip(0..).collect();
        let producers = |graph: &Self, sources: &[Value]| {
            let passed: Vec<Value> = sources.iter().filter_map(|source| graph.next.get(source).copied()).collect();
            [sources, &graph.sources(&passed)]
                .map(|values| Vec::from_iter(values.iter().filter_map(|it| places.get(it).copied())))
        };
        let mut read = self.sources(&[condition]);
        [_, self.tested] = producers(self, &read);
        for index in 0..self.nodes.len() {
            let (sources, unit) = (self.sources(&self.nodes[index].instruction.args), self.nodes[index].unit);
            let wait = |input: usize| {
                let crosses = unit == Unit::Float && self.nodes[input].unit == Unit::Integer;
                (input, self.nodes[input].latency + if crosses { pipeline.crossing } else { 0 })
            };
            let [inputs, earlier_inputs] = producers(self, &sources).map(|nodes| nodes.into_iter().map(wait).collect());
            (self.nodes[index].inputs, self.nodes[index].earlier_inputs) = (inputs, earlier_inputs);
            let Instruction { op, ref args, .. } = self.nodes[index].instruction;
            let kept = args.iter().skip(1).rev().take(if op == Op::Select { 2 } else { usize::from(op == Op::Fma) });
            self.nodes[index].tied = kept.filter_map(|arg| places.get(arg).copied()).next();
            read.extend(sources);
        }
        read.retain(|&value| !places.contains_key(&value) && !is_immediate(function, value));
        read.retain(|&value| !matches!(function.def(value), Def::Slot(_)));
        self.held = read.iter().chain(self.next.keys()).collect::<FxHashSet<_>>().len();
    }
}
