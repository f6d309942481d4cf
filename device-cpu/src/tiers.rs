//! Which back end's code a launch runs.
//!
//! A kernel starts on the built-in back end's code, which is ready soonest. Once it is hot, gcc compiles it in the
//! background, and that code takes the place of the first in the [`Handle`] through which launches reach it.

use crate::loader::{Entry, Image, LoadError};
use epicl_abi::CodegenOptions;
use epicl_compiler_driver::{Backend, Cancellation, Job, KernelError, Object, Program, Urgency, has_builtin_backend};
use epicl_config::{CpuBackend, settings};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

/// A kernel that has run this long in one process is likely to go on.
const HOT: Duration = Duration::from_millis(10);
/// The run time goes into the cache when it reaches this, and then whenever it has grown by half.
const FIRST_STORED: Duration = Duration::from_millis(1);
/// About what gcc takes to start and link, and for each byte of the built-in back end's object.
const GCC_START: Duration = Duration::from_millis(60);
const GCC_PER_BYTE: Duration = Duration::from_micros(20);

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum CodeError {
    #[error(transparent)]
    Compile(#[from] KernelError),
    #[error("cannot load the code of the kernel `{kernel}`: {cause}")]
    Load { kernel: String, cause: LoadError },
}

#[derive(Clone)]
pub(crate) struct Code {
    /// Keeps `entry` mapped.
    pub object: Arc<Object>,
    pub entry: Entry,
}

/// What the variants of one kernel share.
pub(crate) struct Tiers {
    pub program: Arc<Program>,
    pub index: usize,
    /// The only back end to use, if there is no choice.
    only: Option<Backend>,
    /// How long the kernel has run on interim code in this process, and how much of that the cache knows.
    nanoseconds: AtomicU64,
    stored_nanoseconds: AtomicU64,
    /// Whether earlier processes ran it for as long as gcc takes.
    has_repaid_gcc: OnceLock<bool>,
}

/// The code of one variant.
pub(crate) struct Handle {
    tiers: Arc<Tiers>,
    pub options: CodegenOptions,
    /// Runs until `best` is there.
    interim: OnceLock<Code>,
    /// gcc's code, or the interim code once nothing better can be had.
    best: OnceLock<Code>,
    /// Held while the code that a launch needs is obtained.
    obtaining: Mutex<()>,
    promotion: OnceLock<Job>,
}

impl Tiers {
    pub fn new(program: &Arc<Program>, index: usize) -> Arc<Self> {
        let only = match settings().cpu_backend {
            _ if !has_builtin_backend(program.target()) => Some(Backend::Gcc),
            CpuBackend::Gcc => Some(Backend::Gcc),
            CpuBackend::Builtin if !program.options(None).debug => Some(Backend::Builtin),
            CpuBackend::Builtin | CpuBackend::Auto => None,
        };
        if only == Some(Backend::Gcc) {
            program.prefetch(index);
        }
        let (nanoseconds, stored_nanoseconds) = Default::default();
        Arc::new(Self {
            program: program.clone(),
            index,
            only,
            nanoseconds,
            stored_nanoseconds,
            has_repaid_gcc: OnceLock::new(),
        })
    }

    pub fn name(&self) -> &str {
        &self.program.kernels()[self.index].name
    }

    fn load(&self, object: Arc<Object>) -> Result<Code, CodeError> {
        let image = object.attachment(|| {
            let visible = (object.options.debug || object.options.lines)
                .then(|| Image::open_for_debugger(self.name(), &object.elf))
                .flatten();
            visible.map_or_else(|| Image::map(&object.elf), Ok)
        });
        let entry = image.map_err(|cause| CodeError::Load { kernel: self.name().into(), cause })?.entry;
        Ok(Code { object, entry })
    }

    fn note(&self, sentence: &str) {
        self.program.add_to_log(&format!("warning: {sentence}"));
        if settings().log {
            epicl_runtime::process::log(format_args!("{sentence}"));
        }
    }

    /// Asks once. The count starts again, so that a gcc that fails is not waited for in every run.
    fn has_repaid_gcc(&self, interim: &Object) -> bool {
        *self.has_repaid_gcc.get_or_init(|| {
            let cost = GCC_START + GCC_PER_BYTE * interim.elf.len() as u32;
            let has_repaid = self.program.stored_run_time(self.index) >= cost;
            if has_repaid {
                self.program.store_run_time(self.index, Duration::ZERO);
            }
            has_repaid
        })
    }

    /// Counts a launch that ran on interim code. Storing as it goes needs no work at the process's exit.
    pub fn add_run_time(&self, time: Duration) {
        let time = time.as_nanos() as u64;
        let (total, stored) = (self.nanoseconds.fetch_add(time, Relaxed) + time, self.stored_nanoseconds.load(Relaxed));
        if total >= (stored + stored / 2).max(FIRST_STORED.as_nanos() as u64)
            && self.stored_nanoseconds.compare_exchange(stored, total, Relaxed, Relaxed).is_ok()
        {
            let sum = self.program.stored_run_time(self.index) + Duration::from_nanos(total - stored);
            self.program.store_run_time(self.index, sum);
        }
    }
}

impl Handle {
    pub fn new(tiers: &Arc<Tiers>, options: CodegenOptions) -> Arc<Self> {
        let (interim, best, obtaining, promotion) = Default::default();
        Arc::new(Self { tiers: tiers.clone(), options, interim, best, obtaining, promotion })
    }

    #[inline]
    pub fn best(&self) -> Option<&Code> {
        self.best.get()
    }

    pub fn interim(&self) -> Option<&Code> {
        self.interim.get()
    }

    /// Begins to obtain the code, so that the kernels of launches in a queue compile side by side.
    pub fn anticipate(self: &Arc<Self>, is_timed: bool) -> Option<Job> {
        let handle = self.clone();
        (!self.is_ready(is_timed))
            .then(|| Urgency::Needed.start(move |cancellation| drop(handle.obtain(is_timed, cancellation))))
    }

    pub fn is_ready(&self, is_timed: bool) -> bool {
        self.best.get().is_some() || (!is_timed && self.interim.get().is_some())
    }

    /// Returns when there is code. A launch that the application times waits for the best, or a tuner would choose by
    /// the speed of code that is about to be replaced.
    pub fn obtain(&self, is_timed: bool, cancellation: &Arc<Cancellation>) -> Result<(), CodeError> {
        let _obtaining = self.obtaining.lock().unwrap_or_else(PoisonError::into_inner);
        if self.is_ready(is_timed) {
            return Ok(());
        }
        if let Some(backend) = self.tiers.only {
            return self.compile(backend, cancellation).map(|code| _ = self.best.set(code));
        }
        let Tiers { program, index, .. } = &*self.tiers;
        let is_forced = settings().cpu_changeover.is_some();
        // Only gcc's code has line numbers, and only gcc leaves files to keep.
        let wants_gcc = is_timed || self.options.debug || self.options.lines || settings().keep_dir.is_some();
        if !is_forced && (wants_gcc || program.has_object(*index, &self.options)) && self.try_gcc(cancellation)? {
            return Ok(());
        }
        let stored = program.stored_object(*index, &self.options).and_then(|object| self.tiers.load(object).ok());
        let interim = match stored.map_or_else(|| self.compile(Backend::Builtin, cancellation), Ok) {
            Ok(interim) => interim,
            Err(error) => {
                self.compile(Backend::Gcc, cancellation)
                    .map(|code| _ = self.best.set(code))
                    .map_err(|_| error.clone())?;
                self.tiers.note(&format!("gcc takes the place of the built-in back end: {error}"));
                return Ok(());
            }
        };
        // Without gcc, trying it costs nothing and settles the matter.
        let is_due = is_forced || program.compiler().toolchain().is_err() || self.tiers.has_repaid_gcc(&interim.object);
        if (wants_gcc && !is_forced) || (is_due && !self.try_gcc(cancellation)?) {
            let _ = self.best.set(interim.clone());
        }
        let _ = self.interim.set(interim);
        Ok(())
    }

    fn compile(&self, backend: Backend, cancellation: &Arc<Cancellation>) -> Result<Code, CodeError> {
        self.tiers.load(self.tiers.program.compile(backend, self.tiers.index, &self.options, cancellation)?)
    }

    /// Says whether gcc's code is now the best. Only a cancellation is an error.
    fn try_gcc(&self, cancellation: &Arc<Cancellation>) -> Result<bool, CodeError> {
        self.adopt(self.compile(Backend::Gcc, cancellation))
    }

    fn adopt(&self, compiled: Result<Code, CodeError>) -> Result<bool, CodeError> {
        match compiled {
            Ok(code) => _ = self.best.set(code),
            Err(CodeError::Compile(error)) if error.cause.is_cancellation() => return Err(error.into()),
            Err(error) => {
                let why =
                    if let CodeError::Compile(error) = &error { error.cause.to_string() } else { error.to_string() };
                self.tiers.note(&format!(
                    "the kernel `{}` stays on the code that it has, which is slower than gcc's: {why}",
                    self.tiers.name()
                ));
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Starts gcc if the kernel is hot, counting a launch that has been under way for `elapsed`.
    pub fn promote_if_hot(self: &Arc<Self>, elapsed: Duration) {
        if Duration::from_nanos(self.tiers.nanoseconds.load(Relaxed)) + elapsed < HOT {
            return;
        }
        self.promotion.get_or_init(|| {
            // The job must not keep the handle, since dropping the handle is what cancels it.
            let (handle, tiers, options) = (Arc::downgrade(self), self.tiers.clone(), self.options.clone());
            Urgency::Improving.start(move |cancellation| {
                let object = tiers.program.compile(Backend::Gcc, tiers.index, &options, cancellation);
                if let Some(handle) = handle.upgrade()
                    && let Ok(false) =
                        handle.adopt(object.map_err(CodeError::from).and_then(|object| tiers.load(object)))
                    && let Some(interim) = handle.interim.get()
                {
                    let _ = handle.best.set(interim.clone());
                }
            })
        });
    }
}
