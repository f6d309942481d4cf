//! Chooses the values that are computed in lanes of 16 or 8 bits, two or four vectors to a register.
//!
//! Arithmetic on pixels and samples is `int` in the source, but its [`Ranges`] often fit 16 bits. A web of such values
//! is narrowed where that saves more than converting at its edges costs.

use crate::Pattern;
use crate::ranges::Ranges;
use crate::shapes::{Lanes, Shape};
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// The instructions that it takes to make one register of two, and two of one.
const PACKING: i32 = 4;
const WIDENING: i32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Narrow {
    pub bits: u32,
    /// The value is those bits extended with their sign.
    pub is_signed: bool,
    /// In 16-bit lanes, the operation reads its operands as signed numbers.
    pub reads_signed: bool,
}

impl Narrow {
    /// The bits that the lanes really have where a row is this many vectors, which must fill whole registers.
    pub fn bits_among(self, vectors: u32) -> u32 {
        self.bits.max(32 >> vectors.trailing_zeros().min(2))
    }
}

pub struct Narrowing<'a> {
    pub function: &'a Function,
    pub order: &'a [Block],
    pub shapes: &'a Table<Value, Shape>,
    pub ranges: &'a Ranges,
    pub patterns: &'a FxHashMap<Inst, Pattern>,
}

/// Whether an operation reads its operands as signed numbers, if it needs more than their low bits.
pub fn exact_reading(op: Op) -> Option<bool> {
    use {BinaryOp::*, Predicate::*};
    match op {
        Op::Binary(AShr | SMin | SMax | SDiv, _) | Op::Compare(SLt | SLe | SGt | SGe) => Some(true),
        Op::Unary(UnaryOp::Abs) | Op::Convert(Conversion::SExt) => Some(true),
        Op::Binary(LShr | UMin | UMax | UDiv | URem, _) | Op::Compare(_) | Op::Convert(Conversion::ZExt) => Some(false),
        _ => None,
    }
}

