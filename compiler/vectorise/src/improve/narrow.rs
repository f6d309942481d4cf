//! Computes words in lanes of 16 bits, twice as many to a register.
//!
//! Arithmetic on pixels and samples is `int` in the source, but its ranges often fit 16 bits. A web of such values is
//! narrowed where that saves more than converting at its edges costs.

use crate::context::Context;
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// The instructions that it takes to make one register of two, and two of one.
const PACKING: i32 = 4;
const WIDENING: i32 = 3;

#[derive(Clone, Copy)]
struct Narrow {
    /// The value is its 16 bits extended with their sign.
    is_signed: bool,
    /// The operation on 16 bits.
    op: Op,
}

pub fn run(function: &mut Function, context: &Context) {
    let (order, ranges, width) = (Cfg::of(function).order, context.ranges(function), context.machine.width());
    let instructions = order.iter().flat_map(|&block| function.block_insts(block));
    let is_long = |instruction: &&Instruction| {
        instruction.results.len() == 1 && width > 1 && function.ty(instruction.results[0]).lanes() > width
    };
    let candidates =
        instructions.filter(is_long).filter_map(|inst| Some((inst.results[0], candidate(function, &ranges, inst)?)));
    let chosen = worthwhile(function, &order, candidates.collect());
    if chosen.is_empty() {
        return;
    }
    context.note(Location::default(), "some values are in 16-bit lanes");
    let mut twins: FxHashMap<Value, Value> = FxHashMap::default();
    edit::rewrite(function, context.pointer_bytes(), |builder, Instruction { args, results, .. }| {
        let (result, ty) = (*results.first()?, builder.function.ty(results[0]));
        let Narrow { is_signed, op } = *chosen.get(&result)?;
        let operand = |&arg: &Value| twins.get(&arg).copied().unwrap_or_else(|| narrowed(builder, arg));
        let args: Values = args.iter().map(operand).collect();
        let twin = match op {
            Op::Convert(kind) => {
                builder.resize(args[0], kind == Conversion::SExt, if ty.bits(8) > 16 { Type::I16 } else { ty })
            }
            _ => builder.value(op, &args, if ty.is_bool() { ty } else { ty.with_element(Type::I16) }),
        };
        twins.insert(result, twin);
        Some(if ty.is_bool() { twin } else { builder.resize(twin, is_signed, ty) })
    });
}

fn narrowed(builder: &mut Builder, value: Value) -> Value {
    let ty = builder.function.ty(value);
    match builder.function.producer(value) {
        _ if ty.element() != Type::I32 => value,
        Some(&Instruction { op: Op::Vector(VectorOp::Splat), ref args, .. }) => {
            let scalar = builder.resize(args[0], false, Type::I16);
            builder.splat(scalar, ty.lanes())
        }
        _ => builder.resize(value, false, Type::I16),
    }
}

