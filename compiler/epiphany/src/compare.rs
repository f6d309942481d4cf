//! The chip cannot compare floats, so e-gcc calls a helper. Against a constant, the bits tell in one or two steps.

use epicl_ir::{BinaryOp, Builder, Cfg, Conversion, Function, Op, Predicate, Type, UnaryOp, Value};

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = f32::INFINITY.to_bits();

/// A test of a float's bits.
#[derive(Clone, Copy, Debug)]
enum Test {
    /// `first <= bits < first + count`, unsigned.
    Within { first: u32, count: u32 },
    /// Both hold: `bits <= signed` with a sign, and `bits <= unsigned` without.
    AtMost { signed: u32, unsigned: u32 },
    /// Under the mask, the bits are this, or they are not.
    Masked { mask: u32, bits: u32, equal: bool },
}

/// The test for `x predicate constant`.
fn test(predicate: Predicate, constant: u32) -> Option<Test> {
    use Predicate::*;
    let magnitude = constant & !SIGN;
    let (is_zero, is_negative) = (magnitude == 0, constant > SIGN);
    let from = |first: u32| Test::Within { first, count: INFINITY + 1 - (first & !SIGN) };
    Some(match predicate {
        _ if magnitude > INFINITY => return None,
        FEq | FNe if is_zero => Test::Masked { mask: !SIGN, bits: 0, equal: predicate == FEq },
        FEq | FNe => Test::Masked { mask: !0, bits: constant, equal: predicate == FEq },
        FGt if !is_negative => from(magnitude + 1),
        FGe if !is_negative && !is_zero => from(magnitude),
        FLt if is_negative || is_zero => from(SIGN | (magnitude + 1)),
        FLe if is_negative => from(constant),
        FLt | FLe => Test::AtMost { signed: magnitude - u32::from(predicate == FLt), unsigned: SIGN | INFINITY },
        FGt | FGe => Test::AtMost { signed: INFINITY, unsigned: (SIGN | magnitude) - u32::from(predicate == FGt) },
        _ => return None,
    })
}

fn mirrored(predicate: Predicate) -> Predicate {
    match predicate {
        Predicate::FLt => Predicate::FGt,
        Predicate::FLe => Predicate::FGe,
        Predicate::FGt => Predicate::FLt,
        Predicate::FGe => Predicate::FLe,
        other => other,
    }
}

/// Appends all but the test's last instruction, and gives that one.
fn build(builder: &mut Builder, test: Test, x: Value) -> (Op, [Value; 2]) {
    let is_magnitude = builder.function.producer(x).is_some_and(|inst| inst.op == Op::Unary(UnaryOp::FAbs));
    let bits = builder.convert(Conversion::Bitcast, x, Type::I32);
    let mut constant = |number: u32| builder.constant(Type::I32, number.into());
    match test {
        Test::Within { first, count } => {
            let (first, count) = (constant(first), constant(count));
            (Op::Compare(Predicate::ULt), [builder.binary(BinaryOp::Sub, bits, first), count])
        }
        Test::AtMost { signed, .. } if is_magnitude => (Op::Compare(Predicate::SLe), [bits, constant(signed)]),
        Test::AtMost { signed, unsigned } => {
            let (signed, unsigned) = (constant(signed), constant(unsigned));
            let both = [builder.compare(Predicate::SLe, bits, signed), builder.compare(Predicate::ULe, bits, unsigned)];
            (Op::Binary(BinaryOp::And, epicl_ir::NoWrap::NONE), both)
        }
        Test::Masked { mask, bits: wanted, equal } => {
            let (mask, wanted) = (constant(mask), constant(wanted));
            let predicate = if equal { Predicate::Eq } else { Predicate::Ne };
            (Op::Compare(predicate), [builder.binary(BinaryOp::And, bits, mask), wanted])
        }
    }
}

pub fn lower(function: &mut Function) {
    for block in Cfg::of(function).order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let instruction = &function.insts[inst];
            if let (Op::Compare(predicate), &[a, b]) = (instruction.op, &instruction.args[..])
                && function.ty(a) == Type::F32
            {
                let against = |x, predicate, constant| Some((x, test(predicate, function.as_const(constant)? as u32)?));
                if let Some((x, test)) = against(a, predicate, b).or_else(|| against(b, mirrored(predicate), a)) {
                    let location = instruction.location;
                    let (op, args) = build(&mut Builder { function, block, location, pointer_bytes: 4 }, test, x);
                    (function.insts[inst].op, function.insts[inst].args) = (op, args[..].into());
                }
            }
            function.blocks[block].insts.push(inst);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_test_agrees_with_the_comparison() {
        let magnitudes = [0, 1, 0x3F7F_FFFF, 0x3F80_0000, 0x3F80_0001, INFINITY - 1, INFINITY, INFINITY + 1, !SIGN];
        let all: Vec<u32> = magnitudes.into_iter().flat_map(|bits| [bits, bits | SIGN]).collect();
        for (&x, &constant) in all.iter().flat_map(|x| all.iter().map(move |constant| (x, constant))) {
            let (a, b) = (f32::from_bits(x), f32::from_bits(constant));
            use Predicate::*;
            for (predicate, holds) in
                [(FEq, a == b), (FNe, a != b), (FLt, a < b), (FLe, a <= b), (FGt, a > b), (FGe, a >= b)]
            {
                let found = test(predicate, constant).map(|test| match test {
                    Test::Within { first, count } => x.wrapping_sub(first) < count,
                    Test::AtMost { signed, unsigned } => x as i32 <= signed as i32 && x <= unsigned,
                    Test::Masked { mask, bits, equal } => (x & mask == bits) == equal,
                });
                assert_eq!(found, (!b.is_nan()).then_some(holds), "{x:#x} {predicate:?} {constant:#x}");
            }
        }
    }
}
