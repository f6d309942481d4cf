//! How the shared DRAM is divided, and the allocator for the part that buffers use.

use crate::chip::Geometry;
use epicl_abi::launch::ALIGNMENT;
use range_alloc::RangeAllocator;
use std::ops::Range;

/// What the device keeps for itself. It comes first, so that a kernel that runs off a buffer's end does not hit it.
pub const RESERVED_BYTES: u32 = 2 << 20;
pub const PRINTF_BYTES: u32 = 512 << 10;
const PAGE: u32 = 4096;

#[derive(Clone, Debug)]
pub struct DramMap {
    /// One for each core.
    pub reports: u32,
    /// The launch's descriptor, then its block, which SRAM's size limits.
    pub descriptor: u32,
    pub check_table: Range<u32>,
    pub printf: u32,
    /// The kernel's code, and the stacks and scratch that do not fit in SRAM.
    pub workspace: Range<u32>,
    pub buffers: Range<u32>,
}

impl DramMap {
    pub fn of(geometry: &Geometry) -> Self {
        let reports = geometry.dram_base;
        let descriptor = reports + PAGE;
        let check_table = descriptor + 9 * PAGE..descriptor + 15 * PAGE;
        let printf = check_table.end;
        let workspace = printf + PRINTF_BYTES..reports + RESERVED_BYTES;
        let buffers = workspace.end..reports + geometry.dram_bytes;
        Self { reports, descriptor, check_table, printf, workspace, buffers }
    }
}

/// Best fit, and free neighbours coalesce.
pub struct Heap(RangeAllocator<u32>);

fn rounded(bytes: u64) -> Option<u32> {
    u32::try_from(bytes.max(1)).ok()?.checked_next_multiple_of(ALIGNMENT)
}

impl Heap {
    pub fn new(range: Range<u32>) -> Self {
        Self(RangeAllocator::new(range))
    }

    pub fn allocate(&mut self, bytes: u64) -> Option<u32> {
        Some(self.0.allocate_range(rounded(bytes)?).ok()?.start)
    }

    pub fn free(&mut self, address: u32, bytes: u64) {
        if let Some(bytes) = rounded(bytes) {
            self.0.free_range(address..address + bytes);
        }
    }

    pub fn free_bytes(&self) -> u64 {
        self.0.total_available().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everything_comes_back_in_one_piece() {
        let mut heap = Heap::new(0x8E20_0000..0x9000_0000);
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
