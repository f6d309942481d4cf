//! Pointer arguments other than handles: results, arrays, strings, property lists and user data.

use std::ffi::{CStr, c_char, c_void};
use std::fmt;

use epicl_runtime::memory::HostPointer;
use epicl_runtime::{Result, ensure, error};
use opencl_sys::{CL_INVALID_VALUE, cl_int, cl_uint};

/// A place for one result, or null. Only a C caller can make one that is not null.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub const NONE: Self = Self(std::ptr::null_mut());

    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub fn put(&self, value: T) {
        if self.is_wanted() {
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

impl<T> fmt::Debug for Out<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// What the application wants back in a callback, on whatever thread that runs.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct UserData(*mut c_void);

// SAFETY: it is never followed here.
unsafe impl Send for UserData {}
unsafe impl Sync for UserData {}

impl UserData {
    pub fn needs_callback(self, is_given: bool) -> Result<()> {
        ensure!(is_given || self.0.is_null(), CL_INVALID_VALUE, "user_data is given without a callback");
        Ok(())
    }
}

impl fmt::Debug for UserData {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// An origin or a region.
pub type Triple<'a> = Option<&'a [usize; 3]>;

pub fn required<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null"))
}

/// An array that is null if and only if it is empty. The result lasts as long as the argument that held the pointer.
///
/// # Safety
/// A pointer that is not null must lead to `count` values.
#[inline]
pub unsafe fn list<'a, T>(pointer: &'a *const T, count: usize, name: &str) -> Result<&'a [T]> {
    ensure!(pointer.is_null() == (count == 0), CL_INVALID_VALUE, "{name} is {pointer:?}, with a length of {count}");
    Ok(if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(*pointer, count) } })
}

/// # Safety
/// As for [`list`].
#[inline]
pub unsafe fn nonempty<'a, T>(pointer: &'a *const T, count: usize, name: &str) -> Result<&'a [T]> {
    ensure!(count > 0, CL_INVALID_VALUE, "{name} is empty");
    unsafe { list(pointer, count, name) }
}

/// # Safety
/// A pointer that is not null must lead to a C string.
pub unsafe fn text(pointer: *const c_char) -> Option<String> {
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

/// # Safety
/// As for [`HostPointer::new`].
pub unsafe fn host(pointer: *const c_void, name: &str) -> Result<HostPointer> {
    required(unsafe { HostPointer::new(pointer) }, name)
}

/// Writes as many of `values` as there is room for, and their whole number.
///
/// # Safety
/// `array` must be null, or have room for `room` values.
pub unsafe fn put_list<T>(
    values: impl ExactSizeIterator<Item = T>,
    room: cl_uint,
    array: *mut T,
    count: &Out<cl_uint>,
) {
    count.put(values.len() as cl_uint);
    if !array.is_null() {
        values.take(room as usize).enumerate().for_each(|(index, value)| unsafe { array.add(index).write(value) });
    }
}

/// Names, each with its value, and a closing 0. It is empty where the application gave null.
pub struct Properties<T>(pub Vec<T>);

impl<T: Copy + Default + PartialEq + fmt::LowerHex> Properties<T> {
    /// Gives `code` for a name that is not `known` or comes twice.
    ///
    /// # Safety
    /// A pointer that is not null must lead to such a list.
    pub unsafe fn read(pointer: *const T, known: &[T], code: cl_int) -> Result<Self> {
        let mut list = Self(Vec::new());
        while let Some(&name) = unsafe { pointer.wrapping_add(list.0.len()).as_ref() } {
            if name == T::default() {
                list.0.push(name);
                break;
            }
            ensure!(known.contains(&name), code, "the property {name:#x} is not supported");
            ensure!(list.get(name).is_none(), code, "the property {name:#x} is given twice");
            list.0.extend([name, unsafe { *pointer.add(list.0.len() + 1) }]);
        }
        Ok(list)
    }

    pub fn get(&self, name: T) -> Option<T> {
        self.0.chunks_exact(2).find(|pair| pair[0] == name).map(|pair| pair[1])
    }
}
