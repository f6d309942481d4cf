//! The numbers that an integer may be, or the offset that a pointer into a slot may have, as an arithmetic progression.

use crate::edit;
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// How many tests of one value are looked at, and how deep a condition or a counter's step is followed.
const MAX_FACTS: usize = 4;
const MAX_DEPTH: u32 = 4;
/// A counter with steps up to this takes millions of trips to overflow, which its `NoWrap` rules out.
const MAX_COUNTER_STEP: i128 = 256;

/// `low`, `low + step` and so on up to `high`, read with a sign. A constant has the step 0.
#[derive(Clone, Copy, Debug)]
pub struct Progression {
    pub low: i128,
    pub high: i128,
    pub step: i128,
    /// It holds only if a `NoWrap` operation does not wrap, so only an address may rely on it.
    is_promised: bool,
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Progression {
    fn new(low: i128, high: i128, step: i128) -> Self {
        Self { low, high, step: if low == high { 0 } else { step.max(1) }, is_promised: false }
    }

    fn constant(number: i128) -> Self {
        Self::new(number, number, 0)
    }

    fn any(bits: u32) -> Self {
        Self::new(-1 << (bits - 1), (1 << (bits - 1)) - 1, 1)
    }

    /// The greatest power of two, up to 2^16, that divides every member.
    pub fn alignment(self) -> u32 {
        1 << (self.low | self.step).trailing_zeros().min(16)
    }

    pub fn count(self) -> i128 {
        1 + (self.high - self.low) / self.step.max(1)
    }

    /// The members from `low` to `high`, if there are any.
    pub fn within(self, low: i128, high: i128) -> Option<Self> {
        let (step, low, high) = (self.step.max(1), low.max(self.low), high.min(self.high));
        let (low, high) = (low + (self.low - low).rem_euclid(step), high - (high - self.low).rem_euclid(step));
        (low <= high).then(|| Self { is_promised: self.is_promised, ..Self::new(low, high, step) })
    }

    /// All numbers from `low` to `high` that end in the bits which every member ends in.
    fn spread(self, low: i128, high: i128) -> Self {
        let step = 1 << self.step.trailing_zeros().min(7);
        let everywhere = Self::new(self.low.rem_euclid(step) - (1 << 100), 1 << 100, step);
        everywhere.within(low, high).unwrap_or(Self::new(low, high, 1))
    }

    fn wrapped(self, bits: u32) -> Self {
        let Self { low, high, .. } = Self::any(bits);
        self.spread(low, high)
    }

    /// What an operation with these exact results gives in a type of `bits`.
    fn fitted(self, bits: u32, cannot_wrap: bool) -> Self {
        let Self { low, high, .. } = Self::any(bits);
        match self.within(low, high) {
            _ if low <= self.low && self.high <= high && (cannot_wrap || !self.is_promised) => self,
            Some(inside) if cannot_wrap => Self { is_promised: true, ..inside },
            _ => self.wrapped(bits),
        }
    }

    fn plus(self, other: Self) -> Self {
        let sum = Self::new(self.low + other.low, self.high + other.high, gcd(self.step, other.step));
        Self { is_promised: self.is_promised || other.is_promised, ..sum }
    }

    fn times(self, factor: i128) -> Self {
        let (a, b) = (self.low * factor, self.high * factor);
        Self { is_promised: self.is_promised, ..Self::new(a.min(b), a.max(b), self.step.saturating_mul(factor.abs())) }
    }

    fn union(self, other: Self) -> Self {
        let step = gcd(gcd(self.step, other.step), self.low - other.low);
        let union = Self::new(self.low.min(other.low), self.high.max(other.high), step);
        Self { is_promised: self.is_promised || other.is_promised, ..union }
    }
}

pub struct Progressions<'a> {
    function: &'a Function,
    dominators: &'a Dominators,
    incoming: Table<Block, Vec<(Block, usize)>>,
    pointer_bytes: u32,
    known: Table<Value, Option<Progression>>,
    /// Bounds that a branch has tested, each with the block from which on they hold.
    facts: FxHashMap<Value, Vec<(Block, i128, i128)>>,
}

