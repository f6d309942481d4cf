//! Replaces the vector operations that the machine lacks, or has a cheaper form of, by others.

use super::expander::Expander;
use super::fixed_offsets::FixedOffsets;
use super::{extending, memory, transpose};
use crate::access::Scattered;
use crate::context::Context;
use epicl_ir::*;

pub fn run(function: &mut Function, context: &Context) {
    let (machine, ranges) = (context.machine, context.ranges(function));
    let mut fixed = FixedOffsets::new(function);
    edit::expand(function, context.pointer_bytes(), |builder, instruction| {
        match Scattered::of(builder.function, instruction) {
            Some(access) => Expander { builder, machine, ranges: &ranges }.scattered(access, &mut fixed),
            None => memory::masked(builder, machine, instruction),
        }
    });
    fixed.store(function, context.pointer_bytes());
    extending::run(function, machine);
    let ranges = context.ranges(function);
    edit::rewrite(function, context.pointer_bytes(), |builder, Instruction { op, args, results, .. }| {
        let ty = builder.function.ty(*results.first().filter(|_| op.is_pure())?);
        Expander { builder, machine, ranges: &ranges }.expanded(*op, args, ty)
    });
}

impl Expander<'_, '_> {
    /// `None` if the instruction stays as it is.
    pub fn expanded(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        let from = self.ty(*args.first()?);
        match op {
            _ if !ty.is_vector() || self.machine.vector_bytes == 0 => None,
            Op::Vector(op) => self.rearrangement(op, args, ty),
            Op::Select if ty.is_bool() => {
                let condition = self.builder.splat(args[0], ty.lanes());
                let (otherwise, taken) =
                    (self.unary(UnaryOp::Not, condition), self.binary(BinaryOp::And, condition, args[1]));
                let other = self.binary(BinaryOp::And, otherwise, args[2]);
                Some(self.binary(BinaryOp::Or, taken, other))
            }
            Op::Compare(predicate) if from.is_bool() => {
                let differs = self.binary(BinaryOp::Xor, args[0], args[1]);
                Some(if predicate == Predicate::Eq { self.unary(UnaryOp::Not, differs) } else { differs })
            }
            Op::Convert(conversion) => self.conversion(conversion, args[0], ty),
            _ => self.arithmetic(op, args, ty),
        }
    }

    /// Long strides and many parts become steps of two, which all results share and each machine has an instruction for.
    fn rearrangement(&mut self, op: VectorOp, args: &[Value], ty: Type) -> Option<Value> {
        let (from, count) = (self.ty(args[0]), args.len());
        let keeps_order = matches!(op, VectorOp::Concat | VectorOp::Splat | VectorOp::Slice { step: 1, .. });
        match op {
            _ if ty.is_bool() && !keeps_order => {
                let as_words = |&arg: &Value| {
                    if self.ty(arg).is_bool() { self.convert(Conversion::SExt, arg, Type::I32) } else { arg }
                };
                let args: Vec<Value> = args.iter().map(as_words).collect();
                let words = self.emit(Op::Vector(op), &args, ty.with_element(Type::I32));
                let zero = self.constant(self.ty(words), 0);
                Some(self.compare(Predicate::SLt, words, zero))
            }
            VectorOp::Slice { first, step: 4 }
                if from.lanes() == 4 * ty.lanes()
                    && let Some(lanes) =
                        transpose::lanes(self.machine, ty, transpose::are_apart(self.builder.function, args[0])) =>
            {
                Some(transpose::member(self.builder, args[0], first.into(), lanes))
            }
            VectorOp::Interleave
                if let &[a, b, c, d] = args
                    && [a, b, c] != [d; 3]
                    && ty.lanes() == 4 * from.lanes()
                    && let Some(lanes) = transpose::lanes(self.machine, from, false) =>
            {
                Some(transpose::records(self.builder, [a, b, c, d], lanes))
            }
            VectorOp::Slice { first, step }
                if step > 2 && step.is_power_of_two() && ty.lanes() * u32::from(step) == from.lanes() =>
            {
                let half = self.builder.deinterleave(args[0], (first % 2).into(), 2);
                Some(self.emit(Op::Vector(VectorOp::Slice { first: first / 2, step: step / 2 }), &[half], ty))
            }
            VectorOp::Interleave if count > 2 && count.is_power_of_two() && args.iter().any(|&arg| arg != args[0]) => {
                let halves = [0, 1].map(|first| {
                    let parts: Vec<Value> = args.iter().copied().skip(first).step_by(2).collect();
                    self.emit(Op::Vector(op), &parts, ty.with_lanes(ty.lanes() / 2))
                });
                Some(self.builder.interleave(&halves))
            }
            VectorOp::Permute => self.permutation(args[0], args[1], ty),
            _ => None,
        }
    }

    /// From more registers than one instruction takes: from each half, and then a choice by the index's next bit.
    fn permutation(&mut self, table: Value, indices: Value, ty: Type) -> Option<Value> {
        let (lanes, reach) = (self.ty(table).lanes(), self.machine.permuted_registers * self.machine.lanes(ty));
        (reach > 0 && lanes > reach && ty.bits(8) == 32).then_some(())?;
        let [low, high] = [0, lanes / 2].map(|first| {
            let half = self.builder.slice(table, first, lanes / 2);
            self.emit(Op::Vector(VectorOp::Permute), &[half, indices], ty)
        });
        let (bit, zero) = (
            self.with_constant(BinaryOp::Shl, indices, (32 - lanes.ilog2()).into()),
            self.constant(self.ty(indices), 0),
        );
        let is_high = self.compare(Predicate::SLt, bit, zero);
        Some(self.select(is_high, high, low))
    }
}
