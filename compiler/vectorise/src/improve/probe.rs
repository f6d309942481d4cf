//! Tests at run time whether the lanes of a gather or scatter are neighbours after all.
//!
//! An index that ids alone decide, such as `clamp(id + d, 0, n)`, `(id + 1) % n` or `id ^ gap`, mostly keeps a
//! register's lanes within one register's length. A load is then one load and a permutation, and a store whose lanes
//! follow each other is one store.

use crate::access::{self, Scattered, is_within_page};
use crate::context::Context;
use epicl_ir::*;

/// How often the lanes are neighbours.
const CHANCE: f32 = 0.9;
/// How many operations of an index are looked at.
const MOST_STEPS: u32 = 100;
/// How far back in an index the reason for gaps is looked for.
const GAP_DEPTH: u32 = 4;

pub fn run(function: &mut Function, context: &Context) {
    let machine = context.machine;
    edit::expand(function, context.pointer_bytes(), |builder, instruction| {
        let access = Scattered::of(builder.function, instruction)?;
        let (lanes, record) = (access.lanes(builder.function), access.record(builder.function));
        let (width, bytes) = (machine.width().min(lanes), access.ty.element().bytes(context.pointer_bytes()));
        let scale = u32::from(access.indexing.scale);
        // Pairs that overlap are the two sides of an interpolation.
        let permutes = machine.permuted_registers >= record && access.stored.is_none() && (bytes, scale) == (4, 4);
        let is_candidate = builder.function.ty(access.offsets).is_int() && (permutes || scale == bytes * record);
        let is_cold = builder.function.blocks[builder.block].is_cold;
        (is_candidate
            && width > 1
            && !is_cold
            && counts(builder.function, access.offsets, width, &mut { MOST_STEPS }) == Some(true))
        .then_some(())?;
        let is_aligned = builder
            .function
            .producer(access.offsets)
            .is_some_and(|index| matches!(index.op, Op::Binary(BinaryOp::Xor, _)));
        let has_gaps = access.is_own() && record == 1 && has_gaps(builder.function, access.offsets, GAP_DEPTH);
        context.note(builder.location, "an access is tested for neighbours");
        Some(access.in_parts(builder, width, |builder, part, _| match permutes {
            true if has_gaps => load_two_windows(builder, part, machine.permuted_registers),
            true => load_window(builder, part, is_aligned),
            false => move_contiguous(builder, part),
        }))
    });
}

/// Whether lanes that count up reach the index through operations that mostly keep them so. `None` if anything but ids
/// does, or a row's start with the lanes as rows.
fn counts(function: &Function, index: Value, width: u32, steps: &mut u32) -> Option<bool> {
    use BinaryOp::*;
    if let Some(lanes) = access::spread(function, index) {
        let lanes = &lanes[..lanes.len().min(width as usize)];
        let is_flat = lanes.iter().all(|&lane| lane == lanes[0]);
        let counts = lanes.iter().zip(0..).all(|(&lane, number)| lane == (lanes[0].0, lanes[0].1 + number));
        return (is_flat || counts).then_some(!is_flat);
    }
    *steps = steps.checked_sub(1)?;
    let Instruction { op, args, .. } = function.producer(index)?;
    let mut operands =
        |from: usize| args[from..].iter().try_fold(false, |any, &arg| Some(counts(function, arg, width, steps)? | any));
    match op {
        // What is left of an id without its low bits.
        Op::Binary(Sub, _) if is_low_bits(function, args[1], args[0]) => operands(0).map(|_| false),
        Op::Binary(Add | Sub | And | Or | Xor | SMin | SMax | UMin | UMax | SRem | URem, _) => operands(0),
        Op::Convert(Conversion::SExt | Conversion::ZExt | Conversion::Narrow) if function.ty(args[0]).is_int() => {
            operands(0)
        }
        Op::Select => operands(1),
        // A coordinate that is normalised and scaled back, or shifted by a fraction.
        Op::Convert(Conversion::SToF | Conversion::UToF | Conversion::FToS | Conversion::FToU)
        | Op::Binary(FAdd | FSub | FMul | FDiv | FMin | FMax, _)
        | Op::Unary(UnaryOp::FAbs | UnaryOp::FNeg | UnaryOp::Floor | UnaryOp::Rint)
        | Op::Fma => operands(0),
        Op::Binary(SDiv | UDiv | LShr | AShr, _) => operands(0).map(|_| false),
        Op::Binary(Mul | Shl, _) => operands(0).filter(|&counts| !counts),
        _ => None,
    }
}

/// Whether an index scales an id without its low bits, as a butterfly's `2 * gap * (id / gap) + id % gap` does.
fn has_gaps(function: &Function, index: Value, depth: u32) -> bool {
    use BinaryOp::*;
    let is_high_part = |&value: &Value| {
        function.producer(value).is_some_and(|Instruction { op, args, .. }| match op {
            Op::Binary(Sub, _) => is_low_bits(function, args[1], args[0]),
            _ => matches!(op, Op::Binary(SDiv | UDiv | LShr | AShr, _)),
        })
    };
    function.producer(index).is_some_and(|Instruction { op, args, .. }| match op {
        Op::Binary(Mul | Shl, _) if args.iter().any(is_high_part) => true,
        Op::Binary(Add | Or | Mul | Shl, _) => depth > 0 && args.iter().any(|&arg| has_gaps(function, arg, depth - 1)),
        _ => false,
    })
}

fn is_low_bits(function: &Function, part: Value, whole: Value) -> bool {
    function.producer(part).is_some_and(|Instruction { op, args, .. }| {
        matches!(op, Op::Binary(BinaryOp::And | BinaryOp::SRem | BinaryOp::URem, _)) && args.contains(&whole)
    })
}

