//! The wrappers that make entry points of functions that return a `Result`. No panic crosses one, each traces itself
//! under `EPICL_LOG`, and a failure's sentence goes to the context's callback.

use std::ffi::c_void;

use epicl_runtime::{Context, Error, Result, process};
use opencl_sys::{
    CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_DEVICE_NOT_AVAILABLE, CL_DEVICE_NOT_FOUND,
    CL_DEVICE_PARTITION_FAILED, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_IMAGE_FORMAT_MISMATCH,
    CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_INVALID_ARG_INDEX, CL_INVALID_ARG_SIZE, CL_INVALID_ARG_VALUE, CL_INVALID_BINARY,
    CL_INVALID_BUFFER_SIZE, CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMMAND_BUFFER_KHR, CL_INVALID_COMMAND_QUEUE,
    CL_INVALID_COMPILER_OPTIONS, CL_INVALID_CONTEXT, CL_INVALID_DEVICE, CL_INVALID_DEVICE_PARTITION_COUNT,
    CL_INVALID_DEVICE_TYPE, CL_INVALID_EVENT, CL_INVALID_EVENT_WAIT_LIST, CL_INVALID_GL_OBJECT,
    CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, CL_INVALID_GLOBAL_OFFSET, CL_INVALID_GLOBAL_WORK_SIZE, CL_INVALID_HOST_PTR,
    CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, CL_INVALID_IMAGE_SIZE, CL_INVALID_KERNEL,
    CL_INVALID_KERNEL_ARGS, CL_INVALID_KERNEL_DEFINITION, CL_INVALID_KERNEL_NAME, CL_INVALID_LINKER_OPTIONS,
    CL_INVALID_MEM_OBJECT, CL_INVALID_MIP_LEVEL, CL_INVALID_MUTABLE_COMMAND_KHR, CL_INVALID_OPERATION,
    CL_INVALID_PLATFORM, CL_INVALID_PROGRAM, CL_INVALID_PROGRAM_EXECUTABLE, CL_INVALID_PROPERTY,
    CL_INVALID_QUEUE_PROPERTIES, CL_INVALID_SAMPLER, CL_INVALID_SPEC_ID, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
    CL_INVALID_VALUE, CL_INVALID_WORK_DIMENSION, CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE,
    CL_KERNEL_ARG_INFO_NOT_AVAILABLE, CL_LINK_PROGRAM_FAILURE, CL_MEM_COPY_OVERLAP, CL_MEM_OBJECT_ALLOCATION_FAILURE,
    CL_MISALIGNED_SUB_BUFFER_OFFSET, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, CL_PROFILING_INFO_NOT_AVAILABLE,
    CL_SUCCESS, cl_int, cl_uint,
};

use crate::arguments::Out;

/// An argument through which a failed call may find its context.
pub trait Subject {
    fn context(&self) -> Option<&Context> {
        None
    }
}

impl Subject for cl_uint {}
impl<T> Subject for *const T {}

/// Runs a call's body. `arguments` is only called to trace.
#[inline(always)]
pub fn call<T>(
    name: &str,
    subject: &dyn Subject,
    arguments: impl Fn() -> String,
    body: impl FnOnce() -> Result<T>,
) -> Result<T, cl_int> {
    if epicl_config::settings().log {
        process::log(format_args!("{name}({})", arguments()));
    }
    Error::catch(body).map_err(|error| failed(name, subject, &error))
}

#[cold]
pub fn failed(name: &str, subject: &dyn Subject, error: &Error) -> cl_int {
    let sentence = format!("{name} gives {} ({}): {}", code_name(error.code), error.code, error.why.trim_end());
    if epicl_config::settings().log {
        process::log(format_args!("{sentence}"));
    }
    if let Some(context) = subject.context() {
        context.notify(&sentence);
    }
    error.code
}

pub fn created(outcome: Result<*mut c_void, cl_int>, code: Out<cl_int>) -> *mut c_void {
    code.put(outcome.err().unwrap_or(CL_SUCCESS));
    outcome.unwrap_or(std::ptr::null_mut())
}

macro_rules! traced {
    ($name:ident($first:ident $(, $rest:ident)*) $body:expr) => {
        $crate::entry::call(
            stringify!($name),
            &$first,
            || format!(concat!(stringify!($first), "={:?}" $(, ", ", stringify!($rest), "={:?}")*), $first $(, $rest)*),
            || $body,
        )
    };
}

