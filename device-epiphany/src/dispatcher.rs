//! The host's half of the dispatcher that stays on the cores: starting it, giving it a launch, and waiting.
//!
//! A launch is one descriptor in DRAM and one interrupt for each core that takes part. The cores fetch the rest by
//! DMA, which is many times faster than the host can write their SRAM.

use crate::chip::{Chip, Geometry};
use crate::dram::DramMap;
use crate::error::Error;
use crate::loader::{self, Layout, Place, Relocatable};
use epicl_chip::registers::{self, DEBUGCMD, ILATST, IMASK, SRAM_BYTES, interrupt, status};
use epicl_chip::{DRAM_BASE, Exception, Model, encode};
use epicl_emulator::Guard;
use epicl_lower_epiphany::protocol as p;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// More lots even out the cores' loads, and each costs a visit to the shared counter.
const LOTS_PER_CORE: u32 = 8;
/// What a healthy chip does in microseconds.
const ANSWER_TIME: Duration = Duration::from_secs(2);
/// What the first core's IMASK is from our own reset until the dispatcher starts.
const FRESH_MASK: u32 = p::MASKED_INTERRUPTS & !interrupt::SYNC;

pub struct Job<'a> {
    pub object: &'a Relocatable,
    pub layout: &'a Layout,
    pub workspace: u32,
    /// The header and the arguments.
    pub block: &'a [u8],
    pub groups: u32,
    /// At most `groups`.
    pub cores: u32,
}

/// The code that the workspace holds.
struct Loaded {
    object: u64,
    sections: Vec<Place>,
    workspace: u32,
    entry: u32,
    number: u32,
}

pub struct Dispatcher {
    pub chip: Box<dyn Chip>,
    geometry: Geometry,
    map: DramMap,
    watchdog: Option<Duration>,
    /// The dispatcher that the cores are known to be running.
    resident: Option<Vec<u8>>,
    loaded: Option<Loaded>,
    /// What lies in the place of `printf`'s buffer.
    script: Option<Arc<[u8]>>,
    sequence: u32,
    heartbeat: u32,
    /// No core has been started since the last reset.
    is_fresh: bool,
}

fn put_words(bytes: &mut [u8], words: impl IntoIterator<Item = (u32, u32)>) {
    for (offset, word) in words {
        bytes[offset as usize..][..4].copy_from_slice(&word.to_le_bytes());
    }
}

impl Dispatcher {
    /// Resets the chip, where a process that was killed may have left cores at work.
    pub fn new(chip: Box<dyn Chip>, geometry: Geometry, watchdog: Option<Duration>) -> Result<Self, Error> {
        let (map, resident, loaded) = (DramMap::of(&geometry), None, None);
        let mut new = Self {
            chip,
            geometry,
            map,
            watchdog,
            resident,
            loaded,
            script: None,
            sequence: 0,
            heartbeat: 0,
            is_fresh: false,
        };
        new.reset()?;
        if new.chip.may_misroute() && geometry.dram_base == DRAM_BASE {
            new.check_routing()?;
        }
        Ok(new)
    }

    /// Leaves a mark on the chip that anyone else's reset wipes out.
    pub fn reset(&mut self) -> Result<(), Error> {
        (self.resident, self.loaded, self.script, self.is_fresh) = (None, None, None, false);
        self.chip.reset()?;
        self.confirm(self.geometry.address(0, registers::BASE + IMASK), FRESH_MASK)?;
        self.is_fresh = true;
        Ok(())
    }

    /// A reset clears IMASK, and the eSDK's start-up code then masks all but SYNC.
    pub fn was_reset(&mut self) -> Result<bool, Error> {
        let mask = self.chip.read_word(self.geometry.address(0, registers::BASE + IMASK))? & interrupt::ALL;
        Ok(mask & interrupt::WAND == 0 || mask == interrupt::ALL & !interrupt::SYNC)
    }

    /// The FPGA should fold every stray address into the shared DRAM. The image 2016.11 sends them to the host's own
    /// memory, so a core reads one, as the vendor's test of that fault does.
    fn check_routing(&mut self) -> Result<(), Error> {
        const STRAY: u32 = 0x7E0F_0000;
        const ANSWER: u32 = 0x100;
        const PATTERN: u32 = 0x5EA1_ED01;
        let answer = self.geometry.address(0, ANSWER);
        let program =
            [encode::set(0, STRAY), encode::set(1, ANSWER), [encode::load_word(0, 0), encode::store_word(0, 1)]];
        let program: Vec<_> = program.concat().into_iter().chain([encode::HALT]).flat_map(u32::to_le_bytes).collect();
        self.confirm(DRAM_BASE + STRAY % (1 << 20), PATTERN)?;
        self.chip.write(self.geometry.address(0, 0), &program)?;
        self.confirm(answer, !PATTERN)?;
        self.interrupt(1, interrupt::SYNC)?;
        let (start, mut found) = (Instant::now(), !PATTERN);
        while found == !PATTERN && start.elapsed() < ANSWER_TIME {
            self.chip.pause(start.elapsed())?;
            found = self.chip.read_word(answer)?;
        }
        self.reset()?;
        match found {
            PATTERN => Ok(()),
            _ if found == !PATTERN => Err(Error::NoAnswer),
            _ => Err(Error::Misrouted),
        }
    }

