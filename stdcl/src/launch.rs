//! Kernels' arguments, and their launches.

use std::ffi::{c_int, c_void};
use std::io::Write;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use opencl_sys::{CL_INVALID_ARG_SIZE, CL_KERNEL_ARG_TYPE_NAME, cl_uint};

use crate::context::Context;
use crate::error::{Error, Result, warn};
use crate::lock;
use crate::memory::{self, Direction};
use crate::opencl::{Handle, Owned, cl, enqueue, query, wait};

/// The header's `clndrange_t`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Range {
    dimensions: usize,
    offset: [usize; 4],
    global: [usize; 4],
    local: [usize; 4],
}

impl Range {
    /// From an offset, a global size and a local size for each dimension.
    pub fn new(dimensions: &[[usize; 3]]) -> Self {
        let column = |part: usize| [0, 1, 2, 3].map(|index| dimensions.get(index).map_or(0, |sizes| sizes[part]));
        Self { dimensions: dimensions.len(), offset: column(0), global: column(1), local: column(2) }
    }
}

/// The header's `STDCL_ARGUMENT_*`. The first three are gcc's classes of types.
pub mod kind {
    pub const INTEGER: std::ffi::c_int = 1;
    pub const POINTER: std::ffi::c_int = 5;
    pub const REAL: std::ffi::c_int = 8;
    pub const END: std::ffi::c_int = -1;
    pub const BYTES: std::ffi::c_int = -2;
}

/// The header's `struct stdcl_argument`. `value` leads to `size` bytes, or is null for local memory of that size.
#[repr(C)]
pub struct Argument {
    pub value: *const c_void,
    pub size: usize,
    pub kind: c_int,
}

/// `clSetKernelArg` is not safe in threads, and a launch must take the arguments that were set with it.
static ARGUMENTS: Mutex<()> = Mutex::new(());

impl Argument {
    unsafe fn pointer(&self) -> Option<*const c_void> {
        (self.kind == kind::POINTER).then(|| unsafe { *self.value.cast() })
    }

    /// The number as the kernel's type, where it fits. Programs pass a `size_t` for a `uint`, and 0.5 for a `float`.
    unsafe fn converted(&self, type_name: &str) -> Option<Vec<u8>> {
        let bytes = || unsafe { std::slice::from_raw_parts(self.value.cast::<u8>(), self.size) };
        let size = match (self.kind, type_name.trim_start_matches("unsigned ").trim_start_matches('u')) {
            (kind::REAL, "float") => {
                return Some((f64::from_le_bytes(bytes().try_into().ok()?) as f32).to_le_bytes().into());
            }
            (kind::REAL, "double") => {
                return Some(f64::from(f32::from_le_bytes(bytes().try_into().ok()?)).to_le_bytes().into());
            }
            (kind::INTEGER, "char") => 1,
            (kind::INTEGER, "short") => 2,
            (kind::INTEGER, "int") => 4,
            (kind::INTEGER, "long") => 8,
            _ => return None,
        };
        // The value's signedness is not known, so one with its top bit set is not widened.
        let (kept, cut) = bytes().split_at(size.min(self.size));
        let is_negative = kept.last().is_some_and(|&top| top >= 0x80);
        let fits = match size > self.size {
            true => !is_negative,
            false => cut.iter().all(|&byte| byte == 0) || (is_negative && cut.iter().all(|&byte| byte == 0xFF)),
        };
        fits.then(|| kept.iter().copied().chain(std::iter::repeat(0)).take(size).collect())
    }

    unsafe fn set_unlocked(&self, context: &Context, Handle(kernel): Handle, index: cl_uint) -> Result<()> {
        let set = |size, value: *const c_void| unsafe { cl!(clSetKernelArg(kernel, index, size, value)) };
        let set_object = |object: *mut c_void| set(size_of_val(&object), (&raw const object).cast());
        let outcome = match unsafe { self.pointer() } {
            Some(pointer) if pointer.is_null() => set_object(null_mut()),
            Some(pointer) => memory::with(pointer, |memory| set_object(memory.object(context)?.raw())),
            None => set(self.size, self.value).or_else(|error| {
                let is_size = error.code() == CL_INVALID_ARG_SIZE;
                let name =
                    is_size.then(|| unsafe { query!(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME)) });
                let bytes = name.and_then(|name| unsafe { self.converted(&name.ok()?.text()) }).ok_or(error)?;
                set(bytes.len(), bytes.as_ptr().cast())
            }),
        };
        outcome.map_err(|cause| Error::Argument { index, cause: Box::new(cause) })
    }

    /// # Safety
    /// The argument must be as its type says.
    pub unsafe fn set(&self, context: &Context, kernel: Handle, index: cl_uint) -> Result<()> {
        let _guard = lock(&ARGUMENTS);
        unsafe { self.set_unlocked(context, kernel, index) }
    }
}

/// Sets the first arguments, and enqueues the kernel.
///
/// # Safety
/// As for [`Argument::set`].
pub unsafe fn fork(context: &Context, device: u32, kernel: Handle, range: &Range, list: &[Argument]) -> Result<Owned> {
    let queue = context.queue(device)?.raw();
    let local = range.local.get(..range.dimensions).filter(|local| (1..=3).contains(&local.len()));
    let local = local.ok_or(Error::Dimensions(range.dimensions))?;
    let local = if local.iter().all(|&size| size == 0) { null() } else { local.as_ptr() };
    let (dimensions, offset, global) = (range.dimensions as cl_uint, range.offset.as_ptr(), range.global.as_ptr());
    let guard = lock(&ARGUMENTS);
    (0..).zip(list).try_for_each(|(index, argument)| unsafe { argument.set_unlocked(context, kernel, index) })?;
    let event = unsafe { enqueue!(clEnqueueNDRangeKernel(queue, kernel.0, dimensions, offset, global, local)) };
    drop(guard);
    event.map_err(|error| context.check_built_for(kernel, context.devices[device as usize]).err().unwrap_or(error))
}

/// Runs one of CLETE's kernels on `count` elements: its operands go to the device, and its first argument comes back.
///
/// # Safety
/// As for [`Argument::set`].
pub unsafe fn evaluate(context: &'static Context, source: &[u8], count: usize, list: &[Argument]) -> Result<()> {
    let (handle, is_new) = context.open_generated(source)?;
    if is_new && std::env::var_os("COPRTHR_LOG_AUTOKERN").is_some() {
        let path = format!("coprthr.autokern.log.{}", std::process::id());
        let log = std::fs::File::options().create(true).append(true).open(&path);
        log.and_then(|mut log| log.write_all(source)).unwrap_or_else(|error| warn(&path, error));
    }
    let (kernel, queue) = (context.symbol(handle, "clete")?, context.queue(0)?);
    let pointers: Vec<_> = list.iter().filter_map(|argument| unsafe { argument.pointer() }).collect();
    let (&result, operands) = pointers.split_first().ok_or(Error::Null("the result"))?;
    let mut events = Vec::new();
    memory::with(result, |memory| memory.move_to(context, false))?;
    for &operand in operands {
        events.push(memory::with(operand, |memory| {
            memory.move_to(context, false)?;
            memory.sync(context, queue, Direction::ToDevice)
        })?);
    }
    events.push(unsafe { fork(context, 0, kernel, &Range::new(&[[0, count, 0]]), list) }?);
    // The result is read only once the kernel is known to have run, since it may be an operand too.
    wait(&events.iter().map(Owned::handle).collect::<Vec<_>>())?;
    wait(&[memory::with(result, |memory| memory.sync(context, queue, Direction::ToHost))?.handle()])
}
