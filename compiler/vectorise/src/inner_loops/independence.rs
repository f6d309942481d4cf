//! Finds out whether neighbouring turns of a loop can run side by side.

use crate::prepare::count::Count;
use epicl_ir::*;
use rustc_hash::FxHashSet;

/// Every store is compared with all other accesses.
const MOST_ACCESSES: usize = 128;
/// Each term of a sum takes an array, and a copy of the sum's way through the loop.
const MOST_STEPS: usize = 4;

/// A loop whose only exit is its header, and whose every variable is an induction or a sum.
pub struct Independent {
    pub count: Count,
    pub inductions: Vec<Induction>,
    pub sums: Vec<Sum>,
}

/// A variable whose next value is `op` of it and `step`.
pub struct Induction {
    /// Among the header's parameters.
    pub index: usize,
    pub op: Op,
    pub step: Value,
}

/// A variable that is added to, on all ways through the loop or on some, and not read otherwise.
pub struct Sum {
    pub index: usize,
    /// Its values within a turn.
    pub values: FxHashSet<Value>,
    /// The additions, in an order that all ways keep, each with the operand that is the sum.
    pub steps: Vec<(Inst, usize)>,
}

impl Independent {
    pub fn of(
        function: &Function,
        loops: &Loops,
        id: LoopId,
        homes: &Table<Value, Option<Block>>,
        summaries: &Summaries,
        (lanes, pointer_bytes): (u32, u32),
    ) -> Option<Self> {
        let data @ Loop { header, blocks, latches, .. } = &loops.all[id];
        let is_invariant = |value: Value| homes[value].is_none_or(|home| !loops.contains(id, home));
        let stays = |&block: &Block| {
            function.successors(block).next().is_some() && function.successors(block).all(|to| loops.contains(id, to))
        };
        let count = Count::of(function, data, *header).filter(|count| is_invariant(count.limit))?;
        let is_plain = |op: Op| match op {
            Op::Load(access) | Op::Store(access) => !access.volatile,
            _ => !summaries.has_effect(op),
        };
        let insts = || blocks.iter().flat_map(|&block| function.block_insts(block));
        (blocks.len() > 1 && blocks[1..].iter().all(stays) && insts().all(|inst| is_plain(inst.op))).then_some(())?;

        let back = function.blocks[latches[0]].terminator.edges().iter().find(|edge| edge.target == *header)?;
        let (mut inductions, mut sums) = (Vec::new(), Vec::new());
        for (index, (&param, &next)) in function.blocks[*header].params.iter().zip(&back.args).enumerate() {
            let shifts_within = |count: Value| {
                function.as_const(count).is_some_and(|count| count < (function.ty(param).bits(8) / lanes).into())
            };
            match function.producer(next).map(|step| (step.op, &step.args[..])) {
                Some((op @ (Op::PtrAdd | Op::Binary(BinaryOp::Add, _)), &[own, step]))
                    if own == param && is_invariant(step) =>
                {
                    inductions.push(Induction { index, op, step })
                }
                Some((Op::Binary(op @ (BinaryOp::LShr | BinaryOp::Shl), _), &[own, step]))
                    if own == param && shifts_within(step) =>
                {
                    inductions.push(Induction { index, op: Op::Binary(op, NoWrap::NONE), step })
                }
                _ => sums.push(Sum::of(function, data, index)?),
            }
        }
        let accesses: Vec<&Instruction> =
            insts().filter(|inst| matches!(inst.op, Op::Load(_) | Op::Store(_))).collect();
        let turns = Turns { function, counter: count.counter, is_invariant: &is_invariant, lanes, pointer_bytes };
        let is_apart = |store: &&Instruction| accesses.iter().all(|other| turns.are_apart(store, other));
        (accesses.len() <= MOST_ACCESSES && accesses.iter().filter(|inst| inst.op.writes().is_some()).all(is_apart))
            .then_some(Self { count, inductions, sums })
    }
}

impl Sum {
    fn of(function: &Function, Loop { header, blocks, .. }: &Loop, index: usize) -> Option<Self> {
        use BinaryOp::*;
        let (mut values, mut steps) = (FxHashSet::from_iter([function.blocks[*header].params[index]]), Vec::new());
        for &block in blocks {
            for &inst in &function.blocks[block].insts {
                let Instruction { op, args, results, .. } = &function.insts[inst];
                let places: Vec<usize> = (0..args.len()).filter(|&place| values.contains(&args[place])).collect();
                match (*op, &places[..]) {
                    (_, []) => continue,
                    (Op::Select, [1, 2]) => {}
                    (Op::Binary(Add | FAdd, _), &[place])
                    | (Op::Binary(Sub | FSub, _), &[place @ 0])
                    | (Op::Fma, &[place @ 2]) => steps.push((inst, place)),
                    _ => return None,
                }
                values.insert(results[0]);
            }
            let terminator = &function.blocks[block].terminator;
            terminator.operands().iter().all(|value| !values.contains(value)).then_some(())?;
            for edge in terminator.edges().iter().filter(|edge| edge.target != *header && blocks.contains(&edge.target))
            {
                let passed = function.blocks[edge.target].params.iter().zip(&edge.args);
                let joined: Vec<Value> = passed.filter(|(_, arg)| values.contains(arg)).map(|(&to, _)| to).collect();
                values.extend(joined);
            }
        }
        // A parameter has the sum from every edge or from none.
        let edges = blocks.iter().flat_map(|&block| function.blocks[block].terminator.edges());
        let agrees = edges.filter(|edge| blocks.contains(&edge.target)).all(|edge| {
            let mut passed = function.blocks[edge.target].params.iter().zip(&edge.args);
            passed.all(|(param, arg)| values.contains(param) == values.contains(arg))
        });
        (agrees && steps.len() <= MOST_STEPS).then_some(Self { index, values, steps })
    }
}

struct Turns<'a> {
    function: &'a Function,
    counter: Value,
    is_invariant: &'a dyn Fn(Value) -> bool,
    lanes: u32,
    pointer_bytes: u32,
}

impl Turns<'_> {
    /// Whether two different turns of one chunk cannot meet in these accesses. Within a turn, the lanes keep the order.
    fn are_apart(&self, store: &Instruction, other: &Instruction) -> bool {
        let [a, b] = [store, other].map(|inst| inst.op.reads().or(inst.op.writes()).expect("an access").space);
        if a != b && a != AddressSpace::Generic && b != AddressSpace::Generic {
            return true;
        }
        let [a, b] = [store, other].map(|inst| Linear::of(self.function, inst.args[0], Extensions::Split));
        let slot = |address: &Linear| {
            address.terms.iter().map(|term| self.function.def(term.value)).find(|def| matches!(def, Def::Slot(_)))
        };
        if slot(&a).zip(slot(&b)).is_some_and(|(a, b)| a != b) {
            return true;
        }
        let moving: Vec<&Term> = a.terms.iter().filter(|term| !(self.is_invariant)(term.value)).collect();
        let [&Term { value, factor, .. }] = moving[..] else { return false };
        let [a_bytes, b_bytes] = [store, other].map(|inst| {
            i128::from(
                self.function
                    .ty(*inst.results.first().unwrap_or(&inst.args[inst.args.len() - 1]))
                    .bytes(self.pointer_bytes),
            )
        });
        let misses = |turns: i128| {
            let distance = i128::from(b.offset) - i128::from(a.offset) + turns * i128::from(factor);
            distance >= a_bytes || distance <= -b_bytes
        };
        value == self.counter
            && a.terms == b.terms
            && (1..self.lanes.into()).all(|turns| misses(turns) && misses(-turns))
    }
}
