//! Loads whose lanes' addresses are scattered.

use crate::body::{Body, Mask};
use crate::lanes::Lane;
use crate::list;
use crate::memory::within_one_page;
use epicl_ir::*;
use epicl_workgroup::{Gather, Term};

impl Body<'_, '_> {
    /// A load from one base, in the best way that the target has.
    pub fn gather(&mut self, load: &Instruction, row: u32, gather: &Gather) {
        let result = load.results[0];
        if let (Some(index), Some(registers)) = (gather.index, gather.table_registers(self.simd.width)) {
            // An active lane reads from the table, which shows that its page can be read.
            let table = self.sum(&gather.base, row);
            return self.either(
                vec![within_one_page(&table, registers * self.simd.width * 4)],
                |body| body.look_up(result, row, (&table, registers), index),
                |body| body.each_lane(load, row),
            );
        }
        // Only AVX-512's gathers beat single loads, but all beat a loop over the active lanes.
        if self.simd.has_masked_access(Type::I32) && (self.mask != Mask::All || self.simd.has_bit_masks()) {
            match self.function.ty(result).bytes(8) {
                bytes @ (1 | 2) => self.gather_from_words(result, bytes, row, gather),
                _ => self.gather_at_once(result, row, gather),
            }
        } else {
            self.scattered(load, row);
        }
    }

    /// Reads a whole small table, and permutes its words.
    fn look_up(&mut self, result: Value, row: u32, (table, registers): (&str, u32), index: Term) {
        let (simd, ty) = (self.simd, self.function.ty(result));
        let name = simd.type_name(Type::I32);
        let pieces: Vec<String> =
            (0..registers).map(|n| simd.place(Type::I32, &format!("{table} + {}", n * simd.width * 4))).collect();
        // AVX-512 picks from two registers at once.
        let mut reach = if simd.has_bit_masks() { 2 } else { 1 };
        let permute = |sources: &[String]| format!("__builtin_shuffle({}, word_)", sources.join(", "));
        let mut choices: Vec<String> = pieces.chunks(reach as usize).map(permute).collect();
        while choices.len() > 1 {
            let bit = format!("(word_ << {})", 31 - (reach * simd.width).ilog2());
            let is_later = simd.compare(Predicate::SLt, Type::I32, &bit, &simd.zero(Type::I32));
            let choose = |pair: &[String]| match pair {
                [early, late] => simd.select(Type::I32, &is_later, late, early),
                _ => pair[0].clone(),
            };
            choices = choices.chunks(2).map(choose).collect();
            reach *= 2;
        }
        for part in 0..self.geometry.vectors {
            let at = self.extended(index.value, index.signed, row, part);
            let (word, found) = match index.factor {
                factor @ (1 | 2) => (
                    format!("{at} / {}", 4 / factor),
                    simd.part_of_word(ty.bytes(8), &choices[0], &format!("({at} * {factor})")),
                ),
                factor => (format!("{at} * {}", factor / 4), simd.part_of_word(ty.bytes(8), &choices[0], "0")),
            };
            self.assign(result, row, part, &format!("({{ {name} word_ = {word}; {}; }})", simd.as_type(ty, &found)));
        }
    }

    fn gather_at_once(&mut self, result: Value, row: u32, gather: &Gather) {
        let (simd, ty, base) = (self.simd, self.function.ty(result), self.sum(&gather.base, row));
        for part in 0..self.parts(ty) {
            let vector = part >> u32::from(simd.is_wide(ty));
            let (base, offsets, scale) = match gather.index {
                None => (base.clone(), simd.counting(Type::I32, vector * simd.width, gather.stride), 1),
                Some(Term { value, signed, factor }) => {
                    let index = self.extended(value, signed, row, vector);
                    match (signed || self.function.ty(value).bits(8) < 32, factor) {
                        (true, 1 | 2 | 4 | 8) => (base.clone(), index, factor),
                        (true, _) => (base.clone(), format!("({index} * {}u)", factor as u32), 1),
                        // The instruction's offsets are signed.
                        (false, _) => {
                            (format!("{base} + {}ll", factor << 31), format!("({index} ^ 0x80000000u)"), factor)
                        }
                    }
                }
            };
            let mask = self.mask_for(ty, part, |part| self.mask_part(&self.mask, part));
            let gathered = match simd.is_wide(ty) {
                true => simd.masked_gather_of_doubles(&base, (&offsets, part % 2), scale, &mask),
                false => simd.masked_gather(&base, &offsets, scale, &mask),
            };
            self.assign(result, row, part, &simd.as_type(ty, &gathered));
        }
    }

