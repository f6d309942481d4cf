//! From a kernel and the shape of a launch to running code.

use crate::loader::{Entry, Image};
use crate::pool::Pool;
use crate::shape;
use crate::workspace::{self, Needs};
use epicl_abi::launch::{Header, field};
use epicl_abi::{CodegenOptions, KernelInfo, NdRange, check, printf};
use epicl_compiler_driver::{Object, Program};
use epicl_runtime::device::{DeviceKernel, Failure, KernelLimits, Launch, Outcome, Plan, Properties, Refusal, Request};
use memmap2::MmapMut;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::Instant;

/// A launch that one thread finishes in this time is not worth another's.
const TINY_NANOSECONDS: u64 = 12_000;
/// A chunk is at least this much work, so that taking it costs little.
const CHUNK_NANOSECONDS: u64 = 1_500;
/// A kernel whose work-items' private variables would pass this in one group gets a smaller maximum group.
const GROUP_PRIVATE_BYTES: u64 = 256 << 20;
/// printf's records hold their format too, so the buffer is larger than the output that the device promises.
const PRINTF_ROOM: u64 = 4;

/// What a kernel's plans share.
struct Common {
    program: Arc<Program>,
    index: usize,
    pool: Arc<Pool>,
    local_memory_bytes: u64,
    global_memory_bytes: u64,
    printf_bytes: u32,
    /// What a work-item has lately taken, or 0 before the first launch.
    picoseconds_per_item: AtomicU64,
}

pub(crate) struct Kernel(Result<Arc<Common>, Failure>);

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str, pool: &Arc<Pool>, properties: &Properties) -> Self {
        let index = program.kernel_index(name).ok_or_else(|| format!("the program has no kernel `{name}`"));
        Self(index.map(|index| {
            program.prefetch(index);
            Arc::new(Common {
                program: program.clone(),
                index,
                pool: pool.clone(),
                local_memory_bytes: properties.local_memory_bytes,
                global_memory_bytes: properties.global_memory_bytes,
                printf_bytes: (properties.printf_buffer_bytes * PRINTF_ROOM) as u32,
                picoseconds_per_item: 0.into(),
            })
        }))
    }
}

impl Common {
    fn info(&self) -> &KernelInfo {
        &self.program.kernels()[self.index]
    }

    fn load(&self, object: &Object) -> Result<Entry, Failure> {
        let name = &self.info().name;
        let image = object.attachment(|| {
            if epicl_os::topology::lacks_neon() {
                return Err("this processor has no NEON".into());
            }
            let visible = object.options.debug.then(|| Image::open_for_debugger(name, &object.elf)).flatten();
            visible.map_or_else(|| Image::map(&object.elf), Ok)
        });
        image.map(|image| image.entry).map_err(|why| format!("cannot load the code of the kernel `{name}`: {why}"))
    }
}

impl DeviceKernel for Kernel {
    fn limits(&self) -> Result<KernelLimits, Failure> {
        let kernel = self.0.as_ref()?;
        let (storage, target) = (kernel.program.storage(kernel.index)?, kernel.program.target());
        let fitting = 1 << (GROUP_PRIVATE_BYTES / storage.private_bytes.max(1)).max(1).ilog2();
        let required =
            kernel.info().required_local_size.map_or(1, |size| size.into_iter().fold(1, u32::saturating_mul));
        let max_work_group_size = target.max_work_group_size().min(required.max(fitting));
        Ok(KernelLimits {
            max_work_group_size,
            preferred_multiple: (4 * target.lanes()).min(max_work_group_size),
            local_bytes: storage.local_bytes,
            private_bytes: storage.private_bytes,
        })
    }

