//! The thread that has our context current, and the way to hand it work.

use std::ffi::{CStr, c_void};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use crate::functions::Current;
use crate::{Error, Name, Object, Result, egl, glx, lock};

/// A driver's shader compiler runs on it.
const STACK_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Egl,
    Glx,
}

/// A context of ours that is current on this thread, with nothing to draw on.
pub(crate) trait Surfaceless {
    fn find(&self, name: &CStr) -> *mut c_void;
    /// The binding's function that gives a thread's context.
    fn current_context(&self) -> unsafe extern "C" fn() -> *mut c_void;
}

type Job = Box<dyn FnOnce(&Current) + Send>;

pub(crate) struct Worker(Mutex<Option<(Sender<Job>, JoinHandle<()>)>>);

impl Worker {
    /// Returns once the context is destroyed.
    pub fn stop(&self) {
        if let Some((jobs, thread)) = lock(&self.0).take() {
            drop(jobs);
            let _ = thread.join();
        }
    }
}

/// The way into one share group.
pub struct Link {
    worker: Arc<Worker>,
    current_context: unsafe extern "C" fn() -> *mut c_void,
    finish: unsafe extern "C" fn(),
}

impl Link {
    /// # Safety
    /// With GLX, the display must be open, and this thread may use it.
    pub unsafe fn open(binding: Binding, display: usize, context: usize) -> Result<Self> {
        let ((jobs, queue), (report, started)) = (channel::<Job>(), channel());
        let start = move || {
            let (display, context) = (display as *mut c_void, context as *mut c_void);
            let ours: Box<dyn Surfaceless> = match binding {
                Binding::Egl => Box::new(egl::Context::share(display, context)?),
                // SAFETY: the thread that may use the display waits for this.
                Binding::Glx => Box::new(unsafe { glx::Context::share(display, context) }?),
            };
            Ok((Current::load(|name| ours.find(name))?, ours))
        };
        let serve = move || match start() {
            Ok((current, ours)) => {
                let _ = report.send(Ok((ours.current_context(), current.gl.glFinish)));
                queue.into_iter().for_each(|job| job(&current));
            }
            Err(error) => drop(report.send(Err(error))),
        };
        let thread = epicl_os::thread::spawn("epicl-gl", STACK_BYTES, serve).map_err(|_| Error::NoThread)?;
        let (current_context, finish) = started.recv().unwrap_or(Err(Error::NoThread))?;
        let link = Self { worker: Arc::new(Worker(Mutex::new(Some((jobs, thread))))), current_context, finish };
        if binding == Binding::Glx {
            // SAFETY: by the caller's promise.
            unsafe { glx::stop_on_close(display as *mut c_void, Arc::downgrade(&link.worker)) }?;
        }
        Ok(link)
    }

    fn run<T: Send + 'static>(&self, work: impl FnOnce(&Current) -> Result<T> + Send + 'static) -> Result<T> {
        let (report, outcome) = channel();
        let job: Job = Box::new(move |current| drop(report.send(work(current))));
        lock(&self.worker.0).as_ref().and_then(|(jobs, _)| jobs.send(job).ok()).ok_or(Error::Closed)?;
        outcome.recv().unwrap_or(Err(Error::Closed))
    }

    /// Completes the calling thread's OpenGL commands. The application should have, and many do not.
    pub fn finish_caller(&self) {
        unsafe {
            if !(self.current_context)().is_null() {
                (self.finish)();
            }
        }
    }

    pub fn describe(&self, name: Name) -> Result<Object> {
        self.finish_caller();
        self.run(move |current| current.with_object(name, Ok))
    }

    /// Copies the object to `address`, or from there.
    ///
    /// # Safety
    /// The address must be that of [`Object::bytes`] bytes, which nothing else uses meanwhile.
    pub unsafe fn copy(&self, object: Object, address: usize, to_gl: bool) -> Result<()> {
        // SAFETY: by the caller's promise, since this waits for the job.
        self.run(move |current| unsafe { current.copy(&object, address as *mut c_void, to_gl) })
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.worker.stop();
    }
}
