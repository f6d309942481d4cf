//! Command buffers: `cl_khr_command_buffer` and `cl_khr_command_buffer_mutable_dispatch`.

pub mod dispatch;
pub mod record;

use epicl_runtime::{CommandBuffer, Event, Queue, ensure};
use opencl_sys::{
    CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR, CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR,
    CL_COMMAND_BUFFER_CONTEXT_KHR, CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_KHR,
    CL_COMMAND_BUFFER_NUM_QUEUES_KHR, CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR, CL_COMMAND_BUFFER_QUEUES_KHR,
    CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR, CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR, CL_COMMAND_BUFFER_STATE_KHR,
    CL_COMMAND_COMMAND_BUFFER_KHR, CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR,
    CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR, CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR,
    CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR, CL_INVALID_VALUE, cl_bitfield, cl_command_buffer_info_khr,
    cl_device_info, cl_event, cl_properties, cl_uint,
};

use crate::answer::{Answer, many, one, unknown};
use crate::arguments::{Out, Properties, list, nonempty};
use crate::enqueue::Enqueue;
use crate::handle::{Handle, Object};

/// `opencl-sys` has 0x1287, and the specification's registry this.
const CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR: cl_properties = 0x12B7;

/// The extensions' part of `clGetDeviceInfo`.
pub fn device_info(_: &epicl_runtime::DeviceObject, name: cl_device_info) -> Option<Answer> {
    Some(one::<cl_bitfield>(match name {
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
            CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR
        }
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => Queue::SUPPORTED,
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => 0,
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => dispatch::ALL_FIELDS,
        _ => return None,
    }))
}

fn only(queues: &[Handle<Queue>]) -> epicl_runtime::Result<&Handle<Queue>> {
    ensure!(queues.len() == 1, CL_INVALID_VALUE, "a command buffer has one queue, not {}", queues.len());
    Ok(&queues[0])
}

returning_pointer!(
    fn clCreateCommandBufferKHR(count: cl_uint, queues: *const Handle<Queue>, properties: *const cl_properties) {
        let queue = only(unsafe { nonempty(&queues, count as usize, "queues") }?)?.share()?;
        let known = [CL_COMMAND_BUFFER_FLAGS_KHR, CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR];
        let properties = unsafe { Properties::read(properties, &known, CL_INVALID_VALUE) }?;
        let flags = properties.get(CL_COMMAND_BUFFER_FLAGS_KHR).unwrap_or(0);
        let unknown = flags & !(CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR);
        ensure!(unknown == 0, CL_INVALID_VALUE, "{unknown:#x} are not flags of a command buffer");
        dispatch::bounds_work_groups(properties.get(CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR))?;
        Ok(CommandBuffer::new(queue, properties.0, flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0).publish())
    }
);

returning_code!(
    fn clRetainCommandBufferKHR(buffer: Handle<CommandBuffer>) {
        buffer.retain()
    }

    fn clReleaseCommandBufferKHR(buffer: Handle<CommandBuffer>) {
        buffer.release()
    }

    fn clFinalizeCommandBufferKHR(buffer: Handle<CommandBuffer>) {
        buffer.get()?.finalize()
    }

    fn clEnqueueCommandBufferKHR(
        count: cl_uint,
        queues: *const Handle<Queue>,
        buffer: Handle<CommandBuffer>,
        wait_count: cl_uint,
        wait_list: *const Handle<Event>,
        event: Out<cl_event>,
    ) {
        let buffer = buffer.get()?;
        let own = unsafe { Handle::new(buffer.queue.handle()) };
        let queue = match unsafe { list(&queues, count as usize, "queues") }? {
            [] => &own,
            queues => only(queues)?,
        };
        let call = unsafe { Enqueue::new(queue, wait_count, &wait_list, &event) }?;
        call.submit(CL_COMMAND_COMMAND_BUFFER_KHR, buffer.replay(&call.queue)?)
    }
);

answering!(
    fn clGetCommandBufferInfoKHR(buffer: Handle<CommandBuffer>, name: cl_command_buffer_info_khr) {
        let buffer = buffer.get()?;
        Ok(match name {
            CL_COMMAND_BUFFER_NUM_QUEUES_KHR => one::<cl_uint>(1),
            CL_COMMAND_BUFFER_QUEUES_KHR => one(buffer.queue.handle()),
            CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => one::<cl_uint>(buffer.references()),
            CL_COMMAND_BUFFER_STATE_KHR => one::<cl_uint>(buffer.state()),
            CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => many(&buffer.properties),
            CL_COMMAND_BUFFER_CONTEXT_KHR => one(buffer.queue.context.handle()),
            _ => return Err(unknown(name)),
        })
    }
);
