//! Who runs the graph's commands, and when.
//!
//! - A thread that waits runs the commands that it awaits, so a launch and a finish wake nobody.
//! - Executor threads run flushed commands that no waiter takes.
//! - A timer thread flushes what has lain for a whole tick, so work starts even if the application never flushes. It
//!   sleeps when nothing is being enqueued.
//! - One more thread calls event callbacks.
//!
//! Each thread starts when it is first needed. One lock guards the graph; no command or callback runs under it.

mod graph;
mod slab;

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use opencl_sys::{CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, cl_int};

use crate::pipeline::{Completion, Pipeline, Progress};
use crate::process::{self, PerProcess, lock};
use crate::{Error, Event, Queue, Result, Stage};
use graph::{Callback, Graph, Holders, Job, Ran, Task};
pub(crate) use graph::{LaneId, NodeId, Submission};

const TICK: Duration = Duration::from_millis(1);
/// More commands than this in one tick are a burst. An executor would only fight the enqueuing thread for the lock,
/// so the timer holds them back, but not for more than [`MAX_HELD_TICKS`].
const BURST_COMMANDS: u64 = 500;
const MAX_HELD_TICKS: u32 = 32;
const MAX_EXECUTORS: u32 = 16;

/// Threads of one kind.
#[derive(Default)]
struct Threads {
    started: u32,
    asleep: u32,
    /// One has been started or woken, and has yet to look for work.
    is_called: bool,
}

#[derive(Clone, Copy)]
enum Role {
    Executor,
    Timer,
    Caller,
}

#[derive(Default)]
struct State {
    graph: Graph,
    threads: [Threads; 3],
}

type Locked<'a> = MutexGuard<'a, State>;

#[derive(Default)]
pub(crate) struct Scheduler {
    state: Mutex<State>,
    wake_ups: [Condvar; 3],
    watched_node_ended: Condvar,
}

