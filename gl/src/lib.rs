//! Reads and writes an application's OpenGL objects. It knows nothing of OpenCL.
//!
//! The application's context belongs to its thread, and its state is not ours to change. So a [`Link`] has a thread of
//! its own, with a second context in the same share group. The libraries are opened when the first link is made.
//!
//! Every `unsafe` block that says nothing else calls EGL, GLX or OpenGL as their specifications say.

#[macro_use]
mod library;

mod copy;
mod egl;
mod format;
mod functions;
mod glx;
mod link;
mod object;

pub use format::{Component, Format};
pub use link::{Binding, Link};
pub use object::{Kind, Name, Object};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} cannot be loaded")]
    NoLibrary(&'static str),
    #[error("the OpenGL library has no {0}")]
    NoFunction(&'static str),
    #[error("{0} failed: the display and the context do not name an OpenGL 3.0 or OpenGL ES 3.1 context")]
    NoContext(&'static str),
    #[error("no thread can be started for OpenGL")]
    NoThread,
    #[error("the OpenGL context's display has been closed")]
    Closed,
    #[error("{0:#x} is not a texture target that can be shared")]
    Target(u32),
    #[error("{name} is not an OpenGL {what} that has storage")]
    NoObject { name: u32, what: &'static str },
    #[error("the texture has no mipmap level {0}")]
    Level(i32),
    #[error("the internal format {0:#x} has no OpenCL image format")]
    Format(u32),
    #[error("a texture with a border, or a renderbuffer with several samples, cannot be shared")]
    Unshareable,
    #[error("the OpenGL object has been deleted or given new storage")]
    Changed,
    #[error("OpenGL gives the error {0:#x} for the copy")]
    Copy(u32),
}

type Result<T, E = Error> = std::result::Result<T, E>;

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
