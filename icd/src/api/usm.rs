//! `cl_intel_unified_shared_memory`. All three kinds of allocation are host memory.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use epicl_runtime::memory::SharedKind;
use epicl_runtime::{Command, Context, DeviceObject, Result, ensure};
use opencl_sys::{
    CL_COMMAND_MEMADVISE_INTEL, CL_COMMAND_MEMCPY_INTEL, CL_COMMAND_MEMFILL_INTEL, CL_COMMAND_MIGRATEMEM_INTEL,
    CL_INVALID_OPERATION, CL_INVALID_PROPERTY, CL_INVALID_VALUE, CL_MEM_ALLOC_BASE_PTR_INTEL,
    CL_MEM_ALLOC_DEVICE_INTEL, CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL,
    CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL, CL_MEM_ALLOC_SIZE_INTEL, CL_MEM_ALLOC_TYPE_INTEL,
    CL_MEM_ALLOC_WRITE_COMBINED_INTEL, CL_MEM_TYPE_DEVICE_INTEL, CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_SHARED_INTEL,
    CL_MEM_TYPE_UNKNOWN_INTEL, cl_bitfield, cl_bool, cl_int, cl_mem_info_intel, cl_mem_migration_flags,
    cl_mem_properties_intel, cl_uint,
};

use super::svm;
use crate::answer::{one, unknown};
use crate::arguments::Properties;
use crate::enqueue::Enqueue;
use crate::handle::{Handle, Object};

const FEATURE: &str = "unified shared memory";

/// # Safety
/// As for [`Properties::read`].
unsafe fn allocate(
    context: &Context,
    kind: SharedKind,
    device: Option<Arc<DeviceObject>>,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
) -> Result<*mut c_void> {
    if let Some(device) = &device {
        context.index_of(device)?;
        ensure!(device.shares_host_memory(), CL_INVALID_OPERATION, "{} has no {FEATURE}", device.properties.name);
    }
    let properties = unsafe { Properties::read(properties, &[CL_MEM_ALLOC_FLAGS_INTEL], CL_INVALID_PROPERTY) }?;
    let flags = properties.get(CL_MEM_ALLOC_FLAGS_INTEL).unwrap_or(0);
    let is_valid = match flags & !CL_MEM_ALLOC_WRITE_COMBINED_INTEL {
        0 => true,
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL => {
            kind == SharedKind::UsmShared
        }
        _ => false,
    };
    ensure!(is_valid, CL_INVALID_PROPERTY, "{flags:#x} are not valid flags for this kind of allocation");
    Ok(context.allocate_shared(size, alignment as usize, kind, device, flags)? as *mut c_void)
}

returning_pointer!(
    fn clHostMemAllocINTEL(
        context: Handle<Context>,
        properties: *const cl_mem_properties_intel,
        size: usize,
        alignment: cl_uint,
    ) {
        unsafe { allocate(context.get()?, SharedKind::UsmHost, None, properties, size, alignment) }
    }

    fn clDeviceMemAllocINTEL(
        context: Handle<Context>,
        device: Handle<DeviceObject>,
        properties: *const cl_mem_properties_intel,
        size: usize,
        alignment: cl_uint,
    ) {
        unsafe { allocate(context.get()?, SharedKind::UsmDevice, Some(device.share()?), properties, size, alignment) }
    }

    fn clSharedMemAllocINTEL(
        context: Handle<Context>,
        device: Handle<DeviceObject>,
        properties: *const cl_mem_properties_intel,
        size: usize,
        alignment: cl_uint,
    ) {
        let (context, device) = (context.get()?, if device.is_null() { None } else { Some(device.share()?) });
        unsafe { allocate(context, SharedKind::UsmShared, device, properties, size, alignment) }
    }
);

returning_code!(
    fn clMemFreeINTEL(context: Handle<Context>, pointer: *mut c_void) {
        svm::free(&context, pointer)
    }

    /// Any kernel may reach any allocation, so this waits for all of the context's commands.
    fn clMemBlockingFreeINTEL(context: Handle<Context>, pointer: *mut c_void) {
        if context.get()?.shared.find(pointer as usize).is_some() {
            context.get()?.wait_for_queues();
        }
        svm::free(&context, pointer)
    }
);

answering!(
    fn clGetMemAllocInfoINTEL(context: Handle<Context>, pointer: *const c_void, name: cl_mem_info_intel) {
        let found = context.get()?.shared.find(pointer as usize).filter(|found| found.kind != SharedKind::Svm);
        const FLAGS: cl_mem_info_intel = CL_MEM_ALLOC_FLAGS_INTEL as cl_mem_info_intel;
        Ok(match name {
            CL_MEM_ALLOC_TYPE_INTEL => one::<cl_uint>(match found.map(|found| found.kind) {
                Some(SharedKind::UsmHost) => CL_MEM_TYPE_HOST_INTEL,
                Some(SharedKind::UsmDevice) => CL_MEM_TYPE_DEVICE_INTEL,
                Some(SharedKind::UsmShared) => CL_MEM_TYPE_SHARED_INTEL,
                _ => CL_MEM_TYPE_UNKNOWN_INTEL,
            }),
            CL_MEM_ALLOC_BASE_PTR_INTEL => one::<usize>(found.map_or(0, |found| found.bytes.start)),
            CL_MEM_ALLOC_SIZE_INTEL => one::<usize>(found.map_or(0, |found| found.bytes.len())),
            CL_MEM_ALLOC_DEVICE_INTEL => {
                one(found.and_then(|found| found.device).map_or(null_mut(), |device| device.handle()))
            }
            FLAGS => one::<cl_bitfield>(found.map_or(0, |found| found.flags)),
            _ => return Err(unknown(name)),
        })
    }
);

enqueueing!(
    fn clEnqueueMemcpyINTEL(call: Enqueue, blocking: cl_bool, to: *mut c_void, from: *const c_void, size: usize) {
        call.submit_and_wait(CL_COMMAND_MEMCPY_INTEL, unsafe { svm::copy(&call.queue, to, from, size) }?, blocking)
    }

    fn clEnqueueMemFillINTEL(call: Enqueue, to: *mut c_void, pattern: *const u8, pattern_size: usize, size: usize) {
        call.submit(CL_COMMAND_MEMFILL_INTEL, unsafe { svm::fill(&call.queue, to, pattern, pattern_size, size) }?)
    }

    fn clEnqueueMemsetINTEL(call: Enqueue, to: *mut c_void, value: cl_int, size: usize) {
        call.submit(CL_COMMAND_MEMFILL_INTEL, unsafe { svm::fill(&call.queue, to, &(value as u8), 1, size) }?)
    }

    fn clEnqueueMigrateMemINTEL(call: Enqueue, pointer: *const c_void, size: usize, flags: cl_mem_migration_flags) {
        call.queue.needs_host_device(FEATURE)?;
        Command::check_migration_flags(flags)?;
        call.submit(CL_COMMAND_MIGRATEMEM_INTEL, Command::marker())
    }

    fn clEnqueueMemAdviseINTEL(call: Enqueue, pointer: *const c_void, size: usize, advice: cl_uint) {
        call.queue.needs_host_device(FEATURE)?;
        ensure!(advice == 0, CL_INVALID_VALUE, "the advice {advice} is not supported");
        call.submit(CL_COMMAND_MEMADVISE_INTEL, Command::marker())
    }
);
