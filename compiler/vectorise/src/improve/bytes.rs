//! Takes records of bytes or shorts apart, and puts them together, by shifts within wider lanes.
//!
//! Their components are mostly extended at once, so shuffling them into narrow registers would be a detour.

use crate::context::Context;
use epicl_ir::*;

pub fn run(function: &mut Function, context: &Context) {
    if context.machine.vector_bytes == 0 {
        return;
    }
    edit::rewrite(function, context.pointer_bytes(), |builder, Instruction { op, args, results, .. }| {
        let ty = builder.function.ty(*results.first()?);
        let bytes = Some(ty.element().bytes(8)).filter(|&bytes| ty.is_int() && bytes < 4)?;
        let per_word = |count: u32| Some(count.min(4 / bytes)).filter(|_| count.is_power_of_two() && count > 1);
        match *op {
            Op::Vector(VectorOp::Slice { first, step }) => {
                let (first, whole) = (u32::from(first), builder.function.ty(args[0]).lanes());
                let count = if ty.is_vector() { step.into() } else { whole };
                let per_word = per_word(count).filter(|_| first < count && ty.lanes() * count == whole)?;
                let words = builder.bitcast(args[0], Type::int(bytes * per_word).with_lanes(whole / per_word));
                let word = builder.deinterleave(words, first / per_word, count / per_word);
                let shifted = builder.with_constant(BinaryOp::LShr, word, (8 * bytes * (first % per_word)).into());
                Some(builder.resize(shifted, false, ty))
            }
            Op::Vector(VectorOp::Interleave) if args.iter().any(|&arg| arg != args[0]) => {
                let per_word = per_word(args.len() as u32)?;
                let join = |components: &[Value]| {
                    let place = |(&component, index): (&Value, u32)| {
                        let extended = builder.resize(component, false, Type::int(bytes * per_word));
                        builder.with_constant(BinaryOp::Shl, extended, (8 * bytes * index).into())
                    };
                    let placed: Vec<Value> = components.iter().zip(0..).map(place).collect();
                    placed.into_iter().reduce(|a, b| builder.binary(BinaryOp::Or, a, b))
                };
                let words: Vec<Value> = args.chunks(per_word as usize).map(join).collect::<Option<_>>()?;
                let records = builder.interleave(&words);
                Some(builder.bitcast(records, ty))
            }
            _ => None,
        }
    });
    edit::rewrite(function, context.pointer_bytes(), |builder, Instruction { op, args, results, .. }| {
        let Op::Convert(conversion) = *op else { return None };
        through_words(builder, conversion, args[0], builder.function.ty(results[0]))
    });
}

/// Spells out the words between floats and narrow integers, so that they can cancel with the shifts' own conversions.
fn through_words(builder: &mut Builder, conversion: Conversion, value: Value, to: Type) -> Option<Value> {
    let is_narrow = |ty: Type| ty.is_vector() && ty.is_int() && ty.bits(8) < 32;
    match conversion {
        Conversion::SToF | Conversion::UToF if is_narrow(builder.function.ty(value)) => {
            let is_signed = conversion == Conversion::SToF;
            let shifted = if is_signed { sign_by_shifts(builder, value) } else { None };
            let word = shifted.unwrap_or_else(|| builder.resize(value, is_signed, Type::I32));
            Some(builder.value(Op::Convert(Conversion::SToF), &[word], to))
        }
        Conversion::SExt if to.is_vector() && to.element() == Type::I32 => sign_by_shifts(builder, value),
        Conversion::FToS | Conversion::FToU if is_narrow(to) => {
            let word = builder.value(Op::Convert(Conversion::FToS), &[value], to.with_element(Type::I32));
            Some(builder.resize(word, false, to))
        }
        _ => None,
    }
}

/// Extends a component that was shifted out of a word to a word again, with its sign.
fn sign_by_shifts(builder: &mut Builder, component: Value) -> Option<Value> {
    let function = &*builder.function;
    let narrowing = function.producer(component).filter(|inst| inst.op == Op::Convert(Conversion::Narrow))?;
    let (mut word, spare) = (narrowing.args[0], u64::from(32 - function.ty(component).element().bits(8)));
    (function.ty(word).element() == Type::I32).then_some(())?;
    let mut above = spare;
    if let Some(Instruction { op: Op::Binary(BinaryOp::LShr, _), args, .. }) = function.producer(word)
        && let Some(below) = function.as_const(args[1]).filter(|&below| below <= spare)
    {
        (word, above) = (args[0], spare - below);
    }
    let highest = builder.with_constant(BinaryOp::Shl, word, above);
    Some(builder.with_constant(BinaryOp::AShr, highest, spare))
}
