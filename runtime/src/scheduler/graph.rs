//! The dependency graph of all unfinished commands and user events. It knows nothing of threads.
//!
//! A node waits for its wait list, whose failure it inherits, and for its place in its queue, whose failure it does
//! not. Nothing that the application can observe is dropped in here, because the scheduler's lock is held.
//!
//! On a [pipelined](crate::pipeline) device a node takes two tasks. The first issues its command, and already frees
//! the nodes of the same queue that may follow it. The second retires it, in the order of issue.

use std::collections::VecDeque;
use std::sync::Arc;

use opencl_sys::{CL_COMPLETE, CL_RUNNING, CL_SUBMITTED, cl_command_type, cl_int};
use smallvec::SmallVec;

use super::slab::Slab;
use crate::pipeline::{Progress, Ticket};
use crate::{Command, Error, Event, Order, Queue, Result, Stage};

/// The commands of one out-of-order queue that executors run at once. Each may use every core.
const MAX_RUNNING_PER_LANE: u32 = 2;

/// A launch that depends on more issued work than this waits here for it to end.
const MAX_CONDITIONS: usize = 256;

pub type Callback = Box<dyn FnOnce(cl_int) + Send>;

/// Names a node for ever: once the node has ended, the id finds nothing.
#[derive(Clone, Copy)]
pub struct NodeId {
    place: usize,
    pub serial: u64,
}

#[derive(Clone, Copy)]
pub struct LaneId(usize);

pub struct Submission<'a> {
    pub command: Command,
    pub order: Order,
    pub waits: &'a [&'a Event],
    pub event_type: Option<cl_command_type>,
}

/// What a command's node keeps alive. It passes to the thread that runs the command.
pub struct Holders {
    pub queue: Arc<Queue>,
    pub event: Option<Arc<Event>>,
}

pub struct Job {
    pub node: NodeId,
    pub command: Command,
    pub holders: Holders,
    /// An event of its wait list failed.
    pub is_doomed: bool,
    pub after: Vec<Ticket>,
}

/// A job whose command has run, or has been issued.
pub struct Ran {
    pub node: NodeId,
    pub is_doomed: bool,
    /// Its kernel could not be compiled or loaded, or its device is gone.
    pub lacks_code: bool,
    pub outcome: Result<()>,
    pub progress: Progress,
}

pub enum Task {
    Run(Job),
    Retire(Box<(Ran, Holders)>),
}

/// What a node of a pipelined queue knows besides.
#[derive(Default)]
struct Tickets {
    /// Of the issued commands in its wait list.
    awaited: Vec<Ticket>,
    /// Its own, once it has been issued.
    issued: Option<SmallVec<[Ticket; 2]>>,
}

/// Each with the status that it waits for.
#[derive(Default)]
struct Callbacks(Vec<(cl_int, Callback)>);

struct Edge {
    to: u32,
    carries_failure: bool,
}

/// Kept small, since a long queue spends its time on fresh pages of these.
#[derive(Default)]
struct Node {
    serial: u64,
    /// A user event has none.
    lane: Option<LaneId>,
    work: Option<(Command, Holders)>,
    unmet: u32,
    is_doomed: bool,
    after_all_earlier: bool,
    /// A thread sleeps until this ends.
    is_watched: bool,
    dependents: SmallVec<[Edge; 2]>,
    callbacks: Option<Box<Callbacks>>,
    tickets: Option<Box<Tickets>>,
}

impl Node {
    fn issued(&self) -> Option<&[Ticket]> {
        self.tickets.as_ref()?.issued.as_deref()
    }
}

/// The state of one queue.
#[derive(Default)]
struct Lane {
    /// Every later command waits for this one. In an in-order queue it is the latest.
    barrier: Option<NodeId>,
    /// With the barrier, these come after every unfinished command of the queue.
    since_barrier: Vec<NodeId>,
    ready: VecDeque<NodeId>,
    running: u32,
    issued: VecDeque<Box<(Ran, Holders)>>,
    /// A thread has taken the oldest issued command.
    is_retiring: bool,
    is_listed: bool,
    /// The queue is gone, and the lane goes when it leaves the list.
    is_released: bool,
    unreported: Vec<Error>,
}

