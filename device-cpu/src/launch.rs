//! Runs a launch's work-groups, on the calling thread or on the pool.

use crate::check::Checked;
use crate::kernel::{self, Common, Fitted, PlanError};
use crate::tiers::{Code, Handle};
use crate::workspace::{self, Needs};
use epicl_abi::launch::field;
use epicl_abi::{NdRange, printf};
use epicl_compiler_driver::{Cancellation, Job};
use epicl_runtime::device::{Failure, Launch, Outcome, Plan};
use memmap2::MmapMut;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// A launch that one thread finishes in this time is not worth another's.
const TINY_NANOSECONDS: u64 = 12_000;
/// A chunk is at least this much work, so that taking it costs little.
const CHUNK_NANOSECONDS: u64 = 1_500;
/// About how long interim code runs between two looks at its handle.
const SLICE: Duration = Duration::from_micros(200);
/// Reading the clock is a tenth of a brief launch, so one in so many stands for all.
const BRIEF_PERIOD: u32 = 16;

#[derive(Debug, thiserror::Error)]
enum NoMemory {
    #[error("there is no memory for the launch's records: {0}")]
    Records(std::io::Error),
    #[error("there is no memory for the private variables of `{0}`")]
    Private(String),
}

/// A shape of launch, whose code may still be on its way.
pub(crate) struct Planned {
    kernel: Arc<Common>,
    handle: Arc<Handle>,
    range: NdRange,
    local_argument_bytes: u64,
    anticipation: OnceLock<Option<Job>>,
    interim: OnceLock<Result<Fitted, PlanError>>,
    best: OnceLock<Result<Fitted, PlanError>>,
    interim_launches: AtomicU32,
}

impl Planned {
    pub fn new(kernel: Arc<Common>, handle: Arc<Handle>, range: NdRange, local_argument_bytes: u64) -> Self {
        let (anticipation, interim, best, interim_launches) = Default::default();
        Self { kernel, handle, range, local_argument_bytes, anticipation, interim, best, interim_launches }
    }

    /// The code that a launch starts on, and whether it is interim. Waits until there is some.
    #[inline]
    pub fn fitted(&self, is_timed: bool) -> Result<(&Fitted, bool), PlanError> {
        match self.best.get() {
            Some(Ok(best)) => Ok((best, false)),
            _ => self.fit(is_timed),
        }
    }

    #[inline(never)]
    fn fit(&self, is_timed: bool) -> Result<(&Fitted, bool), PlanError> {
        if !self.handle.is_ready(is_timed) {
            let obtained = self.handle.obtain(is_timed, &Cancellation::new());
            obtained.inspect_err(|error| self.kernel.tiers.program.add_to_log(&error.to_string()))?;
        }
        let is_forced = epicl_config::settings().cpu_changeover.is_some();
        let (code, place, is_interim) = match (self.handle.interim(), self.handle.best()) {
            (Some(interim), best) if best.is_none() || is_forced => (interim, &self.interim, true),
            (_, best) => (best.expect("a handle that is ready has code"), &self.best, false),
        };
        let fitted = place.get_or_init(|| self.kernel.fit(code, self.range, self.local_argument_bytes, is_interim));
        Ok((fitted.as_ref().map_err(PlanError::clone)?, is_interim))
    }

    /// One launch on interim code in so many is timed.
    fn timed_period(fitted: &Fitted) -> u32 {
        if fitted.is_brief { BRIEF_PERIOD } else { 1 }
    }

    /// The first launch is not typical. Threads that race here only time another one.
    fn is_to_be_timed(&self, fitted: &Fitted) -> bool {
        let count = self.interim_launches.load(Relaxed).wrapping_add(1);
        self.interim_launches.store(count, Relaxed);
        count.is_multiple_of(Self::timed_period(fitted))
    }

    /// The best code, if it is there and can finish a launch that began on `interim`.
    fn successor(&self, interim: &Fitted) -> Option<(&Code, Needs)> {
        let best = self.handle.best()?;
        let footprint = &best.object.footprint;
        let fits = (interim.cut == self.range || kernel::is_free(footprint))
            && (interim.code.object.footprint.uses_printf || !footprint.uses_printf);
        Some((best, self.kernel.needs(footprint, &interim.cut, self.local_argument_bytes).ok().filter(|_| fits)?))
    }
}

impl Plan for Planned {
    fn range(&self) -> NdRange {
        self.range
    }

    #[inline]
    fn anticipate(&self, is_timed: bool) {
        self.anticipation.get_or_init(|| self.handle.anticipate(is_timed));
    }

    fn prepare(&self, is_timed: bool) -> Result<(), Failure> {
        self.fitted(is_timed).map(drop).map_err(Failure::from)
    }

