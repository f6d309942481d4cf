//! What every pass is told, and where it reports to.

use epicl_ir::*;
use epicl_target::Machine;
use std::cell::RefCell;
use std::collections::BTreeSet;

/// A line for `EPICL_EXPLAIN`: a file, a line in it or 0, and what happened there.
pub type Note = (u16, u32, &'static str);

/// A note that also decides the order of the chunks.
pub const TRANSPOSED: &str = "an access is transposed";

pub struct Context<'a> {
    pub machine: &'a Machine,
    /// What is known of the launch.
    pub bounds: &'a dyn Fn(Query, u8) -> Option<Range>,
    pub notes: RefCell<BTreeSet<Note>>,
}

impl<'a> Context<'a> {
    pub fn new(machine: &'a Machine, bounds: &'a dyn Fn(Query, u8) -> Option<Range>) -> Self {
        Self { machine, bounds, notes: RefCell::default() }
    }

    pub fn note(&self, location: Location, what: &'static str) {
        self.notes.borrow_mut().insert((location.file, location.line, what));
    }

    pub fn ranges(&self, function: &Function) -> Ranges {
        Ranges::of(function, &Cfg::of(function).order, self.bounds)
    }

    pub fn pointer_bytes(&self) -> u32 {
        self.machine.pointer_bytes
    }
}
