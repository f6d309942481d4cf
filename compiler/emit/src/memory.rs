//! Loads and stores with lanes. An inactive lane changes nothing and cannot fault.

use crate::body::{Body, Mask};
use crate::lanes::Lane;

use crate::list;
use epicl_ir::*;
use epicl_workgroup::{Check, Pattern, Progress, Room, Term, rows_per_piece};

impl Body<'_, '_> {
    pub fn access(&mut self, inst: Inst, row: u32) {
        let analysis = self.analysis.expect("lanes come with an analysis");
        let instruction = &self.function.insts[inst];
        let values = moved(instruction);
        let ty = self.function.ty(values[0]);
        if values.len() == 1 && matches!(instruction.op, Op::Load(_)) && !self.demand.needs(values[0]) {
            return self.each_lane(instruction, row);
        }
        if let Some(&Room { index, signed, count }) = analysis.rooms.get(&inst) {
            let (predicate, top) = if signed { (Predicate::SLe, u32::MAX >> 1) } else { (Predicate::ULe, u32::MAX) };
            let highest = self.simd.splat(Type::I32, &format!("{}u", top - count));
            let fits =
                self.all(|part| self.simd.compare(predicate, Type::I32, &self.vector(index, row, part), &highest));
            put!(self.text, "if (!LIKELY({fits})) goto {};", self.give_up);
        }
        if let Some(&record) = analysis.bursting.get(&inst) {
            let (first, bytes) = (self.lane(instruction.args[0], row, Lane::Fixed(0)), record * self.geometry.lanes());
            put!(self.text, "{{ ptr ahead = {first} + {}; {} }}", bytes.max(512), fetches(bytes));
        }
        if let Some(&step) = analysis.across_rows.get(&inst)
            && self.mask == Mask::All
            && self.geometry.rows >= rows_per_piece(ty)
        {
            return self.across_rows(instruction, row, step);
        }
        match &analysis.patterns[&inst] {
            Pattern::Contiguous { start, checks } => {
                let mut conditions: Vec<String> = checks.iter().map(|&check| self.check(check, row)).collect();
                if analysis.may_give_up.contains(&inst) {
                    put!(
                        self.text,
                        "if (!LIKELY({})) goto {};",
                        std::mem::take(&mut conditions).join(" && "),
                        self.give_up
                    );
                }
                // Narrow lanes are loaded as they are, which is worth a test.
                let is_narrow_load = instruction.results.first().is_some_and(|&value| self.narrow(value).is_some());
                let takes_mask = values.len() == 1
                    && (self.simd.has_masked_access(ty)
                        || (self.simd.has_bit_masks() && !is_narrow_load)
                        || self.may_blend(instruction));
                let is_tested = checks.iter().any(|check| matches!(check, Check::Counts(_)));
                let start = self.sum(start, row);
                conditions.extend(
                    self.all_active().filter(|_| !takes_mask).map(|all| self.or_harmless(all, instruction, &start)),
                );
                if let Some(&Some(progress)) =
                    analysis.leaping.get(&inst).filter(|_| !analysis.bursting.contains_key(&inst))
                {
                    self.prefetch(inst, progress, row, &start);
                }
                self.either(
                    conditions,
                    |body| body.as_wide_as(values[0], |body| body.contiguous(instruction, row, &start, takes_mask)),
                    |body| {
                        if body.components(values[0]) > 1 {
                            body.move_components_by_lane(instruction, row)
                        } else if is_tested && values.len() != 3 {
                            body.scattered(instruction, row)
                        } else {
                            body.each_lane(instruction, row)
                        }
                    },
                );
            }
            Pattern::Spaced { start, checks, step } => {
                let conditions = checks.iter().map(|&check| self.check(check, row)).collect();
                self.either(
                    conditions,
                    |body| body.spaced(instruction, row, start, *step),
                    |body| body.each_lane(instruction, row),
                );
            }
            Pattern::Window { array, index } if self.mask == Mask::All => self.window(instruction, row, array, *index),
            _ if values.len() == 3 => self.each_lane(instruction, row),
            Pattern::Uniform => self.each_lane(instruction, row),
            Pattern::Scattered(Some(gather)) if values.len() == 1 => self.gather(instruction, row, gather),
            Pattern::Window { .. } | Pattern::Scattered(_) => self.scattered(instruction, row),
        }
    }

