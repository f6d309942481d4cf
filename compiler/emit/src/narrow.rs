//! The values that sit in lanes of 8 or 16 bits, on AVX2 and AVX-512. A register then holds four or two vectors, in
//! order. A byte's upper bits mean nothing, and a mask is 0 or -1.

use crate::body::{Body, Mask};
use crate::simd::Simd;
use crate::{list, scalar};
use epicl_ir::*;
use epicl_workgroup::{Lanes, Narrow, exact_reading};

fn blend(mask: &str, a: &str, b: &str) -> String {
    format!("(({mask} & {a}) | (~{mask} & {b}))")
}

fn letter(bits: u32) -> char {
    match bits {
        8 => 'b',
        16 => 'w',
        _ => 'd',
    }
}

impl Simd {
    /// A whole register of such lanes.
    pub fn of_bits(self, bits: u32, signed: bool) -> String {
        format!("{}{bits}x{}", if signed { 's' } else { 'u' }, 32 * self.width / bits)
    }

    fn integer_instruction(self, name: &str, args: &str, bits: u32) -> String {
        format!("(({}){})", self.of_bits(bits, false), self.at_width(name, "128", args, &self.unmasked(Type::I32)))
    }

    /// Register `index` in lanes of `bits`, of a `ty` whose registers in lanes of `from` bits `source` gives.
    fn resized(
        self,
        ty: Type,
        (from, signed): (u32, bool),
        bits: u32,
        index: u32,
        source: &dyn Fn(u32) -> String,
    ) -> String {
        let is_bit_mask = ty == Type::Bool && self.has_bit_masks();
        let step = |bits, index| self.resized(ty, (from, signed), bits, index, source);
        if from > bits {
            let [low, high] =
                [0, 1].map(|half| step(2 * bits, 2 * index + half)).map(|half| match is_bit_mask && bits == 16 {
                    true => self.select(Type::I32, &half, &self.splat(Type::I32, "-1"), &self.zero(Type::I32)),
                    false => half,
                });
            let (name, even) =
                (self.of_bits(bits, false), list(0..32 * self.width / bits, ",", |n| (2 * n).to_string()));
            format!("__builtin_shuffle(({name}){low}, ({name}){high}, ({name}){{{even}}})")
        } else if from < bits {
            let half = self.x86_half(&step(bits / 2, index / 2), index % 2).expect("narrow lanes need AVX2");
            let name = format!("pmov{}x{}{}", if signed { 's' } else { 'z' }, letter(bits / 2), letter(bits));
            let wider = self.integer_instruction(&name, &format!("(u16x{}){half}", self.width), bits);
            if is_bit_mask && bits == 32 {
                self.compare(Predicate::Ne, Type::I32, &wider, &self.zero(Type::I32))
            } else {
                wider
            }
        } else {
            source(index)
        }
    }
}

impl Body<'_, '_> {
    /// With the bits that its lanes really have.
    pub fn narrow(&self, value: Value) -> Option<Narrow> {
        let narrow = *self.analysis?.narrows.get(&value)?;
        let bits = narrow.bits_among(self.vectors_of(value));
        (bits < 32).then_some(Narrow { bits, ..narrow })
    }

    /// Register `index` of any value of up to 32 bits, in lanes of `bits`.
    pub fn in_lanes(&self, value: Value, bits: u32, row: u32, index: u32) -> String {
        let (simd, ty) = (self.simd, self.function.ty(value));
        match self.narrow(value) {
            Some(narrow) => {
                simd.resized(ty, (narrow.bits, narrow.is_signed), bits, index, &|n| self.variable(value, row, n))
            }
            None if self.shape(value).lanes == Lanes::Uniform => {
                let sign = if ty == Type::Bool { "-" } else { "" };
                format!("SPLAT_{}({sign}{})", simd.of_bits(bits, false), self.scalar(value, row))
            }
            None => simd.resized(ty, (32, false), bits, index, &|part| self.vector(value, row, part)),
        }
    }

    /// Gives a narrow value one vector in 32-bit lanes. They come in order, and wait until they fill a register.
    pub fn assign_to_narrow(&mut self, value: Value, bits: u32, (row, part): (u32, u32), vector: &str) {
        let (count, waiting) = (32 / bits, |part: u32| format!("waiting_{value}[{part}]"));
        self.waiting.insert(value);
        put!(self.text, "{} = {vector};", waiting(part % count));
        if part % count == count - 1 {
            let packed = self.simd.resized(self.function.ty(value), (32, false), bits, 0, &waiting);
            put!(self.text, "{} = {packed};", self.variable(value, row, part / count));
        }
    }

