//! Integers are multiplied by the FPU, in a mode of its own that takes five instructions to enter and five to leave.
//!
//! e-gcc itself turns a product with a loop's counter into a running sum, and a constant of up to three terms into
//! shifts. It knows nothing of the switch's cost, though, so among floats longer constants are taken apart here.

use epicl_ir::{BinaryOp, Builder, Cfg, Function, NoWrap, Op, Type};
use std::ops::RangeInclusive;

/// Seven terms take as long as the switch and the multiplication.
const TERMS: RangeInclusive<usize> = 4..=6;

/// The fewest powers of two that add up to `factor`, each as whether it is added and as its exponent. Those that are
/// added come first.
fn terms(mut factor: u32) -> Vec<(BinaryOp, u32)> {
    let mut terms = Vec::new();
    while factor != 0 {
        let shift = factor.trailing_zeros();
        let is_run = factor >> shift & 2 != 0;
        terms.push((if is_run { BinaryOp::Sub } else { BinaryOp::Add }, shift));
        factor = if is_run { factor.wrapping_add(1 << shift) } else { factor - (1 << shift) };
    }
    terms.sort();
    terms
}

pub fn lower(function: &mut Function) {
    let is_float_work = |op| matches!(op, Op::Fma | Op::Binary(BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul, _));
    for block in Cfg::of(function).order {
        if !function.block_insts(block).any(|inst| is_float_work(inst.op) && function.ty(inst.args[0]) == Type::F32) {
            continue;
        }
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let instruction = &function.insts[inst];
            if let (Op::Binary(BinaryOp::Mul, _), &[x, factor]) = (instruction.op, &instruction.args[..])
                && function.ty(x) == Type::I32
                && let Some(terms) = function.as_const(factor).map(|factor| terms(factor as u32))
                && TERMS.contains(&terms.len())
            {
                let mut builder = Builder { location: instruction.location, function, block, pointer_bytes: 4 };
                let mut last = (BinaryOp::Add, [builder.size(0); 2]);
                for (op, shift) in terms {
                    let (sum, count) = (builder.binary(last.0, last.1[0], last.1[1]), builder.size(shift.into()));
                    last = (op, [sum, builder.binary(BinaryOp::Shl, x, count)]);
                }
                (function.insts[inst].op, function.insts[inst].args) =
                    (Op::Binary(last.0, NoWrap::NONE), last.1[..].into());
            }
            function.blocks[block].insts.push(inst);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_terms_add_up() {
        for factor in (0..5000u32).flat_map(|n| [n, n.wrapping_neg(), n.wrapping_mul(0x9E37_79B1)]) {
            let signed = |(op, shift): (_, u32)| {
                if op == BinaryOp::Add { 1u32 << shift } else { (1u32 << shift).wrapping_neg() }
            };
            assert_eq!(terms(factor).into_iter().map(signed).fold(0, u32::wrapping_add), factor);
        }
        assert_eq!(terms(1023), [(BinaryOp::Add, 10), (BinaryOp::Sub, 0)]);
    }
}
