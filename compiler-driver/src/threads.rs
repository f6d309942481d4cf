//! The threads that the compiler's stages run on. The caller's own may have a small stack and any rounding mode.

use crate::CompileError;
use epicl_clc::limits::STACK_BYTES;
use epicl_os::thread::{panic_message, spawn_scoped};
use epicl_os::topology::processors;
use std::sync::atomic::{AtomicUsize, Ordering};

const NAME: &str = "epicl-compiler";

/// Runs `work` on a large stack and waits for it. A panic becomes an error.
pub(crate) fn isolated<T: Send>(work: impl FnOnce() -> Result<T, CompileError> + Send) -> Result<T, CompileError> {
    std::thread::scope(|scope| {
        let thread =
            spawn_scoped(scope, NAME, STACK_BYTES, work).map_err(|error| CompileError::NoThread(error.into()))?;
        thread.join().unwrap_or_else(|panic| Err(CompileError::Panic(panic_message(&*panic).into())))
    })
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
