//! Arithmetic, comparisons and conversions. Most of Cranelift's instructions take scalars and vectors alike.

use crate::function::Translator;
use crate::stubs::Stub;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use epicl_ir::{BinaryOp, Conversion, Op, Predicate, Type, UnaryOp, Value};

impl Translator<'_> {
    /// `None` means that the operation is not legal.
    pub fn compute(&mut self, op: Op, args: &[Value], to: clif::Type) -> Option<clif::Value> {
        let is_bool = self.source.ty(*args.first()?) == Type::Bool;
        let values = self.values(args);
        Some(match (op, &values[..]) {
            (Op::Unary(UnaryOp::Not), &[a]) if is_bool => {
                let one = self.constant(to, 1);
                self.ins().bxor(a, one)
            }
            (Op::Unary(op), &[a]) => self.unary(op, a),
            (Op::Binary(op @ (BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem), _), &[a, b]) => {
                self.divide(op, a, b, self.source.as_const(args[1]))
            }
            (Op::Binary(op, _), &[a, b]) => self.binary(op, a, b)?,
            (Op::Compare(predicate), &[a, b]) => self.compare(predicate, a, b),
            (Op::Convert(conversion @ (Conversion::SExt | Conversion::SToF)), &[a]) if is_bool => {
                let mask = self.ins().ineg(a);
                self.convert(conversion, mask, to)?
            }
            (Op::Convert(conversion), &[a]) => self.convert(conversion, a, to)?,
            (Op::Fma, &[a, b, c]) => self.ins().fma(a, b, c),
            (Op::Select, &[condition, a, b]) if is_bool => self.ins().select(condition, a, b),
            (Op::Select, &[mask, a, b]) => self.blend(mask, a, b),
            (Op::PtrAdd, &[a, b]) => self.ins().iadd(a, b),
            (Op::Opaque, &[a]) => a,
            _ => return None,
        })
    }

    fn unary(&mut self, op: UnaryOp, a: clif::Value) -> clif::Value {
        match op {
            UnaryOp::Not => self.ins().bnot(a),
            UnaryOp::Abs => self.ins().iabs(a),
            UnaryOp::Clz => self.ins().clz(a),
            UnaryOp::Ctz => self.ins().ctz(a),
            UnaryOp::Popcount => self.ins().popcnt(a),
            UnaryOp::FNeg => self.ins().fneg(a),
            UnaryOp::FAbs => self.ins().fabs(a),
            UnaryOp::Sqrt => self.ins().sqrt(a),
            UnaryOp::Floor => self.ins().floor(a),
            UnaryOp::Ceil => self.ins().ceil(a),
            UnaryOp::Trunc => self.ins().trunc(a),
            UnaryOp::Rint => self.ins().nearest(a),
            UnaryOp::RecipEstimate => self.call_stub(Stub::RecipEstimate, a, self.type_of(a)),
            UnaryOp::RsqrtEstimate => self.call_stub(Stub::RsqrtEstimate, a, self.type_of(a)),
        }
    }

    fn binary(&mut self, op: BinaryOp, a: clif::Value, b: clif::Value) -> Option<clif::Value> {
        use BinaryOp::*;
        Some(match op {
            Shl | LShr | AShr | RotateLeft if self.type_of(b).is_vector() => return None,
            Add => self.ins().iadd(a, b),
            Sub => self.ins().isub(a, b),
            Mul => self.ins().imul(a, b),
            And => self.ins().band(a, b),
            Or => self.ins().bor(a, b),
            Xor => self.ins().bxor(a, b),
            Shl => self.ins().ishl(a, b),
            LShr => self.ins().ushr(a, b),
            AShr => self.ins().sshr(a, b),
            RotateLeft => self.ins().rotl(a, b),
            SMin => self.ins().smin(a, b),
            SMax => self.ins().smax(a, b),
            UMin => self.ins().umin(a, b),
            UMax => self.ins().umax(a, b),
            SMulHi => self.ins().smulhi(a, b),
            UMulHi => self.ins().umulhi(a, b),
            FAdd => self.ins().fadd(a, b),
            FSub => self.ins().fsub(a, b),
            FMul => self.ins().fmul(a, b),
            FDiv => self.ins().fdiv(a, b),
            FMin => self.pick_if_less([a, b], a, b),
            FMax => self.pick_if_less([b, a], a, b),
            SDiv | UDiv | SRem | URem => return None,
        })
    }

    /// In the form that Cranelift makes one instruction of.
    fn pick_if_less(&mut self, [left, right]: [clif::Value; 2], a: clif::Value, b: clif::Value) -> clif::Value {
        let (ty, is_less) = (self.type_of(a), self.ins().fcmp(FloatCC::LessThan, left, right));
        if !ty.is_vector() {
            return self.ins().select(is_less, a, b);
        }
        let mask = self.bitcast(is_less, ty);
        self.ins().bitselect(mask, a, b)
    }

    /// Cranelift's divisions trap. Where one would, the result is that of the C back end.
    fn divide(&mut self, op: BinaryOp, a: clif::Value, b: clif::Value, divisor: Option<u64>) -> clif::Value {
        let (ty, is_signed) = (self.type_of(a), matches!(op, BinaryOp::SDiv | BinaryOp::SRem));
        let minus_one = u64::MAX >> (64 - ty.bits());
        let plain = |this: &mut Self, b| match op {
            BinaryOp::SDiv => this.ins().sdiv(a, b),
            BinaryOp::UDiv => this.ins().udiv(a, b),
            BinaryOp::SRem => this.ins().srem(a, b),
            _ => this.ins().urem(a, b),
        };
        match divisor.filter(|&divisor| divisor > 1 && divisor != minus_one) {
            Some(divisor) if ty.bits() <= 32 && divisor <= minus_one / 2 => {
                return self.divide_by_product(op, a, b, divisor);
            }
            Some(_) => return plain(self, b),
            None => {}
        }
        let one = self.constant(ty, 1);
        let next = if is_signed { self.ins().iadd(b, one) } else { b };
        let traps = self.compare_with(IntCC::UnsignedLessThanOrEqual, next, is_signed.into());
        let harmless = self.ins().select(traps, one, b);
        let result = plain(self, harmless);
        if matches!(op, BinaryOp::SRem | BinaryOp::URem) {
            return result;
        }
        let product = self.ins().imul(a, b);
        self.ins().select(traps, product, result)
    }

    /// For a number of up to 32 bits, `a * (2^63 / divisor + 1) >> 63` is the quotient, or for a negative number one
    /// less. `b` is the divisor, which is positive and below 2^31.
    fn divide_by_product(&mut self, op: BinaryOp, a: clif::Value, b: clif::Value, divisor: u64) -> clif::Value {
        let (ty, is_signed) = (self.type_of(a), matches!(op, BinaryOp::SDiv | BinaryOp::SRem));
        let wide = self.resize(a, types::I64, is_signed);
        let (doubled, factor) = (self.ins().iadd(wide, wide), self.constant(types::I64, (1 << 63) / divisor + 1));
        let (high, top) = (self.ins().smulhi(doubled, factor), self.constant(types::I64, 63));
        let is_negative = self.ins().ushr(wide, top);
        let quotient = self.ins().iadd(high, is_negative);
        let quotient = self.resize(quotient, ty, false);
        if matches!(op, BinaryOp::SDiv | BinaryOp::UDiv) {
            return quotient;
        }
        let product = self.ins().imul(quotient, b);
        self.ins().isub(a, product)
    }

    pub fn compare_with(&mut self, condition: IntCC, a: clif::Value, bits: u64) -> clif::Value {
        let b = self.constant(self.type_of(a), bits);
        self.ins().icmp(condition, a, b)
    }

    fn compare(&mut self, predicate: Predicate, a: clif::Value, b: clif::Value) -> clif::Value {
        match predicate {
            Predicate::Eq => self.ins().icmp(IntCC::Equal, a, b),
            Predicate::Ne => self.ins().icmp(IntCC::NotEqual, a, b),
            Predicate::SLt => self.ins().icmp(IntCC::SignedLessThan, a, b),
            Predicate::SLe => self.ins().icmp(IntCC::SignedLessThanOrEqual, a, b),
            Predicate::SGt => self.ins().icmp(IntCC::SignedGreaterThan, a, b),
            Predicate::SGe => self.ins().icmp(IntCC::SignedGreaterThanOrEqual, a, b),
            Predicate::ULt => self.ins().icmp(IntCC::UnsignedLessThan, a, b),
            Predicate::ULe => self.ins().icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            Predicate::UGt => self.ins().icmp(IntCC::UnsignedGreaterThan, a, b),
            Predicate::UGe => self.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, a, b),
            Predicate::FEq => self.ins().fcmp(FloatCC::Equal, a, b),
            Predicate::FNe => self.ins().fcmp(FloatCC::NotEqual, a, b),
            Predicate::FLt => self.ins().fcmp(FloatCC::LessThan, a, b),
            Predicate::FLe => self.ins().fcmp(FloatCC::LessThanOrEqual, a, b),
            Predicate::FGt => self.ins().fcmp(FloatCC::GreaterThan, a, b),
            Predicate::FGe => self.ins().fcmp(FloatCC::GreaterThanOrEqual, a, b),
        }
    }

    pub fn bitcast(&mut self, a: clif::Value, to: clif::Type) -> clif::Value {
        let order = clif::MemFlagsData::new().with_endianness(clif::Endianness::Little);
        if self.type_of(a) == to { a } else { self.ins().bitcast(to, order, a) }
    }

    /// Extends or narrows a scalar integer.
    pub fn resize(&mut self, a: clif::Value, to: clif::Type, is_signed: bool) -> clif::Value {
        match self.type_of(a).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.ins().ireduce(to, a),
            std::cmp::Ordering::Less if is_signed => self.ins().sextend(to, a),
            std::cmp::Ordering::Less => self.ins().uextend(to, a),
        }
    }

    fn convert(&mut self, conversion: Conversion, a: clif::Value, to: clif::Type) -> Option<clif::Value> {
        use Conversion::*;
        let from = self.type_of(a);
        Some(match conversion {
            Bitcast => self.bitcast(a, to),
            HalfToFloat => self.call_stub(Stub::HalfToFloat, a, to),
            FloatToHalf => self.call_stub(Stub::FloatToHalf, a, to),
            _ if from.is_vector() => return self.convert_lanes(conversion, a, to),
            SExt | ZExt | Narrow => self.resize(a, to, conversion == SExt),
            UToF if from == types::I64 => self.ins().fcvt_from_uint(to, a),
            SToF | UToF => {
                let wide = self.resize(
                    a,
                    if conversion == SToF && from != types::I64 { types::I32 } else { types::I64 },
                    conversion == SToF,
                );
                self.ins().fcvt_from_sint(to, wide)
            }
            FToU if to == types::I64 || (to == types::I32 && !self.target.is_x86()) => {
                self.ins().fcvt_to_uint_sat(to, a)
            }
            FToS | FToU => {
                let is_wide = to == types::I64 || (to == types::I32 && conversion == FToU);
                let whole = self.truncate(a, if is_wide { types::I64 } else { types::I32 });
                self.resize(whole, to, true)
            }
            FToF if from == to => a,
            FToF if to == types::F64 => self.ins().fpromote(to, a),
            FToF => self.ins().fdemote(to, a),
        })
    }

    /// To a signed integer. A float that is out of range gives what the processor's own instruction does, as in gcc's
    /// code, so that a careless kernel's results do not change with the back end.
    fn truncate(&mut self, a: clif::Value, to: clif::Type) -> clif::Value {
        let from = self.type_of(a);
        if !self.target.is_x86() {
            return self.ins().fcvt_to_sint_sat(to, a);
        } else if to == types::I32 {
            let lanes = self.ins().splat(crate::function::register_of(from), a);
            let lanes = self.truncate_lanes(lanes);
            return self.ins().extractlane(lanes, 0);
        }
        let limit = 2_f64.powi(63);
        let limit =
            self.constant(from, if from == types::F64 { limit.to_bits() } else { (limit as f32).to_bits().into() });
        let (fits, indefinite) = (self.ins().fcmp(FloatCC::LessThan, a, limit), self.constant(to, 1 << 63));
        let whole = self.ins().fcvt_to_sint_sat(to, a);
        self.ins().select(fits, whole, indefinite)
    }
}
