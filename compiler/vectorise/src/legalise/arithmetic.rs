//! Vector arithmetic in terms of what the machine has.

use super::expander::Expander;
use BinaryOp::*;
use epicl_ir::*;

fn ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// The byte repeated.
fn bytes(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

impl Expander<'_, '_> {
    pub fn arithmetic(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        let from = self.ty(args[0]);
        if from.element() == Type::Ptr || ty.element() == Type::Ptr {
            return self.on_addresses(op, args, ty);
        }
        if let Some(cheaper) = self.cheaper(op, args, ty) {
            return Some(cheaper);
        }
        let types: Vec<Type> = args.iter().map(|&arg| self.ty(arg)).collect();
        if ty.is_bool() && from.is_bool() || self.machine.price(op, &types, Some(ty)).is_some() {
            return None;
        }
        match (op, args) {
            (Op::Unary(op), &[a]) if ty.is_int() => self.integer_unary(op, a),
            (Op::Binary(op @ (SMin | SMax | UMin | UMax | FMin | FMax), _), &[a, b]) => {
                let predicate = op.picks_first()?;
                (ty.is_int() || self.machine.has(Op::Compare(predicate), ty)).then_some(())?;
                let is_first = self.compare(predicate, a, b);
                Some(self.select(is_first, a, b))
            }
            (Op::Binary(op, _), &[a, b]) if ty.is_int() => self.integer_binary(op, a, b),
            (Op::Compare(predicate), &[a, b]) if from.is_int() => {
                let signed = predicate.as_signed().filter(|&signed| self.machine.has(Op::Compare(signed), from))?;
                let is_natural = self.is_natural(a) && self.is_natural(b);
                let [a, b] = [a, b]
                    .map(|side| if is_natural { side } else { self.with_constant(Xor, side, 1 << (from.bits(8) - 1)) });
                Some(self.compare(signed, a, b))
            }
            _ => None,
        }
    }

    /// Registers hold addresses as integers.
    fn on_addresses(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        let Op::Compare(predicate) = op else { return None };
        let [a, b] = [args[0], args[1]].map(|side| self.viewed_as(side, Type::int(self.builder.pointer_bytes)));
        Some(self.emit(Op::Compare(predicate), &[a, b], ty))
    }

    /// Forms that beat an operation even where the machine has it.
    fn cheaper(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        let function = &*self.builder.function;
        let counted = |value: Value| {
            let source = function.producer(value).filter(|source| source.op == Op::Convert(Conversion::ZExt))?.args[0];
            function.ty(source).is_bool().then_some(source)
        };
        match (op, args) {
            // One count for all lanes is the cheaper shift, and SSE2's only one.
            (Op::Binary(Shl | LShr | AShr | RotateLeft, _), &[a, count]) if self.ty(count).is_vector() => {
                let count = self.splatted(count)?;
                Some(self.emit(op, &[a, count], ty))
            }
            (Op::Binary(Mul, _), &[a, b]) if ty.element() == Type::I64 => {
                let fits = |signed: bool, value| {
                    self.ranges.read(function, value, signed).is_some_and(|range| range.fits(32, signed))
                };
                let words = [false, true].into_iter().filter(|&signed| fits(signed, a) && fits(signed, b));
                let op = words
                    .map(|signed| Op::Vector(VectorOp::MulWords { signed }))
                    .find(|&op| self.machine.has(op, ty))?;
                Some(self.builder.value(op, args, ty))
            }
            (Op::Binary(Add, _), &[a, b]) => {
                let (other, mask) =
                    [(a, b), (b, a)].into_iter().find_map(|(other, one)| Some((other, counted(one)?)))?;
                let more = self.builder.with_constant(Add, other, 1);
                Some(self.select(mask, more, other))
            }
            // A mask that is -1 can be subtracted.
            (Op::Select, &[mask, more, less]) if !self.machine.has_mask_registers() && self.ty(mask).is_vector() => {
                let sum = function.producer(more).filter(|sum| matches!(sum.op, Op::Binary(Add, _)))?;
                (sum.args[0] == less && function.as_const(sum.args[1]) == Some(1)).then_some(())?;
                let minus_one = self.convert(Conversion::SExt, mask, ty);
                Some(self.binary(Sub, less, minus_one))
            }
            _ => None,
        }
    }

    fn integer_unary(&mut self, op: UnaryOp, a: Value) -> Option<Value> {
        let (ty, bits) = (self.ty(a), self.ty(a).bits(8));
        Some(match op {
            UnaryOp::Abs => {
                let signs = self.signs(a);
                self.with_signs(a, signs)
            }
            UnaryOp::Ctz => {
                let (others, below) = (self.unary(UnaryOp::Not, a), self.with_constant(Sub, a, 1));
                let zeros = self.binary(And, others, below);
                self.unary(UnaryOp::Popcount, zeros)
            }
            UnaryOp::Clz => {
                let smeared = (0..bits.ilog2()).fold(a, |so_far, step| {
                    let shifted = self.with_constant(LShr, so_far, 1 << step);
                    self.binary(Or, so_far, shifted)
                });
                let zeros = self.unary(UnaryOp::Not, smeared);
                self.unary(UnaryOp::Popcount, zeros)
            }
            UnaryOp::Popcount => {
                let in_bytes = [(1, 0x55), (2, 0x33), (4, 0x0f)].into_iter().fold(a, |counts, (width, fields)| {
                    let upper = self.with_constant(LShr, counts, width);
                    let [upper, lower] = [upper, counts].map(|half| self.with_constant(And, half, bytes(fields)));
                    self.binary(Add, upper, lower)
                });
                let total = (3..bits.ilog2()).fold(in_bytes, |counts, step| {
                    let upper = self.with_constant(LShr, counts, 1 << step);
                    self.binary(Add, counts, upper)
                });
                self.with_constant(And, total, 127)
            }
            _ => self.builder.value(Op::Unary(op), &[a], ty),
        })
    }

    /// `b` is a scalar where it is one count for all lanes.
    fn integer_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Option<Value> {
        let (ty, bits) = (self.ty(a), self.ty(a).bits(8));
        let count = self.builder.function.as_const(b).map(|count| count % u64::from(bits));
        let has_lshr = self.machine.price(Op::Binary(LShr, NoWrap::NONE), &[ty, self.ty(b)], Some(ty)).is_some();
        Some(match (op, count) {
            (RotateLeft, Some(count)) if count % 8 == 0 && self.machine.permuted_registers > 0 => {
                let (all, size) = (self.viewed_as(a, Type::I8), bits / 8);
                let places =
                    (0..self.ty(all).lanes()).map(|byte| byte / size * size + (byte + size - count as u32 / 8) % size);
                let moved = self.builder.shuffle(all, all, places);
                self.viewed_as(moved, ty)
            }
            (RotateLeft, _) => {
                let zero = self.constant(self.ty(b), 0);
                let back = count.map(|count| self.constant(self.ty(b), count.wrapping_neg() % u64::from(bits)));
                let back = back.unwrap_or_else(|| self.binary(Sub, zero, b));
                let (up, down) = (self.binary(Shl, a, b), self.binary(LShr, a, back));
                self.binary(Or, up, down)
            }
            (Shl | LShr, Some(count)) if bits == 8 && ty.lanes() >= 4 => {
                let pairs = self.viewed_as(a, Type::I16);
                let shifted = self.with_constant(op, pairs, count);
                let shifted = self.viewed_as(shifted, ty);
                self.with_constant(And, shifted, if op == Shl { 0xff << count } else { 0xff >> count })
            }
            (AShr, _) if has_lshr || (bits == 8 && count.is_some()) => {
                let top = self.constant(ty, 1 << (bits - 1));
                let [shifted, top] = [a, top].map(|value| self.binary(LShr, value, b));
                self.with_signs(shifted, top)
            }
            (SDiv | UDiv | SRem | URem, _) if let Some(result) = self.division(op, a, b) => result,
            _ if bits < 32 => self.promoted(op, a, b),
            (Mul, _) if bits == 64 => {
                let [a_high, b_high] = [a, b].map(|side| self.with_constant(LShr, side, 32));
                let [low, across, down] =
                    [(a, b), (a_high, b), (a, b_high)].map(|(x, y)| self.words_product(false, x, y));
                let middle = self.binary(Add, across?, down?);
                let middle = self.with_constant(Shl, middle, 32);
                self.binary(Add, low?, middle)
            }
            (UMulHi | SMulHi, _) => self.high_product(op == SMulHi, a, b)?,
            _ => return None,
        })
    }

    /// In lanes of twice the width.
    fn promoted(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let (ty, bits) = (self.ty(a), self.ty(a).bits(8));
        let (wide, signed) = (Type::int(bits / 4), matches!(op, SDiv | SRem | AShr | SMulHi));
        let b = if matches!(op, Shl | LShr | AShr) { self.with_constant(And, b, (bits - 1).into()) } else { b };
        let [a, b] = [a, b].map(|side| self.resize(side, signed, wide));
        let result = match op {
            UMulHi | SMulHi => {
                let product = self.binary(Mul, a, b);
                self.with_constant(LShr, product, bits.into())
            }
            _ => self.binary(op, a, b),
        };
        self.resize(result, false, ty)
    }

    fn words_product(&mut self, signed: bool, a: Value, b: Value) -> Option<Value> {
        let (op, ty) = (Op::Vector(VectorOp::MulWords { signed }), self.ty(a));
        (ty.is_vector() && self.machine.has(op, ty)).then(|| self.builder.value(op, &[a, b], ty))
    }

    pub fn high_product(&mut self, signed: bool, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let has_signed = ty.bits(8) == 32 && self.machine.has(Op::Vector(VectorOp::MulWords { signed }), Type::I64);
        if ty.bits(8) < 32 {
            return Some(self.binary(if signed { SMulHi } else { UMulHi }, a, b));
        } else if signed && !has_signed {
            let unsigned = self.high_product(false, a, b)?;
            return Some([(a, b), (b, a)].into_iter().fold(unsigned, |high, (negative, other)| {
                let signs = self.signs(negative);
                let excess = self.binary(And, signs, other);
                self.binary(Sub, high, excess)
            }));
        }
        (ty.lanes().is_multiple_of(2) || ty.bits(8) == 64).then_some(())?;
        let [(a, a_high), (b, b_high)] = [a, b].map(|side| {
            let pairs = self.viewed_as(side, Type::I64);
            // Both words of a pair are the same where all lanes are.
            let is_uniform = ty.bits(8) == 32 && self.splatted(side).is_some();
            (pairs, if is_uniform { pairs } else { self.with_constant(LShr, pairs, 32) })
        });
        let (low, high) = (self.words_product(signed, a, b)?, self.words_product(signed, a_high, b_high)?);
        let carry = self.with_constant(LShr, low, 32);
        if ty.bits(8) == 32 {
            let (even, odd, lanes) = (self.viewed_as(carry, ty), self.viewed_as(high, ty), ty.lanes());
            return Some(self.builder.shuffle(even, odd, (0..lanes).map(|lane| lane + lane % 2 * lanes)));
        }
        let (across, down) = (self.words_product(false, a_high, b)?, self.words_product(false, a, b_high)?);
        let middle = self.binary(Add, across, carry);
        let lower = self.with_constant(And, middle, ones(32));
        let other = self.binary(Add, down, lower);
        Some([middle, other].into_iter().fold(high, |sum, part| {
            let upper = self.with_constant(LShr, part, 32);
            self.binary(Add, sum, upper)
        }))
    }
}