fn candidate(
    function: &Function,
    ranges: &Ranges,
    Instruction { op, args, results, .. }: &Instruction,
) -> Option<Narrow> {
    use {BinaryOp::*, Predicate::*};
    let element = |value: Value| function.ty(value).element();
    // Whether all of them fit 16 bits with a sign, or else without one.
    let kind = |values: &[Value], signed: bool| {
        let fits = |kind, &value: &Value| ranges.read(function, value, signed).is_none_or(|range| range.fits(16, kind));
        [true, false].into_iter().find(|&kind| values.iter().all(|value| fits(kind, value)))
    };
    let by_sign = |reads_signed: bool, [signed, unsigned]: [Op; 2]| {
        Some(if kind(args, reads_signed)? { signed } else { unsigned })
    };
    let binary = |ops: [BinaryOp; 2]| ops.map(|op| Op::Binary(op, NoWrap::NONE));
    let constant = args.last().and_then(|&last| function.as_signed(last));
    let (from, to) = (element(args[args.len().checked_sub(1)?]), element(results[0]));
    let op = match *op {
        Op::Convert(Conversion::SExt | Conversion::ZExt) if to == Type::I32 => *op,
        _ if from != Type::I32 => return None,
        Op::Convert(Conversion::Narrow) => return Some(Narrow { is_signed: false, op: *op }),
        Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor), _) => Op::Binary(op, NoWrap::NONE),
        Op::Binary(Shl, _) if matches!(constant, Some(0..16)) => Op::Binary(Shl, NoWrap::NONE),
        Op::Binary(op @ (AShr | LShr), _) if matches!(constant, Some(0..16)) => {
            by_sign(op == AShr, binary([AShr, LShr]))?
        }
        Op::Binary(op @ (SDiv | UDiv), _) if matches!(constant, Some(1..)) => {
            by_sign(op == SDiv, binary([SDiv, UDiv]))?
        }
        Op::Binary(op @ (SRem | URem), _) if matches!(constant, Some(1..)) => {
            by_sign(op == SRem, binary([SRem, URem]))?
        }
        Op::Binary(op @ (SMin | UMin), _) => by_sign(op == SMin, binary([SMin, UMin]))?,
        Op::Binary(op @ (SMax | UMax), _) => by_sign(op == SMax, binary([SMax, UMax]))?,
        Op::Compare(Eq | Ne) => by_sign(true, [*op; 2])?,
        Op::Compare(predicate) => {
            let pair =
                [[SLt, ULt], [SLe, ULe], [SGt, UGt], [SGe, UGe]].into_iter().find(|pair| pair.contains(&predicate))?;
            by_sign(pair[0] == predicate, pair.map(Op::Compare))?
        }
        Op::Unary(UnaryOp::Abs) if kind(args, true)? => *op,
        Op::Unary(UnaryOp::Not) | Op::Select => *op,
        _ => return None,
    };
    let is_natural = ranges.is_below(function, results[0], true, 16);
    Some(Narrow { is_signed: to.is_bool() || (!is_natural && kind(results, true)?), op })
}

/// Those of the candidates whose webs gain.
fn worthwhile(
    function: &Function,
    order: &[Block],
    mut candidates: FxHashMap<Value, Narrow>,
) -> FxHashMap<Value, Narrow> {
    if candidates.is_empty() {
        return candidates;
    }
    let mut webs = Webs(function.values.ids().collect());
    let (mut gains, mut frequencies) = (function.values.table(0), function.values.table(0.0));
    let (mut is_widened, mut is_packed) = (function.values.table(false), function.values.table(false));
    let is_word = |value: Value| function.ty(value).element() == Type::I32;
    let is_uniform = |value: Value| {
        function
            .producer(value)
            .map_or(function.as_const(value).is_some(), |inst| inst.op == Op::Vector(VectorOp::Splat))
    };
    for &block in order {
        for Instruction { op, args, results, .. } in function.block_insts(block) {
            let Some(&result) = results.first().filter(|result| candidates.contains_key(result)) else {
                args.iter().for_each(|&arg| is_widened[arg] = true);
                continue;
            };
            frequencies[result] = function.blocks[block].frequency;
            gains[result] += match op {
                Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem, _) => 10,
                Op::Convert(Conversion::Narrow) => PACKING,
                Op::Convert(_) if function.ty(args[0]).element() == Type::I16 => WIDENING,
                Op::Convert(_) | Op::Binary(BinaryOp::Mul, _) => 2,
                _ => 1,
            };
            for &arg in args.iter().filter(|&&arg| is_word(arg) && !is_uniform(arg)) {
                if candidates.contains_key(&arg) {
                    webs.join(arg, result);
                } else if !std::mem::replace(&mut is_packed[arg], true) {
                    gains[result] -= PACKING;
                }
            }
        }
        function.blocks[block].terminator.uses().for_each(|value| is_widened[value] = true);
    }
    // Each web's gain in a call, and its highest frequency.
    let mut totals = function.values.table((0.0, 0.0f32));
    for value in function.values.ids().filter(|value| candidates.contains_key(value)) {
        let gain = gains[value] - if is_widened[value] && is_word(value) { WIDENING } else { 0 };
        let (total, highest) = &mut totals[webs.leader(value)];
        (*total, *highest) = (*total + gain as f32 * frequencies[value], highest.max(frequencies[value]));
    }
    candidates.retain(|&value, _| matches!(totals[webs.leader(value)], (total, highest) if total > highest));
    candidates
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
