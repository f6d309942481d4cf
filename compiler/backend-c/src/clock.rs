//! Reads the processor's counter, for `cl_khr_kernel_clock`.

use epicl_abi::Target;

/// The body of [`epicl_abi::features::CLOCK_FUNCTION`].
pub(crate) fn body(target: Target) -> &'static str {
    match target {
        Target::Aarch64 => r#"unsigned long long t; __asm__ volatile("mrs %0, cntvct_el0" : "=r"(t)); return t;"#,
        // A Cortex-A9 has no counter that a process may read, so this is `clock_gettime(CLOCK_MONOTONIC)`. The call's
        // number goes in r7, which is Thumb's frame pointer.
        Target::Armv7 => {
            r#"unsigned long t[2];
register long r0 __asm__("r0") = 1; register unsigned long *r1 __asm__("r1") = t;
__asm__ volatile("mov ip, r7; movw r7, #263; svc 0; mov r7, ip" : "+r"(r0) : "r"(r1) : "ip", "memory");
return t[0] * 1000000000ull + t[1];"#
        }
        _ => "return __builtin_ia32_rdtsc();",
    }
}