impl<'a> Progressions<'a> {
    pub fn of(function: &'a Function, cfg: &Cfg, dominators: &'a Dominators, pointer_bytes: u32) -> Self {
        let (incoming, known) = (edit::incoming_edges(function, cfg), function.values.table(None));
        let mut this = Self { function, dominators, incoming, pointer_bytes, known, facts: FxHashMap::default() };
        for &block in &cfg.order {
            for (index, &param) in function.blocks[block].params.iter().enumerate() {
                this.known[param] = function.ty(param).is_int().then(|| this.of_param(cfg, block, index)).flatten();
            }
            for inst in function.block_insts(block) {
                if let &[result] = &inst.results[..]
                    && (function.ty(result).is_int() || inst.op == Op::PtrAdd)
                {
                    this.known[result] = this.of_result(inst, block);
                }
            }
            if let Terminator::Branch(condition, edges) = &function.blocks[block].terminator {
                for (edge, truth) in edges.iter().zip([true, false]) {
                    if this.incoming[edge.target].len() == 1 {
                        this.learn(*condition, truth, edge.target, MAX_DEPTH);
                    }
                }
            }
        }
        this
    }

    /// Where `block` uses the value.
    pub fn at(&self, value: Value, block: Block) -> Progression {
        let anywhere = match self.function.def(value) {
            Def::Slot(_) => Progression::constant(0),
            _ if let Some(number) = self.function.as_signed(value) => Progression::constant(number.into()),
            _ => self.known[value].unwrap_or(Progression::any(self.bits(value))),
        };
        let facts = self.facts.get(&value).into_iter().flatten().rev().take(MAX_FACTS);
        let holding = facts.filter(|fact| self.dominators.dominates(fact.0, block));
        holding.fold(anywhere, |so_far, &(_, low, high)| so_far.within(low, high).unwrap_or(so_far))
    }

    /// Without what was only promised.
    fn surely(&self, value: Value, block: Block) -> Progression {
        let found = self.at(value, block);
        if found.is_promised { Progression::any(self.bits(value)) } else { found }
    }

    fn bits(&self, value: Value) -> u32 {
        self.function.ty(value).bits(self.pointer_bytes)
    }

    fn learn(&mut self, condition: Value, truth: bool, block: Block, depth: u32) {
        use Predicate::*;
        let Some(Instruction { op, args, .. }) = self.function.producer(condition).filter(|_| depth > 0) else {
            return;
        };
        let (is_signed, is_less, is_strict) = match *op {
            Op::Binary(op, _) if op == if truth { BinaryOp::And } else { BinaryOp::Or } => {
                return args.iter().for_each(|&part| self.learn(part, truth, block, depth - 1));
            }
            Op::Compare(p @ (SLt | SLe | SGt | SGe | ULt | ULe | UGt | UGe)) if self.function.ty(args[0]).is_int() => (
                matches!(p, SLt | SLe | SGt | SGe),
                matches!(p, SLt | SLe | ULt | ULe),
                matches!(p, SLt | SGt | ULt | UGt),
            ),
            _ => return,
        };
        let (smaller, larger) = if is_less == truth { (args[0], args[1]) } else { (args[1], args[0]) };
        let (gap, all) = (i128::from(is_strict == truth), Progression::any(self.bits(smaller)));
        let (floor, ceiling) = (self.surely(smaller, block), self.surely(larger, block));
        let mut note = |value, low, high| self.facts.entry(value).or_default().push((block, low, high));
        if is_signed {
            note(smaller, all.low, ceiling.high - gap);
            note(larger, floor.low + gap, all.high);
        } else if ceiling.low >= 0 {
            note(smaller, 0, ceiling.high - gap);
        }
    }

    fn of_param(&self, cfg: &Cfg, block: Block, index: usize) -> Option<Progression> {
        let (param, mut first, mut growth) =
            (self.function.blocks[block].params[index], None, Progression::constant(0));
        for &edge in &self.incoming[block] {
            let arg = edit::edge(self.function, edge).args[index];
            if cfg.position(edge.0) < cfg.position(block) {
                let arriving = self.at(arg, edge.0);
                first = Some(first.map_or(arriving, |first| arriving.union(first)));
            } else {
                growth = growth.union(self.growth(param, arg, MAX_DEPTH)?);
            }
        }
        if growth.count() == 1 {
            return first;
        }
        let endless = growth.step << 64;
        let ways = Progression::new(growth.low.signum() * endless, growth.high.signum() * endless, growth.step);
        let counter = first?.plus(ways).fitted(self.bits(param), !growth.is_promised);
        Some(Progression { is_promised: counter.is_promised && first?.is_promised, ..counter })
    }

