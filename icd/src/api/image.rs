//! Images, and the commands that move their pixels.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use epicl_abi::features;
use epicl_abi::image::ImageKind;
use epicl_runtime::memory::image::{Format, Request, kind_of};
use epicl_runtime::memory::{Access, Flags, HostPointer, Image, Layout, Place, Region};
use epicl_runtime::{Command, Context, Error, Event, Memory, Queue, Result, ensure, error, fail};
use opencl_sys::{
    CL_COMMAND_COPY_BUFFER_TO_IMAGE, CL_COMMAND_COPY_IMAGE, CL_COMMAND_COPY_IMAGE_TO_BUFFER, CL_COMMAND_FILL_IMAGE,
    CL_COMMAND_MAP_IMAGE, CL_COMMAND_READ_IMAGE, CL_COMMAND_WRITE_IMAGE, CL_IMAGE_ARRAY_SIZE, CL_IMAGE_BUFFER,
    CL_IMAGE_DEPTH, CL_IMAGE_ELEMENT_SIZE, CL_IMAGE_FORMAT, CL_IMAGE_FORMAT_MISMATCH, CL_IMAGE_HEIGHT,
    CL_IMAGE_NUM_MIP_LEVELS, CL_IMAGE_NUM_SAMPLES, CL_IMAGE_ROW_PITCH, CL_IMAGE_SLICE_PITCH, CL_IMAGE_WIDTH,
    CL_INVALID_IMAGE_DESCRIPTOR, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, CL_INVALID_IMAGE_SIZE, CL_INVALID_MEM_OBJECT,
    CL_INVALID_VALUE, CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D, cl_bool, cl_event,
    cl_image_desc, cl_image_format, cl_image_info, cl_map_flags, cl_mem, cl_mem_flags, cl_mem_object_type,
    cl_mem_properties, cl_uint,
};

use super::buffer::for_host;
use super::memory::{map, read_properties};
use crate::answer::{many, one, unknown};
use crate::arguments::{Out, Triple, host, put_list, required};
use crate::enqueue::Enqueue;
use crate::handle::{Handle, Object};

type FormatArgument<'a> = Option<&'a cl_image_format>;

/// # Safety
/// The arguments must be those of `clCreateImageWithProperties`.
unsafe fn create(
    context: &Handle<Context>,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    format: FormatArgument,
    description: Option<&cl_image_desc>,
    host_ptr: *mut c_void,
) -> Result<cl_mem> {
    let context = context.share()?;
    context.needs_images()?;
    let (properties, host) = unsafe { (read_properties(properties)?, HostPointer::new(host_ptr)) };
    Flags::new(flags)?;
    let format = format.ok_or_else(|| error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null"))?;
    let format = Format::new(format.image_channel_order, format.image_channel_data_type)?;
    let description = description.ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null"))?;
    let parent = Some(unsafe { Handle::<Memory>::new(description.buffer) }).filter(|parent| !parent.is_null());
    let parent = parent.map(|parent| parent.share()).transpose();
    let parent = parent.map_err(|error| Error { code: CL_INVALID_IMAGE_DESCRIPTOR, ..error })?;
    Ok(Memory::image(context, Request { flags, format, description, parent, host, properties })?.publish())
}

/// The entry points of OpenCL 1.0 have no descriptor to blame.
///
/// # Safety
/// The arguments must be those of `clCreateImage3D`.
unsafe fn create_sized(
    context: &Handle<Context>,
    flags: cl_mem_flags,
    format: FormatArgument,
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth]: [usize; 3],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
    host_ptr: *mut c_void,
) -> Result<cl_mem> {
    let description = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    };
    unsafe { create(context, null(), flags, format, Some(&description), host_ptr) }.map_err(|error| match error.code {
        CL_INVALID_IMAGE_DESCRIPTOR => Error { code: CL_INVALID_IMAGE_SIZE, ..error },
        _ => error,
    })
}

/// A region of an image, as a command names it.
struct Part {
    object: Arc<Memory>,
    image: Image,
    layout: Layout,
    region: Region,
}

impl Part {
    fn new(queue: &Queue, handle: &Handle<Memory>, origin: Triple, pixels: Triple) -> Result<Self> {
        let (object, image) = (handle.on(queue)?, handle.image()?);
        queue.needs_images()?;
        let (layout, region) = image.locate(*required(origin, "origin")?, *required(pixels, "region")?)?;
        Ok(Self { object, image, layout, region })
    }

    fn place(self) -> Result<Place> {
        Place::inside(self.object, self.layout)
    }

    /// The other side of a copy between this part and a buffer.
    fn in_buffer(&self, buffer: Arc<Memory>, offset: usize) -> Result<Place> {
        let is_view = self.image.kind == ImageKind::Image1dBuffer
            && self.object.parent().is_some_and(|parent| Arc::ptr_eq(parent, &buffer));
        ensure!(!is_view, CL_INVALID_MEM_OBJECT, "the image is made from the same buffer");
        Place::inside(buffer, Layout::packed(offset, self.region))
    }
}

