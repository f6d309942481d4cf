//! C for operations on scalars.

use crate::names::{comparison, operator, type_name};
use crate::vector;
use epicl_abi::Target;
use epicl_ir::*;

#[derive(Clone, Copy)]
pub struct Scalars {
    pub target: Target,
    pub pointer_bytes: u32,
}

impl Scalars {
    /// The lvalue at `address`, of a scalar or a vector.
    pub fn place(&self, ty: Type, Access { align, volatile, .. }: Access, address: &str) -> String {
        let name = format!("{}{}", if volatile { "volatile " } else { "" }, type_name(ty));
        match align < ty.bytes(self.pointer_bytes) {
            true if ty.is_vector() => format!("*({name}_unaligned *){address}"),
            true => format!("UNALIGNED({name}, {align}, {address})"),
            false => format!("*({name} *){address}"),
        }
    }

    /// An instruction with one result, on operands that are names or in parentheses.
    pub fn expression(&self, op: Op, args: &[String], from: Type, to: Type) -> String {
        match (op, args) {
            (Op::Unary(op), [a]) => self.unary(op, to, a),
            (Op::Binary(op, _), [a, b]) => self.binary(op, to, a, b),
            (Op::Compare(predicate), [a, b]) => self.compare(predicate, from, a, b),
            (Op::Convert(conversion), [a]) => self.convert(conversion, from, to, a),
            (Op::Fma, [a, b, c]) => format!("__builtin_fma{}({a}, {b}, {c})", if to == Type::F32 { "f" } else { "" }),
            (Op::Select, [condition, a, b]) => format!("{condition} ? {a} : {b}"),
            (Op::PtrAdd, [a, b]) => format!("{a} + {b}"),
            (Op::Opaque, [a]) => {
                format!("{a} + ({{ usize epicl_zero = 0; __asm__(\"\" : \"+r\"(epicl_zero)); epicl_zero; }})")
            }
            (Op::Pin(register), [a]) => {
                let place = register.map_or(String::new(), |number| format!(" __asm__(\"r{number}\")"));
                let pin = format!("__asm__ volatile(\"\" : \"=r\"(epicl_pinned) : \"0\"({a}))");
                format!("({{ register {} epicl_pinned{place}; {pin}; epicl_pinned; }})", type_name(to))
            }
            (Op::Atomic(op, _), _) => self.atomic(op, to, args),
            _ => unreachable!("`{op}` is not legal"),
        }
    }

    /// An instruction that has no result. `last` is its last operand's type.
    pub fn statement(&self, op: Op, args: &[String], last: Type) -> String {
        let aligned =
            |address: &String, access: Access| format!("__builtin_assume_aligned({address}, {})", access.align);
        match (op, args) {
            (Op::Copy { to, from }, [a, b, bytes]) => {
                format!("__builtin_memcpy({}, {}, {bytes})", aligned(a, to), aligned(b, from))
            }
            (Op::Fill(to), [a, byte, bytes]) => format!("__builtin_memset({}, {byte}, {bytes})", aligned(a, to)),
            (Op::Atomic(op, _), _) => self.atomic(op, last, args),
            (Op::Fence, _) => "__atomic_thread_fence(__ATOMIC_SEQ_CST)".into(),
            (Op::Prefetch, [address]) => format!("__builtin_prefetch({address})"),
            // Bit 24 of ARMv7's FPSCR.
            (Op::FlushDenormals(is_on), _) => format!(
                "({{ u32 state_; __asm__ volatile(\"vmrs %0, fpscr\\n{} %0, %0, #0x1000000\\nvmsr fpscr, %0\" : \"=r\"(state_) : : \"memory\"); }})",
                if is_on { "orr" } else { "bic" }
            ),
            _ => unreachable!("`{op}` is not legal"),
        }
    }

    fn compare(&self, predicate: Predicate, ty: Type, a: &str, b: &str) -> String {
        let sign = if predicate.is_signed() { 's' } else { 'u' };
        let is_cast = ty == Type::Ptr || predicate.is_signed();
        let cast = if is_cast { format!("({sign}{})", 8 * ty.bytes(self.pointer_bytes)) } else { String::new() };
        format!("({cast}{a} {} {cast}{b})", comparison(predicate))
    }

    fn unary(&self, op: UnaryOp, ty: Type, a: &str) -> String {
        let (name, bits) = (type_name(ty), ty.bits(8));
        let float = |function: &str| format!("__builtin_{function}{}({a})", if ty == Type::F32 { "f" } else { "" });
        let (long, spare) = if bits == 64 { ("ll", 0) } else { ("", 32 - bits) };
        match op {
            UnaryOp::Not if ty == Type::Bool => format!("(!{a})"),
            UnaryOp::Not => format!("(({name})~{a})"),
            UnaryOp::Abs => format!("(({name})((s{bits}){a} < 0 ? -{a} : {a}))"),
            UnaryOp::Clz => format!("(({name})({a} ? __builtin_clz{long}({a}) - {spare} : {bits}))"),
            UnaryOp::Ctz => format!("(({name})({a} ? __builtin_ctz{long}({a}) : {bits}))"),
            UnaryOp::Popcount => format!("(({name})__builtin_popcount{long}({a}))"),
            UnaryOp::FNeg => format!("(-{a})"),
            UnaryOp::FAbs => float("fabs"),
            UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc | UnaryOp::Rint => float(op.name()),
            UnaryOp::RecipEstimate | UnaryOp::RsqrtEstimate => self.in_lane_0(Op::Unary(op), Type::F32, Type::F32, a),
        }
    }

