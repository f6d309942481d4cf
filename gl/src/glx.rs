//! A context that shares with one of GLX's.
//!
//! Xlib may not be ready for threads. So the display is used only to make and to destroy the context, while a thread of
//! the application waits for that; a context without a drawable needs it for nothing else.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null;
use std::sync::{Mutex, Weak};

use crate::link::{Surfaceless, Worker};
use crate::{Error, Result, library, lock};

type Handle = *mut c_void;
type Callback = Option<unsafe extern "C" fn(Handle, *mut c_void) -> c_int>;

functions!(Glx {
    glXChooseFBConfig(Handle, c_int, *const c_int, *mut c_int) -> *mut Handle;
    glXDestroyContext(Handle, Handle);
    glXGetCurrentContext() -> Handle;
    glXGetProcAddressARB(*const c_char) -> *mut c_void;
    glXMakeContextCurrent(Handle, usize, usize, Handle) -> c_int;
    glXQueryContext(Handle, Handle, c_int, *mut c_int) -> c_int;
});

functions!(Extension {
    glXCreateContextAttribsARB(Handle, Handle, Handle, c_int, *const c_int) -> Handle;
});

functions!(Xlib {
    XAddExtension(Handle) -> *const c_int;
    XESetCloseDisplay(Handle, c_int, Callback) -> Callback;
    XFree(*mut c_void) -> c_int;
    XSetErrorHandler(Callback) -> Callback;
    XSync(Handle, c_int) -> c_int;
});

/// For each display that has our hook, the workers that must stop before it is gone.
static DISPLAYS: Mutex<Vec<(usize, Vec<Weak<Worker>>)>> = Mutex::new(Vec::new());

unsafe extern "C" fn on_close(display: Handle, _: *mut c_void) -> c_int {
    let closed: Vec<_> = lock(&DISPLAYS).extract_if(.., |(known, _)| *known == display as usize).collect();
    closed.iter().flat_map(|(_, workers)| workers).filter_map(Weak::upgrade).for_each(|worker| worker.stop());
    0
}

fn xlib() -> Result<Xlib> {
    Xlib::load(library::open(&[c"libX11.so.6"])?)
}

/// Programs often close their window before they release their OpenCL context.
///
/// # Safety
/// The display must be open, and this thread may use it.
pub unsafe fn stop_on_close(display: Handle, worker: Weak<Worker>) -> Result<()> {
    let mut displays = lock(&DISPLAYS);
    if let Some((_, workers)) = displays.iter_mut().find(|(known, _)| *known == display as usize) {
        workers.retain(|worker| worker.strong_count() > 0);
        workers.push(worker);
        return Ok(());
    }
    let xlib = xlib()?;
    unsafe {
        // The structure begins with the extension's number. Later hooks run first, so ours comes before GLX's own.
        let number = (xlib.XAddExtension)(display).as_ref().ok_or(Error::NoContext("XAddExtension"))?;
        (xlib.XESetCloseDisplay)(display, *number, Some(on_close));
    }
    displays.push((display as usize, vec![worker]));
    Ok(())
}

pub struct Context {
    glx: Glx,
    display: Handle,
    context: Handle,
}

impl Context {
    /// # Safety
    /// The display must be open, and no other thread may use it meanwhile, unless Xlib is ready for threads.
    pub unsafe fn share(display: Handle, theirs: Handle) -> Result<Self> {
        unsafe extern "C" fn ignore(_: Handle, _: *mut c_void) -> c_int {
            0
        }
        static HANDLER: Mutex<()> = Mutex::new(());
        let (glx, xlib) = (Glx::load(library::open(&[c"libGLX.so.0", c"libGL.so.1"])?)?, xlib()?);
        let _alone = lock(&HANDLER);
        // Xlib's own handler would end the process over a wrong context.
        unsafe {
            (xlib.XSync)(display, 0);
            let handler = (xlib.XSetErrorHandler)(Some(ignore));
            let outcome = Self::make(glx, &xlib, display, theirs);
            (xlib.XSync)(display, 0);
            (xlib.XSetErrorHandler)(handler);
            outcome
        }
    }

    unsafe fn make(glx: Glx, xlib: &Xlib, display: Handle, theirs: Handle) -> Result<Self> {
        const SCREEN: c_int = 0x800C;
        const MAJOR_VERSION: c_int = 0x2091;
        const MINOR_VERSION: c_int = 0x2092;
        let (mut screen, mut count) = (-1, 0);
        unsafe {
            let extension = Extension::load(|name| (glx.glXGetProcAddressARB)(name.as_ptr()))?;
            if (glx.glXQueryContext)(display, theirs, SCREEN, &mut screen) != 0 || screen < 0 {
                return Err(Error::NoContext("glXQueryContext"));
            }
            let configs = (glx.glXChooseFBConfig)(display, screen, null(), &mut count);
            let config = *configs.as_ref().filter(|_| count > 0).ok_or(Error::NoContext("glXChooseFBConfig"))?;
            (xlib.XFree)(configs.cast());
            // Some drivers have 3.0 only, and others have nothing from 3.0 on but the core profile.
            let versions = [[MAJOR_VERSION, 3, MINOR_VERSION, 0, 0], [MAJOR_VERSION, 3, MINOR_VERSION, 2, 0]];
            let create =
                |version: &[_; 5]| (extension.glXCreateContextAttribsARB)(display, config, theirs, 1, version.as_ptr());
            let context = versions.iter().map(create).find(|context| !context.is_null());
            let ours = Self { glx, display, context: context.ok_or(Error::NoContext("glXCreateContextAttribsARB"))? };
            let is_current = (ours.glx.glXMakeContextCurrent)(display, 0, 0, ours.context) != 0;
            is_current.then_some(ours).ok_or(Error::NoContext("glXMakeContextCurrent"))
        }
    }
}

impl Surfaceless for Context {
    fn find(&self, name: &CStr) -> *mut c_void {
        unsafe { (self.glx.glXGetProcAddressARB)(name.as_ptr()) }
    }

    fn current_context(&self) -> unsafe extern "C" fn() -> Handle {
        self.glx.glXGetCurrentContext
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        unsafe {
            (self.glx.glXMakeContextCurrent)(self.display, 0, 0, std::ptr::null_mut());
            (self.glx.glXDestroyContext)(self.display, self.context);
        }
    }
}
