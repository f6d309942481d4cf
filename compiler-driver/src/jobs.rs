//! Compiling in the background, and stopping it.

use crate::lock;
use epicl_os::child::Tether;
use epicl_os::exit;
use epicl_os::fork::PerProcess;
use epicl_os::topology::processors;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// A job only reads the cache and waits. The stages run on a thread of their own.
const STACK_BYTES: usize = 1 << 20;

/// Lets one thread stop another's compilation. gcc ends at once, and epicl's own stages run to their end.
#[derive(Debug)]
pub struct Cancellation {
    is_requested: AtomicBool,
    /// A library's destructor may still need a kernel after all else has been stopped.
    outlives_exit: bool,
    urgency: Urgency,
    gcc: Mutex<Option<Tether>>,
    children: Mutex<Vec<Arc<Cancellation>>>,
}

impl Cancellation {
    pub fn new() -> Arc<Self> {
        Self::with(exit::is_on_this_thread(), Urgency::Needed)
    }

    fn with(outlives_exit: bool, urgency: Urgency) -> Arc<Self> {
        let (is_requested, gcc, children) = Default::default();
        Arc::new(Self { is_requested, outlives_exit, urgency, gcc, children })
    }

    /// For one of several runs of gcc that go on side by side.
    pub(crate) fn child(&self) -> Arc<Self> {
        let child = Self::with(self.outlives_exit, self.urgency);
        lock(&self.children).push(child.clone());
        child.is_requested.fetch_or(self.is_requested.load(Ordering::SeqCst), Ordering::SeqCst);
        child
    }

    /// How many its compilation may keep busy. Improvements take one each, so that together they keep to their share.
    pub(crate) fn processors(&self) -> usize {
        match self.urgency {
            Urgency::Needed => processors(),
            Urgency::Improving => 1,
        }
    }

    pub(crate) fn request(&self) {
        self.is_requested.store(true, Ordering::SeqCst);
        *lock(&self.gcc) = None;
        lock(&self.children).iter().for_each(|child| child.request());
    }

    pub(crate) fn is_requested(&self) -> bool {
        self.is_requested.load(Ordering::SeqCst) || (exit::has_begun() && !self.outlives_exit)
    }

    /// Holds a child's tether during `wait`.
    pub(crate) fn guard<T>(&self, tether: Tether, wait: impl FnOnce() -> T) -> T {
        *lock(&self.gcc) = Some(tether);
        if self.is_requested() {
            self.request();
        }
        let result = wait();
        *lock(&self.gcc) = None;
        result
    }
}

/// Dropping this cancels its job.
pub struct Job(Arc<Cancellation>);

impl Drop for Job {
    fn drop(&mut self) {
        self.0.request();
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Urgency {
    /// A launch that has been enqueued needs the result. Its thread does the work itself if it gets there first.
    Needed,
    /// The result replaces code that is running, so the kernels keep half the processors.
    Improving,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Box<dyn FnOnce() + Send>>,
    threads: usize,
}

impl Urgency {
    fn queue(self) -> &'static Mutex<Queue> {
        static QUEUES: PerProcess<[Mutex<Queue>; 2]> = PerProcess::new();
        &QUEUES.get_or_init(Default::default)[self as usize]
    }

    pub(crate) fn has_waiting_jobs(self) -> bool {
        !lock(self.queue()).waiting.is_empty()
    }

    /// Has a thread call `work`, unless the job is dropped first or no thread can be had.
    pub fn start(self, work: impl FnOnce(&Arc<Cancellation>) + Send + 'static) -> Job {
        let cancellation = Cancellation::with(exit::is_on_this_thread(), self);
        let job = Job(cancellation.clone());
        self.detach(move || _ = (!cancellation.is_requested()).then(|| work(&cancellation)));
        job
    }

    pub(crate) fn detach(self, work: impl FnOnce() + Send + 'static) {
        let most = match self {
            Self::Needed => processors(),
            Self::Improving => processors().div_ceil(2),
        };
        let mut queue = lock(self.queue());
        if queue.threads < most && epicl_os::thread::spawn("epicl-compiler", STACK_BYTES, move || self.drain()).is_ok()
        {
            queue.threads += 1;
        }
        if queue.threads > 0 {
            queue.waiting.push_back(Box::new(work));
        }
    }

    /// A thread ends when the queue is empty.
    fn drain(self) {
        loop {
            let mut queue = lock(self.queue());
            let Some(work) = queue.waiting.pop_front() else { return queue.threads -= 1 };
            drop(queue);
            let _ = catch_unwind(AssertUnwindSafe(work));
        }
    }
}
