//! What cores have to share: the one eLink, the links of the mesh, and the banks of SRAM.

use crate::Emulator;
use epicl_chip::prices;
use epicl_chip::registers::{BANK_BYTES, SRAM_BYTES};
use std::collections::VecDeque;

const SLOT: u64 = 512;

/// Cores run one after another for long quanta, so requests come out of order. Whatever is shared therefore keeps a calendar
/// of short slots, each with the cycles booked in it, and a request takes what is free from its own time on.
#[derive(Clone, Default)]
pub(crate) struct Calendar {
    first_slot: u64,
    slots: VecDeque<Slot>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    booked: u32,
    /// This many slots from here on are known to be full.
    full_run: u32,
}

impl Calendar {
    /// Books `cycles` from `now` on, and returns when the last of them ends. No core is behind `past`.
    fn book(&mut self, past: u64, now: u64, cycles: u64) -> u64 {
        if past / SLOT > self.first_slot {
            self.forget_before(past);
        }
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
    fn forget_before(&mut self, time: u64) {
        let past = (time / SLOT).saturating_sub(self.first_slot);
        self.slots.drain(..past.min(self.slots.len() as u64) as usize);
        self.first_slot += past;
    }
}

/// What leads out of a core's router and into its SRAM.
#[derive(Clone, Default)]
pub(crate) struct Router {
    /// For writes and replies, and for requests to read, each towards the four sides.
    links: [[Calendar; 4]; 2],
    banks: [Calendar; (SRAM_BYTES / BANK_BYTES) as usize],
}

impl Emulator {
    /// When the eLink has worked for so many cycles from `now` on.
    pub(crate) fn book_link(&mut self, now: u64, cycles: u64) -> u64 {
        self.usage.link += cycles;
        self.link.book(self.past, now, cycles)
    }

    /// Along the row first, then the column.
    fn book_route(&mut self, now: u64, mut at: usize, to: usize, is_request: bool, count: u64) -> u64 {
        let cycles = count * if is_request { prices::MESH_READ_SLOT } else { prices::MESH_WRITE_SLOT };
        let (side, mut end) = (self.model.side() as usize, now);
        while at != to {
            let (direction, next) = match () {
                _ if at % side < to % side => (0, at + 1),
                _ if at % side > to % side => (1, at - 1),
                _ if at < to => (2, at + side),
                _ => (3, at - side),
            };
            end = end.max(self.routers[at].links[usize::from(is_request)][direction].book(self.past, now, cycles));
            at = next;
        }
        end
    }

    /// When `count` accesses of one core to an offset in another's SRAM have had their turns on the way and at the bank.
    pub(crate) fn book_mesh(
        &mut self,
        now: u64,
        from: usize,
        (owner, offset): (usize, u32),
        reads: bool,
        count: u64,
    ) -> u64 {
        let there = self.book_route(now, from, owner, reads, count);
        let back = if reads { self.book_route(now, owner, from, false, count) } else { now };
        there.max(back).max(self.routers[owner].banks[(offset / BANK_BYTES) as usize].book(self.past, now, count))
    }
}
