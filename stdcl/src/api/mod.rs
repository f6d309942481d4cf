//! The functions of `stdcl.h`, by subject.

/// Exports functions whose bodies give a `Result`. Each names the value that it returns after a failure.
macro_rules! exported {
    ($($(#[$meta:meta])* fn $name:ident $(as $shown:literal)? ($($argument:ident: $type:ty),* $(,)?) -> $result:ty, or $failure:expr => $body:block)*) => {$(
        $(#[$meta])*
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            $crate::error::call([$($shown,)? stringify!($name)][0], $failure, || $body)
        }
    )*};
}

mod context;
mod fortran;
mod launch;
mod memory;
mod program;

use std::ffi::{CStr, c_char};

use crate::error::{Error, Result};

/// # Safety
/// A pointer that is not null must lead to a C string that lasts for the call.
unsafe fn bytes<'a>(pointer: *const c_char, name: &'static str) -> Result<&'a [u8]> {
    if pointer.is_null() { Err(Error::Null(name)) } else { Ok(unsafe { CStr::from_ptr(pointer) }.to_bytes()) }
}
