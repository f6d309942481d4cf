//! Buffers, and the commands that move their bytes.

use std::ffi::c_void;
use std::sync::Arc;

use epicl_runtime::memory::{Access, Flags, HostPointer, Layout, Place, Region};
use epicl_runtime::{Command, Context, Event, Memory, Queue, Result, ensure};
use opencl_sys::{
    CL_BUFFER_CREATE_TYPE_REGION, CL_COMMAND_COPY_BUFFER, CL_COMMAND_COPY_BUFFER_RECT, CL_COMMAND_FILL_BUFFER,
    CL_COMMAND_MAP_BUFFER, CL_COMMAND_READ_BUFFER, CL_COMMAND_READ_BUFFER_RECT, CL_COMMAND_WRITE_BUFFER,
    CL_COMMAND_WRITE_BUFFER_RECT, CL_INVALID_MEM_OBJECT, CL_INVALID_PROPERTY, CL_INVALID_VALUE,
    CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, cl_bool, cl_buffer_create_type, cl_buffer_region, cl_event, cl_map_flags,
    cl_mem_flags, cl_mem_properties, cl_uint,
};

use super::memory::map;
use crate::arguments::{Out, Properties, Triple, host, nonempty, required};
use crate::enqueue::Enqueue;
use crate::handle::{Handle, Object};

returning_pointer!(
    fn clCreateBuffer(context: Handle<Context>, flags: cl_mem_flags, size: usize, host_ptr: *mut c_void) {
        let host = unsafe { HostPointer::new(host_ptr) };
        Ok(Memory::buffer(context.share()?, Flags::new(flags)?, size, host, Vec::new())?.publish())
    }

    fn clCreateBufferWithProperties(
        context: Handle<Context>,
        properties: *const cl_mem_properties,
        flags: cl_mem_flags,
        size: usize,
        host_ptr: *mut c_void,
    ) {
        let context = context.share()?;
        let properties =
            unsafe { Properties::read(properties, &[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT], CL_INVALID_PROPERTY) }?;
        let is_fixed = properties.get(CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT).unwrap_or(0);
        ensure!(
            is_fixed <= 1,
            CL_INVALID_PROPERTY,
            "CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT is neither CL_TRUE nor CL_FALSE"
        );
        let buffer =
            Memory::buffer(context, Flags::new(flags)?, size, unsafe { HostPointer::new(host_ptr) }, properties.0)?;
        if is_fixed == 1 {
            buffer.fix_addresses()?;
        }
        Ok(buffer.publish())
    }

    fn clCreateSubBuffer(
        buffer: Handle<Memory>,
        flags: cl_mem_flags,
        create_type: cl_buffer_create_type,
        region: *const cl_buffer_region,
    ) {
        let buffer = buffer.share()?;
        ensure!(buffer.image.is_none(), CL_INVALID_MEM_OBJECT, "an image cannot have sub-buffers");
        ensure!(
            create_type == CL_BUFFER_CREATE_TYPE_REGION,
            CL_INVALID_VALUE,
            "{create_type:#x} is not a buffer_create_type"
        );
        let region = required(unsafe { region.as_ref() }, "buffer_create_info")?;
        Ok(buffer.sub_buffer(flags, region.origin, region.size)?.publish())
    }

    fn clEnqueueMapBuffer(
        queue: Handle<Queue>,
        buffer: Handle<Memory>,
        blocking: cl_bool,
        flags: cl_map_flags,
        offset: usize,
        size: usize,
        wait_count: cl_uint,
        wait_list: *const Handle<Event>,
        event: Out<cl_event>,
    ) {
        let call = unsafe { Enqueue::new(&queue, wait_count, &wait_list, &event) }?;
        let buffer = buffer.buffer_on(&call.queue)?;
        ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
        map(&call, CL_COMMAND_MAP_BUFFER, blocking, buffer, flags, (Layout::linear(offset, size), Region::bytes(size)))
    }
);