    fn plan(&self, request: &Request) -> Result<Arc<dyn Plan>, Refusal> {
        let kernel = self.0.clone().map_err(Refusal::Resources)?;
        let (program, name) = (&kernel.program, &kernel.info().name);
        let Request { dimensions, offset, global_size, .. } = *request;
        let range_with = |local_size| NdRange { dimensions, offset, global_size, local_size };
        // An application that leaves the local size open changes it with every global size.
        let options = program.variant(kernel.index, request.local_size.filter(|&size| range_with(size).is_uniform()));
        let options = CodegenOptions {
            buffers_apart: request.buffers_apart,
            longest_chunk: shape::longest_chunk(global_size),
            ..options
        };
        let object = program.object(kernel.index, &options).map_err(Refusal::Resources)?;
        let footprint = &object.footprint;

        let (target, threads) = (program.target(), kernel.pool.threads());
        let is_heavy = footprint.scratch_bytes([target.max_work_group_size(), 1, 1]) > GROUP_PRIVATE_BYTES;
        let max_items = match is_heavy {
            true => self.limits().map_err(Refusal::Resources)?.max_work_group_size,
            false => target.max_work_group_size(),
        };
        let local_size =
            request.local_size.unwrap_or_else(|| shape::local_size(global_size, max_items, target.lanes(), threads));
        if local_size.into_iter().fold(1, u32::saturating_mul) > max_items {
            return Err(Refusal::WorkGroupSize(format!(
                "the private variables of `{name}` allow groups of {max_items} at most"
            )));
        }
        let is_free = footprint.free_grouping && footprint.scratch_per_item == 0;
        let cut = range_with(if is_free {
            shape::boxes(global_size, footprint, target.lanes(), threads)
        } else {
            local_size
        });

        let refuse = |what: &str, needed: u64, limit: u64| match needed > limit {
            true => Err(Refusal::Resources(format!("`{name}` needs {needed} {what}, and the limit is {limit}"))),
            false => Ok(needed as usize),
        };
        let local_bytes = request.local_argument_bytes.saturating_add(footprint.local_bytes.into());
        if local_bytes > kernel.local_memory_bytes {
            // The application counts without the padding that the code's layout adds.
            let declared = self.limits().map_err(Refusal::Resources)?.local_bytes;
            refuse(
                "bytes of local memory",
                request.local_argument_bytes.saturating_add(declared),
                kernel.local_memory_bytes,
            )?;
        }
        let private_limit = kernel.global_memory_bytes / threads as u64;
        let needs = Needs {
            local_bytes: local_bytes as usize,
            scratch_bytes: refuse(
                "bytes of private memory per group",
                footprint.scratch_bytes(cut.local_size),
                private_limit,
            )?,
            stack_bytes: refuse("bytes of private memory", footprint.stack_bytes, private_limit)?,
        };
        let groups =
            refuse("work-groups", cut.groups().into_iter().fold(1, u64::saturating_mul), usize::MAX as u64 - 1)?;
        let local_argument_bytes = request.local_argument_bytes as u32;
        Ok(Arc::new(Prepared {
            entry: kernel.load(&object).inspect_err(|why| program.add_to_log(why)).map_err(Refusal::Resources)?,
            range: range_with(local_size),
            header: Header { range: cut, local_argument_bytes, variables: 0, printf: 0, check: 0 }.to_bytes(),
            groups,
            items_per_group: (global_size.into_iter().fold(1, u64::saturating_mul) / groups as u64).max(1),
            needs,
            object,
            kernel,
        }))
    }
}

struct Prepared {
    kernel: Arc<Common>,
    /// Keeps `entry` mapped.
    object: Arc<Object>,
    entry: Entry,
    range: NdRange,
    header: [u8; field::ARGUMENTS as usize],
    groups: usize,
    items_per_group: u64,
    needs: Needs,
}

/// Memory with the alignment that a kernel expects.
#[repr(C, align(128))]
#[derive(Clone, Copy)]
struct Line(MaybeUninit<[u8; Line::BYTES]>);

impl Line {
    const BYTES: usize = epicl_abi::launch::ALIGNMENT as usize;
    const EMPTY: Self = Self(MaybeUninit::uninit());
}

impl Prepared {
    /// Runs chunks of work-groups on this thread, and says how many groups that was.
    ///
    /// # Safety
    /// `block` must be the address of a launch's header and arguments.
    unsafe fn run_here(&self, block: usize, mut chunks: impl Iterator<Item = Range<usize>>) -> usize {
        let mut done = 0;
        workspace::enter(self.needs, |local, scratch| {
            for groups in &mut chunks {
                // SAFETY: the groups are within the range, and the memory is what the footprint asks for.
                unsafe { (self.entry)(block as *const u8, local, scratch, groups.start, groups.len()) };
                done += groups.len();
            }
        });
        done
    }

    /// The estimate rises at once and falls by halves, because sharing a tiny launch loses less than keeping a long one.
    fn learn(&self, start: Instant, groups: usize) {
        let picoseconds = (start.elapsed().as_nanos() as u64).saturating_mul(1000);
        if let Some(measured) = picoseconds.checked_div(self.items_per_group.saturating_mul(groups as u64)) {
            let estimate = &self.kernel.picoseconds_per_item;
            estimate.store(measured.max(estimate.load(Relaxed) / 2).max(1), Relaxed);
        }
    }

