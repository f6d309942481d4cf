//! Living in someone else's process: `fork`, threads, the clock and the standard streams.

use std::io::Write;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

static GENERATION: AtomicU32 = AtomicU32::new(0);

/// How many times `fork` lies between this process and the one that called [`watch_for_fork`].
pub(crate) fn generation() -> u32 {
    GENERATION.load(Ordering::Relaxed)
}

pub fn watch_for_fork() {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    // SAFETY: the handler is async-signal-safe, and the library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

/// A value that a child process makes anew, without touching its parent's, whose locks may be held for ever.
pub struct PerProcess<T> {
    value: OnceLock<T>,
    child: OnceLock<Box<PerProcess<T>>>,
}

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self { value: OnceLock::new(), child: OnceLock::new() }
    }

    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        (0..generation()).fold(self, |cell, _| cell.child.get_or_init(Box::default)).value.get_or_init(make)
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// A panic becomes one call's error; it does not make every later call fail.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a thread that takes none of the application's signals, and tells whether that worked.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> bool {
    /// Callbacks and native kernels are the application's code, and expect the C library's usual stack.
    const STACK_BYTES: usize = 8 << 20;
    let (mut blocked, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is initialised before it is read. A new thread inherits the mask.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP] {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), before.as_mut_ptr());
        let started = std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(work).is_ok();
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut());
        started
    }
}

/// Nanoseconds on the one clock of profiling and of the host and device timers.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Writes kernels' output through the C library, so that it keeps its place among the application's own.
pub(crate) fn print(text: &[u8]) {
    unsafe extern "C" {
        static mut stdout: *mut libc::FILE;
    }
    // SAFETY: the stream is the C library's, and the text is valid for its length.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

/// Writes one line of `EPICL_LOG`, in one piece.
pub fn log(line: std::fmt::Arguments) {
    // With standard error closed there is nobody to tell.
    let _ = std::io::stderr().write_all(format!("epicl: {line}\n").as_bytes());
}
