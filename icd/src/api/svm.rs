//! Shared virtual memory. It is the host's own, so mapping and migrating only take their place in the queue.

use std::ffi::c_void;

use epicl_runtime::memory::{Access, Flags, Layout, Place, Region, SharedKind};
use epicl_runtime::{Command, Context, Queue, Result, ensure};
use opencl_sys::{
    CL_COMMAND_SVM_FREE, CL_COMMAND_SVM_MAP, CL_COMMAND_SVM_MEMCPY, CL_COMMAND_SVM_MEMFILL, CL_COMMAND_SVM_MIGRATE_MEM,
    CL_COMMAND_SVM_UNMAP, CL_INVALID_VALUE, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_SVM_ATOMICS,
    CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_MEM_WRITE_ONLY, cl_bool, cl_command_queue, cl_map_flags, cl_mem_flags,
    cl_mem_migration_flags, cl_svm_mem_flags, cl_uint,
};

use super::buffer::pattern_for;
use crate::arguments::{UserData, host, list, nonempty};
use crate::enqueue::Enqueue;
use crate::handle::{Handle, Object};

const FEATURE: &str = "shared virtual memory";

pub unsafe extern "C" fn clSVMAlloc(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> *mut c_void {
    let allocate = || {
        const ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
        const WITH_ATOMICS: cl_svm_mem_flags = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
        Flags::new(flags & ACCESS)?;
        let is_valid = matches!(flags & !ACCESS, 0 | CL_MEM_SVM_FINE_GRAIN_BUFFER | WITH_ATOMICS);
        ensure!(is_valid, CL_INVALID_VALUE, "{flags:#x} are not valid flags of shared virtual memory");
        context.get()?.allocate_shared(size, alignment as usize, SharedKind::Svm, None, flags)
    };
    traced!(clSVMAlloc(context, flags, size, alignment) allocate()).unwrap_or(0) as *mut c_void
}

pub unsafe extern "C" fn clSVMFree(context: Handle<Context>, pointer: *mut c_void) {
    // There is no code to return: the log and the context's callback tell of a failure.
    let _ = traced!(clSVMFree(context, pointer) free(&context, pointer));
}

pub fn free(context: &Handle<Context>, pointer: *mut c_void) -> Result<()> {
    let context = context.get()?;
    if pointer.is_null() { Ok(()) } else { context.shared.free(pointer as usize) }
}

/// # Safety
/// Both pointers must have `size` bytes until the command ends.
pub unsafe fn copy(queue: &Queue, to: *mut c_void, from: *const c_void, size: usize) -> Result<Command> {
    queue.needs_host_device(FEATURE)?;
    let (to, from) = unsafe { (host(to, "dst_ptr")?, host(from, "src_ptr")?) };
    let layout = Layout::linear(0, size);
    Command::copy(Place::host(from, layout.clone()), Place::host(to, layout), Region::bytes(size))
}

/// # Safety
/// The pointer must have `size` bytes until the command ends, and the pattern `pattern_size`.
pub unsafe fn fill(
    queue: &Queue,
    to: *mut c_void,
    pattern: *const u8,
    pattern_size: usize,
    size: usize,
) -> Result<Command> {
    queue.needs_host_device(FEATURE)?;
    let pattern = unsafe { pattern_for(&pattern, pattern_size, to as usize, size) }?;
    Command::fill(
        Place::host(unsafe { host(to, "the destination") }?, Layout::linear(0, size)),
        Region::bytes(size),
        pattern,
    )
}

enqueueing!(
    fn clEnqueueSVMFree(
        call: Enqueue,
        count: cl_uint,
        pointers: *const usize,
        function: Option<unsafe extern "C" fn(cl_command_queue, cl_uint, *mut usize, UserData)>,
        user_data: UserData,
    ) {
        call.queue.needs_host_device(FEATURE)?;
        let mut pointers = unsafe { list(&pointers, count as usize, "svm_pointers") }?.to_vec();
        let queue = std::sync::Arc::clone(&call.queue);
        let free = move || {
            match function {
                Some(function) => unsafe { function(queue.handle(), count, pointers.as_mut_ptr(), user_data) },
                // Null and system pointers are not ours to free.
                None => pointers.into_iter().for_each(|pointer| drop(queue.context.shared.free(pointer))),
            }
            Ok(())
        };
        call.submit(CL_COMMAND_SVM_FREE, Command::call(Vec::new(), free))
    }

    fn clEnqueueSVMMemcpy(call: Enqueue, blocking: cl_bool, to: *mut c_void, from: *const c_void, size: usize) {
        call.submit_and_wait(CL_COMMAND_SVM_MEMCPY, unsafe { copy(&call.queue, to, from, size) }?, blocking)
    }

    fn clEnqueueSVMMemFill(call: Enqueue, to: *mut c_void, pattern: *const u8, pattern_size: usize, size: usize) {
        call.submit(CL_COMMAND_SVM_MEMFILL, unsafe { fill(&call.queue, to, pattern, pattern_size, size) }?)
    }

    fn clEnqueueSVMMap(call: Enqueue, blocking: cl_bool, flags: cl_map_flags, pointer: *mut c_void, size: usize) {
        call.queue.needs_host_device(FEATURE)?;
        ensure!(!pointer.is_null() && size > 0, CL_INVALID_VALUE, "svm_ptr is null or size is 0");
        Access::of_map(flags)?;
        call.submit_and_wait(CL_COMMAND_SVM_MAP, Command::marker(), blocking)
    }

    fn clEnqueueSVMUnmap(call: Enqueue, pointer: *mut c_void) {
        call.queue.needs_host_device(FEATURE)?;
        ensure!(!pointer.is_null(), CL_INVALID_VALUE, "svm_ptr is null");
        call.submit(CL_COMMAND_SVM_UNMAP, Command::marker())
    }

    fn clEnqueueSVMMigrateMem(
        call: Enqueue,
        count: cl_uint,
        pointers: *const usize,
        sizes: *const usize,
        flags: cl_mem_migration_flags,
    ) {
        call.queue.needs_host_device(FEATURE)?;
        Command::check_migration_flags(flags)?;
        for (index, &pointer) in unsafe { nonempty(&pointers, count as usize, "svm_pointers") }?.iter().enumerate() {
            let size = if sizes.is_null() { 0 } else { unsafe { *sizes.add(index) } };
            let room = call.queue.context.shared.find(pointer).map_or(0, |shared| shared.bytes.end - pointer);
            ensure!(pointer != 0 && size <= room, CL_INVALID_VALUE, "range {index} is not inside one allocation");
        }
        call.submit(CL_COMMAND_SVM_MIGRATE_MEM, Command::marker())
    }
);
