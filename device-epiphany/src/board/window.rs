//! A mapping of the device node. Its pages are uncached, so on ARM an unaligned access faults, and `memcpy` makes some.

use memmap2::{Advice, MmapOptions, MmapRaw};
use std::fs::File;

pub struct Window {
    /// The address by which callers know the first byte.
    start: u32,
    map: MmapRaw,
}

impl Window {
    pub fn new(node: &File, start: u32, offset: u32, bytes: u32) -> std::io::Result<Self> {
        let map = MmapOptions::new().offset(offset.into()).len(bytes as usize).map_raw(node)?;
        // The driver books a child's copy of a mapping to its parent, and a reset then unmaps it under the wrong lock.
        map.advise(Advice::DontFork)?;
        Ok(Self { start, map })
    }

    /// The part of `bytes` bytes at `address`, if the window holds all of it.
    pub fn part(&self, address: u32, bytes: usize) -> Option<Part<'_>> {
        let offset = address.checked_sub(self.start)? as usize;
        (offset.checked_add(bytes)? <= self.map.len()).then_some(Part { window: self, offset, bytes })
    }
}

pub struct Part<'a> {
    window: &'a Window,
    offset: usize,
    bytes: usize,
}

impl Part<'_> {
    /// Each access: its offset in the part, its place, and whether it is a word and not a byte. One at a time, they
    /// also avoid the bursts that the 64-core chip answers wrongly.
    fn accesses(&self) -> impl Iterator<Item = (usize, *mut u8, bool)> {
        let mut done = 0;
        std::iter::from_fn(move || {
            let place = self.window.map.as_mut_ptr().wrapping_add(self.offset + done);
            let access = (done, place, place.addr().is_multiple_of(4) && done + 4 <= self.bytes);
            done += if access.2 { 4 } else { 1 };
            (access.0 < self.bytes).then_some(access)
        })
    }

    pub fn read(&self, bytes: &mut [u8]) {
        for (index, place, is_word) in self.accesses() {
            // SAFETY: `Window::part` checked that the place is mapped, and a word is aligned.
            unsafe {
                match is_word {
                    true => bytes[index..index + 4].copy_from_slice(&place.cast::<u32>().read_volatile().to_le_bytes()),
                    false => bytes[index] = place.read_volatile(),
                }
            }
        }
    }

    pub fn write(&self, bytes: &[u8]) {
        for (index, place, is_word) in self.accesses() {
            // SAFETY: as for `read`.
            unsafe {
                match bytes[index..].first_chunk() {
                    Some(&word) if is_word => place.cast::<u32>().write_volatile(u32::from_le_bytes(word)),
                    _ => place.write_volatile(bytes[index]),
                }
            }
        }
    }
}
