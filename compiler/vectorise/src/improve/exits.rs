//! Tests a uniform part of a mask once, as a scalar, where a branch asks whether any lane is left. A loop such as
//! `while (n < limit && x < 4)` then combines one mask fewer in each turn.

use crate::context::Context;
use epicl_ir::*;

/// Of nested conjunctions.
const DEPTH: u32 = 4;

pub fn run(function: &mut Function, context: &Context) {
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    for &block in &cfg.order {
        let Terminator::Branch(condition, [yes, no]) = &function.blocks[block].terminator else { continue };
        let any =
            function.producer(*condition).filter(|any| any.op == Op::Vector(VectorOp::Any) && yes.target != no.target);
        let (Some(mask), taken) = (any.map(|any| any.args[0]), yes.target) else { continue };
        let builder = &mut Builder::new(function, block, context.pointer_bytes());
        let Some((uniform, lanes)) = split(builder, mask, DEPTH) else { continue };
        let any = builder.any(lanes);
        let both = builder.binary(BinaryOp::And, uniform, any);

        // Where the branch is taken, the uniform part holds.
        let without = |value: Value| if value == mask { lanes } else { value };
        if let Terminator::Branch(condition, [yes, _]) = &mut function.blocks[block].terminator {
            *condition = both;
            yes.args.iter_mut().for_each(|arg| *arg = without(*arg));
        }
        let mut stack = if cfg.predecessors[taken].len() == 1 { vec![taken] } else { Vec::new() };
        while let Some(below) = stack.pop() {
            stack.extend(&dominators.children[below]);
            for &inst in &function.blocks[below].insts {
                function.insts[inst].args.iter_mut().for_each(|arg| *arg = without(*arg));
            }
            function.blocks[below].terminator.map_uses(without);
        }
    }
}

/// A scalar and a mask whose conjunction is `mask`.
fn split(builder: &mut Builder, mask: Value, depth: u32) -> Option<(Value, Value)> {
    let and =
        builder.function.producer(mask).filter(|and| matches!(and.op, Op::Binary(BinaryOp::And, _)) && depth > 0)?;
    [(and.args[0], and.args[1]), (and.args[1], and.args[0])].into_iter().find_map(|(part, other)| {
        let splat = builder.function.producer(part).filter(|splat| splat.op == Op::Vector(VectorOp::Splat));
        if let Some(uniform) = splat.map(|splat| splat.args[0]).filter(|&arg| builder.function.ty(arg) == Type::Bool) {
            return Some((uniform, other));
        }
        let (uniform, lanes) = split(builder, part, depth - 1)?;
        Some((uniform, builder.binary(BinaryOp::And, lanes, other)))
    })
}