returning_pointer!(
    fn clCreateImage(
        context: Handle<Context>,
        flags: cl_mem_flags,
        format: FormatArgument,
        description: Option<&cl_image_desc>,
        host_ptr: *mut c_void,
    ) {
        unsafe { create(&context, null(), flags, format, description, host_ptr) }
    }

    fn clCreateImageWithProperties(
        context: Handle<Context>,
        properties: *const cl_mem_properties,
        flags: cl_mem_flags,
        format: FormatArgument,
        description: Option<&cl_image_desc>,
        host_ptr: *mut c_void,
    ) {
        unsafe { create(&context, properties, flags, format, description, host_ptr) }
    }

    fn clCreateImage2D(
        context: Handle<Context>,
        flags: cl_mem_flags,
        format: FormatArgument,
        width: usize,
        height: usize,
        row_pitch: usize,
        host_ptr: *mut c_void,
    ) {
        unsafe {
            create_sized(&context, flags, format, CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row_pitch, 0], host_ptr)
        }
    }

    fn clCreateImage3D(
        context: Handle<Context>,
        flags: cl_mem_flags,
        format: FormatArgument,
        width: usize,
        height: usize,
        depth: usize,
        row_pitch: usize,
        slice_pitch: usize,
        host_ptr: *mut c_void,
    ) {
        context.get()?.needs_images()?;
        ensure!(depth > 1, CL_INVALID_IMAGE_SIZE, "the depth must be above 1");
        let (size, pitches) = ([width, height, depth], [row_pitch, slice_pitch]);
        unsafe { create_sized(&context, flags, format, CL_MEM_OBJECT_IMAGE3D, size, pitches, host_ptr) }
    }

    fn clEnqueueMapImage(
        queue: Handle<Queue>,
        image: Handle<Memory>,
        blocking: cl_bool,
        flags: cl_map_flags,
        origin: Triple,
        region: Triple,
        row_pitch: Out<usize>,
        slice_pitch: Out<usize>,
        wait_count: cl_uint,
        wait_list: *const Handle<Event>,
        event: Out<cl_event>,
    ) {
        let call = unsafe { Enqueue::new(&queue, wait_count, &wait_list, &event) }?;
        let Part { object, image, layout, region } = Part::new(&call.queue, &image, origin, region)?;
        let has_places = row_pitch.is_wanted() && (slice_pitch.is_wanted() || !image.has_slices());
        ensure!(has_places, CL_INVALID_VALUE, "the place for a pitch is null");
        let pointer = map(&call, CL_COMMAND_MAP_IMAGE, blocking, object, flags, (layout, region))?;
        row_pitch.put(image.row_pitch);
        slice_pitch.put(if image.has_slices() { image.slice_pitch } else { 0 });
        Ok(pointer)
    }
);

returning_code!(
    fn clGetSupportedImageFormats(
        context: Handle<Context>,
        flags: cl_mem_flags,
        image_type: cl_mem_object_type,
        room: cl_uint,
        formats: *mut cl_image_format,
        count: Out<cl_uint>,
    ) {
        let has_images = context.get()?.devices.iter().any(|device| device.has_images());
        Flags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
        let Some(kind) = kind_of(image_type) else { fail!(CL_INVALID_VALUE, "{image_type:#x} is not a type of image") };
        ensure!(room > 0 || formats.is_null(), CL_INVALID_VALUE, "num_entries is 0");
        let format = |(image_channel_order, image_channel_data_type)| cl_image_format {
            image_channel_order,
            image_channel_data_type,
        };
        let found: Vec<_> = features::image_formats(kind).filter(|_| has_images).map(format).collect();
        unsafe { put_list(found.into_iter(), room, formats, &count) };
        Ok(())
    }
);

/// Each pair has the source first.
pub fn copy(queue: &Queue, images: [&Handle<Memory>; 2], origins: [Triple; 2], region: Triple) -> Result<Command> {
    let (from, to) =
        (Part::new(queue, images[0], origins[0], region)?, Part::new(queue, images[1], origins[1], region)?);
    ensure!(from.image.format == to.image.format, CL_IMAGE_FORMAT_MISMATCH, "the two images differ in format");
    let region = from.region;
    Command::copy(from.place()?, to.place()?, region)
}

pub fn copy_to_buffer(
    queue: &Queue,
    [image, buffer]: [&Handle<Memory>; 2],
    offset: usize,
    origin: Triple,
    region: Triple,
) -> Result<Command> {
    let (buffer, from) = (buffer.buffer_on(queue)?, Part::new(queue, image, origin, region)?);
    let (to, region) = (from.in_buffer(buffer, offset)?, from.region);
    Ok(Command::transfer(from.place()?, to, region))
}

pub fn copy_from_buffer(
    queue: &Queue,
    [buffer, image]: [&Handle<Memory>; 2],
    offset: usize,
    origin: Triple,
    region: Triple,
) -> Result<Command> {
    let (buffer, to) = (buffer.buffer_on(queue)?, Part::new(queue, image, origin, region)?);
    let (from, region) = (to.in_buffer(buffer, offset)?, to.region);
    Ok(Command::transfer(from, to.place()?, region))
}