    /// What a register of a narrow parameter becomes when the lanes of `mask` get `from`.
    pub fn passed_narrow(
        &self,
        (to, from): (Value, Value),
        bits: u32,
        mask: &Mask,
        (row, index): (u32, u32),
    ) -> String {
        let passed = self.in_lanes(from, bits, row, index);
        if *mask == Mask::All {
            return passed;
        }
        let mask = self.simd.resized(Type::Bool, (32, true), bits, index, &|part| self.mask_part(mask, part));
        blend(&mask, &passed, &self.variable(to, row, index))
    }

    /// A load or store of consecutive bytes or shorts, from `at`.
    pub fn move_narrow(&mut self, access: &Instruction, value: Value, bits: u32, row: u32) {
        let (simd, element) = (self.simd, self.function.ty(value).bits(8));
        let lanes = 32 * simd.width / bits;
        let name = format!("u{element}x{lanes}");
        for index in 0..self.geometry.lanes() / lanes {
            let place = format!("*({name}_unaligned *)(at + {})", index * lanes * element / 8);
            let variable = self.variable(value, row, index);
            match access.op {
                Op::Load(_) if element == bits => put!(self.text, "{variable} = {place};"),
                Op::Load(_) => put!(self.text, "{variable} = {};", simd.integer_instruction("pmovzxbw", &place, bits)),
                _ => put!(self.text, "{place} = __builtin_convertvector({variable}, {name});"),
            }
        }
    }

    pub fn narrow_operation(&mut self, instruction: &Instruction, narrow: Narrow, row: u32) {
        for index in 0..self.geometry.vectors * narrow.bits / 32 {
            let expression = self.narrow_register(instruction, narrow, row, index);
            let variable = self.variable(instruction.results[0], row, index);
            put!(self.text, "{variable} = ({})({expression});", self.simd.of_bits(narrow.bits, false));
        }
    }

    fn narrow_register(
        &self,
        Instruction { op, args, .. }: &Instruction,
        narrow: Narrow,
        row: u32,
        index: u32,
    ) -> String {
        use BinaryOp::*;
        let (simd, bits) = (self.simd, narrow.bits);
        // In 8-bit lanes a byte has no room to be read in another way.
        let reads_signed = if bits == 8 { exact_reading(*op) == Some(true) } else { narrow.reads_signed };
        let arg = |n: usize| {
            let lanes = self.in_lanes(args[n], bits, row, index);
            let filled = match exact_reading(*op).filter(|_| self.function.ty(args[n]) == Type::I8 && bits == 16) {
                Some(true) => format!("(({})({lanes} << 8) >> 8)", simd.of_bits(bits, true)),
                Some(false) if !self.fills_lane(args[n]) => format!("({lanes} & 255)"),
                _ => lanes,
            };
            format!("(({}){filled})", simd.of_bits(bits, reads_signed))
        };
        let constant = || self.function.as_const(args[1]).expect("a constant count or divisor");
        match *op {
            Op::Binary(Shl, _) => format!("{} << {}", arg(0), constant()),
            Op::Binary(LShr | AShr, _) => format!("{} >> {}", arg(0), constant()),
            Op::Binary(SDiv | UDiv, _) => format!("{} / {}", arg(0), constant()),
            Op::Binary(URem, _) => format!("{} % {}", arg(0), constant()),
            Op::Binary(op @ (SMin | SMax | UMin | UMax), _) => {
                let name = format!("p{}{}{}", &op.name()[1..], if reads_signed { 's' } else { 'u' }, letter(bits));
                simd.integer_instruction(&name, &format!("{}, {}", arg(0), arg(1)), bits)
            }
            Op::Binary(op, _) => format!("{} {} {}", arg(0), scalar::operator(op).expect("an operator"), arg(1)),
            Op::Unary(UnaryOp::Not) => format!("~{}", arg(0)),
            Op::Unary(_) if reads_signed => simd.integer_instruction(&format!("pabs{}", letter(bits)), &arg(0), bits),
            Op::Compare(predicate) => format!("{} {} {}", arg(0), scalar::comparison(predicate), arg(1)),
            Op::Convert(Conversion::ZExt) if self.function.ty(args[0]) == Type::Bool => format!("{} & 1", arg(0)),
            Op::Select if !self.varies(args[0]) => format!("{} ? {} : {}", self.scalar(args[0], row), arg(1), arg(2)),
            Op::Select => blend(&arg(0), &arg(1), &arg(2)),
            _ => arg(0),
        }
    }
}
