//! Contexts, and what they tell of themselves.

use std::ffi::{c_int, c_uint};
use std::ptr::null_mut;

use opencl_sys::{
    CL_DEVICE_ADDRESS_BITS, CL_DEVICE_EXTENSIONS, CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_IMAGE_SUPPORT,
    CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_MAX_CLOCK_FREQUENCY, CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_MAX_MEM_ALLOC_SIZE,
    CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_NAME, CL_DEVICE_TYPE, CL_DEVICE_VENDOR, CL_DEVICE_VERSION,
    CL_DRIVER_VERSION, CL_PLATFORM_NAME, CL_PLATFORM_VENDOR, CL_PLATFORM_VERSION, cl_event, cl_uint,
};

use crate::context::Context;
use crate::defaults;
use crate::error::Error;

const NAME_BYTES: usize = 256;

/// The header's `struct clstat_info`.
#[repr(C)]
struct Status {
    count: cl_uint,
    /// The platform's name, vendor and version.
    texts: [[u8; NAME_BYTES]; 3],
}

/// The header's `struct cldev_info`.
#[repr(C)]
struct DeviceInfo {
    /// The type, then the sizes of global memory, of an allocation and of local memory.
    wide: [u64; 4],
    group_size: usize,
    /// Compute units, clock, address bits and image support.
    narrow: [cl_uint; 4],
    /// The name, the vendor, the version and the driver's version.
    texts: [[u8; NAME_BYTES]; 4],
    extensions: [u8; 4096],
}

/// As much as fits before a NUL.
fn fixed<const BYTES: usize>(text: String) -> [u8; BYTES] {
    std::array::from_fn(|index| text.as_bytes().get(index).copied().filter(|_| index + 1 < BYTES).unwrap_or(0))
}

exported! {
    fn stdcl_init() -> c_int, or -1 => {
        defaults::all().iter().try_for_each(|context| context.raw().map(drop)).map(|()| 0)
    }

    /// Programs ask this of a null context to learn that it has no devices.
    fn clgetndev(context: *const Context) -> cl_uint, or 0 => {
        Ok(if context.is_null() { 0 } else { Context::find(context)?.devices.len() as cl_uint })
    }

    fn clstat(context: *const Context, status: *mut Status) -> c_int, or -1 => {
        let context = Context::find(context)?;
        let status = std::ptr::NonNull::new(status).ok_or(Error::Null("the result"))?;
        let names = [CL_PLATFORM_NAME, CL_PLATFORM_VENDOR, CL_PLATFORM_VERSION];
        let texts = names.map(|name| fixed(context.platform.text(name)));
        unsafe { status.write(Status { count: context.devices.len() as cl_uint, texts }) };
        Ok(0)
    }

    fn clgetdevinfo(context: *const Context, list: *mut DeviceInfo) -> c_int, or -1 => {
        let context = Context::find(context)?;
        let list = std::ptr::NonNull::new(list).ok_or(Error::Null("the result"))?;
        let wide = [CL_DEVICE_TYPE, CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_LOCAL_MEM_SIZE];
        let narrow =
            [CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_MAX_CLOCK_FREQUENCY, CL_DEVICE_ADDRESS_BITS, CL_DEVICE_IMAGE_SUPPORT];
        let texts = [CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_VERSION, CL_DRIVER_VERSION];
        for (index, device) in context.devices.iter().enumerate() {
            let info = DeviceInfo {
                wide: wide.map(|name| device.number(name)),
                group_size: device.number(CL_DEVICE_MAX_WORK_GROUP_SIZE) as usize,
                narrow: narrow.map(|name| device.number(name) as cl_uint),
                texts: texts.map(|name| fixed(device.text(name))),
                extensions: fixed(device.text(CL_DEVICE_EXTENSIONS)),
            };
            unsafe { list.add(index).write(info) };
        }
        Ok(0)
    }

    fn clflush(context: *const Context, device: c_uint, _flags: c_int) -> c_int, or -1 => {
        Context::find(context)?.queue(device)?.flush().map(|()| 0)
    }

    fn clwait(context: *const Context, device: c_uint, flags: c_int) -> cl_event, or null_mut() => {
        Context::find(context)?.queue(device)?.wait(flags).map(|()| null_mut())
    }
}
