//! Devices that are far enough away that waiting for each command would cost more than running it.
//!
//! A command for such a device is *issued* as soon as those before it in its queue have been, and *retires* when the
//! device has answered for it and for them. The device works in the order of issue, reads and writes of its
//! [`crate::device::SeparateMemory`] included, so nothing can tell that a command began early.

use smallvec::SmallVec;

use crate::device::{Failure, Outcome};
use crate::watch::Watch;

/// Names one piece of issued work. It must be given to [`Pipeline::wait`] once.
pub type Ticket = u64;

pub trait Pipeline: Send + Sync {
    /// Why the device is gone for good, if it is.
    fn loss(&self) -> Option<Failure>;

    /// Within the device's memory, between ranges that do not overlap.
    fn copy(&self, to: u64, from: u64, bytes: u64) -> Ticket;

    fn fill(&self, to: u64, bytes: u64, pattern: &[u8]) -> Ticket;

    /// Does nothing, after all that came before it.
    fn fence(&self) -> Ticket;

    /// Sends what has been issued, which may wait in a buffer until then.
    fn flush(&self);

    fn wait(&self, ticket: Ticket) -> Completion;
}

pub enum Completion {
    Ran(Outcome),
    /// Work that it depended on has failed.
    Skipped,
    /// The kernel could not be compiled or loaded there.
    NoCode(Failure),
}

/// What running or issuing a command leaves.
#[derive(Default)]
pub(crate) struct Progress {
    /// Work whose failure must keep this command from running.
    pub after: Vec<Ticket>,
    /// The application can read how long the command takes.
    pub is_timed: bool,
    pub tickets: SmallVec<[Ticket; 2]>,
    /// How long it took by the device's own clock, if that is not the host's.
    pub nanoseconds: Option<u64>,
    /// The issued launches that are checked or profiled.
    pub watches: Vec<(Ticket, Watch)>,
}

impl Progress {
    /// As [`Progress::record`], for issued work.
    pub fn retire(&mut self, ticket: Ticket, mut outcome: Outcome) -> crate::Result<()> {
        if let Some(index) = self.watches.iter().position(|(watched, _)| *watched == ticket) {
            self.watches.remove(index).1.end(&mut outcome);
        }
        self.record(outcome)
    }

    /// Prints what a launch printed, and counts its time.
    #[inline]
    pub fn record(&mut self, outcome: Outcome) -> crate::Result<()> {
        if !outcome.printed.is_empty() {
            crate::process::print(&outcome.printed);
        }
        if let Some(nanoseconds) = outcome.emulated_nanoseconds {
            self.nanoseconds = Some(self.nanoseconds.unwrap_or(0).saturating_add(nanoseconds));
        }
        if !outcome.faults.is_empty() {
            crate::check::report(&outcome.faults)?;
        }
        outcome.failure.map_or(Ok(()), |why| Err(crate::error!(opencl_sys::CL_OUT_OF_RESOURCES, "{why}")))
    }
}
