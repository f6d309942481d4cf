//! C for one work-item's operations.

use crate::simd::Simd;
use crate::unit::Unit;
use epicl_abi::launch::field;
use epicl_ir::*;

pub fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "_Bool",
        Type::I8 => "u8",
        Type::I16 => "u16",
        Type::I32 => "u32",
        Type::I64 => "u64",
        Type::F32 => "f32",
        Type::F64 => "f64",
        Type::Ptr => "ptr",
    }
}

pub fn constant(ty: Type, bits: u64) -> String {
    match ty {
        Type::I32 => format!("{bits}u"),
        Type::I64 => format!("{bits}ull"),
        // Rust prints the shortest decimal that reads back as the same number.
        Type::F32 if f32::from_bits(bits as u32).is_finite() => format!("({:e}f)", f32::from_bits(bits as u32)),
        Type::F64 if f64::from_bits(bits).is_finite() => format!("({:e})", f64::from_bits(bits)),
        Type::F32 => format!("BITS(f32, u32, {bits:#x})"),
        Type::F64 => format!("BITS(f64, u64, {bits:#x}ull)"),
        Type::Ptr => format!("((ptr)(usize){bits}ull)"),
        Type::Bool | Type::I8 | Type::I16 => format!("(({}){bits})", type_name(ty)),
    }
}

/// The lvalue at `address`.
pub fn place(ty: Type, align: u32, volatile: bool, address: &str, pointer_bytes: u32) -> String {
    let name = format!("{}{}", if volatile { "volatile " } else { "" }, type_name(ty));
    if align < ty.bytes(pointer_bytes) {
        format!("UNALIGNED({name}, {align}, {address})")
    } else {
        format!("*({name} *)({address})")
    }
}

pub fn comparison(predicate: Predicate) -> &'static str {
    use Predicate::*;
    match predicate {
        Eq | FEq => "==",
        Ne | FNe => "!=",
        SLt | ULt | FLt => "<",
        SLe | ULe | FLe => "<=",
        SGt | UGt | FGt => ">",
        SGe | UGe | FGe => ">=",
    }
}

pub fn is_signed(predicate: Predicate) -> bool {
    matches!(predicate, Predicate::SLt | Predicate::SLe | Predicate::SGt | Predicate::SGe)
}

/// The operations that are a C operator on scalars and vectors alike.
pub fn operator(op: BinaryOp) -> Option<&'static str> {
    Some(match op {
        BinaryOp::Add | BinaryOp::FAdd => "+",
        BinaryOp::Sub | BinaryOp::FSub => "-",
        BinaryOp::Mul | BinaryOp::FMul => "*",
        BinaryOp::FDiv => "/",
        BinaryOp::And => "&",
        BinaryOp::Or => "|",
        BinaryOp::Xor => "^",
        _ => return None,
    })
}

/// The comparison by which a minimum or maximum picks its first operand.
pub fn picks_first(op: BinaryOp) -> Option<Predicate> {
    Some(match op {
        BinaryOp::SMin => Predicate::SLt,
        BinaryOp::SMax => Predicate::SGt,
        BinaryOp::UMin => Predicate::ULt,
        BinaryOp::UMax => Predicate::UGt,
        BinaryOp::FMin => Predicate::FLt,
        BinaryOp::FMax => Predicate::FGt,
        _ => return None,
    })
}

