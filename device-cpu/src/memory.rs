//! Host memory for buffers, and copies and fills on the pool.

use crate::pool::Pool;
use epicl_os::pages::{self, HUGE_PAGE_BYTES, unmap};
use epicl_runtime::device::HostMemory;
use std::alloc::Layout;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// Blocks from this size on are mapped, at a multiple of it plus their colour.
const MAPPED_BYTES: usize = 128 << 10;
/// Element `i` of equally aligned buffers falls into one cache set, and a load from one waits for a store to another.
/// So each block starts one step further into its mapping than the last. The step moves both the line and the page.
const COLOUR_STEP: usize = 4096 + 5 * 128;
const COLOURS: usize = 13;
/// Room for the colour and its alignment, and a multiple of every page size.
const COLOUR_BYTES: usize = 64 << 10;
/// Freed mappings that are kept, since array libraries ask for the same sizes again at once and page faults cost
/// more than most kernels.
const SPARES: usize = 8;
const MAX_SPARE_BYTES: u64 = 256 << 20;
/// Copies and fills are shared in pieces of this size, a multiple of every pattern's.
const PIECE: usize = 64 << 10;
const SHARED_PIECES: usize = 8;

pub(crate) struct Memory {
    pool: Arc<Pool>,
    allocations: AtomicUsize,
    /// Addresses and lengths, the oldest first.
    spares: Mutex<Vec<(usize, usize)>>,
    spare_bytes: usize,
}

/// GPUs allocate coarsely, so some programs write a little past a small buffer. That must not reach the host's heap.
fn padded(bytes: usize) -> usize {
    (bytes + 64).next_multiple_of(256)
}

fn mapping_length(bytes: usize) -> Option<usize> {
    bytes.checked_next_multiple_of(COLOUR_BYTES)?.checked_add(COLOUR_BYTES)
}

fn map(length: usize) -> Option<usize> {
    pages::map_aligned(length, if length >= HUGE_PAGE_BYTES { HUGE_PAGE_BYTES } else { MAPPED_BYTES })
}

impl Memory {
    pub fn new(pool: Arc<Pool>, memory_bytes: u64) -> Self {
        let spare_bytes = (memory_bytes / 32).min(MAX_SPARE_BYTES) as usize;
        Self { pool, allocations: 0.into(), spares: Mutex::default(), spare_bytes }
    }

    fn obtain(&self, length: usize) -> Option<usize> {
        let mut spares = self.spares.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(index) = spares.iter().rposition(|spare| spare.1 == length) {
            return Some(spares.remove(index).0);
        }
        map(length).or_else(|| {
            // SAFETY: spares are out of use.
            spares.drain(..).for_each(|(address, length)| unsafe { unmap(address, length) });
            map(length)
        })
    }

    /// Calls `work` with the offset and length of parts that make up `bytes`.
    fn in_parts(&self, bytes: usize, work: impl Fn(usize, usize) + Sync) {
        if bytes < SHARED_PIECES * PIECE {
            return work(0, bytes);
        }
        self.pool.run(0..bytes.div_ceil(PIECE), 1, &|chunks| {
            chunks.for_each(|pieces| {
                work(pieces.start * PIECE, (pieces.len() * PIECE).min(bytes - pieces.start * PIECE))
            });
        });
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let spares = self.spares.get_mut().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: spares are out of use.
        spares.drain(..).for_each(|(address, length)| unsafe { unmap(address, length) });
    }
}

impl HostMemory for Memory {
    fn allocate(&self, bytes: usize, alignment: usize) -> Option<NonNull<u8>> {
        if bytes < MAPPED_BYTES {
            // Programs that forget to fill a small buffer should not see what the process had on its heap.
            // SAFETY: the size is not 0.
            return NonNull::new(unsafe {
                std::alloc::alloc_zeroed(Layout::from_size_align(padded(bytes), alignment).ok()?)
            });
        }
        let colour = self.allocations.fetch_add(1, Ordering::Relaxed) % COLOURS * COLOUR_STEP;
        NonNull::new((self.obtain(mapping_length(bytes)?)? + colour.next_multiple_of(alignment)) as *mut u8)
    }

    unsafe fn free(&self, block: NonNull<u8>, bytes: usize, alignment: usize) {
        if bytes < MAPPED_BYTES {
            // SAFETY: `allocate` made the block with this layout.
            return unsafe {
                std::alloc::dealloc(block.as_ptr(), Layout::from_size_align_unchecked(padded(bytes), alignment))
            };
        }
        let (address, length) = (block.as_ptr() as usize & !(MAPPED_BYTES - 1), mapping_length(bytes).unwrap_or(0));
        let mut spares = self.spares.lock().unwrap_or_else(PoisonError::into_inner);
        let place = if length > self.spare_bytes { 0 } else { spares.len() };
        spares.insert(place, (address, length));
        while spares.len() > SPARES || spares.iter().map(|spare| spare.1).sum::<usize>() > self.spare_bytes {
            let (address, length) = spares.remove(0);
            // SAFETY: spares are out of use.
            unsafe { unmap(address, length) };
        }
    }

    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) {
        let (to, from) = (to as usize, from as usize);
        self.in_parts(bytes, |offset, length| {
            // SAFETY: the parts lie in the caller's ranges and do not overlap.
            unsafe { std::ptr::copy_nonoverlapping((from + offset) as *const u8, (to + offset) as *mut u8, length) };
        });
    }

    unsafe fn fill(&self, to: *mut u8, bytes: usize, pattern: &[u8]) {
        let line: [u8; 128] = std::array::from_fn(|index| pattern[index & (pattern.len() - 1)]);
        let is_one_byte = pattern.iter().all(|&byte| byte == line[0]);
        let to = to as usize;
        self.in_parts(bytes, |offset, length| {
            let part = (to + offset) as *mut u8;
            let (lines, rest) = (length / line.len(), length % line.len());
            // SAFETY: the parts lie in the caller's range and do not overlap.
            unsafe {
                if is_one_byte {
                    return part.write_bytes(line[0], length);
                }
                (0..lines).for_each(|index| part.cast::<[u8; 128]>().add(index).write(line));
                part.add(length - rest).copy_from_nonoverlapping(line.as_ptr(), rest);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::placement::Placement;

    #[test]
    fn fills_and_copies_reach_exactly_their_range_in_blocks_of_every_kind() {
        let memory = Memory::new(Arc::new(Pool::new(Placement::anywhere(3))), 64 << 20);
        for (round, bytes) in
            [4, 1000, MAPPED_BYTES - 8, MAPPED_BYTES, 700_004, 3 << 20].repeat(4).into_iter().enumerate()
        {
            let (size, alignment) = (bytes + 4, 128 << (round % 6));
            let [from, to] = [(); 2].map(|()| memory.allocate(size, alignment).unwrap());
            assert!(from.addr().get() % alignment == 0 && to.addr().get() % alignment == 0);
            // SAFETY: both blocks have `size` bytes.
            unsafe {
                memory.fill(from.as_ptr(), size, &[9]);
                memory.fill(from.as_ptr(), bytes, &[1, 2, 3, round as u8]);
                memory.copy(to.as_ptr(), from.as_ptr(), size);
                let expected = [[1, 2, 3, round as u8].repeat(bytes / 4), vec![9; 4]].concat();
                assert!(std::slice::from_raw_parts(to.as_ptr(), size) == expected);
                [from, to].into_iter().for_each(|block| memory.free(block, size, alignment));
            }
        }
    }
}
