//! Which processors the process, and each of epicl's threads, may run on.

use crate::fork::PerProcess;
use std::collections::BTreeSet;

const WORD_BITS: usize = libc::c_ulong::BITS as usize;
/// The most that Linux can be built for. The C library's own set stops at 1,024.
const MAX_PROCESSORS: usize = 8192;

#[derive(Clone)]
struct Mask([libc::c_ulong; MAX_PROCESSORS / WORD_BITS]);

impl Mask {
    /// Of a thread, where 0 is the caller. Empty if the system does not tell.
    fn of(thread: libc::pid_t) -> Self {
        let mut mask = Self([0; _]);
        // SAFETY: the size is that of the array.
        unsafe { libc::sched_getaffinity(thread, size_of::<Self>(), mask.0.as_mut_ptr().cast()) };
        mask
    }

    fn has(&self, processor: usize) -> bool {
        self.0.get(processor / WORD_BITS).is_some_and(|word| word >> (processor % WORD_BITS) & 1 == 1)
    }

    fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Gives the calling thread this mask. An empty one changes nothing.
    fn apply(&self) {
        // SAFETY: the size is that of the array.
        unsafe { libc::sched_setaffinity(0, size_of::<Self>(), self.0.as_ptr().cast()) };
    }
}

/// Linux keeps a mask for each thread and none for the process. The main thread's is what `taskset` set, and a thread
/// that has pinned itself says nothing about the others. It is read once, so that later pinning does not count either.
fn of_process() -> &'static Mask {
    static MASK: PerProcess<Mask> = PerProcess::new();
    MASK.get_or_init(|| {
        let (main, own) = (Mask::of(std::process::id() as libc::pid_t), Mask::of(0));
        Mask(std::array::from_fn(|word| main.0[word] | own.0[word]))
    })
}

/// How many processors the process may run on, if the system tells.
pub(crate) fn count() -> Option<usize> {
    Some(of_process().count()).filter(|&count| count > 0)
}

/// A function that gives the thread that calls it all the processors of the process.
pub(crate) fn unpin() -> impl FnOnce() + Send {
    let mask = of_process();
    || mask.apply()
}

/// Those that the process may run on.
pub fn processors() -> BTreeSet<usize> {
    (0..MAX_PROCESSORS).filter(|&processor| of_process().has(processor)).collect()
}

/// Keeps the calling thread on those of `processors` that it may run on, if there are any. Gives its mask as it was.
fn narrow(processors: &BTreeSet<usize>) -> Mask {
    let (allowed, mut both) = (Mask::of(0), Mask([0; _]));
    for &processor in processors.iter().filter(|&&processor| allowed.has(processor)) {
        both.0[processor / WORD_BITS] |= 1 << (processor % WORD_BITS);
    }
    both.apply();
    allowed
}

/// For one of epicl's own threads, for good.
pub fn bind(processors: &BTreeSet<usize>) {
    narrow(processors);
}

/// Gives a thread its affinity back when dropped.
pub struct Visit(Box<Mask>);

/// Moves the calling thread to these processors, unless it is there or may not be. It tends to stay after the visit.
pub fn visit(processors: &BTreeSet<usize>) -> Option<Visit> {
    let is_there = usize::try_from(current_processor()).is_ok_and(|current| processors.contains(&current));
    (!is_there).then(|| Visit(narrow(processors).into()))
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.0.apply();
    }
}

/// Where the calling thread is running, or -1.
#[inline]
pub fn current_processor() -> i32 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::sched_getcpu() }
}

/// Moves the calling thread off this processor, if each of `threads` can have its own. Its affinity stays as it was.
pub fn leave_processor(taken: i32, threads: usize) {
    if !(0..MAX_PROCESSORS as i32).contains(&taken) || current_processor() != taken {
        return;
    }
    let allowed = Mask::of(0);
    if allowed.count() >= threads {
        let mut others = allowed.clone();
        others.0[taken as usize / WORD_BITS] &= !(1 << (taken as usize % WORD_BITS));
        others.apply();
        allowed.apply();
    }
}
