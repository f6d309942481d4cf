//! Rules for unary and binary operations and conversions. A constant ends up as the right operand.

use super::Folder;
use super::evaluate::{evaluate, float, float_bits, ones, signed};
use epicl_ir::BinaryOp::*;
use epicl_ir::*;

const WRAP: NoWrap = NoWrap::NONE;

pub fn is_commutative(op: BinaryOp) -> bool {
    matches!(op, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | SMulHi | UMulHi | FAdd | FMul)
}

/// What two steps of `Add` or `Mul` by constants still promise as one step.
fn joint_flags(op: BinaryOp, ty: Type, (first, a): (NoWrap, u64), (second, b): (NoWrap, u64)) -> NoWrap {
    let exact = |a: i128, b: i128| if op == Add { a + b } else { a.saturating_mul(b) };
    let signed_result = exact(signed(ty, a).into(), signed(ty, b).into());
    NoWrap {
        signed: first.signed && second.signed && signed_result == signed(ty, signed_result as u64).into(),
        unsigned: first.unsigned && second.unsigned && exact(a.into(), b.into()) <= ones(ty).into(),
    }
}

impl Folder<'_> {
    pub(super) fn simplify_unary(&mut self, op: UnaryOp, a: Value) -> Option<Value> {
        let inner = self.function.producer(a)?;
        match (op, inner.op, &inner.args[..]) {
            (UnaryOp::Not | UnaryOp::FNeg, Op::Unary(other), &[x]) if other == op => Some(x),
            (UnaryOp::FAbs, Op::Unary(UnaryOp::FAbs | UnaryOp::FNeg), &[x]) => Some(self.unary(op, x)),
            (UnaryOp::Not, Op::Compare(predicate), &[x, y]) => {
                Some(self.compare(super::conditions::inverse(predicate)?, x, y))
            }
            _ => None,
        }
    }

    pub(super) fn simplify_binary(&mut self, op: BinaryOp, flags: NoWrap, a: Value, b: Value) -> Option<Value> {
        let ty = self.function.ty(a);
        match (self.function.as_const(a), self.function.as_const(b)) {
            (Some(_), None) if is_commutative(op) => Some(self.binary(op, flags, b, a)),
            (_, Some(bits)) if ty.is_float() => self.float_with_constant(op, a, bits),
            _ if ty.is_float() => None,
            (_, Some(bits)) => self.identity(op, flags, a, bits).or_else(|| self.reassociate(op, flags, a, bits)),
            _ => self.two_variables(op, flags, a, b),
        }
    }

    fn float_with_constant(&mut self, op: BinaryOp, a: Value, bits: u64) -> Option<Value> {
        let ty = self.function.ty(a);
        let number = float(ty, bits)?;
        let is_power_of_two = number.to_bits() << 12 == 0 && (1e-30..1e30).contains(&number.abs());
        match op {
            FMul if number == 1.0 => Some(a),
            FAdd | FSub if number == 0.0 && number.is_sign_negative() == (op == FAdd) => Some(a),
            FDiv if is_power_of_two => Some(self.with_constant(FMul, WRAP, a, float_bits(ty, 1.0 / number)?)),
            _ => None,
        }
    }

    fn identity(&mut self, op: BinaryOp, flags: NoWrap, a: Value, bits: u64) -> Option<Value> {
        let ty = self.function.ty(a);
        let (all, width) = (ones(ty), u64::from(ty.bits(8)));
        let (sign, log, possible) = (1 << (width - 1), u64::from(bits.trailing_zeros()), self.possible(a));
        let is_natural = (possible | bits) & sign == 0;
        Some(match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr | RotateLeft | UMax if bits == 0 => a,
            Mul | SDiv | UDiv if bits == 1 => a,
            Mul | And if bits == 0 => self.constant(ty, 0),
            UMulHi if bits <= 1 => self.constant(ty, 0),
            SRem | URem if bits == 1 => self.constant(ty, 0),
            And if possible & !bits == 0 => a,
            UMin if possible <= bits => a,
            URem if possible < bits => a,
            SMin if is_natural && possible <= bits => a,
            SMax if is_natural && bits == 0 => a,
            Or if possible & !bits == 0 => self.constant(ty, bits),
            Xor if bits == all => self.unary(UnaryOp::Not, a),
            Sub => {
                let flags = NoWrap { signed: flags.signed && bits != sign, unsigned: false };
                self.with_constant(Add, flags, a, bits.wrapping_neg())
            }
            Mul if bits == all => {
                let zero = self.constant(ty, 0);
                self.binary(Sub, NoWrap { unsigned: false, ..flags }, zero, a)
            }
            Mul if bits.is_power_of_two() => {
                self.with_constant(Shl, NoWrap { signed: flags.signed && bits != sign, ..flags }, a, log)
            }
            UDiv | SDiv if bits.is_power_of_two() && (op == UDiv || is_natural) => {
                self.with_constant(LShr, WRAP, a, log)
            }
            URem | SRem if bits.is_power_of_two() && (op == URem || is_natural) => {
                self.with_constant(And, WRAP, a, bits - 1)
            }
            Shl | LShr | AShr | RotateLeft if bits >= width => self.with_constant(op, flags, a, bits % width),
            And | LShr => {
                let stripped = self.strip(a, if op == And { bits } else { all << bits & all })?;
                self.with_constant(op, WRAP, stripped, bits)
            }
            _ => return None,
        })
    }

    /// Two steps with constants as one.
    fn reassociate(&mut self, op: BinaryOp, flags: NoWrap, a: Value, bits: u64) -> Option<Value> {
        let ty = self.function.ty(a);
        let width = u64::from(ty.bits(8));
        let (inner, inner_flags, x, inner_bits) = self.as_with_constant(a)?;
        let joined = |op, a, b| evaluate(Op::Binary(op, WRAP), &[a, b], ty, ty);
        Some(match (inner, op) {
            (Add, Add) => {
                let flags = joint_flags(Add, ty, (inner_flags, inner_bits), (flags, bits));
                self.with_constant(Add, flags, x, inner_bits.wrapping_add(bits))
            }
            (Mul | Shl, Mul | Shl) => {
                let factor = |op, flags: NoWrap, bits: u64| match op {
                    Shl => (NoWrap { signed: flags.signed && bits + 1 < width, ..flags }, 1 << (bits % width)),
                    _ => (flags, bits),
                };
                let (first, second) = (factor(inner, inner_flags, inner_bits), factor(op, flags, bits));
                self.with_constant(Mul, joint_flags(Mul, ty, first, second), x, first.1.wrapping_mul(second.1))
            }
            (And | Or | Xor | SMin | SMax | UMin | UMax, _) if inner == op => {
                self.with_constant(op, WRAP, x, joined(op, inner_bits, bits)?)
            }
            (RotateLeft, RotateLeft) => self.with_constant(op, WRAP, x, inner_bits.wrapping_add(bits)),
            (LShr, LShr) | (AShr, AShr) if inner_bits % width + bits < width => {
                self.with_constant(op, WRAP, x, inner_bits % width + bits)
            }
            (Shl, LShr) if inner_bits == bits => self.with_constant(And, WRAP, x, ones(ty) >> bits),
            _ => return None,
        })
    }

    fn two_variables(&mut self, op: BinaryOp, flags: NoWrap, a: Value, b: Value) -> Option<Value> {
        let ty = self.function.ty(a);
        match op {
            And | Or | SMin | SMax | UMin | UMax if a == b => Some(a),
            Sub | Xor if a == b => Some(self.constant(ty, 0)),
            Sub => match self.as_binary(a)? {
                (Add, _, x, y) if y == b => Some(x),
                (Add, _, x, y) if x == b => Some(y),
                _ => None,
            },
            And | Or | Xor | Add => {
                (self.logic(op, a, b)).or_else(|| self.rotation(op, a, b)).or_else(|| self.rotation(op, b, a))
            }
            Shl | LShr | AShr | RotateLeft => {
                let count = self.strip(b, u64::from(ty.bits(8)) - 1)?;
                Some(self.binary(op, flags, a, count))
            }
            _ => None,
        }
    }

    fn rotation(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let ((Shl, _, x, up), (LShr, _, y, down)) = (self.as_binary(left)?, self.as_binary(right)?) else {
            return None;
        };
        let width = u64::from(self.function.ty(x).bits(8));
        let is_negation = |negated: Value, of: Value| {
            matches!(self.as_binary(negated), Some((Sub, _, whole, part))
                if part == of && self.function.as_const(whole).is_some_and(|whole| whole % width == 0))
        };
        let complete = match (self.function.as_const(up), self.function.as_const(down)) {
            (Some(up), Some(down)) => op != And && up % width + down % width == width,
            // With a count of 0 the two halves coincide, which only `Or` forgives.
            _ => op == Or && (is_negation(down, up) || is_negation(up, down)),
        };
        (x == y && complete).then(|| self.binary(RotateLeft, WRAP, x, up))
    }

    /// The two operands of an operation whose low 32 bits depend only on theirs.
    fn low_operands(&self, value: Value) -> Option<[Value; 2]> {
        let inst = self.function.producer(value)?;
        match (inst.op, &inst.args[..]) {
            (Op::Binary(Add | Sub | Mul | And | Or | Xor, _), &[a, b]) | (Op::Select, &[_, a, b]) => Some([a, b]),
            (Op::Binary(Shl, _), &[a, b]) if self.function.as_const(b)? < 32 => Some([a, b]),
            _ => None,
        }
    }

    /// Whether a 32-bit value or a fact about the launch feeds `value` closely.
    fn narrows_cheaply(&self, value: Value, depth: u32) -> bool {
        let op = self.function.producer(value).map(|inst| inst.op);
        matches!(op, Some(Op::Query(..) | Op::Convert(Conversion::SExt | Conversion::ZExt)))
            || (depth > 0 && self.low_operands(value).into_iter().flatten().any(|x| self.narrows_cheaply(x, depth - 1)))
    }

    /// `(ulong)a * b >> 32`, of words.
    fn high_half(&mut self, wide: Value) -> Option<Value> {
        let (LShr | AShr, _, product, 32) = self.as_with_constant(wide)? else { return None };
        let (Mul, _, a, b) = self.as_binary(product)? else { return None };
        let is_signed_word = |factor| match self.function.as_signed(factor) {
            Some(constant) => i32::try_from(constant).is_ok(),
            None => matches!(self.as_convert(factor), Some((Conversion::SExt, _))),
        };
        let op = match (self.possible(a) | self.possible(b)) >> 32 {
            0 => UMulHi,
            _ => (is_signed_word(a) && is_signed_word(b)).then_some(SMulHi)?,
        };
        let [a, b] = [a, b].map(|factor| self.convert(Conversion::Narrow, factor, Type::I32));
        Some(self.binary(op, WRAP, a, b))
    }

    /// An operation on bytes or shorts that C carries out in `int`, in their own type.
    fn undo_promotion(&mut self, promoted: Value, to: Type) -> Option<Value> {
        let Instruction { op, args, .. } = self.function.producer(promoted)?.clone();
        let was_narrow = |&arg: &Value| {
            self.function.as_const(arg).is_some()
                || self.as_convert(arg).is_some_and(|(kind, x)| {
                    matches!(kind, Conversion::SExt | Conversion::ZExt) && self.function.ty(x) == to
                })
        };
        let op = match op {
            Op::Binary(op @ (Add | Sub | And | Or | Xor), _) => Op::Binary(op, WRAP),
            Op::Unary(UnaryOp::Not) | Op::Select => op,
            _ => return None,
        };
        let (conditions, numbers) = args.split_at(usize::from(op == Op::Select));
        numbers.iter().all(was_narrow).then_some(())?;
        let narrowed = numbers.iter().map(|&number| self.convert(Conversion::Narrow, number, to));
        let args: Values = conditions.iter().copied().chain(narrowed).collect();
        Some(self.number(op, &args, to, None))
    }

    /// The low half of `size_t` arithmetic as 32-bit arithmetic, which takes half the lanes.
    fn narrow_operation(&mut self, wide: Value) -> Option<Value> {
        // A long chain is left, since its wide form may be needed as well.
        let operands = self.low_operands(wide).filter(|_| self.nesting <= 6 && self.narrows_cheaply(wide, 3))?;
        let [a, b] = operands.map(|operand| self.convert(Conversion::Narrow, operand, Type::I32));
        Some(match self.function.producer(wide).map(|inst| (inst.op, inst.args[0]))? {
            (Op::Binary(op, _), _) => self.binary(op, WRAP, a, b),
            (_, condition) => self.select(condition, a, b),
        })
    }

    pub(super) fn simplify_convert(&mut self, conversion: Conversion, a: Value, to: Type) -> Option<Value> {
        use Conversion::*;
        if self.function.ty(a) == to {
            return Some(a);
        }
        if conversion == Narrow
            && let Some(stripped) = self.strip(a, ones(to))
        {
            return Some(self.convert(Narrow, stripped, to));
        }
        if (conversion, to) == (Narrow, Type::I32)
            && let Some(narrowed) = self.high_half(a).or_else(|| self.narrow_operation(a))
        {
            return Some(narrowed);
        }
        if conversion == Narrow
            && to.bits(8) < 32
            && let Some(demoted) = self.undo_promotion(a, to)
        {
            return Some(demoted);
        }
        let (inner, x) = self.as_convert(a)?;
        let from = self.function.ty(x);
        Some(match (inner, conversion) {
            (Bitcast, Bitcast) | (Narrow, Narrow) | (SExt, SExt) | (ZExt, ZExt | SExt) => self.convert(inner, x, to),
            (SExt | ZExt, Narrow) => self.convert(if from.bits(8) < to.bits(8) { inner } else { Narrow }, x, to),
            (Narrow, ZExt | SExt) if from == to => {
                let kept = ones(self.function.ty(a)) >> u32::from(conversion == SExt);
                (self.possible(x) & !kept == 0).then_some(x)?
            }
            (SExt, SToF) if from == Type::I32 => self.convert(SToF, x, to),
            (FToF, FToF) if from == Type::F32 => x,
            _ => return None,
        })
    }
}
