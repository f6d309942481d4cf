//! The table through which the loader reaches the entry points, and the lookup of those of extensions.

use std::ffi::c_char;
use std::mem::offset_of;
use std::sync::atomic::{AtomicPtr, Ordering};

use opencl_sys::cl_icd::cl_icd_dispatch;

use crate::api::command_buffer::{self, dispatch, record};
use crate::api::{self, kernel, launch, platform, program, queue, usm};
use crate::arguments::text;
use crate::handle::{Handle, Object};
use crate::platform::Platform;

/// Our signatures name each pointer by what it leads to. To C they are those of the slots.
macro_rules! slot {
    ($function:expr) => {
        // SAFETY: a function's address is a valid function pointer.
        unsafe { std::mem::transmute($function as *const ()) }
    };
}

/// In the slots of two functions that no loader dispatches, it says that the driver has version 2 of `cl_khr_icd`.
/// Older loaders go on using the table's other slots.
const ICD2_TAG: usize = if size_of::<usize>() == 4 { 0x434C_3331 } else { 0x4F50_454E_434C_3331_u64 as usize };

/// A `cl_icd_dispatch`, whose own type has no room for the tag.
#[repr(transparent)]
pub struct Table([*const (); size_of::<cl_icd_dispatch>() / size_of::<usize>()]);

// SAFETY: it never changes.
unsafe impl Sync for Table {}

impl Table {
    const fn tagged(functions: cl_icd_dispatch) -> Self {
        // SAFETY: the structure is function pointers throughout.
        let mut table: Self = unsafe { std::mem::transmute(functions) };
        table.0[offset_of!(cl_icd_dispatch, clGetPlatformIDs) / size_of::<usize>()] = ICD2_TAG as *const ();
        table.0[offset_of!(cl_icd_dispatch, clUnloadCompiler) / size_of::<usize>()] = ICD2_TAG as *const ();
        table
    }
}

/// What a loader of version 2 wants to find in each object.
pub static DISPATCH_DATA: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut());

macro_rules! table {
    ($($module:ident: $($name:ident)*;)*) => {
        #[allow(clippy::missing_transmute_annotations, reason = "each slot has its own type")]
        pub static TABLE: Table = Table::tagged(cl_icd_dispatch {
            $($($name: slot!(api::$module::$name),)*)*
            clGetKernelSubGroupInfoKHR: slot!(kernel::clGetKernelSubGroupInfo),
            clGetExtensionFunctionAddress: slot!(clGetExtensionFunctionAddress),
            clGetExtensionFunctionAddressForPlatform: slot!(clGetExtensionFunctionAddressForPlatform),
        });

        fn entry_point(name: &str) -> Option<*const ()> {
            Some(match name {
                $($(stringify!($name) => api::$module::$name as _,)*)*
                "clGetExtensionFunctionAddress" => clGetExtensionFunctionAddress as _,
                "clGetExtensionFunctionAddressForPlatform" => clGetExtensionFunctionAddressForPlatform as _,
                _ => return None,
            })
        }
    };
}

