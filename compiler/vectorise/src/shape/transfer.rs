//! The shape of an instruction's result, from those of its operands.

use super::assumptions::{self, Assumption};
use super::pattern::{ALL_BITS, Described, Lane, Shape, low_mask};
use super::rule::Rule;
use super::{Allowed, Chunk};
use epicl_ir::uniformity::Domain;
use epicl_ir::*;
use rustc_hash::FxHashMap;

pub struct Transfer<'a> {
    pub function: &'a Function,
    pub chunk: Chunk<'a>,
    pub allowed: &'a Allowed,
    pub ranges: Ranges,
    pub only_addresses: Table<Value, bool>,
    pub typical_extent: i128,
    /// Each with the share of chunks that it is expected to fail for.
    pub assumptions: FxHashMap<Inst, (Assumption, f32)>,
    pub pointer_bytes: u32,
}

impl Domain for Transfer<'_> {
    type Fact = Shape;

    fn given(&self, value: Value) -> Shape {
        let (function, ty) = (self.function, self.function.ty(value));
        match function.def(value) {
            Def::Const(low) if is_index(ty) => Shape::Uniform { known_bits: ALL_BITS, low },
            Def::Param(block) => {
                let index = function.blocks[block].params.iter().position(|&param| param == value);
                index.and_then(|index| self.chunk.params.get(index)).cloned().unwrap_or(Shape::UNIFORM)
            }
            _ => Shape::UNIFORM,
        }
    }

    fn computed(&mut self, _: Block, inst: Inst, shapes: &Table<Value, Shape>) -> Shape {
        let instruction @ Instruction { op, args, results, .. } = &self.function.insts[inst];
        let Some(&result) = results.first() else { return Shape::UNIFORM };
        let is_uniform = |&arg: &Value| shapes[arg].is_uniform();
        match *op {
            Op::Query(query @ (Query::LocalId | Query::GlobalId), d) => self.id(inst, query, d),
            Op::SubGroupBallot => Shape::UNIFORM,
            Op::SubGroupShuffle if args.iter().any(is_uniform) => Shape::UNIFORM,
            Op::Select if is_uniform(&args[0]) => self.join(result, &shapes[args[1]], &shapes[args[2]]),
            _ if op.is_pure() => {
                if !self.assumptions.is_empty() {
                    self.assumptions.remove(&inst);
                }
                self.pure(inst, instruction, shapes)
            }
            Op::Load(_) if is_uniform(&args[0]) => Shape::UNIFORM,
            Op::Call(_) if !self.chunk.summaries.has_effect(*op) && args.iter().all(is_uniform) => Shape::UNIFORM,
            _ => Shape::BY_DATA,
        }
    }

    fn join(&self, value: Value, a: &Shape, b: &Shape) -> Shape {
        a.join(b, self.chunk.geometry.lanes(), self.function.ty(value).bits(self.pointer_bytes))
    }

    fn varying(&self) -> Shape {
        Shape::BY_DATA
    }

    fn is_uniform(shape: &Shape) -> bool {
        shape.is_uniform()
    }
}

fn is_index(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::I64 | Type::Ptr)
}