/// A place in an object that the host reads or writes.
pub fn for_host(object: Arc<Memory>, layout: Layout, access: Access) -> Result<Place> {
    let flags = object.flags;
    let place = Place::inside(object, layout)?;
    flags.check_host_access(access)?;
    Ok(place)
}

fn rectangle(origin: Triple, region: Region, row_pitch: usize, slice_pitch: usize) -> Result<Layout> {
    let layout = Layout::with_pitches(*required(origin, "an origin")?, region, row_pitch, slice_pitch)?;
    let is_whole = slice_pitch.is_multiple_of(layout.row_pitch);
    ensure!(is_whole, CL_INVALID_VALUE, "the slice pitch {slice_pitch} is not a multiple of the row pitch");
    Ok(layout)
}

/// The bytes of a fill's pattern, once its size is known to be sane.
///
/// # Safety
/// A pattern that is not null must have `pattern_size` bytes.
pub unsafe fn pattern_for(pattern: &*const u8, pattern_size: usize, start: usize, size: usize) -> Result<&[u8]> {
    Command::check_pattern(pattern_size, start, size)?;
    unsafe { nonempty(pattern, pattern_size, "pattern") }
}

/// Each pair has the source first.
pub fn copy(queue: &Queue, buffers: [&Handle<Memory>; 2], offsets: [usize; 2], size: usize) -> Result<Command> {
    let (source, destination) = (buffers[0].buffer_on(queue)?, buffers[1].buffer_on(queue)?);
    let from = Place::inside(source, Layout::linear(offsets[0], size))?;
    Command::copy(from, Place::inside(destination, Layout::linear(offsets[1], size))?, Region::bytes(size))
}

/// As [`copy`], with the pitches of rows and of slices.
pub fn copy_rectangle(
    queue: &Queue,
    buffers: [&Handle<Memory>; 2],
    origins: [Triple; 2],
    region: Triple,
    pitches: [(usize, usize); 2],
) -> Result<Command> {
    let (source, destination) = (buffers[0].buffer_on(queue)?, buffers[1].buffer_on(queue)?);
    let region = Region(*required(region, "region")?);
    let side = |side: usize| rectangle(origins[side], region, pitches[side].0, pitches[side].1);
    let (from, to) = (side(0)?, side(1)?);
    ensure!(
        !Arc::ptr_eq(&source, &destination) || (from.row_pitch, from.slice_pitch) == (to.row_pitch, to.slice_pitch),
        CL_INVALID_VALUE,
        "a copy within one buffer needs the same pitches on both sides"
    );
    Command::copy(Place::inside(source, from)?, Place::inside(destination, to)?, region)
}

