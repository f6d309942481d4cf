//! Finds accesses whose outcome depends on the order of the work-items.

use super::Outcome;
use crate::ast::Atomic;

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Write,
    /// The old value is dropped, so it commutes with its like.
    Update(Atomic),
}

/// A phase runs from one barrier to the next. They are numbered through all work-groups.
#[derive(Clone, Copy, Default)]
pub struct Now {
    pub item: u32,
    pub phase: u32,
    pub first_phase_of_group: u32,
}

#[derive(Clone, Copy)]
struct Mark {
    /// `None` for several.
    item: Option<u32>,
    phase: u32,
    kind: Use,
}

/// Of one byte.
#[derive(Clone, Copy, Default)]
pub struct History {
    read: Option<Mark>,
    write: Option<Mark>,
}

impl History {
    pub fn is_written(&self) -> bool {
        self.write.is_some()
    }

    pub fn note(&mut self, kind: Use, now: Now) -> Outcome<()> {
        let is_unordered = |mark: &Mark| {
            mark.item != Some(now.item) && (mark.phase == now.phase || mark.phase < now.first_phase_of_group)
        };
        let conflicts = |mark: Mark| is_unordered(&mark) && (mark.kind != kind || kind == Use::Write);
        if self.read.is_some_and(conflicts) || self.write.is_some_and(conflicts) {
            return Err("work-items race");
        }
        let mark = if kind == Use::Read { &mut self.read } else { &mut self.write };
        *mark = Some(match *mark {
            Some(old) if is_unordered(&old) => Mark { item: None, ..old },
            Some(old) if old.phase == now.phase && old.kind != kind => Mark { kind: Use::Write, ..old },
            _ => Mark { item: Some(now.item), phase: now.phase, kind },
        });
        Ok(())
    }
}
