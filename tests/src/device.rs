//! A device with a context and a queue of its own.

use crate::cl::*;
use crate::{Plain, check, created, info, info_string};
use std::ptr::{null, null_mut};

pub struct Device {
    pub id: cl_device_id,
    pub context: cl_context,
    /// In order.
    pub queue: cl_command_queue,
}

// SAFETY: OpenCL's handles may be used from any thread.
unsafe impl Send for Device {}
// SAFETY: as above.
unsafe impl Sync for Device {}

pub fn platform() -> cl_platform_id {
    let mut platform = null_mut();
    // SAFETY: there is room for one platform.
    let code = unsafe { clGetPlatformIDs(1, &mut platform, null_mut()) };
    assert_eq!(code, CL_SUCCESS, "the loader does not accept {}", crate::library().display());
    platform
}

pub fn cpu() -> Device {
    Device::of_type(CL_DEVICE_TYPE_CPU)
}

/// The emulator, unless `EPICL_EPIPHANY` asks for a board.
pub fn epiphany() -> Device {
    Device::of_type(CL_DEVICE_TYPE_ACCELERATOR)
}

/// Runs `test` on the CPU, then on the Epiphany. A failure's output says which it was.
pub fn on_both(mut test: impl FnMut(&Device)) {
    for open in [cpu, epiphany] {
        let device = open();
        eprintln!("on {}", device.info_string(CL_DEVICE_NAME));
        test(&device);
    }
}

impl Device {
    fn of_type(device_type: cl_device_type) -> Self {
        let mut id = null_mut();
        // SAFETY: there is room for one device.
        let code = unsafe { clGetDeviceIDs(platform(), device_type, 1, &mut id, null_mut()) };
        assert_eq!(code, CL_SUCCESS, "no device of type {device_type}");
        Self::open(id)
    }

    fn open(id: cl_device_id) -> Self {
        // SAFETY: the list has one device, and the driver checks the handle.
        let context = created(|code| unsafe { clCreateContext(null(), 1, &id, None, null_mut(), code) }).unwrap();
        // SAFETY: the properties may be null.
        let queue = created(|code| unsafe { clCreateCommandQueueWithProperties(context, id, null(), code) }).unwrap();
        Self { id, context, queue }
    }

    #[track_caller]
    pub fn info<T: Plain>(&self, name: cl_device_info) -> T {
        // SAFETY: `info` passes room of the size that it states.
        info(|size, value, ret| unsafe { clGetDeviceInfo(self.id, name, size, value, ret) })
    }

    #[track_caller]
    pub fn info_string(&self, name: cl_device_info) -> String {
        // SAFETY: as in `info`.
        info_string(|size, value, ret| unsafe { clGetDeviceInfo(self.id, name, size, value, ret) })
    }

    pub fn is_cpu(&self) -> bool {
        self.info::<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU != 0
    }

    pub fn address_bits(&self) -> u32 {
        self.info(CL_DEVICE_ADDRESS_BITS)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.info_string(CL_DEVICE_EXTENSIONS).split(' ').any(|extension| extension == name)
    }

    #[track_caller]
    pub fn finish(&self) {
        // SAFETY: the queue lives as long as `self`.
        check(unsafe { clFinish(self.queue) });
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: these are the references that `open` took.
        unsafe {
            clReleaseCommandQueue(self.queue);
            clReleaseContext(self.context);
        }
    }
}
