//! Handles: pointers to the runtime's objects, each of which begins with a [`Header`].

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use epicl_runtime::{CommandBuffer, Dispatch, ensure, error, fail};
use epicl_runtime::{Context, DeviceObject, Event, Header, Kernel, Memory, Program, Queue, Result, Sampler};
use opencl_sys::{
    CL_INVALID_COMMAND_BUFFER_KHR, CL_INVALID_COMMAND_QUEUE, CL_INVALID_CONTEXT, CL_INVALID_DEVICE, CL_INVALID_EVENT,
    CL_INVALID_KERNEL, CL_INVALID_MEM_OBJECT, CL_INVALID_MUTABLE_COMMAND_KHR, CL_INVALID_PLATFORM, CL_INVALID_PROGRAM,
    CL_INVALID_SAMPLER, cl_int, cl_uint,
};

use crate::dispatch::{DISPATCH_DATA, TABLE};
use crate::entry::Subject;
use crate::platform::Platform;

/// # Safety
/// The type is `repr(C)`, begins with a [`Header`], and lives in an `Arc`.
pub unsafe trait Object: Sized {
    const NAME: &str;
    /// The code for a handle that is not one of these.
    const INVALID: cl_int;
    /// Unlikely to be found in memory by chance.
    const KIND: u32 = 0xE91C_1000 + Self::INVALID.unsigned_abs();

    fn context(&self) -> Option<&Context>;

    /// Whether it is one of the platform's fixtures, which are not counted and stay good after `fork`.
    fn is_permanent(&self) -> bool {
        false
    }

    fn header(&self) -> &Header {
        // SAFETY: by the trait's promise.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    fn references(&self) -> cl_uint {
        self.header().references.load(Ordering::Relaxed).max(1)
    }

