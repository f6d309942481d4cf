//! The dynamic loader: a context's open handles, and the kernels that have been looked up in them.

use std::collections::{HashMap, VecDeque};
use std::ffi::{c_int, c_void};
use std::path::Path;
use std::sync::{Arc, Mutex};

use epicl_stdcl_object::Unit;

use crate::compile::{self, Built, quoted};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::opencl::{Device, Handle, Owned, c_string, create};
use crate::{flags, linked, lock};

/// The kernels of so many closed handles are kept, so that a late use of one is an error and not a crash.
const CLOSED_KEPT: usize = 16;

/// What a handle was opened from.
pub enum Origin {
    Text(Vec<u8>),
    File {
        name: String,
        bytes: Vec<u8>,
    },
    /// The objects of `clcc` in the program itself.
    Linked,
}

impl Origin {
    pub fn file(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|error| Error::Read { path: path.into(), error })?;
        Ok(Self::File { name: path.to_string_lossy().into_owned(), bytes })
    }

    fn units(&self) -> Result<Vec<Unit<'_>>> {
        Ok(match self {
            Self::Text(text) => vec![Unit { file: "<string>", source: Some(text), ..Unit::default() }],
            Self::Linked => linked::units()?,
            Self::File { name, bytes } => {
                let is_elf = epicl_stdcl_object::is_elf(bytes);
                let units = if is_elf { epicl_stdcl_object::in_file(bytes)? } else { Vec::new() };
                // Text in UTF-16 has NULs too, and the compiler knows what to say of it.
                let is_wide = matches!(bytes[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
                let is_binary = !is_wide && bytes.iter().rev().skip_while(|&&byte| byte == 0).any(|&byte| byte == 0);
                let (source, binary) = if is_binary { (None, Some(&bytes[..])) } else { (Some(&bytes[..]), None) };
                if units.is_empty() { vec![Unit { file: name, source, binary, ..Unit::default() }] } else { units }
            }
        })
    }
}

struct Kernel {
    object: Owned,
    program: Arc<Built>,
}

struct Library {
    origin: Origin,
    /// It waits for `clbuild`.
    is_held: bool,
    programs: Vec<Arc<Built>>,
    kernels: HashMap<String, Kernel>,
}

impl Library {
    fn new(origin: Origin, is_held: bool) -> Self {
        Self { origin, is_held, programs: Vec::new(), kernels: HashMap::new() }
    }

    fn build(&mut self, context: &Context, options: &str) -> Result<()> {
        let build = |unit: &Unit| {
            let folder = Path::new(unit.file).parent().and_then(Path::to_str).filter(|folder| !folder.is_empty());
            let include = folder.map(|folder| format!("-I {}", quoted(folder))).unwrap_or_default();
            compile::build(context, unit, &format!("{options} {include}")).map(Arc::new)
        };
        self.programs = self.origin.units()?.iter().map(build).collect::<Result<_>>()?;
        self.is_held = false;
        Ok(())
    }

    fn program_with(&mut self, context: &Context, name: &str) -> Result<Arc<Built>> {
        let is_linked = matches!(self.origin, Origin::Linked);
        if self.is_held {
            return Err(Error::NotBuilt);
        } else if self.programs.is_empty() && !is_linked {
            self.build(context, "")?;
        }
        if let Some(program) = self.programs.iter().find(|program| program.kernels.iter().any(|known| known == name)) {
            return Ok(program.clone());
        }
        // Of the linked files, only the one that is asked for is loaded: the others may be for other devices.
        let units = if is_linked { self.origin.units()? } else { Vec::new() };
        if let Some(unit) = units.iter().find(|unit| unit.kernels.contains(&name)) {
            let program = Arc::new(compile::build(context, unit, "")?);
            self.programs.push(program.clone());
            return Ok(program);
        }
        let known = match is_linked {
            true => units.iter().flat_map(|unit| &unit.kernels).map(|&name| name.into()).collect(),
            false => self.programs.iter().flat_map(|program| program.kernels.clone()).collect(),
        };
        Err(Error::NoKernel { name: name.into(), known })
    }

