//! Memory that the host and the devices share.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use opencl_sys::{CL_FLOAT, CL_RGBA, cl_event, cl_image_format};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::memory::{self, Allocation, Direction, Shape};
use crate::{flags, gl};

const SET_IMAGE_2D: c_int = 1;
const SET_USER_FLAGS: c_int = 2;
const CLEAR_USER_FLAGS: c_int = 3;

/// The context that new memory is attached to, if any.
fn home(context: *const Context, flags: c_int) -> Result<Option<&'static Context>> {
    match flags & flags::DETACHED {
        0 => Context::find(context).map(Some),
        // The manual forbids a context here, and its own image example gives one.
        _ if context.is_null() => Ok(None),
        _ => Context::find(context).map(|_| None),
    }
}

pub fn allocate(context: *const Context, size: usize, flags: c_int) -> Result<*mut c_void> {
    let (home, mut allocation) = (home(context, flags)?, Allocation::new(size, flags as u64)?);
    home.map_or(Ok(()), |context| allocation.attach(context, false))?;
    Ok(allocation.publish())
}

pub fn reallocate(context: *const Context, old: *mut c_void, size: usize, flags: c_int) -> Result<*mut c_void> {
    if old.is_null() {
        return allocate(context, size, flags);
    }
    let (home, mut allocation) = (home(context, flags)?, memory::with(old, |old| old.resized(size))?);
    home.map_or(Ok(()), |context| allocation.attach(context, true))?;
    memory::free(old).map(|()| allocation.publish())
}

pub fn control(
    pointer: *mut c_void,
    operation: c_int,
    [first, second]: [usize; 2],
    format: Option<&cl_image_format>,
) -> Result<c_int> {
    let default = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
    let change = |memory: &mut Allocation| match operation {
        SET_IMAGE_2D => {
            memory.set_shape(Shape::Image { format: *format.unwrap_or(&default), size: [first, second, 1] })
        }
        SET_USER_FLAGS => memory.change_flags(|flags| flags | first as u64),
        CLEAR_USER_FLAGS => memory.change_flags(|flags| flags & !(first as u64)),
        _ => Err(Error::Operation(operation)),
    };
    memory::with(pointer, change).map(|()| 0)
}

exported! {
    fn clmalloc(context: *const Context, size: usize, flags: c_int) -> *mut c_void, or null_mut() => {
        allocate(context, size, flags)
    }

    fn clmrealloc(context: *const Context, old: *mut c_void, size: usize, flags: c_int) -> *mut c_void, or null_mut() => {
        reallocate(context, old, size, flags)
    }

    fn clfree(pointer: *mut c_void) -> c_int, or -1 => {
        memory::free(pointer).map(|()| 0)
    }

    fn clsizeofmem(pointer: *const c_void) -> usize, or 0 => {
        memory::with(pointer, |memory| Ok(memory.size))
    }

    fn stdcl_mctl as "clmctl"(
        pointer: *mut c_void, operation: c_int, first: usize, second: usize, format: Option<&cl_image_format>,
    ) -> c_int, or -1 => {
        control(pointer, operation, [first, second], format)
    }

    fn clmattach(context: *const Context, pointer: *mut c_void) -> c_int, or -1 => {
        memory::with(pointer, |memory| memory.attach(Context::find(context)?, true)).map(|()| 0)
    }

    fn clmdetach(pointer: *mut c_void) -> c_int, or -1 => {
        memory::with(pointer, Allocation::detach).map(|()| 0)
    }

    fn stdcl_context_of(pointer: *const c_void) -> *const Context, or null() => {
        memory::with(pointer, |memory| Ok(memory.context().map_or(null(), std::ptr::from_ref)))
    }

    fn clmsync(context: *const Context, device: c_uint, pointer: *mut c_void, flags: c_int) -> cl_event, or null_mut() => {
        let context = Context::find(context)?;
        let queue = context.queue(device)?;
        let way = match flags::one_of(flags, flags::HOST | flags::DEVICE, "CL_MEM_HOST and CL_MEM_DEVICE")? {
            flags::HOST => Direction::ToHost,
            _ => Direction::ToDevice,
        };
        queue.settle(memory::with(pointer, |memory| memory.sync(context, queue, way))?, flags::MEMORY_EVENT, flags)
    }

    fn clmcopy(
        context: *const Context, device: c_uint, source: *const c_void, destination: *mut c_void, flags: c_int,
    ) -> cl_event, or null_mut() => {
        let context = Context::find(context)?;
        let queue = context.queue(device)?;
        queue.settle(memory::copy(context, queue, source, destination)?, flags::MEMORY_EVENT, flags)
    }

    fn clglmalloc(
        context: *const Context, name: u32, target: u32, level: i32, flags: c_int,
    ) -> *mut c_void, or null_mut() => {
        Ok(gl::allocate(home(context, flags)?.ok_or(Error::FixedByGl)?, name, target, level, flags)?.publish())
    }

    fn clglmsync(context: *const Context, device: c_uint, pointer: *mut c_void, flags: c_int) -> cl_event, or null_mut() => {
        let context = Context::find(context)?;
        let queue = context.queue(device)?;
        let destination = flags::one_of(flags, flags::CL_BUFFER | flags::GL_BUFFER, "CL_MEM_CLBUF and CL_MEM_GLBUF")?;
        let event = memory::with(pointer, |memory| gl::sync(memory, context, queue, destination == flags::GL_BUFFER))?;
        queue.settle(event, flags::MEMORY_EVENT, flags)
    }
}