/// # Safety
/// A colour that is not null must have the words that the image's format takes.
pub unsafe fn fill(
    queue: &Queue,
    image: &Handle<Memory>,
    colour: *const u32,
    origin: Triple,
    region: Triple,
) -> Result<Command> {
    let to = Part::new(queue, image, origin, region)?;
    ensure!(!colour.is_null(), CL_INVALID_VALUE, "fill_color is null");
    let (format, region) = (to.image.format, to.region);
    let words: Vec<_> = (0..format.colour_words()).map(|index| unsafe { colour.add(index).read_unaligned() }).collect();
    Command::fill(to.place()?, region, &format.pixel(&words))
}

enqueueing!(
    fn clEnqueueReadImage(
        call: Enqueue,
        image: Handle<Memory>,
        blocking: cl_bool,
        origin: Triple,
        region: Triple,
        row_pitch: usize,
        slice_pitch: usize,
        pointer: *mut c_void,
    ) {
        let Part { object, image, layout, region } = Part::new(&call.queue, &image, origin, region)?;
        let to = Place::host(unsafe { host(pointer, "ptr") }?, image.host_layout(region, row_pitch, slice_pitch)?);
        let command = Command::transfer(for_host(object, layout, Access::Read)?, to, region);
        call.submit_and_wait(CL_COMMAND_READ_IMAGE, command, blocking)
    }

    fn clEnqueueWriteImage(
        call: Enqueue,
        image: Handle<Memory>,
        blocking: cl_bool,
        origin: Triple,
        region: Triple,
        row_pitch: usize,
        slice_pitch: usize,
        pointer: *const c_void,
    ) {
        let Part { object, image, layout, region } = Part::new(&call.queue, &image, origin, region)?;
        let from = Place::host(unsafe { host(pointer, "ptr") }?, image.host_layout(region, row_pitch, slice_pitch)?);
        let command = Command::transfer(from, for_host(object, layout, Access::Write)?, region);
        call.submit_and_wait(CL_COMMAND_WRITE_IMAGE, command, blocking)
    }

    fn clEnqueueCopyImage(
        call: Enqueue,
        source: Handle<Memory>,
        destination: Handle<Memory>,
        source_origin: Triple,
        destination_origin: Triple,
        region: Triple,
    ) {
        call.submit(
            CL_COMMAND_COPY_IMAGE,
            copy(&call.queue, [&source, &destination], [source_origin, destination_origin], region)?,
        )
    }

    fn clEnqueueCopyImageToBuffer(
        call: Enqueue,
        image: Handle<Memory>,
        buffer: Handle<Memory>,
        origin: Triple,
        region: Triple,
        offset: usize,
    ) {
        call.submit(
            CL_COMMAND_COPY_IMAGE_TO_BUFFER,
            copy_to_buffer(&call.queue, [&image, &buffer], offset, origin, region)?,
        )
    }

    fn clEnqueueCopyBufferToImage(
        call: Enqueue,
        buffer: Handle<Memory>,
        image: Handle<Memory>,
        offset: usize,
        origin: Triple,
        region: Triple,
    ) {
        call.submit(
            CL_COMMAND_COPY_BUFFER_TO_IMAGE,
            copy_from_buffer(&call.queue, [&buffer, &image], offset, origin, region)?,
        )
    }

    fn clEnqueueFillImage(call: Enqueue, image: Handle<Memory>, colour: *const u32, origin: Triple, region: Triple) {
        call.submit(CL_COMMAND_FILL_IMAGE, unsafe { fill(&call.queue, &image, colour, origin, region) }?)
    }
);

answering!(
    fn clGetImageInfo(object: Handle<Memory>, name: cl_image_info) {
        let (image, object) = (object.image()?, object.get()?);
        let size_if = |applies: bool, size: usize| one::<usize>(if applies { size } else { 0 });
        let is_1d = matches!(image.kind, ImageKind::Image1d | ImageKind::Image1dBuffer | ImageKind::Image1dArray);
        let is_3d = image.kind == ImageKind::Image3d;
        Ok(match name {
            CL_IMAGE_FORMAT => many::<cl_uint>(&[image.format.order, image.format.data_type]),
            CL_IMAGE_ELEMENT_SIZE => one::<usize>(image.format.pixel_bytes),
            CL_IMAGE_ROW_PITCH => one::<usize>(image.row_pitch),
            CL_IMAGE_SLICE_PITCH => size_if(image.has_slices(), image.slice_pitch),
            CL_IMAGE_WIDTH => one::<usize>(image.size[0]),
            CL_IMAGE_HEIGHT => size_if(!is_1d, image.height()),
            CL_IMAGE_DEPTH => size_if(is_3d, image.slices()),
            CL_IMAGE_ARRAY_SIZE => size_if(image.has_slices() && !is_3d, image.slices()),
            CL_IMAGE_BUFFER => one(object
                .parent()
                .filter(|parent| parent.image.is_none())
                .map_or(null_mut(), |buffer| buffer.handle())),
            CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => one::<cl_uint>(0),
            _ => return Err(unknown(name)),
        })
    }
);
