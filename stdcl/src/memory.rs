//! The allocations of `clmalloc`. Each is host memory and, while it is attached, a memory object with bytes of its own.
//! The two meet only when the memory is attached or synchronised, so a program behaves alike on every device.

use std::alloc::Layout;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use opencl_sys::{
    CL_A, CL_ARGB, CL_BGRA, CL_FALSE, CL_FLOAT, CL_HALF_FLOAT, CL_INTENSITY, CL_LUMINANCE, CL_MEM_ALLOC_HOST_PTR,
    CL_MEM_COPY_HOST_PTR, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE,
    CL_MEM_WRITE_ONLY, CL_R, CL_RA, CL_RG, CL_RGBA, CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32, CL_SNORM_INT8,
    CL_SNORM_INT16, CL_UNORM_INT8, CL_UNORM_INT16, CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32,
    cl_image_desc, cl_image_format, cl_mem_flags,
};

use crate::context::{Context, Queue};
use crate::error::{Error, Result};
use crate::opencl::{Handle, Owned, create, enqueue};
use crate::{gl, lock};

/// That of OpenCL's largest type.
const ALIGNMENT: usize = 128;
/// The other flags of OpenCL would contradict the way that STDCL moves the bytes.
const USER_FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_ALLOC_HOST_PTR;

static ALLOCATIONS: Mutex<BTreeMap<usize, Arc<Mutex<Allocation>>>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    ToDevice,
    ToHost,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Buffer(usize),
    /// A depth of 1 is a 2D image.
    Image {
        format: cl_image_format,
        size: [usize; 3],
    },
}

impl Shape {
    pub fn bytes(self) -> Result<usize> {
        let (cl_image_format { image_channel_order: order, image_channel_data_type: kind }, size) = match self {
            Self::Buffer(bytes) => return Ok(bytes),
            Self::Image { format, size } => (format, size),
        };
        let channels = match order {
            CL_R | CL_A | CL_INTENSITY | CL_LUMINANCE => 1,
            CL_RG | CL_RA => 2,
            CL_RGBA | CL_BGRA | CL_ARGB => 4,
            _ => return Err(Error::Format(order, kind)),
        };
        let channel_bytes = match kind {
            CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8 => 1,
            CL_SNORM_INT16 | CL_UNORM_INT16 | CL_SIGNED_INT16 | CL_UNSIGNED_INT16 | CL_HALF_FLOAT => 2,
            CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT => 4,
            _ => return Err(Error::Format(order, kind)),
        };
        Ok(size.into_iter().fold(channels * channel_bytes, usize::saturating_mul))
    }

    /// Enqueues a copy of a whole object of this shape.
    ///
    /// # Safety
    /// `host` must have the shape's bytes until the command ends.
    pub unsafe fn transfer(self, queue: *mut c_void, object: &Owned, way: Direction, host: *mut u8) -> Result<Owned> {
        let (object, host, origin) = (object.raw(), host.cast::<c_void>(), [0; 3]);
        unsafe {
            match (self, way) {
                (Self::Buffer(size), Direction::ToDevice) => {
                    enqueue!(clEnqueueWriteBuffer(queue, object, CL_FALSE, 0, size, host))
                }
                (Self::Buffer(size), Direction::ToHost) => {
                    enqueue!(clEnqueueReadBuffer(queue, object, CL_FALSE, 0, size, host))
                }
                (Self::Image { size, .. }, Direction::ToDevice) => {
                    enqueue!(clEnqueueWriteImage(queue, object, CL_FALSE, origin.as_ptr(), size.as_ptr(), 0, 0, host))
                }
                (Self::Image { size, .. }, Direction::ToHost) => {
                    enqueue!(clEnqueueReadImage(queue, object, CL_FALSE, origin.as_ptr(), size.as_ptr(), 0, 0, host))
                }
            }
        }
    }
}

struct Attachment {
    context: &'static Context,
    object: Owned,
    /// For each queue that has had one, its last command that uses the host's bytes.
    transfers: Vec<(usize, Owned)>,
}

impl Drop for Attachment {
    fn drop(&mut self) {
        // A failure is for `clwait` to report. All that matters here is that the host's bytes are free.
        self.transfers.iter().for_each(|(_, event)| drop(crate::opencl::wait(&[event.handle()])));
    }
}

pub struct Allocation {
    address: usize,
    layout: Layout,
    pub size: usize,
    pub shape: Shape,
    flags: cl_mem_flags,
    attachment: Option<Attachment>,
    pub gl: Option<gl::Shared>,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.attachment = None;
        // SAFETY: this is the allocation's layout, and no command uses it any more.
        unsafe { std::alloc::dealloc(self.address as *mut u8, self.layout) };
    }
}

/// Runs `work` on the allocation that begins at `pointer`, which is never followed.
pub fn with<T>(pointer: *const c_void, work: impl FnOnce(&mut Allocation) -> Result<T>) -> Result<T> {
    let found = lock(&ALLOCATIONS).get(&(pointer as usize)).cloned();
    work(&mut lock(&*found.ok_or(Error::NotAllocation(pointer as usize))?))
}

pub fn free(pointer: *const c_void) -> Result<()> {
    let found = lock(&ALLOCATIONS).remove(&(pointer as usize));
    found.map(drop).ok_or(Error::NotAllocation(pointer as usize))
}

impl Allocation {
    pub fn new(size: usize, flags: cl_mem_flags) -> Result<Self> {
        // Neither the allocator nor OpenCL has objects of no bytes.
        let layout = Layout::from_size_align(size.max(1), ALIGNMENT).map_err(|_| Error::NoRoom(size))?;
        // SAFETY: the size is not 0.
        let address = unsafe { std::alloc::alloc(layout) } as usize;
        if address == 0 {
            return Err(Error::NoRoom(size));
        }
        let (shape, flags) = (Shape::Buffer(layout.size()), flags & USER_FLAGS);
        Ok(Self { address, layout, size, shape, flags, attachment: None, gl: None })
    }

