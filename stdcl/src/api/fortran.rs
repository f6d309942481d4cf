//! What C has as macros. With these, the Fortran module is only declarations, and a program links nothing for it.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::null_mut;

use opencl_sys::{cl_image_format, cl_kernel};

use super::{launch, memory};
use crate::context::Context;
use crate::launch::{Argument, Range, kind};

/// A negative size becomes one that nothing accepts.
fn size(number: impl TryInto<usize>) -> usize {
    number.try_into().unwrap_or(usize::MAX)
}

macro_rules! by_value {
    ($($name:ident: $type:ty, $kind:ident;)*) => {exported! {$(
        fn $name as "clarg_set"(context: *const Context, kernel: cl_kernel, index: c_uint, value: $type) -> c_int, or -1 => {
            let argument = Argument { value: (&raw const value).cast(), size: size_of::<$type>(), kind: kind::$kind };
            unsafe { launch::set(context, kernel, index, &argument) }
        }
    )*}};
}

by_value! {
    stdcl_fortran_set_int32: i32, INTEGER;
    stdcl_fortran_set_int64: i64, INTEGER;
    stdcl_fortran_set_float: f32, REAL;
    stdcl_fortran_set_double: f64, REAL;
}

/// Programs give sizes as `integer(4)` and as `integer(8)`, whatever `size_t` is.
macro_rules! by_size {
    ($($type:ty: $allocate:ident $reallocate:ident $local:ident;)*) => {exported! {$(
        fn $allocate as "clmalloc"(context: *const Context, bytes: $type, flags: c_int) -> *mut c_void, or null_mut() => {
            memory::allocate(context, size(bytes), flags)
        }

        fn $reallocate as "clmrealloc"(
            context: *const Context, old: *mut c_void, bytes: $type, flags: c_int,
        ) -> *mut c_void, or null_mut() => {
            memory::reallocate(context, old, size(bytes), flags)
        }

        fn $local as "clarg_set_local"(context: *const Context, kernel: cl_kernel, index: c_uint, bytes: $type) -> c_int, or -1 => {
            let argument = Argument { value: std::ptr::null(), size: size(bytes), kind: kind::BYTES };
            unsafe { launch::set(context, kernel, index, &argument) }
        }
    )*}};
}

by_size! {
    i32: stdcl_fortran_malloc32 stdcl_fortran_realloc32 stdcl_fortran_local32;
    i64: stdcl_fortran_malloc64 stdcl_fortran_realloc64 stdcl_fortran_local64;
}

exported! {
    fn stdcl_fortran_mctl as "clmctl"(
        pointer: *mut c_void, operation: c_int, first: c_int, second: c_int, _third: c_int,
        format: Option<&cl_image_format>,
    ) -> c_int, or -1 => {
        memory::control(pointer, operation, [size(first), size(second)], format)
    }
}

macro_rules! ranges {
    ($($name:ident: $([$($number:ident),*])*;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($($number: c_int,)*)*) -> Range {
            Range::new(&[$([$(size($number)),*]),*])
        }
    )*};
}

ranges! {
    stdcl_fortran_range1d: [offset0, global0, local0];
    stdcl_fortran_range2d: [offset0, global0, local0] [offset1, global1, local1];
    stdcl_fortran_range3d: [offset0, global0, local0] [offset1, global1, local1] [offset2, global2, local2];
}