impl Lane {
    fn next_to_retire(&self) -> Option<NodeId> {
        self.issued.front().filter(|_| !self.is_retiring).map(|issued| issued.0.node)
    }
}

#[derive(Default)]
pub struct Graph {
    nodes: Slab<Node>,
    lanes: Slab<Lane>,
    /// Holds every lane that has a command to run or to retire.
    listed: VecDeque<LaneId>,
    /// The serial number of the latest node.
    pub latest: u64,
    /// Nodes up to this serial number are flushed.
    pub horizon: u64,
    /// Callbacks to call, each with its status.
    pub due: VecDeque<(Callback, cl_int)>,
}

impl Graph {
    pub fn add_lane(&mut self) -> LaneId {
        LaneId(self.lanes.insert(Lane::default()))
    }

    pub fn remove_lane(&mut self, lane: LaneId) {
        match self.lanes[lane.0].is_listed {
            true => self.lanes[lane.0].is_released = true,
            false => self.lanes.remove(lane.0),
        }
    }

    pub fn is_live(&self, id: NodeId) -> bool {
        is_live(&self.nodes, id)
    }

    fn next_id(&mut self) -> NodeId {
        self.latest += 1;
        NodeId { place: self.nodes.vacancy(), serial: self.latest }
    }

    pub fn add_user_event(&mut self) -> NodeId {
        let id = self.next_id();
        self.nodes.insert(Node { serial: id.serial, ..Node::default() });
        id
    }

    #[inline]
    pub fn add(&mut self, queue: &Arc<Queue>, submission: Submission) -> (NodeId, Option<Arc<Event>>) {
        let Submission { command, mut order, waits, event_type } = submission;
        if queue.is_in_order() {
            order = Order { after_all_earlier: true, before_all_later: true };
        }
        let id = self.next_id();
        let (nodes, lane) = (&mut self.nodes, &mut self.lanes[queue.lane.0]);
        let (mut unmet, mut tickets) = (0, None);
        let mut after = |earlier: NodeId, carries_failure| {
            if is_live(nodes, earlier)
                && !may_follow(&nodes[earlier.place], carries_failure, queue, &command, &mut tickets)
            {
                nodes[earlier.place].dependents.push(Edge { to: id.place as u32, carries_failure });
                unmet += 1;
            }
        };
        waits.iter().for_each(|event| after(event.node, true));
        if let Some(barrier) = lane.barrier {
            after(barrier, false);
        }
        if order.after_all_earlier {
            lane.since_barrier.drain(..).for_each(|earlier| after(earlier, false));
        }
        if order.before_all_later {
            lane.barrier = Some(id);
        } else {
            if lane.since_barrier.len() == lane.since_barrier.capacity() {
                lane.since_barrier.retain(|&earlier| is_live(nodes, earlier));
                lane.since_barrier.reserve(lane.since_barrier.len());
            }
            lane.since_barrier.push(id);
        }
        let event = event_type.map(|command_type| Event::of_command(queue.clone(), command_type, id));
        nodes.insert(Node {
            serial: id.serial,
            lane: Some(queue.lane),
            work: Some((command, Holders { queue: queue.clone(), event: event.clone() })),
            unmet,
            is_doomed: waits.iter().any(|event| event.status() < CL_COMPLETE),
            after_all_earlier: order.after_all_earlier,
            tickets,
            ..Node::default()
        });
        if unmet == 0 {
            self.make_ready(id.place);
        }
        (id, event)
    }

    /// A node that ends after all the commands now in the queue, if there is any.
    pub fn end_of(&mut self, queue: &Arc<Queue>) -> Option<NodeId> {
        let lane = &self.lanes[queue.lane.0];
        if lane.since_barrier.is_empty() {
            return lane.barrier;
        }
        let order = Order { after_all_earlier: true, before_all_later: false };
        Some(self.add(queue, Submission { command: Command::marker(), order, waits: &[], event_type: None }).0)
    }

    fn make_ready(&mut self, place: usize) {
        let node = &mut self.nodes[place];
        let (_, holders) = node.work.as_ref().expect("only a command has dependencies");
        let lane_id = holders.queue.lane;
        if let Some(event) = &holders.event {
            event.stamp(Stage::Submitted);
            announce(event, CL_SUBMITTED, &mut node.callbacks, &mut self.due);
        }
        self.lanes[lane_id.0].ready.push_back(NodeId { place, serial: node.serial });
        self.list(lane_id);
    }

