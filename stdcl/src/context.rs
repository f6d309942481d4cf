//! A `CLCONTEXT`: some devices of one platform, and an in-order queue for each.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, OnceLock};

use opencl_sys::{CL_QUEUE_PROFILING_ENABLE, cl_event, cl_uint};

use crate::error::{Error, Result};
use crate::opencl::{self, Device, Handle, Owned, Platform, cl};
use crate::program::Programs;
use crate::{defaults, flags, lock};

/// Its first fields are those of the header's structure.
#[repr(C)]
pub struct Context {
    pub platform: Platform,
    public_context: AtomicPtr<c_void>,
    count: cl_uint,
    public_devices: &'static Device,
    public_queues: AtomicPtr<Handle>,

    name: &'static str,
    /// By device number. One device may have several numbers.
    pub devices: &'static [Device],
    opened: OnceLock<Opened>,
    pub programs: Programs,
}

/// What is made on first use, since every program has all the default contexts and uses few.
struct Opened {
    context: Owned,
    queues: Vec<Queue>,
    handles: Vec<Handle>,
}

impl Context {
    pub fn new(name: &'static str, platform: Platform, devices: Vec<Device>) -> Self {
        let devices = &*devices.leak();
        Self {
            platform,
            public_context: AtomicPtr::default(),
            count: devices.len() as cl_uint,
            public_devices: &devices[0],
            public_queues: AtomicPtr::default(),
            name,
            devices,
            opened: OnceLock::new(),
            programs: Programs::default(),
        }
    }

    /// The pointer is compared, and never followed.
    pub fn find(pointer: *const Self) -> Result<&'static Self> {
        let found = defaults::all().iter().copied().find(|&context| std::ptr::eq(context, pointer));
        found.ok_or(if pointer.is_null() { Error::NullContext } else { Error::NotContext(pointer as usize) })
    }

    pub fn distinct_devices(&self) -> Vec<Device> {
        let firsts = self.devices.iter().enumerate().filter(|&(index, device)| !self.devices[..index].contains(device));
        firsts.map(|(_, &device)| device).collect()
    }

    fn opened(&self) -> Result<&Opened> {
        if let Some(opened) = self.opened.get() {
            return Ok(opened);
        }
        let context = self.platform.context(&self.distinct_devices(), &[])?;
        let is_profiled = std::env::var_os("COPRTHR_OPENCL_PROFILING_ENABLE").is_some();
        let properties = if is_profiled { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        let queue =
            |device: &Device| Ok(Queue { queue: device.queue(&context, properties)?, events: Mutex::default() });
        let queues = self.devices.iter().map(queue).collect::<Result<Vec<_>>>()?;
        let handles = queues.iter().map(|queue| queue.queue.handle()).collect();
        let opened = self.opened.get_or_init(|| Opened { context, queues, handles });
        self.public_context.store(opened.context.raw(), Ordering::Release);
        self.public_queues.store(opened.handles.as_ptr().cast_mut(), Ordering::Release);
        Ok(opened)
    }

    pub fn raw(&self) -> Result<*mut c_void> {
        Ok(self.opened()?.context.raw())
    }

    pub fn queue(&self, number: u32) -> Result<&Queue> {
        let queue = self.opened()?.queues.get(number as usize);
        queue.ok_or(Error::NoDevice { number, context: self.name, count: self.count })
    }
}

struct Pending {
    event: Owned,
    /// `KERNEL_EVENT` or `MEMORY_EVENT`.
    class: c_int,
    /// The application has a reference of its own.
    is_shared: bool,
}

#[derive(Default)]
struct Events {
    pending: Vec<Pending>,
    /// The result of the last blocking call, so that the application's handle does not dangle at once.
    last: Option<Owned>,
}

pub struct Queue {
    queue: Owned,
    events: Mutex<Events>,
}

impl Queue {
    pub fn raw(&self) -> *mut c_void {
        self.queue.raw()
    }

    /// Waits for a command that has been enqueued, or leaves it to `clwait`, as the flags say.
    pub fn settle(&self, event: Owned, class: c_int, flags: c_int) -> Result<cl_event> {
        let (raw, is_shared) = (event.raw(), flags & flags::NO_RELEASE != 0);
        let blocks = flags & (flags::WAIT | flags::NO_WAIT) != flags::NO_WAIT;
        if blocks {
            opencl::wait(&[event.handle()])?;
        }
        if is_shared {
            std::mem::forget(event.share_event()?);
        }
        let mut events = lock(&self.events);
        match blocks {
            true => events.last = Some(event),
            false => events.pending.push(Pending { event, class, is_shared }),
        }
        Ok(raw)
    }

    pub fn wait(&self, flags: c_int) -> Result<()> {
        const ALL: c_int = flags::KERNEL_EVENT | flags::MEMORY_EVENT;
        let classes = if flags & ALL == 0 { ALL } else { flags };
        let awaited: Vec<_> = lock(&self.events).pending.extract_if(.., |one| one.class & classes != 0).collect();
        let outcome = opencl::wait(&awaited.iter().map(|one| one.event.handle()).collect::<Vec<_>>());
        // Another thread may have taken events that this one enqueued, and the application may use the queue itself.
        let finished = if classes & ALL == ALL { self.finish() } else { Ok(()) };
        if flags & flags::NO_RELEASE != 0 {
            awaited.into_iter().filter(|one| !one.is_shared).for_each(std::mem::forget);
        }
        outcome.and(finished)
    }

    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { cl!(clFlush(self.raw())) }
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { cl!(clFinish(self.raw())) }
    }
}
