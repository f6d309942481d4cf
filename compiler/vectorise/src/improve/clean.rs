//! Folds constants and rearrangements, reuses equal values and loads, and removes what is left unused.

use crate::context::Context;
use epicl_ir::*;
use rustc_hash::FxHashMap;

pub fn run(function: &mut Function, context: &Context) {
    let tidy = |function: &mut Function| {
        epicl_passes::remove_dead_code(function);
        epicl_passes::remove_trivial_params(function);
        epicl_passes::merge_blocks(function);
    };
    tidy(function);
    number(function, context.pointer_bytes());
    tidy(function);
}

/// The last is the count of effects before a load, in its block.
type Key = (Op, Values, Type, Option<(Block, u32)>);

fn number(function: &mut Function, pointer_bytes: u32) {
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    let mut known: FxHashMap<Key, (Value, Block)> = FxHashMap::default();
    let mut replacements = function.values.table(None);
    let mut stack = vec![Function::ENTRY];
    while let Some(block) = stack.pop() {
        stack.extend(dominators.children[block].iter().rev());
        let mut effects = 0;
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            function.insts[inst]
                .args
                .iter_mut()
                .for_each(|arg| *arg = replacements.get(*arg).copied().flatten().unwrap_or(*arg));
            let same = fold(function, inst, pointer_bytes).or_else(|| {
                let Instruction { op, args, results, .. } = &function.insts[inst];
                if op.has_effect() {
                    effects += 1;
                    return None;
                }
                let moment =
                    op.reads().filter(|access| access.space != AddressSpace::Constant).map(|_| (block, effects));
                let first =
                    known.entry((*op, args.clone(), function.ty(results[0]), moment)).or_insert((results[0], block));
                if !dominators.dominates(first.1, block) {
                    *first = (results[0], block);
                }
                Some(first.0).filter(|&first| first != results[0])
            });
            match same {
                Some(same) => replacements[function.insts[inst].results[0]] = Some(same),
                None => function.blocks[block].insts.push(inst),
            }
        }
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        terminator.map_uses(|value| replacements.get(value).copied().flatten().unwrap_or(value));
        let decided = terminator.operands().first().and_then(|&value| function.as_const(value));
        function.blocks[block].terminator = match (terminator, decided) {
            (Terminator::Branch(_, [yes, no]), Some(truth)) => Terminator::Jump(if truth != 0 { yes } else { no }),
            (terminator, _) => terminator,
        };
    }
}

/// Gives a value that is the instruction's result already, or simplifies the instruction in place.
fn fold(function: &mut Function, inst: Inst, pointer_bytes: u32) -> Option<Value> {
    let Instruction { op, ref args, ref results, .. } = function.insts[inst];
    let is_all = |mask: Value| function.as_const(mask) == Some(1);
    let simpler = match op {
        Op::MaskedLoad(access) if is_all(args[1]) => Simpler::Other(Op::Load(access), args[..1].into()),
        Op::MaskedStore(access) if is_all(args[2]) => Simpler::Other(Op::Store(access), args[..2].into()),
        Op::Vector(op) => rearranged(function, op, &args.clone(), function.ty(results[0]))?,
        _ if op.is_arithmetic() => arithmetic(function, op, &args.clone(), function.ty(results[0]), pointer_bytes)?,
        _ => return None,
    };
    match simpler {
        Simpler::Same(value) => Some(value),
        Simpler::Other(op, args) => {
            (function.insts[inst].op, function.insts[inst].args) = (op, args);
            fold(function, inst, pointer_bytes)
        }
    }
}

enum Simpler {
    Same(Value),
    Other(Op, Values),
}

