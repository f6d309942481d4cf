//! The emulator's side of [`Chip`]. The cores run on the thread that waits for them.

use crate::chip::Chip;
use crate::error::Error;
use epicl_chip::Model;
use epicl_emulator::{Activity, Emulator, Guard, Usage};
use std::ffi::{c_int, c_void};
use std::time::Duration;

/// Short enough for a watchdog to act promptly.
const CYCLES_PER_PAUSE: u64 = 500_000;

pub struct Emulated {
    pub emulator: Emulator,
    /// The cores had all stopped when the host last looked, and it has written nothing since.
    is_asleep: bool,
}

impl Emulated {
    pub fn new(model: Model, seed: Option<u64>) -> Self {
        Self { emulator: Emulator::new(model, seed), is_asleep: false }
    }
}

impl Chip for Emulated {
    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Error> {
        self.emulator.read(address, bytes).map_err(Error::HostAccess)
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Error> {
        self.is_asleep = false;
        self.emulator.write(address, bytes).map_err(Error::HostAccess)
    }

    fn reset(&mut self) -> Result<(), Error> {
        self.emulator.reset();
        Ok(())
    }

    fn pause(&mut self, _waited: Duration) -> Result<(), Error> {
        if self.is_asleep {
            return Err(Error::Stopped);
        }
        let activity = with_default_floats(|| self.emulator.run(CYCLES_PER_PAUSE)).map_err(Error::Emulated)?;
        self.is_asleep = activity == Activity::Asleep;
        Ok(())
    }

    fn usage(&self) -> Option<Usage> {
        Some(self.emulator.usage())
    }

    fn set_guard(&mut self, core_id: u32, guard: Guard) {
        self.emulator.set_guard(core_id, guard);
    }
}

/// The emulated FPU computes with the host's, and an application's thread may round otherwise or trap.
fn with_default_floats<T>(work: impl FnOnce() -> T) -> T {
    #[link(name = "m")]
    unsafe extern "C" {
        fn fegetenv(environment: *mut c_void) -> c_int;
        fn fesetenv(environment: *const c_void) -> c_int;
    }
    const FE_DFL_ENV: *const c_void = std::ptr::without_provenance(usize::MAX);
    let mut saved = [0u64; 8];
    // SAFETY: `fenv_t` takes at most 32 bytes on the hosts that we build for, and the constant is `<fenv.h>`'s.
    unsafe {
        fegetenv(saved.as_mut_ptr().cast());
        fesetenv(FE_DFL_ENV);
    }
    let result = work();
    // SAFETY: `saved` is what `fegetenv` wrote.
    unsafe { fesetenv(saved.as_ptr().cast()) };
    result
}