impl Transfer<'_> {
    fn id(&mut self, inst: Inst, query: Query, d: u8) -> Shape {
        let Chunk { geometry, extent, .. } = self.chunk;
        let step = geometry.steps()[usize::from(d)];
        let known_bits = match query {
            Query::LocalId if extent.is_some_and(|extent| extent[usize::from(d)] <= step) => ALL_BITS,
            Query::LocalId => step.ilog2(),
            _ if step > 1 && self.allowed.contains(inst) => {
                self.assumptions.insert(inst, (Assumption::Aligned(step), 0.0));
                step.ilog2()
            }
            _ => 0,
        };
        let describe = |lane| geometry.offset(lane, d);
        let lanes =
            (0..geometry.lanes()).map(describe).map(|n| Described { key: [0; 4], number: n.into(), low: n.into() });
        Shape::new(lanes, 8 * self.pointer_bytes, known_bits, true)
    }

    fn pure(&mut self, inst: Inst, instruction: &Instruction, shapes: &Table<Value, Shape>) -> Shape {
        let Instruction { op, args, results, .. } = instruction;
        let operands = || args.iter().map(|&arg| &shapes[arg]);
        if operands().any(Shape::is_varying) {
            return Shape::Varying { from_memory: operands().any(Shape::is_from_memory) };
        }
        let (ty, is_uniform) = (self.function.ty(results[0]), operands().all(Shape::is_uniform));
        let is_simple = matches!(args.len(), 1 | 2) && op.is_arithmetic() && is_index(self.function.ty(args[0]));
        if !is_simple || !(is_index(ty) || matches!(op, Op::Compare(_))) {
            return if is_uniform { Shape::UNIFORM } else { Shape::BY_IDS };
        }
        let (a, b) = (&shapes[args[0]], &shapes[args[args.len() - 1]]);
        let (rule, is_exact) = if is_uniform { (Rule::Collapse, true) } else { self.rule(instruction, a, b) };
        let shape = self.apply(instruction, [a, b], rule, is_exact);
        if !shape.is_varying() || !self.allowed.contains(inst) {
            return shape;
        }
        let reach = |value| self.ranges.read(self.function, value, true).map_or(i128::MAX, |r| r.high - r.low + 1);
        let reach = |value| reach(value).min(self.typical_extent);
        let Some((assumption, rule, rate)) = assumptions::choose(self.function, instruction, [a, b], &reach) else {
            return shape;
        };
        self.assumptions.insert(inst, (assumption, rate));
        rule.map_or(Shape::UNIFORM, |rule| self.apply(instruction, [a, b], rule, true))
    }

    /// Also gives whether the result is exact.
    fn rule(&self, Instruction { op, args, results, .. }: &Instruction, a: &Shape, b: &Shape) -> (Rule, bool) {
        use {BinaryOp::*, Predicate::*};
        let promised = |flags: NoWrap| flags.signed && a.is_exact() && b.is_exact();
        let (a_bits, b_bits) = (a.known_bits(), b.known_bits());
        let blocks = |bits: u32| (Rule::Blocks(bits.min(31)), true);
        match *op {
            Op::PtrAdd => (Rule::Sum(1), true),
            Op::Binary(Add, flags) => (Rule::Sum(1), promised(flags)),
            Op::Binary(Sub, flags) => (Rule::Sum(-1), promised(flags)),
            Op::Binary(Mul | Shl, flags) if b_bits == ALL_BITS => (Rule::Scale(1), promised(flags)),
            Op::Binary(Mul, flags) if a_bits == ALL_BITS => (Rule::Scale(0), promised(flags)),
            Op::Binary(And | Or | Xor, _) => blocks(a_bits.min(b_bits)),
            Op::Binary(LShr | AShr, _) if b.is_uniform() && b_bits == ALL_BITS => blocks(a_bits),
            Op::Unary(UnaryOp::Not) => blocks(a_bits),
            Op::Compare(SLt | ULt | SGe | UGe) if b.is_uniform() => blocks(a_bits.min(b.low_zeros())),
            Op::Compare(SLe | ULe | SGt | UGt) if b.is_uniform() => {
                blocks(a_bits.min(b_bits).min(b.lane(0).low.trailing_ones()))
            }
            Op::Convert(Conversion::Bitcast) => (Rule::Keep(0), true),
            Op::Convert(Conversion::Narrow) => (Rule::Keep(0), self.cannot_wrap(results[0], a, true)),
            Op::Convert(kind @ (Conversion::SExt | Conversion::ZExt)) => {
                let signed = kind == Conversion::SExt;
                // An inactive leader may have overflowed, but then so have the lanes above it.
                let is_promised = signed && a.is_exact() && a.span().0 == 0 && self.only_addresses[results[0]];
                if is_promised || self.cannot_wrap(args[0], a, signed) { (Rule::Keep(0), true) } else { blocks(a_bits) }
            }
            _ => blocks(0),
        }
    }

    /// Two numbers of a short range that differ by a small offset, modulo 2^32, differ by just that.
    fn cannot_wrap(&self, value: Value, shape: &Shape, signed: bool) -> bool {
        let (low, high) = shape.span();
        let range = self.ranges.read(self.function, value, signed);
        range.is_some_and(|range| range.high - range.low + i128::from(high - low) < 1 << 32)
    }

    fn apply(
        &self,
        Instruction { op, args, results, .. }: &Instruction,
        [a, b]: [&Shape; 2],
        rule: Rule,
        is_exact: bool,
    ) -> Shape {
        let as_int = |value| {
            if self.function.ty(value) == Type::Ptr { Type::int(self.pointer_bytes) } else { self.function.ty(value) }
        };
        let (from, to) = (as_int(args[0]), as_int(results[0]));
        let op = if *op == Op::PtrAdd { Op::Binary(BinaryOp::Add, NoWrap::NONE) } else { *op };
        let evaluate = |a: u64, b: u64| epicl_passes::evaluate(op, &[a, b][..args.len()], from, to);
        let lanes = 0..if a.is_uniform() && b.is_uniform() { 1 } else { self.chunk.geometry.lanes() };
        let mut known_bits = known_bits(op, a, b, from.bits(8));
        if known_bits == ALL_BITS && lanes.clone().any(|lane| evaluate(a.lane(lane).low, b.lane(lane).low).is_none()) {
            known_bits = 0;
        }
        let shifts = matches!(op, Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr, _));
        let describe = |lane| {
            let sides @ [a, b] = [a.lane(lane), b.lane(lane)];
            let (a_class, b_class) = (a.class as i64, b.class as i64);
            let (key, number) = match rule {
                Rule::Sum(sign) => ([a_class, b_class, 0, 0], a.offset + sign * b.offset),
                Rule::Scale(by) => {
                    let (Lane { class, offset, .. }, by) = (sides[1 - by], sides[by].low);
                    let factor = if shifts { 1 << (by % u64::from(to.bits(8))) } else { by as i64 };
                    ([class as i64, factor, 0, 0], offset.wrapping_mul(factor))
                }
                Rule::Blocks(bits) => {
                    let [a_low, b_low] = sides.map(|side| side.low & low_mask(bits));
                    let within = evaluate(a_low, if shifts { b.low } else { b_low }).filter(|_| to != Type::Bool);
                    ([a_class, a.offset - a_low as i64, b_class, b.offset - b_low as i64], within.unwrap_or(0) as i64)
                }
                Rule::Collapse => ([a_class, b_class, 0, 0], 0),
                Rule::Keep(operand) => ([a_class, b_class, 0, 0], sides[operand].offset),
            };
            Described { key, number, low: if known_bits > 0 { evaluate(a.low, b.low).unwrap_or(0) } else { 0 } }
        };
        match Shape::new(lanes.map(describe), to.bits(8), known_bits, is_exact) {
            shape if to == Type::Bool => {
                if shape.is_uniform() {
                    Shape::UNIFORM
                } else {
                    Shape::BY_IDS
                }
            }
            shape => shape,
        }
    }
}

