//! Assumptions that hold for nearly every chunk, such as "all lanes pass `id < n`" or "`clamp` changes no lane".
//!
//! They keep indices regular and branches uniform. Each is tested with a few scalar instructions, and where it fails,
//! the chunk is given up and starts again in a version that assumes nothing.

use super::pattern::Shape;
use super::rule::Rule;
use epicl_ir::*;

/// An assumption that is expected to fail more often costs more than masks would.
const HIGHEST_FAILURE_RATE: f32 = 0.13;
/// Of a range of one, two and three dimensions.
const TYPICAL_SIDES: [u64; 3] = [1 << 16, 1024, 128];

/// The lanes of `args[operand]` differ, and those of the other operand are the same within a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    /// A comparison gives the same in every lane.
    Agree { operand: usize },
    /// A minimum or maximum is this operand.
    Unclamped { operand: usize },
    /// An extension sees lanes that do not wrap.
    NoWrap { signed: bool },
    /// The lanes of a class are not negative, and lie between two neighbouring multiples of the divisor, which is the
    /// second operand unless it is given here.
    OneQuotient { divisor: Option<u64> },
    /// Lane 0 of a global id is a multiple of this.
    Aligned(u32),
}

/// How far an id is taken to run where nothing bounds it. A range of several dimensions has short sides.
pub fn typical_extent(function: &Function) -> i128 {
    let dimension =
        |inst: &Instruction| if let Op::Query(Query::GlobalId | Query::GroupId, d) = inst.op { d } else { 0 };
    TYPICAL_SIDES[usize::from(function.insts.values().map(dimension).max().unwrap_or(0))].into()
}

/// What a divisor that is not a constant is taken to be: a side of the range that an id is taken apart into.
fn typical_divisor(function: &Function) -> u64 {
    use BinaryOp::*;
    let divides = |inst: &&Instruction| matches!(inst.op, Op::Binary(SDiv | UDiv | SRem | URem, _));
    let mut divisors = edit::instructions(function)
        .filter(divides)
        .map(|inst| inst.args[1])
        .filter(|&by| function.as_const(by).is_none());
    let first = divisors.next();
    if divisors.any(|other| Some(other) != first) { TYPICAL_SIDES[2] } else { TYPICAL_SIDES[1] / 2 }
}

/// The assumption for an instruction whose result would vary, the rule that then holds unless the result is uniform,
/// and the share of chunks that it would fail for. `reach` gives how many numbers a value runs through.
pub fn choose(
    function: &Function,
    Instruction { op, args, .. }: &Instruction,
    [a, b]: [&Shape; 2],
    reach: &dyn Fn(Value) -> i128,
) -> Option<(Assumption, Option<Rule>, f32)> {
    use BinaryOp::*;
    let is_flat = |shape: &Shape| shape.span() == (0, 0);
    let operand = usize::from(args.len() > 1 && is_flat(a) && !is_flat(b));
    let (shape, other) = ([a, b][operand], [a, b][1 - operand]);
    if function.ty(args[0]) == Type::Ptr || (args.len() > 1 && !is_flat(other)) {
        return None;
    }
    let span = (shape.span().1 - shape.span().0 + 1) as f32;
    let at_border = span / reach(args[operand]) as f32;
    let found = match *op {
        Op::Compare(_) => (Assumption::Agree { operand }, None, at_border),
        Op::Convert(kind @ (Conversion::SExt | Conversion::ZExt)) => {
            (Assumption::NoWrap { signed: kind == Conversion::SExt }, Some(Rule::Keep(0)), 0.0)
        }
        Op::Binary(SMin | SMax | UMin | UMax, _) => {
            (Assumption::Unclamped { operand }, Some(Rule::Keep(operand)), at_border)
        }
        Op::Binary(op, _) if operand == 0 => {
            let constant = function.as_const(args[1]);
            let (divisor, is_remainder) = divisor(op, constant, function.ty(args[0]).bits(8))?;
            let rule = if is_remainder { Rule::Keep(0) } else { Rule::Collapse };
            // Chunks that start on a multiple of their length never straddle a multiple of a larger power of two.
            let rate = match divisor.or(constant) {
                Some(known) if known.is_power_of_two() && known as f32 >= span => 0.01,
                known => span / known.unwrap_or_else(|| typical_divisor(function).min(reach(args[0]) as u64)) as f32,
            };
            (Assumption::OneQuotient { divisor }, Some(rule), rate)
        }
        _ => return None,
    };
    (found.2 <= HIGHEST_FAILURE_RATE).then_some(found)
}

/// For an operation that is a division or a remainder in disguise: its divisor, and whether it is the remainder.
fn divisor(op: BinaryOp, constant: Option<u64>, bits: u32) -> Option<(Option<u64>, bool)> {
    let low_bits = |mask: u64| mask.checked_add(1).filter(|next| next.is_power_of_two() && next.ilog2() < bits);
    match op {
        BinaryOp::UDiv | BinaryOp::SDiv => Some((None, false)),
        BinaryOp::URem | BinaryOp::SRem => Some((None, true)),
        BinaryOp::LShr | BinaryOp::AShr => Some((Some(1 << (constant? % u64::from(bits))), false)),
        BinaryOp::And => match low_bits(constant?) {
            Some(divisor) => Some((Some(divisor), true)),
            None => Some((Some(low_bits(!constant? & (u64::MAX >> (64 - bits)))?), false)),
        },
        _ => None,
    }
}
