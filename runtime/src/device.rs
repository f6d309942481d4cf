//! What the runtime asks of a device. Queues, events, argument packing and the movement of buffers stay here.
//!
//! Any method may be called from any thread, the application's own included, and from several at once. A child
//! process opens its devices afresh after `fork` and never touches or drops those it inherited, so a device needs no
//! care for `fork` as long as it keeps its state in itself and not in statics.

use std::ptr::NonNull;
use std::sync::Arc;

use epicl_abi::{NdRange, Target, check};

use crate::pipeline::{Pipeline, Ticket};

pub use epicl_os::domains::Domain;

/// A built program.
pub use epicl_compiler_driver::Program as Executable;

/// A device's own error, which reads as a sentence for the user. The runtime only passes it on.
#[derive(Clone, Debug)]
pub struct Failure(Arc<dyn std::error::Error + Send + Sync>);

impl<E: std::error::Error + Send + Sync + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(Arc::new(error))
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

/// The facts that differ between devices. What follows from the [`Target`] is not repeated here.
#[derive(Clone, Debug)]
pub struct Properties {
    pub target: Target,
    pub name: String,
    pub vendor: String,
    pub vendor_id: u32,
    pub compute_units: u32,
    pub clock_mhz: u32,
    pub global_memory_bytes: u64,
    pub max_allocation_bytes: u64,
    pub local_memory_bytes: u64,
    pub cache_bytes: u64,
    pub cache_line_bytes: u32,
    pub printf_buffer_bytes: u64,
}

pub trait Device: Send + Sync {
    fn properties(&self) -> &Properties;

    /// Called once per program and kernel, by `clCreateKernel`, so it must be cheap. Dropping the result, and the
    /// plans made from it, unloads the code.
    fn kernel(&self, program: &Arc<Executable>, name: &str) -> Arc<dyn DeviceKernel>;

    /// `None` where kernels work on host memory.
    fn separate_memory(&self) -> Option<&dyn SeparateMemory> {
        None
    }

    /// Present where commands are sent ahead of their turn. Such a device has separate memory.
    fn pipeline(&self) -> Option<&dyn Pipeline> {
        None
    }

    /// A context keeps the result for as long as it lives. A device lets go of what it holds for the process when the
    /// last is dropped.
    fn claim(&self) -> Option<Box<dyn Send + Sync>> {
        None
    }

    /// A sub-device for each NUMA node or cache, if the device spans several. It must be cheap.
    fn partition_by(&self, _domain: Domain) -> Option<Vec<Arc<dyn Device>>> {
        None
    }

    /// Sub-devices with these numbers of compute units, whose sum the runtime has checked. Only CPUs are asked.
    fn partition(&self, _compute_units: &[u32]) -> Option<Vec<Arc<dyn Device>>> {
        None
    }
}

pub trait DeviceKernel: Send + Sync {
    /// For the work-group queries. A launch does not ask.
    fn limits(&self) -> Result<KernelLimits, Failure>;

    /// Picks the local size and the variant. It may compile, or leave that to [`Plan::prepare`]. Called while
    /// enqueueing, and only when the request differs from the kernel object's last one.
    fn plan(&self, request: &Request) -> Result<Arc<dyn Plan>, Refusal>;
}

#[derive(Clone, Copy, Debug)]
pub struct KernelLimits {
    pub max_work_group_size: u32,
    pub preferred_multiple: u32,
    /// The kernel's own `local` variables.
    pub local_bytes: u64,
    pub private_bytes: u64,
}

/// The shape of a launch, checked against the device's limits and the kernel's attributes. No global size is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global_size: [u64; 3],
    /// The application's or the kernel's required one. `None` leaves the choice to the device.
    pub local_size: Option<[u32; 3]>,
    /// All the `local` arguments with their padding.
    pub local_argument_bytes: u64,
    /// No two arguments share memory.
    pub buffers_apart: bool,
    pub known_words: epicl_abi::KnownWords,
}

#[derive(Clone, Debug)]
pub enum Refusal {
    /// The local size is more than this kernel allows: `CL_INVALID_WORK_GROUP_SIZE`.
    WorkGroupSize(Failure),
    /// The code could not be built or loaded, or local memory does not suffice: `CL_OUT_OF_RESOURCES`.
    Resources(Failure),
}

