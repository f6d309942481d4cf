//! The buffers in the shared DRAM, each with a copy on the host.
//!
//! Any process may reset the chip and write to its DRAM, so nothing there is trusted after a reset that was not ours.
//! The copy then restores whatever no kernel has changed since it was made.

use crate::chip::Chip;
use crate::dram::{DramMap, Heap};
use crate::error::Error;
use std::collections::BTreeMap;
use std::ops::Range;

/// What the first word of e-hal's area holds while no buffer lies there.
const CANARY: u32 = 0xE91C_CA7A;

/// Where a buffer's contents are.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Both,
    Host,
    Device,
    Nobody,
}

struct Buffer {
    copy: Vec<u8>,
    holder: Holder,
}

pub struct Buffers {
    pub heap: Heap,
    by_address: BTreeMap<u32, Buffer>,
    e_hal: Range<u32>,
    /// What the first word of e-hal's area should hold. e-hal clears the area some time before it resets the chip.
    sentinel: Option<u32>,
}

impl Buffers {
    pub fn new(map: &DramMap) -> Self {
        let heap = Heap::new(map.buffers.clone(), map.e_hal.clone());
        Self { heap, by_address: BTreeMap::new(), e_hal: map.e_hal.clone(), sentinel: None }
    }

    pub fn allocate(&mut self, bytes: u64) -> Option<u32> {
        let address = self.heap.allocate(bytes)?;
        self.by_address.insert(address, Buffer { copy: vec![0; bytes as usize], holder: Holder::Both });
        Some(address)
    }

    pub fn free(&mut self, address: u32) {
        if let Some(buffer) = self.by_address.remove(&address) {
            self.heap.free(address, buffer.copy.len() as u64);
        }
    }

    /// The addresses of the buffer that holds this one.
    pub fn extent(&self, address: u32) -> Option<Range<u32>> {
        let (&start, buffer) = self.by_address.range(..=address).next_back()?;
        Some(start..start + buffer.copy.len() as u32).filter(|extent| extent.contains(&address))
    }

    /// The buffer that holds these bytes, and where they are in its copy.
    fn find(&mut self, address: u32, bytes: usize) -> Result<(&mut Buffer, Range<usize>), Error> {
        let found = self.by_address.range_mut(..=address).next_back().and_then(|(start, buffer)| {
            let offset = (address - start) as usize;
            (offset + bytes <= buffer.copy.len()).then_some((buffer, offset..offset + bytes))
        });
        found.ok_or(Error::NoMemory { address, bytes })
    }

    pub fn distrust_device(&mut self) {
        self.sentinel = None;
        for Buffer { holder, .. } in self.by_address.values_mut() {
            *holder = if matches!(holder, Holder::Both | Holder::Host) { Holder::Host } else { Holder::Nobody };
        }
    }

    /// We have changed these bytes of DRAM, or a kernel may have.
    pub fn note_write(&mut self, bytes: Range<u32>) {
        if bytes.start < self.e_hal.start.saturating_add(4) && self.e_hal.start < bytes.end {
            self.sentinel = None;
        }
    }

    /// Whether someone else has written to e-hal's area since the last call.
    pub fn were_cleared(&mut self, chip: &mut dyn Chip) -> Result<bool, Error> {
        if self.e_hal.is_empty() {
            return Ok(false);
        }
        let found = chip.read_word(self.e_hal.start)?;
        let expected = self.sentinel.replace(found);
        if found != CANARY && self.heap.is_free(self.e_hal.start) {
            chip.write_word(self.e_hal.start, CANARY)?;
            self.sentinel = Some(CANARY);
        }
        Ok(expected.is_some_and(|expected| expected != found))
    }

    pub fn write(&mut self, chip: &mut dyn Chip, address: u32, data: &[u8]) -> Result<(), Error> {
        self.note_write(address..address + data.len() as u32);
        let (buffer, part) = self.find(address, data.len())?;
        if part.len() == buffer.copy.len() {
            buffer.holder = Holder::Both;
        }
        match buffer.holder {
            Holder::Nobody => return Err(Error::Lost),
            Holder::Device => return chip.write(address, data),
            Holder::Both | Holder::Host => buffer.copy[part].copy_from_slice(data),
        }
        if buffer.holder == Holder::Both {
            chip.write(address, data).inspect_err(|_| buffer.holder = Holder::Host)?;
        }
        Ok(())
    }

    /// Gives whether the bytes came from the device. They then count only if it turns out to be undisturbed.
    pub fn read(&mut self, chip: &mut dyn Chip, address: u32, data: &mut [u8]) -> Result<bool, Error> {
        let (buffer, part) = self.find(address, data.len())?;
        match buffer.holder {
            Holder::Nobody => return Err(Error::Lost),
            Holder::Device => chip.read(address, data)?,
            Holder::Both | Holder::Host => data.copy_from_slice(&buffer.copy[part]),
        }
        Ok(buffer.holder == Holder::Device)
    }

    /// Keeps what was read from the device, if it is a whole buffer.
    pub fn keep(&mut self, address: u32, data: &[u8]) {
        if let Some(buffer) = self.by_address.get_mut(&address).filter(|buffer| buffer.copy.len() == data.len()) {
            buffer.copy.copy_from_slice(data);
            buffer.holder = Holder::Both;
        }
    }

    /// Makes the device hold the buffer with this extent.
    pub fn restore(&mut self, chip: &mut dyn Chip, extent: Range<u32>) -> Result<(), Error> {
        let (buffer, _) = self.find(extent.start, 0)?;
        match buffer.holder {
            Holder::Nobody => return Err(Error::Lost),
            Holder::Both | Holder::Device => return Ok(()),
            Holder::Host => chip.write(extent.start, &buffer.copy)?,
        }
        buffer.holder = Holder::Both;
        self.note_write(extent);
        Ok(())
    }

    /// A kernel may have changed the buffer that starts here.
    pub fn outdate_copy(&mut self, start: u32) {
        if let Some(buffer) = self.by_address.get_mut(&start) {
            buffer.holder = Holder::Device;
        }
    }

    pub fn is_exposed(&self, extent: &Range<u32>) -> bool {
        extent.start < self.e_hal.end && self.e_hal.start < extent.end
    }
}