    fn list(&mut self, lane: LaneId) {
        if !std::mem::replace(&mut self.lanes[lane.0].is_listed, true) {
            self.listed.push_back(lane);
        }
    }

    fn has_flushed_command(&self, lane: LaneId) -> bool {
        let lane = &self.lanes[lane.0];
        lane.ready.front().is_some_and(|next| next.serial <= self.horizon) && lane.running < MAX_RUNNING_PER_LANE
    }

    /// The position in `listed` of a lane with a command for an executor.
    fn find_flushed(&mut self) -> Option<usize> {
        let mut position = 0;
        while let Some(&id) = self.listed.get(position) {
            if self.has_flushed_command(id) || self.lanes[id.0].next_to_retire().is_some() {
                return Some(position);
            }
            let lane = &mut self.lanes[id.0];
            if !lane.ready.is_empty() {
                position += 1;
                continue;
            }
            lane.is_listed = false;
            if lane.is_released {
                self.lanes.remove(id.0);
            }
            self.listed.swap_remove_front(position);
        }
        None
    }

    pub fn has_flushed_work(&mut self) -> bool {
        self.find_flushed().is_some()
    }

    /// Takes any flushed command that is ready. Queues take turns.
    pub fn take_flushed(&mut self) -> Option<Task> {
        let position = self.find_flushed()?;
        let lane = self.listed.swap_remove_front(position)?;
        self.listed.push_back(lane);
        Some(if self.has_flushed_command(lane) { self.take(lane) } else { self.take_issued(lane) })
    }

    /// Takes a task that `goal` is sure to wait for. A waiter runs no other, since that might never end.
    #[inline]
    pub fn take_towards(&mut self, goal: NodeId) -> Option<Task> {
        let node = &self.nodes[goal.place];
        let lane = node.lane?;
        let is_awaited =
            |next: NodeId| next.serial == goal.serial || (node.after_all_earlier && next.serial < goal.serial);
        let is_ours = |next: NodeId| {
            self.nodes[next.place].work.as_ref().is_some_and(|(command, _)| !command.calls_application())
        };
        if self.lanes[lane.0].ready.front().is_some_and(|&next| is_awaited(next) && is_ours(next)) {
            return Some(self.take(lane));
        }
        let oldest = self.lanes[lane.0].next_to_retire()?;
        (is_awaited(oldest) || node.issued().is_some()).then(|| self.take_issued(lane))
    }

    #[inline]
    fn take(&mut self, lane: LaneId) -> Task {
        let lane = &mut self.lanes[lane.0];
        let id = lane.ready.pop_front().expect("the caller saw a ready command");
        lane.running += 1;
        let node = &mut self.nodes[id.place];
        let (command, holders) = node.work.take().expect("a ready node has its command");
        let is_early = lane.is_retiring || !lane.issued.is_empty();
        if let (Some(event), false) = (&holders.event, node.is_doomed || is_early) {
            announce(event, CL_RUNNING, &mut node.callbacks, &mut self.due);
        }
        let after = node.tickets.take().map(|tickets| tickets.awaited).unwrap_or_default();
        Task::Run(Job { node: id, command, holders, is_doomed: node.is_doomed, after })
    }

    fn take_issued(&mut self, lane: LaneId) -> Task {
        let lane = &mut self.lanes[lane.0];
        lane.is_retiring = true;
        let issued = lane.issued.pop_front().expect("the caller saw an issued command");
        let (ran, holders) = &*issued;
        if let (Some(event), false) = (&holders.event, ran.is_doomed) {
            announce(event, CL_RUNNING, &mut self.nodes[ran.node.place].callbacks, &mut self.due);
        }
        Task::Retire(issued)
    }

