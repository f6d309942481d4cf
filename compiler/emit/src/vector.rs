//! Pure instructions whose results vary across the lanes.

use crate::body::Body;
use crate::scalar;
use epicl_ir::*;
use epicl_workgroup::Lanes;

/// For a 64-bit product of two factors that fit 32 bits: whether they are signed.
fn narrow_factors(function: &Function, instruction: &Instruction) -> Option<bool> {
    if !matches!(instruction.op, Op::Binary(BinaryOp::Mul, _)) || function.ty(instruction.results[0]) != Type::I64 {
        return None;
    }
    let fits = |signed: bool, value: Value| match (function.as_signed(value), function.producer(value)) {
        (Some(constant), _) => {
            if signed {
                i32::try_from(constant).is_ok()
            } else {
                u32::try_from(constant).is_ok()
            }
        }
        (_, Some(producer)) => match producer.op {
            Op::Convert(kind) => kind == if signed { Conversion::SExt } else { Conversion::ZExt },
            Op::Binary(BinaryOp::LShr, _) => {
                !signed && function.as_const(producer.args[1]).is_some_and(|by| by % 64 >= 32)
            }
            Op::Binary(BinaryOp::And, _) => {
                !signed && function.as_const(producer.args[1]).is_some_and(|mask| mask >> 32 == 0)
            }
            _ => false,
        },
        _ => false,
    };
    [false, true].into_iter().find(|&signed| instruction.args.iter().all(|&factor| fits(signed, factor)))
}

/// For a word plus a `Bool`: the two, since that is the word minus the mask.
fn counted_mask(function: &Function, sum: &Instruction) -> Option<(Value, Value)> {
    [(0, 1), (1, 0)].into_iter().find_map(|(word, extended)| {
        let source =
            function.producer(sum.args[extended]).filter(|source| source.op == Op::Convert(Conversion::ZExt))?.args[0];
        (function.ty(source) == Type::Bool && function.ty(sum.args[word]) == Type::I32)
            .then_some((sum.args[word], source))
    })
}

fn as_signed(predicate: Predicate) -> Predicate {
    use Predicate::*;
    match predicate {
        ULt => SLt,
        ULe => SLe,
        UGt => SGt,
        UGe => SGe,
        other => other,
    }
}

impl Body<'_, '_> {
    pub fn vector_instruction(&mut self, instruction: &Instruction, row: u32) {
        let result = instruction.results[0];
        if let Some(narrow) = self.narrow(result) {
            return self.narrow_operation(instruction, narrow, row);
        }
        for part in 0..self.parts(self.function.ty(result)) {
            let expression = self.register(instruction, row, part);
            self.assign(result, row, part, &expression);
        }
    }

    /// Whether the bits above a byte or a short are 0 in its lane.
    pub fn fills_lane(&self, value: Value) -> bool {
        use BinaryOp::*;
        let fills = |op| {
            matches!(op, Op::Load(_) | Op::Binary(UMin | UMax | LShr | UDiv | URem, _) | Op::Convert(Conversion::ZExt))
        };
        !self.varies(value)
            || self.narrow(value).is_some_and(|narrow| narrow.bits == 8)
            || self.function.producer(value).is_some_and(|producer| fills(producer.op))
    }

    /// Whether an integer, read as signed, is at least 0 and fits `bits`.
    fn is_below(&self, value: Value, bits: u32) -> bool {
        self.analysis.is_some_and(|analysis| analysis.ranges.is_below(self.function, value, true, bits))
    }

    fn are_small_factors(&self, args: &[Value]) -> bool {
        let read = |value| self.analysis.and_then(|analysis| analysis.ranges.read(self.function, value, true));
        let is_short = |value| read(value).is_some_and(|range| range.fits(16, true));
        self.function.ty(args[0]) == Type::I32
            && [(0, 1), (1, 0)].into_iter().any(|(a, b)| self.is_below(args[a], 15) && is_short(args[b]))
    }