/// How many of the result's lowest bits follow from the known bits of operands that have `width`.
fn known_bits(op: Op, a: &Shape, b: &Shape, width: u32) -> u32 {
    use BinaryOp::*;
    let (a_bits, b_bits) = (a.known_bits(), b.known_bits());
    let constant = (b.is_uniform() && b_bits == ALL_BITS).then(|| b.lane(0).low);
    let count = constant.map(|count| count as u32 % width);
    match (op, constant) {
        _ if a_bits.min(b_bits) == ALL_BITS => ALL_BITS,
        (Op::Binary(And, _), Some(mask)) if mask & !low_mask(a_bits) == 0 => ALL_BITS,
        (Op::Binary(And, _), Some(mask)) => a_bits + (mask >> a_bits).trailing_zeros(),
        (Op::Binary(Add | Sub | And | Or | Xor, _) | Op::Unary(UnaryOp::Not) | Op::Convert(_), _) => a_bits.min(b_bits),
        (Op::Binary(Mul, _), _) => (a_bits + b.low_zeros()).min(b_bits + a.low_zeros()),
        (Op::Binary(Shl, _), _) => count.map_or(a.low_zeros(), |count| a_bits + count),
        (Op::Binary(LShr | AShr, _), _) => count.map_or(0, |count| a_bits.saturating_sub(count)),
        _ => 0,
    }
}
