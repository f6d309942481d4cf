//! The processor state that differs between a kernel and its caller: floating-point modes and flags, and the stack.

use std::arch::asm;

#[cfg(target_arch = "x86_64")]
mod arch {
    use super::asm;

    pub type FloatState = u32;
    pub const CLEAN: FloatState = 0x1F80;

    pub fn has_clean_modes(state: FloatState) -> bool {
        state & !0x3F == CLEAN
    }

    pub fn read() -> FloatState {
        let mut state = 0;
        // SAFETY: stores MXCSR in a local variable.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut state, options(nostack, preserves_flags)) };
        state
    }

    pub fn write(state: FloatState) {
        // SAFETY: the state is the default one, or the one that the application called with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const state, options(nostack)) };
    }

    pub unsafe fn call_on(top: *mut u8, function: unsafe extern "C" fn(*mut u8), data: *mut u8) {
        // SAFETY: the caller vouches for the stack and the call; r12 survives it.
        unsafe {
            asm!("mov r12, rsp", "mov rsp, {top}", "call {function}", "mov rsp, r12",
                top = in(reg) top, function = in(reg) function, in("rdi") data, out("r12") _, clobber_abi("C"));
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arch {
    use super::asm;

    /// FPCR and FPSR.
    pub type FloatState = (u64, u64);
    pub const CLEAN: FloatState = (0, 0);

    pub fn has_clean_modes(state: FloatState) -> bool {
        state.0 == 0
    }

    pub fn read() -> FloatState {
        let (control, status);
        // SAFETY: reads two registers.
        unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack)) };
        (control, status)
    }

    pub fn write((control, status): FloatState) {
        // SAFETY: the state is the default one, or the one that the application called with.
        unsafe { asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) control, in(reg) status, options(nostack)) };
    }

    pub unsafe fn call_on(top: *mut u8, function: unsafe extern "C" fn(*mut u8), data: *mut u8) {
        // SAFETY: the caller vouches for the stack and the call; x20 survives it.
        unsafe {
            asm!("mov x20, sp", "mov sp, {top}", "blr {function}", "mov sp, x20",
                top = in(reg) top, function = in(reg) function, in("x0") data, out("x20") _, clobber_abi("C"));
        }
    }
}

#[cfg(target_arch = "arm")]
mod arch {
    use super::asm;

    pub type FloatState = u32;
    pub const CLEAN: FloatState = 0;

    pub fn has_clean_modes(state: FloatState) -> bool {
        // All but the condition flags and the cumulative ones.
        state & 0x07FF_FF00 == 0
    }

    pub fn read() -> FloatState {
        let state;
        // SAFETY: reads a register.
        unsafe { asm!("vmrs {}, fpscr", out(reg) state, options(nostack)) };
        state
    }

    pub fn write(state: FloatState) {
        // SAFETY: the state is the default one, or the one that the application called with.
        unsafe { asm!("vmsr fpscr, {}", in(reg) state, options(nostack)) };
    }

    pub unsafe fn call_on(top: *mut u8, function: unsafe extern "C" fn(*mut u8), data: *mut u8) {
        // SAFETY: the caller vouches for the stack and the call; r4 survives it.
        unsafe {
            asm!("mov r4, sp", "mov sp, {top}", "blx {function}", "mov sp, r4",
                top = in(reg) top, function = in(reg) function, in("r0") data, out("r4") _, clobber_abi("C"));
        }
    }
}

/// Rounds to nearest, keeps denormals and traps nothing, from now on.
pub(crate) fn reset_float_state() {
    arch::write(arch::CLEAN);
}

/// Runs `work` with the default modes, and leaves modes and flags as they were.
#[inline]
pub(crate) fn with_clean_float_state<T>(work: impl FnOnce() -> T) -> T {
    let saved = arch::read();
    if !arch::has_clean_modes(saved) {
        reset_float_state();
    }
    let result = work();
    if arch::read() != saved {
        arch::write(saved);
    }
    result
}

/// # Safety
/// `top` must be the 16-aligned end of a stack that suffices for `work` and that nothing else uses.
pub(crate) unsafe fn on_stack<F: FnMut()>(top: *mut u8, work: &mut F) {
    unsafe extern "C" fn call<F: FnMut()>(work: *mut u8) {
        // SAFETY: this is the reference below.
        unsafe { (*work.cast::<F>())() }
    }
    // SAFETY: the caller vouches for the stack, and a panic cannot leave an `extern "C"` function.
    unsafe { arch::call_on(top, call::<F>, std::ptr::from_mut(work).cast()) }
}
