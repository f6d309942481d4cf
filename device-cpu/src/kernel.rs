//! From a kernel and the shape of a launch to a plan, and from its code to the way that the range is cut.

use crate::launch::Planned;
use crate::pool::Pool;
use crate::shape;
use crate::tiers::{Code, CodeError, Handle, Tiers};
use crate::workspace::Needs;
use epicl_abi::launch::{Header, field};
use epicl_abi::{CodegenOptions, Footprint, KernelInfo, KnownWords, NdRange};
use epicl_compiler_driver::{CompileError, Program};
use epicl_runtime::device::{DeviceKernel, Excess, Failure, KernelLimits, Plan, Properties, Refusal, Request};
use std::collections::HashSet;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, PoisonError};

/// A kernel whose work-items' private variables would pass this in one group gets a smaller maximum group.
const GROUP_PRIVATE_BYTES: u64 = 256 << 20;
/// A launch with no more instructions of the IR takes a few microseconds.
const BRIEF_INSTRUCTIONS: u64 = 16_000;
const MAX_IMAGE_VARIANTS: usize = 4;
/// printf's records hold their format too, so the buffer is larger than the output that the device promises.
const PRINTF_OVERHEAD: u64 = 4;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum PlanError {
    #[error("the program has no kernel `{0}`")]
    NoKernel(String),
    #[error(transparent)]
    Excess(#[from] Excess),
    #[error(transparent)]
    Measure(#[from] CompileError),
    #[error(transparent)]
    Code(#[from] CodeError),
}

impl From<PlanError> for Refusal {
    fn from(error: PlanError) -> Self {
        match error {
            PlanError::Excess(excess) => excess.into(),
            _ => Self::Resources(error.into()),
        }
    }
}

/// What a kernel's plans share.
pub(crate) struct Common {
    pub tiers: Arc<Tiers>,
    /// One for each variant that has been launched.
    handles: Mutex<Vec<Arc<Handle>>>,
    pub pool: Arc<Pool>,
    local_memory_bytes: u64,
    /// Each thread's share of the memory.
    private_memory_bytes: u64,
    pub printf_bytes: u32,
    /// What a work-item has lately taken, or 0 before the first launch.
    pub picoseconds_per_item: AtomicU64,
}

/// One piece of code, fitted to one shape of launch.
pub(crate) struct Fitted {
    pub code: Code,
    /// The range in the boxes that the code is called for.
    pub cut: NdRange,
    pub header: [u8; field::ARGUMENTS as usize],
    pub groups: usize,
    pub items_per_group: u64,
    /// One thread is sure to finish before another could have begun, so the launch needs no look at the clock.
    pub is_brief: bool,
    pub needs: Needs,
}

pub(crate) struct Kernel(Result<Arc<Common>, PlanError>);

impl Kernel {
    pub fn new(program: &Arc<Program>, name: &str, pool: &Arc<Pool>, properties: &Properties) -> Self {
        let index = program.kernel_index(name).ok_or_else(|| PlanError::NoKernel(name.into()));
        Self(index.map(|index| {
            Arc::new(Common {
                tiers: Tiers::new(program, index),
                handles: Mutex::default(),
                pool: pool.clone(),
                local_memory_bytes: properties.local_memory_bytes,
                private_memory_bytes: properties.global_memory_bytes / pool.threads() as u64,
                printf_bytes: (properties.printf_buffer_bytes * PRINTF_OVERHEAD) as u32,
                picoseconds_per_item: 0.into(),
            })
        }))
    }
}

fn items(size: [u32; 3]) -> u32 {
    size.into_iter().fold(1, u32::saturating_mul)
}

/// Whether the range may be cut into any boxes.
pub(crate) fn is_free(footprint: &Footprint) -> bool {
    footprint.free_grouping && footprint.scratch_per_item == 0
}

impl Common {
    pub fn info(&self) -> &KernelInfo {
        &self.tiers.program.kernels()[self.tiers.index]
    }

    fn limits(&self) -> Result<KernelLimits, CompileError> {
        let (storage, target) = (self.tiers.program.storage(self.tiers.index)?, self.tiers.program.target());
        let fitting = 1 << (GROUP_PRIVATE_BYTES / storage.private_bytes.max(1)).max(1).ilog2();
        let max_work_group_size =
            target.max_work_group_size().min(self.info().required_local_size.map_or(1, items).max(fitting));
        Ok(KernelLimits {
            max_work_group_size,
            preferred_multiple: (4 * target.lanes()).min(max_work_group_size),
            local_bytes: storage.local_bytes,
            private_bytes: storage.private_bytes,
        })
    }

    /// Further formats and samplers share code that serves all, so that compiling comes to an end.
    fn granted(&self, words: KnownWords) -> KnownWords {
        if words.is_empty() {
            return words;
        }
        let handles = self.handles.lock().unwrap_or_else(PoisonError::into_inner);
        let known: HashSet<_> = handles.iter().map(|handle| &handle.options.known_words).collect();
        if known.len() < MAX_IMAGE_VARIANTS || known.contains(&words) { words } else { KnownWords::default() }
    }

    fn handle(&self, options: CodegenOptions) -> Arc<Handle> {
        let mut handles = self.handles.lock().unwrap_or_else(PoisonError::into_inner);
        handles.iter().find(|handle| handle.options == options).cloned().unwrap_or_else(|| {
            let handle = Handle::new(&self.tiers, options);
            handles.push(handle.clone());
            handle
        })
    }

    fn plan(self: &Arc<Self>, request: &Request) -> Result<Planned, PlanError> {
        let (program, limits) = (&self.tiers.program, self.limits()?);
        let Request { dimensions, offset, global_size, local_argument_bytes, .. } = *request;
        let range_with = |local_size| NdRange { dimensions, offset, global_size, local_size };
        // An application that leaves the local size open changes it with every global size.
        let uniform_size = request.local_size.filter(|&size| range_with(size).is_uniform());
        let handle = self.handle(CodegenOptions {
            buffers_apart: request.buffers_apart,
            known_words: self.granted(request.known_words),
            large_ids: range_with([1; 3]).has_large_ids(),
            longest_chunk: shape::longest_chunk(global_size),
            ..program.variant(self.tiers.index, uniform_size)
        });
        let (most, lanes) = (limits.max_work_group_size, program.target().lanes());
        let local_size =
            request.local_size.unwrap_or_else(|| shape::local_size(global_size, most, lanes, self.pool.threads()));
        let planned = Planned::new(self.clone(), handle, range_with(local_size), local_argument_bytes);
        // The optimiser may remove what the kernel declares, so only its code can refuse such a launch.
        if items(local_size) > most
            || local_argument_bytes.saturating_add(limits.local_bytes) > self.local_memory_bytes
            || limits.private_bytes > self.private_memory_bytes
        {
            planned.fitted(false)?;
        }
        Ok(planned)
    }

    fn within(&self, what: &'static str, needed: u64, limit: u64) -> Result<usize, PlanError> {
        match needed > limit {
            true => Err(Excess::Amount { kernel: self.info().name.clone(), what, needed, limit }.into()),
            false => Ok(needed as usize),
        }
    }

    pub fn needs(&self, footprint: &Footprint, cut: &NdRange, local_argument_bytes: u64) -> Result<Needs, PlanError> {
        let local_bytes = local_argument_bytes.saturating_add(footprint.local_bytes.into());
        if local_bytes > self.local_memory_bytes {
            // The application counts without the padding that the code's layout adds.
            let declared = local_argument_bytes.saturating_add(self.limits()?.local_bytes);
            self.within("bytes of local memory", declared, self.local_memory_bytes)?;
        }
        let private = |what, needed| self.within(what, needed, self.private_memory_bytes);
        Ok(Needs {
            local_bytes: local_bytes as usize,
            scratch_bytes: private("bytes of private memory per group", footprint.scratch_bytes(cut.local_size))?,
            stack_bytes: private("bytes of private memory", footprint.stack_bytes)?,
        })
    }

    /// Interim code gets many boxes even on one thread, since it can be replaced only between two of them.
    pub fn fit(
        &self,
        code: &Code,
        range: NdRange,
        local_argument_bytes: u64,
        is_interim: bool,
    ) -> Result<Fitted, PlanError> {
        let (footprint, target) = (&code.object.footprint, self.tiers.program.target());
        if footprint.scratch_bytes([target.max_work_group_size(), 1, 1]) > GROUP_PRIVATE_BYTES {
            let most = self.limits()?.max_work_group_size;
            if items(range.local_size) > most {
                return Err(Excess::Group { kernel: self.info().name.clone(), most }.into());
            }
        }
        let product = |sizes: [u64; 3]| sizes.into_iter().fold(1, u64::saturating_mul);
        let instructions = |each: u32| product(range.global_size).saturating_mul(each.into());
        let is_brief = footprint.most_instructions.is_some_and(|each| instructions(each) <= BRIEF_INSTRUCTIONS)
            && epicl_config::settings().cpu_changeover.is_none();
        let threads = if is_brief { 1 } else { self.pool.threads().max(1 + usize::from(is_interim)) };
        let boxes = is_free(footprint).then(|| shape::boxes(range.global_size, footprint, target.lanes(), threads));
        let cut = NdRange { local_size: boxes.unwrap_or(range.local_size), ..range };
        let groups = self.within("work-groups", product(cut.groups()), usize::MAX as u64 - 1)?;
        let needs = self.needs(footprint, &cut, local_argument_bytes)?;
        let local_argument_bytes = local_argument_bytes as u32;
        Ok(Fitted {
            code: code.clone(),
            cut,
            header: Header { range: cut, local_argument_bytes, variables: 0, printf: 0, check: 0 }.to_bytes(),
            groups,
            items_per_group: (product(range.global_size) / groups as u64).max(1),
            needs,
            is_brief,
        })
    }
}

impl DeviceKernel for Kernel {
    fn limits(&self) -> Result<KernelLimits, Failure> {
        Ok(self.0.as_ref().map_err(PlanError::clone)?.limits()?)
    }

    fn plan(&self, request: &Request) -> Result<Arc<dyn Plan>, Refusal> {
        Ok(Arc::new(self.0.clone()?.plan(request)?))
    }
}
