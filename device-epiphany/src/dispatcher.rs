//! The host's half of the dispatcher that stays on the cores: starting it, giving it a launch, and waiting.
//!
//! A launch is one descriptor in DRAM and one interrupt for each core that takes part. The cores fetch the rest by
//! DMA, which is many times faster than the host can write their SRAM.

use crate::chip::{Chip, Geometry};
use crate::dram::DramMap;
use crate::loader::{self, Layout, Place, Relocatable};
use epicl_emulator::registers::{self, ILATST, IMASK, SRAM_BYTES, interrupt, status};
use epicl_emulator::{Guard, Model};
use epicl_lower_epiphany::protocol as p;
use epicl_runtime::device::Failure;
use std::time::{Duration, Instant};

/// More lots even out the cores' loads, and each costs a visit to the shared counter.
const LOTS_PER_CORE: u32 = 8;
/// What a healthy chip does in microseconds.
const ANSWER_TIME: Duration = Duration::from_secs(2);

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
    sequence: u32,
}

fn put_words(bytes: &mut [u8], words: impl IntoIterator<Item = (u32, u32)>) {
    for (offset, word) in words {
        bytes[offset as usize..][..4].copy_from_slice(&word.to_le_bytes());
    }
}

impl Dispatcher {
    pub fn new(chip: Box<dyn Chip>, geometry: Geometry, watchdog: Option<Duration>) -> Self {
        Self { chip, geometry, map: DramMap::of(&geometry), watchdog, resident: None, loaded: None, sequence: 0 }
    }

    /// Makes sure that the cores run this object's dispatcher. Only the first launch, and one after a failure, resets.
    pub fn prepare(&mut self, object: &Relocatable) -> Result<(), Failure> {
        // Half the sequence numbers are used up after hours of tiny launches, and none may come twice.
        if self.resident.as_ref() != Some(&object.resident) || self.sequence > u32::MAX / 2 || self.was_reset()? {
            (self.resident, self.loaded, self.sequence) = (None, None, 1);
            self.boot(&object.resident).map_err(|failure| format!("the Epiphany did not start: {failure}"))?;
            self.resident = Some(object.resident.clone());
        }
        Ok(())
    }

    /// The thermal daemon resets the chip when it has cooled, and so does any program built on e-hal, at its start.
    fn was_reset(&mut self) -> Result<bool, Failure> {
        let mask = self.chip.read_word(self.geometry.address(0, registers::BASE + IMASK))?;
        Ok(mask & interrupt::ALL != p::MASKED_INTERRUPTS)
    }

    /// Later e-loaders also reset each core by a program, since they may find it running. Here the whole chip is reset.
    fn boot(&mut self, resident: &[u8]) -> Result<(), Failure> {
        let geometry = self.geometry;
        self.chip.reset()?;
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
        self.wait(geometry.cores(), Some(ANSWER_TIME), "no answer came from the cores. Check its power and bitstream")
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
    fn interrupt(&mut self, cores: u32, bit: u32) -> Result<(), Failure> {
        (0..cores).try_for_each(|core| self.chip.write_word(self.geometry.address(core, registers::BASE + ILATST), bit))
    }

    /// After a failure the chip is reset, so that no core goes on writing to buffers.
    pub fn run(&mut self, job: &Job) -> Result<(), Failure> {
        self.prepare(job.object)?;
        self.launch(job).map_err(|failure| {
            self.resident = None;
            let second = self.chip.reset().err().filter(|second| *second != failure);
            second.map_or(failure.clone(), |second| format!("{failure}; then {second}"))
        })
    }

    /// The workspace of the last launch has gone back to the heap.
    pub fn forget_code(&mut self) {
        self.loaded = None;
    }

    /// Gives the entry's address and the image's number.
    fn load(&mut self, job: &Job) -> Result<(u32, u32), Failure> {
        let wanted = (job.object.id, &job.layout.sections, job.workspace);
        if let Some(loaded) = self.loaded.as_ref().filter(|had| (had.object, &had.sections, had.workspace) == wanted) {
            return Ok((loaded.entry, loaded.number));
        }
        let image = loader::link(job.object, job.layout, job.workspace)?;
        let start = job.layout.image_start;
        self.chip.write(job.workspace + start, &image.bytes[start as usize..])?;
        let (object, sections) = (job.object.id, job.layout.sections.clone());
        self.loaded =
            Some(Loaded { object, sections, workspace: job.workspace, entry: image.entry, number: self.sequence });
        Ok((image.entry, self.sequence))
    }

    fn launch(&mut self, job: &Job) -> Result<(), Failure> {
        self.sequence += 1;
        let (entry, image) = self.load(job)?;
        let &Job { layout, workspace, groups, cores, .. } = job;
        let chunk = (groups / (cores * LOTS_PER_CORE)).max(1);
        let shares_work = cores * chunk < groups;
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
            (p::SHARES_WORK, shares_work.into()),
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
        self.chip.keep_order(workspace + layout.spill_start..workspace + layout.workspace_bytes(cores));
        for core in 0..cores {
            let stack_floor = layout.stack_floor.address(workspace) + core * layout.stride(layout.stack_floor);
            self.chip.set_guard(self.geometry.id(core), Guard { code_end: layout.image_end, stack_floor });
        }
        self.interrupt(cores, interrupt::USER)?;
        self.wait(cores, self.watchdog, "it ran for longer than EPICL_EPIPHANY_WATCHDOG allows, and the chip was reset")
    }

    /// Changes a word and waits until that has landed, behind the earlier writes there, since a read can pass a write.
    fn confirm(&mut self, address: u32, word: u32) -> Result<(), Failure> {
        self.chip.write_word(address, word)?;
        let start = Instant::now();
        while self.chip.read_word(address)? != word {
            if start.elapsed() > ANSWER_TIME {
                return Err(format!("a write to {address:#x} did not arrive"));
            }
        }
        Ok(())
    }

    fn wait(&mut self, cores: u32, limit: Option<Duration>, overdue: &str) -> Result<(), Failure> {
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
            (done..cores).try_for_each(|core| self.check_for_exception(core))?;
            paused?;
            if limit.is_some_and(|limit| waited > limit) {
                return Err(overdue.into());
            }
        }
    }

    fn check_for_exception(&mut self, core: u32) -> Result<(), Failure> {
        let state = self.chip.read_word(self.report(core) + p::REPORT_STATUS)?;
        if state == 0 {
            return Ok(());
        }
        if let Some((_, misuse)) = p::MISUSES.iter().find(|(code, _)| *code == state) {
            return Err(misuse.to_string());
        }
        let cause = match (self.geometry.model, state >> status::CAUSE_SHIFT & 15) {
            (Model::E16, 2) | (Model::E64, 13) => "misaligned access",
            (Model::E16, 4) | (Model::E64, 15) => "illegal instruction",
            (Model::E16, 5) | (Model::E64, 12) => "illegal access",
            _ => "exception",
        };
        let pc = self.chip.read_word(self.report(core) + p::REPORT_PC)?;
        Err(format!("core {:#x} before pc {pc:#x}: {cause} (STATUS is {state:#x})", self.geometry.id(core)))
    }
}
