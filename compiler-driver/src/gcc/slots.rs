//! Bounds the runs of gcc that are under way, in number and in memory, and ends them when the process exits.

use crate::{Cancellation, ToolchainError, lock};
use epicl_os::fork::PerProcess;
use epicl_os::topology;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

/// About what gcc 12 takes for an empty file, and for each byte of generated C.
const BASE_BYTES: u64 = 32 << 20;
const BYTES_PER_BYTE_OF_C: u64 = 400;
/// All runs together get this much for each processor, and at most a quarter of the memory.
const BYTES_PER_PROCESSOR: u64 = 384 << 20;
/// How long an exit waits for the threads of ended runs to remove their files.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

struct Slots {
    most_runs: usize,
    most_bytes: u64,
    taken: Mutex<Vec<(Arc<Cancellation>, u64)>>,
    freed: Condvar,
}

/// The right to run gcc once. Drop it after the run's files.
pub(super) struct Slot<'a>(&'a Slots, Arc<Cancellation>);

fn slots() -> &'static Slots {
    static SLOTS: PerProcess<Slots> = PerProcess::new();
    SLOTS.get_or_init(|| {
        let processors = topology::processors();
        Slots::new(processors, (topology::memory_bytes() / 4).min(BYTES_PER_PROCESSOR * processors as u64))
    })
}

pub(super) fn take(c_bytes: usize, cancellation: &Arc<Cancellation>) -> Result<Slot<'static>, ToolchainError> {
    epicl_os::exit::at_last(|| slots().cancel_all());
    slots().take(BASE_BYTES + BYTES_PER_BYTE_OF_C * c_bytes as u64, cancellation)
}

impl Slots {
    fn new(most_runs: usize, most_bytes: u64) -> Self {
        Self { most_runs, most_bytes, taken: Mutex::default(), freed: Condvar::new() }
    }

    /// A run that is over the bound by itself runs alone.
    fn admits(&self, taken: &[(Arc<Cancellation>, u64)], bytes: u64) -> bool {
        let total = taken.iter().map(|(_, bytes)| bytes).sum::<u64>() + bytes;
        taken.is_empty() || (taken.len() < self.most_runs && total <= self.most_bytes)
    }

    fn take(&self, bytes: u64, cancellation: &Arc<Cancellation>) -> Result<Slot<'_>, ToolchainError> {
        let must_wait = |taken: &mut Vec<_>| !cancellation.is_requested() && !self.admits(taken, bytes);
        let mut taken = self.freed.wait_while(lock(&self.taken), must_wait).unwrap_or_else(PoisonError::into_inner);
        if cancellation.is_requested() {
            return Err(ToolchainError::Cancelled);
        }
        taken.push((cancellation.clone(), bytes));
        Ok(Slot(self, cancellation.clone()))
    }

    fn cancel_all(&self) {
        let taken = lock(&self.taken);
        taken.iter().for_each(|(cancellation, _)| cancellation.request());
        drop(self.freed.wait_timeout_while(taken, EXIT_PATIENCE, |taken| !taken.is_empty()));
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        lock(&self.0.taken).retain(|(cancellation, _)| !Arc::ptr_eq(cancellation, &self.1));
        self.0.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_share_the_memory_and_one_that_is_too_large_runs_alone() {
        let slots = Slots::new(3, 100);
        let admits = |bytes| slots.admits(&lock(&slots.taken), bytes);
        let take = |bytes| slots.take(bytes, &Cancellation::new()).unwrap();
        assert!(admits(500));
        let first = take(60);
        assert!(admits(40) && !admits(41));
        let _others = [take(1), take(1)];
        assert!(!admits(1));
        drop(first);
        assert!(admits(98));
    }
}
