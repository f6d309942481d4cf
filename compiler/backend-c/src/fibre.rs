//! Switches between the stacks of a debugged kernel's work-items, as `epicl_abi::launch::fibre` describes.

use epicl_abi::Target;
use epicl_abi::launch::fibre;

/// Takes the function at which a fibre starts, and that function's one or two arguments.
pub const RESUME: &str = "epicl_resume";

/// The instructions that move to the stack `%0` and call `%1`, and the register that a first argument is in.
fn switch(target: Target) -> (&'static str, &'static str) {
    match target {
        Target::Aarch64 => ("mov sp, %0; blr %1", "x0"),
        Target::Armv7 => ("mov sp, %0; blx %1", "r0"),
        _ => ("mov %0, %%rsp; call *%1", "rdi"),
    }
}

/// A statement that ends backtraces at the function that it is in.
pub fn outermost(target: Target) -> String {
    let register = match target {
        Target::Aarch64 => "x30",
        Target::Armv7 => "lr",
        _ => "rip",
    };
    format!("__asm__ volatile(\".cfi_undefined {register}\");")
}

/// The pause is on line 0, and in a section where it inherits no other, so that a debugger does not step into it.
pub fn support(target: Target) -> String {
    let ((switch, register), pause, bytes) = (switch(target), fibre::PAUSE, fibre::STATE_BYTES);
    let code = format!(
        r#"struct epicl_fibre {{ ptr top; usize paused; void (*start)(); ptr header; void *inner[5], *outer[5]; }};
typedef char epicl_fibre_fits[sizeof(struct epicl_fibre) <= {bytes} ? 1 : -1];
static __attribute__((noinline, noclone)) void epicl_jump(void **to) {{ __builtin_longjmp(to, 1); }}
static void epicl_run(struct epicl_fibre *f) {{ f->start(f, f->header); f->paused = 0; epicl_jump(f->outer); }}
__attribute__((visibility("hidden"), noinline, section(".text.pause"))) void {pause}(struct epicl_fibre *f) {{
  f->paused = 1;
  if (!__builtin_setjmp(f->inner)) epicl_jump(f->outer);
}}
static __attribute__((noinline, noclone)) void {RESUME}(void (*start)(), struct epicl_fibre *f, ptr header) {{
  if (__builtin_setjmp(f->outer)) return;
  if (f->paused) epicl_jump(f->inner);
  f->start = start, f->header = header;
  register struct epicl_fibre *first __asm__("{register}") = f;
  __asm__ volatile("{switch}" : : "r"(f->top), "r"(epicl_run), "r"(first) : "memory");
  __builtin_unreachable();
}}"#
    );
    format!("#line 0\n{}\n", code.replace('\n', " "))
}