impl Narrowing<'_> {
    pub fn choose(&self) -> FxHashMap<Value, Narrow> {
        let function = self.function;
        let insts = || self.order.iter().flat_map(|&block| &function.blocks[block].insts).copied();
        let mut narrows: FxHashMap<Value, Narrow> =
            insts().filter_map(|inst| Some((*function.insts[inst].results.first()?, self.candidate(inst)?))).collect();
        let is_small = |&&param: &&Value| {
            matches!(function.ty(param), Type::I8 | Type::I16) && self.shapes[param].lanes == Lanes::Varying
        };
        let params = self.order.iter().flat_map(|&block| &function.blocks[block].params).filter(is_small);
        narrows.extend(params.map(|&param| (param, Narrow { bits: 16, is_signed: false, reads_signed: false })));
        let shorts = self.worthwhile(narrows);
        let mut bytes = shorts.clone();
        bytes.retain(|&value, _| fits_bytes(function, value));
        let bytes = self.worthwhile(bytes).into_iter().map(|(value, narrow)| (value, Narrow { bits: 8, ..narrow }));
        shorts.into_iter().chain(bytes).collect()
    }

    /// Those of the values whose webs gain from halving their lanes.
    fn worthwhile(&self, mut narrows: FxHashMap<Value, Narrow>) -> FxHashMap<Value, Narrow> {
        let function = self.function;
        let insts = || self.order.iter().flat_map(|&block| &function.blocks[block].insts).copied();
        let mut webs = Webs(function.values.ids().collect());
        let mut gains = function.values.table(0);
        let (mut is_widened, mut is_packed) = (function.values.table(false), function.values.table(false));
        for inst in insts() {
            let Instruction { op, args, results, .. } = &function.insts[inst];
            match results.first().filter(|result| narrows.contains_key(result)) {
                Some(&result) if matches!(op, Op::Load(_)) => gains[result] += 1,
                Some(&result) => {
                    gains[result] += gain(function, &function.insts[inst]);
                    for &arg in args.iter().filter(|&&arg| self.shapes[arg].lanes != Lanes::Uniform) {
                        if narrows.contains_key(&arg) {
                            webs.join(arg, result);
                        } else if !std::mem::replace(&mut is_packed[arg], true) {
                            gains[result] -= PACKING;
                        }
                    }
                }
                None if self.moves_narrow_lanes(inst) => args[1..].iter().for_each(|&arg| gains[arg] += PACKING),

                None => args.iter().for_each(|&arg| is_widened[arg] = true),
            }
        }
        for terminator in self.order.iter().map(|&block| &function.blocks[block].terminator) {
            terminator.operands().iter().for_each(|&value| is_widened[value] = true);
            let passed =
                terminator.edges().iter().flat_map(|edge| function.blocks[edge.target].params.iter().zip(&edge.args));
            for (&param, &arg) in passed.filter(|&(_, &arg)| self.shapes[arg].lanes != Lanes::Uniform) {
                match (narrows.contains_key(&param), narrows.contains_key(&arg)) {
                    (true, true) => webs.join(arg, param),
                    (true, false) => gains[param] -= PACKING,
                    (false, _) => is_widened[arg] = true,
                }
            }
        }
        let mut totals = function.values.table(0);
        for &value in narrows.keys() {
            totals[webs.leader(value)] += gains[value] - if is_widened[value] { WIDENING } else { 0 };
        }
        narrows.retain(|&value, _| totals[webs.leader(value)] > 1);
        narrows
    }

    fn moves_narrow_lanes(&self, inst: Inst) -> bool {
        let Instruction { op, args, results, .. } = &self.function.insts[inst];
        let moved = if matches!(op, Op::Load(_)) { &results[..] } else { args.get(1..).unwrap_or_default() };
        matches!(self.patterns.get(&inst), Some(Pattern::Contiguous { .. }))
            && matches!(moved, &[value] if matches!(self.function.ty(value), Type::I8 | Type::I16))
    }

    fn candidate(&self, inst: Inst) -> Option<Narrow> {
        use BinaryOp::*;
        let function = self.function;
        let Instruction { op, args, results, .. } = &function.insts[inst];
        let is_narrow = |&value: &Value| matches!(function.ty(value), Type::Bool | Type::I8 | Type::I16 | Type::I32);
        let constant = args.last().and_then(|&last| function.as_signed(last));
        let is_possible = match *op {
            Op::Load(access) => !access.volatile && self.moves_narrow_lanes(inst),
            _ if !args.iter().chain(results).all(is_narrow) => false,
            Op::Binary(Add | Sub | Mul | And | Or | Xor | SMin | SMax | UMin | UMax, _) => true,
            Op::Binary(Shl | LShr | AShr, _) => {
                constant.is_some_and(|count| (0..function.ty(args[0]).bits(8).min(16).into()).contains(&count))
            }
            Op::Binary(SDiv | UDiv | URem, _) => constant.is_some_and(|divisor| divisor > 0),
            Op::Compare(_) => function.ty(args[0]) != Type::Bool,
            Op::Convert(kind) => matches!(kind, Conversion::SExt | Conversion::ZExt | Conversion::Narrow),
            Op::Unary(UnaryOp::Not | UnaryOp::Abs) | Op::Select => true,
            _ => false,
        };
        if !is_possible || self.shapes[results[0]].lanes != Lanes::Varying {
            return None;
        }
        let kind = |values: &[Value], signed: bool, preferred: bool| {
            let fits =
                |kind, &value: &Value| self.ranges.read(function, value, signed).is_none_or(|r| r.fits(16, kind));
            [preferred, !preferred].into_iter().find(|&kind| values.iter().all(|value| fits(kind, value)))
        };
        let is_signed = match function.ty(results[0]) {
            Type::Bool => true,
            Type::I32 => kind(results, true, false)?,
            _ => false,
        };
        let reads_signed = exact_reading(*op).map_or(Some(false), |signed| kind(args, signed, true))?;
        Some(Narrow { bits: 16, is_signed, reads_signed })
    }
}