/// Entry points that return a code.
macro_rules! returning_code {
    ($($(#[$meta:meta])* fn $name:ident($($argument:ident: $type:ty),+ $(,)?) $body:block)*) => {$(
        $(#[$meta])*
        pub unsafe extern "C" fn $name($($argument: $type),+) -> opencl_sys::cl_int {
            traced!($name($($argument),+) $body).map_or_else(|code| code, |()| opencl_sys::CL_SUCCESS)
        }
    )*};
}

/// Entry points that return a pointer, and whose last argument, added here, takes the code.
macro_rules! returning_pointer {
    ($($(#[$meta:meta])* fn $name:ident($($argument:ident: $type:ty),+ $(,)?) $body:block)*) => {$(
        $(#[$meta])*
        pub unsafe extern "C" fn $name(
            $($argument: $type,)+
            code: $crate::arguments::Out<opencl_sys::cl_int>,
        ) -> *mut std::ffi::c_void {
            $crate::entry::created(traced!($name($($argument),+) $body), code)
        }
    )*};
}

/// Queries, whose body gives an [`crate::answer::Answer`]. The three arguments that take it are added here.
macro_rules! answering {
    ($($(#[$meta:meta])* fn $name:ident($($argument:ident: $type:ty),+ $(,)?) $body:block)*) => {$(
        returning_code!($(#[$meta])* fn $name(
            $($argument: $type,)+
            room: usize,
            value: *mut std::ffi::c_void,
            size: $crate::arguments::Out<usize>,
        ) {
            let answer: epicl_runtime::Result<$crate::answer::Answer> = $body;
            let answer = answer?;
            unsafe { answer.write(room, value, &size) }
        });
    )*};
}

/// Commands. The [`crate::enqueue::Enqueue`] stands for the queue, first, and the wait list and the event, last.
macro_rules! enqueueing {
    ($($(#[$meta:meta])* fn $name:ident($call:ident: $call_type:ty $(, $argument:ident: $type:ty)* $(,)?) $body:block)*) => {$(
        returning_code!($(#[$meta])* fn $name(
            queue: $crate::handle::Handle<epicl_runtime::Queue>,
            $($argument: $type,)*
            wait_count: opencl_sys::cl_uint,
            wait_list: *const $crate::handle::Handle<epicl_runtime::Event>,
            event: $crate::arguments::Out<opencl_sys::cl_event>,
        ) {
            let $call: $call_type = unsafe { <$call_type>::new(&queue, wait_count, &wait_list, &event) }?;
            $body
        });
    )*};
}

fn code_name(code: cl_int) -> &'static str {
    macro_rules! names {
        ($($name:ident)*) => { match code { $($name => stringify!($name),)* _ => "an error" } };
    }
    names! {
        CL_DEVICE_NOT_FOUND CL_DEVICE_NOT_AVAILABLE CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES
        CL_OUT_OF_HOST_MEMORY CL_PROFILING_INFO_NOT_AVAILABLE CL_MEM_COPY_OVERLAP CL_IMAGE_FORMAT_MISMATCH
        CL_IMAGE_FORMAT_NOT_SUPPORTED CL_BUILD_PROGRAM_FAILURE CL_MISALIGNED_SUB_BUFFER_OFFSET
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST CL_COMPILE_PROGRAM_FAILURE CL_LINK_PROGRAM_FAILURE
        CL_DEVICE_PARTITION_FAILED CL_KERNEL_ARG_INFO_NOT_AVAILABLE CL_INVALID_VALUE CL_INVALID_DEVICE_TYPE
        CL_INVALID_PLATFORM CL_INVALID_DEVICE CL_INVALID_CONTEXT CL_INVALID_QUEUE_PROPERTIES CL_INVALID_COMMAND_QUEUE
        CL_INVALID_HOST_PTR CL_INVALID_MEM_OBJECT CL_INVALID_IMAGE_FORMAT_DESCRIPTOR CL_INVALID_IMAGE_SIZE
        CL_INVALID_SAMPLER CL_INVALID_BINARY CL_INVALID_BUILD_OPTIONS CL_INVALID_PROGRAM CL_INVALID_PROGRAM_EXECUTABLE
        CL_INVALID_KERNEL_NAME CL_INVALID_KERNEL_DEFINITION CL_INVALID_KERNEL CL_INVALID_ARG_INDEX CL_INVALID_ARG_VALUE
        CL_INVALID_ARG_SIZE CL_INVALID_KERNEL_ARGS CL_INVALID_WORK_DIMENSION CL_INVALID_WORK_GROUP_SIZE
        CL_INVALID_WORK_ITEM_SIZE CL_INVALID_GLOBAL_OFFSET CL_INVALID_EVENT_WAIT_LIST CL_INVALID_EVENT
        CL_INVALID_OPERATION CL_INVALID_BUFFER_SIZE CL_INVALID_GLOBAL_WORK_SIZE CL_INVALID_PROPERTY
        CL_INVALID_IMAGE_DESCRIPTOR CL_INVALID_COMPILER_OPTIONS CL_INVALID_LINKER_OPTIONS
        CL_INVALID_DEVICE_PARTITION_COUNT CL_INVALID_SPEC_ID CL_INVALID_COMMAND_BUFFER_KHR CL_INVALID_MUTABLE_COMMAND_KHR
        CL_INVALID_SYNC_POINT_WAIT_LIST_KHR CL_INVALID_GL_OBJECT CL_INVALID_MIP_LEVEL
        CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR
    }
}
