//! Copies between a whole OpenGL object and packed bytes on the host.

use std::ffi::c_void;
use std::ptr::null;

use crate::functions::Current;
use crate::object::{COPY_READ_BUFFER, RENDERBUFFER, TEXTURE_2D};
use crate::{Error, Format, Kind, Name, Object, Result};

const COPY_WRITE_BUFFER: u32 = 0x8F37;
const READ_FRAMEBUFFER: u32 = 0x8CA8;
const DRAW_FRAMEBUFFER: u32 = 0x8CA9;
const COLOR_ATTACHMENT: u32 = 0x8CE0;

/// An object of ours that lasts for one copy.
struct Temporary(u32, unsafe extern "C" fn(i32, *const u32));

impl Temporary {
    fn bound(
        target: u32,
        generate: unsafe extern "C" fn(i32, *mut u32),
        bind: unsafe extern "C" fn(u32, u32),
        delete: unsafe extern "C" fn(i32, *const u32),
    ) -> Self {
        let mut name = 0;
        unsafe {
            generate(1, &mut name);
            bind(target, name);
        }
        Self(name, delete)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        unsafe { self.1(1, &self.0) };
    }
}

impl Current {
    /// # Safety
    /// `host` must lead to the object's bytes, which nothing else uses meanwhile.
    pub(crate) unsafe fn copy(&self, object: &Object, host: *mut c_void, to_gl: bool) -> Result<()> {
        let outcome = self.with_object(object.name, |now| {
            // OpenGL would otherwise run past the host's bytes.
            if now != *object {
                return Err(Error::Changed);
            }
            self.take_error();
            unsafe {
                match (object.store, object.format) {
                    (Some((_, offset)), _) => self.copy_buffer(offset as isize, object.bytes(), host, to_gl),
                    (None, Some(format)) if to_gl => self.write_pixels(object, format, host),
                    (None, Some(format)) => self.read_pixels(object, format, host),
                    (None, None) => unreachable!("only a buffer has no format"),
                }
                // Another context sees only what this one has finished.
                (self.gl.glFinish)();
            }
            self.take_error().map_or(Ok(()), |error| Err(Error::Copy(error)))
        });
        outcome.map_err(|error| if matches!(error, Error::Copy(_)) { error } else { Error::Changed })
    }

    fn framebuffer(&self, target: u32) -> Temporary {
        Temporary::bound(target, self.gl.glGenFramebuffers, self.gl.glBindFramebuffer, self.gl.glDeleteFramebuffers)
    }

    /// Goes through a buffer of ours, because the application's may forbid mapping and updates, or be mapped.
    unsafe fn copy_buffer(&self, offset: isize, bytes: usize, host: *mut c_void, to_gl: bool) {
        const STREAM_DRAW: u32 = 0x88E0;
        const STREAM_READ: u32 = 0x88E1;
        const MAP_READ: u32 = 1;
        let (gl, theirs, ours, size) = (&self.gl, COPY_READ_BUFFER, COPY_WRITE_BUFFER, bytes as isize);
        let _staging = Temporary::bound(ours, gl.glGenBuffers, gl.glBindBuffer, gl.glDeleteBuffers);
        unsafe {
            if to_gl {
                (gl.glBufferData)(ours, size, host, STREAM_DRAW);
                (gl.glCopyBufferSubData)(ours, theirs, 0, offset, size);
            } else {
                (gl.glBufferData)(ours, size, null(), STREAM_READ);
                (gl.glCopyBufferSubData)(theirs, ours, offset, 0, size);
                let mapped = (gl.glMapBufferRange)(ours, 0, size, MAP_READ);
                if !mapped.is_null() {
                    mapped.copy_to_nonoverlapping(host.cast(), bytes);
                }
            }
        }
    }

    unsafe fn read_pixels(&self, object: &Object, format: Format, host: *mut c_void) {
        let (gl, (layout, kind, pixel_bytes), [width, height, layers]) = (&self.gl, format.transfer(), object.size);
        if let (Name::Texture { target, level, .. }, Some(desktop)) = (object.name, &self.desktop) {
            return unsafe { (desktop.glGetTexImage)(target, level, layout, kind, host) };
        }
        let (_framebuffer, from, slot) = (self.framebuffer(READ_FRAMEBUFFER), READ_FRAMEBUFFER, COLOR_ATTACHMENT);
        for layer in 0..layers {
            unsafe {
                match object.name {
                    Name::Texture { name, target, level } if object.kind == Kind::Texture2d => {
                        (gl.glFramebufferTexture2D)(from, slot, target, name, level);
                    }
                    Name::Texture { name, level, .. } => {
                        (gl.glFramebufferTextureLayer)(from, slot, name, level, layer as i32);
                    }
                    other => (gl.glFramebufferRenderbuffer)(from, slot, RENDERBUFFER, other.number()),
                }
                let place = host.byte_add(layer * width * height * pixel_bytes);
                (gl.glReadPixels)(0, 0, width as i32, height as i32, layout, kind, place);
            }
        }
    }

    unsafe fn write_pixels(&self, object: &Object, format: Format, host: *const c_void) {
        const COLOR_BUFFER: u32 = 0x4000;
        const NEAREST: u32 = 0x2600;
        let (gl, (layout, kind, _)) = (&self.gl, format.transfer());
        let [width, height, depth] = object.size.map(|extent| extent as i32);
        unsafe {
            match (object.name, object.kind, &self.desktop) {
                (Name::Texture { target, level, .. }, Kind::Texture1d, Some(desktop)) => {
                    (desktop.glTexSubImage1D)(target, level, 0, width, layout, kind, host);
                }
                (Name::Texture { target, level, .. }, Kind::Texture2dArray | Kind::Texture3d, _) => {
                    (gl.glTexSubImage3D)(target, level, 0, 0, 0, width, height, depth, layout, kind, host);
                }
                (Name::Texture { target, level, .. }, ..) => {
                    (gl.glTexSubImage2D)(target, level, 0, 0, width, height, layout, kind, host);
                }
                // A renderbuffer can only be drawn to.
                (renderbuffer, ..) => {
                    let texture = Temporary::bound(TEXTURE_2D, gl.glGenTextures, gl.glBindTexture, gl.glDeleteTextures);
                    (gl.glTexImage2D)(TEXTURE_2D, 0, format.internal as i32, width, height, 0, layout, kind, host);
                    let _framebuffers = [READ_FRAMEBUFFER, DRAW_FRAMEBUFFER].map(|target| self.framebuffer(target));
                    (gl.glFramebufferTexture2D)(READ_FRAMEBUFFER, COLOR_ATTACHMENT, TEXTURE_2D, texture.0, 0);
                    (gl.glFramebufferRenderbuffer)(
                        DRAW_FRAMEBUFFER,
                        COLOR_ATTACHMENT,
                        RENDERBUFFER,
                        renderbuffer.number(),
                    );
                    (gl.glBlitFramebuffer)(0, 0, width, height, 0, 0, width, height, COLOR_BUFFER, NEAREST);
                }
            }
        }
    }
}
