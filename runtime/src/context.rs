//! A set of devices, and what their objects share.

use std::sync::{Arc, Mutex, Weak};

use epicl_config::Settings;
use opencl_sys::{CL_INVALID_CONTEXT, CL_INVALID_DEVICE, CL_INVALID_OPERATION, cl_context_properties};

use crate::device::HostMemory;
use crate::device_object::Engine;
use crate::memory::{FixedBuffers, SharedAllocations};
use crate::process::lock;
use crate::scheduler::Scheduler;
use crate::{Destructors, DeviceObject, Header, Queue, Result, ensure, error, process};

pub type ErrorCallback = Box<dyn Fn(&str) + Send + Sync>;

#[repr(C)]
pub struct Context {
    header: Header,
    pub devices: Vec<Arc<DeviceObject>>,
    /// As the application gave them.
    pub properties: Vec<cl_context_properties>,
    pub destructors: Destructors,
    pub shared: SharedAllocations,
    pub(crate) fixed_buffers: FixedBuffers,
    pub(crate) engines: Vec<Arc<Engine>>,
    pub(crate) host: Arc<dyn HostMemory>,
    pub(crate) scheduler: &'static Scheduler,
    pub(crate) settings: &'static Settings,
    _claims: Vec<Box<dyn Send + Sync>>,
    on_error: Option<ErrorCallback>,
    queues: Mutex<Vec<Weak<Queue>>>,
}

impl Context {
    pub fn new(
        listed: &[Arc<DeviceObject>],
        properties: Vec<cl_context_properties>,
        on_error: Option<ErrorCallback>,
        host: Arc<dyn HostMemory>,
        settings: &'static Settings,
    ) -> Result<Arc<Self>> {
        let mut devices: Vec<Arc<DeviceObject>> = Vec::new();
        for device in listed {
            if !devices.iter().any(|known| Arc::ptr_eq(known, device)) {
                devices.push(device.clone());
            }
        }
        let engines = devices.iter().map(|device| device.engine()).collect::<Result<Vec<_>>>()?;
        Ok(Arc::new(Self {
            header: Header::default(),
            devices,
            properties,
            destructors: Destructors::default(),
            shared: SharedAllocations::default(),
            fixed_buffers: FixedBuffers::default(),
            _claims: engines.iter().filter_map(|engine| engine.device.claim()).collect(),
            engines,
            host,
            scheduler: Scheduler::get(),
            settings,
            on_error,
            queues: Mutex::default(),
        }))
    }

    /// The device's place in [`Context::devices`].
    pub fn index_of(&self, device: &DeviceObject) -> Result<usize> {
        let index = self.devices.iter().position(|known| std::ptr::eq(&**known, device));
        index.ok_or_else(|| error!(CL_INVALID_DEVICE, "{} is not a device of this context", device.properties.name))
    }

    /// Checks that `other`, the context of some `object`, is this one.
    #[inline]
    pub fn owns(&self, other: &Context, object: &str) -> Result<()> {
        ensure!(std::ptr::eq(self, other), CL_INVALID_CONTEXT, "the {object} belongs to another context");
        Ok(())
    }

    /// Checks that some device works on host memory, which `feature` needs.
    pub fn needs_host_device(&self, feature: &str) -> Result<()> {
        let found = self.devices.iter().any(|device| device.shares_host_memory());
        ensure!(found, CL_INVALID_OPERATION, "no device of this context supports {feature}");
        Ok(())
    }

    pub fn needs_images(&self) -> Result<()> {
        let found = self.devices.iter().any(|device| device.has_images());
        ensure!(found, CL_INVALID_OPERATION, "no device of this context supports images and samplers");
        Ok(())
    }

    pub fn max_allocation_bytes(&self) -> u64 {
        self.devices.iter().map(|device| device.properties.max_allocation_bytes).max().unwrap_or(0)
    }

    pub(crate) fn add_queue(&self, queue: &Arc<Queue>) {
        let mut queues = lock(&self.queues);
        if queues.len() == queues.capacity() {
            queues.retain(|queue| queue.strong_count() > 0);
            // Else a list that stays nearly full would be swept for every queue.
            let live = queues.len();
            queues.reserve(live);
        }
        queues.push(Arc::downgrade(queue));
    }

    /// Waits for every command that has been enqueued so far.
    pub fn wait_for_queues(&self) {
        let queues = lock(&self.queues).clone();
        queues.iter().filter_map(Weak::upgrade).for_each(|queue| self.scheduler.drain(&queue));
    }

    /// Gives the application's error callback a sentence. No lock may be held.
    pub fn notify(&self, sentence: &str) {
        if let Some(callback) = &self.on_error {
            callback(sentence);
        }
    }

    /// Tells of a command that failed after the call that enqueued it had returned.
    pub(crate) fn report(&self, why: &str) {
        if self.settings.log {
            process::log(format_args!("a command failed: {why}"));
        }
        self.notify(why);
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.destructors.run();
    }
}
