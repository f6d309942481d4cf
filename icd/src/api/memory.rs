//! What buffers and images have in common.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use epicl_runtime::memory::{Access, Layout, Region, SharedKind};
use epicl_runtime::{Command, Memory, Result, error};
use opencl_sys::{
    CL_COMMAND_MIGRATE_MEM_OBJECTS, CL_COMMAND_UNMAP_MEM_OBJECT, CL_INVALID_OPERATION, CL_INVALID_PROPERTY,
    CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_CONTEXT, CL_MEM_DEVICE_ADDRESS_EXT, CL_MEM_FLAGS, CL_MEM_HOST_PTR,
    CL_MEM_MAP_COUNT, CL_MEM_OBJECT_BUFFER, CL_MEM_OFFSET, CL_MEM_PROPERTIES, CL_MEM_REFERENCE_COUNT, CL_MEM_SIZE,
    CL_MEM_TYPE, CL_MEM_USE_HOST_PTR, CL_MEM_USES_SVM_POINTER, cl_bool, cl_command_type, cl_map_flags, cl_mem,
    cl_mem_flags, cl_mem_info, cl_mem_migration_flags, cl_mem_properties, cl_uint,
};

use crate::answer::{flag, many, one, unknown};
use crate::arguments::{Properties, UserData, nonempty, required};
use crate::enqueue::Enqueue;
use crate::handle::{Handle, Object};

/// No property of an image is supported, but the list may be there and empty.
///
/// # Safety
/// As for [`Properties::read`].
pub unsafe fn read_properties(properties: *const cl_mem_properties) -> Result<Vec<cl_mem_properties>> {
    Ok(unsafe { Properties::read(properties, &[], CL_INVALID_PROPERTY) }?.0)
}

pub fn map(
    call: &Enqueue,
    command_type: cl_command_type,
    blocking: cl_bool,
    object: Arc<Memory>,
    flags: cl_map_flags,
    (layout, region): (Layout, Region),
) -> Result<*mut c_void> {
    let (access, bytes) = (Access::of_map(flags)?, layout.bytes.clone());
    let address = object.map(layout, region, access)?;
    // The bytes between the rows of a region keep their values.
    let access = if access == Access::Overwrite && object.image.is_some() { Access::Write } else { access };
    let command = Command::host_access(object.clone(), bytes, access);
    call.submit_and_wait(command_type, command, blocking).inspect_err(|_| drop(object.unmap(address)))?;
    Ok(address as *mut c_void)
}

returning_code!(
    fn clRetainMemObject(object: Handle<Memory>) {
        object.retain()
    }

    fn clReleaseMemObject(object: Handle<Memory>) {
        object.release()
    }

    fn clSetMemObjectDestructorCallback(
        object: Handle<Memory>,
        notify: Option<unsafe extern "C" fn(cl_mem, UserData)>,
        user_data: UserData,
    ) {
        let object = object.get()?;
        let (notify, handle) = (required(notify, "pfn_notify")?, object.handle() as usize);
        object.destructors.push(move || unsafe { notify(handle as cl_mem, user_data) });
        Ok(())
    }
);

enqueueing!(
    fn clEnqueueUnmapMemObject(call: Enqueue, object: Handle<Memory>, pointer: *mut c_void) {
        let object = object.on(&call.queue)?;
        let changed = object.unmap(pointer as usize)?;
        let access = if object.image.is_some() { Access::Write } else { Access::Overwrite };
        call.submit(CL_COMMAND_UNMAP_MEM_OBJECT, Command::host_access(object, changed, access))
    }

    fn clEnqueueMigrateMemObjects(
        call: Enqueue,
        count: cl_uint,
        objects: *const Handle<Memory>,
        flags: cl_mem_migration_flags,
    ) {
        let objects = unsafe { nonempty(&objects, count as usize, "mem_objects") }?;
        let objects = objects.iter().map(|object| object.on(&call.queue)).collect::<Result<_>>()?;
        call.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::migrate(&call.queue, objects, flags)?)
    }
);

answering!(
    fn clGetMemObjectInfo(object: Handle<Memory>, name: cl_mem_info) {
        let object = object.share()?;
        let host_pointer = object.flags.has(CL_MEM_USE_HOST_PTR).then(|| object.address());
        Ok(match name {
            CL_MEM_TYPE => one::<cl_uint>(object.image.map_or(CL_MEM_OBJECT_BUFFER, |image| image.object_type)),
            CL_MEM_FLAGS => one::<cl_mem_flags>(object.flags.bits()),
            CL_MEM_SIZE => one::<usize>(object.size),
            CL_MEM_HOST_PTR => one::<usize>(host_pointer.unwrap_or(0)),
            CL_MEM_MAP_COUNT => one(object.map_count() as cl_uint),
            CL_MEM_REFERENCE_COUNT => one::<cl_uint>(object.references()),
            CL_MEM_CONTEXT => one(object.context.handle()),
            CL_MEM_ASSOCIATED_MEMOBJECT => one(object.parent().map_or(null_mut(), |parent| parent.handle())),
            CL_MEM_OFFSET => one::<usize>(object.parent().map_or(0, |parent| object.address() - parent.address())),
            CL_MEM_USES_SVM_POINTER => {
                let shared = host_pointer.and_then(|address| object.context.shared.find(address));
                flag(shared.is_some_and(|shared| shared.kind == SharedKind::Svm))
            }
            CL_MEM_PROPERTIES => many(&object.properties),
            CL_MEM_DEVICE_ADDRESS_EXT => many::<u64>(&object.device_addresses().ok_or_else(|| {
                error!(CL_INVALID_OPERATION, "the buffer was made without CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT")
            })?),
            _ => return Err(unknown(name)),
        })
    }
);
