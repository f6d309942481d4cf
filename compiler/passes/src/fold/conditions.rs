//! Rules for comparisons and choices. They take truth values that C keeps as integers back to `Bool`.

use super::Folder;
use super::evaluate::{holds, ones, signed};
use crate::address;
use epicl_ir::Predicate::*;
use epicl_ir::*;
use std::cmp::Ordering;

pub fn inverse(predicate: Predicate) -> Option<Predicate> {
    let pairs = [(Eq, Ne), (SLt, SGe), (SLe, SGt), (ULt, UGe), (ULe, UGt), (FEq, FNe)];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == predicate).map(|pair| pair.1)
}

fn mirror(predicate: Predicate) -> Predicate {
    let pairs = [(SLt, SGt), (SLe, SGe), (ULt, UGt), (ULe, UGe), (FLt, FGt), (FLe, FGe)];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == predicate).map_or(predicate, |p| p.1)
}

fn is_signed(predicate: Predicate) -> bool {
    matches!(predicate, SLt | SLe | SGt | SGe)
}

impl Folder<'_> {
    /// A condition, and the constants that `value` is if it holds and if not.
    pub(super) fn as_choice(&self, value: Value) -> Option<(Value, u64, u64)> {
        let inst = self.function.producer(value)?;
        match (inst.op, &inst.args[..]) {
            (Op::Select, &[condition, a, b]) => {
                Some((condition, self.function.as_const(a)?, self.function.as_const(b)?))
            }
            (Op::Convert(conversion), &[condition]) if self.function.ty(condition) == Type::Bool => {
                Some((condition, if conversion == Conversion::SExt { ones(self.function.ty(value)) } else { 1 }, 0))
            }
            _ => None,
        }
    }

    /// Two extended truth values as their conditions, with the constant that stands for true.
    fn as_truths(&self, a: Value, b: Value) -> Option<(Value, Value, u64)> {
        match (self.as_choice(a)?, self.as_choice(b)?) {
            ((x, truth, 0), (y, other, 0)) if truth == other && truth != 0 => Some((x, y, truth)),
            _ => None,
        }
    }

    /// As [`Folder::as_truths`], where `b` is a lowest bit or its negation, such as `-(id & 1)`.
    fn as_truth_and_bit(&mut self, a: Value, b: Value) -> Option<(Value, Value, u64)> {
        let ((condition, truth, 0), None) = (self.as_choice(a)?, self.function.as_const(b)) else { return None };
        let bit = match self.as_binary(b) {
            Some((BinaryOp::Sub, _, zero, bit)) if self.function.as_const(zero) == Some(0) => {
                (truth == ones(self.function.ty(b))).then_some(bit)?
            }
            _ => (truth == 1).then_some(b)?,
        };
        (self.possible(bit) == 1).then_some(())?;
        let zero = self.constant(self.function.ty(bit), 0);
        Some((condition, self.compare(Ne, bit, zero), truth))
    }

    pub(super) fn logic(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let ty = self.function.ty(a);
        if op == BinaryOp::Add {
            return None;
        }
        if self.as_unary(a, UnaryOp::Not) == Some(b) || self.as_unary(b, UnaryOp::Not) == Some(a) {
            return Some(self.constant(ty, if op == BinaryOp::And { 0 } else { u64::MAX }));
        }
        let (x, y, truth) =
            self.as_truths(a, b).or_else(|| self.as_truth_and_bit(a, b)).or_else(|| self.as_truth_and_bit(b, a))?;
        let condition = self.binary(op, NoWrap::NONE, x, y);
        let (truth, zero) = (self.constant(ty, truth), self.constant(ty, 0));
        Some(self.select(condition, truth, zero))
    }

    pub(super) fn simplify_compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        let ty = self.function.ty(a);
        let (left, right) = (self.function.as_const(a), self.function.as_const(b));
        if left.is_some() && right.is_none() {
            return Some(self.compare(mirror(predicate), b, a));
        }
        if ty.is_float() {
            return super::floats::never_holds(self.function, predicate, a, b).then(|| self.constant(Type::Bool, 0));
        }
        if let Some(truth) = self.decide(predicate, a, b) {
            return Some(self.constant(Type::Bool, truth.into()));
        }
        if ty == Type::Bool {
            let differs = self.binary(BinaryOp::Xor, NoWrap::NONE, a, b);
            return Some(if predicate == Ne { differs } else { self.unary(UnaryOp::Not, differs) });
        }
        if matches!(predicate, Eq | Ne) {
            if let Some((x, y, _)) = self.as_truths(a, b) {
                return Some(self.compare(predicate, x, y));
            }
            if let (Some((BinaryOp::Sub | BinaryOp::Xor, _, x, y)), Some(0)) = (self.as_binary(a), right) {
                return Some(self.compare(predicate, x, y));
            }
        }
        self.compare_unextended(predicate, a, b)
    }

    fn decide(&self, predicate: Predicate, a: Value, b: Value) -> Option<bool> {
        let ty = self.function.ty(a);
        if a == b {
            return Some(holds(predicate, Ordering::Equal));
        }
        if ty == Type::Ptr {
            let ((a, a_offset), (b, b_offset)) =
                (address::split_constant(self.function, a), address::split_constant(self.function, b));
            let is_variable = address::is_variable(self.function, a);
            if is_variable && a_offset >= 0 && self.function.as_const(b) == Some(0) && b_offset == 0 {
                return matches!(predicate, Eq | Ne).then_some(predicate == Ne);
            }
            return (a == b && (is_variable || matches!(predicate, Eq | Ne)))
                .then(|| holds(predicate, a_offset.cmp(&b_offset)));
        }
        let (bits, possible) = (self.function.as_const(b)?, self.possible(a));
        if matches!(predicate, Eq | Ne) {
            return (bits & !possible != 0).then_some(predicate == Ne);
        }
        let (at_lowest, at_highest) = if is_signed(predicate) {
            let (sign, bound) = (possible & !(ones(ty) >> 1), signed(ty, bits));
            (signed(ty, sign).cmp(&bound), signed(ty, possible & !sign).cmp(&bound))
        } else {
            (0.cmp(&bits), possible.cmp(&bits))
        };
        Some(holds(predicate, at_lowest)).filter(|&truth| truth == holds(predicate, at_highest))
    }

    /// 64-bit comparisons of 32-bit values, which take half the lanes.
    fn compare_unextended(&mut self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        let (extension @ (Conversion::SExt | Conversion::ZExt), x) = self.as_convert(a)? else { return None };
        let ty = self.function.ty(x);
        if ty == Type::Bool {
            return None;
        }
        let y = match self.function.as_const(b) {
            Some(bits) => {
                let back =
                    super::evaluate::evaluate(Op::Convert(extension), &[bits & ones(ty)], ty, self.function.ty(a))?;
                (back == bits).then(|| self.constant(ty, bits))?
            }
            None => self.as_convert(b).filter(|&(other, y)| other == extension && self.function.ty(y) == ty)?.1,
        };
        let predicate = match (extension, predicate) {
            (Conversion::ZExt, SLt) => ULt,
            (Conversion::ZExt, SLe) => ULe,
            (Conversion::ZExt, SGt) => UGt,
            (Conversion::ZExt, SGe) => UGe,
            _ => predicate,
        };
        Some(self.compare(predicate, x, y))
    }

    pub(super) fn simplify_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let ty = self.function.ty(a);
        if let Some(truth) = self.function.as_const(condition) {
            return Some(if truth != 0 { a } else { b });
        }
        if a == b {
            return Some(a);
        }
        if let Some(opposite) = self.as_unary(condition, UnaryOp::Not) {
            return Some(self.select(opposite, b, a));
        }
        let side = |value: Value, index: usize| match self.function.producer(value) {
            Some(Instruction { op: Op::Select, args, .. }) if args[0] == condition => args[index],
            _ => value,
        };
        if let sides @ (x, y) = (side(a, 1), side(b, 2))
            && sides != (a, b)
        {
            return Some(self.select(condition, x, y));
        }
        match ty {
            Type::Bool => self.select_truth(condition, a, b),
            Type::Ptr => None,
            _ => self.select_extension(condition, a, b).or_else(|| self.select_extreme(condition, a, b)),
        }
    }

    fn select_truth(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let known = |value: Value, truth| if value == condition { Some(truth) } else { self.function.as_const(value) };
        let (op, negated, other) = match (known(a, 1), known(b, 0)) {
            (Some(1), _) => (BinaryOp::Or, false, b),
            (_, Some(0)) => (BinaryOp::And, false, a),
            (Some(_), _) => (BinaryOp::And, true, b),
            (_, Some(_)) => (BinaryOp::Or, true, a),
            (None, None) => return None,
        };
        let condition = if negated { self.unary(UnaryOp::Not, condition) } else { condition };
        Some(self.binary(op, NoWrap::NONE, condition, other))
    }

    /// A choice between truth values that are extended in the same way.
    fn select_extension(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let ty = Some(self.function.ty(a)).filter(|ty| ty.is_int())?;
        for (extension, truth) in [(Conversion::ZExt, 1), (Conversion::SExt, ones(ty))] {
            let mut unextended = |value: Value| match self.function.as_const(value) {
                Some(bits) => (bits == 0 || bits == truth).then(|| self.constant(Type::Bool, bits)),
                None => self.as_choice(value).filter(|&(_, a, b)| (a, b) == (truth, 0)).map(|choice| choice.0),
            };
            if let (Some(x), Some(y)) = (unextended(a), unextended(b)) {
                let chosen = self.select(condition, x, y);
                return Some(self.convert(extension, chosen, ty));
            }
        }
        None
    }

    /// Minimum, maximum and absolute value.
    fn select_extreme(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let inst = self.function.producer(condition)?;
        let (Op::Compare(predicate), &[x, y]) = (inst.op, &inst.args[..]) else { return None };
        if is_signed(predicate) && self.function.as_const(y) == Some(0) {
            let (if_negative, if_positive) = if matches!(predicate, SLt | SLe) { (a, b) } else { (b, a) };
            if let Some((BinaryOp::Sub, _, zero, negated)) = self.as_binary(if_negative)
                && (zero, negated, if_positive) == (y, x, x)
            {
                return Some(self.unary(UnaryOp::Abs, x));
            }
        }
        let predicate = if (x, y) == (a, b) { predicate } else { ((x, y) == (b, a)).then(|| mirror(predicate))? };
        let op = match predicate {
            Eq => return Some(b),
            Ne => return Some(a),
            SLt | SLe => BinaryOp::SMin,
            SGt | SGe => BinaryOp::SMax,
            ULt | ULe => BinaryOp::UMin,
            UGt | UGe => BinaryOp::UMax,
            FLt => BinaryOp::FMin,
            FGt => BinaryOp::FMax,
            FEq | FNe | FLe | FGe => return None,
        };
        Some(self.binary(op, NoWrap::NONE, a, b))
    }
}
