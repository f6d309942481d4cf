//! State that a child of `fork` must not share with its parent.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Once, OnceLock};

static GENERATION: AtomicU32 = AtomicU32::new(0);

/// How many times `fork` lies between this process and the one that called [`watch`].
#[inline]
pub fn generation() -> u32 {
    GENERATION.load(Ordering::Relaxed)
}

pub fn watch() {
    extern "C" fn in_child() {
        GENERATION.fetch_add(1, Ordering::Relaxed);
    }
    static ONCE: Once = Once::new();
    // SAFETY: the handler is async-signal-safe, and the library is never unloaded.
    ONCE.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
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
