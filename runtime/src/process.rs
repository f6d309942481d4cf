//! Living in someone else's process: `fork`, threads, the clock and the standard streams.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use epicl_os::clock::now;
pub(crate) use epicl_os::fork::generation;
pub use epicl_os::fork::{PerProcess, watch as watch_for_fork};

/// A panic becomes one call's error; it does not make every later call fail.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a thread that takes none of the application's signals, and tells whether that worked.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> bool {
    /// Callbacks and native kernels are the application's code, and expect the C library's usual stack.
    const STACK_BYTES: usize = 8 << 20;
    epicl_os::thread::spawn(name, STACK_BYTES, work).is_ok()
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
