//! How the shared DRAM is divided, and the allocator for the part that buffers use.

use crate::chip::Geometry;
use epicl_abi::launch::ALIGNMENT;
use epicl_lower_epiphany::protocol::HEARTBEAT_BEFORE_DESCRIPTOR;
use std::collections::BTreeMap;
use std::ops::Range;

/// What the device keeps for itself. It comes first, so that a kernel that runs off a buffer's end does not hit it.
pub const RESERVED_BYTES: u32 = 2 << 20;
pub const PRINTF_BYTES: u32 = 512 << 10;
const PAGE: u32 = 4096;

#[derive(Clone, Debug)]
pub struct DramMap {
    /// One for each core.
    pub reports: u32,
    /// A word that the host changes while it waits, just before the descriptor.
    pub heartbeat: u32,
    /// The launch's descriptor, then its block, which SRAM's size limits.
    pub descriptor: u32,
    pub check_table: Range<u32>,
    pub printf: u32,
    /// The kernel's code, and the stacks and scratch that do not fit in SRAM.
    pub workspace: Range<u32>,
    pub buffers: Range<u32>,
    /// The part of `buffers` that e-hal clears when a program starts, for its table of shared regions. It may be empty.
    pub e_hal: Range<u32>,
}

impl DramMap {
    pub fn of(geometry: &Geometry) -> Self {
        let reports = geometry.dram_base;
        let descriptor = reports + PAGE;
        let check_table = descriptor + 9 * PAGE..descriptor + 15 * PAGE;
        let printf = check_table.end;
        let workspace = printf + PRINTF_BYTES..reports + RESERVED_BYTES;
        let buffers = workspace.end..reports + geometry.dram_bytes;
        let [start, end] = [16 << 20, 20 << 20].map(|offset| reports + geometry.dram_bytes.min(offset));
        let heartbeat = descriptor - HEARTBEAT_BEFORE_DESCRIPTOR;
        Self { reports, heartbeat, descriptor, check_table, printf, workspace, buffers, e_hal: start..end }
    }
}

/// Best fit, outside the avoided range if there is room. Free neighbours coalesce.
pub struct Heap {
    /// The start and the end of each.
    gaps: BTreeMap<u32, u32>,
    avoided: Range<u32>,
}

fn rounded(bytes: u64) -> Option<u32> {
    u32::try_from(bytes.max(1)).ok()?.checked_next_multiple_of(ALIGNMENT)
}

impl Heap {
    pub fn new(range: Range<u32>, avoided: Range<u32>) -> Self {
        Self { gaps: [(range.start, range.end)].into(), avoided }
    }

    pub fn allocate(&mut self, bytes: u64) -> Option<u32> {
        let bytes = rounded(bytes)?;
        let gaps = || self.gaps.iter().map(|(&start, &end)| start..end);
        let outside = gaps()
            .flat_map(|gap| [gap.start..gap.end.min(self.avoided.start), gap.start.max(self.avoided.end)..gap.end]);
        let fits = |gap: &Range<u32>| gap.len() >= bytes as usize;
        let address = match outside.filter(fits).min_by_key(Range::len) {
            Some(gap) => gap.start,
            // From the top, which leaves the avoided range's first word free for as long as can be.
            None => gaps().filter(fits).min_by_key(Range::len)?.end - bytes,
        };
        let (&start, &end) = self.gaps.range(..=address).next_back()?;
        self.gaps.remove(&start);
        self.gaps.extend([(start, address), (address + bytes, end)].into_iter().filter(|(start, end)| start < end));
        Some(address)
    }

    pub fn free(&mut self, address: u32, bytes: u64) {
        let Some(end) = rounded(bytes).map(|bytes| address + bytes) else { return };
        let end = self.gaps.remove(&end).unwrap_or(end);
        let before = self.gaps.range(..address).next_back().filter(|&(_, &end)| end == address);
        self.gaps.insert(before.map_or(address, |(&start, _)| start), end);
    }

    pub fn is_free(&self, address: u32) -> bool {
        self.gaps.range(..=address).next_back().is_some_and(|(_, &end)| address < end)
    }

    pub fn free_bytes(&self) -> u64 {
        self.gaps.iter().map(|(start, end)| u64::from(end - start)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everything_comes_back_in_one_piece() {
        let mut heap = Heap::new(0x8E20_0000..0x9000_0000, 0x8F00_0000..0x8F40_0000);
        let (whole, mut random, mut live) = (heap.free_bytes(), fastrand::Rng::with_seed(5), Vec::<(u32, u64)>::new());
        for _ in 0..10_000 {
            let bytes = random.u64(..1 << 21);
            match heap.allocate(bytes) {
                Some(address) => {
                    let overlaps =
                        |&(other, size): &(u32, u64)| address < other + size as u32 && other < address + bytes as u32;
                    assert!(address.is_multiple_of(ALIGNMENT) && !live.iter().any(overlaps));
                    live.push((address, bytes));
                }
                None => {
                    let (address, bytes) = live.swap_remove(random.usize(..live.len()));
                    heap.free(address, bytes);
                }
            }
        }
        live.into_iter().for_each(|(address, bytes)| heap.free(address, bytes));
        assert_eq!(heap.allocate(1 << 32), None);
        assert_eq!(heap.allocate(whole), Some(0x8E20_0000));
    }
}
