//! The OpenCL 1.2 calls that STDCL needs. The loader is opened at run time, so that a cross build needs none.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::{Mutex, OnceLock};

use opencl_sys::cl_function_types::*;
use opencl_sys::{
    CL_PLATFORM_ICD_SUFFIX_KHR, CL_SUCCESS, cl_context_properties, cl_device_type, cl_int, cl_uint,
    clCreateFromGLBuffer_t, clCreateFromGLRenderbuffer_t, clCreateFromGLTexture_t, clEnqueueAcquireGLObjects_t,
    clEnqueueReleaseGLObjects_t,
};

use crate::error::{Error, Result};
use crate::lock;

macro_rules! loader {
    ($($name:ident: $type:ty,)*) => {
        #[allow(non_snake_case, reason = "the specification's names")]
        pub struct Loader {
            $(pub $name: $type,)*
        }

        pub fn loader() -> &'static Loader {
            static LOADER: OnceLock<Loader> = OnceLock::new();
            // SAFETY: each symbol has the type that the specification gives it, and the library is never closed.
            LOADER.get_or_init(|| unsafe {
                let library = libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_NOW);
                let find = |name: &str| match library.is_null() {
                    true => null_mut(),
                    false => libc::dlsym(library, c_string(name).as_ptr()),
                };
                Loader { $($name: std::mem::transmute::<*mut c_void, $type>(find(stringify!($name))),)* }
            })
        }
    };
}

loader! {
    clBuildProgram: clBuildProgram_t,
    clCompileProgram: clCompileProgram_t,
    clCreateBuffer: clCreateBuffer_t,
    clCreateCommandQueue: clCreateCommandQueue_t,
    clCreateContext: clCreateContext_t,
    clCreateFromGLBuffer: clCreateFromGLBuffer_t,
    clCreateFromGLRenderbuffer: clCreateFromGLRenderbuffer_t,
    clCreateFromGLTexture: clCreateFromGLTexture_t,
    clCreateImage: clCreateImage_t,
    clCreateKernel: clCreateKernel_t,
    clCreateProgramWithBinary: clCreateProgramWithBinary_t,
    clCreateProgramWithSource: clCreateProgramWithSource_t,
    clEnqueueAcquireGLObjects: clEnqueueAcquireGLObjects_t,
    clEnqueueCopyBuffer: clEnqueueCopyBuffer_t,
    clEnqueueCopyImage: clEnqueueCopyImage_t,
    clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t,
    clEnqueueReadBuffer: clEnqueueReadBuffer_t,
    clEnqueueReadImage: clEnqueueReadImage_t,
    clEnqueueReleaseGLObjects: clEnqueueReleaseGLObjects_t,
    clEnqueueWriteBuffer: clEnqueueWriteBuffer_t,
    clEnqueueWriteImage: clEnqueueWriteImage_t,
    clFinish: clFinish_t,
    clFlush: clFlush_t,
    clGetDeviceIDs: clGetDeviceIDs_t,
    clGetDeviceInfo: clGetDeviceInfo_t,
    clGetImageInfo: clGetImageInfo_t,
    clGetKernelArgInfo: clGetKernelArgInfo_t,
    clGetMemObjectInfo: clGetMemObjectInfo_t,
    clGetPlatformIDs: clGetPlatformIDs_t,
    clGetPlatformInfo: clGetPlatformInfo_t,
    clGetProgramBuildInfo: clGetProgramBuildInfo_t,
    clGetProgramInfo: clGetProgramInfo_t,
    clLinkProgram: clLinkProgram_t,
    clReleaseCommandQueue: clReleaseCommandQueue_t,
    clReleaseContext: clReleaseContext_t,
    clReleaseEvent: clReleaseEvent_t,
    clReleaseKernel: clReleaseKernel_t,
    clReleaseMemObject: clReleaseMemObject_t,
    clReleaseProgram: clReleaseProgram_t,
    clRetainEvent: clRetainEvent_t,
    clSetKernelArg: clSetKernelArg_t,
    clWaitForEvents: clWaitForEvents_t,
}

macro_rules! function {
    ($name:ident) => {
        $crate::opencl::loader().$name.ok_or($crate::error::Error::NoLoader(stringify!($name)))
    };
}

/// A call that returns a code.
macro_rules! cl {
    ($name:ident($($argument:expr),*)) => {
        $crate::opencl::function!($name)
            .and_then(|function| $crate::opencl::check(stringify!($name), function($($argument),*)))
    };
}

/// A call that makes an object, and whose last argument, added here, takes the code.
macro_rules! create {
    ($name:ident($($argument:expr),*), $release:ident) => {
        $crate::opencl::function!($name).and_then(|function| {
            let mut code = 0;
            let object = function($($argument,)* &mut code);
            let object = $crate::opencl::Owned::new(object, $crate::opencl::loader().$release);
            $crate::opencl::check(stringify!($name), code).map(|()| object)
        })
    };
}

/// A command, with no wait list. It gives its event.
macro_rules! enqueue {
    ($name:ident($($argument:expr),*)) => {{
        let mut event = std::ptr::null_mut();
        $crate::opencl::cl!($name($($argument,)* 0, std::ptr::null(), &mut event))
            .map(|()| $crate::opencl::Owned::new(event, $crate::opencl::loader().clReleaseEvent))
    }};
}