    /// A register of `value` in which bytes and shorts fill their lanes.
    pub fn extended(&self, value: Value, signed: bool, row: u32, part: u32) -> String {
        let register = self.vector(value, row, part);
        if !signed && self.fills_lane(value) {
            register
        } else {
            self.simd.extended(self.function.ty(value), signed, &register)
        }
    }

    /// One mask, from as many registers as it takes.
    pub fn compare_registers(
        &self,
        predicate: Predicate,
        ty: Type,
        part: u32,
        sides: impl Fn(u32) -> [String; 2],
    ) -> String {
        let compare = |part| {
            let [a, b] = sides(part);
            self.simd.compare(predicate, ty, &a, &b)
        };
        if self.simd.is_wide(ty) {
            self.simd.join_masks(&compare(2 * part), &compare(2 * part + 1))
        } else {
            compare(part)
        }
    }

    /// The piece of a varying `Bool` that suits one register of `ty`.
    fn condition_for(&self, ty: Type, condition: Value, row: u32, part: u32) -> String {
        let direct = self.simd.is_wide(ty).then(|| self.wide_condition(condition, row, part, 2)).flatten();
        direct.unwrap_or_else(|| self.mask_for(ty, part, |part| self.vector(condition, row, part)))
    }

    /// Compares 64-bit lanes again, which gcc merges, to spare packing their mask and unpacking it.
    fn wide_condition(&self, condition: Value, row: u32, part: u32, depth: u32) -> Option<String> {
        let Instruction { op, args, .. } = self.function.producer(condition).filter(|_| self.varies(condition))?;
        let ty = self.function.ty(*args.first()?);
        match *op {
            Op::Compare(predicate) if self.simd.is_wide(ty) => Some(self.simd.compare(
                predicate,
                ty,
                &self.vector(args[0], row, part),
                &self.vector(args[1], row, part),
            )),
            Op::Binary(op, _) if depth > 0 => {
                let [a, b] = [args[0], args[1]].map(|side| self.wide_condition(side, row, part, depth - 1));
                Some(format!("({} {} {})", a?, scalar::operator(op)?, b?))
            }
            _ => None,
        }
    }

    fn register(&self, instruction: &Instruction, row: u32, part: u32) -> String {
        let (simd, args) = (self.simd, &instruction.args);
        let (ty, from) = (self.function.ty(instruction.results[0]), self.function.ty(args[0]));
        let arg = |index: usize| self.vector(args[index], row, part);
        match instruction.op {
            Op::Unary(UnaryOp::Abs) => simd.unary(UnaryOp::Abs, ty, &self.extended(args[0], true, row, part)),
            Op::Unary(UnaryOp::Ctz) if ty.bits(8) < 32 => {
                simd.unary(UnaryOp::Ctz, ty, &format!("({} | {}u)", arg(0), 1 << ty.bits(8)))
            }
            Op::Unary(op @ (UnaryOp::Clz | UnaryOp::Popcount)) => {
                let spare = if op == UnaryOp::Clz { simd.bits(ty) - ty.bits(8) } else { 0 };
                format!("({} - {spare})", simd.unary(op, ty, &self.extended(args[0], false, row, part)))
            }
            Op::Unary(op) => simd.unary(op, ty, &arg(0)),
            Op::Binary(op, _) => self.binary(instruction, op, row, part),
            Op::PtrAdd => format!("({} + {})", arg(0), arg(1)),
            Op::Compare(predicate) if from == Type::Bool => {
                format!("({}({} ^ {}))", if predicate == Predicate::Eq { "~" } else { "" }, arg(0), arg(1))
            }
            Op::Compare(predicate) => {
                // Before AVX-512, x86 compares only signed numbers.
                let is_natural = |&side: &Value| from.bits(8) < 32 || self.is_below(side, 31);
                let cheaper = if args.iter().all(is_natural) { as_signed(predicate) } else { predicate };
                self.compare_registers(cheaper, from, part, |part| {
                    [args[0], args[1]].map(|side| self.extended(side, scalar::is_signed(predicate), row, part))
                })
            }
            Op::Convert(conversion) => simd.as_type(ty, &self.convert(conversion, args[0], ty, row, part)),
            Op::Fma | Op::MulAdd => simd.mul_add(ty, &arg(0), &arg(1), &arg(2)),
            Op::Select if !self.varies(args[0]) => format!("{} ? {} : {}", self.scalar(args[0], row), arg(1), arg(2)),
            Op::Select if self.counts(args[1], args[2]) => {
                format!("({} - {})", arg(2), self.vector(args[0], row, part))
            }
            Op::Select => simd.select(ty, &self.condition_for(ty, args[0], row, part), &arg(1), &arg(2)),
            op => unreachable!("{op:?} is not a vector operation"),
        }
    }

