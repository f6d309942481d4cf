//! Tables of functions that are looked up at run time.

use std::ffi::{CStr, c_void};

use crate::{Error, Result};

/// Declares a structure of function pointers, whose `load` asks `find` for each by its name.
macro_rules! functions {
    ($table:ident { $($name:ident($($argument:ty),*) $(-> $result:ty)?;)* }) => {
        #[allow(non_snake_case, reason = "the specification's names")]
        pub struct $table {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl $table {
            pub fn load(find: impl Fn(&std::ffi::CStr) -> *mut std::ffi::c_void) -> $crate::Result<Self> {
                Ok(Self {$($name: {
                    let name = std::ffi::CStr::from_bytes_until_nul(concat!(stringify!($name), "\0").as_bytes());
                    // SAFETY: the function has the type that is declared for it.
                    let function = unsafe {
                        std::mem::transmute::<*mut std::ffi::c_void, Option<unsafe extern "C" fn($($argument),*) $(-> $result)?>>(
                            find(name.expect("it ends in a NUL")),
                        )
                    };
                    function.ok_or($crate::Error::NoFunction(stringify!($name)))?
                },)*})
            }
        }
    };
}

/// A way to find the symbols of the first of these libraries that there is. It stays loaded.
pub fn open(names: &[&'static CStr]) -> Result<impl Fn(&CStr) -> *mut c_void> {
    // SAFETY: these are the system's graphics libraries, which the application has loaded itself.
    let opened = names.iter().map(|name| unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW) });
    let library = opened.into_iter().find(|library| !library.is_null());
    let library = library.ok_or(Error::NoLibrary(names[0].to_str().unwrap_or_default()))?;
    // SAFETY: the library is never closed.
    Ok(move |name: &CStr| unsafe { libc::dlsym(library, name.as_ptr()) })
}
