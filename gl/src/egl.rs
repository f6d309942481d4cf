//! A context that shares with one of EGL's.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use crate::link::Surfaceless;
use crate::{Error, Result, library};

type Handle = *mut c_void;

functions!(Egl {
    eglBindAPI(u32) -> u32;
    eglChooseConfig(Handle, *const i32, *mut Handle, i32, *mut i32) -> u32;
    eglCreateContext(Handle, Handle, Handle, *const i32) -> Handle;
    eglDestroyContext(Handle, Handle) -> u32;
    eglGetCurrentContext() -> Handle;
    eglGetProcAddress(*const c_char) -> *mut c_void;
    eglMakeCurrent(Handle, Handle, Handle, Handle) -> u32;
    eglQueryContext(Handle, Handle, i32, *mut i32) -> u32;
    eglReleaseThread() -> u32;
});

const NONE: i32 = 0x3038;
const CONFIG_ID: i32 = 0x3028;
const CLIENT_TYPE: i32 = 0x3097;
const MAJOR_VERSION: i32 = 0x3098;

pub struct Context {
    egl: Egl,
    display: Handle,
    context: Handle,
}

impl Context {
    /// EGL checks both handles.
    pub fn share(display: Handle, theirs: Handle) -> Result<Self> {
        let egl = Egl::load(library::open(&[c"libEGL.so.1"])?)?;
        let (mut api, mut id, mut config, mut count) = (0, 0, null_mut(), 0);
        unsafe {
            if (egl.eglQueryContext)(display, theirs, CLIENT_TYPE, &mut api) == 0 {
                return Err(Error::NoContext("eglQueryContext"));
            }
            // A context that has no configuration has the id 0, and ours then has none either.
            (egl.eglQueryContext)(display, theirs, CONFIG_ID, &mut id);
            if id > 0 {
                (egl.eglChooseConfig)(display, [CONFIG_ID, id, NONE].as_ptr(), &mut config, 1, &mut count);
            }
            (egl.eglBindAPI)(api as u32);
            let context = (egl.eglCreateContext)(display, config, theirs, [MAJOR_VERSION, 3, NONE].as_ptr());
            if context.is_null() {
                return Err(Error::NoContext("eglCreateContext"));
            }
            let ours = Self { egl, display, context };
            let is_current = (ours.egl.eglMakeCurrent)(display, null_mut(), null_mut(), context) != 0;
            is_current.then_some(ours).ok_or(Error::NoContext("eglMakeCurrent"))
        }
    }
}

impl Surfaceless for Context {
    fn find(&self, name: &CStr) -> *mut c_void {
        unsafe { (self.egl.eglGetProcAddress)(name.as_ptr()) }
    }

    fn current_context(&self) -> unsafe extern "C" fn() -> Handle {
        self.egl.eglGetCurrentContext
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // While it is current, its handle cannot have gone to another context, even after `eglTerminate`.
        unsafe {
            (self.egl.eglDestroyContext)(self.display, self.context);
            (self.egl.eglReleaseThread)();
        }
    }
}