    /// Gathers the aligned words that hold bytes or shorts, and so stays within their pages.
    fn gather_from_words(&mut self, result: Value, bytes: u32, row: u32, gather: &Gather) {
        let (simd, name, per_word) = (self.simd, self.simd.type_name(Type::I32), 4 / bytes);
        put!(self.text, "{{ const usize base_ = (usize){};", self.sum(&gather.base, row));
        for part in 0..self.geometry.vectors {
            let (index, signed) = match gather.index {
                None => (simd.counting(Type::I32, part * simd.width, gather.stride / i64::from(bytes)), true),
                Some(Term { value, signed, .. }) => (self.extended(value, signed, row, part), signed),
            };
            let whole = simd.cast(if signed { 's' } else { 'u' }, Type::I32, "index_");
            let words = format!("(({name})({whole} >> {}) + (low_ >> 2))", per_word.ilog2());
            let gathered = simd.masked_gather("base_ & -4", &words, 4, &self.mask_part(&self.mask, part));
            let found = simd.part_of_word(bytes, &simd.as_type(Type::I32, &gathered), "low_");
            let low = format!("(index_ * {bytes} & 3) + (u32)(base_ & 3)");
            self.assign(result, row, part, &format!("({{ {name} index_ = {index}, low_ = {low}; {found}; }})"));
        }
        put!(self.text, "}}");
    }

    /// One register of a load, from a load for each lane.
    pub fn single_loads(&mut self, load: &Instruction, row: u32, part: u32) {
        let (simd, ty) = (self.simd, self.function.ty(load.results[0]));
        let cast = if ty == Type::Ptr { "(usize)" } else { "" };
        let mut element = |lane| {
            let address = self.lane(load.args[0], row, Lane::Fixed(part * simd.lanes(ty) + lane));
            format!("{cast}{}", self.unit.expression(self.function, load, &[address]))
        };
        let gathered = match ty.bits(8) {
            // These go straight from memory into a register, where a word made of each would take a detour.
            bits @ (8 | 16) if simd.width >= 8 => {
                let elements = list(0..simd.width, ", ", &mut element);
                let name = format!("u{bits}x{}", simd.width.max(128 / bits));
                format!("({{ {name} got_ = {{{elements}}}; {}; }})", simd.x86_widen_small(bits, "got_"))
            }
            _ => simd.build(ty, element),
        };
        self.assign(load.results[0], row, part, &gathered);
    }

    /// The window holds an element that a lane reads, and local memory has readable margins.
    pub fn window(&mut self, load: &Instruction, row: u32, array: &[Term], index: Value) {
        let (simd, result) = (self.simd, load.results[0]);
        let array = self.sum(array, row);
        for part in 0..self.geometry.vectors {
            let (indices, first) = (self.vector(index, row, part), self.extract(index, row, part * simd.width));
            let start = format!("({first} & -{}u)", simd.width);
            let windows = format!("({indices} & -{}u)", simd.width);
            let together =
                simd.mask_bits(&simd.compare(Predicate::Eq, Type::I32, &windows, &simd.splat(Type::I32, &start)));
            let window = simd.place(self.function.ty(result), &format!("{array} + (ssize)(s32){start} * 4"));
            self.either(
                vec![format!("{together} == {}", (1u32 << simd.width) - 1)],
                |body| body.assign(result, row, part, &format!("__builtin_shuffle({window}, {indices})")),
                |body| body.single_loads(load, row, part),
            );
        }
    }
}