    /// By how much `next` exceeds `counter`. Here `is_promised` says that the sum may wrap.
    fn growth(&self, counter: Value, next: Value, depth: u32) -> Option<Progression> {
        if next == counter {
            return Some(Progression::constant(0));
        }
        let any_of = |args: &mut dyn Iterator<Item = Value>| {
            args.map(|arg| self.growth(counter, arg, depth.checked_sub(1)?)).reduce(|a, b| Some(a?.union(b?)))?
        };
        match self.function.def(next) {
            Def::Inst(inst) => match (self.function.insts[inst].op, &self.function.insts[inst].args[..]) {
                (Op::Binary(BinaryOp::Add, flags), &[before, step]) => {
                    let step = Some(i128::from(self.function.as_signed(step)?)).filter(|step| step.abs() < 1 << 30)?;
                    let is_promised = !flags.signed || step.abs() > MAX_COUNTER_STEP;
                    Some(
                        any_of(&mut [before].into_iter())?
                            .plus(Progression { is_promised, ..Progression::constant(step) }),
                    )
                }
                (Op::Select, &[_, a, b]) => any_of(&mut [a, b].into_iter()),
                _ => None,
            },
            Def::Param(block) if self.incoming[block].len() <= MAX_FACTS => {
                let index = self.function.blocks[block].params.iter().position(|&param| param == next)?;
                any_of(&mut self.incoming[block].iter().map(|&edge| edit::edge(self.function, edge).args[index]))
            }
            _ => None,
        }
    }

    fn of_result(&self, Instruction { op, args, results, .. }: &Instruction, block: Block) -> Option<Progression> {
        use BinaryOp::*;
        let bits = self.bits(results[0]);
        let (at, surely) = (|index: usize| self.at(args[index], block), |index: usize| self.surely(args[index], block));
        let natural = |index: usize| Some(surely(index)).filter(|numbers| numbers.low >= 0);
        let constant = || self.function.as_signed(args[1]).map(i128::from);
        let count = || constant().map(|count| count.rem_euclid(bits.into()) as u32);
        Some(match *op {
            Op::PtrAdd => at(0).plus(at(1)).fitted(bits, true),
            Op::Binary(Add, flags) => at(0).plus(at(1)).fitted(bits, flags.signed),
            Op::Binary(Sub, flags) => at(0).plus(at(1).times(-1)).fitted(bits, flags.signed),
            Op::Binary(Mul, flags) => {
                at(0).times(constant().filter(|factor| factor.abs() < 1 << 32)?).fitted(bits, flags.signed)
            }
            Op::Binary(Shl, flags) => at(0).times(1 << count().filter(|&count| count < 32)?).fitted(bits, flags.signed),
            Op::Binary(And, _) => {
                let high = [0, 1].into_iter().filter_map(natural).map(|numbers| numbers.high).min();
                let multiples = Progression::new(0, 1 << 100, surely(0).alignment().max(surely(1).alignment()).into());
                high.and_then(|high| multiples.within(0, high)).unwrap_or(multiples.wrapped(bits))
            }
            Op::Binary(Or | Xor, _) => {
                Progression::new(0, (1 << (natural(0)?.high | natural(1)?.high | 1).ilog2() << 1) - 1, 1)
            }
            Op::Binary(LShr, _) if natural(0).is_none() => {
                Progression::new(0, (1 << (bits - count().filter(|&count| count > 0)?)) - 1, 1)
            }
            Op::Binary(LShr | AShr, _) => Progression::new(surely(0).low >> count()?, surely(0).high >> count()?, 1),
            Op::Binary(op @ (SDiv | UDiv), _) if op == SDiv || natural(0).is_some() => {
                let divisor = constant().filter(|&divisor| divisor > 0)?;
                Progression::new(surely(0).low / divisor, surely(0).high / divisor, 1)
            }
            Op::Binary(op @ (SRem | URem), _) => {
                let last = Some(surely(1)).filter(|divisors| divisors.low > 0)?.high - 1;
                Progression::new(if op == URem || natural(0).is_some() { 0 } else { -last }, last, 1)
            }
            Op::Binary(UMin, _) => {
                Progression::new(0, [0, 1].into_iter().filter_map(natural).map(|n| n.high).min()?, 1)
            }
            Op::Binary(SMin, _) => {
                Progression::new(surely(0).low.min(surely(1).low), surely(0).high.min(surely(1).high), 1)
            }
            Op::Binary(SMax, _) => {
                Progression::new(surely(0).low.max(surely(1).low), surely(0).high.max(surely(1).high), 1)
            }
            Op::Convert(Conversion::SExt) => at(0),
            Op::Convert(Conversion::ZExt) => natural(0).unwrap_or(at(0).spread(0, (1 << self.bits(args[0])) - 1)),
            Op::Convert(Conversion::Narrow) => at(0).fitted(bits, false),
            Op::Select => at(1).union(at(2)),
            _ => return None,
        })
    }
}
