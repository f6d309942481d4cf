//! The flags of `stdcl.h`. The lowest 16 bits are left to OpenCL's `cl_mem_flags`.

use std::ffi::c_int;

use crate::error::{Error, Result};

pub const HOST: c_int = 1 << 16;
pub const DEVICE: c_int = 1 << 17;
pub const DETACHED: c_int = 1 << 18;
pub const CL_BUFFER: c_int = 1 << 19;
pub const GL_BUFFER: c_int = 1 << 20;
pub const GL_TEXTURE_2D: c_int = 1 << 21;
pub const GL_TEXTURE_3D: c_int = 1 << 22;
pub const GL_RENDERBUFFER: c_int = 1 << 23;
pub const WAIT: c_int = 1 << 24;
pub const NO_WAIT: c_int = 1 << 25;
pub const NO_RELEASE: c_int = 1 << 26;
pub const KERNEL_EVENT: c_int = 1 << 27;
pub const MEMORY_EVENT: c_int = 1 << 28;

pub const LAZY: c_int = 1 << 1;
pub const NO_BUILD: c_int = 1 << 2;

/// The one flag of `choices` that is set.
pub fn one_of(flags: c_int, choices: c_int, names: &'static str) -> Result<c_int> {
    Some(flags & choices).filter(|chosen| chosen.count_ones() == 1).ok_or(Error::Flags(names))
}
