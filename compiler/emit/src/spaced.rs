//! Loads and stores whose lanes run backwards, or lie a few elements apart: whole registers and permutations.

use crate::body::{Body, Mask};
use crate::memory::moved;
use epicl_ir::*;
use epicl_workgroup::{Gather, Term};

impl Body<'_, '_> {
    /// Each lane is `step` elements after the last, from the sum of lane 0's terms.
    pub fn spaced(&mut self, access: &Instruction, row: u32, start: &[Term], step: i64) {
        let (ty, is_load) = (self.function.ty(moved(access)[0]), matches!(access.op, Op::Load(_)));
        let bytes = i64::from(ty.bytes(8));
        let has_form = is_load || step == -1 || (self.simd.has_bit_masks() && bytes >= 4);
        if !has_form || (self.mask != Mask::All && !(is_load && bytes >= 4)) {
            return self.scattered(access, row);
        }
        if self.mask != Mask::All {
            let gather = Gather { base: start.to_vec(), stride: step * bytes, index: None, reach: None };
            return self.gather(access, row, &gather);
        }
        let (simd, value, lanes) = (self.simd, moved(access)[0], i64::from(self.simd.lanes(ty)));
        // In elements from lane 0. The registers cover no more than lies between the outermost lanes, so none can fault.
        let (lowest, highest) = ((step * (lanes - 1)).min(0), (step * (lanes - 1)).max(0));
        let firsts: Vec<i64> = (0..step.abs()).map(|n| (lowest + n * lanes).min(highest + 1 - lanes)).collect();
        let within = |first: i64, lane: u32| Some(i64::from(lane) * step - first).filter(|at| (0..lanes).contains(at));
        put!(self.text, "{{ const ptr at = {};", self.sum(start, row));
        for part in 0..self.parts(ty) {
            let address = |first: i64| format!("at + {}", (i64::from(part) * lanes * step + first) * bytes);
            if is_load {
                put!(self.text, "{{ {} got_ = {};", simd.type_name(ty), simd.zero(ty));
                for &first in &firsts {
                    let source = |lane| within(first, lane).map_or(lane, |at| (lanes + at) as u32);
                    put!(self.text, "got_ = {};", simd.shuffle(ty, "got_", &simd.load(ty, &address(first)), source));
                }
                self.assign(value, row, part, "got_");
                put!(self.text, "}}");
                continue;
            }
            for &first in &firsts {
                let owner = |at: u32| (0..lanes as u32).find(|&lane| within(first, lane) == Some(at.into()));
                let stored = self.vector(value, row, part);
                let placed = simd.shuffle(ty, &stored, &stored, |at| owner(at).unwrap_or(0));
                let mask: u32 = (0..lanes as u32).filter(|&at| owner(at).is_some()).map(|at| 1 << at).sum();
                let masked = (step != -1).then(|| simd.masked_store(ty, &address(first), &mask.to_string(), &placed));
                put!(self.text, "{}", masked.flatten().unwrap_or_else(|| simd.store(ty, &address(first), &placed)));
            }
        }
        put!(self.text, "}}");
    }
}
