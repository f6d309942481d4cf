//! The scalar tests behind a chunk's assumptions.

use super::widener::Widener;
use crate::prepare::records::Headroom;
use crate::shape::Assumption;
use epicl_ir::*;

/// The lanes of one class of an operand, and the other operand there.
struct Class {
    lowest: Value,
    highest: Value,
    span: u64,
    other: Value,
}

impl Widener<'_> {
    pub fn test(&mut self, instruction: &Instruction, assumption: Assumption) {
        let tests = self.tests(instruction, assumption);
        tests.into_iter().for_each(|test| self.give_up_unless(test));
    }

    pub fn test_headroom(&mut self, Headroom { index, signed, count }: Headroom) {
        let (predicate, top) = if signed { (Predicate::SLe, u32::MAX >> 1) } else { (Predicate::ULe, u32::MAX) };
        let indices = self.vector(index);
        let fits = self.builder.compare_with(predicate, indices, (top - count).into());
        let all = self.builder.all(fits);
        self.give_up_unless(all);
    }

    fn give_up_unless(&mut self, holds: Value) {
        let onward = self.builder.new_block(1.0);
        self.builder.branch(holds, onward, self.give_up.expect("a block for giving up"));
        self.builder.block = onward;
    }

    /// Whether all lanes agree on a condition, and if so, on what.
    pub fn agreement(&mut self, condition: Value) -> (Value, Value) {
        let producer = self.source.function.producer(condition).filter(|inst| matches!(inst.op, Op::Compare(_)));
        let is_simple = |operand: usize, args: &[Value]| {
            !self.shape(args[operand]).is_varying() && self.shape(args[1 - operand]).is_uniform()
        };
        if let Some((comparison, operand)) =
            producer.and_then(|inst| Some((inst, (0..2).find(|&n| is_simple(n, &inst.args))?)))
            && self.source.function.ty(comparison.args[0]) != Type::Ptr
        {
            let tests = self.tests(comparison, Assumption::Agree { operand });
            let agree = tests.into_iter().reduce(|a, b| self.builder.binary(BinaryOp::And, a, b)).expect("a class");
            return (agree, self.in_lane(comparison, 0));
        }
        let mask = self.vector(condition);
        let (any, all) = (self.builder.any(mask), self.builder.all(mask));
        (self.builder.compare(Predicate::Eq, any, all), all)
    }

    /// The classes that both operands share.
    fn classes(&mut self, value: Value, other: Value) -> Vec<Class> {
        let (shape, other_shape) = (self.shape(value), self.shape(other));
        // For each: its classes in the operands, and its lowest and its highest lane.
        let mut found: Vec<((usize, usize), [u32; 2])> = Vec::new();
        let offset = |lane| shape.lane(lane).offset;
        for lane in 0..self.source.lanes {
            let key = (shape.lane(lane).class, other_shape.lane(lane).class);
            match found.iter_mut().find(|(known, _)| *known == key) {
                Some((_, [lowest, _])) if offset(lane) < offset(*lowest) => *lowest = lane,
                Some((_, [_, highest])) if offset(lane) > offset(*highest) => *highest = lane,
                Some(_) => {}
                None => found.push((key, [lane, lane])),
            }
        }
        let class = |(_, [lowest, highest]): (_, [u32; 2])| Class {
            lowest: self.lane(value, lowest),
            highest: self.lane(value, highest),
            span: (offset(highest) - offset(lowest)) as u64,
            other: self.lane(other, lowest),
        };
        found.into_iter().map(class).collect()
    }

    /// All of them hold if the assumption does.
    fn tests(&mut self, instruction: &Instruction, assumption: Assumption) -> Vec<Value> {
        use Predicate::*;
        let Instruction { op, args, results, .. } = instruction;
        let operand = match assumption {
            Assumption::Agree { operand } | Assumption::Unclamped { operand } => operand,
            Assumption::Aligned(step) => {
                let id = self.lane(results[0], 0);
                let low = self.builder.with_constant(BinaryOp::And, id, u64::from(step) - 1);
                return vec![self.builder.compare_with(Eq, low, 0)];
            }
            _ => 0,
        };
        let (first, ty) = (self.in_lane(instruction, 0), self.source.function.ty(results[0]));
        let mut tests = Vec::new();
        for Class { lowest, highest, span, other } in self.classes(args[operand], args[args.len() - 1 - operand]) {
            let builder = &mut self.builder;
            let at = |builder: &mut Builder, lane| {
                builder.value(*op, &if operand == 0 { [lane, other] } else { [other, lane] }, ty)
            };
            let in_order =
                |builder: &mut Builder, signed| builder.compare(if signed { SLe } else { ULe }, lowest, highest);
            match (assumption, *op) {
                (Assumption::NoWrap { signed }, _) => tests.push(in_order(builder, signed)),
                (Assumption::Agree { .. }, Op::Compare(predicate)) => {
                    let at_lowest = at(builder, lowest);
                    tests.extend((at_lowest != first).then(|| builder.compare(Eq, at_lowest, first)));
                    if span == 0 {
                        continue;
                    }
                    // The answer changes just below the bound or just above it, and that must not be between two lanes.
                    let mut above = builder.binary(BinaryOp::Sub, other, lowest);
                    if matches!(predicate, Eq | Ne) {
                        tests.push(builder.compare_with(UGt, above, span));
                        continue;
                    } else if matches!(predicate, SLt | ULt | SGe | UGe) == (operand == 0) {
                        above = builder.with_constant(BinaryOp::Sub, above, 1);
                    }
                    let is_in_order = in_order(builder, matches!(predicate, SLt | SLe | SGt | SGe));
                    tests.extend([is_in_order, builder.compare_with(UGe, above, span)]);
                }
                (Assumption::OneQuotient { divisor }, _) => {
                    let divisor =
                        divisor.map_or(other, |divisor| builder.constant(builder.function.ty(other), divisor));
                    let (signs, remainder) = (
                        builder.binary(BinaryOp::Or, lowest, highest),
                        builder.binary(BinaryOp::URem, lowest, divisor),
                    );
                    let last = builder.with_constant(BinaryOp::Add, remainder, span);
                    tests.extend([builder.compare_with(SGe, signs, 0), builder.compare_with(SGt, divisor, 0)]);
                    tests.push(builder.compare(ULt, last, divisor));
                }
                _ => {
                    let (signed, is_minimum) = match op {
                        Op::Binary(op, _) => (
                            matches!(op, BinaryOp::SMin | BinaryOp::SMax),
                            matches!(op, BinaryOp::SMin | BinaryOp::UMin),
                        ),
                        _ => unreachable!("only a minimum or maximum is unclamped"),
                    };
                    let (low, high) = if is_minimum { (highest, other) } else { (other, lowest) };
                    tests.extend([
                        in_order(builder, signed),
                        builder.compare(if signed { SLe } else { ULe }, low, high),
                    ]);
                }
            }
        }
        tests
    }
}
