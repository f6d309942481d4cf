//! Which bits of a memory object have been given a value, for checked kernels. Those on the CPU read and update this.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use memmap2::{MmapOptions, MmapRaw};
use opencl_sys::CL_MEM_COPY_HOST_PTR;

use super::{Home, Memory, Place, Region};

/// Of a root.
#[derive(Default)]
pub(super) struct Defined {
    is_whole: AtomicBool,
    /// A set bit for each of the object's that has a value. Without room for it, all count as having one.
    bits: OnceLock<Option<MmapRaw>>,
}

impl Memory {
    /// Where the bits for this object's first byte are, unless all have values.
    pub(crate) fn defined_bits(self: &Arc<Self>) -> Option<*mut u8> {
        let root = self.root();
        let starts_empty = matches!(root.home, Home::Owned { .. }) && !root.flags.has(CL_MEM_COPY_HOST_PTR);
        if !starts_empty || root.defined.is_whole.load(Relaxed) {
            return None;
        }
        let map = || MmapOptions::new().len(root.size).no_reserve_swap().map_anon().ok().map(MmapRaw::from);
        Some(root.defined.bits.get_or_init(map).as_ref()?.as_mut_ptr().wrapping_add(self.address - root.address))
    }

    /// Notes that these bytes of the object get values.
    pub(crate) fn define(self: &Arc<Self>, bytes: Range<usize>) {
        if bytes.len() == self.root().size {
            self.root().defined.is_whole.store(true, Relaxed);
        } else if let Some(bits) = self.defined_bits() {
            // SAFETY: the bytes are the object's, and their bits are in use only while they are.
            unsafe { bits.add(bytes.start).write_bytes(u8::MAX, bytes.len()) };
        }
    }
}

impl Place {
    /// Notes that the region gets the values of `source`, or else any values.
    pub(crate) fn define(&self, region: Region, source: Option<&Self>) {
        let Some(object) = &self.object else { return };
        let source = source.and_then(|source| Some((source, source.object.as_ref()?.defined_bits()?)));
        let Some(((source, from), to)) = source.and_then(|source| Some((source, object.defined_bits()?))) else {
            return self.layout.runs(region).for_each(|run| object.define(run));
        };
        for (row, source_row) in self.rows(region).zip(source.rows(region)) {
            // SAFETY: as in `Memory::define`; both places were checked against their objects' sizes.
            unsafe { to.add(row - self.base).copy_from(from.add(source_row - source.base), region.0[0]) };
        }
    }
}
