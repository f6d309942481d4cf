//! Decides the tests that a chunk's lanes do not wrap round, where the range of an id shows it.

use crate::context::Context;
use epicl_ir::*;

pub fn run(function: &mut Function, context: &Context) {
    let ranges = context.ranges(function);
    edit::rewrite(function, context.pointer_bytes(), |builder, Instruction { op, args, .. }| {
        let Op::Compare(predicate @ (Predicate::SLe | Predicate::ULe)) = *op else { return None };
        let (function, signed) = (&*builder.function, predicate == Predicate::SLe);
        let sum = function.producer(args[1]).filter(|sum| matches!(sum.op, Op::Binary(BinaryOp::Add, _)))?;
        let step = function.as_signed(sum.args[1]).filter(|&step| step >= 0 && sum.args[0] == args[0])?;
        let ty = Some(function.ty(args[0])).filter(|ty| !ty.is_vector())?;
        let reach = ranges.read(function, args[0], signed)?.plus(Range::up_to(step.into()));
        reach.fits(ty.bits(8), signed).then(|| builder.constant(Type::Bool, 1))
    });
}
