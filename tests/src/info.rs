//! The API's conventions for error codes and queries.

use crate::Plain;
use crate::cl::*;
use std::ffi::c_void;
use std::ptr::null_mut;

#[track_caller]
pub fn check(code: cl_int) {
    assert_eq!(code, CL_SUCCESS, "an OpenCL call failed");
}

/// The result of a call that takes `errcode_ret`: `created(|code| unsafe { clCreateUserEvent(context, code) })`.
#[track_caller]
pub fn created<T>(create: impl FnOnce(*mut cl_int) -> *mut T) -> Result<*mut T, cl_int> {
    let mut code = cl_int::MAX;
    let object = create(&mut code);
    if code != CL_SUCCESS {
        return Err(code);
    }
    assert!(!object.is_null(), "a call succeeded and gave null");
    Ok(object)
}

/// The answer to a query: `info_vec(|size, value, ret| unsafe { clGetDeviceInfo(id, NAME, size, value, ret) })`.
#[track_caller]
pub fn info_vec<T: Plain>(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Vec<T> {
    let mut bytes = 0;
    check(query(0, null_mut(), &mut bytes));
    assert_eq!(bytes % size_of::<T>(), 0, "the answer has {bytes} bytes");
    let mut values = vec![T::zeroed(); bytes / size_of::<T>()];
    if bytes > 0 {
        check(query(bytes, values.as_mut_ptr().cast(), null_mut()));
    }
    values
}

/// As [`info_vec`], for an answer that is exactly one `T`.
#[track_caller]
pub fn info<T: Plain>(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> T {
    let values = info_vec(query);
    assert_eq!(values.len(), 1, "the answer's size is not the type's");
    values[0]
}

/// As [`info_vec`], for a string.
#[track_caller]
pub fn info_string(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> String {
    let mut bytes = info_vec::<u8>(query);
    assert_eq!(bytes.pop(), Some(0), "the string does not end in NUL");
    String::from_utf8_lossy(&bytes).into_owned()
}
