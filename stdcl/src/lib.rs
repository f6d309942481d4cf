//! STDCL, COPRTHR's host interface, on top of the OpenCL API of any driver. `include/stdcl.h` declares it.
//!
//! `api` has the C functions, and `opencl` the calls to the loader. Every `unsafe` block that says nothing else rests on
//! the application's promise that a pointer which is not null leads to what the header says.

mod api;
mod compile;
mod context;
mod defaults;
mod error;
mod flags;
mod gl;
mod launch;
mod linked;
mod memory;
mod opencl;
mod program;

/// No lock here guards an invariant that a panic could break.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
