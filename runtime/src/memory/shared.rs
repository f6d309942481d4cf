//! Shared virtual memory and Intel's unified shared memory. On a CPU both are host memory with a record.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use opencl_sys::{CL_INVALID_BUFFER_SIZE, CL_INVALID_VALUE, cl_bitfield};

use super::Block;
use crate::process::lock;
use crate::{Context, DeviceObject, Result, ensure};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SharedKind {
    Svm,
    UsmHost,
    UsmDevice,
    UsmShared,
}

#[derive(Clone)]
pub struct Allocation {
    /// Its addresses.
    pub bytes: Range<usize>,
    pub kind: SharedKind,
    pub device: Option<Arc<DeviceObject>>,
    pub flags: cl_bitfield,
}

/// What the application has not freed goes with the context.
#[derive(Default)]
pub struct SharedAllocations(Mutex<BTreeMap<usize, (Allocation, Block)>>);

impl SharedAllocations {
    /// The allocation that holds this address.
    pub fn find(&self, address: usize) -> Option<Allocation> {
        let allocations = lock(&self.0);
        let (_, (allocation, _)) = allocations.range(..=address).next_back()?;
        allocation.bytes.contains(&address).then(|| allocation.clone())
    }

    /// The addresses of each allocation.
    pub(crate) fn all(&self) -> Vec<Range<usize>> {
        lock(&self.0).values().map(|(allocation, _)| allocation.bytes.clone()).collect()
    }

    pub fn free(&self, address: usize) -> Result<()> {
        let removed = lock(&self.0).remove(&address);
        ensure!(removed.is_some(), CL_INVALID_VALUE, "{address:#x} is not the start of an allocation of this context");
        Ok(())
    }
}

impl Context {
    /// An `alignment` of 0 asks for that of the largest type.
    pub fn allocate_shared(
        &self,
        size: usize,
        alignment: usize,
        kind: SharedKind,
        device: Option<Arc<DeviceObject>>,
        flags: cl_bitfield,
    ) -> Result<usize> {
        self.needs_host_device("shared memory")?;
        let most = self.max_allocation_bytes();
        ensure!(size > 0 && size as u64 <= most, CL_INVALID_BUFFER_SIZE, "the size {size} is not from 1 to {most}");
        ensure!(alignment.count_ones() <= 1, CL_INVALID_VALUE, "the alignment {alignment} is not a power of two");
        let block = Block::new(&self.host, size, alignment)?;
        let start = block.start;
        lock(&self.shared.0).insert(start, (Allocation { bytes: start..start + size, kind, device, flags }, block));
        Ok(start)
    }
}