    fn kernel(&mut self, context: &Context, name: &str) -> Result<Handle> {
        if let Some(kernel) = self.kernels.get(name) {
            return Ok(kernel.object.handle());
        }
        let (program, c_name) = (self.program_with(context, name)?, c_string(name));
        // SAFETY: the program is alive.
        let object = unsafe { create!(clCreateKernel(program.program.raw(), c_name.as_ptr()), clReleaseKernel) }?;
        Ok(self.kernels.entry(name.into()).or_insert(Kernel { object, program }).object.handle())
    }

    fn find(&self, kernel: Handle) -> Option<&Kernel> {
        self.kernels.values().find(|known| known.object.handle() == kernel)
    }
}

#[derive(Default)]
struct Tables {
    /// By handle. 0 is the program itself.
    open: HashMap<usize, Library>,
    closed: VecDeque<Library>,
    /// CLETE's handles, by their source.
    generated: HashMap<Vec<u8>, usize>,
}

#[derive(Default)]
pub struct Programs(Mutex<Tables>);

impl Context {
    pub fn open(&self, origin: Origin, flags: c_int) -> Result<*mut c_void> {
        // Handles are never used twice, so a closed one, or one of another context, is always noticed.
        static NEXT: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(1);
        let is_deferred = flags & (flags::LAZY | flags::NO_BUILD) != 0 || matches!(origin, Origin::Linked);
        let mut library = Library::new(origin, flags & flags::NO_BUILD != 0);
        if !is_deferred {
            library.build(self, "")?;
        }
        let handle = NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        lock(&self.programs.0).open.insert(handle, library);
        Ok(handle as *mut c_void)
    }

    pub fn build(&self, handle: usize, options: &str) -> Result<()> {
        let mut tables = lock(&self.programs.0);
        let library = tables.open.get_mut(&handle).ok_or(Error::NotHandle(handle))?;
        if library.kernels.is_empty() { library.build(self, options) } else { Err(Error::Built) }
    }

    pub fn symbol(&self, handle: usize, name: &str) -> Result<Handle> {
        let mut tables = lock(&self.programs.0);
        if handle == 0 {
            tables.open.entry(0).or_insert_with(|| Library::new(Origin::Linked, false));
        }
        tables.open.get_mut(&handle).ok_or(Error::NotHandle(handle))?.kernel(self, name)
    }

    pub fn close(&self, handle: usize) -> Result<()> {
        let mut tables = lock(&self.programs.0);
        let library = (handle != 0).then(|| tables.open.remove(&handle)).flatten().ok_or(Error::NotHandle(handle))?;
        tables.closed.push_front(library);
        tables.closed.truncate(CLOSED_KEPT);
        Ok(())
    }

    /// The handle of a source that CLETE has written, and whether it is new.
    pub fn open_generated(&self, source: &[u8]) -> Result<(usize, bool)> {
        if let Some(&handle) = lock(&self.programs.0).generated.get(source) {
            return Ok((handle, false));
        }
        let handle = self.open(Origin::Text(source.into()), 0)? as usize;
        lock(&self.programs.0).generated.insert(source.into(), handle);
        Ok((handle, true))
    }

    /// # Safety
    /// The pointer must be null, a kernel from `clsym` or OpenCL itself, or a variable of `clcc -k`.
    pub unsafe fn kernel(&self, kernel: *mut c_void) -> Result<Handle> {
        if kernel.is_null() {
            return Err(Error::Null("the kernel"));
        } else if lock(&self.programs.0).closed.iter().any(|library| library.find(Handle(kernel)).is_some()) {
            return Err(Error::Closed);
        }
        unsafe { linked::symbol_name(kernel) }.map_or(Ok(Handle(kernel)), |name| self.symbol(0, &name))
    }

    /// Gives the build log if the kernel is one of ours, and did not build for this device.
    pub fn check_built_for(&self, kernel: Handle, device: Device) -> Result<()> {
        let tables = lock(&self.programs.0);
        let known = tables.open.values().find_map(|library| library.find(kernel));
        known.map_or(Ok(()), |kernel| kernel.program.check_device(device))
    }
}
