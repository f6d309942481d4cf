//! The summary of `epicl run --check`.

use epicl_abi::check::{Fault, Identity};
use std::collections::BTreeMap;
use std::fmt;

#[derive(Default)]
pub struct Faults {
    /// The first of each, since several processes may find the same.
    found: BTreeMap<Identity, Fault>,
    pub has_run: bool,
}

impl Faults {
    pub fn add(&mut self, fault: Fault) {
        self.found.entry(fault.identity()).or_insert(fault);
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.found.len() {
            0 if !self.has_run => writeln!(f, "epicl: nothing was checked: the program launched no kernel on epicl"),
            0 => writeln!(f, "epicl: the checks found no fault"),
            1 => writeln!(f, "epicl: the checks found 1 fault:"),
            count => writeln!(f, "epicl: the checks found {count} faults:"),
        }?;
        for fault in self.found.values() {
            writeln!(f, "{fault}")?;
            for place in std::iter::once(&fault.place).chain(fault.other.iter().filter(|&other| *other != fault.place))
            {
                place.text.iter().try_for_each(|text| writeln!(f, "{:>8} | {text}", place.line))?;
            }
        }
        Ok(())
    }
}
