//! Command queues, markers and barriers.

use std::ptr::{null, null_mut};

use epicl_runtime::{Command, Context, DeviceObject, Error, Event, Order, Queue, ensure, fail};
use opencl_sys::{
    CL_COMMAND_BARRIER, CL_COMMAND_MARKER, CL_FALSE, CL_INVALID_COMMAND_QUEUE, CL_INVALID_EVENT,
    CL_INVALID_EVENT_WAIT_LIST, CL_INVALID_QUEUE_PROPERTIES, CL_INVALID_VALUE, CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE,
    CL_QUEUE_DEVICE_DEFAULT, CL_QUEUE_ON_DEVICE, CL_QUEUE_ON_DEVICE_DEFAULT, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
    CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_PROPERTIES, CL_QUEUE_PROPERTIES_ARRAY, CL_QUEUE_REFERENCE_COUNT, CL_QUEUE_SIZE,
    cl_bitfield, cl_bool, cl_command_queue, cl_command_queue_info, cl_command_queue_properties, cl_command_type,
    cl_event, cl_queue_properties, cl_uint,
};

use crate::answer::{many, one, unknown};
use crate::arguments::{Out, Properties, nonempty};
use crate::enqueue::Enqueue;
use crate::handle::{Handle, Object};

returning_pointer!(
    fn clCreateCommandQueue(
        context: Handle<Context>,
        device: Handle<DeviceObject>,
        flags: cl_command_queue_properties,
    ) {
        Ok(Queue::new(context.share()?, device.get()?, flags, Vec::new())?.publish())
    }

    fn clCreateCommandQueueWithProperties(
        context: Handle<Context>,
        device: Handle<DeviceObject>,
        properties: *const cl_queue_properties,
    ) {
        const ON_DEVICE: cl_bitfield = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let (context, device) = (context.share()?, device.get()?);
        let known = [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_SIZE.into()];
        let properties = unsafe { Properties::read(properties, &known, CL_INVALID_VALUE) }?;
        let flags = properties.get(CL_QUEUE_PROPERTIES.into()).unwrap_or(0);
        let is_device_queue = flags & !(CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_PROFILING_ENABLE) == ON_DEVICE;
        ensure!(!is_device_queue, CL_INVALID_QUEUE_PROPERTIES, "the device has no on-device queues");
        ensure!(
            properties.get(CL_QUEUE_SIZE.into()).is_none(),
            CL_INVALID_VALUE,
            "a host queue takes no CL_QUEUE_SIZE"
        );
        Ok(Queue::new(context, device, flags, properties.0)?.publish())
    }
);

returning_code!(
    fn clRetainCommandQueue(queue: Handle<Queue>) {
        queue.retain()
    }

    fn clReleaseCommandQueue(queue: Handle<Queue>) {
        if let Ok(queue) = queue.get() {
            queue.flush();
        }
        queue.release()
    }

    fn clSetCommandQueueProperty(
        queue: Handle<Queue>,
        flags: cl_command_queue_properties,
        enable: cl_bool,
        before: Out<cl_command_queue_properties>,
    ) {
        before.put(queue.share()?.change_flags(flags, enable != CL_FALSE)?);
        Ok(())
    }

    fn clFlush(queue: Handle<Queue>) {
        queue.get().map(Queue::flush)
    }

    fn clFinish(queue: Handle<Queue>) {
        queue.share()?.finish()
    }

    fn clEnqueueMarker(queue: Handle<Queue>, event: Out<cl_event>) {
        let call = unsafe { Enqueue::new(&queue, 0, &NO_EVENTS, &event) }?;
        ensure!(event.is_wanted(), CL_INVALID_VALUE, "event is null");
        synchronise(call, CL_COMMAND_MARKER)
    }

    fn clEnqueueBarrier(queue: Handle<Queue>) {
        synchronise(unsafe { Enqueue::new(&queue, 0, &NO_EVENTS, &Out::NONE) }?, CL_COMMAND_BARRIER)
    }

    fn clEnqueueWaitForEvents(queue: Handle<Queue>, count: cl_uint, events: *const Handle<Event>) {
        queue.get()?;
        unsafe { nonempty(&events, count as usize, "event_list") }?;
        let call = unsafe { Enqueue::new(&queue, count, &events, &Out::NONE) }.map_err(|error| match error.code {
            CL_INVALID_EVENT_WAIT_LIST => Error { code: CL_INVALID_EVENT, ..error },
            _ => error,
        })?;
        synchronise(call, CL_COMMAND_BARRIER)
    }
);

const NO_EVENTS: *const Handle<Event> = null();

fn synchronise(mut call: Enqueue, command_type: cl_command_type) -> epicl_runtime::Result<()> {
    call.order =
        Order { after_all_earlier: call.waits.is_empty(), before_all_later: command_type == CL_COMMAND_BARRIER };
    call.submit(command_type, Command::marker())
}

enqueueing!(
    fn clEnqueueMarkerWithWaitList(call: Enqueue) {
        synchronise(call, CL_COMMAND_MARKER)
    }

    fn clEnqueueBarrierWithWaitList(call: Enqueue) {
        synchronise(call, CL_COMMAND_BARRIER)
    }
);

answering!(
    fn clGetCommandQueueInfo(queue: Handle<Queue>, name: cl_command_queue_info) {
        let queue = queue.get()?;
        Ok(match name {
            CL_QUEUE_CONTEXT => one(queue.context.handle()),
            CL_QUEUE_DEVICE => one(queue.device().handle()),
            CL_QUEUE_REFERENCE_COUNT => one::<cl_uint>(queue.references()),
            CL_QUEUE_PROPERTIES => one::<cl_bitfield>(queue.flags()),
            CL_QUEUE_PROPERTIES_ARRAY => many(&queue.properties),
            CL_QUEUE_DEVICE_DEFAULT => one::<cl_command_queue>(null_mut()),
            CL_QUEUE_SIZE => fail!(CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size"),
            _ => return Err(unknown(name)),
        })
    }
);
