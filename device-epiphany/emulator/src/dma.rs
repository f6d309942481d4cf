//! The two DMA channels of a core. A transfer moves its data when it ends, so a program that does not wait fails.

use crate::mesh::Place;
use crate::{Cause, Emulator};
use epicl_chip::prices;
use epicl_chip::registers::{self as reg, SRAM_BYTES, interrupt};

const ENABLE: u32 = 1;
const MASTER: u32 = 1 << 1;
const CHAIN: u32 = 1 << 2;
const STARTUP: u32 = 1 << 3;
const INTERRUPT: u32 = 1 << 4;
const MESSAGE: u32 = 1 << 10;
const ACTIVE: u32 = 5;

/// Offsets from a channel's CONFIG register.
const STRIDE: u32 = 4;
const COUNT: u32 = 8;
const SOURCE: u32 = 12;
const DESTINATION: u32 = 16;
const STATUS: u32 = 28;

/// Two reads of a busy channel's status this close together are a polling loop.
const POLL_CYCLES: u64 = 24;

pub(crate) struct Channel {
    /// When the transfer under way ends, or never.
    pub end: u64,
    outer_strides: u32,
    last_poll: u64,
    /// The core does nothing but wait for it.
    is_awaited: bool,
}

impl Default for Channel {
    fn default() -> Self {
        Self { end: u64::MAX, outer_strides: 0, last_poll: 0, is_awaited: false }
    }
}

fn registers(channel: usize) -> u32 {
    [reg::DMA0CONFIG, reg::DMA1CONFIG][channel]
}

fn element_bytes(config: u32) -> u32 {
    1 << (config >> 5 & 3)
}

impl Emulator {
    pub(crate) fn read_register(&mut self, index: usize, offset: u32) -> u32 {
        let core = &mut self.cores[index];
        if let Some(channel) = [reg::DMA0STATUS, reg::DMA1STATUS].iter().position(|&status| status == offset) {
            let now = core.clock();
            let last_poll = std::mem::replace(&mut core.dma[channel].last_poll, now);
            if core.dma[channel].end != u64::MAX && now - last_poll <= POLL_CYCLES {
                core.dma[channel].is_awaited = true;
                let next = core.next_event();
                self.wait_until(index, next);
            }
        }
        self.cores[index].read_register(offset)
    }

    pub(crate) fn write_register(&mut self, index: usize, offset: u32, value: u32) -> Result<(), Cause> {
        let control_mode = value >> reg::config::CONTROL_MODE_SHIFT & 15;
        if offset == reg::CONFIG && control_mode != 0 {
            return Err(Cause::ControlMode(control_mode));
        }
        let core = &mut self.cores[index];
        core.write_register(offset, value);
        let Some(channel) = (0..2).find(|&channel| registers(channel) == offset) else { return Ok(()) };
        if value & (ENABLE | STARTUP) == 0 {
            core.dma[channel] = Channel::default();
            core[offset + STATUS] &= !15;
            return Ok(());
        }
        if core.dma[channel].end != u64::MAX {
            return Err(Cause::Dma("started on a channel that is busy"));
        }
        core.dma[channel].outer_strides = core[offset + STRIDE];
        core.dma[channel].is_awaited = false;
        let now = core.clock();
        self.start_dma(index, channel, (value & STARTUP != 0).then_some(value >> 16), now)
    }