/// A query, without its last three arguments.
macro_rules! query {
    ($name:ident($($argument:expr),*)) => {
        $crate::opencl::Answer::ask(|room, value, size| $crate::opencl::cl!($name($($argument,)* room, value, size)))
    };
}

pub(crate) use {cl, create, enqueue, function, query};

/// What the driver last told a context's callback, which is the reason for the next error.
static REASON: Mutex<Option<String>> = Mutex::new(None);

unsafe extern "C" fn note_reason(text: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
    // SAFETY: the driver gives a C string.
    *lock(&REASON) = Some(unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned());
}

pub fn check(call: &'static str, code: cl_int) -> Result<()> {
    if code == CL_SUCCESS { Ok(()) } else { Err(Error::OpenCl { call, code, why: lock(&REASON).take() }) }
}

/// The text up to its first NUL.
pub fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

pub struct Answer(Vec<u8>);

impl Answer {
    pub fn ask(query: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<Self> {
        let mut size = 0;
        query(0, null_mut(), &mut size)?;
        let mut bytes = vec![0; size];
        query(size, bytes.as_mut_ptr().cast(), null_mut())?;
        Ok(Self(bytes))
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).trim_end_matches('\0').trim().into()
    }

    /// An unsigned number of any size. Every host of epicl's is little-endian.
    pub fn number(&self) -> u64 {
        self.0.iter().take(8).rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }
}

/// An OpenCL object that something else keeps alive.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(pub *mut c_void);

// SAFETY: OpenCL's objects may be used from any thread.
unsafe impl Send for Handle {}
unsafe impl Sync for Handle {}

type Release = Option<unsafe extern "C" fn(*mut c_void) -> cl_int>;

/// One reference to an OpenCL object.
pub struct Owned(Handle, Release);

impl Owned {
    /// # Safety
    /// The object must be null, or a reference that `release` gives up.
    pub unsafe fn new(object: *mut c_void, release: Release) -> Self {
        Self(Handle(object), release)
    }

    pub fn raw(&self) -> *mut c_void {
        self.0.0
    }

    pub fn handle(&self) -> Handle {
        self.0
    }

    /// Another reference to an event.
    pub fn share_event(&self) -> Result<Self> {
        // SAFETY: the object is alive, and the driver checks that it is an event.
        unsafe { cl!(clRetainEvent(self.raw())) }.map(|()| Self(self.0, self.1))
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        if let (Some(release), false) = (self.1, self.raw().is_null()) {
            // SAFETY: by the promise of `new`.
            unsafe { release(self.raw()) };
        }
    }
}

/// A listing that fails has found nothing.
fn list(call: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> Result<()>) -> Vec<Handle> {
    let mut count = 0;
    let listed = call(0, null_mut(), &mut count).and_then(|()| {
        let mut handles = vec![Handle(null_mut()); count as usize];
        call(count, handles.as_mut_ptr().cast(), null_mut()).map(|()| handles)
    });
    listed.unwrap_or_default()
}

/// Platforms and their devices last as long as the process, so the calls below are safe.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Platform(Handle);

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Device(Handle);

impl Platform {
    pub fn all() -> Vec<Self> {
        list(|room, array, count| unsafe { cl!(clGetPlatformIDs(room, array, count)) }).into_iter().map(Self).collect()
    }

    pub fn text(self, name: cl_uint) -> String {
        unsafe { query!(clGetPlatformInfo(self.0.0, name)) }.map(|answer| answer.text()).unwrap_or_default()
    }

    /// Its name is a setting.
    pub fn is_epicl(self) -> bool {
        self.text(CL_PLATFORM_ICD_SUFFIX_KHR) == "EPICL"
    }

    pub fn devices(self, kind: cl_device_type) -> Vec<Device> {
        let found = list(|room, array, count| unsafe { cl!(clGetDeviceIDs(self.0.0, kind, room, array, count)) });
        found.into_iter().map(Device).collect()
    }

    /// `more` are properties without their closing 0.
    pub fn context(self, devices: &[Device], more: &[cl_context_properties]) -> Result<Owned> {
        let properties = [&[opencl_sys::CL_CONTEXT_PLATFORM, self.0.0 as cl_context_properties], more, &[0]].concat();
        let (count, devices) = (devices.len() as cl_uint, devices.as_ptr().cast());
        unsafe {
            create!(
                clCreateContext(properties.as_ptr(), count, devices, Some(note_reason), null_mut()),
                clReleaseContext
            )
        }
    }
}

impl Device {
    pub fn raw(self) -> *mut c_void {
        self.0.0
    }

    pub fn text(self, name: cl_uint) -> String {
        unsafe { query!(clGetDeviceInfo(self.raw(), name)) }.map(|answer| answer.text()).unwrap_or_default()
    }

    pub fn number(self, name: cl_uint) -> u64 {
        unsafe { query!(clGetDeviceInfo(self.raw(), name)) }.map_or(0, |answer| answer.number())
    }

    pub fn queue(self, context: &Owned, properties: u64) -> Result<Owned> {
        unsafe { create!(clCreateCommandQueue(context.raw(), self.raw(), properties), clReleaseCommandQueue) }
    }
}

pub fn wait(events: &[Handle]) -> Result<()> {
    let (count, list) = (events.len() as cl_uint, events.as_ptr().cast());
    // SAFETY: the list has that length, and the driver checks what is in it.
    if count == 0 { Ok(()) } else { unsafe { cl!(clWaitForEvents(count, list)) } }
}
