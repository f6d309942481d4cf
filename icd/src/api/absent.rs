//! Optional features that no device has, each refused as the specification prescribes.

use std::ffi::{c_char, c_void};

use epicl_runtime::{Context, DeviceObject, Memory, Program, Queue, Result, fail};
use opencl_sys::{CL_INVALID_MEM_OBJECT, CL_INVALID_OPERATION, CL_INVALID_VALUE, cl_int, cl_mem_flags, cl_uint};

use crate::arguments::{Out, UserData, nonempty};
use crate::handle::Handle;

returning_pointer!(
    fn clCreatePipe(
        context: Handle<Context>,
        flags: cl_mem_flags,
        packet_size: cl_uint,
        packets: cl_uint,
        properties: *const isize,
    ) {
        context.get()?;
        fail!(CL_INVALID_OPERATION, "no device supports pipes")
    }

    fn clCreateProgramWithBuiltInKernels(
        context: Handle<Context>,
        count: cl_uint,
        devices: *const Handle<DeviceObject>,
        names: *const c_char,
    ) {
        let context = context.get()?;
        for device in unsafe { nonempty(&devices, count as usize, "device_list") }? {
            context.index_of(device.get()?)?;
        }
        fail!(CL_INVALID_VALUE, "no device has built-in kernels")
    }
);

returning_code!(
    fn clGetPipeInfo(pipe: Handle<Memory>, name: cl_uint, room: usize, value: *mut c_void, size: Out<usize>) {
        fail!(CL_INVALID_MEM_OBJECT, "no memory object is a pipe")
    }

    fn clSetDefaultDeviceCommandQueue(context: Handle<Context>, device: Handle<DeviceObject>, queue: Handle<Queue>) {
        context.get()?.index_of(device.get()?)?;
        fail!(CL_INVALID_OPERATION, "no device has on-device queues")
    }

    fn clSetProgramReleaseCallback(program: Handle<Program>, notify: *const c_void, user_data: UserData) {
        program.get()?;
        fail!(CL_INVALID_OPERATION, "no device runs destructors of program-scope variables")
    }
);

/// Entry points of extensions that are not offered: sharing with other graphics APIs, and `cl_ext_device_fission`. Only the
/// place of the code matters, so each argument before it is declared by its size alone.
macro_rules! not_offered {
    ($($name:ident$(($($type:ty),*))?;)*) => {$(not_offered!(@ $name $(($($type),*))?);)*};
    (@ $name:ident) => {
        pub extern "C" fn $name() -> cl_int {
            refuse(stringify!($name))
        }
    };
    (@ $name:ident($($type:ty),*)) => {
        pub extern "C" fn $name($(_: $type,)* code: Out<cl_int>) -> *mut c_void {
            crate::entry::created(Err(refuse(stringify!($name))), code)
        }
    };
}

fn refuse(name: &str) -> cl_int {
    let body = || -> Result<cl_int> { fail!(CL_INVALID_OPERATION, "its extension is not supported") };
    crate::entry::call(name, &0, String::new, body).unwrap_or_else(|code| code)
}

not_offered! {
    clCreateEventFromGLsyncKHR(usize, usize);
    clCreateFromEGLImageKHR(usize, usize, usize, u64, usize);
    clCreateEventFromEGLSyncKHR(usize, usize, usize);
    clEnqueueAcquireEGLObjectsKHR;
    clEnqueueReleaseEGLObjectsKHR;
    clCreateFromD3D10BufferKHR(usize, u64, usize);
    clCreateFromD3D10Texture2DKHR(usize, u64, usize, u32);
    clCreateFromD3D10Texture3DKHR(usize, u64, usize, u32);
    clGetDeviceIDsFromD3D10KHR;
    clEnqueueAcquireD3D10ObjectsKHR;
    clEnqueueReleaseD3D10ObjectsKHR;
    clCreateFromD3D11BufferKHR(usize, u64, usize);
    clCreateFromD3D11Texture2DKHR(usize, u64, usize, u32);
    clCreateFromD3D11Texture3DKHR(usize, u64, usize, u32);
    clGetDeviceIDsFromD3D11KHR;
    clEnqueueAcquireD3D11ObjectsKHR;
    clEnqueueReleaseD3D11ObjectsKHR;
    clCreateFromDX9MediaSurfaceKHR(usize, u64, u32, usize, u32);
    clGetDeviceIDsFromDX9MediaAdapterKHR;
    clEnqueueAcquireDX9MediaSurfacesKHR;
    clEnqueueReleaseDX9MediaSurfacesKHR;
    clCreateSubDevicesEXT;
    clRetainDeviceEXT;
    clReleaseDeviceEXT;
}
