//! The seam between the runtime and the silicon: what the kernel driver offers. A board and the emulator are its sides.

use crate::error::Error;
use epicl_chip::{DRAM_BASE, DRAM_BYTES, FIRST_CORE_ID, Model};
use epicl_emulator::{Guard, Usage};
use std::time::Duration;

/// Where the cores and the shared DRAM are in the mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub model: Model,
    pub first_core_id: u32,
    pub dram_base: u32,
    pub dram_bytes: u32,
}

impl Geometry {
    pub fn parallella(model: Model) -> Self {
        Self { model, first_core_id: FIRST_CORE_ID, dram_base: DRAM_BASE, dram_bytes: DRAM_BYTES }
    }

    pub fn cores(&self) -> u32 {
        self.model.side() * self.model.side()
    }

    /// The row and the column on the chip.
    pub fn position(&self, core: u32) -> (u32, u32) {
        (core / self.model.side(), core % self.model.side())
    }

    pub fn id_at(&self, (row, column): (u32, u32)) -> u32 {
        self.first_core_id + (row << 6) + column
    }

    pub fn id(&self, core: u32) -> u32 {
        self.id_at(self.position(core))
    }

    /// The global form of an address in a core.
    pub fn address(&self, core: u32, local: u32) -> u32 {
        self.id(core) << 20 | local
    }
}

/// Addresses are the mesh's. A register takes accesses of 4 bytes.
pub trait Chip: Send {
    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Error>;

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Error>;

    /// Stops every core and leaves it waiting for SYNC. DRAM keeps its contents.
    fn reset(&mut self) -> Result<(), Error>;

    /// Fails while the chip is switched off. A command starts with this.
    fn check_power(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Whether the driver is of a kind that may have set the FPGA up to send stray addresses to the host's own memory.
    fn may_misroute(&self) -> bool {
        false
    }

    /// Lets the cores work for a while. The host has been waiting for `waited` so far.
    fn pause(&mut self, waited: Duration) -> Result<(), Error>;

    /// The emulated clock and counters. This and the rest mean nothing to a board.
    fn usage(&self) -> Option<Usage> {
        None
    }

    fn set_guard(&mut self, _core_id: u32, _guard: Guard) {}

    fn read_word(&mut self, address: u32) -> Result<u32, Error> {
        let mut bytes = [0; 4];
        self.read(address, &mut bytes)?;
        Ok(u32::from_le_bytes(bytes))
    }

    fn write_word(&mut self, address: u32, word: u32) -> Result<(), Error> {
        self.write(address, &word.to_le_bytes())
    }
}
