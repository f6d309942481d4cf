//! The mesh: where an address leads, how long an access takes, and in which order posted writes land.
//!
//! A read is ordered before all that follows it, and a core's writes to one node stay in order. Nothing else holds: a
//! read may pass a write, even to the same address. DRAM counts as one node, since one route leads to all of it.

use crate::{Cause, Emulator};
use epicl_chip::registers::{self as reg, SRAM_BYTES, interrupt};
use epicl_chip::{DRAM_BASE, DRAM_BYTES, prices};
use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    /// A core's index, and an offset.
    Sram(usize, u32),
    Register(usize, u32),
    Dram(u32),
}

impl Place {
    /// The core, or `None` for DRAM.
    pub fn node(self) -> Option<usize> {
        match self {
            Self::Sram(core, _) | Self::Register(core, _) => Some(core),
            Self::Dram(_) => None,
        }
    }
}

struct Write {
    due: u64,
    place: Place,
    size: u32,
    value: u64,
}

/// The writes on their way from one node to another, oldest first.
struct Route {
    from: Option<usize>,
    to: Option<usize>,
    /// They answer a DMA's read requests.
    replies: bool,
    writes: VecDeque<Write>,
}

pub(crate) struct WeakOrder {
    pub random: fastrand::Rng,
    routes: Vec<Route>,
}

impl WeakOrder {
    pub fn new(seed: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), routes: Vec::new() }
    }

    pub fn clear(&mut self) {
        self.routes.clear();
    }

    pub fn next_due(&self) -> Option<u64> {
        self.routes.iter().filter_map(|route| route.writes.front()).map(|write| write.due).min()
    }

    fn post(&mut self, from: Option<usize>, replies: bool, mut write: Write) {
        // Mostly short delays, so that both outcomes of a race occur, and some that outlast several DRAM loads.
        let longest = 1 << self.random.u32(4..13);
        write.due += self.random.u64(..longest);
        let to = write.place.node();
        match self.routes.iter_mut().find(|route| (route.from, route.to, route.replies) == (from, to, replies)) {
            Some(route) => route.writes.push_back(write),
            None => self.routes.push(Route { from, to, replies, writes: [write].into() }),
        }
    }
}

impl Emulator {
    #[inline]
    pub(crate) fn place(&self, from: usize, address: u32, size: u32) -> Result<Place, Cause> {
        if address & (size - 1) != 0 {
            return Err(Cause::Misaligned { address, bytes: size });
        }
        let in_dram = address.wrapping_sub(DRAM_BASE);
        if (in_dram as usize) < self.dram.len() {
            return Ok(Place::Dram(in_dram));
        }
        let core = if address >> 20 == 0 { Some(from) } else { self.index_of(address >> 20) };
        match (core, address & 0xF_FFFF) {
            (Some(core), offset @ ..SRAM_BYTES) => Ok(Place::Sram(core, offset)),
            (Some(core), offset) if size == 4 && offset.wrapping_sub(reg::BASE) < reg::END => {
                Ok(Place::Register(core, offset - reg::BASE))
            }
            (None, _) => self.stray_mask.map(|mask| Place::Dram(address & mask)).ok_or(Cause::WildAddress(address)),
            _ => Err(Cause::WildAddress(address)),
        }
    }

    /// What memory holds now. Registers read as 0.
    #[inline]
    pub(crate) fn peek(&self, place: Place, size: u32) -> u64 {
        let bytes = match place {
            Place::Sram(core, offset) => &self.cores[core].sram[offset as usize..],
            Place::Dram(offset) => &self.dram[offset as usize..],
            Place::Register(..) => return 0,
        };
        match (size, bytes) {
            (8, &[a, b, c, d, e, f, g, h, ..]) => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            (4, &[a, b, c, d, ..]) => u32::from_le_bytes([a, b, c, d]).into(),
            (2, &[a, b, ..]) => u16::from_le_bytes([a, b]).into(),
            _ => bytes[0].into(),
        }
    }

    /// A write arrives.
    #[inline]
    pub(crate) fn poke(&mut self, place: Place, size: u32, value: u64) -> Result<(), Cause> {
        let bytes = match place {
            Place::Sram(core, offset) if self.cores[core][reg::MEMPROTECT] >> (offset / 4096) & 1 != 0 => {
                self.cores[core][reg::ILAT] |= interrupt::MEMORY_FAULT;
                return Ok(());
            }
            Place::Sram(core, offset) => &mut self.cores[core].sram[offset as usize..],
            Place::Dram(offset) => &mut self.dram[offset as usize..],
            Place::Register(core, offset) => return self.write_register(core, offset, value as u32),
        };
        match size {
            8 => bytes[..8].copy_from_slice(&value.to_le_bytes()),
            4 => bytes[..4].copy_from_slice(&(value as u32).to_le_bytes()),
            2 => bytes[..2].copy_from_slice(&(value as u16).to_le_bytes()),
            _ => bytes[0] = value as u8,
        }
        Ok(())
    }

    pub(crate) fn hops(&self, a: usize, b: usize) -> u64 {
        let (a, b) = (self.cores[a].id, self.cores[b].id);
        ((a >> 6).abs_diff(b >> 6) + (a & 63).abs_diff(b & 63)).into()
    }

