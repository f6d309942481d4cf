//! One last call when the process exits.
//!
//! It runs with the libraries' destructors, and so after the application's `atexit` handlers, which may still use
//! OpenCL. A handler of our own would run before those that were registered earlier.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

static LAST_CALL: OnceLock<fn()> = OnceLock::new();
static EXITING_THREAD: AtomicUsize = AtomicUsize::new(0);

#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = {
    extern "C" fn destructor() {
        EXITING_THREAD.store(this_thread(), Ordering::SeqCst);
        if let Some(call) = LAST_CALL.get() {
            let _ = std::panic::catch_unwind(call);
        }
    }
    destructor
};

fn this_thread() -> usize {
    // SAFETY: the call has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

/// Only the first function that is given counts.
pub fn at_last(call: fn()) {
    LAST_CALL.get_or_init(|| call);
}

/// Whether the last call has begun.
pub fn has_begun() -> bool {
    EXITING_THREAD.load(Ordering::SeqCst) != 0
}

/// Whether the caller is a destructor that runs after the last call.
pub fn is_on_this_thread() -> bool {
    EXITING_THREAD.load(Ordering::SeqCst) == this_thread()
}