    /// Hands it to the application.
    pub fn publish(self) -> *mut c_void {
        let address = self.address;
        lock(&ALLOCATIONS).insert(address, Arc::new(Mutex::new(self)));
        address as *mut c_void
    }

    /// A detached copy of another size.
    pub fn resized(&mut self, size: usize) -> Result<Self> {
        self.check_not_gl()?;
        let mut new = Self::new(size, self.flags)?;
        if let Shape::Image { .. } = self.shape {
            new.set_shape(self.shape)?;
        }
        let transfers = self.attachment.iter().flat_map(|attachment| &attachment.transfers);
        crate::opencl::wait(&transfers.map(|(_, event)| event.handle()).collect::<Vec<_>>())?;
        // SAFETY: both have at least so many bytes.
        unsafe { std::ptr::copy(self.address as *const u8, new.address as *mut u8, size.min(self.size)) };
        Ok(new)
    }

    fn check_not_gl(&self) -> Result<()> {
        if self.gl.is_some() { Err(Error::FixedByGl) } else { Ok(()) }
    }

    fn check_detached(&self) -> Result<()> {
        if self.attachment.is_some() { Err(Error::Attached) } else { Ok(()) }
    }

    pub fn set_shape(&mut self, shape: Shape) -> Result<()> {
        self.check_detached()?;
        let needed = shape.bytes()?;
        if needed > self.size {
            return Err(Error::TooSmall { needed, size: self.size });
        }
        self.shape = shape;
        Ok(())
    }

    pub fn change_flags(&mut self, change: impl FnOnce(cl_mem_flags) -> cl_mem_flags) -> Result<()> {
        self.check_detached()?;
        self.flags = change(self.flags) & USER_FLAGS;
        Ok(())
    }

    pub fn context(&self) -> Option<&'static Context> {
        self.attachment.as_ref().map(|attachment| attachment.context)
    }

    /// With `has_values`, the device begins with the host's bytes.
    pub fn attach(&mut self, context: &'static Context, has_values: bool) -> Result<()> {
        self.check_detached()?;
        let (flags, host) = match has_values {
            true => (self.flags | CL_MEM_COPY_HOST_PTR, self.address as *mut c_void),
            false => (self.flags, null_mut()),
        };
        let raw = context.raw()?;
        // SAFETY: the allocation holds its shape, and a description of zeroes is a valid one.
        let object = unsafe {
            match self.shape {
                Shape::Buffer(size) => create!(clCreateBuffer(raw, flags, size, host), clReleaseMemObject),
                Shape::Image { format, size: [image_width, image_height, image_depth] } => {
                    let image_type = if image_depth > 1 { CL_MEM_OBJECT_IMAGE3D } else { CL_MEM_OBJECT_IMAGE2D };
                    let shape =
                        cl_image_desc { image_type, image_width, image_height, image_depth, ..std::mem::zeroed() };
                    create!(clCreateImage(raw, flags, &format, &shape, host), clReleaseMemObject)
                }
            }
        }?;
        self.attachment = Some(Attachment { context, object, transfers: Vec::new() });
        Ok(())
    }

    pub fn detach(&mut self) -> Result<()> {
        self.check_not_gl()?;
        self.attachment = None;
        Ok(())
    }

    /// Attaches it here, whether it is attached here, elsewhere or nowhere.
    pub fn move_to(&mut self, context: &'static Context, has_values: bool) -> Result<()> {
        if self.object(context).is_ok() {
            return Ok(());
        }
        self.detach()?;
        self.attach(context, has_values)
    }

    pub fn object(&self, context: &Context) -> Result<&Owned> {
        let attachment = self.attachment.as_ref().filter(|attachment| std::ptr::eq(attachment.context, context));
        attachment.map(|attachment| &attachment.object).ok_or(Error::NotAttached)
    }

    pub fn sync(&mut self, context: &Context, queue: &Queue, way: Direction) -> Result<Owned> {
        // SAFETY: the attachment waits for the transfer before the bytes are freed.
        let event = unsafe { self.shape.transfer(queue.raw(), self.object(context)?, way, self.address as *mut u8) }?;
        let transfers = &mut self.attachment.as_mut().expect("it has an object").transfers;
        transfers.retain(|&(used, _)| used != queue.raw() as usize);
        transfers.push((queue.raw() as usize, event.share_event()?));
        Ok(event)
    }
}

/// Enqueues a copy of the whole of `source`, on the device.
pub fn copy(context: &Context, queue: &Queue, source: *const c_void, destination: *const c_void) -> Result<Owned> {
    let describe = |pointer| with(pointer, |memory| Ok((memory.object(context)?.handle(), memory.shape)));
    let ((Handle(from), from_shape), (Handle(to), to_shape)) = (describe(source)?, describe(destination)?);
    let (queue, origin) = (queue.raw(), [0; 3]);
    // SAFETY: the driver checks the objects and the ranges.
    unsafe {
        match (from_shape, to_shape) {
            (Shape::Buffer(needed), Shape::Buffer(size)) if needed > size => Err(Error::TooSmall { needed, size }),
            (Shape::Buffer(size), Shape::Buffer(_)) => enqueue!(clEnqueueCopyBuffer(queue, from, to, 0, 0, size)),
            (Shape::Image { size, .. }, Shape::Image { .. }) => {
                enqueue!(clEnqueueCopyImage(queue, from, to, origin.as_ptr(), origin.as_ptr(), size.as_ptr()))
            }
            _ => Err(Error::Shapes),
        }
    }
}