/// What a kernel asks beyond a device's means.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Excess {
    #[error("the private variables of `{kernel}` allow groups of {most} at most")]
    Group { kernel: String, most: u32 },
    #[error("`{kernel}` needs {needed} {what}, and the limit is {limit}")]
    Amount { kernel: String, what: &'static str, needed: u64, limit: u64 },
}

impl From<Excess> for Refusal {
    fn from(excess: Excess) -> Self {
        match excess {
            Excess::Group { .. } => Self::WorkGroupSize(excess.into()),
            Excess::Amount { .. } => Self::Resources(excess.into()),
        }
    }
}

/// A variant with its range, good for any number of launches.
pub trait Plan: Send + Sync {
    /// The range with the local size that was chosen.
    fn range(&self) -> NdRange;

    /// Called when a launch is enqueued, to start compiling without waiting. `is_timed` says that the application can
    /// read the launch's duration.
    fn anticipate(&self, _is_timed: bool) {}

    /// Waits until the code is there. It is called before a launch's clock starts, and [`Plan::run`] does without it.
    fn prepare(&self, _is_timed: bool) -> Result<(), Failure> {
        Ok(())
    }

    /// Runs the kernel to its end. The caller may be an application's thread with a small stack and any
    /// floating-point state, which is left as it was. This is the hot path of a tiny launch.
    ///
    /// # Safety
    /// The addresses in `launch` must be the device's, and stay allocated until this returns.
    unsafe fn run(&self, launch: &Launch) -> Outcome;

    /// Takes the place of [`Plan::run`] on a device with a [`Pipeline`]. The launch is skipped if any of `after` fails.
    fn issue(&self, _launch: &Launch, _after: &[Ticket], _is_timed: bool) -> Option<Ticket> {
        None
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// The argument block, not aligned.
    pub arguments: &'a [u8],
    /// The address of the program-scope variables, or 0.
    pub variables: u64,
    /// What [`check::Table::new`] takes. Empty unless checking is on.
    pub ranges: &'a [check::Range],
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The formatted output of `printf`, which the runtime writes to standard output.
    pub printed: Vec<u8>,
    /// Why the kernel did not finish, which fails the event.
    pub failure: Option<Failure>,
    /// What a checked kernel did wrong, which fails it too.
    pub faults: Vec<check::Fault>,
    /// How long the launch took by an emulated clock, or another machine's. Profiling then reports this and not the host's time.
    pub emulated_nanoseconds: Option<u64>,
}

/// Memory that only the device's kernels address. The runtime copies buffers in before a launch, evicts others to the
/// host when [`SeparateMemory::allocate`] fails, and makes one of these calls or one launch at a time.
pub trait SeparateMemory: Send + Sync {
    /// A device address aligned to [`epicl_abi::launch::ALIGNMENT`]. `Ok(None)` means that there is no room.
    fn allocate(&self, bytes: u64) -> Result<Option<u64>, Failure>;
    fn free(&self, address: u64, bytes: u64);
    fn write(&self, address: u64, data: &[u8]) -> Result<(), Failure>;
    fn read(&self, address: u64, data: &mut [u8]) -> Result<(), Failure>;
    fn free_bytes(&self) -> u64;
}

/// The host's memory, where every memory object has its home, whatever devices its context holds.
pub trait HostMemory: Send + Sync {
    /// `alignment` is a power of two, from [`epicl_abi::launch::ALIGNMENT`] to the page size.
    fn allocate(&self, bytes: usize, alignment: usize) -> Option<NonNull<u8>>;

    /// # Safety
    /// The three values must be those of one call of [`HostMemory::allocate`], and the block must be out of use.
    unsafe fn free(&self, block: NonNull<u8>, bytes: usize, alignment: usize);

    /// # Safety
    /// Both ranges must be valid, and must not overlap.
    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize);

    /// # Safety
    /// The range must be valid. `bytes` is a multiple of the pattern's length, a power of two up to 128.
    unsafe fn fill(&self, to: *mut u8, bytes: usize, pattern: &[u8]);
}
