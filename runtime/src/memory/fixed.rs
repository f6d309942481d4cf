//! Buffers that keep one address on each device, for `cl_ext_buffer_device_address`.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use super::{Access, Memory, Need};
use crate::Result;
use crate::process::lock;

/// Those of one context, by the device's index and the address there.
#[derive(Default)]
pub(crate) struct FixedBuffers(Mutex<BTreeMap<(usize, u64), Weak<Memory>>>);

impl FixedBuffers {
    /// The buffer that a pointer leads into or to the end of.
    pub fn find(&self, device: usize, pointer: u64) -> Option<Arc<Memory>> {
        let buffers = lock(&self.0);
        let (&(_, start), buffer) = buffers.range((device, 0)..=(device, pointer)).next_back()?;
        let buffer = buffer.clone();
        // This may come to be the last reference.
        drop(buffers);
        buffer.upgrade().filter(|buffer| pointer - start <= buffer.size as u64)
    }

    pub(super) fn forget(&self, addresses: &[u64]) {
        let mut buffers = lock(&self.0);
        for key in addresses.iter().copied().enumerate() {
            // Two buffers may have one host pointer.
            if buffers.get(&key).is_some_and(|buffer| buffer.strong_count() == 0) {
                buffers.remove(&key);
            }
        }
    }
}

impl Memory {
    /// Gives a new buffer its place on every device, which it never leaves.
    pub fn fix_addresses(self: &Arc<Self>) -> Result<()> {
        // An empty view, so that nothing is copied yet.
        let start = Arc::new(Self::view(self.clone(), self.flags, 0, 0));
        let pinned = [Need { memory: &start, access: Access::Read, pinned_image: Some(&|_| Vec::new()) }];
        let mut addresses = Vec::new();
        for engine in &self.context.engines {
            addresses.push(match &engine.residency {
                Some(residency) => residency.use_on_device(&pinned, |addresses| addresses[0])?,
                None => self.address as u64,
            });
        }
        let entries = addresses.iter().copied().enumerate().map(|key| (key, Arc::downgrade(self)));
        lock(&self.context.fixed_buffers.0).extend(entries);
        self.fixed_addresses.get_or_init(|| addresses.into());
        Ok(())
    }

    /// One for each device of the context, if they are fixed.
    pub fn device_addresses(self: &Arc<Self>) -> Option<Vec<u64>> {
        let offset = self.in_root(&(0..0)).start as u64;
        Some(self.root().fixed_addresses.get()?.iter().map(|address| address + offset).collect())
    }
}
