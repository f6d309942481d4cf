//! Memory that stands for an OpenGL object.
//!
//! OpenCL shares only with an OpenGL context that it is given at its own creation, and a default context is in use
//! before the program has a window. So the object is shared with a second OpenCL context, and its bytes are copied.

use std::ffi::{CStr, c_int, c_void};
use std::sync::{Arc, Mutex, Weak};

use opencl_sys::{
    CL_EGL_DISPLAY_KHR, CL_GL_CONTEXT_KHR, CL_GLX_DISPLAY_KHR, CL_IMAGE_DEPTH, CL_IMAGE_FORMAT, CL_IMAGE_HEIGHT,
    CL_IMAGE_WIDTH, CL_MEM_READ_WRITE, CL_MEM_SIZE, cl_context_properties, cl_image_format,
};

use crate::context::{Context, Queue};
use crate::error::{Error, Result};
use crate::memory::{Allocation, Direction, Shape};
use crate::opencl::{Device, Owned, create, enqueue, query, wait};
use crate::{flags, lock};

type Properties = [cl_context_properties; 4];

/// The OpenCL context that shares with one OpenGL context.
struct Bridge {
    properties: Properties,
    device: Device,
    queue: Owned,
    context: Owned,
}

pub struct Shared {
    object: Owned,
    bridge: Arc<Bridge>,
}

/// Calls a function without arguments in a library that the program has loaded already.
///
/// # Safety
/// The function must have that type.
unsafe fn call_loaded<T>(libraries: &[&CStr], name: &CStr) -> Option<T> {
    libraries.iter().find_map(|library| unsafe {
        let library = std::ptr::NonNull::new(libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD))?;
        let function = libc::dlsym(library.as_ptr(), name.as_ptr());
        let result = std::mem::transmute::<*mut c_void, Option<extern "C" fn() -> T>>(function).map(|call| call());
        libc::dlclose(library.as_ptr());
        result
    })
}

fn current_gl_context() -> Result<Properties> {
    let bindings: [(&[&CStr], _, _, _); 2] = [
        (&[c"libGLX.so.0", c"libGL.so.1"], c"glXGetCurrentContext", c"glXGetCurrentDisplay", CL_GLX_DISPLAY_KHR),
        (&[c"libEGL.so.1"], c"eglGetCurrentContext", c"eglGetCurrentDisplay", CL_EGL_DISPLAY_KHR),
    ];
    let found = bindings.into_iter().find_map(|(libraries, context, display, display_property)| {
        // SAFETY: each takes nothing and gives a pointer.
        let ask = |name| unsafe { call_loaded::<isize>(libraries, name) }.filter(|&handle| handle != 0);
        Some([CL_GL_CONTEXT_KHR, ask(context)?, display_property, ask(display)?])
    });
    found.ok_or(Error::NoGlContext)
}

fn bridge_for(context: &Context) -> Result<Arc<Bridge>> {
    static BRIDGES: Mutex<Vec<Weak<Bridge>>> = Mutex::new(Vec::new());
    let (properties, device, mut bridges) = (current_gl_context()?, context.devices[0], lock(&BRIDGES));
    bridges.retain(|bridge| bridge.strong_count() > 0);
    let mut living = bridges.iter().filter_map(Weak::upgrade);
    if let Some(bridge) = living.find(|bridge| bridge.properties == properties && bridge.device == device) {
        return Ok(bridge);
    }
    let context = context.platform.context(&[device], &properties)?;
    let bridge = Arc::new(Bridge { properties, device, queue: device.queue(&context, 0)?, context });
    bridges.push(Arc::downgrade(&bridge));
    Ok(bridge)
}

/// Another context sees only what this thread's has finished.
fn finish_gl() {
    if current_gl_context().is_ok() {
        // SAFETY: it takes nothing and gives nothing.
        unsafe { call_loaded::<()>(&[c"libGL.so.1", c"libOpenGL.so.0", c"libGLESv2.so.2"], c"glFinish") };
    }
}

pub fn allocate(context: &'static Context, name: u32, target: u32, level: i32, flags: c_int) -> Result<Allocation> {
    const KINDS: c_int = flags::GL_BUFFER | flags::GL_TEXTURE_2D | flags::GL_TEXTURE_3D | flags::GL_RENDERBUFFER;
    let kind = flags::one_of(flags, KINDS, "CL_MEM_GLBUF, CL_MEM_GLTEX2D, CL_MEM_GLTEX3D and CL_MEM_GLRBUF")?;
    let bridge = bridge_for(context)?;
    finish_gl();
    let (raw, access) = (bridge.context.raw(), CL_MEM_READ_WRITE);
    // SAFETY: the driver checks the name, and the queries are of the object that it gives.
    let (object, shape) = unsafe {
        let object = match kind {
            flags::GL_BUFFER => create!(clCreateFromGLBuffer(raw, access, name), clReleaseMemObject),
            flags::GL_RENDERBUFFER => create!(clCreateFromGLRenderbuffer(raw, access, name), clReleaseMemObject),
            _ => create!(clCreateFromGLTexture(raw, access, target, level, name), clReleaseMemObject),
        }?;
        let image = |name| query!(clGetImageInfo(object.raw(), name)).map(|answer| answer.number());
        let shape = if kind == flags::GL_BUFFER {
            Shape::Buffer(query!(clGetMemObjectInfo(object.raw(), CL_MEM_SIZE))?.number() as usize)
        } else {
            let (format, size) =
                (image(CL_IMAGE_FORMAT)?, [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH].map(image));
            let [width, height, depth] = size;
            Shape::Image {
                format: cl_image_format {
                    image_channel_order: format as u32,
                    image_channel_data_type: (format >> 32) as u32,
                },
                size: [width?, height?, depth?].map(|size| size.max(1) as usize),
            }
        };
        (object, shape)
    };
    let mut allocation = Allocation::new(shape.bytes()?, flags as u64)?;
    allocation.set_shape(shape)?;
    allocation.attach(context, false)?;
    allocation.gl = Some(Shared { object, bridge });
    Ok(allocation)
}

/// Copies between the device and the OpenGL object, and waits. The host's bytes stay as they are.
pub fn sync(memory: &Allocation, context: &Context, queue: &Queue, to_gl: bool) -> Result<Owned> {
    let (Shared { object, bridge }, own) = (memory.gl.as_ref().ok_or(Error::NotGl)?, memory.object(context)?);
    let mut staging = Vec::<u8>::new();
    staging.try_reserve_exact(memory.size).map_err(|_| Error::NoRoom(memory.size))?;
    let staging = staging.as_mut_ptr();
    let transfer = |queue, object, way| {
        // SAFETY: the staging area has the shape's bytes, and outlives the wait.
        let event = unsafe { memory.shape.transfer(queue, object, way, staging) }?;
        wait(&[event.handle()]).map(|()| event)
    };
    // SAFETY: one object, which is alive.
    let with_gl = |way| unsafe {
        finish_gl();
        let acquired = enqueue!(clEnqueueAcquireGLObjects(bridge.queue.raw(), 1, &object.raw()))?;
        let copied = transfer(bridge.queue.raw(), object, way);
        let released = enqueue!(clEnqueueReleaseGLObjects(bridge.queue.raw(), 1, &object.raw()))?;
        wait(&[acquired.handle(), released.handle()]).and(copied)
    };
    if to_gl {
        let event = transfer(queue.raw(), own, Direction::ToHost)?;
        with_gl(Direction::ToDevice).map(|_| event)
    } else {
        with_gl(Direction::ToHost)?;
        transfer(queue.raw(), own, Direction::ToDevice)
    }
}
