//! The scalar tests behind a version's assumptions.

use crate::body::Body;
use crate::scalar;
use epicl_ir::*;
use epicl_workgroup::Assumption;

impl Body<'_, '_> {
    fn span(&self, value: Value) -> i64 {
        self.shape(value).stride().unwrap_or(0) * i64::from(self.geometry.lanes() - 1)
    }

    /// Whether the lanes of an affine value run from the first to the last without wrapping.
    pub fn does_not_wrap(&mut self, value: Value, row: u32, signed: bool) -> String {
        let (first, last) = (self.scalar(value, row), self.last_lane(value, row));
        let (low, high) = if self.span(value) < 0 { (last, first) } else { (first, last) };
        self.unit.compare(if signed { Predicate::SLe } else { Predicate::ULe }, self.function.ty(value), &low, &high)
    }

    fn last_lane(&mut self, value: Value, row: u32) -> String {
        self.lane(value, row, crate::lanes::Lane::Fixed(self.geometry.lanes() - 1))
    }

    pub fn assumed(&mut self, instruction: &Instruction, assumption: Assumption, rows: u32) {
        let result = instruction.results[0];
        for row in 0..rows {
            if row == 0 || self.shape(result).per_row {
                self.scalar_instruction(instruction, row);
            }
            let holds = self.holds(instruction, assumption, row);
            put!(self.text, "if (!LIKELY({holds})) goto {};", self.give_up);
        }
    }

    /// The result has been computed for lane 0.
    fn holds(&mut self, instruction: &Instruction, assumption: Assumption, row: u32) -> String {
        let operand = match assumption {
            Assumption::Agree { operand } | Assumption::Unclamped { operand } => operand,
            _ => 0,
        };
        let (value, ty) = (instruction.args[operand], self.function.ty(instruction.args[operand]));
        let (first, last, result) =
            (self.scalar(value, row), self.last_lane(value, row), self.scalar(instruction.results[0], row));
        let args: Vec<String> = instruction.args.iter().map(|&arg| self.scalar(arg, row)).collect();
        let mut at = |lane: &String| {
            let mut args = args.clone();
            args[operand] = lane.clone();
            self.unit.expression(self.function, instruction, &args)
        };
        let (at_first, at_last) = (at(&first), at(&last));
        let (span, name) = (self.span(value), scalar::type_name(ty));
        match (assumption, instruction.op) {
            (Assumption::NoWrap { signed }, _) => self.does_not_wrap(value, row, signed),
            (Assumption::Agree { .. }, _) if span == 0 => format!("{at_first} == {result}"),
            (Assumption::Agree { .. }, Op::Compare(Predicate::Eq | Predicate::Ne)) => {
                let lowest = if span < 0 { last } else { first };
                format!("({name})({} - {lowest}) > {}", args[1 - operand], span.abs())
            }
            (Assumption::Agree { .. }, op) => {
                let in_order = self.does_not_wrap(
                    value,
                    row,
                    matches!(op, Op::Compare(predicate) if scalar::is_signed(predicate)),
                );
                format!("{in_order} && {at_first} == {result} && {at_last} == {result}")
            }
            (Assumption::Unclamped { .. }, op) => {
                let in_order =
                    self.does_not_wrap(value, row, matches!(op, Op::Binary(BinaryOp::SMin | BinaryOp::SMax, _)));
                format!("{in_order} && {result} == {first} && {at_last} == {last}")
            }
            (Assumption::OneQuotient { divisor }, _) => {
                let divisor = divisor.map_or(args[1].clone(), |divisor| scalar::constant(ty, divisor));
                let signed = format!("(s{})", ty.bits(8));
                format!(
                    "{signed}({first} | {last}) >= 0 && {signed}{divisor} > 0 && {first} % {divisor} + {span} < {divisor}"
                )
            }
        }
    }
}