    unsafe fn run(&self, launch: &Launch) -> Outcome {
        let failed = |why| Outcome { failure: Some(why), ..Outcome::default() };
        let run = match self.fitted(false) {
            Ok((fitted, is_interim)) => {
                let is_timed = is_interim && self.is_to_be_timed(fitted);
                Run { plan: self, fitted, interim_since: is_timed.then(Instant::now) }
            }
            Err(error) => return failed(error.into()),
        };
        let object = &run.fitted.code.object;
        let outcome = if object.footprint.uses_printf || object.options.check {
            // SAFETY: the caller's promise. Formatting floats depends on the rounding mode too.
            epicl_os::float::with_default_modes(|| unsafe { run.launch_with_records(launch) })
                .unwrap_or_else(|error| failed(NoMemory::Records(error).into()))
        } else {
            // SAFETY: the caller's promise.
            Outcome { failure: unsafe { run.launch(launch, 0, 0) }, ..Outcome::default() }
        };
        if let Some(since) = run.interim_since.filter(|_| self.handle.best().is_none()) {
            self.kernel.tiers.add_run_time(since.elapsed() * Self::timed_period(run.fitted));
            self.handle.promote_if_hot(Duration::ZERO);
        }
        outcome
    }
}

/// Memory with the alignment that a kernel expects.
#[repr(C, align(128))]
#[derive(Clone, Copy)]
struct Line(MaybeUninit<[u8; Line::BYTES]>);

impl Line {
    const BYTES: usize = epicl_abi::launch::ALIGNMENT as usize;
    const EMPTY: Self = Self(MaybeUninit::uninit());
}

/// One launch, on the code that it began with.
struct Run<'a> {
    plan: &'a Planned,
    fitted: &'a Fitted,
    /// When it began, if it is on interim code and is timed.
    interim_since: Option<Instant>,
}