/// Whether a value that 16-bit lanes can compute needs only 8.
fn fits_bytes(function: &Function, value: Value) -> bool {
    use BinaryOp::*;
    let is_byte = |&value: &Value| matches!(function.ty(value), Type::I8 | Type::Bool);
    is_byte(&value)
        && function.producer(value).is_none_or(|Instruction { op, args, .. }| match op {
            Op::Load(_) | Op::Convert(Conversion::Narrow) => true,
            Op::Binary(Mul | Shl | LShr | AShr | SDiv | UDiv | URem, _) => false,
            _ => args.iter().all(is_byte),
        })
}

/// The instructions that two registers save by becoming one.
fn gain(function: &Function, instruction: &Instruction) -> i32 {
    match instruction.op {
        Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::URem, _) => 10,
        Op::Binary(BinaryOp::Mul, _) => 2,
        Op::Convert(Conversion::SExt) if function.ty(instruction.args[0]) != Type::Bool => 3,
        Op::Convert(_) | Op::Select => 0,
        _ => 1,
    }
}

/// Sets of values, each named by a leader.
struct Webs(Table<Value, Value>);

impl Webs {
    fn leader(&mut self, mut value: Value) -> Value {
        while self.0[value] != value {
            self.0[value] = self.0[self.0[value]];
            value = self.0[value];
        }
        value
    }

    fn join(&mut self, a: Value, b: Value) {
        let (a, b) = (self.leader(a), self.leader(b));
        self.0[b] = a;
    }
}

/// Turns `(sum + a) + b` into `sum + (a + b)` where that keeps `a + b` short. Every value keeps its shape or a
/// better one.
pub fn regroup_sums(function: &mut Function, order: &[Block], shapes: &mut Table<Value, Shape>, ranges: &mut Ranges) {
    let mut uses = function.values.table(0u32);
    for &block in order {
        let args = function.block_insts(block).flat_map(|instruction| instruction.args.iter().copied());
        args.chain(function.blocks[block].terminator.uses()).for_each(|value| uses[value] += 1);
    }
    for &block in order {
        let mut insts: Vec<Option<Inst>> = Vec::new();
        let mut places = FxHashMap::default();
        for outer in std::mem::take(&mut function.blocks[block].insts) {
            let short = |value: Value| {
                let is_data = shapes[value].lanes == Lanes::Varying && shapes[value].from_memory;
                ranges.read(function, value, true).filter(|&range| is_data && is_short(range))
            };
            // The operand that is not short, and the one that is.
            let split = |inst: Inst| match &function.insts[inst] {
                Instruction { op: Op::Binary(BinaryOp::Add, _), args, .. } if function.ty(args[0]) == Type::I32 => {
                    [(args[0], args[1]), (args[1], args[0])]
                        .into_iter()
                        .find_map(|(long, other)| Some((long, other, short(other).filter(|_| short(long).is_none())?)))
                }
                _ => None,
            };
            let regrouped = split(outer).and_then(|(middle, b, b_range)| {
                let &(inner, place) = places.get(&middle).filter(|_| uses[middle] == 1)?;
                let (sum, a, a_range) = split(inner)?;
                is_short(a_range.plus(b_range)).then_some((inner, place, middle, [sum, a, b]))
            });
            if let Some((inner, place, middle, [sum, a, b])) = regrouped {
                for (inst, args) in [(inner, [a, b]), (outer, [sum, middle])] {
                    function.insts[inst].op = Op::Binary(BinaryOp::Add, NoWrap::NONE);
                    function.insts[inst].args = args[..].into();
                }
                shapes[middle] = Shape { per_row: shapes[a].per_row | shapes[b].per_row, ..shapes[a] };
                ranges.update(function, &function.insts[inner]);
                insts[place] = None;
                insts.push(Some(inner));
            }
            places.extend(function.insts[outer].results.first().map(|&result| (result, (outer, insts.len()))));
            insts.push(Some(outer));
        }
        function.blocks[block].insts = insts.into_iter().flatten().collect();
    }
}

fn is_short(range: crate::ranges::Range) -> bool {
    range.fits(16, true) || range.fits(16, false)
}
