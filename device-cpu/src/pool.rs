//! The worker threads, and how a range of work is shared with them.
//!
//! The thread that brings a job works on it too, and never waits for a worker that has not joined. The range is split
//! into one share per thread, the same from job to job so that data stays in its core's cache. A thread takes
//! shrinking chunks from the front of its own share, then from the others'. The pool serves one job at a time; the
//! thread that brings another works alone until the pool is free.

use crate::placement::Placement;
use epicl_os::{affinity, futex};
use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU32, AtomicUsize};
use std::sync::{Arc, Mutex, Once, PoisonError};
use std::time::{Duration, Instant};

/// How long a thread looks for news before it sleeps. It covers the gap between an interpreter's launches.
const SPIN: Duration = Duration::from_micros(120);
/// After this much of it, the thread lets others have its processor between looks.
const SELFISH_SPIN: Duration = Duration::from_micros(5);
const WORKER_STACK_BYTES: usize = 2 << 20;
/// A chunk is this fraction of what is left of a share.
const CHUNKS_PER_SHARE: usize = 8;
/// In [`Shared::members`]: workers may still join.
const OPEN: u32 = 1 << 31;
/// In [`Shared::members`]: the job's owner sleeps until the last worker leaves.
const AWAITED: u32 = 1 << 30;

/// Each thread that takes part calls this once, and works until its chunks run out.
type Task<'a> = &'a (dyn Fn(&mut Chunks) + Sync);

/// Keeps neighbours off one another's cache lines.
#[repr(align(128))]
#[derive(Default)]
struct Share {
    next: AtomicUsize,
    end: AtomicUsize,
}

#[derive(Default)]
struct Shared {
    is_taken: AtomicBool,
    is_closing: AtomicBool,
    /// Counts jobs. Idle workers sleep on it.
    epoch: AtomicU32,
    sleepers: AtomicU32,
    /// The number of workers inside the job, and two flags.
    members: AtomicU32,
    /// Points to a [`Task`] while the job has members or is open.
    task: AtomicPtr<()>,
    grain: AtomicUsize,
    /// Where the latest job's owner was running.
    owners_processor: AtomicI32,
    shares: Box<[Share]>,
    placement: Placement,
    /// A worker's panic, which becomes that of the job's owner.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    has_panicked: AtomicBool,
}

pub(crate) struct Pool {
    shared: Arc<Shared>,
    started: Once,
}

/// One thread's source of work.
pub(crate) struct Chunks<'a> {
    shares: &'a [Share],
    current: usize,
    unvisited: usize,
    grain: usize,
    /// This thread brought the job.
    pub is_owner: bool,
}

impl Iterator for Chunks<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        while self.unvisited > 0 {
            let share = &self.shares[self.current];
            let end = share.end.load(Relaxed);
            let after = |start: usize| start + ((end - start) / CHUNKS_PER_SHARE).max(self.grain).min(end - start);
            if let Ok(start) = share.next.fetch_update(Relaxed, Relaxed, |start| (start < end).then(|| after(start))) {
                return Some(start..after(start));
            }
            self.current = (self.current + 1) % self.shares.len();
            self.unvisited -= 1;
        }
        None
    }
}

/// Whether `happened` came true within [`SPIN`].
fn spin_until(happened: impl Fn() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..16 {
            if happened() {
                return true;
            }
            std::hint::spin_loop();
        }
        match start.get_or_insert_with(Instant::now).elapsed() {
            time if time > SPIN => return false,
            time if time > SELFISH_SPIN => std::thread::yield_now(),
            _ => {}
        }
    }
}

impl Shared {
    fn chunks(&self, thread: usize) -> Chunks<'_> {
        let (shares, grain) = (&self.shares[..], self.grain.load(Relaxed));
        Chunks { shares, current: thread, unvisited: shares.len(), grain, is_owner: thread == 0 }
    }

    fn announce(&self, wanted: usize) {
        self.epoch.fetch_add(1, SeqCst);
        if self.sleepers.load(SeqCst) > 0 {
            futex::wake(&self.epoch, wanted.min(self.shares.len()) as u32);
        }
    }

    fn take_panic(&self) -> Option<Box<dyn Any + Send>> {
        if !self.has_panicked.load(Relaxed) {
            return None;
        }
        self.has_panicked.store(false, Relaxed);
        self.panic.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    fn work(&self, thread: usize) {
        self.placement.home(thread).into_iter().for_each(affinity::bind);
        loop {
            let epoch = self.epoch.load(SeqCst);
            if self.is_closing.load(Relaxed) {
                return;
            }
            // Linux often wakes a worker on its waker's processor, and leaves the two to take turns there.
            affinity::leave_processor(self.owners_processor.load(Relaxed), self.shares.len());
            if self
                .members
                .fetch_update(Acquire, Relaxed, |members| (members & OPEN != 0).then_some(members + 1))
                .is_ok()
            {
                // SAFETY: the job's owner keeps the task alive while the job has members.
                let task = unsafe { *self.task.load(Relaxed).cast::<Task>() };
                if let Err(panic) = catch_unwind(AssertUnwindSafe(|| task(&mut self.chunks(thread)))) {
                    *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
                    self.has_panicked.store(true, Relaxed);
                }
                if self.members.fetch_sub(1, Release) == AWAITED | 1 {
                    futex::wake(&self.members, 1);
                }
            }
            if !spin_until(|| self.epoch.load(Relaxed) != epoch) {
                self.sleepers.fetch_add(1, SeqCst);
                while self.epoch.load(SeqCst) == epoch {
                    futex::wait(&self.epoch, epoch);
                }
                self.sleepers.fetch_sub(1, SeqCst);
            }
        }
    }
}