    fn start_dma(&mut self, index: usize, channel: usize, descriptor: Option<u32>, now: u64) -> Result<(), Cause> {
        let base = registers(channel);
        if let Some(address) = descriptor {
            if address % 8 != 0 || address + 24 > SRAM_BYTES {
                return Err(Cause::Dma("descriptor is misaligned or outside SRAM"));
            }
            let words = [0, 4, 8, 12, 16, 20].map(|offset| self.peek(Place::Sram(index, address + offset), 4) as u32);
            let core = &mut self.cores[index];
            for (offset, word) in [(0, 0), (STRIDE, 1), (COUNT, 2), (SOURCE, 4), (DESTINATION, 5)] {
                core[base + offset] = words[word];
            }
            core.dma[channel].outer_strides = words[3];
        }
        let core = &self.cores[index];
        let (config, counts, strides) = (core[base], core[base + COUNT], core[base + STRIDE]);
        if config & ENABLE == 0 {
            return Ok(());
        }
        if config & MASTER == 0 {
            return Err(Cause::Dma("in slave mode, which the emulator lacks"));
        }
        let count = u64::from(counts >> 16) * u64::from(counts & 0xFFFF);
        if count == 0 {
            return Err(Cause::Dma("with a count of 0"));
        }
        let size = element_bytes(config);
        let (source, destination) =
            (self.place(index, core[base + SOURCE], size)?, self.place(index, core[base + DESTINATION], size)?);
        let (from, to) = (source.node(), destination.node());
        let start = now + prices::DMA_START;
        let read = if from.is_none() { 4 * prices::LINK_READ } else { 0 };
        let write = match to {
            None if size == 8 && strides >> 16 == 8 => prices::DMA_LINK_BURST,
            None => 4 * prices::LINK_WRITE,
            Some(_) => 0,
        };
        let mut end = match from {
            _ if read + write != 0 => self.book_link(start, count * (read + write) / 4),
            Some(owner) if owner != index => start + count * prices::DMA_MESH_READ / 4,
            _ => start + count * prices::DMA_MESH_WRITE / 4,
        };
        for (place, reads) in [(source, true), (destination, false)] {
            if let Place::Sram(owner, offset) = place {
                end = end.max(self.book_mesh(start, index, (owner, offset), reads, count));
            }
        }
        let last_reply = if config & MESSAGE != 0 && from.is_none() { prices::DRAM_LOAD } else { 0 };
        let core = &mut self.cores[index];
        core.dma[channel].end = end + last_reply;
        core[base + STATUS] = descriptor.unwrap_or(0) << 16 | ACTIVE;
        Ok(())
    }

    /// Completes the transfers whose time has come.
    pub(crate) fn finish_dma(&mut self, index: usize) -> Result<(), Cause> {
        for channel in 0..2 {
            while self.cores[index].dma[channel].end <= self.cores[index].clock() {
                let end = std::mem::replace(&mut self.cores[index].dma[channel].end, u64::MAX);
                let core = &mut self.cores[index];
                let (counts, is_fetch) =
                    (core[registers(channel) + COUNT], core[registers(channel) + SOURCE] >> 20 != 0);
                // What comes in from the mesh has the bank before the core, which at worst wants it each time.
                if is_fetch && !core.dma[channel].is_awaited && core.is_running() {
                    core.stall_until(core.clock() + u64::from(counts >> 16) * u64::from(counts & 0xFFFF));
                }
                self.move_elements(index, channel, end)?;
                let core = &mut self.cores[index];
                let config = core[registers(channel)];
                core[registers(channel) + STATUS] &= !15;
                if config & INTERRUPT != 0 {
                    core[reg::ILAT] |= interrupt::DMA0 << channel;
                }
                if config & CHAIN != 0 {
                    self.start_dma(index, channel, Some(config >> 16), end)?;
                }
            }
        }
        Ok(())
    }

    fn move_elements(&mut self, index: usize, channel: usize, now: u64) -> Result<(), Cause> {
        self.deliver_due(now);
        let (core, base) = (&self.cores[index], registers(channel));
        let (config, counts) = (core[base], core[base + COUNT]);
        let (inner_strides, outer_strides) = (core[base + STRIDE], core.dma[channel].outer_strides);
        let (mut source, mut destination) = (core[base + SOURCE], core[base + DESTINATION]);
        let size = element_bytes(config);
        let mut last = None;
        for _ in 0..counts >> 16 {
            for left in (0..counts & 0xFFFF).rev() {
                let (from, to) = (self.place(index, source, size)?, self.place(index, destination, size)?);
                let value = self.peek(from, size);
                let is_read = from.node() != Some(index);
                if to.node() == Some(index) && (!is_read || config & MESSAGE != 0) {
                    self.poke(to, size, value)?;
                } else if is_read && to.node() == Some(index) {
                    self.send(from.node(), true, now, to, size, value)?;
                } else {
                    self.send(Some(index), false, now, to, size, value)?;
                }
                let strides = if left == 0 { outer_strides } else { inner_strides };
                source = source.wrapping_add_signed((strides as i16).into());
                destination = destination.wrapping_add_signed(strides as i32 >> 16);
                last = to.node();
            }
        }
        if let Some(receiver) = last.filter(|&receiver| receiver != index && config & MESSAGE != 0) {
            self.send(Some(index), false, now, Place::Register(receiver, reg::ILATST), 4, interrupt::MESSAGE.into())?;
        }
        let core = &mut self.cores[index];
        (core[base + SOURCE], core[base + DESTINATION], core[base + COUNT]) = (source, destination, 0);
        Ok(())
    }
}
