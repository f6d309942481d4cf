//! Takes a word from the 64-bit sum or product that is there anyway, as in arithmetic with carries.
//!
//! The scalar optimiser computes `(uint)(a * b + c)` again in words, in case nothing else needs the whole. Where
//! something does, the whole can stay in its wide lanes from one limb to the next.

use crate::context::Context;
use epicl_ir::*;
use rustc_hash::FxHashMap;

pub fn run(function: &mut Function, context: &Context) {
    // Each value's first equal in the low 32 bits.
    let mut leaders: Table<Value, Value> = function.values.ids().collect();
    let mut wholes = FxHashMap::default();
    for &block in &Cfg::of(function).order {
        let mut known = FxHashMap::default();
        for Instruction { op, args, results, .. } in function.block_insts(block) {
            let is_long = |value: &Value| matches!(function.ty(*value).element(), Type::I32 | Type::I64);
            let (&[result], true) = (&results[..], args.iter().chain(results).all(is_long)) else { continue };
            match *op {
                Op::Convert(Conversion::SExt | Conversion::ZExt | Conversion::Narrow) => {
                    leaders[result] = leaders[args[0]]
                }
                Op::Vector(VectorOp::Splat) if !function.ty(args[0]).is_vector() => leaders[result] = leaders[args[0]],
                Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), _)
                    if function.ty(result).is_vector() =>
                {
                    let (a, b) = (leaders[args[0]], leaders[args[1]]);
                    let key = if op == BinaryOp::Sub { (op, a, b) } else { (op, a.min(b), a.max(b)) };
                    let first = *known.entry((key, function.ty(result).lanes())).or_insert(result);
                    leaders[result] = first;
                    if function.ty(first).element() == Type::I64 && function.ty(result).element() == Type::I32 {
                        wholes.insert(result, first);
                    }
                }
                _ => {}
            }
        }
    }
    if !wholes.is_empty() {
        edit::rewrite(function, context.pointer_bytes(), |builder, instruction| {
            Some(builder.resize(*wholes.get(instruction.results.first()?)?, false, Type::I32))
        });
    }
}
