//! The kernels that are linked into the program and its shared libraries.

use std::ffi::{CStr, c_int, c_void};

use epicl_stdcl_object::{NOTE_ALIGNMENT, SYMBOL_MAGIC, Unit};

use crate::error::Result;

/// Good until the application closes a library that holds one, so they are used at once.
pub fn units() -> Result<Vec<Unit<'static>>> {
    unsafe extern "C" fn collect(object: *mut libc::dl_phdr_info, _: usize, segments: *mut c_void) -> c_int {
        // SAFETY: the dynamic linker describes an object that is mapped, and `segments` is the vector below.
        unsafe {
            let (object, segments) = (&*object, &mut *segments.cast::<Vec<&[u8]>>());
            for header in std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) {
                if header.p_type == libc::PT_NOTE && header.p_align as usize == NOTE_ALIGNMENT {
                    let start = object.dlpi_addr.wrapping_add(header.p_vaddr) as *const u8;
                    segments.push(std::slice::from_raw_parts(start, header.p_memsz as usize));
                }
            }
        }
        0
    }
    let mut segments = Vec::<&[u8]>::new();
    // SAFETY: the callback takes this vector.
    unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut segments).cast()) };
    Ok(segments.into_iter().map(epicl_stdcl_object::in_notes).collect::<Result<Vec<_>, _>>()?.concat())
}

/// The kernel's name, if this is one of the variables of `clcc -k`, which stand for a kernel in any context.
///
/// # Safety
/// The pointer must be one of those, or an OpenCL object.
pub unsafe fn symbol_name(kernel: *const c_void) -> Option<String> {
    let bytes = kernel.cast::<u8>();
    let is_symbol = SYMBOL_MAGIC.bytes().enumerate().all(|(index, byte)| unsafe { *bytes.add(index) } == byte);
    is_symbol.then(|| unsafe { CStr::from_ptr(bytes.add(SYMBOL_MAGIC.len()).cast()) }.to_string_lossy().into_owned())
}
