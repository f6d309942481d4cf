//! Recording the commands that move memory. Each is checked by the function that checks it for a queue.

use std::ffi::c_void;

use epicl_runtime::{Command, CommandBuffer, Error, Memory, Queue, Result, ensure};
use opencl_sys::{
    CL_INVALID_COMMAND_QUEUE, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, CL_INVALID_VALUE, cl_mutable_command_khr,
    cl_properties, cl_sync_point_khr, cl_uint,
};

use crate::api::{buffer, image, svm};
use crate::arguments::{Out, Properties, Triple, list};
use crate::handle::Handle;

/// Checks what all the recording calls have in common.
///
/// # Safety
/// A wait list that is not null must hold `count` sync points.
pub unsafe fn check(
    buffer: &CommandBuffer,
    queue: &Handle<Queue>,
    count: cl_uint,
    waits: *const cl_sync_point_khr,
) -> Result<()> {
    ensure!(queue.is_null(), CL_INVALID_COMMAND_QUEUE, "command_queue must be null");
    let waits = unsafe { list(&waits, count as usize, "the wait list") };
    buffer.check_recording(waits.map_err(|error| Error { code: CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, ..error })?)
}

/// The body has the buffer's queue, and gives the command.
macro_rules! recording {
    ($(fn $name:ident($queue:ident: &Queue $(, $argument:ident: $type:ty)* $(,)?) $body:block)*) => {$(
        returning_code!(fn $name(
            command_buffer: Handle<CommandBuffer>,
            command_queue: Handle<Queue>,
            properties: *const cl_properties,
            $($argument: $type,)*
            wait_count: cl_uint,
            wait_list: *const cl_sync_point_khr,
            sync_point: Out<cl_sync_point_khr>,
            mutable_handle: Out<cl_mutable_command_khr>,
        ) {
            let command_buffer = command_buffer.get()?;
            unsafe { check(command_buffer, &command_queue, wait_count, wait_list) }?;
            unsafe { Properties::read(properties, &[], CL_INVALID_VALUE) }?;
            ensure!(!mutable_handle.is_wanted(), CL_INVALID_VALUE, "only a launch has a mutable handle");
            let $queue: &Queue = &command_buffer.queue;
            let command: Result<Command> = $body;
            sync_point.put(command_buffer.record(command?)?);
            Ok(())
        });
    )*};
}

recording!(
    fn clCommandBarrierWithWaitListKHR(_queue: &Queue) {
        Ok(Command::marker())
    }

    fn clCommandCopyBufferKHR(
        queue: &Queue,
        from: Handle<Memory>,
        to: Handle<Memory>,
        from_offset: usize,
        to_offset: usize,
        size: usize,
    ) {
        buffer::copy(queue, [&from, &to], [from_offset, to_offset], size)
    }

    fn clCommandCopyBufferRectKHR(
        queue: &Queue,
        from: Handle<Memory>,
        to: Handle<Memory>,
        from_origin: Triple,
        to_origin: Triple,
        region: Triple,
        from_row_pitch: usize,
        from_slice_pitch: usize,
        to_row_pitch: usize,
        to_slice_pitch: usize,
    ) {
        let pitches = [(from_row_pitch, from_slice_pitch), (to_row_pitch, to_slice_pitch)];
        buffer::copy_rectangle(queue, [&from, &to], [from_origin, to_origin], region, pitches)
    }

    fn clCommandFillBufferKHR(
        queue: &Queue,
        to: Handle<Memory>,
        pattern: *const u8,
        pattern_size: usize,
        offset: usize,
        size: usize,
    ) {
        unsafe { buffer::fill(queue, &to, pattern, pattern_size, offset, size) }
    }

    fn clCommandCopyBufferToImageKHR(
        queue: &Queue,
        from: Handle<Memory>,
        to: Handle<Memory>,
        offset: usize,
        origin: Triple,
        region: Triple,
    ) {
        image::copy_from_buffer(queue, [&from, &to], offset, origin, region)
    }

    fn clCommandCopyImageKHR(
        queue: &Queue,
        from: Handle<Memory>,
        to: Handle<Memory>,
        from_origin: Triple,
        to_origin: Triple,
        region: Triple,
    ) {
        image::copy(queue, [&from, &to], [from_origin, to_origin], region)
    }

    fn clCommandCopyImageToBufferKHR(
        queue: &Queue,
        from: Handle<Memory>,
        to: Handle<Memory>,
        origin: Triple,
        region: Triple,
        offset: usize,
    ) {
        image::copy_to_buffer(queue, [&from, &to], offset, origin, region)
    }

    fn clCommandFillImageKHR(queue: &Queue, to: Handle<Memory>, colour: *const u32, origin: Triple, region: Triple) {
        unsafe { image::fill(queue, &to, colour, origin, region) }
    }

    fn clCommandSVMMemcpyKHR(queue: &Queue, to: *mut c_void, from: *const c_void, size: usize) {
        unsafe { svm::copy(queue, to, from, size) }
    }

    fn clCommandSVMMemFillKHR(queue: &Queue, to: *mut c_void, pattern: *const u8, pattern_size: usize, size: usize) {
        unsafe { svm::fill(queue, to, pattern, pattern_size, size) }
    }
);