fn arithmetic(function: &mut Function, op: Op, args: &[Value], ty: Type, pointer_bytes: u32) -> Option<Simpler> {
    use {BinaryOp::*, Simpler::*};
    let (from, constants) =
        (function.ty(args[0]), args.iter().map(|&arg| function.as_const(arg)).collect::<Option<Vec<u64>>>());
    let keeps_lanes = from.lanes() == ty.lanes() && ![from.element(), ty.element()].contains(&Type::Ptr);
    // Where masks are integers, they are not the `Bool`s that `evaluate` knows.
    let is_plain = keeps_lanes && !(matches!(op, Op::Compare(_)) && ty.is_int());
    if let Some(bits) =
        constants.filter(|_| is_plain).and_then(|bits| epicl_passes::evaluate(op, &bits, from.element(), ty.element()))
    {
        return Some(Same(function.constant(ty, bits)));
    }
    let ones = u64::MAX >> (64 - ty.bits(pointer_bytes));
    let constant = args.get(1).and_then(|&arg| function.as_const(arg));
    let inner = function.producer(args[0]).map(|inner| (inner.op, inner.args.clone()));
    Some(match (op, constant, inner) {
        (Op::Binary(Add | Mul | And | Or | Xor, _), None, _) if function.as_const(args[0]).is_some() => {
            Other(op, [args[1], args[0]][..].into())
        }
        (Op::PtrAdd | Op::Binary(Add | Sub | Or | Xor | Shl | LShr | AShr, _), Some(0), _)
        | (Op::Binary(Mul, _), Some(1), _) => Same(args[0]),
        (Op::Binary(And | Mul, _), Some(0), _) => Same(args[1]),
        (Op::Binary(And, _), Some(bits), _) if bits == ones => Same(args[0]),
        (Op::Binary(Or, _), Some(bits), _) if bits == ones => Same(args[1]),
        (Op::Binary(And | Or, _), ..) if args[0] == args[1] => Same(args[0]),
        (Op::Compare(Predicate::Eq), ..) if args[0] == args[1] && ty == Type::Bool => Same(function.constant(ty, 1)),
        (Op::PtrAdd | Op::Binary(Add, _), Some(outer), Some((first @ (Op::PtrAdd | Op::Binary(Add, _)), operands))) => {
            let sum = function.constant(function.ty(args[1]), function.as_const(operands[1])?.wrapping_add(outer));
            Other(
                if first == Op::PtrAdd { first } else { Op::Binary(Add, NoWrap::NONE) },
                [operands[0], sum][..].into(),
            )
        }
        (Op::Unary(UnaryOp::Not), _, Some((Op::Unary(UnaryOp::Not), operands))) => Same(operands[0]),
        (Op::Select, ..) if args[1] == args[2] => Same(args[1]),
        (Op::Select, _, Some((Op::Unary(UnaryOp::Not), operands))) => {
            Other(op, [operands[0], args[2], args[1]][..].into())
        }
        (Op::Select, ..) => Same(args[if function.as_const(args[0])? != 0 { 1 } else { 2 }]),
        (Op::Convert(Conversion::Bitcast), ..) if from == ty => Same(args[0]),
        (Op::Convert(Conversion::Bitcast), _, Some((Op::Convert(Conversion::Bitcast), operands)))
            if from.is_vector() && function.ty(operands[0]).is_vector() =>
        {
            Other(op, operands)
        }
        (Op::Convert(Conversion::ZExt), _, Some((Op::Convert(Conversion::Narrow), operands)))
            if function.ty(operands[0]) == ty && keeps_lanes =>
        {
            Other(
                Op::Binary(And, NoWrap::NONE),
                [operands[0], function.constant(ty, u64::MAX >> (64 - from.bits(8)))][..].into(),
            )
        }
        (Op::Convert(Conversion::Narrow), _, Some((Op::Convert(Conversion::SExt | Conversion::ZExt), operands)))
            if function.ty(operands[0]) == ty && keeps_lanes =>
        {
            Same(operands[0])
        }
        _ => return None,
    })
}

fn rearranged(function: &mut Function, op: VectorOp, args: &[Value], ty: Type) -> Option<Simpler> {
    use {Simpler::*, VectorOp::*};
    let (from, lanes) = (function.ty(args[0]), ty.lanes());
    let fills = args.len() as u32 * from.lanes() == lanes;
    if matches!(op, Splat | Slice { .. })
        || (matches!(op, Concat | Interleave) && fills && args.iter().all(|&arg| arg == args[0]))
    {
        if let Some(bits) = function.as_const(args[0]) {
            return Some(Same(function.constant(ty, bits)));
        } else if from == ty {
            return Some(Same(args[0]));
        }
    }
    let inner = function.producer(args[0]).map(|inner| (inner.op, &inner.args));
    let slice = |first: u32, step: u32| {
        Op::Vector(Slice { first: first as u16, step: if lanes == 1 { 1 } else { step as u16 } })
    };
    Some(match (op, inner) {
        (Any | All, _) if let Some(bits) = function.as_const(args[0]) => {
            Same(function.constant(ty, (bits != 0).into()))
        }
        (Concat, _) if fills && args.iter().all(|&arg| arg == args[0]) => Other(Op::Vector(Splat), args[..1].into()),
        (Splat | Slice { .. } | Interleave, Some((Op::Vector(Splat), operands)))
            if !function.ty(operands[0]).is_vector() && args.iter().all(|&arg| arg == args[0]) =>
        {
            Other(Op::Vector(Splat), operands.clone())
        }
        (Slice { first, step }, Some((Op::Vector(inner), operands))) => {
            let (first, step, each) = (u32::from(first), u32::from(step), function.ty(operands[0]).lanes());
            let (last, count) = (first + (lanes - 1) * step, operands.len() as u32);
            match inner {
                Slice { first: start, step: stride } if !from.is_bool() => Other(
                    slice(u32::from(start) + first * u32::from(stride), step * u32::from(stride)),
                    operands.clone(),
                )
                .unless(step * u32::from(stride) > 1 && lanes > 1)?,
                Concat if last >= count * each => return None,
                Concat if first / each == last / each => {
                    Other(slice(first % each, step), [operands[(first / each) as usize]][..].into())
                }
                Concat if step == 1 && first % each == 0 && lanes % each == 0 && ty.bytes(8) >= 16 => {
                    Other(Op::Vector(Concat), operands[(first / each) as usize..=(last / each) as usize].into())
                }
                Interleave if step == count && lanes == each => Same(operands[first as usize]),
                _ => return None,
            }
        }
        (Interleave, Some((Op::Vector(Slice { first: 0, .. }), operands))) => {
            let (whole, step) = (operands[0], args.len() as u16);
            let is_part = |(&arg, first): (&Value, u16)| {
                function
                    .producer(arg)
                    .is_some_and(|part| part.op == Op::Vector(Slice { first, step }) && part.args[0] == whole)
            };
            Same(whole).unless(function.ty(whole) != ty || !args.iter().zip(0..).all(is_part))?
        }
        _ => return None,
    })
}

impl Simpler {
    fn unless(self, condition: bool) -> Option<Self> {
        (!condition).then_some(self)
    }
}
