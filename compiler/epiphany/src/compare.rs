//! The chip cannot compare floats, so e-gcc calls a helper. Their bits tell sooner, above all against a constant.

use epicl_ir::*;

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

fn build(builder: &mut Builder, test: Test, x: Value) -> Value {
    let is_magnitude = builder.function.producer(x).is_some_and(|inst| inst.op == Op::Unary(UnaryOp::FAbs));
    let bits = builder.bitcast(x, Type::I32);
    match test {
        Test::Within { first, count } => {
            let distance = builder.with_constant(BinaryOp::Sub, bits, first.into());
            builder.compare_with(Predicate::ULt, distance, count.into())
        }
        Test::AtMost { signed, .. } if is_magnitude => builder.compare_with(Predicate::SLe, bits, signed.into()),
        Test::AtMost { signed, unsigned } => {
            let signed = builder.compare_with(Predicate::SLe, bits, signed.into());
            let unsigned = builder.compare_with(Predicate::ULe, bits, unsigned.into());
            builder.binary(BinaryOp::And, signed, unsigned)
        }
        Test::Masked { mask, bits: wanted, equal } => {
            let masked = builder.with_constant(BinaryOp::And, bits, mask.into());
            builder.compare_with(if equal { Predicate::Eq } else { Predicate::Ne }, masked, wanted.into())
        }
    }
}

/// A number that rises with the float, from 0 at minus infinity to twice [`INFINITY`]. A NaN's is greater than that.
fn rank(builder: &mut Builder, x: Value) -> Value {
    let bits = builder.bitcast(x, Type::I32);
    let mirror = builder.constant(Type::I32, (SIGN | INFINITY).into());
    let below = builder.binary(BinaryOp::Sub, mirror, bits);
    let above = builder.with_constant(BinaryOp::Add, bits, INFINITY.into());
    let is_negative = builder.compare_with(Predicate::SLt, bits, 0);
    builder.select(is_negative, below, above)
}

fn between_variables(builder: &mut Builder, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
    let order = match predicate {
        Predicate::FLt => Predicate::ULt,
        Predicate::FLe => Predicate::ULe,
        Predicate::FGt | Predicate::FGe => return between_variables(builder, mirrored(predicate), b, a),
        _ => return None,
    };
    let [a, b] = [a, b].map(|x| rank(builder, x));
    let (is_less, is_number) =
        (builder.compare(order, a, b), builder.compare_with(Predicate::ULe, b, (2 * INFINITY).into()));
    Some(builder.binary(BinaryOp::And, is_less, is_number))
}

/// Two variables take a dozen instructions, which are worth their SRAM only in a loop.
fn compare(builder: &mut Builder, predicate: Predicate, [a, b]: [Value; 2], is_in_loop: bool) -> Option<Value> {
    let against = |x, predicate, constant| Some((x, test(predicate, builder.function.as_const(constant)? as u32)?));
    match against(a, predicate, b).or_else(|| against(b, mirrored(predicate), a)) {
        Some((x, test)) => Some(build(builder, test, x)),
        None if a == b && matches!(predicate, Predicate::FEq | Predicate::FNe) => {
            let bits = builder.bitcast(a, Type::I32);
            let doubled = builder.with_constant(BinaryOp::Shl, bits, 1);
            let predicate = if predicate == Predicate::FEq { Predicate::ULe } else { Predicate::UGt };
            Some(builder.compare_with(predicate, doubled, (2 * INFINITY).into()))
        }
        None if is_in_loop => between_variables(builder, predicate, a, b),
        None => None,
    }
}

pub fn lower(function: &mut Function) {
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg, &Dominators::of(&cfg));
    edit::rewrite(function, 4, |builder, Instruction { op, args, .. }| {
        let (&[a, b], is_in_loop) = (&args[..], loops.innermost[builder.block].is_some()) else { return None };
        match *op {
            _ if builder.function.ty(a) != Type::F32 => None,
            Op::Compare(predicate) => compare(builder, predicate, [a, b], is_in_loop),
            Op::Binary(op, _) => {
                let takes_first = compare(builder, op.picks_first()?, [a, b], is_in_loop)?;
                Some(builder.select(takes_first, a, b))
            }
            _ => None,
        }
    });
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