impl Unit<'_> {
    fn pointer_bytes(&self) -> u32 {
        self.plan.module.pointer_bytes
    }

    pub fn compare(&self, predicate: Predicate, ty: Type, a: &str, b: &str) -> String {
        let sign = if is_signed(predicate) { 's' } else { 'u' };
        let is_cast = ty == Type::Ptr || is_signed(predicate);
        let cast = if is_cast { format!("({sign}{})", 8 * ty.bytes(self.pointer_bytes())) } else { String::new() };
        format!("({cast}{a} {} {cast}{b})", comparison(predicate))
    }

    /// An instruction with one result, on operands that are names, calls or in parentheses, as the result is too.
    pub fn expression(&mut self, function: &Function, instruction: &Instruction, args: &[String]) -> String {
        let to = function.ty(instruction.results[0]);
        let from = instruction.args.first().map_or(to, |&arg| function.ty(arg));
        let suffix = if to == Type::F32 { "f" } else { "" };
        match (instruction.op, args) {
            (Op::Unary(op), [a]) => self.unary(op, to, a),
            (Op::Binary(op, _), [a, b]) => self.binary(op, to, a, b),
            (Op::Compare(predicate), [a, b]) => self.compare(predicate, from, a, b),
            (Op::Convert(conversion), [a]) => self.convert(conversion, from, to, a),
            (Op::Fma | Op::MulAdd, [a, b, c]) if self.target.has_fma(to.bits(8)) => {
                format!("__builtin_fma{suffix}({a}, {b}, {c})")
            }
            (Op::Fma | Op::MulAdd, [a, b, c]) => format!("({a} * {b} + {c})"),
            (Op::Select, [condition, a, b]) => format!("({condition} ? {a} : {b})"),
            (Op::PtrAdd, [a, b]) => format!("({a} + {b})"),
            (Op::Load(access), [address]) => format!("({})", self.place(to, access, address)),
            (Op::InSpace(space), [address]) => self.in_space(space, address),
            (Op::Atomic(op, space), _) => self.atomic(op, space, to, args),
            // Without lanes, a sub-group has one member.
            (Op::SubGroupShuffle, [a, _]) => a.clone(),
            (Op::SubGroupBallot, [a]) => format!("((u32){a})"),
            _ => self.call(instruction, args),
        }
    }

    /// An instruction that has no result.
    pub fn statement(&mut self, function: &Function, instruction: &Instruction, args: &[String]) -> String {
        let aligned =
            |address: &String, access: Access| format!("__builtin_assume_aligned({address}, {})", access.align);
        self.copies_memory |= matches!(instruction.op, Op::Copy { .. } | Op::Fill(_));
        match (instruction.op, args) {
            (Op::Store(access), [address, value]) => {
                format!("{} = {value};", self.place(function.ty(instruction.args[1]), access, address))
            }
            (Op::Copy { to, from }, [a, b, bytes]) => {
                format!("__builtin_memcpy({}, {}, {bytes});", aligned(a, to), aligned(b, from))
            }
            (Op::Fill(to), [a, byte, bytes]) => format!("__builtin_memset({}, {byte}, {bytes});", aligned(a, to)),
            (Op::Atomic(op, space), _) => {
                format!("{};", self.atomic(op, space, function.ty(instruction.args[1]), args))
            }
            (Op::Fence, _) if self.target.is_cpu() => "__atomic_thread_fence(__ATOMIC_SEQ_CST);".into(),
            (Op::Call(_), _) => format!("{};", self.call(instruction, args)),
            _ => ";".into(),
        }
    }

    pub fn place(&self, ty: Type, access: Access, address: &str) -> String {
        // A debugger reads variables from memory.
        let volatile = access.volatile || (self.debug && access.space == AddressSpace::Private);
        place(ty, access.align, volatile, address, self.pointer_bytes())
    }

    pub fn call(&self, instruction: &Instruction, args: &[String]) -> String {
        let Op::Call(id) = instruction.op else { unreachable!("{:?} has a form of its own", instruction.op) };
        let launch = (!self.plan.module.functions[id].is_declaration()).then(|| "launch".to_string());
        let args: Vec<String> = launch.into_iter().chain(args.iter().cloned()).collect();
        format!("{}({})", crate::unit::function_name(&self.plan.module, id), args.join(", "))
    }

    fn unary(&mut self, op: UnaryOp, ty: Type, a: &str) -> String {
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
            UnaryOp::RecipEstimate | UnaryOp::RsqrtEstimate => {
                let simd = self.narrowest_vectors();
                format!("({}[0])", simd.unary(op, ty, &simd.splat(ty, a)))
            }
        }
    }

    /// For what only vector instructions do.
    fn narrowest_vectors(&mut self) -> Simd {
        self.vector_widths.insert(4);
        Simd::new(self.target, 4)
    }

    pub fn binary(&self, op: BinaryOp, ty: Type, a: &str, b: &str) -> String {
        let (name, bits) = (type_name(ty), ty.bits(8));
        // C would compute narrower types as `int`, where they can overflow.
        let wide = if bits < 32 { "(u32)" } else { "" };
        let (signed, count) = (format!("(s{bits})"), format!("({b} & {})", bits - 1));
        let traps = format!("({name})({b} + 1) <= 1");
        let value = match (op, operator(op), picks_first(op)) {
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
            (BinaryOp::UMulHi, ..) if self.pointer_bytes() == 8 => format!("(unsigned __int128){a} * {b} >> 64"),
            (BinaryOp::SMulHi, ..) if self.pointer_bytes() == 8 => format!("(__int128){signed}{a} * {signed}{b} >> 64"),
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

    pub fn convert(&mut self, conversion: Conversion, from: Type, to: Type, a: &str) -> String {
        let (name, bits) = (type_name(to), from.bits(self.pointer_bytes()));
        match conversion {
            Conversion::SExt | Conversion::SToF if from == Type::Bool => format!("(({name})-(int){a})"),
            Conversion::SExt | Conversion::SToF => format!("(({name})(s{bits}){a})"),
            Conversion::FToU if to.bits(8) >= 32 => format!("(({name}){a})"),
            Conversion::FToS | Conversion::FToU => format!("(({name})(s{}){a})", to.bits(8).max(32)),
            Conversion::Bitcast if from != to && (from.is_float() || to.is_float()) => {
                format!("BITS({name}, {}, {a})", type_name(from))
            }
            Conversion::HalfToFloat | Conversion::FloatToHalf => {
                let simd = self.narrowest_vectors();
                format!("(({name}){}[0])", simd.convert(conversion, from, to, &simd.splat(from, a)))
            }
            _ => format!("(({name}){a})"),
        }
    }

    fn atomic(&self, op: AtomicOp, space: AddressSpace, ty: Type, args: &[String]) -> String {
        const ORDER: &str = "__ATOMIC_SEQ_CST";
        let name = type_name(ty);
        let (place, given) = (format!("({name} *){}", args[0]), args.last().expect("an address at least"));
        let new = match op {
            AtomicOp::Load => "old_".into(),
            AtomicOp::Store | AtomicOp::Exchange => given.clone(),
            AtomicOp::CompareExchange => format!("(old_ == {} ? {given} : old_)", args[1]),
            _ => self.binary(BinaryOp::from_name(op.name()).expect("named like its operation"), ty, "old_", given),
        };
        // Only one thread or core touches a work-group's own memory.
        if matches!(space, AddressSpace::Local | AddressSpace::Private) || !self.target.is_cpu() {
            return format!("({{ {name} *at_ = {place}, old_ = *at_; *at_ = {new}; old_; }})");
        }
        match op {
            AtomicOp::Add | AtomicOp::Sub if self.plan.sums.is_some() => {
                format!("add_later(sums, {place}, {}{given})", if op == AtomicOp::Sub { "0u - " } else { "" })
            }
            AtomicOp::Load => format!("__atomic_load_n({place}, {ORDER})"),
            AtomicOp::Store => format!("__atomic_store_n({place}, {given}, {ORDER})"),
            AtomicOp::Exchange => format!("__atomic_exchange_n({place}, {given}, {ORDER})"),
            AtomicOp::CompareExchange => format!("__sync_val_compare_and_swap({place}, {}, {given})", args[1]),
            AtomicOp::SMin | AtomicOp::SMax | AtomicOp::UMin | AtomicOp::UMax => format!(
                "({{ {name} *at_ = {place}, old_ = __atomic_load_n(at_, {ORDER}); \
                 while ({new} != old_ && !__atomic_compare_exchange_n(at_, &old_, {new}, 1, {ORDER}, {ORDER})); old_; }})"
            ),
            _ => format!("__atomic_fetch_{}({place}, {given}, {ORDER})", op.name()),
        }
    }

    /// Private memory is the scratch and the stack near the entry's frame. Null is in every space.
    fn in_space(&self, space: AddressSpace, address: &str) -> String {
        let footprint = &self.plan.footprint;
        let within = |start: &str, bytes: String| format!("(usize){address} - (usize)({start}) <= {bytes}");
        let arguments = format!("*(u32 *)(launch + {})", field::LOCAL_ARGUMENT_BYTES);
        let is_local = within(
            "local",
            format!("{} + {arguments} - 1 && {} + {arguments}", footprint.local_bytes, footprint.local_bytes),
        );
        let in_scratch = within("scratch", format!("(usize)(lane_area - scratch) + {}", self.plan.lane_area.bytes));
        // The frame's top. AArch64's frame pointer is at its bottom, below the variables.
        let on_stack = within(
            &format!("(ptr)__builtin_dwarf_cfa() - {}", footprint.stack_bytes),
            (footprint.stack_bytes + 64).to_string(),
        );
        let slots: u64 = self.plan.item_area.bytes + self.plan.lane_area.bytes;
        let is_private = if slots > 0 { format!("{in_scratch} || {on_stack}") } else { on_stack };
        match space {
            AddressSpace::Local => format!("({is_local})"),
            AddressSpace::Private => format!("(!({is_local}) && ({is_private}))"),
            _ => format!("(!({is_local}) && !({is_private}))"),
        }
    }
}
