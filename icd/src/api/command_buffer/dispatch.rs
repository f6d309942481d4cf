//! Recording launches, and changing them afterwards.

use std::ffi::c_void;
use std::ptr::null_mut;

use epicl_runtime::{CommandBuffer, Configuration, Dispatch, Kernel, Queue, Result, Update, ensure};
use opencl_sys::{
    CL_COMMAND_NDRANGE_KERNEL, CL_INVALID_OPERATION, CL_INVALID_VALUE, CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR,
    CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR, CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR, CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR,
    CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR,
    CL_MUTABLE_DISPATCH_ASSERTS_KHR, CL_MUTABLE_DISPATCH_DIMENSIONS_KHR, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR,
    CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR,
    CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR, CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR,
    CL_MUTABLE_DISPATCH_KERNEL_KHR, CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR,
    CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR,
    cl_command_buffer_update_type_khr, cl_command_type, cl_mutable_command_info_khr, cl_mutable_command_khr,
    cl_mutable_dispatch_asserts_khr, cl_mutable_dispatch_config_khr, cl_mutable_dispatch_fields_khr, cl_properties,
    cl_sync_point_khr, cl_uint,
};

use super::{CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR, record};
use crate::answer::{many, one, unknown};
use crate::api::{kernel, launch};
use crate::arguments::{Out, Properties, list, required};
use crate::handle::{Handle, Object};

pub const ALL_FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

/// Whether the application promises that no update adds work-groups. Nothing here relies on it.
pub fn bounds_work_groups(asserts: Option<cl_mutable_dispatch_asserts_khr>) -> Result<bool> {
    let unknown = asserts.unwrap_or(0) & !CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;
    ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} are not assertions about a dispatch");
    Ok(asserts.is_some_and(|asserts| asserts != 0))
}

/// # Safety
/// Each pointer in `config` must be null or lead to what the specification says.
unsafe fn apply(update: &mut Update, config: &cl_mutable_dispatch_config_khr) -> Result<()> {
    let dispatch = unsafe { Handle::<Dispatch>::new(config.command) }.share()?;
    let arguments = unsafe { list(&config.arg_list, config.num_args as usize, "arg_list") }?;
    let pointers = unsafe { list(&config.arg_svm_list, config.num_svm_args as usize, "arg_svm_list") }?;
    let infos = unsafe { list(&config.exec_info_list, config.num_exec_infos as usize, "exec_info_list") }?;
    let (offset, global, local) = (config.global_work_offset, config.global_work_size, config.local_work_size);
    let fields = [
        (!offset.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR),
        (!global.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR),
        (!local.is_null(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR),
        (!arguments.is_empty() || !pointers.is_empty(), CL_MUTABLE_DISPATCH_ARGUMENTS_KHR),
        (!infos.is_empty(), CL_MUTABLE_DISPATCH_EXEC_INFO_KHR),
    ];
    let fields = fields.iter().filter(|(is_changed, _)| *is_changed).map(|(_, field)| field).sum();
    let Configuration { kernel: copy, shape } = update.edit(dispatch, fields)?;
    let dimensions = shape.dimensions;
    let keeps_dimensions = config.work_dim == 0 || config.work_dim == dimensions;
    ensure!(keeps_dimensions, CL_INVALID_OPERATION, "the launch was recorded with {dimensions} dimensions");
    let given = unsafe { launch::shape(dimensions, offset, global, local) }?;
    shape.offset = if offset.is_null() { shape.offset } else { given.offset };
    shape.global_size = if global.is_null() { shape.global_size } else { given.global_size };
    shape.local_size = given.local_size.or(shape.local_size);
    for argument in arguments {
        unsafe { kernel::set_argument(copy, argument.arg_index, argument.arg_size, argument.arg_value.cast()) }?;
    }
    for pointer in pointers {
        kernel::set_svm_pointer(copy, pointer.arg_index, pointer.arg_value)?;
    }
    infos.iter().try_for_each(|info| unsafe {
        kernel::set_exec_info(copy, info.param_name, info.param_value_size, info.param_value)
    })
}

returning_code!(
    fn clCommandNDRangeKernelKHR(
        buffer: Handle<CommandBuffer>,
        queue: Handle<Queue>,
        properties: *const cl_properties,
        kernel: Handle<Kernel>,
        dimensions: cl_uint,
        offset: *const usize,
        global_size: *const usize,
        local_size: *const usize,
        wait_count: cl_uint,
        wait_list: *const cl_sync_point_khr,
        sync_point: Out<cl_sync_point_khr>,
        mutable_handle: Out<cl_mutable_command_khr>,
    ) {
        let buffer = buffer.share()?;
        unsafe { record::check(&buffer, &queue, wait_count, wait_list) }?;
        let known = [CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_ASSERTS_KHR];
        let properties = unsafe { Properties::read(properties, &known, CL_INVALID_VALUE) }?;
        let fields = properties.get(CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR).unwrap_or(ALL_FIELDS);
        ensure!(fields & !ALL_FIELDS == 0, CL_INVALID_VALUE, "{fields:#x} are not fields of a dispatch");
        let of_buffer = Properties(buffer.properties.clone()).get(CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR);
        let is_bounded =
            bounds_work_groups(properties.get(CL_MUTABLE_DISPATCH_ASSERTS_KHR))? || bounds_work_groups(of_buffer)?;
        ensure!(
            !is_bounded || !local_size.is_null(),
            CL_INVALID_VALUE,
            "a bound on the work-groups needs a local size"
        );
        let (kernel, shape) = (kernel.share()?, unsafe { launch::shape(dimensions, offset, global_size, local_size) }?);
        let (point, dispatch) = buffer.record_dispatch(kernel, shape, properties.0, fields)?;
        sync_point.put(point);
        mutable_handle.put(dispatch.lend());
        Ok(())
    }

    fn clUpdateMutableCommandsKHR(
        buffer: Handle<CommandBuffer>,
        count: cl_uint,
        types: *const cl_command_buffer_update_type_khr,
        configs: *const *const c_void,
    ) {
        let mut update = buffer.get()?.update()?;
        let types = unsafe { list(&types, count as usize, "config_types") }?;
        for (&kind, &config) in types.iter().zip(unsafe { list(&configs, count as usize, "configs") }?) {
            ensure!(
                kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR,
                CL_INVALID_VALUE,
                "{kind} is not a type of update"
            );
            unsafe {
                apply(&mut update, required(config.cast::<cl_mutable_dispatch_config_khr>().as_ref(), "a config")?)
            }?;
        }
        update.commit()
    }
);

answering!(
    fn clGetMutableCommandInfoKHR(command: Handle<Dispatch>, name: cl_mutable_command_info_khr) {
        let command = command.get()?;
        let (buffer, shape) = (command.buffer.upgrade(), command.shape());
        let sizes = |sizes: [u64; 3]| many(&sizes.map(|size| size as usize)[..shape.dimensions as usize]);
        Ok(match name {
            CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => one(buffer.map_or(null_mut(), |buffer| buffer.queue.handle())),
            CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => one(buffer.map_or(null_mut(), |buffer| buffer.handle())),
            CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => one::<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL),
            CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => many(&command.properties),
            CL_MUTABLE_DISPATCH_KERNEL_KHR => one(command.kernel.handle()),
            CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => one::<cl_uint>(shape.dimensions),
            CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => sizes(shape.offset),
            CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => sizes(shape.global_size),
            CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => sizes(shape.local_size.unwrap_or([0; 3])),
            _ => return Err(unknown(name)),
        })
    }
);
