//! The answer to a query, and the rules for its size.

use std::ffi::c_void;

use epicl_runtime::{Error, Result, ensure, error};
use opencl_sys::{CL_INVALID_VALUE, CL_NAME_VERSION_MAX_NAME_SIZE, cl_bool, cl_name_version, cl_uint, cl_version};
use smallvec::SmallVec;

use crate::arguments::Out;

/// A C type with no padding.
pub trait Plain: Copy {}

impl Plain for u8 {}
impl Plain for i32 {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for isize {}
impl Plain for usize {}
impl Plain for *mut c_void {}
impl Plain for cl_name_version {}

pub struct Answer(SmallVec<[u8; 24]>);

pub fn one<T: Plain>(value: T) -> Answer {
    many(&[value])
}

pub fn many<T: Plain>(values: &[T]) -> Answer {
    // SAFETY: every byte of a `Plain` value is initialised.
    Answer(SmallVec::from_slice(unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }))
}

pub fn flag(value: bool) -> Answer {
    one::<cl_bool>(value.into())
}

pub fn string(text: impl AsRef<[u8]>) -> Answer {
    let mut answer = many(text.as_ref());
    answer.0.push(0);
    answer
}

pub const fn version(major: u32, minor: u32) -> cl_version {
    major << 22 | minor << 12
}

pub fn versioned<'a>(names: impl Iterator<Item = (&'a str, cl_version)>) -> Answer {
    let entry = |(name, version): (&str, cl_version)| {
        let mut entry = cl_name_version { version, name: [0; CL_NAME_VERSION_MAX_NAME_SIZE] };
        entry.name[..name.len()].copy_from_slice(name.as_bytes());
        entry
    };
    many(&names.map(entry).collect::<Vec<_>>())
}

pub fn unknown(name: cl_uint) -> Error {
    error!(CL_INVALID_VALUE, "{name:#x} is not a query that this object answers")
}

impl Answer {
    /// # Safety
    /// `value` must be null, or have `room` bytes.
    pub unsafe fn write(&self, room: usize, value: *mut c_void, size: &Out<usize>) -> Result<()> {
        let bytes = self.0.len();
        if !value.is_null() {
            ensure!(room >= bytes, CL_INVALID_VALUE, "the answer has {bytes} bytes, and there is room for {room}");
            unsafe { std::ptr::copy_nonoverlapping(self.0.as_ptr(), value.cast(), bytes) };
        }
        size.put(bytes);
        Ok(())
    }
}
