//! What every command's entry point has: a queue, a wait list and a place for the event.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use epicl_runtime::{Command, Error, Event, Order, Queue, Result};
use opencl_sys::{CL_FALSE, CL_INVALID_EVENT_WAIT_LIST, cl_bool, cl_command_type, cl_event, cl_uint};
use smallvec::SmallVec;

use crate::arguments::{Out, list};
use crate::handle::{Handle, Object};

pub struct Enqueue<'a> {
    /// Borrows the count that keeps the handle good.
    pub queue: ManuallyDrop<Arc<Queue>>,
    pub waits: SmallVec<[&'a Event; 4]>,
    pub order: Order,
    event: &'a Out<cl_event>,
}

impl<'a> Enqueue<'a> {
    /// # Safety
    /// A wait list that is not null must hold `count` handles.
    #[inline]
    pub unsafe fn new(
        queue: &'a Handle<Queue>,
        count: cl_uint,
        wait_list: &'a *const Handle<Event>,
        event: &'a Out<cl_event>,
    ) -> Result<Self> {
        // SAFETY: the queue lives in an `Arc`, and this copy is never dropped.
        let queue = ManuallyDrop::new(unsafe { Arc::from_raw(queue.get()?) });
        let invalid = |error| Error { code: CL_INVALID_EVENT_WAIT_LIST, ..error };
        let mut waits = SmallVec::new();
        for handle in unsafe { list(wait_list, count as usize, "the wait list") }.map_err(invalid)? {
            let awaited = handle.get().map_err(invalid)?;
            queue.context.owns(Event::context(awaited), "awaited event")?;
            waits.push(awaited);
        }
        Ok(Self { queue, waits, order: Order::default(), event })
    }

    #[inline]
    pub fn submit(&self, command_type: cl_command_type, command: Command) -> Result<()> {
        let event_type = self.event.is_wanted().then_some(command_type);
        if let Some(event) = self.queue.enqueue(command, self.order, &self.waits, event_type) {
            self.event.put(event.publish());
        }
        Ok(())
    }

    /// Waits for the command if `blocking` says so.
    pub fn submit_and_wait(&self, command_type: cl_command_type, command: Command, blocking: cl_bool) -> Result<()> {
        if blocking == CL_FALSE {
            return self.submit(command_type, command);
        }
        let event =
            self.queue.enqueue(command, self.order, &self.waits, Some(command_type)).expect("one was asked for");
        event.wait()?;
        self.queue.take_failure()?;
        if self.event.is_wanted() {
            self.event.put(event.publish());
        }
        Ok(())
    }
}