/// Ends a job when dropped, so that workers have left it even if its owner panics.
struct Posted<'a>(&'a Shared);

impl Drop for Posted<'_> {
    fn drop(&mut self) {
        let members = &self.0.members;
        if members.fetch_and(!OPEN, AcqRel) != OPEN && !spin_until(|| members.load(Acquire) == 0) {
            let mut seen = members.fetch_or(AWAITED, AcqRel) | AWAITED;
            while seen != AWAITED {
                futex::wait(members, seen);
                seen = members.load(Acquire);
            }
        }
        let panic = self.0.take_panic();
        self.0.is_taken.store(false, Release);
        if let Some(panic) = panic.filter(|_| !std::thread::panicking()) {
            resume_unwind(panic);
        }
    }
}

impl Pool {
    /// The placement's threads count the caller.
    pub fn new(placement: Placement) -> Self {
        let shares = std::iter::repeat_with(Share::default).take(placement.threads).collect();
        Self { shared: Arc::new(Shared { shares, placement, ..Shared::default() }), started: Once::new() }
    }

    pub fn placement(&self) -> &Placement {
        &self.shared.placement
    }

    /// Takes the caller to where the first share belongs.
    #[inline]
    pub fn visit(&self) -> Option<affinity::Visit> {
        affinity::visit(self.placement().home(0)?)
    }

    pub fn threads(&self) -> usize {
        self.shared.shares.len()
    }

    /// Has `task` do all of `range`, in chunks of at least `grain` where that much is left.
    pub fn run(&self, mut range: Range<usize>, grain: usize, task: Task) {
        let (shared, grain) = (&*self.shared, grain.max(1));
        while self.threads() == 1 || range.len() <= grain || shared.is_taken.swap(true, Acquire) {
            let size = if self.threads() == 1 { range.len() } else { (range.len() / 16).max(grain).min(range.len()) };
            let shares = &[Share { next: range.start.into(), end: (range.start + size).into() }];
            task(&mut Chunks { shares, current: 0, unvisited: 1, grain: size, is_owner: true });
            range.start += size;
            if range.is_empty() {
                return;
            }
        }
        let (_visit, _posted) = (self.visit(), Posted(shared));
        let size = range.len().div_ceil(self.threads());
        for share in &shared.shares {
            share.next.store(range.start, Relaxed);
            range.start += size.min(range.len());
            share.end.store(range.start, Relaxed);
        }
        shared.grain.store(grain, Relaxed);
        shared.owners_processor.store(affinity::current_processor(), Relaxed);
        shared.task.store((&raw const task).cast_mut().cast(), Relaxed);
        shared.members.store(OPEN, Release);
        self.started.call_once(|| self.start());
        shared.announce(size.saturating_mul(self.threads()).div_ceil(grain) - 1);
        task(&mut shared.chunks(0));
    }

    /// The shares of a worker that cannot be started fall to the others.
    fn start(&self) {
        for thread in 1..self.threads() {
            let shared = self.shared.clone();
            let _ = epicl_os::thread::spawn("epicl-worker", WORKER_STACK_BYTES, move || shared.work(thread));
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.is_closing.store(true, Relaxed);
        self.shared.announce(usize::MAX);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_index_is_done_once_whoever_else_wants_the_pool() {
        let pool = Pool::new(Placement::anywhere(4));
        std::thread::scope(|scope| {
            for grain in [1, 3, 64] {
                let pool = &pool;
                scope.spawn(move || {
                    for length in 0..600 {
                        let counts: Vec<_> = (0..length + 5).map(|_| AtomicU32::new(0)).collect();
                        pool.run(5..length + 5, grain, &|chunks| {
                            chunks.flatten().for_each(|index| _ = counts[index].fetch_add(1, Relaxed));
                        });
                        assert!(counts.iter().enumerate().all(|(i, count)| count.load(Relaxed) == u32::from(i >= 5)));
                    }
                });
            }
        });
    }

    #[test]
    fn a_workers_panic_reaches_the_owner_and_the_worker_goes_on() {
        let pool = Pool::new(Placement::anywhere(2));
        for is_faulty in [true, true, false] {
            let both_inside = std::sync::Barrier::new(2);
            let task = |chunks: &mut Chunks| {
                both_inside.wait();
                assert!(chunks.is_owner || !is_faulty);
            };
            assert_eq!(catch_unwind(AssertUnwindSafe(|| pool.run(0..2, 1, &task))).is_err(), is_faulty);
        }
    }

    #[test]
    fn sleeping_workers_wake_and_a_sleeping_owner_is_woken() {
        let pool = Pool::new(Placement::anywhere(3));
        for _ in 0..3 {
            let (all_inside, done) = (std::sync::Barrier::new(3), AtomicUsize::new(0));
            pool.run(0..3, 1, &|chunks| {
                let mine = chunks.count();
                all_inside.wait();
                std::thread::sleep(if chunks.is_owner { Duration::ZERO } else { 20 * SPIN });
                done.fetch_add(mine + 1, Relaxed);
            });
            assert_eq!(done.into_inner(), 6);
            std::thread::sleep(20 * SPIN);
        }
    }
}