    /// Fetches what a later turn of the loop will touch, if its step stays the same. The hardware does not look that
    /// far. An address that is not mapped costs a walk of the page tables each time, so the last turns fetch nothing.
    fn prefetch(&mut self, inst: Inst, Progress { counter, limit }: Progress, row: u32, start: &str) {
        const TURNS_AHEAD: u32 = 6;

        let values = moved(&self.function.insts[inst]);
        let elements = values.len() as u32 * self.components(values[0]) * self.geometry.lanes();
        let bytes = self.function.ty(values[0]).bytes(8) * elements;
        let (last, counted) = (format!("last_{inst}_{row}"), format!("counted_{inst}_{row}"));
        self.remembered.extend([last.clone(), counted.clone()]);
        let [counter, limit] =
            [counter, limit].map(|value| format!("(s{}){}", self.function.ty(value).bits(8), self.scalar(value, row)));
        let goes_on = format!("(({limit} - (ssize){counter}) ^ ({limit} - later)) > 0");
        let fetches = fetches(bytes);
        put!(self.text, "{{ ptr at = {start}, ahead = at + {TURNS_AHEAD} * ((ssize)at - {last});");
        put!(self.text, "ssize later = {counter} + {TURNS_AHEAD} * ({counter} - {counted});");
        put!(self.text, "if ({last} && {goes_on}) {{ {fetches} }}\n{last} = (ssize)at; {counted} = {counter}; }}");
    }

    pub fn prefetch_segments(&mut self, block: Block) {
        const AHEAD: u32 = 1024;
        const TWO_LINES: u32 = 128;
        for terms in self.version.and_then(|version| version.segments.get(&block)).into_iter().flatten() {
            if terms.iter().all(|term| self.demand.needs(term.value)) {
                put!(self.text, "{{ ptr ahead = {} + {AHEAD}; {} }}", self.sum(terms, 0), fetches(TWO_LINES));
            }
        }
    }

    /// Only this thread sees a work-group's own memory, so inactive lanes there can write back what they find, which is
    /// faster than a masked store. The memory has margins for a whole chunk.
    fn may_blend(&self, access: &Instruction) -> bool {
        let is_own = matches!(access.op, Op::Store(Access { space: AddressSpace::Local | AddressSpace::Private, .. }));
        is_own && !self.simd.has_bit_masks()
    }

    fn all_active(&self) -> Option<String> {
        (self.mask != Mask::All).then(|| self.all(|part| self.mask_part(&self.mask, part)))
    }

    /// Widens the test that all lanes are active for a load that stays within one page: an active lane shows that the
    /// page can be read, and what the others get is thrown away.
    fn or_harmless(&self, all_active: String, access: &Instruction, start: &str) -> String {
        let (Op::Load(Access { volatile: false, .. }), values) = (access.op, moved(access)) else { return all_active };
        let bytes = self.function.ty(values[0]).bytes(8) * values.len() as u32 * self.geometry.lanes();
        format!("({} || {all_active})", within_one_page(start, bytes))
    }

    pub fn either(&mut self, conditions: Vec<String>, fast: impl FnOnce(&mut Self), slow: impl FnOnce(&mut Self)) {
        if conditions.is_empty() {
            return fast(self);
        }
        put!(self.text, "if (LIKELY({})) {{", conditions.join(" && "));
        fast(self);
        put!(self.text, "}} else {{");
        slow(self);
        put!(self.text, "}}");
    }

    fn check(&mut self, check: Check, row: u32) -> String {
        match check {
            Check::NoWrap { value, signed } => self.does_not_wrap(value, row, signed),
            Check::Counts(value) => {
                let (simd, ty, first) = (self.simd, self.function.ty(value), self.extract(value, row, 0));
                let expected =
                    |part| format!("({} + {})", simd.splat(ty, &first), simd.counting(ty, part * simd.lanes(ty), 1));
                let sides = |part| [self.extended(value, false, row, part), expected(part)];
                let counts = self.all(|part| self.compare_registers(Predicate::Eq, ty, part, sides));
                format!("(s{})({first} ^ ({first} + {})) >= 0 && {counts}", ty.bits(8), self.geometry.lanes() - 1)
            }
        }
    }

    /// The address that lane 0 of the terms gives.
    pub fn sum(&self, terms: &[Term], row: u32) -> String {
        let is_base = |term: &&Term| term.factor == 1 && self.function.ty(term.value) == Type::Ptr;
        let base = terms.iter().position(|term| is_base(&term));
        let first = |value| if self.varies(value) { self.extract(value, row, 0) } else { self.scalar(value, row) };
        let offsets = terms.iter().enumerate().filter(|&(index, _)| Some(index) != base).map(|(_, term)| {
            let bits = self.function.ty(term.value).bits(self.unit.plan.module.pointer_bytes);
            format!(
                " + (usize)({}{bits}){} * (usize){}ll",
                if term.signed { 's' } else { 'u' },
                first(term.value),
                term.factor
            )
        });
        format!("({}{})", base.map_or("(ptr)0".into(), |index| first(terms[index].value)), offsets.collect::<String>())
    }

