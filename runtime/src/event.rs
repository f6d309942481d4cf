//! The application's view of one command, or of a user event. A command that nobody can ask about has none.

use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use opencl_sys::{
    CL_COMMAND_USER, CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_INVALID_EVENT, CL_INVALID_OPERATION,
    CL_INVALID_VALUE, CL_PROFILING_INFO_NOT_AVAILABLE, CL_QUEUED, CL_RUNNING, CL_SUBMITTED, cl_command_type, cl_int,
};

use crate::scheduler::NodeId;
use crate::{Context, Header, Queue, Result, ensure, fail, process};

/// The moments that profiling records.
#[derive(Clone, Copy)]
pub enum Stage {
    Queued,
    Submitted,
    Started,
    Ended,
}

enum Owner {
    Queue(Arc<Queue>),
    User { context: Arc<Context>, is_set: AtomicBool },
}

#[repr(C)]
pub struct Event {
    header: Header,
    pub command_type: cl_command_type,
    /// Changes only under the scheduler's lock.
    status: AtomicI32,
    owner: Owner,
    pub(crate) node: NodeId,
    pub(crate) failure: OnceLock<String>,
    times: Option<[AtomicU64; 4]>,
}

impl Event {
    pub(crate) fn of_command(queue: Arc<Queue>, command_type: cl_command_type, node: NodeId) -> Arc<Self> {
        let times = queue.is_profiling().then(|| [process::now(), 0, 0, 0].map(AtomicU64::new));
        let (status, owner, failure) = (CL_QUEUED.into(), Owner::Queue(queue), OnceLock::new());
        Arc::new(Self { header: Header::default(), command_type, status, owner, node, failure, times })
    }

    pub fn user(context: Arc<Context>) -> Arc<Self> {
        Arc::new(Self {
            header: Header::default(),
            command_type: CL_COMMAND_USER,
            status: CL_SUBMITTED.into(),
            node: context.scheduler.add_user_event(),
            owner: Owner::User { context, is_set: false.into() },
            failure: OnceLock::new(),
            times: None,
        })
    }

    pub fn context(&self) -> &Arc<Context> {
        match &self.owner {
            Owner::Queue(queue) => &queue.context,
            Owner::User { context, .. } => context,
        }
    }

    pub fn queue(&self) -> Option<&Arc<Queue>> {
        match &self.owner {
            Owner::Queue(queue) => Some(queue),
            Owner::User { .. } => None,
        }
    }

    pub(crate) fn status(&self) -> cl_int {
        self.status.load(Ordering::Acquire)
    }

    pub(crate) fn set_status(&self, status: cl_int) {
        self.status.store(status, Ordering::Release);
    }

    /// The status. Asking shows that the application waits, so it flushes.
    pub fn poll(&self) -> cl_int {
        let status = self.status();
        if status > CL_RUNNING {
            self.context().scheduler.flush_through(self.node);
        }
        status
    }

    pub fn wait(&self) -> Result<()> {
        if self.status() > CL_COMPLETE {
            self.context().scheduler.wait(self.node);
        }
        let status = self.status();
        let why = self.failure.get().map_or("it or an event that it awaited was given an error status", String::as_str);
        ensure!(
            status == CL_COMPLETE,
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "an event has status {status}: {why}"
        );
        Ok(())
    }

    pub fn set_user_status(&self, status: cl_int) -> Result<()> {
        let Owner::User { context, is_set } = &self.owner else { fail!(CL_INVALID_EVENT, "this is not a user event") };
        ensure!(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status {status} is neither CL_COMPLETE nor negative");
        ensure!(!is_set.swap(true, Ordering::AcqRel), CL_INVALID_OPERATION, "the event's status is already set");
        context.scheduler.end_user_event(self, status);
        Ok(())
    }

    /// Calls back, with `status` or with the error, once the event has come that far or failed.
    pub fn on_status(self: &Arc<Self>, status: cl_int, callback: impl FnOnce(&Arc<Event>, cl_int) + Send + 'static) {
        let event = self.clone();
        self.context().scheduler.add_callback(self, status, Box::new(move |status| callback(&event, status)));
    }

    pub(crate) fn stamp(&self, stage: Stage) {
        if let Some(times) = &self.times {
            times[stage as usize].store(process::now(), Ordering::Relaxed);
        }
    }

    pub(crate) fn stamp_end(&self, emulated_nanoseconds: Option<u64>) {
        match (&self.times, emulated_nanoseconds) {
            (Some(times), Some(duration)) => {
                let start = times[Stage::Started as usize].load(Ordering::Relaxed);
                times[Stage::Ended as usize].store(start + duration, Ordering::Relaxed);
            }
            _ => self.stamp(Stage::Ended),
        }
    }

    /// Moves the times of a command that was issued early to after the end of the one before it.
    pub(crate) fn stamp_retired(&self, queue: &Queue, nanoseconds: Option<u64>) {
        let Some([_, _, start, end]) = &self.times else { return };
        let started = start.load(Ordering::Relaxed).max(queue.last_end.load(Ordering::Relaxed));
        let ended = nanoseconds.map_or(end.load(Ordering::Relaxed).max(started), |time| started.saturating_add(time));
        [(start, started), (end, ended), (&queue.last_end, ended)]
            .iter()
            .for_each(|(place, time)| place.store(*time, Ordering::Relaxed));
    }

    pub fn time(&self, stage: Stage) -> Result<u64> {
        let Some(times) = &self.times else {
            fail!(CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not from a queue with CL_QUEUE_PROFILING_ENABLE")
        };
        ensure!(self.poll() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE, "the command is not complete");
        Ok(times[stage as usize].load(Ordering::Relaxed))
    }
}

impl Drop for Event {
    /// Nobody can set a user event that is gone, so what waits for it fails instead of hanging.
    fn drop(&mut self) {
        if self.queue().is_none() && self.status() > CL_COMPLETE {
            self.context().scheduler.end_user_event(self, CL_INVALID_EVENT);
        }
    }
}
