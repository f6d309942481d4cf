//! The threads that the compiler's stages run on. The caller's own may have a small stack and any rounding mode.

use epicl_clc::limits::STACK_BYTES;
use epicl_os::thread::{spawn, spawn_scoped};
pub(crate) use epicl_os::topology::processors;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

const NAME: &str = "epicl-compiler";

fn guarded<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("internal error: {} (this is a bug in epicl)", message.unwrap_or("the compiler panicked")))
    })
}

/// Runs `work` on a large stack and waits for it. A panic becomes an error.
pub(crate) fn isolated<T: Send>(work: impl FnOnce() -> Result<T, String> + Send) -> Result<T, String> {
    std::thread::scope(|scope| {
        let thread = spawn_scoped(scope, NAME, STACK_BYTES, || guarded(work));
        let thread = thread.map_err(|error| format!("cannot start the compiler's thread: {error}"))?;
        thread.join().unwrap_or_else(|_| Err("internal error: the compiler's thread ended early".into()))
    })
}

/// Starts `work` if a thread can be had.
pub(crate) fn in_background(work: impl FnOnce() + Send + 'static) {
    let _ = spawn(NAME, STACK_BYTES, || {
        guarded(|| {
            work();
            Ok(())
        })
    });
}

/// Calls `work` for each index below `count`, on as many threads as there are processors.
pub fn in_parallel(count: usize, work: impl Fn(usize) + Sync) {
    let next = AtomicUsize::new(0);
    let drain =
        || std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&i| i < count).for_each(&work);
    std::thread::scope(|scope| {
        for _ in 1..processors().min(count) {
            let _ = spawn_scoped(scope, NAME, STACK_BYTES, drain);
        }
        drain();
    });
}
