//! Small buffers are cut from slabs that the client owns, so that making one costs no round trip.

use std::collections::BTreeMap;

use range_alloc::RangeAllocator;

pub const SLAB_BYTES: u64 = 16 << 20;
/// A larger buffer takes longer to send than to ask for.
pub const MAX_SMALL_BYTES: u64 = SLAB_BYTES / 4;

/// Programs written for GPUs overrun small buffers unnoticed. That should not reach a neighbour.
fn padded(bytes: u64) -> u64 {
    (bytes + 64).next_multiple_of(2 * u64::from(epicl_abi::launch::ALIGNMENT))
}

/// Slabs by their address.
#[derive(Default)]
pub struct Heap(BTreeMap<u64, RangeAllocator<u64>>);

impl Heap {
    pub fn add_slab(&mut self, address: u64) {
        self.0.insert(address, RangeAllocator::new(address..address + SLAB_BYTES));
    }

    pub fn allocate(&mut self, bytes: u64) -> Option<u64> {
        self.0.values_mut().find_map(|slab| Some(slab.allocate_range(padded(bytes)).ok()?.start))
    }

    /// Gives the address that the server should free now, if any: the block's own, or that of a second empty slab.
    pub fn free(&mut self, address: u64, bytes: u64) -> Option<u64> {
        let found = self.0.range_mut(..=address).next_back().filter(|(start, _)| address - **start < SLAB_BYTES);
        let Some((&start, slab)) = found else { return Some(address) };
        slab.free_range(address..address + padded(bytes));
        let is_spare = slab.is_empty() && self.0.iter().any(|(&other, slab)| other != start && slab.is_empty());
        is_spare.then(|| self.0.remove(&start)).map(|_| start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_slabs_but_one_go_back() {
        let (mut heap, mut blocks) = (Heap::default(), Vec::new());
        for slab in 1..=3 {
            heap.add_slab(slab << 30);
            blocks.extend(std::iter::from_fn(|| heap.allocate(MAX_SMALL_BYTES)));
        }
        assert_eq!(blocks.len(), 9);
        assert_eq!(heap.free(5 << 30, SLAB_BYTES), Some(5 << 30));
        let freed: Vec<_> = blocks.into_iter().filter_map(|block| heap.free(block, MAX_SMALL_BYTES)).collect();
        assert_eq!(freed, [2 << 30, 3 << 30]);
        assert_eq!(heap.allocate(1), Some(1 << 30));
    }
}
