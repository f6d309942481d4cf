//! Each kernel's compiled forms, as a program keeps them.

use crate::{CompileError, Storage, lock};
use epicl_abi::{CodegenOptions, Footprint};
use std::any::Any;
use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, OnceLock};

/// An object this large took gcc seconds, which a second specialisation would not repay.
const COSTLY_ELF_BYTES: usize = 96 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Gcc,
    Builtin,
}

/// One compiled form of a kernel.
pub struct Object {
    pub elf: Vec<u8>,
    pub footprint: Footprint,
    pub options: CodegenOptions,
    /// Made by this build of epicl for this target, and so worth storing as such.
    pub(crate) is_current: bool,
    attachment: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Object {
    pub(crate) fn new(elf: Vec<u8>, footprint: Footprint, options: CodegenOptions, is_current: bool) -> Arc<Self> {
        Arc::new(Self { elf, footprint, options, is_current, attachment: OnceLock::new() })
    }

    /// The device's loaded form of this object, which is made once and dropped with the program.
    pub fn attachment<T: Any + Send + Sync, E>(&self, load: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
        if self.attachment.get().is_none() {
            let _ = self.attachment.set(Box::new(load()?));
        }
        Ok(self.attachment.get().and_then(|loaded| loaded.downcast_ref()).expect("an object serves one kind of device"))
    }
}

#[derive(Default)]
pub(crate) struct Variants {
    /// The local sizes that have been granted code of their own.
    pub sizes: Mutex<Vec<[u32; 3]>>,
    pub gcc: Built,
    pub builtin: Built,
    storage: OnceLock<Result<Storage, CompileError>>,
}

/// What one back end has made of a kernel.
#[derive(Default)]
pub(crate) struct Built {
    /// Held while compiling, so that threads that want one kernel wait for one another.
    pub compiling: Mutex<()>,
    pub objects: Mutex<Vec<(CodegenOptions, Arc<Object>)>>,
}

impl Built {
    pub fn find(&self, options: &CodegenOptions) -> Option<Arc<Object>> {
        let objects = lock(&self.objects);
        objects
            .iter()
            .find(|(made, object)| is_same(made, &object.footprint, options))
            .map(|(_, object)| object.clone())
    }

    pub fn has_costly_object(&self) -> bool {
        lock(&self.objects).iter().any(|(_, object)| object.elf.len() > COSTLY_ELF_BYTES)
    }
}

/// Gives the footprint and the ELF of a kernel's form, or `None` to leave it to this machine's gcc.
pub type RemoteCompiler = Box<dyn Fn(usize, &CodegenOptions) -> Option<(Footprint, Vec<u8>)> + Send + Sync>;

pub(crate) struct Objects {
    pub remote_compiler: OnceLock<RemoteCompiler>,
    pub kernels: Vec<Variants>,
    /// Kernels that the application has named and may launch next.
    pub expected: Mutex<VecDeque<usize>>,
    /// Compilations that a caller is waiting for.
    pub awaited: AtomicUsize,
    pub helpers: AtomicUsize,
}

impl Objects {
    pub fn new(kernels: usize) -> Self {
        let kernels = std::iter::repeat_with(Variants::default).take(kernels).collect();
        Self {
            remote_compiler: OnceLock::new(),
            kernels,
            expected: Mutex::default(),
            awaited: 0.into(),
            helpers: 0.into(),
        }
    }

    pub fn storage(&self, kernel: usize) -> &OnceLock<Result<Storage, CompileError>> {
        &self.kernels[kernel].storage
    }
}

/// Code can also be free of its work-groups because one local size was folded into it.
pub(crate) fn serves_every_size(footprint: &Footprint) -> bool {
    footprint.free_grouping && footprint.local_size.is_none()
}

/// The options without those that made no difference to this code.
pub(crate) fn relevant(options: &CodegenOptions, footprint: &Footprint) -> CodegenOptions {
    let local_size = options.local_size.filter(|_| !serves_every_size(footprint));
    let longest_chunk =
        options.longest_chunk.filter(|&most| footprint.free_grouping && most <= footprint.preferred_multiple);
    CodegenOptions {
        local_size,
        buffers_apart: options.buffers_apart && footprint.minds_overlap,
        longest_chunk,
        ..options.clone()
    }
}

/// Whether an object that was made for `made` is what compiling for `wanted` would give.
pub(crate) fn is_same(made: &CodegenOptions, footprint: &Footprint, wanted: &CodegenOptions) -> bool {
    relevant(made, footprint) == relevant(wanted, footprint)
}
