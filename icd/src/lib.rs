//! The installable client driver: C arguments become checked Rust values, and errors become codes.
//!
//! Every `unsafe` block that says nothing else rests on one promise, the application's: a pointer argument that is
//! not null leads to what the specification says, for as long as it says.
#![allow(non_snake_case, reason = "entry points have the specification's names")]

#[macro_use]
mod entry;

mod answer;
mod api;
mod arguments;
mod dispatch;
mod enqueue;
mod handle;
mod platform;

use std::ffi::{c_char, c_void};

use opencl_sys::{cl_int, cl_platform_id, cl_platform_info, cl_uint};

use arguments::Out;
use handle::Handle;
use platform::Platform;

#[unsafe(no_mangle)]
unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: *mut cl_platform_id,
    count: Out<cl_uint>,
) -> cl_int {
    unsafe { api::platform::clGetPlatformIDs(room, platforms, count) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetPlatformInfo(
    platform: Handle<Platform>,
    name: cl_platform_info,
    room: usize,
    value: *mut c_void,
    size: Out<usize>,
) -> cl_int {
    unsafe { api::platform::clGetPlatformInfo(platform, name, room, value, size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *const () {
    unsafe { dispatch::clGetExtensionFunctionAddress(name) }
}
