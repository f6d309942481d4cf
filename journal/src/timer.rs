//! How long things take, for `epicl run --profile`.

use crate::{Record, write};
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Activity {
    Launch,
    /// A copy, a fill or any other command.
    Command,
    /// A launch waits for its kernel's code.
    Wait,
    /// The front end works on a program.
    Build,
    /// epicl's own stages work on a kernel.
    Compile,
    Gcc,
}

/// Kernels of different programs often share a name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Subject {
    pub name: String,
    /// The start of the hash of a kernel's program.
    pub program: String,
    /// A kernel's instruction set.
    pub target: String,
}

impl Subject {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Span {
    pub activity: Activity,
    pub subject: Subject,
    /// By a clock that all processes share.
    pub start: u64,
    pub nanoseconds: u64,
    pub thread: u32,
}

/// Records a span when it is dropped.
pub struct Timer {
    span: Option<Span>,
}

impl Timer {
    /// Does nothing unless `profile` is set.
    #[inline]
    pub fn start(activity: Activity, subject: impl FnOnce() -> Subject) -> Self {
        let span = || Span { activity, subject: subject(), start: epicl_os::clock::now(), nanoseconds: 0, thread: 0 };
        Self { span: epicl_config::settings().profile.then(span) }
    }

    /// Ends with a time that another clock measured.
    pub fn stop_after(mut self, nanoseconds: u64) {
        self.stop(Some(nanoseconds));
    }

    /// Records nothing.
    pub fn cancel(mut self) {
        self.span = None;
    }

    fn stop(&mut self, nanoseconds: Option<u64>) {
        static THREADS: AtomicU32 = AtomicU32::new(1);
        thread_local!(static THREAD: u32 = THREADS.fetch_add(1, Relaxed));
        let Some(span) = self.span.take() else { return };
        let end = epicl_os::clock::now();
        let (nanoseconds, thread) = (nanoseconds.unwrap_or(end - span.start), THREAD.with(|&number| number));
        let start = end.saturating_sub(nanoseconds).max(span.start);
        // A full disk should not stop the program, or flood its output.
        let _ = write(&Record::Span(Span { start, nanoseconds, thread, ..span }));
    }
}

impl Drop for Timer {
    #[inline]
    fn drop(&mut self) {
        if self.span.is_some() {
            self.stop(None);
        }
    }
}
