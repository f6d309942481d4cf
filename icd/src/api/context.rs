//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;

use epicl_runtime::{Context, DeviceObject, ErrorCallback, Result, ensure};
use opencl_sys::{
    CL_CONTEXT_DEVICES, CL_CONTEXT_INTEROP_USER_SYNC, CL_CONTEXT_NUM_DEVICES, CL_CONTEXT_PLATFORM,
    CL_CONTEXT_PROPERTIES, CL_CONTEXT_REFERENCE_COUNT, CL_INVALID_PLATFORM, CL_INVALID_PROPERTY, cl_context,
    cl_context_info, cl_context_properties, cl_device_type, cl_uint,
};

use super::gl;
use crate::answer::{many, one, unknown};
use crate::arguments::{Properties, UserData, nonempty, required};
use crate::handle::{Handle, Object};
use crate::platform::{Platform, host_memory};

type Notify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, UserData)>;

/// # Safety
/// The arguments must be those of `clCreateContext`.
unsafe fn create(
    properties: *const cl_context_properties,
    devices: impl FnOnce() -> Result<Vec<Arc<DeviceObject>>>,
    notify: Notify,
    user_data: UserData,
) -> Result<cl_context> {
    let known = [&[CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC][..], &gl::PROPERTIES].concat();
    let properties = unsafe { Properties::read(properties, &known, CL_INVALID_PROPERTY) }?;
    let platform = properties.get(CL_CONTEXT_PLATFORM);
    let is_ours = platform.is_none_or(|platform| platform == Platform::get().handle() as isize);
    ensure!(is_ours, CL_INVALID_PLATFORM, "CL_CONTEXT_PLATFORM names another platform");
    let is_boolean = matches!(properties.get(CL_CONTEXT_INTEROP_USER_SYNC), None | Some(0 | 1));
    ensure!(is_boolean, CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is neither CL_TRUE nor CL_FALSE");
    user_data.needs_callback(notify.is_some())?;
    let on_error = notify.map(|notify| -> ErrorCallback {
        Box::new(move |sentence| {
            let sentence = CString::new(sentence.replace('\0', " ")).unwrap_or_default();
            unsafe { notify(sentence.as_ptr(), std::ptr::null(), 0, user_data) }
        })
    });
    let (devices, link) = (devices()?, unsafe { gl::link_for(&properties) }?);
    let context = Context::new(&devices, properties.0, on_error, host_memory(), epicl_config::settings())?;
    link.into_iter().for_each(|link| gl::attach(&context, link));
    Ok(context.publish())
}

returning_pointer!(
    fn clCreateContext(
        properties: *const cl_context_properties,
        count: cl_uint,
        devices: *const Handle<DeviceObject>,
        notify: Notify,
        user_data: UserData,
    ) {
        let devices = || unsafe { nonempty(&devices, count as usize, "devices") }?.iter().map(Handle::share).collect();
        unsafe { create(properties, devices, notify, user_data) }
    }

    fn clCreateContextFromType(
        properties: *const cl_context_properties,
        device_type: cl_device_type,
        notify: Notify,
        user_data: UserData,
    ) {
        unsafe { create(properties, || Platform::get().devices_of_type(device_type), notify, user_data) }
    }
);

returning_code!(
    fn clRetainContext(context: Handle<Context>) {
        context.retain()
    }

    fn clReleaseContext(context: Handle<Context>) {
        context.release()
    }

    fn clSetContextDestructorCallback(
        context: Handle<Context>,
        notify: Option<unsafe extern "C" fn(cl_context, UserData)>,
        user_data: UserData,
    ) {
        let context = context.get()?;
        let (notify, handle) = (required(notify, "pfn_notify")?, context.handle() as usize);
        context.destructors.push(move || unsafe { notify(handle as cl_context, user_data) });
        Ok(())
    }
);

answering!(
    fn clGetContextInfo(context: Handle<Context>, name: cl_context_info) {
        let context = context.get()?;
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => one::<cl_uint>(context.references()),
            CL_CONTEXT_NUM_DEVICES => one(context.devices.len() as cl_uint),
            CL_CONTEXT_DEVICES => many(&context.devices.iter().map(|device| device.handle()).collect::<Vec<_>>()),
            CL_CONTEXT_PROPERTIES => many(&context.properties),
            _ => return Err(unknown(name)),
        })
    }
);
