//! Command queues. Their commands live in the scheduler's graph.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use opencl_sys::{
    CL_INVALID_OPERATION, CL_INVALID_VALUE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE,
    cl_command_queue_properties, cl_command_type, cl_queue_properties,
};

use crate::memory::Residency;
use crate::pipeline::Pipeline;
use crate::scheduler::{LaneId, Submission};
use crate::{Command, Context, DeviceObject, Event, Header, Result, ensure};

/// A command's place among the others of an out-of-order queue.
#[derive(Clone, Copy, Default)]
pub struct Order {
    pub after_all_earlier: bool,
    pub before_all_later: bool,
}

#[repr(C)]
pub struct Queue {
    header: Header,
    pub context: Arc<Context>,
    /// As the application gave them.
    pub properties: Vec<cl_queue_properties>,
    /// An index into the context's devices.
    pub(crate) device_index: usize,
    pub(crate) lane: LaneId,
    /// On a pipelined device, when the latest profiled command ended.
    pub(crate) last_end: AtomicU64,
    flags: AtomicU64,
}

impl Queue {
    pub const SUPPORTED: cl_command_queue_properties =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

    pub fn new(
        context: Arc<Context>,
        device: &DeviceObject,
        flags: cl_command_queue_properties,
        properties: Vec<cl_queue_properties>,
    ) -> Result<Arc<Self>> {
        let device_index = context.index_of(device)?;
        Self::check_flags(flags)?;
        let lane = context.scheduler.add_lane();
        let queue = Arc::new(Self {
            header: Header::default(),
            context,
            properties,
            device_index,
            lane,
            last_end: 0.into(),
            flags: flags.into(),
        });
        queue.context.add_queue(&queue);
        Ok(queue)
    }

    fn check_flags(flags: cl_command_queue_properties) -> Result<()> {
        ensure!(flags & !Self::SUPPORTED == 0, CL_INVALID_VALUE, "{flags:#x} are not properties of a host queue");
        Ok(())
    }

    pub fn device(&self) -> &Arc<DeviceObject> {
        &self.context.devices[self.device_index]
    }

    /// Present where the device has memory of its own.
    pub(crate) fn residency(&self) -> Option<&Arc<Residency>> {
        self.context.engines[self.device_index].residency.as_ref()
    }

    #[inline]
    pub(crate) fn pipeline(&self) -> Option<&dyn Pipeline> {
        self.residency().and_then(|_| self.context.engines[self.device_index].device.pipeline())
    }

    pub fn needs_images(&self) -> Result<()> {
        let device = self.device();
        ensure!(device.has_images(), CL_INVALID_OPERATION, "{} has no images", device.properties.name);
        Ok(())
    }

    /// Checks that the device works on host memory, which `feature` needs.
    pub fn needs_host_device(&self, feature: &str) -> Result<()> {
        let device = self.device();
        ensure!(device.shares_host_memory(), CL_INVALID_OPERATION, "{} has no {feature}", device.properties.name);
        Ok(())
    }

    pub fn flags(&self) -> cl_command_queue_properties {
        self.flags.load(Ordering::Relaxed)
    }

    /// Returns the flags as they were.
    pub fn change_flags(self: &Arc<Self>, flags: cl_command_queue_properties, enable: bool) -> Result<u64> {
        Self::check_flags(flags)?;
        if flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            self.finish()?;
        }
        Ok(match enable {
            true => self.flags.fetch_or(flags, Ordering::Relaxed),
            false => self.flags.fetch_and(!flags, Ordering::Relaxed),
        })
    }

    pub(crate) fn is_profiling(&self) -> bool {
        self.flags() & CL_QUEUE_PROFILING_ENABLE != 0
    }

    pub(crate) fn is_in_order(&self) -> bool {
        self.flags() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    /// Gives an event if `event_type` is given. The events in `waits` must be of this context.
    #[inline]
    pub fn enqueue(
        self: &Arc<Self>,
        command: Command,
        order: Order,
        waits: &[&Event],
        event_type: Option<cl_command_type>,
    ) -> Option<Arc<Event>> {
        command.anticipate(event_type.is_some() && self.is_profiling());
        self.context.scheduler.enqueue(self, Submission { command, order, waits, event_type })
    }

    pub fn flush(&self) {
        self.context.scheduler.flush();
    }

    pub fn finish(self: &Arc<Self>) -> Result<()> {
        self.context.scheduler.finish(self)
    }

    /// Reports, once, a command that failed with no event to show it.
    pub fn take_failure(&self) -> Result<()> {
        self.context.scheduler.take_failure(self.lane)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.context.scheduler.remove_lane(self.lane);
    }
}