    /// For what only vector instructions do.
    fn in_lane_0(&self, op: Op, from: Type, to: Type, a: &str) -> String {
        let [from, to] = [from, to].map(|ty| ty.with_lanes(16 / ty.bytes(8)));
        let operand = format!("(({}){{{a}}})", type_name(from));
        format!("({}[0])", vector::expression(self.target, op, &[(operand, from)], to))
    }

    fn binary(&self, op: BinaryOp, ty: Type, a: &str, b: &str) -> String {
        let (name, bits) = (type_name(ty), ty.bits(8));
        // C would compute narrower types as `int`, where they can overflow.
        let wide = if bits < 32 { "(u32)" } else { "" };
        let (signed, count) = (format!("(s{bits})"), format!("({b} & {})", bits - 1));
        let traps = format!("({name})({b} + 1) <= 1");
        let value = match (op, operator(op), op.picks_first()) {
            (_, Some(operator), _) if bits >= 32 => return format!("({a} {operator} {b})"),
            (_, Some(operator), _) => format!("{wide}{a} {operator} {b}"),
            (_, _, Some(predicate)) => format!("{} ? {a} : {b}", self.compare(predicate, ty, a, b)),
            (BinaryOp::SDiv, ..) => format!("{traps} ? {wide}{a} * {b} : {signed}{a} / {signed}{b}"),
            (BinaryOp::SRem, ..) => format!("{traps} ? 0 : {signed}{a} % {signed}{b}"),
            (BinaryOp::UDiv, ..) => format!("{b} ? {a} / {b} : 0"),
            (BinaryOp::URem, ..) => format!("{b} ? {a} % {b} : 0"),
            (BinaryOp::Shl, ..) => format!("{wide}{a} << {count}"),
            (BinaryOp::LShr, ..) => format!("{a} >> {count}"),
            (BinaryOp::AShr, ..) => format!("{signed}{a} >> {count}"),
            (BinaryOp::RotateLeft, ..) => format!("{wide}{a} << {count} | {a} >> (-{b} & {})", bits - 1),
            (BinaryOp::UMulHi, ..) if bits < 64 => format!("(u64){a} * {b} >> {bits}"),
            (BinaryOp::SMulHi, ..) if bits < 64 => format!("(s64){signed}{a} * {signed}{b} >> {bits}"),
            (BinaryOp::UMulHi, ..) if self.pointer_bytes == 8 => format!("(unsigned __int128){a} * {b} >> 64"),
            (BinaryOp::SMulHi, ..) if self.pointer_bytes == 8 => format!("(__int128){signed}{a} * {signed}{b} >> 64"),
            (BinaryOp::SMulHi, ..) => {
                let unsigned = self.binary(BinaryOp::UMulHi, ty, a, b);
                format!("{unsigned} - ({signed}{a} < 0 ? {b} : 0) - ({signed}{b} < 0 ? {a} : 0)")
            }
            _ => format!(
                "({{ u64 a_ = {a}, b_ = {b}, low_ = (u64)(u32)a_ * (u32)b_, cross_ = (a_ >> 32) * (u32)b_ + (low_ >> 32), \
                 other_ = (b_ >> 32) * (u32)a_ + (u32)cross_; (a_ >> 32) * (b_ >> 32) + (cross_ >> 32) + (other_ >> 32); }})"
            ),
        };
        format!("(({name})({value}))")
    }

    fn convert(&self, conversion: Conversion, from: Type, to: Type, a: &str) -> String {
        let (name, bits) = (type_name(to), from.bits(self.pointer_bytes));
        match conversion {
            Conversion::SExt | Conversion::SToF if from == Type::Bool => format!("(({name})-(int){a})"),
            Conversion::SExt | Conversion::SToF => format!("(({name})(s{bits}){a})"),
            Conversion::FToU if to.bits(8) >= 32 => format!("(({name}){a})"),
            Conversion::FToS | Conversion::FToU => format!("(({name})(s{}){a})", to.bits(8).max(32)),
            Conversion::Bitcast if from != to && (from.is_float() || to.is_float()) => {
                format!("BITS({name}, {}, {a})", type_name(from))
            }
            Conversion::HalfToFloat | Conversion::FloatToHalf => self.in_lane_0(Op::Convert(conversion), from, to, a),
            _ => format!("(({name}){a})"),
        }
    }

    fn atomic(&self, op: AtomicOp, ty: Type, args: &[String]) -> String {
        const ORDER: &str = "__ATOMIC_SEQ_CST";
        let name = type_name(ty);
        let (place, given) = (format!("({name} *){}", args[0]), args.last().expect("an address at least"));
        match op {
            AtomicOp::Load => format!("__atomic_load_n({place}, {ORDER})"),
            AtomicOp::Store => format!("__atomic_store_n({place}, {given}, {ORDER})"),
            AtomicOp::Exchange => format!("__atomic_exchange_n({place}, {given}, {ORDER})"),
            AtomicOp::CompareExchange => format!("__sync_val_compare_and_swap({place}, {}, {given})", args[1]),
            AtomicOp::SMin | AtomicOp::SMax | AtomicOp::UMin | AtomicOp::UMax => {
                let new =
                    self.binary(BinaryOp::from_name(op.name()).expect("named like its operation"), ty, "old_", given);
                format!(
                    "({{ {name} *at_ = {place}, old_ = __atomic_load_n(at_, {ORDER}); \
                 while ({new} != old_ && !__atomic_compare_exchange_n(at_, &old_, {new}, 1, {ORDER}, {ORDER})); old_; }})"
                )
            }
            _ => format!("__atomic_fetch_{}({place}, {given}, {ORDER})", op.name()),
        }
    }
}