table! {
    absent: clCreatePipe clCreateProgramWithBuiltInKernels clGetPipeInfo clSetDefaultDeviceCommandQueue
        clSetProgramReleaseCallback clCreateEventFromGLsyncKHR
        clCreateFromEGLImageKHR clCreateEventFromEGLSyncKHR clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR
        clCreateFromD3D10BufferKHR clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR
        clGetDeviceIDsFromD3D10KHR clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR
        clCreateFromD3D11BufferKHR clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR
        clGetDeviceIDsFromD3D11KHR clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR
        clCreateFromDX9MediaSurfaceKHR clGetDeviceIDsFromDX9MediaAdapterKHR clEnqueueAcquireDX9MediaSurfacesKHR
        clEnqueueReleaseDX9MediaSurfacesKHR clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT;
    buffer: clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer clEnqueueMapBuffer clEnqueueReadBuffer
        clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueFillBuffer clEnqueueReadBufferRect clEnqueueWriteBufferRect
        clEnqueueCopyBufferRect;
    context: clCreateContext clCreateContextFromType clRetainContext clReleaseContext clSetContextDestructorCallback
        clGetContextInfo;
    device: clCreateSubDevices clRetainDevice clReleaseDevice clGetDeviceAndHostTimer clGetHostTimer;
    device_info: clGetDeviceInfo;
    event: clCreateUserEvent clRetainEvent clReleaseEvent clSetUserEventStatus clWaitForEvents clSetEventCallback
        clGetEventInfo clGetEventProfilingInfo;
    gl: clCreateFromGLBuffer clCreateFromGLTexture clCreateFromGLTexture2D clCreateFromGLTexture3D clGetGLObjectInfo
        clCreateFromGLRenderbuffer clGetGLTextureInfo clGetGLContextInfoKHR clEnqueueAcquireGLObjects
        clEnqueueReleaseGLObjects;
    image: clCreateImage clCreateImageWithProperties clCreateImage2D clCreateImage3D clEnqueueMapImage
        clGetSupportedImageFormats clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueCopyImageToBuffer
        clEnqueueCopyBufferToImage clEnqueueFillImage clGetImageInfo;
    kernel: clCreateKernel clCloneKernel clRetainKernel clReleaseKernel clCreateKernelsInProgram clSetKernelArg
        clSetKernelArgSVMPointer clSetKernelExecInfo clGetKernelSubGroupInfo clGetKernelInfo clGetKernelWorkGroupInfo
        clGetKernelArgInfo;
    launch: clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel clGetKernelSuggestedLocalWorkSize;
    memory: clRetainMemObject clReleaseMemObject clSetMemObjectDestructorCallback clEnqueueUnmapMemObject
        clEnqueueMigrateMemObjects clGetMemObjectInfo;
    platform: clGetPlatformIDs clGetDeviceIDs clUnloadPlatformCompiler clUnloadCompiler clGetPlatformInfo;
    program: clCreateProgramWithSource clCreateProgramWithIL clCreateProgramWithBinary clRetainProgram clReleaseProgram
        clSetProgramSpecializationConstant clBuildProgram clCompileProgram clGetProgramInfo clLinkProgram
        clGetProgramBuildInfo;
    queue: clCreateCommandQueue clCreateCommandQueueWithProperties clRetainCommandQueue clReleaseCommandQueue
        clSetCommandQueueProperty clFlush clFinish clEnqueueMarker clEnqueueBarrier clEnqueueWaitForEvents
        clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList clGetCommandQueueInfo;
    sampler: clCreateSampler clCreateSamplerWithProperties clRetainSampler clReleaseSampler clGetSamplerInfo;
    svm: clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap
        clEnqueueSVMMigrateMem;
}

pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const () {
    match unsafe { text(name) }.unwrap_or_default().as_str() {
        "clIcdGetPlatformIDsKHR" => platform::clGetPlatformIDs as _,
        "clIcdGetFunctionAddressForPlatformKHR" => clIcdGetFunctionAddressForPlatformKHR as _,
        "clIcdSetPlatformDispatchDataKHR" => clIcdSetPlatformDispatchDataKHR as _,
        "clGetPlatformInfo" => platform::clGetPlatformInfo as _,
        "clCreateCommandQueueWithPropertiesKHR" => queue::clCreateCommandQueueWithProperties as _,
        "clCreateProgramWithILKHR" => program::clCreateProgramWithIL as _,
        "clGetKernelSubGroupInfoKHR" => kernel::clGetKernelSubGroupInfo as _,
        "clGetKernelSuggestedLocalWorkSizeKHR" => launch::clGetKernelSuggestedLocalWorkSize as _,
        "clCreateFromGLBuffer" => api::gl::clCreateFromGLBuffer as _,
        "clCreateFromGLTexture" => api::gl::clCreateFromGLTexture as _,
        "clCreateFromGLTexture2D" => api::gl::clCreateFromGLTexture2D as _,
        "clCreateFromGLTexture3D" => api::gl::clCreateFromGLTexture3D as _,
        "clCreateFromGLRenderbuffer" => api::gl::clCreateFromGLRenderbuffer as _,
        "clGetGLObjectInfo" => api::gl::clGetGLObjectInfo as _,
        "clGetGLTextureInfo" => api::gl::clGetGLTextureInfo as _,
        "clGetGLContextInfoKHR" => api::gl::clGetGLContextInfoKHR as _,
        "clEnqueueAcquireGLObjects" => api::gl::clEnqueueAcquireGLObjects as _,
        "clEnqueueReleaseGLObjects" => api::gl::clEnqueueReleaseGLObjects as _,
        "clSetKernelArgMemPointerINTEL" => kernel::clSetKernelArgSVMPointer as _,
        "clHostMemAllocINTEL" => usm::clHostMemAllocINTEL as _,
        "clDeviceMemAllocINTEL" => usm::clDeviceMemAllocINTEL as _,
        "clSharedMemAllocINTEL" => usm::clSharedMemAllocINTEL as _,
        "clMemFreeINTEL" => usm::clMemFreeINTEL as _,
        "clMemBlockingFreeINTEL" => usm::clMemBlockingFreeINTEL as _,
        "clGetMemAllocInfoINTEL" => usm::clGetMemAllocInfoINTEL as _,
        "clEnqueueMemcpyINTEL" => usm::clEnqueueMemcpyINTEL as _,
        "clEnqueueMemFillINTEL" => usm::clEnqueueMemFillINTEL as _,
        "clEnqueueMemsetINTEL" => usm::clEnqueueMemsetINTEL as _,
        "clEnqueueMigrateMemINTEL" => usm::clEnqueueMigrateMemINTEL as _,
        "clEnqueueMemAdviseINTEL" => usm::clEnqueueMemAdviseINTEL as _,
        "clCreateCommandBufferKHR" => command_buffer::clCreateCommandBufferKHR as _,
        "clRetainCommandBufferKHR" => command_buffer::clRetainCommandBufferKHR as _,
        "clReleaseCommandBufferKHR" => command_buffer::clReleaseCommandBufferKHR as _,
        "clFinalizeCommandBufferKHR" => command_buffer::clFinalizeCommandBufferKHR as _,
        "clEnqueueCommandBufferKHR" => command_buffer::clEnqueueCommandBufferKHR as _,
        "clGetCommandBufferInfoKHR" => command_buffer::clGetCommandBufferInfoKHR as _,
        "clCommandBarrierWithWaitListKHR" => record::clCommandBarrierWithWaitListKHR as _,
        "clCommandCopyBufferKHR" => record::clCommandCopyBufferKHR as _,
        "clCommandCopyBufferRectKHR" => record::clCommandCopyBufferRectKHR as _,
        "clCommandFillBufferKHR" => record::clCommandFillBufferKHR as _,
        "clCommandCopyBufferToImageKHR" => record::clCommandCopyBufferToImageKHR as _,
        "clCommandCopyImageKHR" => record::clCommandCopyImageKHR as _,
        "clCommandCopyImageToBufferKHR" => record::clCommandCopyImageToBufferKHR as _,
        "clCommandFillImageKHR" => record::clCommandFillImageKHR as _,
        "clCommandSVMMemcpyKHR" => record::clCommandSVMMemcpyKHR as _,
        "clCommandSVMMemFillKHR" => record::clCommandSVMMemFillKHR as _,
        "clCommandNDRangeKernelKHR" => dispatch::clCommandNDRangeKernelKHR as _,
        "clUpdateMutableCommandsKHR" => dispatch::clUpdateMutableCommandsKHR as _,
        "clGetMutableCommandInfoKHR" => dispatch::clGetMutableCommandInfoKHR as _,
        "clSetKernelArgDevicePointerEXT" => kernel::clSetKernelArgDevicePointerEXT as _,
        _ => std::ptr::null(),
    }
}

unsafe extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: Handle<Platform>,
    name: *const c_char,
) -> *const () {
    if platform.get().is_ok() { unsafe { clGetExtensionFunctionAddress(name) } } else { std::ptr::null() }
}

unsafe extern "C" fn clIcdGetFunctionAddressForPlatformKHR(
    platform: Handle<Platform>,
    name: *const c_char,
) -> *const () {
    let in_table = platform.get().ok().and_then(|_| entry_point(&unsafe { text(name) }?));
    in_table.unwrap_or_else(|| unsafe { clGetExtensionFunctionAddressForPlatform(platform, name) })
}

returning_code!(
    fn clIcdSetPlatformDispatchDataKHR(platform: Handle<Platform>, data: *mut ()) {
        let platform = platform.get()?;
        DISPATCH_DATA.store(data, Ordering::Relaxed);
        let headers = platform.devices.iter().map(|device| device.header()).chain([platform.header()]);
        headers.for_each(|header| header.dispatch_data.store(data, Ordering::Relaxed));
        Ok(())
    }
);
