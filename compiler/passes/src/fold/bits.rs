//! Which bits of an integer may be set, and which of them a user of it needs.

use super::Folder;
use super::evaluate::{ones, signed};
use epicl_ir::*;

/// Every bit of every number up to `limit`.
fn up_to(limit: u64) -> u64 {
    u64::MAX.checked_shr(limit.leading_zeros()).unwrap_or(0)
}

impl Folder<'_> {
    pub(super) fn possible(&self, value: Value) -> u64 {
        let computed = || self.possible.get(value.index()).unwrap_or(&u64::MAX) & ones(self.function.ty(value));
        self.function.as_const(value).unwrap_or_else(computed)
    }

    pub(super) fn set_possible(&mut self, value: Value, bits: u64) {
        if self.possible.len() <= value.index() {
            self.possible.resize(self.function.values.len(), u64::MAX);
        }
        self.possible[value.index()] = bits;
    }

    pub(super) fn possible_result(&self, op: Op, args: &[Value], ty: Type) -> u64 {
        use BinaryOp::*;
        if !ty.is_int() {
            return u64::MAX;
        }
        let possible = |index: usize| self.possible(args[index]);
        let bits = match op {
            Op::Binary(op, _) => {
                let (a, b) = (possible(0), possible(1));
                let count = self.function.as_const(args[1]).map(|count| count as u32 % ty.bits(8));
                let from_bit = |lowest: u32| u64::MAX.checked_shl(lowest).unwrap_or(0);
                match (op, count) {
                    (And, _) => a & b,
                    (Or | Xor | UMax | SMax | SMin, _) => a | b,
                    (UMin, _) => up_to(a.min(b)),
                    (Add, _) => up_to(a.saturating_add(b)) & from_bit((a | b).trailing_zeros()),
                    (Mul, _) => up_to(a.saturating_mul(b)) & from_bit(a.trailing_zeros() + b.trailing_zeros()),
                    (Shl, Some(count)) => a << count,
                    (LShr, Some(count)) => a >> count,
                    (AShr, Some(count)) => (signed(ty, a) >> count) as u64,
                    (LShr, None) => up_to(a),
                    (UDiv, Some(_)) if b != 0 => up_to(a / b),
                    (URem, Some(_)) if b != 0 => up_to(b - 1),
                    _ => u64::MAX,
                }
            }
            Op::Convert(Conversion::ZExt | Conversion::Narrow) => possible(0),
            Op::Convert(Conversion::SExt) => signed(self.function.ty(args[0]), possible(0)) as u64,
            Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount) => up_to(ty.bits(8).into()),
            Op::Select => possible(1) | possible(2),
            _ => u64::MAX,
        };
        bits & ones(ty)
    }

    /// An operand of `value`'s instruction that has the same `needed` bits.
    pub(super) fn strip(&self, value: Value, needed: u64) -> Option<Value> {
        match self.as_binary(value)? {
            (BinaryOp::And, _, a, b) => (needed & !self.function.as_const(b)? == 0).then_some(a),
            (BinaryOp::Or | BinaryOp::Xor, _, a, b) if self.possible(b) & needed == 0 => Some(a),
            (BinaryOp::Or | BinaryOp::Xor, _, a, b) if self.possible(a) & needed == 0 => Some(b),
            _ => None,
        }
    }
}