impl Scheduler {
    pub fn get() -> &'static Self {
        static SCHEDULER: PerProcess<Scheduler> = PerProcess::new();
        SCHEDULER.get_or_init(Self::default)
    }

    pub fn add_lane(&self) -> LaneId {
        lock(&self.state).graph.add_lane()
    }

    pub fn remove_lane(&self, lane: LaneId) {
        lock(&self.state).graph.remove_lane(lane);
    }

    pub fn add_user_event(&self) -> NodeId {
        lock(&self.state).graph.add_user_event()
    }

    pub fn end_user_event(&'static self, event: &Event, status: cl_int) {
        let mut state = lock(&self.state);
        if state.graph.end(event.node, Some(event), status) {
            self.watched_node_ended.notify_all();
        }
        self.hand_over(&mut state);
    }

    pub fn add_callback(&'static self, event: &Event, status: cl_int, callback: Callback) {
        let mut state = lock(&self.state);
        state.graph.add_callback(event, status, callback);
        state.graph.horizon = state.graph.latest;
        self.hand_over(&mut state);
    }

    #[inline]
    pub fn enqueue(&'static self, queue: &Arc<Queue>, submission: Submission) -> Option<Arc<Event>> {
        let mut state = lock(&self.state);
        let (_, event) = state.graph.add(queue, submission);
        self.call(&mut state, Role::Timer);
        event
    }

    pub fn flush(&'static self) {
        let mut state = lock(&self.state);
        state.graph.horizon = state.graph.latest;
        self.hand_over(&mut state);
    }

    pub fn flush_through(&'static self, node: NodeId) {
        let mut state = lock(&self.state);
        if node.serial > state.graph.horizon {
            state.graph.horizon = state.graph.latest;
            self.hand_over(&mut state);
        }
    }

    pub fn wait(&'static self, node: NodeId) {
        let (state, spent) = self.work_towards(lock(&self.state), node);
        drop(state);
        drop(spent);
    }

    pub fn drain(&'static self, queue: &Arc<Queue>) {
        let end = lock(&self.state).graph.end_of(queue);
        end.inspect(|&end| self.wait(end));
    }

    /// Drains the queue, and takes its unreported failure under the same lock.
    pub fn finish(&'static self, queue: &Arc<Queue>) -> Result<()> {
        let mut state = lock(&self.state);
        let mut spent = None;
        if let Some(end) = state.graph.end_of(queue) {
            (state, spent) = self.work_towards(state, end);
        }
        let failure = state.graph.unreported(queue.lane).drain(..).next();
        drop(state);
        drop(spent);
        failure.map_or(Ok(()), Err)
    }

    pub fn take_failure(&self, lane: LaneId) -> Result<()> {
        lock(&self.state).graph.unreported(lane).pop().map_or(Ok(()), Err)
    }

    /// Returns when `goal` has ended, with what the caller must drop once it has unlocked.
    fn work_towards(&'static self, mut state: Locked<'static>, goal: NodeId) -> (Locked<'static>, Option<Holders>) {
        state.graph.horizon = state.graph.latest;
        let mut spent = None;
        while state.graph.is_live(goal) {
            if let Some(task) = state.graph.take_towards(goal) {
                state = self.perform(state, task, &mut spent);
            } else if spent.is_some() {
                state = self.let_go(state, &mut spent);
            } else {
                self.hand_over(&mut state);
                state.graph.watch(goal);
                state = self.watched_node_ended.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
        self.hand_over(&mut state);
        (state, spent)
    }

    fn let_go(&'static self, mut state: Locked<'static>, spent: &mut Option<Holders>) -> Locked<'static> {
        self.hand_over(&mut state);
        drop(state);
        *spent = None;
        lock(&self.state)
    }

    /// Does a task without the lock. Its holders replace those in `spent`, because they must not be dropped under it.
    #[inline]
    fn perform(&'static self, mut state: Locked<'static>, task: Task, spent: &mut Option<Holders>) -> Locked<'static> {
        self.hand_over(&mut state);
        drop(state);
        *spent = None;
        let (ran, holders) = match task {
            Task::Run(job) => {
                let (ran, holders) = run(job);
                if let Some(pipeline) = holders.queue.pipeline() {
                    pipeline.flush();
                    let mut state = lock(&self.state);
                    state.graph.mark_issued(ran, holders);
                    return state;
                }
                (ran, holders)
            }
            Task::Retire(issued) => {
                let (mut ran, holders) = *issued;
                await_device(&mut ran, holders.queue.pipeline().expect("only such a queue issues"));
                holders.event.iter().for_each(|event| event.stamp_retired(&holders.queue, ran.progress.nanoseconds));
                (ran, holders)
            }
        };
        self.end(ran, spent.insert(holders))
    }

    #[inline]
    fn end(&'static self, ran: Ran, Holders { queue, event }: &Holders) -> Locked<'static> {
        let (mut status, mut unreported) = (CL_COMPLETE, None);
        match ran.outcome {
            Ok(()) if ran.is_doomed => status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            Ok(()) => {}
            Err(failure) => {
                queue.context.report(&failure.why);
                status = failure.code;
                event.iter().for_each(|event| drop(event.failure.set(failure.why.clone())));
                // Many programs ask for events and never look at them, and would go on with no results.
                unreported = (event.is_none() || ran.lacks_code).then_some(failure);
            }
        }
        let mut state = lock(&self.state);
        if let Some(failure) = unreported
            && state.graph.unreported(queue.lane).is_empty()
        {
            // PyOpenCL takes the code for a lack of memory and repeats the call, which must not then succeed.
            *state.graph.unreported(queue.lane) = vec![failure; 1 + usize::from(ran.lacks_code)];
        }
        if state.graph.end(ran.node, event.as_deref(), status) {
            self.watched_node_ended.notify_all();
        }
        state
    }

    /// Finds threads for what this one leaves undone. Whoever changes the graph calls this before unlocking.
    #[inline]
    fn hand_over(&'static self, state: &mut State) {
        if state.graph.has_flushed_work() {
            self.call(state, Role::Executor);
        }
        if !state.graph.due.is_empty() {
            self.call(state, Role::Caller);
        }
    }

    #[inline]
    fn call(&'static self, state: &mut State, role: Role) {
        let threads = &mut state.threads[role as usize];
        let (name, most, work): (_, _, fn(&'static Self)) = match role {
            Role::Executor => ("epicl-queue", MAX_EXECUTORS, Self::execute),
            Role::Timer => ("epicl-timer", 1, Self::tick),
            Role::Caller => ("epicl-callback", 1, Self::call_back),
        };
        if threads.is_called {
            return;
        }
        if threads.asleep > 0 {
            threads.is_called = true;
            self.wake_ups[role as usize].notify_one();
        } else if threads.started < most && process::spawn(name, move || work(self)) {
            threads.is_called = true;
            threads.started += 1;
        }
    }

    fn begin(&'static self, role: Role) -> Locked<'static> {
        let mut state = lock(&self.state);
        state.threads[role as usize].is_called = false;
        state
    }

    fn sleep(&'static self, mut state: Locked<'static>, role: Role) -> Locked<'static> {
        state.threads[role as usize].asleep += 1;
        state = self.wake_ups[role as usize].wait(state).unwrap_or_else(PoisonError::into_inner);
        let threads = &mut state.threads[role as usize];
        threads.asleep -= 1;
        threads.is_called = false;
        state
    }

    fn execute(&'static self) {
        let mut state = self.begin(Role::Executor);
        let mut spent = None;
        loop {
            state = match state.graph.take_flushed() {
                Some(task) => self.perform(state, task, &mut spent),
                None if spent.is_some() => self.let_go(state, &mut spent),
                None => self.sleep(state, Role::Executor),
            };
        }
    }

    fn tick(&'static self) {
        let mut state = self.begin(Role::Timer);
        let mut held_ticks = 0;
        loop {
            let seen = state.graph.latest;
            drop(state);
            std::thread::sleep(TICK);
            state = lock(&self.state);
            if state.graph.latest - seen > BURST_COMMANDS && held_ticks < MAX_HELD_TICKS {
                held_ticks += 1;
                continue;
            }
            held_ticks = 0;
            state.graph.horizon = state.graph.horizon.max(seen);
            self.hand_over(&mut state);
            if state.graph.latest == seen {
                state = self.sleep(state, Role::Timer);
            }
        }
    }

    fn call_back(&'static self) {
        let mut state = self.begin(Role::Caller);
        loop {
            state = match state.graph.due.pop_front() {
                Some((callback, status)) => {
                    drop(state);
                    callback(status);
                    lock(&self.state)
                }
                None => self.sleep(state, Role::Caller),
            };
        }
    }
}

#[inline]
fn run(Job { node, command, holders, is_doomed, after }: Job) -> (Ran, Holders) {
    let Holders { queue, event } = &holders;
    let mut progress = Progress { after, is_timed: event.is_some() && queue.is_profiling(), ..Progress::default() };
    let mut lacks_code = false;
    let outcome = Error::catch(|| {
        let command = command;
        if is_doomed {
            return Ok(());
        }
        command.prepare(progress.is_timed).inspect_err(|_| lacks_code = true)?;
        if let Some(event) = event {
            event.stamp(Stage::Started);
        }
        command.run(queue, &mut progress)
    });
    if let Some(event) = event {
        event.stamp_end(progress.nanoseconds);
    }
    (Ran { node, is_doomed, lacks_code, outcome, progress }, holders)
}

/// Adds the device's answers to what issuing the command gave. The first failure counts.
fn await_device(ran: &mut Ran, pipeline: &dyn Pipeline) {
    for ticket in std::mem::take(&mut ran.progress.tickets) {
        let recorded = match pipeline.wait(ticket) {
            Completion::Ran(outcome) => ran.progress.retire(ticket, outcome),
            Completion::Skipped => {
                ran.is_doomed = true;
                Ok(())
            }
            Completion::NoCode(why) => {
                ran.lacks_code = true;
                Err(crate::error!(opencl_sys::CL_OUT_OF_RESOURCES, "{why}"))
            }
        };
        if ran.outcome.is_ok() {
            ran.outcome = recorded;
        }
    }
    ran.lacks_code |= ran.outcome.is_err() && pipeline.loss().is_some();
}
