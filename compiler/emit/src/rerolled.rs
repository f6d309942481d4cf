//! Values that stand for all components of a vector, in memory's order: to their instructions a chunk is that many
//! times as wide.

use crate::body::Body;
use crate::lanes::Lane;
use crate::memory::moved;
use epicl_ir::*;

impl Body<'_, '_> {
    pub fn components(&self, value: Value) -> u32 {
        self.analysis.and_then(|analysis| analysis.components.get(&value)).copied().unwrap_or(1)
    }

    /// Calls `write` with a chunk that is as wide as `value` is.
    pub fn as_wide_as(&mut self, value: Value, write: impl FnOnce(&mut Self)) {
        let narrow = self.geometry;
        self.geometry.vectors = self.vectors_of(value);
        write(self);
        self.geometry = narrow;
    }

    /// Of one row.
    pub fn vectors_of(&self, value: Value) -> u32 {
        self.version.map_or(1, |version| version.geometry.vectors) * self.components(value)
    }

    /// For lanes that turn out not to be neighbours. They go through an array in which they are.
    pub fn move_components_by_lane(&mut self, access: &Instruction, row: u32) {
        let (value, lanes) = (moved(access)[0], self.geometry.lanes());
        let bytes = self.function.ty(value).bytes(8) * self.components(value);
        put!(self.text, "{{ char staged[{}];", bytes * lanes);
        self.spill_operands(&access.args[..1], row);
        let address = self.lane(access.args[0], row, Lane::Counted);
        let copy = |to: &str, from: &str| {
            format!("for (int lane = 0; lane < {lanes}; lane++) __builtin_memcpy({to}, {from}, {bytes});")
        };
        let place = format!("staged + lane * {bytes}");
        self.unit.copies_memory = true;
        if matches!(access.op, Op::Load(_)) {
            put!(self.text, "{}", copy(&place, &address));
        }
        self.as_wide_as(value, |body| body.contiguous(access, row, "staged", false));
        if matches!(access.op, Op::Store(_)) {
            put!(self.text, "{}", copy(&address, &place));
        }
        put!(self.text, "}}");
    }
}
