//! The dynamic loader.

use std::ffi::{OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::null_mut;

use opencl_sys::cl_kernel;

use super::bytes;
use crate::context::Context;
use crate::program::Origin;

exported! {
    fn clopen(context: *const Context, path: *const c_char, flags: c_int) -> *mut c_void, or null_mut() => {
        let context = Context::find(context)?;
        let path = unsafe { bytes(path, "the file's name") }.ok().map(OsStr::from_bytes);
        context.open(path.map_or(Ok(Origin::Linked), |path| Origin::file(path.as_ref()))?, flags)
    }

    fn clsopen(context: *const Context, source: *const c_char, flags: c_int) -> *mut c_void, or null_mut() => {
        Context::find(context)?.open(Origin::Text(unsafe { bytes(source, "the source") }?.into()), flags)
    }

    fn clbuild(
        context: *const Context, handle: *mut c_void, options: *const c_char, _flags: c_int,
    ) -> *mut c_void, or null_mut() => {
        let options = String::from_utf8_lossy(unsafe { bytes(options, "the options") }.unwrap_or_default());
        Context::find(context)?.build(handle as usize, &options).map(|()| handle)
    }

    fn clsym(
        context: *const Context, handle: *mut c_void, name: *const c_char, _flags: c_int,
    ) -> cl_kernel, or null_mut() => {
        let name = String::from_utf8_lossy(unsafe { bytes(name, "the kernel's name") }?);
        Ok(Context::find(context)?.symbol(handle as usize, &name)?.0)
    }

    fn clclose(context: *const Context, handle: *mut c_void) -> c_int, or -1 => {
        Context::find(context)?.close(handle as usize).map(|()| 0)
    }
}
