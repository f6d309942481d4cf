//! The worker threads, and how a range of work is shared with them.
//!
//! The thread that brings a job works on it too, and never waits for a worker that has not joined. The range is split
//! into one share per thread, the same from job to job so that data stays in its core's cache. A thread takes
//! shrinking chunks from the front of its own share, then from the others'. The pool serves one job at a time; the
//! thread that brings another works alone until the pool is free.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU32, AtomicUsize};
use std::sync::{Arc, Once};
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

fn futex(word: &AtomicU32, operation: libc::c_int, value: u32) {
    let forever = std::ptr::null::<libc::timespec>();
    // SAFETY: the word is alive, and both waiting and waking only read it.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation | libc::FUTEX_PRIVATE_FLAG, value, forever) };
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

/// Threads that `spawn` starts get none of the application's signals, but for those that their own faults raise.
fn with_signals_blocked(spawn: impl FnOnce()) {
    let (mut blocked, mut saved) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read, and the caller's mask is put back.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP] {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), saved.as_mut_ptr());
        spawn();
        libc::pthread_sigmask(libc::SIG_SETMASK, saved.as_ptr(), std::ptr::null_mut());
    }
}

fn processor() -> i32 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::sched_getcpu() }
}

/// Linux often wakes a worker on its waker's processor, and leaves the two to take turns there. This moves the
/// calling thread to another, if each of `threads` can have its own, and leaves its affinity as it was.
fn leave_processor(taken: i32, threads: usize) {
    if !(0..libc::CPU_SETSIZE).contains(&taken) || processor() != taken {
        return;
    }
    // SAFETY: a zeroed set is empty, its size is given, and `taken` is within it.
    unsafe {
        let mut allowed: libc::cpu_set_t = std::mem::zeroed();
        let size = size_of_val(&allowed);
        if libc::sched_getaffinity(0, size, &mut allowed) == 0 && libc::CPU_COUNT(&allowed) as usize >= threads {
            let mut others = allowed;
            libc::CPU_CLR(taken as usize, &mut others);
            libc::sched_setaffinity(0, size, &others);
            libc::sched_setaffinity(0, size, &allowed);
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
            futex(&self.epoch, libc::FUTEX_WAKE, wanted.min(self.shares.len()) as u32);
        }
    }

    fn work(&self, thread: usize) {
        loop {
            let epoch = self.epoch.load(SeqCst);
            if self.is_closing.load(Relaxed) {
                return;
            }
            leave_processor(self.owners_processor.load(Relaxed), self.shares.len());
            if self
                .members
                .fetch_update(Acquire, Relaxed, |members| (members & OPEN != 0).then_some(members + 1))
                .is_ok()
            {
                // SAFETY: the job's owner keeps the task alive while the job has members.
                let task = unsafe { *self.task.load(Relaxed).cast::<Task>() };
                task(&mut self.chunks(thread));
                if self.members.fetch_sub(1, Release) == AWAITED | 1 {
                    futex(&self.members, libc::FUTEX_WAKE, 1);
                }
            }
            if !spin_until(|| self.epoch.load(Relaxed) != epoch) {
                self.sleepers.fetch_add(1, SeqCst);
                while self.epoch.load(SeqCst) == epoch {
                    futex(&self.epoch, libc::FUTEX_WAIT, epoch);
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
                futex(members, libc::FUTEX_WAIT, seen);
                seen = members.load(Acquire);
            }
        }
        self.0.is_taken.store(false, Release);
    }
}

impl Pool {
    /// `threads` counts the caller.
    pub fn new(threads: usize) -> Self {
        let shares = std::iter::repeat_with(Share::default).take(threads.max(1)).collect();
        Self { shared: Arc::new(Shared { shares, ..Shared::default() }), started: Once::new() }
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
        let _posted = Posted(shared);
        let size = range.len().div_ceil(self.threads());
        for share in &shared.shares {
            share.next.store(range.start, Relaxed);
            range.start += size.min(range.len());
            share.end.store(range.start, Relaxed);
        }
        shared.grain.store(grain, Relaxed);
        shared.owners_processor.store(processor(), Relaxed);
        shared.task.store((&raw const task).cast_mut().cast(), Relaxed);
        shared.members.store(OPEN, Release);
        self.started.call_once(|| self.start());
        shared.announce(size.saturating_mul(self.threads()).div_ceil(grain) - 1);
        task(&mut shared.chunks(0));
    }

    /// The shares of a worker that cannot be started fall to the others.
    fn start(&self) {
        with_signals_blocked(|| {
            for thread in 1..self.threads() {
                let shared = self.shared.clone();
                let builder = std::thread::Builder::new().name("epicl-worker".into()).stack_size(WORKER_STACK_BYTES);
                let _ = builder.spawn(move || shared.work(thread));
            }
        });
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
        let pool = Pool::new(4);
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
    fn sleeping_workers_wake_and_a_sleeping_owner_is_woken() {
        let pool = Pool::new(3);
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
