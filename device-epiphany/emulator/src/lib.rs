//! An instruction-level emulator of the Epiphany chips, as a Parallella's host sees them. It knows nothing of OpenCL.
//!
//! It is stricter than silicon: what the chip would get silently wrong is a [`Fault`], and with a seed it delays writes
//! as far as the memory model allows. Each core has its own clock, and the one that lags furthest runs next.
#![forbid(unsafe_code)]

mod core;
mod decoded;
mod dma;
mod execute;
mod fault;
mod fpu;
mod mesh;
mod step;
mod timing;

pub use crate::core::{Guard, Halt};
pub use fault::{Cause, Fault};

use crate::core::Core;
use decoded::DecodeCache;
use epicl_chip::{DRAM_BYTES, FIRST_CORE_ID, Model, prices, registers};
use mesh::{Place, WeakOrder};

const QUANTUM: u64 = 40_000;
/// A core that has just written to another may be waiting for an answer, and would spin through a long quantum. Its
/// quanta start at this and grow with the time since, and such a write waits until the other cores are this close.
const SHORTEST_QUANTUM: u64 = 64;
/// Short enough for cores to interleave inside a critical section.
const LONGEST_WEAK_QUANTUM: u64 = 3_000;

/// How [`Emulator::run`] left the chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Busy,
    /// Every core is idle or halted, and nothing will happen until the host acts.
    Asleep,
}

/// Where the cycles have gone since the emulator was made.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// The host's clock. Its accesses advance it, and so does [`Emulator::run`].
    pub cycles: u64,
    pub link: u64,
    /// The sum over the cores, without the time in which they waited for the mesh, the link or DMA.
    pub computing: u64,
}

pub struct Emulator {
    model: Model,
    cores: Vec<Core>,
    dram: Vec<u8>,
    decoded: DecodeCache,
    link: timing::Calendar,
    routers: Vec<timing::Router>,
    /// No core is behind this time.
    past: u64,
    usage: Usage,
    weak: Option<WeakOrder>,
    stray_mask: Option<u32>,
    /// The last write to DRAM, if it was of a doubleword, and how many such have gone to that offset in a row.
    repeated: Option<(u32, u32)>,
    host_clock: u64,
    /// The core that runs has executed nothing since it was found to lag furthest.
    turn_is_fresh: bool,
    external_load_stalls: u64,
    /// The cycles that the core that runs has waited in its quantum.
    waited: u64,
}

impl Emulator {
    /// A chip just out of reset. A seed turns on weak ordering, and makes it repeatable.
    pub fn new(model: Model, seed: Option<u64>) -> Self {
        let mut emulator = Self {
            model,
            cores: Vec::new(),
            dram: vec![0; DRAM_BYTES as usize],
            decoded: DecodeCache::new(),
            link: Default::default(),
            routers: Vec::new(),
            past: 0,
            usage: Usage::default(),
            weak: seed.map(WeakOrder::new),
            stray_mask: None,
            repeated: None,
            host_clock: 0,
            turn_is_fresh: false,
            external_load_stalls: 0,
            waited: 0,
        };
        emulator.reset();
        emulator
    }

    /// DRAM keeps its contents.
    pub fn reset(&mut self) {
        let side = self.model.side();
        let ids = (0..side * side).map(|index| FIRST_CORE_ID + index / side * 64 + index % side);
        self.cores = ids.map(|id| Core::new(id, self.host_clock)).collect();
        (self.link, self.repeated) = (Default::default(), None);
        self.routers = vec![Default::default(); self.cores.len()];
        self.weak.iter_mut().for_each(WeakOrder::clear);
    }

    pub fn usage(&self) -> Usage {
        Usage { cycles: self.host_clock, ..self.usage }
    }

    pub fn set_guard(&mut self, core_id: u32, guard: Guard) {
        if let Some(index) = self.index_of(core_id) {
            self.cores[index].guard = guard;
        }
    }

    /// The FPGA is set up to keep the bits of `mask` of an address that is off the chip, and so finds memory for any.
    /// Without this, such an address is a fault.
    pub fn catch_strays(&mut self, mask: u32) {
        self.stray_mask = Some(mask % DRAM_BYTES);
    }