    /// Makes sure that the cores run this object's dispatcher.
    pub fn prepare(&mut self, object: &Relocatable) -> Result<(), Error> {
        // Half the sequence numbers are used up after hours of tiny launches, and none may come twice.
        if self.resident.as_ref() != Some(&object.resident) || self.sequence > u32::MAX / 2 {
            self.boot(&object.resident)?;
            self.resident = Some(object.resident.clone());
        }
        Ok(())
    }

    /// Later e-loaders also reset each core by a program, since they may find it running. Here the whole chip is reset.
    fn boot(&mut self, resident: &[u8]) -> Result<(), Error> {
        let geometry = self.geometry;
        if !self.is_fresh {
            self.reset()?;
        }
        (self.is_fresh, self.sequence) = (false, 1);
        self.chip.write(self.map.reports, &vec![0; (geometry.cores() * p::REPORT_BYTES) as usize])?;
        for core in 0..geometry.cores() {
            let mut code = resident.to_vec();
            put_words(&mut code, (p::GROUP_CONFIG..).step_by(4).zip(self.sdk_configuration(core)));
            self.chip.write(geometry.address(core, 0), &code)?;
            let mut state = [0; (SRAM_BYTES - p::STATE) as usize];
            let words = [
                (p::CORE_INDEX, core),
                (p::FIRST_CORE, geometry.address(0, 0)),
                (p::SHARED_DESCRIPTOR, self.map.descriptor),
                (p::REPORT, self.report(core)),
                (p::DESCRIPTOR + p::SEQUENCE, self.sequence),
                // RECENT_STORES starts out full of epoch 0.
                (p::EPOCH, 1),
            ];
            put_words(&mut state, words.map(|(address, word)| (address - p::STATE, word)));
            self.chip.write(geometry.address(core, p::STATE), &state)?;
        }
        self.interrupt(geometry.cores(), interrupt::SYNC)?;
        self.wait(geometry.cores(), Some(ANSWER_TIME), Error::NoAnswer)
    }

    /// What the eSDK's loader gives each core: `e_group_config`, then `e_emem_config`.
    fn sdk_configuration(&self, core: u32) -> [u32; 12] {
        let Geometry { model, first_core_id: first, dram_base, .. } = self.geometry;
        let ((row, column), side) = (self.geometry.position(core), model.side());
        [
            3,
            (model == Model::E64).into(),
            first,
            first >> 6,
            first & 63,
            side,
            side,
            row,
            column,
            0xDEAD_BEEF,
            5,
            dram_base,
        ]
    }

    fn report(&self, core: u32) -> u32 {
        self.map.reports + core * p::REPORT_BYTES
    }

    /// Writes to one core keep their order, so it sees all that the host wrote there before.
    fn interrupt(&mut self, cores: u32, bit: u32) -> Result<(), Error> {
        (0..cores).try_for_each(|core| self.chip.write_word(self.geometry.address(core, registers::BASE + ILATST), bit))
    }

    /// After a failure the chip is reset, so that no core goes on writing to buffers.
    pub fn run(&mut self, job: &Job) -> Result<(), Error> {
        self.prepare(job.object)?;
        self.launch(job).map_err(|error| match (error, self.reset()) {
            (error, Ok(())) | (error @ Error::Overheated, _) => error,
            (error, Err(second)) => Error::Both([error, second].into()),
        })
    }

    /// The workspace of the last launch has gone back to the heap.
    pub fn forget_code(&mut self) {
        self.loaded = None;
    }

    pub fn forget_script(&mut self) {
        self.script = None;
    }

    pub fn load_script(&mut self, script: &Arc<[u8]>) -> Result<(), Error> {
        if !self.script.take().is_some_and(|loaded| Arc::ptr_eq(&loaded, script)) {
            self.chip.write(self.map.printf, script)?;
        }
        self.script = Some(script.clone());
        Ok(())
    }

    /// Gives the entry's address and the image's number.
    fn load(&mut self, job: &Job) -> Result<(u32, u32), Error> {
        let wanted = (job.layout.code(job.object).id, &job.layout.sections, job.workspace);
        if let Some(loaded) = self.loaded.as_ref().filter(|had| (had.object, &had.sections, had.workspace) == wanted) {
            return Ok((loaded.entry, loaded.number));
        }
        let image = loader::link(job.object, job.layout, job.workspace)?;
        let start = job.layout.image_start;
        self.chip.write(job.workspace + start, &image.bytes[start as usize..])?;
        let (object, sections) = (wanted.0, job.layout.sections.clone());
        self.loaded =
            Some(Loaded { object, sections, workspace: job.workspace, entry: image.entry, number: self.sequence });
        Ok((image.entry, self.sequence))
    }

