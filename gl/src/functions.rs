//! What is used of OpenGL 3.0 and OpenGL ES 3.1.

use std::ffi::{c_char, c_void};

functions!(Gl {
    glBindBuffer(u32, u32);
    glBindFramebuffer(u32, u32);
    glBindRenderbuffer(u32, u32);
    glBindTexture(u32, u32);
    glBlitFramebuffer(i32, i32, i32, i32, i32, i32, i32, i32, u32, u32);
    glBufferData(u32, isize, *const c_void, u32);
    glCopyBufferSubData(u32, u32, isize, isize, isize);
    glDeleteBuffers(i32, *const u32);
    glDeleteFramebuffers(i32, *const u32);
    glDeleteTextures(i32, *const u32);
    glFinish();
    glFramebufferRenderbuffer(u32, u32, u32, u32);
    glFramebufferTexture2D(u32, u32, u32, u32, i32);
    glFramebufferTextureLayer(u32, u32, u32, i32, i32);
    glGenBuffers(i32, *mut u32);
    glGenFramebuffers(i32, *mut u32);
    glGenTextures(i32, *mut u32);
    glGetBufferParameteri64v(u32, u32, *mut i64);
    glGetError() -> u32;
    glGetRenderbufferParameteriv(u32, u32, *mut i32);
    glGetString(u32) -> *const c_char;
    glGetTexLevelParameteriv(u32, i32, u32, *mut i32);
    glGetTexParameteriv(u32, u32, *mut i32);
    glIsBuffer(u32) -> u8;
    glIsRenderbuffer(u32) -> u8;
    glIsTexture(u32) -> u8;
    glMapBufferRange(u32, isize, isize, u32) -> *const u8;
    glPixelStorei(u32, i32);
    glReadPixels(i32, i32, i32, i32, u32, u32, *mut c_void);
    glTexImage2D(u32, i32, i32, i32, i32, i32, u32, u32, *const c_void);
    glTexSubImage2D(u32, i32, i32, i32, i32, i32, u32, u32, *const c_void);
    glTexSubImage3D(u32, i32, i32, i32, i32, i32, i32, i32, u32, u32, *const c_void);
});

// What OpenGL ES lacks.
functions!(Desktop {
    glClampColor(u32, u32);
    glGetTexImage(u32, i32, u32, u32, *mut c_void);
    glTexSubImage1D(u32, i32, i32, i32, u32, u32, *const c_void);
});

/// The functions of the context that is current on this thread.
pub struct Current {
    pub gl: Gl,
    pub desktop: Option<Desktop>,
}

impl Current {
    pub fn load(find: impl Fn(&std::ffi::CStr) -> *mut c_void) -> crate::Result<Self> {
        const VERSION: u32 = 0x1F02;
        const UNPACK_ALIGNMENT: u32 = 0x0CF5;
        const PACK_ALIGNMENT: u32 = 0x0D05;
        const CLAMP_READ_COLOR: u32 = 0x891C;
        let gl = Gl::load(&find)?;
        unsafe {
            let version = (gl.glGetString)(VERSION);
            let is_embedded =
                version.is_null() || std::ffi::CStr::from_ptr(version).to_bytes().starts_with(b"OpenGL ES");
            let desktop = (!is_embedded).then(|| Desktop::load(&find)).transpose()?;
            (gl.glPixelStorei)(PACK_ALIGNMENT, 1);
            (gl.glPixelStorei)(UNPACK_ALIGNMENT, 1);
            if let Some(desktop) = &desktop {
                (desktop.glClampColor)(CLAMP_READ_COLOR, 0);
            }
            Ok(Self { gl, desktop })
        }
    }

    /// The first error since the last call.
    pub fn take_error(&self) -> Option<u32> {
        // There is a flag for each kind of error, and a lost context never runs out.
        const KINDS: usize = 8;
        let errors = std::iter::repeat_with(|| unsafe { (self.gl.glGetError)() }).take(KINDS);
        errors.take_while(|&error| error != 0).reduce(|first, _| first)
    }
}