    pub fn halt(&self, core_id: u32) -> Option<Halt> {
        self.cores[self.index_of(core_id)?].halt
    }

    fn index_of(&self, id: u32) -> Option<usize> {
        let (row, column) = ((id >> 6).wrapping_sub(FIRST_CORE_ID >> 6), (id & 63).wrapping_sub(FIRST_CORE_ID & 63));
        let side = self.model.side();
        (row < side && column < side).then(|| (row * side + column) as usize)
    }

    /// The host's view of `length` bytes of SRAM or DRAM, charged at `costs` for a word of each.
    fn host_memory(&mut self, address: u32, length: usize, costs: [u64; 2]) -> Result<&mut [u8], Cause> {
        let (memory, offset, cost) = match self.place(0, address, 1)? {
            Place::Sram(core, offset) if address >> 20 != 0 => {
                (&mut self.cores[core].sram[..registers::SRAM_BYTES as usize], offset, costs[0])
            }
            Place::Dram(offset) => (&mut self.dram[..], offset, costs[1]),
            _ => return Err(Cause::WildAddress(address)),
        };
        self.host_clock += cost * length.div_ceil(4) as u64;
        memory[offset as usize..].get_mut(..length).ok_or(Cause::WildAddress(address))
    }

    /// The host reads memory, or one register.
    pub fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Cause> {
        if let (Ok(Place::Register(core, offset)), 4) = (self.place(0, address, 4), bytes.len()) {
            self.host_clock += prices::HOST_SRAM_READ;
            bytes.copy_from_slice(&self.cores[core].read_register(offset).to_le_bytes());
            return Ok(());
        }
        bytes.copy_from_slice(self.host_memory(
            address,
            bytes.len(),
            [prices::HOST_SRAM_READ, prices::HOST_DRAM_READ],
        )?);
        Ok(())
    }

    /// The host writes memory, or one register.
    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Cause> {
        if let (Ok(Place::Register(core, offset)), Ok(word)) = (self.place(0, address, 4), bytes.try_into()) {
            self.host_clock += prices::HOST_SRAM_WRITE;
            self.cores[core].stall_until(self.host_clock);
            return self.write_register(core, offset, u32::from_le_bytes(word));
        }
        self.host_memory(address, bytes.len(), [prices::HOST_SRAM_WRITE, prices::HOST_DRAM_WRITE])?
            .copy_from_slice(bytes);
        Ok(())
    }

    /// Lets about `cycles` pass, or fewer if the chip falls asleep. After a fault, reset it.
    pub fn run(&mut self, cycles: u64) -> Result<Activity, Fault> {
        let deadline = self.host_clock.saturating_add(cycles);
        loop {
            let wake = |core: &Core| {
                if core.is_running() || core.deliverable_interrupt() != 0 { core.clock() } else { core.next_event() }
            };
            let (now, index) = self.cores.iter().map(wake).zip(0..).min().unwrap_or((u64::MAX, 0));
            if now == u64::MAX {
                let last = self.cores.iter().map(Core::clock).chain(self.weak.as_ref().and_then(WeakOrder::next_due));
                self.host_clock = last.fold(self.host_clock, u64::max);
                self.deliver_due(u64::MAX);
                return Ok(Activity::Asleep);
            }
            self.deliver_due(now.min(deadline));
            if now >= deadline {
                self.host_clock = deadline;
                return Ok(Activity::Busy);
            }
            self.past = now;
            let quiet = self.cores[index].wrote_to_core.map_or(QUANTUM, |then| now.saturating_sub(then) / 16);
            let even = quiet.clamp(SHORTEST_QUANTUM, QUANTUM);
            let quantum = self.weak.as_mut().map_or(even, |weak| weak.random.u64(1..LONGEST_WEAK_QUANTUM));
            self.waited = 0;
            let result = self.run_quantum(index, now, now + quantum);
            self.usage.computing += (self.cores[index].clock() - now).saturating_sub(self.waited);
            result.map_err(|cause| {
                let core = &self.cores[index];
                self.host_clock = self.host_clock.max(core.clock());
                Fault { core_id: core.id, pc: core.pc, cause }
            })?;
        }
    }
}
