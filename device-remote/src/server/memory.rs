//! The memory that the client has on one device. Every access is checked against its allocations.

use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::Arc;

use epicl_runtime::device::{Device, Failure, HostMemory};

use super::Checked;
use crate::Error;
use crate::error::require;
use crate::protocol::PIECE_BYTES;

const ALIGNMENT: usize = epicl_abi::launch::ALIGNMENT as usize;

pub struct Memory {
    device: Arc<dyn Device>,
    /// Serves where the device has no memory of its own.
    host: Arc<dyn HostMemory>,
    /// Sizes by address.
    allocations: BTreeMap<u64, u64>,
}

impl Memory {
    pub fn new(device: Arc<dyn Device>, host: Arc<dyn HostMemory>) -> Self {
        Self { device, host, allocations: BTreeMap::new() }
    }

    pub fn check(&self, address: u64, bytes: u64) -> Result<(), Error> {
        let room =
            self.allocations.range(..=address).next_back().and_then(|(start, size)| size.checked_sub(address - start));
        require(room.is_some_and(|room| bytes <= room), "an address outside its allocations")
    }

    pub fn allocate(&mut self, bytes: u64) -> Result<Option<u64>, Failure> {
        let address = match self.device.separate_memory() {
            Some(memory) => memory.allocate(bytes)?,
            None if bytes > self.device.properties().global_memory_bytes => None,
            None => self.host.allocate(bytes as usize, ALIGNMENT).map(|block| block.as_ptr() as u64),
        };
        self.allocations.extend(address.map(|address| (address, bytes)));
        Ok(address)
    }

    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        let bytes = self.allocations.remove(&address).ok_or(Error::Violation("an address that it does not own"))?;
        match self.device.separate_memory() {
            Some(memory) => memory.free(address, bytes),
            None => {
                let block = NonNull::new(address as *mut u8).expect("an allocation is not null");
                // SAFETY: these are the values of the allocation, and this device's commands run one at a time.
                unsafe { self.host.free(block, bytes as usize, ALIGNMENT) }
            }
        }
        Ok(())
    }

    pub fn write(&self, address: u64, data: &[u8]) -> Checked<()> {
        self.check(address, data.len() as u64)?;
        if let Some(memory) = self.device.separate_memory() {
            return Ok(memory.write(address, data));
        }
        // SAFETY: the range lies in an allocation.
        unsafe { self.host.copy(address as *mut u8, data.as_ptr(), data.len()) };
        Ok(Ok(()))
    }

    pub fn read(&self, address: u64, bytes: usize) -> Checked<Vec<u8>> {
        self.check(address, bytes as u64)?;
        let mut data = vec![0; bytes];
        if let Some(memory) = self.device.separate_memory() {
            return Ok(memory.read(address, &mut data).map(|()| data));
        }
        // SAFETY: the range lies in an allocation.
        unsafe { self.host.copy(data.as_mut_ptr(), address as *const u8, bytes) };
        Ok(Ok(data))
    }

    /// The protocol has checked that the ranges do not overlap.
    pub fn copy(&self, to: u64, from: u64, bytes: u64) -> Checked<()> {
        self.check(to, bytes).and(self.check(from, bytes))?;
        if let Some(memory) = self.device.separate_memory() {
            let mut piece = vec![0; PIECE_BYTES];
            return Ok(pieces(bytes).try_for_each(|(offset, length)| {
                memory.read(from + offset, &mut piece[..length])?;
                memory.write(to + offset, &piece[..length])
            }));
        }
        // SAFETY: both ranges lie in allocations, and apart.
        unsafe { self.host.copy(to as *mut u8, from as *const u8, bytes as usize) };
        Ok(Ok(()))
    }

    /// The protocol has checked the pattern.
    pub fn fill(&self, to: u64, bytes: u64, pattern: &[u8]) -> Checked<()> {
        self.check(to, bytes)?;
        if let Some(memory) = self.device.separate_memory() {
            let piece = pattern.repeat(PIECE_BYTES / pattern.len());
            return Ok(pieces(bytes).try_for_each(|(offset, length)| memory.write(to + offset, &piece[..length])));
        }
        // SAFETY: the range lies in an allocation, and is a whole number of patterns.
        unsafe { self.host.fill(to as *mut u8, bytes as usize, pattern) };
        Ok(Ok(()))
    }
}

/// Offsets and lengths.
fn pieces(bytes: u64) -> impl Iterator<Item = (u64, usize)> {
    (0..bytes).step_by(PIECE_BYTES).map(move |offset| (offset, (bytes - offset).min(PIECE_BYTES as u64) as usize))
}
