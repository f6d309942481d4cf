//! The cycle model's constants, and the one eLink that all cores share. Every figure is an estimate.
//!
//! Pipeline and mesh latencies are the architecture reference's. The others are fitted to the transfer speeds that
//! the Epiphany BSP's manual publishes for a Parallella, which the tests hold the model to.

use std::collections::VecDeque;

pub const CLOCK_HZ: u64 = 600_000_000;

pub(crate) const TAKEN_BRANCH: u64 = 3;
pub(crate) const FPU_LATENCY: u64 = 5;
pub(crate) const LOAD_LATENCY: u64 = 2;
pub(crate) const NARROW_LOAD_STALL: u64 = 2;

/// A load from a core's SRAM through the mesh, and what each hop adds there and back.
pub(crate) const MESH_LOAD: u64 = 14;
pub(crate) const MESH_HOP: u64 = 3;
pub(crate) const MESH_STORE: u64 = 2;
/// A load from DRAM over a free link.
pub(crate) const DRAM_LOAD: u64 = 540;
/// How far a core's stores may run ahead of the link.
pub(crate) const STORE_QUEUE: u64 = 128;

/// The link's time for one transaction of up to 8 bytes.
pub(crate) const LINK_READ: u64 = 29;
pub(crate) const LINK_WRITE: u64 = 16;

/// In quarter cycles for each DMA element. Consecutive doublewords cross the link as a burst.
pub(crate) const DMA_LINK_BURST: u64 = 37;
pub(crate) const DMA_MESH_READ: u64 = 38;
pub(crate) const DMA_MESH_WRITE: u64 = 9;
pub(crate) const DMA_START: u64 = 16;

/// The host's time for a word.
pub(crate) const HOST_SRAM_WRITE: u64 = 157;
pub(crate) const HOST_SRAM_READ: u64 = 128;
pub(crate) const HOST_DRAM_WRITE: u64 = 23;
pub(crate) const HOST_DRAM_READ: u64 = 17;

const SLOT: u64 = 512;

/// Cores run one after another for long quanta, so requests come out of order. The link therefore keeps a calendar
/// of short slots, each with the cycles booked in it, and a request takes what is free from its own time on.
#[derive(Default)]
pub(crate) struct Link {
    first_slot: u64,
    slots: VecDeque<Slot>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    booked: u32,
    /// This many slots from here on are known to be full.
    full_run: u32,
}

impl Link {
    /// Books `cycles` from `now` on, and returns when the last of them ends.
    pub fn book(&mut self, now: u64, cycles: u64) -> u64 {
        let start = (now / SLOT).saturating_sub(self.first_slot) as usize;
        let (mut index, mut left) = (start, cycles);
        loop {
            if index >= self.slots.len() {
                self.slots.resize(index + 1, Slot::default());
            }
            let slot = &mut self.slots[index];
            let taken = left.min(SLOT - u64::from(slot.booked));
            slot.booked += taken as u32;
            left -= taken;
            if left == 0 {
                let end = (self.first_slot + index as u64) * SLOT + u64::from(slot.booked);
                if index > start {
                    self.slots[start].full_run = (index - start) as u32;
                }
                return end.max(now + cycles);
            }
            index += slot.full_run.max(1) as usize;
        }
    }

    /// Drops the slots that no core can ask for any more.
    pub fn forget_before(&mut self, time: u64) {
        let past = (time / SLOT).saturating_sub(self.first_slot);
        self.slots.drain(..past.min(self.slots.len() as u64) as usize);
        self.first_slot += past;
    }
}