    /// Says whether every work-group ran.
    ///
    /// # Safety
    /// As for [`Prepared::run_here`].
    unsafe fn run_groups(&self, block: usize) -> bool {
        let pool = &self.kernel.pool;
        if self.groups == 1 || pool.threads() == 1 {
            // SAFETY: the caller's promise.
            return unsafe { self.run_here(block, std::iter::once(0..self.groups)) } == self.groups;
        }
        let per_group = self.kernel.picoseconds_per_item.load(Relaxed).saturating_mul(self.items_per_group);
        let mut first = 0;
        if (1..TINY_NANOSECONDS * 1000).contains(&per_group.saturating_mul(self.groups as u64)) {
            // New arguments can make the same range far more work, which its first part shows.
            let (start, probe) = (Instant::now(), self.groups.div_ceil(8));
            let rest =
                std::iter::once(probe..self.groups).filter(|_| start.elapsed().as_nanos() < TINY_NANOSECONDS.into());
            // SAFETY: the caller's promise.
            first = unsafe { self.run_here(block, std::iter::once(0..probe).chain(rest)) };
            self.learn(start, first);
            if first == self.groups {
                return true;
            }
        }
        let grain = if first > 0 { 1 } else { (CHUNK_NANOSECONDS * 1000).checked_div(per_group).unwrap_or(1) };
        let done = AtomicUsize::new(first);
        pool.run(first..self.groups, grain as usize, &|chunks| {
            let start = chunks.is_owner.then(Instant::now);
            // SAFETY: the caller's promise.
            let groups = unsafe { self.run_here(block, chunks) };
            done.fetch_add(groups, Relaxed);
            start.into_iter().for_each(|start| self.learn(start, groups));
        });
        done.into_inner() == self.groups
    }

    /// # Safety
    /// As for [`Plan::run`], and the other addresses too.
    unsafe fn launch(&self, launch: &Launch, printf: u64, check: u64) -> Option<Failure> {
        let lines = (self.header.len() + launch.arguments.len()).div_ceil(Line::BYTES);
        let (mut small, mut large) = ([Line::EMPTY; 6], Vec::new());
        let block = if lines <= small.len() {
            small.as_mut_ptr().cast::<u8>()
        } else {
            large.resize(lines, Line::EMPTY);
            large.as_mut_ptr().cast()
        };
        // SAFETY: the block has room for the header and the arguments, and outlives the launch.
        let is_complete = unsafe {
            block.copy_from_nonoverlapping(self.header.as_ptr(), self.header.len());
            block.add(self.header.len()).copy_from_nonoverlapping(launch.arguments.as_ptr(), launch.arguments.len());
            for (offset, address) in
                [(field::VARIABLES, launch.variables), (field::PRINTF, printf), (field::CHECK, check)]
            {
                block.add(offset as usize).cast::<u64>().write(address);
            }
            self.run_groups(block as usize)
        };
        (!is_complete).then(|| format!("there is no memory for the private variables of `{}`", self.kernel.info().name))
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
        let capacity = self.kernel.printf_bytes;
        let uses_printf = self.object.footprint.uses_printf;
        let mut printed = uses_printf.then(|| mapped(&printf::header(capacity), capacity as usize)).transpose()?;
        let mut table = self.object.options.check.then(|| mapped(&check::table(launch.ranges), 0)).transpose()?;
        let address = |memory: &mut Option<MmapMut>| memory.as_mut().map_or(0, |memory| memory.as_mut_ptr() as u64);
        // SAFETY: the caller's promise; both buffers outlive the launch.
        let failure = unsafe { self.launch(launch, address(&mut printed), address(&mut table)) };
        let printed = printed.and_then(|buffer| {
            Some(printf::format(&buffer[..printf::used_bytes(*buffer.first_chunk()?).min(buffer.len())]))
        });
        let failure = failure.or_else(|| check::describe_fault(&table?, self.kernel.info()));
        Ok(Outcome { printed: printed.unwrap_or_default(), failure, ..Outcome::default() })
    }
}

impl Plan for Prepared {
    fn range(&self) -> NdRange {
        self.range
    }

    unsafe fn run(&self, launch: &Launch) -> Outcome {
        // SAFETY: the caller's promise.
        unsafe {
            if !self.object.footprint.uses_printf && !self.object.options.check {
                return Outcome { failure: self.launch(launch, 0, 0), ..Outcome::default() };
            }
            // Formatting floats depends on the rounding mode too.
            epicl_os::float::with_default_modes(|| self.launch_with_records(launch)).unwrap_or_else(|error| Outcome {
                failure: Some(format!("there is no memory for the launch's records: {error}")),
                ..Outcome::default()
            })
        }
    }
}