    /// Whether `more` is `less + 1`, so that choosing between them is subtracting the mask.
    fn counts(&self, more: Value, less: Value) -> bool {
        let adds_one = |sum: &Instruction| {
            matches!(sum.op, Op::Binary(BinaryOp::Add, _))
                && sum.args[0] == less
                && self.function.as_const(sum.args[1]) == Some(1)
        };
        !self.simd.has_bit_masks()
            && self.function.ty(more) == Type::I32
            && self.function.producer(more).is_some_and(adds_one)
    }

    /// Where the high half of a product is computed close by, with this signedness, its multiplications give both.
    fn high_half_of(&self, product: &Instruction) -> Option<bool> {
        const NEAR: u32 = 24;
        let Def::Inst(Inst(number)) = self.function.def(product.results[0]) else { return None };
        let mut near =
            (number.saturating_sub(NEAR)..number + NEAR).filter_map(|other| self.function.insts.get(Inst(other)));
        let is_twin = |other: &&Instruction| {
            matches!(other.op, Op::Binary(BinaryOp::SMulHi | BinaryOp::UMulHi, _)) && other.args == product.args
        };
        let twin = near
            .find(is_twin)
            .filter(|_| self.unit.target.is_x86() && self.function.ty(product.args[0]) == Type::I32)?;
        Some(matches!(twin.op, Op::Binary(BinaryOp::SMulHi, _)))
    }