/// Whether the active lanes pass a test, and indices from `first` on do not wrap.
fn holds(builder: &mut Builder, access: Scattered, first: Value, passes: Value) -> Value {
    let (fails, reach) = (builder.unary(UnaryOp::Not, passes), access.ty.lanes());
    let fails = builder.binary(BinaryOp::And, fails, access.mask);
    let (fails, last) = (builder.any(fails), builder.with_constant(BinaryOp::Add, first, u64::from(reach) - 1));
    let passes = builder.unary(UnaryOp::Not, fails);
    if access.is_own() {
        return passes;
    }
    let is_in_order =
        builder.compare(if access.indexing.signed { Predicate::SLt } else { Predicate::ULt }, first, last);
    builder.binary(BinaryOp::And, passes, is_in_order)
}

fn move_contiguous(builder: &mut Builder, access: Scattered) -> Values {
    let (first, lanes) = (builder.slice(access.offsets, 0, 1), access.lanes(builder.function));
    let (firsts, numbers) =
        (builder.splat(first, lanes), builder.constants(builder.function.ty(first), 0..lanes.into()));
    let expected = builder.binary(BinaryOp::Add, firsts, numbers);
    let passes = builder.compare(Predicate::Eq, access.offsets, expected);
    let holds = holds(builder, access, first, passes);
    let results = builder.if_else(holds, CHANCE, |builder, holds| match holds {
        true => {
            let start = access.address(builder, first);
            access.emit_contiguous(builder, start).to_vec()
        }
        false => access.emit(builder).to_vec(),
    });
    results.into()
}

/// The window is a register long for each element of a lane. It starts at the first lane or, if `is_aligned`, at the
/// multiple of its length below that. A longer one starts at the last lane if that is lower.
fn load_window(builder: &mut Builder, gather: Scattered, is_aligned: bool) -> Values {
    let (mut first, lanes) = (builder.slice(gather.offsets, 0, 1), gather.lanes(builder.function));
    let record = gather.record(builder.function);
    if record > 1 {
        let last = builder.slice(gather.offsets, lanes - 1, 1);
        first = builder.binary(if gather.indexing.signed { BinaryOp::SMin } else { BinaryOp::UMin }, first, last);
    } else if is_aligned {
        first = builder.with_constant(BinaryOp::And, first, u64::from(lanes).wrapping_neg());
    }
    let firsts = builder.splat(first, lanes);
    let places = builder.binary(BinaryOp::Sub, gather.offsets, firsts);
    let passes = match record {
        1 => {
            let beyond = builder.with_constant(BinaryOp::And, places, u64::from(lanes).wrapping_neg());
            builder.compare_with(Predicate::Eq, beyond, 0)
        }
        _ => builder.compare_with(Predicate::ULe, places, (record * (lanes - 1)).into()),
    };
    let (holds, start, has_any) =
        (holds(builder, gather, first, passes), gather.address(builder, first), builder.any(gather.mask));
    // The window holds an element that a lane reads.
    let mut is_safe = builder.binary(BinaryOp::And, holds, has_any);
    if !gather.is_own() {
        let is_within = is_within_page(builder, start, 4 * gather.ty.lanes());
        is_safe = builder.binary(BinaryOp::And, is_safe, is_within);
    }
    let results = builder.if_else(is_safe, CHANCE, |builder, is_safe| match is_safe {
        true => {
            let (window, places) = (
                builder.load(gather.ty, start, Access { align: 1, ..gather.access }),
                builder.resize(places, false, Type::I32),
            );
            let element = |number: u32| {
                let places = builder.with_constant(BinaryOp::Add, places, number.into());
                builder.value(Op::Vector(VectorOp::Permute), &[window, places], gather.ty.with_lanes(lanes))
            };
            let elements: Vec<Value> = (0..record).map(element).collect();
            vec![builder.interleave(&elements)]
        }
        false => gather.emit(builder).to_vec(),
    });
    results.into()
}

/// From the two registers' length that begins at the first lane, in memory with margins.
fn load_two_windows(builder: &mut Builder, gather: Scattered, permuted_registers: u32) -> Values {
    let (first, lanes) = (builder.slice(gather.offsets, 0, 1), gather.lanes(builder.function));
    let firsts = builder.splat(first, lanes);
    let places = builder.binary(BinaryOp::Sub, gather.offsets, firsts);
    let beyond = builder.with_constant(BinaryOp::And, places, u64::from(2 * lanes).wrapping_neg());
    let passes = builder.compare_with(Predicate::Eq, beyond, 0);
    let (holds, has_any) = (holds(builder, gather, first, passes), builder.any(gather.mask));
    let is_safe = builder.binary(BinaryOp::And, holds, has_any);
    let results = builder.if_else(is_safe, CHANCE, |builder, is_safe| {
        if !is_safe {
            return gather.emit(builder).to_vec();
        }
        let (start, places) = (gather.address(builder, first), builder.resize(places, false, Type::I32));
        let windows = builder.load(gather.ty.with_lanes(2 * lanes), start, Access { align: 1, ..gather.access });
        let permuted =
            |builder: &mut Builder, table| builder.value(Op::Vector(VectorOp::Permute), &[table, places], gather.ty);
        if permuted_registers > 1 {
            return vec![permuted(builder, windows)];
        }
        let [low, high] =
            [0, lanes].map(|lane| builder.slice(windows, lane, lanes)).map(|window| permuted(builder, window));
        let is_high = builder.compare_with(Predicate::SGt, places, u64::from(lanes) - 1);
        vec![builder.select(is_high, high, low)]
    });
    results.into()
}