/// # Safety
/// As for [`pattern_for`].
pub unsafe fn fill(
    queue: &Queue,
    buffer: &Handle<Memory>,
    pattern: *const u8,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result<Command> {
    let to = Place::inside(buffer.buffer_on(queue)?, Layout::linear(offset, size))?;
    Command::fill(to, Region::bytes(size), unsafe { pattern_for(&pattern, pattern_size, offset, size) }?)
}

enqueueing!(
    fn clEnqueueReadBuffer(
        call: Enqueue,
        buffer: Handle<Memory>,
        blocking: cl_bool,
        offset: usize,
        size: usize,
        pointer: *mut c_void,
    ) {
        let from = for_host(buffer.buffer_on(&call.queue)?, Layout::linear(offset, size), Access::Read)?;
        let to = Place::host(unsafe { host(pointer, "ptr") }?, Layout::linear(0, size));
        call.submit_and_wait(CL_COMMAND_READ_BUFFER, Command::transfer(from, to, Region::bytes(size)), blocking)
    }

    fn clEnqueueWriteBuffer(
        call: Enqueue,
        buffer: Handle<Memory>,
        blocking: cl_bool,
        offset: usize,
        size: usize,
        pointer: *const c_void,
    ) {
        let to = for_host(buffer.buffer_on(&call.queue)?, Layout::linear(offset, size), Access::Write)?;
        let from = Place::host(unsafe { host(pointer, "ptr") }?, Layout::linear(0, size));
        call.submit_and_wait(CL_COMMAND_WRITE_BUFFER, Command::transfer(from, to, Region::bytes(size)), blocking)
    }

    fn clEnqueueCopyBuffer(
        call: Enqueue,
        source: Handle<Memory>,
        destination: Handle<Memory>,
        source_offset: usize,
        destination_offset: usize,
        size: usize,
    ) {
        call.submit(
            CL_COMMAND_COPY_BUFFER,
            copy(&call.queue, [&source, &destination], [source_offset, destination_offset], size)?,
        )
    }

    fn clEnqueueFillBuffer(
        call: Enqueue,
        buffer: Handle<Memory>,
        pattern: *const u8,
        pattern_size: usize,
        offset: usize,
        size: usize,
    ) {
        call.submit(CL_COMMAND_FILL_BUFFER, unsafe { fill(&call.queue, &buffer, pattern, pattern_size, offset, size) }?)
    }

    fn clEnqueueReadBufferRect(
        call: Enqueue,
        buffer: Handle<Memory>,
        blocking: cl_bool,
        buffer_origin: Triple,
        host_origin: Triple,
        region: Triple,
        buffer_row_pitch: usize,
        buffer_slice_pitch: usize,
        host_row_pitch: usize,
        host_slice_pitch: usize,
        pointer: *mut c_void,
    ) {
        let (buffer, region) = (buffer.buffer_on(&call.queue)?, Region(*required(region, "region")?));
        let from =
            for_host(buffer, rectangle(buffer_origin, region, buffer_row_pitch, buffer_slice_pitch)?, Access::Read)?;
        let to = Place::host(
            unsafe { host(pointer, "ptr") }?,
            rectangle(host_origin, region, host_row_pitch, host_slice_pitch)?,
        );
        call.submit_and_wait(CL_COMMAND_READ_BUFFER_RECT, Command::transfer(from, to, region), blocking)
    }

    fn clEnqueueWriteBufferRect(
        call: Enqueue,
        buffer: Handle<Memory>,
        blocking: cl_bool,
        buffer_origin: Triple,
        host_origin: Triple,
        region: Triple,
        buffer_row_pitch: usize,
        buffer_slice_pitch: usize,
        host_row_pitch: usize,
        host_slice_pitch: usize,
        pointer: *const c_void,
    ) {
        let (buffer, region) = (buffer.buffer_on(&call.queue)?, Region(*required(region, "region")?));
        let to =
            for_host(buffer, rectangle(buffer_origin, region, buffer_row_pitch, buffer_slice_pitch)?, Access::Write)?;
        let from = Place::host(
            unsafe { host(pointer, "ptr") }?,
            rectangle(host_origin, region, host_row_pitch, host_slice_pitch)?,
        );
        call.submit_and_wait(CL_COMMAND_WRITE_BUFFER_RECT, Command::transfer(from, to, region), blocking)
    }

    fn clEnqueueCopyBufferRect(
        call: Enqueue,
        source: Handle<Memory>,
        destination: Handle<Memory>,
        source_origin: Triple,
        destination_origin: Triple,
        region: Triple,
        source_row_pitch: usize,
        source_slice_pitch: usize,
        destination_row_pitch: usize,
        destination_slice_pitch: usize,
    ) {
        let pitches = [(source_row_pitch, source_slice_pitch), (destination_row_pitch, destination_slice_pitch)];
        let command =
            copy_rectangle(&call.queue, [&source, &destination], [source_origin, destination_origin], region, pitches)?;
        call.submit(CL_COMMAND_COPY_BUFFER_RECT, command)
    }
);