    fn launch(&mut self, job: &Job) -> Result<(), Error> {
        self.sequence += 1;
        let (entry, image) = self.load(job)?;
        let &Job { layout, workspace, groups, cores, .. } = job;
        let chunk = (groups / (cores * LOTS_PER_CORE)).max(1);
        let shares_work = cores * chunk < groups;
        let is_watched = !job.object.summary.uses_registers;
        let block_bytes = job.block.len().next_multiple_of(8);
        let mut bytes = vec![0; p::DESCRIPTOR_BYTES as usize + block_bytes];
        bytes[p::DESCRIPTOR_BYTES as usize..][..job.block.len()].copy_from_slice(job.block);
        let descriptor = [
            (p::IMAGE, image),
            (p::IMAGE_FROM, workspace + layout.image_start),
            (p::IMAGE_TO, layout.image_start),
            (p::IMAGE_BYTES, layout.image_end - layout.image_start),
            (p::BLOCK_TO, layout.block),
            (p::BLOCK_BYTES, block_bytes as u32),
            (p::ENTRY, entry),
            (p::LOCAL, layout.local),
            (p::SCRATCH, layout.scratch.address(workspace)),
            (p::SCRATCH_STRIDE, layout.stride(layout.scratch)),
            (p::STACK, layout.stack_top.address(workspace)),
            (p::STACK_STRIDE, layout.stride(layout.stack_top)),
            (p::GROUPS, groups),
            (p::CHUNK, chunk),
            (p::FLAGS, u32::from(shares_work) * p::SHARES_WORK + u32::from(is_watched) * p::IS_WATCHED),
        ];
        put_words(&mut bytes, descriptor);
        self.chip.write(self.map.descriptor, &bytes)?;
        // DRAM, the first core and the others are reached by different routes.
        self.confirm(self.map.descriptor + p::SEQUENCE, self.sequence)?;
        if shares_work {
            // The last launch may have left this very count, so another word proves that it has landed.
            self.chip.write_word(self.geometry.address(0, p::NEXT_GROUP), cores * chunk)?;
            self.confirm(self.geometry.address(0, p::DESCRIPTOR + p::SEQUENCE), self.sequence)?;
        }
        for core in 0..cores {
            let stack_floor = layout.stack_floor.address(workspace) + core * layout.stride(layout.stack_floor);
            self.chip.set_guard(self.geometry.id(core), Guard { code_end: layout.image_end, stack_floor });
        }
        self.interrupt(cores, interrupt::USER)?;
        self.wait(cores, self.watchdog, Error::Watchdog)
    }

    /// Changes a word and waits until that has landed, behind the earlier writes there, since a read can pass a write.
    fn confirm(&mut self, address: u32, word: u32) -> Result<(), Error> {
        self.chip.write_word(address, word)?;
        let start = Instant::now();
        while self.chip.read_word(address)? != word {
            if start.elapsed() > ANSWER_TIME {
                return Err(Error::WriteLost(address));
            }
        }
        Ok(())
    }

    fn wait(&mut self, cores: u32, limit: Option<Duration>, overdue: Error) -> Result<(), Error> {
        let start = Instant::now();
        let mut done = 0;
        loop {
            let waited = start.elapsed();
            let paused = self.chip.pause(waited);
            while done < cores && self.chip.read_word(self.report(done) + p::REPORT_DONE)? == self.sequence {
                done += 1;
            }
            if done == cores {
                return paused;
            }
            if matches!(paused, Ok(()) | Err(Error::Stopped)) && self.was_reset()? {
                return Err(Error::Disturbed);
            }
            (done..cores).try_for_each(|core| self.attend(core))?;
            paused?;
            if limit.is_some_and(|limit| waited > limit) {
                return Err(overdue);
            }
            self.heartbeat = self.heartbeat.wrapping_add(1);
            self.chip.write_word(self.map.heartbeat, self.heartbeat)?;
        }
    }

    /// Fails if the core has reported a fault.
    fn attend(&mut self, core: u32) -> Result<(), Error> {
        let state = self.chip.read_word(self.report(core) + p::REPORT_STATUS)?;
        if state == 0 {
            return Ok(());
        }
        if state == p::PARKED {
            // This process was only stopped, as by a debugger.
            self.chip.write_word(self.report(core) + p::REPORT_STATUS, 0)?;
            return self.chip.write_word(self.geometry.address(core, registers::BASE + DEBUGCMD), 0);
        }
        if let Some((_, misuse)) = p::MISUSES.iter().find(|(code, _)| *code == state) {
            return Err(Error::Misuse(misuse));
        }
        let causes = [
            (Exception::Misaligned, "misaligned access"),
            (Exception::IllegalInstruction, "illegal instruction"),
            (Exception::IllegalAccess, "illegal access"),
        ];
        let cause = causes.iter().find(|cause| self.geometry.model.cause(cause.0) == state >> status::CAUSE_SHIFT & 15);
        let (id, pc) = (self.geometry.id(core), self.chip.read_word(self.report(core) + p::REPORT_PC)?);
        Err(Error::Exception { id, pc, cause: cause.map_or("exception", |cause| cause.1), status: state })
    }
}