    /// Keeps a job of a pipelined queue until it is its turn to retire.
    pub fn mark_issued(&mut self, ran: Ran, holders: Holders) {
        let (place, lane) = (ran.node.place, holders.queue.lane);
        let node = &mut self.nodes[place];
        node.is_doomed |= ran.outcome.is_err();
        node.tickets.get_or_insert_default().issued = Some(ran.progress.tickets.clone());
        self.lanes[lane.0].running -= 1;
        self.lanes[lane.0].issued.push_back(Box::new((ran, holders)));
        self.list(lane);
        for edge in std::mem::take(&mut self.nodes[place].dependents) {
            let to = edge.to as usize;
            let mut tickets = self.nodes[to].tickets.take();
            let (command, holders) = self.nodes[to].work.as_ref().expect("a node that waits has its command");
            let is_met = may_follow(&self.nodes[place], edge.carries_failure, &holders.queue, command, &mut tickets);
            self.nodes[to].tickets = tickets;
            if is_met { self.meet(to) } else { self.nodes[place].dependents.push(edge) }
        }
    }

    #[inline]
    fn meet(&mut self, place: usize) {
        self.nodes[place].unmet -= 1;
        if self.nodes[place].unmet == 0 {
            self.make_ready(place);
        }
    }

    /// Removes a node that ran, or a user event. Tells whether a thread sleeps on it.
    pub fn end(&mut self, id: NodeId, event: Option<&Event>, status: cl_int) -> bool {
        let node = &mut self.nodes[id.place];
        if let Some(event) = event {
            announce(event, status, &mut node.callbacks, &mut self.due);
        }
        match node.lane {
            Some(lane) if node.issued().is_some() => {
                self.lanes[lane.0].is_retiring = false;
                self.list(lane);
            }
            Some(lane) => self.lanes[lane.0].running -= 1,
            None => {}
        }
        let node = &mut self.nodes[id.place];
        let is_watched = node.is_watched;
        for edge in &std::mem::take(&mut node.dependents) {
            self.nodes[edge.to as usize].is_doomed |= edge.carries_failure && status < CL_COMPLETE;
            self.meet(edge.to as usize);
        }
        self.nodes.remove(id.place);
        is_watched
    }

    pub fn watch(&mut self, id: NodeId) {
        self.nodes[id.place].is_watched = true;
    }

    pub fn add_callback(&mut self, event: &Event, wanted: cl_int, callback: Callback) {
        match event.status() {
            status if status <= wanted => self.due.push_back((callback, reported(wanted, status))),
            _ => self.nodes[event.node.place].callbacks.get_or_insert_default().0.push((wanted, callback)),
        }
    }

    /// The first failure of a command that had no event, once for each blocking call that is to give it.
    pub fn unreported(&mut self, lane: LaneId) -> &mut Vec<Error> {
        &mut self.lanes[lane.0].unreported
    }
}

fn is_live(nodes: &Slab<Node>, id: NodeId) -> bool {
    nodes.get(id.place).is_some_and(|node| node.serial == id.serial)
}

/// Whether a command of `queue` may be issued before `earlier` ends. If the device must then skip it should `earlier`
/// fail, that is noted in `tickets`.
#[inline]
fn may_follow(
    earlier: &Node,
    carries_failure: bool,
    queue: &Queue,
    command: &Command,
    tickets: &mut Option<Box<Tickets>>,
) -> bool {
    let Some(issued) = earlier.issued().filter(|_| earlier.lane.is_some_and(|lane| lane.0 == queue.lane.0)) else {
        return false;
    };
    if !carries_failure {
        return true;
    }
    let awaited = &mut tickets.get_or_insert_default().awaited;
    let can_be_skipped = command.is_launch() && awaited.len() + issued.len() <= MAX_CONDITIONS;
    let may_follow = !earlier.is_doomed && (issued.is_empty() || can_be_skipped);
    if may_follow {
        awaited.extend(issued);
    }
    may_follow
}

fn reported(wanted: cl_int, status: cl_int) -> cl_int {
    if status < CL_COMPLETE { status } else { wanted }
}

fn announce(
    event: &Event,
    status: cl_int,
    waiting: &mut Option<Box<Callbacks>>,
    due: &mut VecDeque<(Callback, cl_int)>,
) {
    event.set_status(status);
    if let Some(waiting) = waiting {
        let reached = waiting.0.extract_if(.., |(wanted, _)| status <= *wanted);
        due.extend(reached.map(|(wanted, callback)| (callback, reported(wanted, status))));
    }
}
