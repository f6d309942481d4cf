//! Anonymous memory, by the page.

use memmap2::MmapMut;

pub const HUGE_PAGE_BYTES: usize = 2 << 20;

pub fn page_bytes() -> usize {
    // SAFETY: the call has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Maps zeroed memory at a multiple of `alignment`, in huge pages if it is aligned for them. Both numbers are multiples
/// of the page size.
pub fn map_aligned(length: usize, alignment: usize) -> Option<usize> {
    let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: makes a new mapping, then trims it and advises on it.
    unsafe {
        let mapped = libc::mmap(std::ptr::null_mut(), length.checked_add(alignment)?, protection, flags, -1, 0);
        let mapped = (mapped != libc::MAP_FAILED).then_some(mapped as usize)?;
        let start = mapped.next_multiple_of(alignment);
        unmap(mapped, start - mapped);
        unmap(start + length, mapped + alignment - start);
        if alignment >= HUGE_PAGE_BYTES {
            libc::madvise(start as *mut _, length, libc::MADV_HUGEPAGE);
        }
        Some(start)
    }
}

/// # Safety
/// The range must come from [`map_aligned`], and be out of use.
pub unsafe fn unmap(address: usize, length: usize) {
    if length > 0 {
        // SAFETY: the caller's promise.
        unsafe { libc::munmap(address as *mut _, length) };
    }
}

/// Memory for a stack, whose first page faults.
pub struct Stack(MmapMut);

impl Stack {
    pub fn new(bytes: usize) -> Option<Self> {
        let page = page_bytes();
        let mut memory = MmapMut::map_anon(bytes.checked_add(page)?.checked_next_multiple_of(page)?).ok()?;
        // SAFETY: the page is the first of a mapping that nothing uses yet, and no slice of it is given out.
        unsafe { libc::mprotect(memory.as_mut_ptr().cast(), page, libc::PROT_NONE) };
        Some(Self(memory))
    }

    pub fn bytes(&self) -> usize {
        self.0.len() - page_bytes()
    }

    pub fn top(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().wrapping_add(self.0.len())
    }
}
