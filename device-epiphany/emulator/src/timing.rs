//! The one eLink that all cores share.

use std::collections::VecDeque;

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