impl Run<'_> {
    /// Runs chunks of work-groups on this thread, and says how many groups that was.
    ///
    /// # Safety
    /// `block` must be the address of a launch's header and arguments.
    unsafe fn run_here(&self, block: usize, mut chunks: impl Iterator<Item = Range<usize>>) -> usize {
        if let Some(since) = self.interim_since {
            // SAFETY: the caller's promise.
            return unsafe { self.run_in_slices(block, &mut chunks, since) };
        }
        let mut done = 0;
        workspace::enter(self.fitted.needs, |local, scratch| {
            for groups in &mut chunks {
                // SAFETY: the groups are within the range, and the memory is what the footprint asks for.
                unsafe { (self.fitted.code.entry)(block as *const u8, local, scratch, groups.start, groups.len()) };
                done += groups.len();
            }
        });
        done
    }

    /// As [`Run::run_here`], on interim code. Between slices it sees whether the kernel is hot, and whether gcc's code
    /// has come.
    ///
    /// # Safety
    /// As for [`Run::run_here`].
    #[inline(never)]
    unsafe fn run_in_slices(
        &self,
        block: usize,
        chunks: &mut dyn Iterator<Item = Range<usize>>,
        since: Instant,
    ) -> usize {
        let (mut done, mut slice, mut successor, mut last_look) = (0, 1, None, Duration::ZERO);
        let forced = epicl_config::settings().cpu_changeover.map_or(0, |groups| groups as usize);
        for mut groups in chunks {
            while !groups.is_empty() {
                successor = successor.or_else(|| self.plan.successor(self.fitted));
                let (entry, needs, count) = match successor {
                    Some((code, needs)) if groups.start >= forced => (code.entry, needs, groups.len()),
                    Some(_) => (self.fitted.code.entry, self.fitted.needs, 1),
                    None => (self.fitted.code.entry, self.fitted.needs, slice.min(groups.len())),
                };
                workspace::enter(needs, |local, scratch| {
                    // SAFETY: the groups are within the range, and the memory is what this code's footprint asks for.
                    unsafe { entry(block as *const u8, local, scratch, groups.start, count) };
                    done += count;
                });
                groups.start += count;
                if successor.is_none() && groups.start < self.fitted.groups {
                    let now = since.elapsed();
                    slice =
                        if now - last_look < SLICE { slice.max(count.saturating_mul(4)) } else { count.div_ceil(2) };
                    last_look = now;
                    self.plan.handle.promote_if_hot(now);
                }
            }
        }
        done
    }

    /// The estimate rises at once and falls by halves, because sharing a tiny launch loses less than keeping a long one.
    fn learn(&self, start: Instant, groups: usize) {
        let picoseconds = (start.elapsed().as_nanos() as u64).saturating_mul(1000);
        if let Some(measured) = picoseconds.checked_div(self.fitted.items_per_group.saturating_mul(groups as u64)) {
            let estimate = &self.plan.kernel.picoseconds_per_item;
            estimate.store(measured.max(estimate.load(Relaxed) / 2).max(1), Relaxed);
        }
    }

    /// Says whether every work-group ran.
    ///
    /// # Safety
    /// As for [`Run::run_here`].
    unsafe fn run_groups(&self, block: usize) -> bool {
        let pool = &self.plan.kernel.pool;
        if self.fitted.groups == 1 || self.fitted.is_brief || pool.threads() == 1 {
            let _visit = (pool.threads() == 1).then(|| pool.visit());
            // SAFETY: the caller's promise.
            return unsafe { self.run_here(block, std::iter::once(0..self.fitted.groups)) } == self.fitted.groups;
        }
        let per_group = self.plan.kernel.picoseconds_per_item.load(Relaxed).saturating_mul(self.fitted.items_per_group);
        let mut first = 0;
        if (1..TINY_NANOSECONDS * 1000).contains(&per_group.saturating_mul(self.fitted.groups as u64)) {
            // New arguments can make the same range far more work, which its first part shows.
            let (start, probe) = (Instant::now(), self.fitted.groups.div_ceil(8));
            let rest = std::iter::once(probe..self.fitted.groups)
                .filter(|_| start.elapsed().as_nanos() < TINY_NANOSECONDS.into());
            // SAFETY: the caller's promise.
            first = unsafe { self.run_here(block, std::iter::once(0..probe).chain(rest)) };
            self.learn(start, first);
            if first == self.fitted.groups {
                return true;
            }
        }
        let grain = if first > 0 { 1 } else { (CHUNK_NANOSECONDS * 1000).checked_div(per_group).unwrap_or(1) };
        let done = AtomicUsize::new(first);
        pool.run(first..self.fitted.groups, grain as usize, &|chunks| {
            let start = chunks.is_owner.then(Instant::now);
            // SAFETY: the caller's promise.
            let groups = unsafe { self.run_here(block, chunks) };
            done.fetch_add(groups, Relaxed);
            start.into_iter().for_each(|start| self.learn(start, groups));
        });
        done.into_inner() == self.fitted.groups
    }

    /// # Safety
    /// As for [`Plan::run`], and the other addresses too.
    unsafe fn launch(&self, launch: &Launch, printf: u64, check: u64) -> Option<Failure> {
        let lines = (self.fitted.header.len() + launch.arguments.len()).div_ceil(Line::BYTES);
        let (mut small, mut large) = ([Line::EMPTY; 6], Vec::new());
        let block = if lines <= small.len() {
            small.as_mut_ptr().cast::<u8>()
        } else {
            large.resize(lines, Line::EMPTY);
            large.as_mut_ptr().cast()
        };
        // SAFETY: the block has room for the header and the arguments, and outlives the launch.
        let is_complete = unsafe {
            block.copy_from_nonoverlapping(self.fitted.header.as_ptr(), self.fitted.header.len());
            block
                .add(self.fitted.header.len())
                .copy_from_nonoverlapping(launch.arguments.as_ptr(), launch.arguments.len());
            for (offset, address) in
                [(field::VARIABLES, launch.variables), (field::PRINTF, printf), (field::CHECK, check)]
            {
                block.add(offset as usize).cast::<u64>().write(address);
            }
            self.run_groups(block as usize)
        };
        (!is_complete).then(|| NoMemory::Private(self.plan.kernel.info().name.clone()).into())
    }

    /// A launch that needs a printf buffer or the table of a checked launch.
    ///
    /// # Safety
    /// As for [`Plan::run`].
    #[cold]
    unsafe fn launch_with_records(&self, launch: &Launch) -> std::io::Result<Outcome> {
        // Pages that the kernel does not reach cost nothing.
        let mapped = |start: &[u8], bytes: usize| {
            let mut memory = MmapMut::map_anon(bytes.max(start.len()))?;
            memory[..start.len()].copy_from_slice(start);
            std::io::Result::Ok(memory)
        };
        let capacity = self.plan.kernel.printf_bytes;
        let uses_printf = self.fitted.code.object.footprint.uses_printf;
        let mut printed = uses_printf.then(|| mapped(&printf::header(capacity), capacity as usize)).transpose()?;
        let (info, range) = (self.plan.kernel.info(), &self.plan.range);
        let check =
            || Checked::new(launch.ranges, info, range, self.fitted.needs.local_bytes, self.plan.kernel.pool.threads());
        let mut checked = self.fitted.code.object.options.check.then(check).transpose()?;
        let address = |memory: &mut Option<MmapMut>| memory.as_mut().map_or(0, |memory| memory.as_mut_ptr() as u64);
        // SAFETY: the caller's promise; both buffers outlive the launch.
        let failure =
            unsafe { self.launch(launch, address(&mut printed), checked.as_mut().map_or(0, Checked::address)) };
        let failure = failure.or_else(|| Some(epicl_abi::trap::read(printed.as_ref()?)?.into()));
        let printed = printed.and_then(|buffer| {
            Some(printf::format(&buffer[..printf::used_bytes(*buffer.first_chunk()?).min(buffer.len())]))
        });
        let faults = checked.map(|checked| checked.faults(info, range)).unwrap_or_default();
        Ok(Outcome { printed: printed.unwrap_or_default(), failure, faults, ..Outcome::default() })
    }
}