    /// The handle of an object that has been published.
    fn handle(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    /// Hands a new object to the application, with one reference.
    fn publish(self: Arc<Self>) -> *mut c_void {
        self.lend();
        self.header().references.store(1, Ordering::Relaxed);
        Arc::into_raw(self).cast_mut().cast()
    }

    /// A handle with no reference, which is good for as long as the object's owner keeps it.
    fn lend(&self) -> *mut c_void {
        let header = self.header();
        header.dispatch.store((&raw const TABLE).cast_mut().cast(), Ordering::Relaxed);
        header.dispatch_data.store(DISPATCH_DATA.load(Ordering::Relaxed), Ordering::Relaxed);
        header.kind.store(Self::KIND, Ordering::Relaxed);
        self.handle()
    }
}

macro_rules! objects {
    ($($type:ty, $name:literal, $invalid:ident, |$object:pat_param| $context:expr $(, permanent if $permanent:expr)?;)*) => {$(
        // SAFETY: each is declared so, and its constructors give an `Arc`.
        unsafe impl Object for $type {
            const NAME: &str = $name;
            const INVALID: cl_int = $invalid;

            fn context(&self) -> Option<&Context> {
                let $object = self;
                $context
            }

            $(fn is_permanent(&self) -> bool {
                ($permanent)(self)
            })?
        }
    )*};
}

objects! {
    Platform, "platform", CL_INVALID_PLATFORM, |_| None, permanent if |_| true;
    DeviceObject, "device", CL_INVALID_DEVICE, |_| None, permanent if |device: &Self| device.parent().is_none();
    Context, "context", CL_INVALID_CONTEXT, |context| Some(context);
    Queue, "command queue", CL_INVALID_COMMAND_QUEUE, |queue| Some(&queue.context);
    Memory, "memory object", CL_INVALID_MEM_OBJECT, |memory| Some(&memory.context);
    Sampler, "sampler", CL_INVALID_SAMPLER, |sampler| Some(&sampler.context);
    Program, "program", CL_INVALID_PROGRAM, |program| Some(&program.context);
    Kernel, "kernel", CL_INVALID_KERNEL, |kernel| Some(Kernel::context(kernel));
    Event, "event", CL_INVALID_EVENT, |event| Some(Event::context(event));
    CommandBuffer, "command buffer", CL_INVALID_COMMAND_BUFFER_KHR, |buffer| Some(&buffer.queue.context);
    Dispatch, "mutable command", CL_INVALID_MUTABLE_COMMAND_KHR, |dispatch| Some(Kernel::context(&dispatch.kernel));
}

/// A handle as the application gave it: null, or an OpenCL object of any kind and any driver.
#[repr(transparent)]
pub struct Handle<T>(*const T);

impl<T: Object> Handle<T> {
    /// # Safety
    /// The pointer must be null or an OpenCL object, for as long as the result is used.
    pub unsafe fn new(pointer: *mut c_void) -> Self {
        Self(pointer.cast())
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Also finds an object that was inherited through `fork`.
    #[inline]
    fn find(&self) -> Result<&T> {
        let header = self.0.cast::<Header>();
        // SAFETY: every driver's objects begin with a dispatch pointer, and only ours are read further.
        let is_ours = !header.is_null()
            && header.is_aligned()
            && unsafe { std::ptr::addr_eq(*header.cast::<*const ()>(), &raw const TABLE) }
            && unsafe { (*header).kind.load(Ordering::Relaxed) } == T::KIND;
        ensure!(is_ours, T::INVALID, "{self:?} is not a valid {}", T::NAME);
        // SAFETY: the kind says so.
        Ok(unsafe { &*self.0 })
    }

    #[inline]
    pub fn get(&self) -> Result<&T> {
        let object = self.find()?;
        let is_usable = !object.header().is_inherited() || object.is_permanent();
        ensure!(is_usable, T::INVALID, "the {} was made before fork; a child process must make its own", T::NAME);
        Ok(object)
    }

    pub fn optional(&self) -> Result<Option<&T>> {
        if self.is_null() { Ok(None) } else { self.get().map(Some) }
    }

    #[inline]
    pub fn share(&self) -> Result<Arc<T>> {
        self.get()?;
        // SAFETY: the pointer came from `Arc::into_raw`, and the object is alive.
        unsafe {
            Arc::increment_strong_count(self.0);
            Ok(Arc::from_raw(self.0))
        }
    }

    pub fn retain(&self) -> Result<()> {
        let object = self.get()?;
        // A query can hand back an object that the application had let go of.
        if !object.is_permanent() && object.header().references.fetch_add(1, Ordering::Relaxed) == 0 {
            std::mem::forget(self.share()?);
        }
        Ok(())
    }

    pub fn release(&self) -> Result<()> {
        let object = self.find()?;
        // A child's garbage collector releases what it inherited, and taking that apart could wait for a lost thread.
        if object.is_permanent() || object.header().is_inherited() {
            return Ok(());
        }
        match object.header().references.fetch_update(Ordering::AcqRel, Ordering::Relaxed, |count| count.checked_sub(1))
        {
            // SAFETY: the application's references held one count.
            Ok(1) => unsafe { Arc::decrement_strong_count(self.0) },
            Ok(_) => {}
            Err(_) => fail!(T::INVALID, "the {} has been released more often than retained", T::NAME),
        }
        Ok(())
    }
}

impl Handle<Memory> {
    /// A memory object that a command of `queue` may use.
    pub fn on(&self, queue: &Queue) -> Result<Arc<Memory>> {
        let object = self.share()?;
        queue.context.owns(&object.context, "memory object")?;
        Ok(object)
    }

    pub fn buffer_on(&self, queue: &Queue) -> Result<Arc<Memory>> {
        let object = self.on(queue)?;
        ensure!(object.image.is_none(), CL_INVALID_MEM_OBJECT, "{self:?} is an image, not a buffer");
        Ok(object)
    }

    pub fn image(&self) -> Result<epicl_runtime::memory::Image> {
        self.get()?.image.ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "{self:?} is a buffer, not an image"))
    }
}

impl<T: Object> Subject for Handle<T> {
    fn context(&self) -> Option<&Context> {
        self.get().ok()?.context()
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
