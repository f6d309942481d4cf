//! The open mappings of one memory object.

use std::collections::BTreeMap;
use std::ops::Range;

use opencl_sys::{CL_INVALID_OPERATION, CL_INVALID_VALUE};

use super::ranges::RangeSet;
use super::{Access, Layout, Region};
use crate::{Result, ensure, fail};

struct Mapping {
    layout: Layout,
    region: Region,
    access: Access,
}

#[derive(Default)]
pub struct Mappings {
    /// By their first byte, and then in the order of their making.
    open: BTreeMap<(usize, u64), Mapping>,
    made: u64,
    /// The bytes that are mapped for writing, each by one mapping.
    writable: RangeSet,
}

impl Mappings {
    pub fn len(&self) -> usize {
        self.open.len()
    }

    pub fn runs(&self) -> Vec<(Range<usize>, Access)> {
        self.open.values().flat_map(|open| open.layout.runs(open.region).map(|run| (run, open.access))).collect()
    }

    pub fn insert(&mut self, layout: Layout, region: Region, access: Access) -> Result<()> {
        if access != Access::Read {
            let clashes = layout.runs(region).any(|run| self.writable.meets(&run));
            ensure!(!clashes, CL_INVALID_OPERATION, "the region overlaps one that is already mapped for writing");
            layout.runs(region).for_each(|run| self.writable.insert(run));
        }
        self.made += 1;
        self.open.insert((layout.bytes.start, self.made), Mapping { layout, region, access });
        Ok(())
    }

    /// Forgets the latest mapping that begins at this byte, and gives the bytes that the host may have changed.
    pub fn remove(&mut self, start: usize) -> Result<Range<usize>> {
        let latest = self.open.range((start, 0)..=(start, u64::MAX)).next_back().map(|(&key, _)| key);
        let Some(Mapping { layout, region, access }) = latest.and_then(|key| self.open.remove(&key)) else {
            fail!(CL_INVALID_VALUE, "the pointer is not a mapping of this object")
        };
        if access == Access::Read {
            return Ok(0..0);
        }
        layout.runs(region).for_each(|run| self.writable.remove(&run));
        Ok(layout.bytes)
    }
}
