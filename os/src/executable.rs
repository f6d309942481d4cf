//! Turns memory into code.
//!
//! Under systemd's `MemoryDenyWriteExecute` and under SELinux, a page that has been writable cannot become executable,
//! but a file can be mapped so. The code then goes through a file that has no name.

use memmap2::MmapMut;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};

const READ_AND_RUN: libc::c_int = libc::PROT_READ | libc::PROT_EXEC;

/// Code, and after it any data that the code writes. Dropping it unmaps both.
pub struct Executable(MmapMut);

impl Executable {
    /// Makes the pages that hold the first `code_bytes` executable and read-only, at the address that they have.
    pub fn seal(mut memory: MmapMut, code_bytes: usize) -> io::Result<Self> {
        let code = &mut memory[..code_bytes];
        // SAFETY: the range is the start of a mapping of our own, which is not written again.
        if unsafe { libc::mprotect(code.as_mut_ptr().cast(), code.len(), READ_AND_RUN) } != 0 {
            let refusal = io::Error::last_os_error();
            // A mapping that fails may leave the range unmapped, so the code is not read there again.
            let (place, code) = (code.as_mut_ptr(), code.to_vec());
            let files: [fn() -> io::Result<File>; 3] =
                [memory_file, tempfile::tempfile, || tempfile::tempfile_in("/dev/shm")];
            // SAFETY: as above.
            if !files.iter().any(|file| file().and_then(|file| unsafe { map_over(place, &code, file) }).is_ok()) {
                return Err(refusal);
            }
        }
        make_visible_to_instruction_fetch(&memory[..code_bytes]);
        Ok(Self(memory))
    }

    pub fn as_ptr(&self) -> *const u8 {
        self.0.as_ptr()
    }
}

fn memory_file() -> io::Result<File> {
    // SAFETY: the name is a C string, and the new descriptor is nobody else's. glibc has no wrapper before 2.27.
    unsafe {
        match libc::syscall(libc::SYS_memfd_create, c"epicl-kernel".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor as libc::c_int)),
        }
    }
}

/// # Safety
/// `place` must be the start of the caller's own mapping, of at least the code's length.
unsafe fn map_over(place: *mut u8, code: &[u8], mut file: File) -> io::Result<()> {
    crate::check_file_size(code.len())?;
    file.write_all(code)?;
    let flags = libc::MAP_PRIVATE | libc::MAP_FIXED;
    // SAFETY: the caller's promise.
    let mapped = unsafe { libc::mmap(place.cast(), code.len(), READ_AND_RUN, flags, file.as_raw_fd(), 0) };
    if mapped == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// ARM's instruction cache does not see what was written as data.
fn make_visible_to_instruction_fetch(memory: &[u8]) {
    let _range = memory.as_ptr_range();
    #[cfg(target_arch = "arm")]
    {
        const CACHEFLUSH: libc::c_long = 0xF_0002;
        // SAFETY: the range is mapped.
        unsafe { libc::syscall(CACHEFLUSH, _range.start, _range.end, 0) };
    }
    #[cfg(target_arch = "aarch64")]
    {
        unsafe extern "C" {
            fn __clear_cache(start: *const u8, end: *const u8);
        }
        // SAFETY: the range is mapped.
        unsafe { __clear_cache(_range.start, _range.end) };
    }
}
