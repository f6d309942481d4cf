//! Calls a function on another stack.

use std::arch::asm;

#[cfg(target_arch = "x86_64")]
unsafe fn call_on(top: *mut u8, function: unsafe extern "C" fn(*mut u8), data: *mut u8) {
    // SAFETY: the caller vouches for the stack and the call; r12 survives it.
    unsafe {
        asm!("mov r12, rsp", "mov rsp, {top}", "call {function}", "mov rsp, r12",
                top = in(reg) top, function = in(reg) function, in("rdi") data, out("r12") _, clobber_abi("C"));
    }
}

#[cfg(target_arch = "aarch64")]
unsafe fn call_on(top: *mut u8, function: unsafe extern "C" fn(*mut u8), data: *mut u8) {
    // SAFETY: the caller vouches for the stack and the call; x20 survives it.
    unsafe {
        asm!("mov x20, sp", "mov sp, {top}", "blr {function}", "mov sp, x20",
                top = in(reg) top, function = in(reg) function, in("x0") data, out("x20") _, clobber_abi("C"));
    }
}

#[cfg(target_arch = "arm")]
unsafe fn call_on(top: *mut u8, function: unsafe extern "C" fn(*mut u8), data: *mut u8) {
    // SAFETY: the caller vouches for the stack and the call; r4 survives it.
    unsafe {
        asm!("mov r4, sp", "mov sp, {top}", "blx {function}", "mov sp, r4",
                top = in(reg) top, function = in(reg) function, in("r0") data, out("r4") _, clobber_abi("C"));
    }
}

/// # Safety
/// `top` must be the 16-aligned end of a stack that suffices for `work` and that nothing else uses.
pub(crate) unsafe fn on_stack<F: FnMut()>(top: *mut u8, work: &mut F) {
    unsafe extern "C" fn call<F: FnMut()>(work: *mut u8) {
        // SAFETY: this is the reference below.
        unsafe { (*work.cast::<F>())() }
    }
    // SAFETY: the caller vouches for the stack, and a panic cannot leave an `extern "C"` function.
    unsafe { call_on(top, call::<F>, std::ptr::from_mut(work).cast()) }
}