    fn binary(&self, instruction: &Instruction, op: BinaryOp, row: u32, part: u32) -> String {
        use BinaryOp::*;
        let (simd, args) = (self.simd, &instruction.args);
        let ty = self.function.ty(args[0]);
        let bits = ty.bits(8);
        let signed = matches!(op, SDiv | SRem | AShr | SMin | SMax | SMulHi);
        let (a, b) = (self.vector(args[0], row, part), self.vector(args[1], row, part));
        let [full_a, full_b] = [args[0], args[1]].map(|side| self.extended(side, signed, row, part));
        let as_operand = |side: &str| simd.cast(if signed { 's' } else { 'u' }, ty, side);
        let constant = self.function.as_const(args[1]);
        // One count for all lanes is the cheaper shift, and SSE2's only one.
        let count = |sign: &str| match self.shape(args[1]).stride() {
            Some(0) => format!("(int)({sign}{} & {})", self.scalar(args[1], row), bits - 1),
            _ => as_operand(&format!("({sign}{b} & {})", bits - 1)),
        };
        match op {
            Mul if let Some(product) = simd.x86_mul_small(&a, &b).filter(|_| self.are_small_factors(args)) => product,
            Mul => match (narrow_factors(self.function, instruction), self.high_half_of(instruction)) {
                (Some(signed), _) => simd.mul_low_words(signed, &a, &b),
                (_, Some(signed)) => simd.mul_half(signed, 0, &a, &b),
                _ => simd.binary(op, ty, &a, &b),
            },
            Add if let Some((other, mask)) = counted_mask(self.function, instruction) => {
                let (other, mask) = (self.vector(other, row, part), self.vector(mask, row, part));
                match simd.has_bit_masks() {
                    true => simd.select(ty, &mask, &format!("({other} + 1)"), &other),
                    false => format!("({other} - {mask})"),
                }
            }
            Shl => format!("({a} << {})", count("")),
            LShr | AShr => simd.as_type(ty, &format!("({} >> {})", as_operand(&full_a), count(""))),
            RotateLeft => {
                (constant.filter(|_| bits >= 32).and_then(|by| simd.x86_rotate(ty, &a, (by % u64::from(bits)) as u32)))
                    .unwrap_or_else(|| format!("({a} << {} | {full_a} >> {})", count(""), count("-")))
            }
            SMin | SMax | UMin | UMax => simd.binary(op, ty, &full_a, &full_b),
            SMulHi | UMulHi if bits >= 32 => simd.mul_high(ty, signed, &a, &b),
            SMulHi | UMulHi => format!("({full_a} * {full_b} >> {bits})"),
            SDiv | UDiv | SRem | URem => {
                let is_harmless = self.function.as_signed(args[1]).is_some_and(|divisor| divisor != 0 && divisor != -1);
                let operator = if matches!(op, SDiv | UDiv) { '/' } else { '%' };
                // gcc would divide 64-bit lanes one by one.
                match is_harmless && bits < 64 {
                    true => simd.as_type(ty, &format!("({} {operator} {})", as_operand(&full_a), as_operand(&full_b))),
                    false if self.shape(args[1]).lanes == Lanes::Uniform => {
                        let divisor =
                            format!("({}{bits}){}", if signed { 's' } else { 'u' }, self.scalar(args[1], row));
                        simd.divide_by_uniform(ty, signed, operator == '%', &full_a, &divisor)
                    }
                    false => simd.divide_as_doubles(signed, operator, &full_a, &full_b),
                }
            }
            _ => simd.binary(op, ty, &a, &b),
        }
    }

    fn convert(&self, conversion: Conversion, value: Value, to: Type, row: u32, part: u32) -> String {
        use Conversion::*;
        let (simd, from) = (self.simd, self.function.ty(value));
        let signed = matches!(conversion, SExt | SToF | FToS);
        if from == Type::Bool {
            let one = if signed { "-1" } else { "1" };
            let mask = self.condition_for(to, value, row, part);
            return match simd.has_bit_masks() || to.is_float() {
                true => simd.select(to, &mask, &simd.splat(to, one), &simd.zero(to)),
                false => format!("({} & {})", simd.as_type(to, &mask), simd.splat(to, one)),
            };
        }
        let extends = matches!(conversion, SExt | ZExt | SToF | UToF);
        let source =
            |part| if extends { self.extended(value, signed, row, part) } else { self.vector(value, row, part) };
        // Bytes and shorts convert as signed words, which is the cheaper kind.
        let signed = signed
            || (conversion == UToF && (from.bits(8) < 32 || self.is_below(value, 31)))
            || (conversion == FToU && to.bits(8) < 32);
        let kind = |ty: Type| {
            if ty.is_float() {
                'f'
            } else if signed {
                's'
            } else {
                'u'
            }
        };
        match (simd.is_wide(from), simd.is_wide(to), conversion) {
            (false, true, _) => simd.widen(kind(from), kind(to), &source(part / 2), part % 2),
            (true, false, Narrow) => simd.low_words(&source(2 * part), &source(2 * part + 1)),
            (true, false, _) => simd.narrow(kind(from), kind(to), &source(2 * part), &source(2 * part + 1)),
            (.., UToF) if signed => simd.convert(SToF, from, to, &source(part)),
            (.., FToU) if signed => simd.convert(FToS, from, to, &source(part)),
            _ => simd.convert(conversion, from, to, &source(part)),
        }
    }
}
