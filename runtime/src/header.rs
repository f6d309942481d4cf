//! What objects that the application can name have in common.

use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

use crate::process::{generation, lock};

/// The first field of each such object. The ICD fills it in when it hands the object out.
#[repr(C)]
pub struct Header {
    pub dispatch: AtomicPtr<()>,
    /// The loader's own, by version 2 of `cl_khr_icd`.
    pub dispatch_data: AtomicPtr<()>,
    pub kind: AtomicU32,
    /// The application's references. Together they hold one count of the object's `Arc`, so a release too many cannot
    /// free what the runtime still uses.
    pub references: AtomicU32,
    generation: u32,
}

impl Header {
    /// Whether the object was made before a `fork`, by the parent.
    pub fn is_inherited(&self) -> bool {
        self.generation != generation()
    }
}

impl Default for Header {
    fn default() -> Self {
        Self {
            dispatch: AtomicPtr::default(),
            dispatch_data: AtomicPtr::default(),
            kind: 0.into(),
            references: 0.into(),
            generation: generation(),
        }
    }
}

impl Drop for Header {
    /// A stale handle is then refused for as long as its memory is not used again.
    fn drop(&mut self) {
        self.kind.store(0, Ordering::Release);
    }
}

/// The application's destructor callbacks, called last first.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn push(&self, callback: impl FnOnce() + Send + 'static) {
        lock(&self.0).push(Box::new(callback));
    }

    pub(crate) fn run(&self) {
        let callbacks = std::mem::take(&mut *lock(&self.0));
        callbacks.into_iter().rev().for_each(|callback| callback());
    }
}