    pub fn contiguous(&mut self, instruction: &Instruction, row: u32, start: &str, takes_mask: bool) {
        let (simd, values) = (self.simd, moved(instruction));
        let ty = self.function.ty(values[0]);
        let bytes = ty.bytes(self.unit.plan.module.pointer_bytes);
        put!(self.text, "{{ const ptr at = {start};");
        if values.len() == 3 {
            self.triples(instruction, row);
            return put!(self.text, "}}");
        }
        if values.len() > 1 {
            let stride = bytes * values.len() as u32;
            self.transposed(instruction, row..row + 1, true, |_, lane| format!("(at + {})", lane * stride));
            return put!(self.text, "}}");
        }
        let is_masked = takes_mask && self.mask != Mask::All;
        if let Some(narrow) = self.narrow(values[0]).filter(|_| bytes <= 2 && !is_masked) {
            self.move_narrow(instruction, values[0], narrow.bits, row);
            return put!(self.text, "}}");
        }
        let address = |part: u32| format!("at + {}", part * simd.lanes(ty) * bytes);
        let (is_load, blends) = (matches!(instruction.op, Op::Load(_)), self.may_blend(instruction));
        let each_part = |body: &mut Self, is_masked: bool| {
            for part in 0..body.parts(ty) {
                let mask = is_masked.then(|| body.mask_for(ty, part, |part| body.mask_part(&body.mask, part)));
                if is_load {
                    let loaded = mask.and_then(|mask| simd.masked_load(ty, &address(part), &mask));
                    body.assign(values[0], row, part, &loaded.unwrap_or_else(|| simd.load(ty, &address(part))));
                } else {
                    let value = body.vector(values[0], row, part);
                    let stored = mask.and_then(|mask| match blends {
                        true => Some(simd.store(
                            ty,
                            &address(part),
                            &simd.select(ty, &mask, &value, &simd.load(ty, &address(part))),
                        )),
                        false => simd.masked_store(ty, &address(part), &mask, &value),
                    });
                    put!(body.text, "{}", stored.unwrap_or_else(|| simd.store(ty, &address(part), &value)));
                }
            }
        };
        // A masked load is cheap, and a masked store of one register makes its own test.
        let tests_first = is_masked && !is_load && !blends && self.parts(ty) > 1 && !simd.has_bit_masks();
        let all_active = self.all_active().filter(|_| tests_first).into_iter().collect();
        self.either(all_active, |body| each_part(body, is_masked && !tests_first), |body| each_part(body, true));
        put!(self.text, "}}");
    }

    pub fn scattered(&mut self, instruction: &Instruction, row: u32) {
        let all_active = self.all_active().into_iter().collect();
        self.either(all_active, |body| body.scattered_whole(instruction, row), |body| body.each_lane(instruction, row));
    }

    fn scattered_whole(&mut self, instruction: &Instruction, row: u32) {
        let (address, values) = (instruction.args[0], moved(instruction));
        if values.len() > 1 {
            return self
                .transposed(instruction, row..row + 1, false, |body, lane| body.lane(address, row, Lane::Fixed(lane)));
        }
        if let Op::Store(access) = instruction.op {
            for lane in 0..self.geometry.lanes() {
                let address = self.lane(address, row, Lane::Fixed(lane));
                let value = self.lane(values[0], row, Lane::Fixed(lane));
                put!(self.text, "{} = {value};", self.unit.place(self.function.ty(values[0]), access, &address));
            }
        } else {
            (0..self.parts(self.function.ty(values[0]))).for_each(|part| self.single_loads(instruction, row, part));
        }
    }
}

pub fn within_one_page(start: &str, bytes: u32) -> String {
    const SMALLEST_PAGE: u32 = 4096;
    format!("(usize){start} % {SMALLEST_PAGE} <= {}", SMALLEST_PAGE - bytes)
}

/// Prefetches the lines from `ahead` on.
fn fetches(bytes: u32) -> String {
    const LINE: usize = 64;
    list((0..bytes).step_by(LINE), " ", |offset| format!("__builtin_prefetch(ahead + {offset});"))
}

/// The values that an access loads or stores.
pub fn moved(access: &Instruction) -> &[Value] {
    if matches!(access.op, Op::Load(_)) { &access.results } else { &access.args[1..] }
}