    /// When a single transaction has crossed the link. Cores take turns there, so it waits for one of each at most.
    #[inline]
    fn cross_link(&mut self, now: u64, cycles: u64) -> u64 {
        self.book_link(now, cycles).min(now + prices::LINK_READ * self.cores.len() as u64)
    }

    /// When its reply is there.
    #[inline]
    pub(crate) fn load_from_dram(&mut self, now: u64) -> u64 {
        self.cross_link(now, prices::LINK_READ) + prices::DRAM_LOAD - prices::LINK_READ
    }

    /// How long a single access to a core's SRAM is held up. Routers serve in turn, so by one of each core at most.
    fn delay_in_mesh(&mut self, index: usize, place: Place, reads: bool) -> u64 {
        let (Place::Sram(owner, offset), now) = (place, self.cores[index].clock()) else { return 0 };
        let own = if reads && owner != index { prices::MESH_READ_SLOT } else { prices::MESH_WRITE_SLOT };
        (self.book_mesh(now, index, (owner, offset), reads, 1) - now - own).min(own * self.cores.len() as u64)
    }

    #[inline]
    pub(crate) fn wait_until(&mut self, index: usize, time: u64) {
        self.waited += time.saturating_sub(self.cores[index].clock());
        self.cores[index].stall_until(time);
    }

    #[inline]
    pub(crate) fn load(&mut self, index: usize, address: u32, place: Place, size: u32) -> u64 {
        let now = self.cores[index].clock();
        let value = match place {
            Place::Register(core, offset) => self.read_register(core, offset).into(),
            _ if self.weak.is_none() => self.peek(place, size),
            _ => {
                // Replies keep their order, so those that an earlier DMA asked of this node come first.
                let is_ahead = |route: &Route| route.replies && (route.from, route.to) == (place.node(), Some(index));
                self.deliver(|route| if is_ahead(route) { u64::MAX } else { now });
                self.peek(place, size)
            }
        };
        let done = match place.node() {
            _ if address >> 20 == 0 => now,
            Some(owner) => {
                now + prices::MESH_LOAD
                    + prices::MESH_HOP * self.hops(index, owner)
                    + self.delay_in_mesh(index, place, true)
            }
            None => self.load_from_dram(now),
        };
        self.wait_until(index, done);
        value
    }

    #[inline]
    pub(crate) fn store(
        &mut self,
        index: usize,
        address: u32,
        place: Place,
        size: u32,
        value: u64,
    ) -> Result<(), Cause> {
        if address >> 20 == 0 {
            return self.poke(place, size, value);
        }
        let now = self.cores[index].clock();
        let free = match place {
            Place::Dram(_) => self.cross_link(now, prices::LINK_WRITE).saturating_sub(prices::STORE_QUEUE),
            _ => now + prices::MESH_STORE - 1 + self.delay_in_mesh(index, place, false),
        };
        self.wait_until(index, free);
        self.send(Some(index), false, now, place, size, value)
    }

    /// Where a write to DRAM lands. The chip sends doublewords for one address as a burst, and the FPGA takes a burst
    /// for ascending addresses. On a board that shows from the third on.
    fn landing(&mut self, offset: u32, size: u32) -> u32 {
        let before = self.repeated.filter(|&(last, _)| last == offset && size == 8).map_or(0, |(_, count)| count);
        self.repeated = (size == 8).then_some((offset, before % (DRAM_BYTES / 8) + 1));
        (offset + 8 * before.saturating_sub(1)) % DRAM_BYTES
    }

    /// Posts a write, or a reply to a DMA's read request.
    #[inline]
    pub(crate) fn send(
        &mut self,
        from: Option<usize>,
        is_reply: bool,
        now: u64,
        place: Place,
        size: u32,
        value: u64,
    ) -> Result<(), Cause> {
        let place = if let Place::Dram(offset) = place { Place::Dram(self.landing(offset, size)) } else { place };
        match (&mut self.weak, place) {
            (_, Place::Register(core, _)) => {
                // It may wake the core, which then has to see what was written before.
                self.deliver(|route| if (route.from, route.to) == (from, Some(core)) { u64::MAX } else { 0 });
                self.cores[core].stall_until(now);
            }
            (Some(weak), _) => {
                weak.post(from, is_reply, Write { due: now, place, size, value });
                return Ok(());
            }
            (None, _) => {}
        }
        self.poke(place, size, value)
    }

    pub(crate) fn deliver_due(&mut self, now: u64) {
        self.deliver(|_| now);
    }

    /// Lands each route's writes as far as they are due by its deadline.
    fn deliver(&mut self, deadline: impl Fn(&Route) -> u64) {
        let Some(weak) = &mut self.weak else { return };
        let mut routes = std::mem::take(&mut weak.routes);
        routes.retain_mut(|route| {
            let deadline = deadline(route);
            while let Some(write) = route.writes.pop_front_if(|write| write.due <= deadline) {
                // Only a write to a register can fail, and those are never queued.
                _ = self.poke(write.place, write.size, write.value);
            }
            !route.writes.is_empty()
        });
        if let Some(weak) = &mut self.weak {
            weak.routes = routes;
        }
    }
}
