//! Stands in for the requests of the new kernel driver, by taking the place of the C library's `ioctl`.

use std::cell::Cell;
use std::ffi::{c_int, c_long, c_ulong};

#[derive(Clone, Copy, Default)]
pub struct Driver {
    pub resets: u32,
    /// How many requests a signal is still to interrupt.
    pub interruptions: u32,
    pub is_overheated: bool,
    /// The thermal daemon turns the chip off as soon as it runs.
    pub overheats: bool,
    /// As that of the image 2016.11.
    pub misroutes: bool,
}

thread_local!(static DRIVER: Cell<Option<Driver>> = const { Cell::new(None) });

/// From now on, this thread's requests go to the stand-in.
pub fn set(driver: Driver) {
    DRIVER.set(Some(driver));
}

pub fn get() -> Driver {
    DRIVER.get().unwrap_or_default()
}

pub fn change(how: impl FnOnce(&mut Driver)) {
    let mut driver = DRIVER.get();
    driver.as_mut().map(how);
    DRIVER.set(driver);
}

impl Driver {
    fn answer(&mut self, number: c_ulong) -> Result<c_int, c_int> {
        if self.interruptions > 0 {
            self.interruptions -= 1;
            return Err(libc::EINTR);
        }
        match number {
            0 | 5 if self.is_overheated => Err(libc::EACCES),
            0 => {
                self.resets += 1;
                Ok(0)
            }
            // The mailbox holds messages that some kernel has left.
            5 => Ok(3),
            _ => Err(libc::ENOTTY),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(descriptor: c_int, request: c_ulong, argument: usize) -> c_int {
    let Some(mut driver) = DRIVER.get().filter(|_| request >> 8 == c_ulong::from(b'E')) else {
        // SAFETY: the caller's own request.
        return unsafe { libc::syscall(libc::SYS_ioctl, c_long::from(descriptor), request, argument) } as c_int;
    };
    let answer = driver.answer(request & 0xFF);
    set(driver);
    answer.unwrap_or_else(|error| {
        // SAFETY: the place is this thread's.
        unsafe { *libc::__errno_location() = error };
        -1
    })
}
