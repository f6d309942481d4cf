//! A launch that is checked or profiled, from its start until its outcome is known.

use std::sync::Arc;
use std::time::{Duration, Instant};

use epicl_journal::{Activity, Timer};

use crate::device::{Executable, Outcome};
use crate::process;

/// The log tells of a longer wait for a kernel's code.
const LONG_WAIT: Duration = Duration::from_secs(1);
/// A shorter one means that the code was there.
const SHORTEST_WAIT: Duration = Duration::from_micros(100);

pub(crate) struct Watch {
    program: Arc<Executable>,
    timer: Timer,
}

impl Watch {
    #[cold]
    pub fn start(program: &Arc<Executable>, kernel: usize) -> Self {
        Self { program: program.clone(), timer: Timer::start(Activity::Launch, || program.subject(kernel)) }
    }

    #[cold]
    pub fn end(self, outcome: &mut Outcome) {
        match outcome.emulated_nanoseconds {
            Some(nanoseconds) => self.timer.stop_after(nanoseconds),
            None => drop(self.timer),
        }
        for fault in &mut outcome.faults {
            std::iter::once(&mut fault.place).chain(&mut fault.other).for_each(|place| self.program.locate(place));
        }
    }
}

/// Calls `wait`, which returns when the kernel has code.
#[cold]
pub(crate) fn wait_for_code<T>(program: &Executable, kernel: usize, wait: impl FnOnce() -> T) -> T {
    let (start, timer) = (Instant::now(), Timer::start(Activity::Wait, || program.subject(kernel)));
    let outcome = wait();
    let waited = start.elapsed();
    if waited < SHORTEST_WAIT {
        timer.cancel();
    } else if waited >= LONG_WAIT && epicl_config::settings().log {
        let name = &program.kernels()[kernel].name;
        process::log(format_args!("a launch waited {:.1} s for the kernel `{name}` to compile", waited.as_secs_f32()));
    }
    outcome
}
