//! The floating-point modes and flags, which the application may have changed and which a new thread inherits.

use std::arch::asm;

#[cfg(target_arch = "x86_64")]
mod arch {
    use super::asm;

    pub type FloatState = u32;
    pub const CLEAN: FloatState = 0x1F80;

    #[inline]
    pub fn has_clean_modes(state: FloatState) -> bool {
        state & !0x3F == CLEAN
    }

    #[inline]
    pub fn read() -> FloatState {
        let mut state = 0;
        // SAFETY: stores MXCSR in a local variable.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut state, options(nostack, preserves_flags)) };
        state
    }

    #[inline]
    pub fn write(state: FloatState) {
        // SAFETY: the state is the default one, or the one that the application called with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const state, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod arch {
    use super::asm;

    /// FPCR and FPSR.
    pub type FloatState = (u64, u64);
    pub const CLEAN: FloatState = (0, 0);

    #[inline]
    pub fn has_clean_modes(state: FloatState) -> bool {
        state.0 == 0
    }

    #[inline]
    pub fn read() -> FloatState {
        let (control, status);
        // SAFETY: reads two registers.
        unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack)) };
        (control, status)
    }

    #[inline]
    pub fn write((control, status): FloatState) {
        // SAFETY: the state is the default one, or the one that the application called with.
        unsafe { asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) control, in(reg) status, options(nostack)) };
    }
}

#[cfg(target_arch = "arm")]
mod arch {
    use super::asm;

    pub type FloatState = u32;
    pub const CLEAN: FloatState = 0;

    #[inline]
    pub fn has_clean_modes(state: FloatState) -> bool {
        // All but the condition flags and the cumulative ones.
        state & 0x07FF_FF00 == 0
    }

    #[inline]
    pub fn read() -> FloatState {
        let state;
        // SAFETY: reads a register.
        unsafe { asm!("vmrs {}, fpscr", out(reg) state, options(nostack)) };
        state
    }

    #[inline]
    pub fn write(state: FloatState) {
        // SAFETY: the state is the default one, or the one that the application called with.
        unsafe { asm!("vmsr fpscr, {}", in(reg) state, options(nostack)) };
    }
}

/// Rounds to nearest, keeps denormals and traps nothing, from now on.
pub(crate) fn reset() {
    arch::write(arch::CLEAN);
}

/// Runs `work` with the default modes, and leaves modes and flags as they were.
#[inline]
pub fn with_default_modes<T>(work: impl FnOnce() -> T) -> T {
    let saved = arch::read();
    if !arch::has_clean_modes(saved) {
        reset();
    }
    let result = work();
    if arch::read() != saved {
        arch::write(saved);
    }
    result
}
