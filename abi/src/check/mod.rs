//! Checked launches. A device puts [`Table::to_bytes`] in its memory, 8-aligned, gives that address as
//! `Header::check`, and after the launch passes the first [`Table::report_bytes`] to [`Table::faults`].

mod fault;
mod layout;

pub use fault::{Fault, Identity};
pub use layout::*;

use crate::{KernelInfo, NdRange};

/// Device addresses that a kernel may use, or with [`MAPPING`] that the host has mapped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Range {
    pub start: u64,
    pub size: u64,
    /// An [`Object`]'s.
    pub flags: u32,
    /// The host's address of a set bit for each bit that is initialised, or 0 if all are.
    #[serde(skip)]
    pub defined: u64,
}

impl Range {
    /// For a pointer whose allocation the runtime does not know.
    pub const EVERYTHING: Self = Self::new(0, u64::MAX, VISIBLE);

    pub const fn new(start: u64, size: u64, flags: u32) -> Self {
        Self { start, size, flags, defined: 0 }
    }

    fn meets(&self, other: &Self) -> bool {
        self.start < other.start.saturating_add(other.size) && other.start < self.start.saturating_add(self.size)
    }
}

impl Object {
    pub fn has(&self, flag: u32) -> bool {
        self.flags & u64::from(flag) != 0
    }

    /// The bit of [`Object::writers`] for an index into the table.
    pub fn writer(index: usize) -> u64 {
        1 << index.min(63)
    }
}

pub struct Table {
    pub header: Header,
    pub objects: Vec<Object>,
    mappings: Vec<Mapping>,
}

impl Table {
    /// A table without histories, with room for this many reports. `ranges` begins with one for each argument: a
    /// buffer's bytes, an SVM pointer's whole allocation, the size of a `local` argument with start 0, or else the
    /// default. Any other memory that pointers may lead to follows, and the mappings.
    pub fn new(ranges: &[Range], kernel: &KernelInfo, reports: u64) -> Self {
        let (mapped, ranges): (Vec<&Range>, Vec<_>) = ranges.iter().partition(|range| range.flags & MAPPING != 0);
        let object = |(index, range): (usize, &Range)| Object {
            start: range.start,
            size: range.size,
            flags: (range.flags | if mapped.iter().any(|mapping| mapping.meets(range)) { MAPPED } else { 0 }).into(),
            number: if index < kernel.args.len() { index as u64 } else { UNKNOWN.into() },
            defined: if range.defined == 0 { 0 } else { range.defined.wrapping_sub(range.start) },
            ..Object::default()
        };
        let objects: Vec<_> = ranges.into_iter().enumerate().map(object).collect();
        let mapping =
            |&Range { start, size, flags, .. }| Mapping { start, size, is_written: (flags & READ_ONLY == 0).into() };
        let mappings: Vec<_> = mapped.into_iter().map(mapping).collect();
        let header =
            Header { reports, objects: objects.len() as u64, mappings: mappings.len() as u64, ..Header::default() };
        Self { header, objects, mappings }
    }

    pub fn report_bytes(&self) -> usize {
        Header::BYTES + self.header.reports as usize * Report::BYTES
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.header.write(&mut bytes);
        bytes.resize(self.report_bytes(), 0);
        self.objects.iter().for_each(|object| object.write(&mut bytes));
        self.mappings.iter().for_each(|mapping| mapping.write(&mut bytes));
        bytes
    }

    /// In the order of their places. `range` is the one that the kernel's code was given.
    pub fn faults(&self, bytes: &[u8], kernel: &KernelInfo, range: &NdRange) -> Vec<Fault> {
        let reports = bytes[Header::BYTES..self.report_bytes()].chunks(Report::BYTES).map(Report::read);
        let claimed = reports.take_while(|report| report.key != 0);
        let mut faults: Vec<_> = claimed.filter_map(|report| Fault::of(&report, kernel, range)).collect();
        faults.sort_by_cached_key(Fault::identity);
        faults
    }
}
