//! `cl_khr_gl_sharing`. A shared object is an ordinary buffer or image, whose bytes are copied from OpenGL when it is
//! acquired and back when it is released. So it serves every device, and the runtime knows nothing of OpenGL.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, PoisonError};

use epicl_gl::{Binding, Component, Kind, Link, Name};
use epicl_runtime::memory::Flags;
use epicl_runtime::memory::image::{Format, Request};
use epicl_runtime::{Command, Context, Destructors, Error, Memory, Result, ensure, error, fail};
use opencl_sys::{
    CL_CGL_SHAREGROUP_KHR, CL_COMMAND_ACQUIRE_GL_OBJECTS, CL_COMMAND_RELEASE_GL_OBJECTS, CL_CONTEXT_INTEROP_USER_SYNC,
    CL_CONTEXT_PLATFORM, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, CL_DEVICES_FOR_GL_CONTEXT_KHR, CL_EGL_DISPLAY_KHR,
    CL_FLOAT, CL_GL_CONTEXT_KHR, CL_GL_MIPMAP_LEVEL, CL_GL_OBJECT_BUFFER, CL_GL_OBJECT_RENDERBUFFER,
    CL_GL_OBJECT_TEXTURE_BUFFER, CL_GL_OBJECT_TEXTURE1D, CL_GL_OBJECT_TEXTURE1D_ARRAY, CL_GL_OBJECT_TEXTURE2D,
    CL_GL_OBJECT_TEXTURE2D_ARRAY, CL_GL_OBJECT_TEXTURE3D, CL_GL_TEXTURE_TARGET, CL_GLX_DISPLAY_KHR, CL_HALF_FLOAT,
    CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_INVALID_CONTEXT, CL_INVALID_GL_OBJECT, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, CL_INVALID_MIP_LEVEL, CL_INVALID_OPERATION, CL_INVALID_PLATFORM,
    CL_INVALID_PROPERTY, CL_INVALID_VALUE, CL_MEM_OBJECT_BUFFER, CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY,
    CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D,
    CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY, CL_OUT_OF_RESOURCES, CL_R, CL_RG, CL_RGBA, CL_SIGNED_INT8,
    CL_SIGNED_INT16, CL_SIGNED_INT32, CL_SNORM_INT8, CL_SNORM_INT16, CL_UNORM_INT8, CL_UNORM_INT16, CL_UNSIGNED_INT8,
    CL_UNSIGNED_INT16, CL_UNSIGNED_INT32, CL_WGL_HDC_KHR, CL_sRGBA, cl_command_type, cl_context_properties,
    cl_gl_object_type, cl_image_desc, cl_mem_flags, cl_mem_object_type, cl_uint,
};

use crate::answer::{many, one, unknown};
use crate::arguments::{Out, Properties, list};
use crate::enqueue::Enqueue;
use crate::handle::{Handle, Object};
use crate::platform::Platform;

/// The context properties of this extension.
pub const PROPERTIES: [cl_context_properties; 5] =
    [CL_GL_CONTEXT_KHR, CL_EGL_DISPLAY_KHR, CL_GLX_DISPLAY_KHR, CL_WGL_HDC_KHR, CL_CGL_SHAREGROUP_KHR];

/// What some of the runtime's objects have besides, by their handles.
struct Table<T>(Mutex<BTreeMap<usize, T>>);

static LINKS: Table<Arc<Link>> = Table(Mutex::new(BTreeMap::new()));
static OBJECTS: Table<epicl_gl::Object> = Table(Mutex::new(BTreeMap::new()));

impl<T: Clone + Send> Table<T> {
    fn entries(&self) -> std::sync::MutexGuard<'_, BTreeMap<usize, T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&'static self, owner: &impl Object, destructors: &Destructors, value: T) {
        let key = owner.handle() as usize;
        self.entries().insert(key, value);
        destructors.push(move || {
            // It is dropped once the table is free again.
            let _value = self.entries().remove(&key);
        });
    }

    fn get(&self, owner: &impl Object) -> Option<T> {
        self.entries().get(&(owner.handle() as usize)).cloned()
    }
}

fn failed(cause: epicl_gl::Error) -> Error {
    use epicl_gl::Error::*;
    let code = match cause {
        NoLibrary(_) | Unshareable => CL_INVALID_OPERATION,
        NoFunction(_) | NoContext(_) => CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
        NoThread | Copy(_) => CL_OUT_OF_RESOURCES,
        Closed => CL_INVALID_CONTEXT,
        Target(_) => CL_INVALID_VALUE,
        NoObject { .. } | Changed => CL_INVALID_GL_OBJECT,
        Level(_) => CL_INVALID_MIP_LEVEL,
        Format(_) => CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
    };
    error!(code, "{cause}")
}

/// The link that a context's properties ask for, if any.
///
/// # Safety
/// They must be the application's.
pub unsafe fn link_for(properties: &Properties<cl_context_properties>) -> Result<Option<Link>> {
    let [context, egl, glx, wgl, cgl] = PROPERTIES.map(|name| properties.get(name).unwrap_or(0) as usize);
    let is_named = PROPERTIES.iter().any(|&name| properties.get(name).is_some());
    let has_user_sync = properties.get(CL_CONTEXT_INTEROP_USER_SYNC).is_some();
    ensure!(!is_named || !has_user_sync, CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC does not go with OpenGL");
    ensure!(wgl == 0 && cgl == 0, CL_INVALID_OPERATION, "OpenGL is shared through EGL or GLX, not WGL or CGL");
    let (binding, display) = match (context, egl, glx) {
        (_, 1.., 1..) => fail!(CL_INVALID_OPERATION, "both an EGL display and a GLX display are given"),
        (0, ..) => return Ok(None),
        (_, 0, 0) => fail!(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "the OpenGL context is given without its display"),
        (_, _, 0) => (Binding::Egl, egl),
        _ => (Binding::Glx, glx),
    };
    unsafe { Link::open(binding, display, context) }.map(Some).map_err(failed)
}

pub fn attach(context: &Context, link: Link) {
    LINKS.add(context, &context.destructors, Arc::new(link));
}

fn link_of(context: &Context) -> Result<Arc<Link>> {
    LINKS.get(context).ok_or_else(|| error!(CL_INVALID_CONTEXT, "the context was not made from an OpenGL context"))
}

fn original_of(memory: &Memory) -> Result<epicl_gl::Object> {
    OBJECTS.get(memory).ok_or_else(|| error!(CL_INVALID_GL_OBJECT, "the object was not made from one of OpenGL's"))
}

fn types_of(kind: Kind) -> (cl_gl_object_type, cl_mem_object_type) {
    match kind {
        Kind::Buffer => (CL_GL_OBJECT_BUFFER, CL_MEM_OBJECT_BUFFER),
        Kind::Texture1d => (CL_GL_OBJECT_TEXTURE1D, CL_MEM_OBJECT_IMAGE1D),
        Kind::Texture1dArray => (CL_GL_OBJECT_TEXTURE1D_ARRAY, CL_MEM_OBJECT_IMAGE1D_ARRAY),
        Kind::TextureBuffer => (CL_GL_OBJECT_TEXTURE_BUFFER, CL_MEM_OBJECT_IMAGE1D_BUFFER),
        Kind::Texture2d => (CL_GL_OBJECT_TEXTURE2D, CL_MEM_OBJECT_IMAGE2D),
        Kind::Texture2dArray => (CL_GL_OBJECT_TEXTURE2D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY),
        Kind::Texture3d => (CL_GL_OBJECT_TEXTURE3D, CL_MEM_OBJECT_IMAGE3D),
        Kind::Renderbuffer => (CL_GL_OBJECT_RENDERBUFFER, CL_MEM_OBJECT_IMAGE2D),
    }
}

fn image_format(format: epicl_gl::Format) -> Result<Format> {
    let order = if format.is_srgb { CL_sRGBA } else { [CL_R, CL_RG, CL_RGBA][format.channels / 2] };
    let data_type = match format.component {
        Component::Unorm8 => CL_UNORM_INT8,
        Component::Unorm16 => CL_UNORM_INT16,
        Component::Snorm8 => CL_SNORM_INT8,
        Component::Snorm16 => CL_SNORM_INT16,
        Component::Half => CL_HALF_FLOAT,
        Component::Float => CL_FLOAT,
        Component::Int8 => CL_SIGNED_INT8,
        Component::Uint8 => CL_UNSIGNED_INT8,
        Component::Int16 => CL_SIGNED_INT16,
        Component::Uint16 => CL_UNSIGNED_INT16,
        Component::Int32 => CL_SIGNED_INT32,
        Component::Uint32 => CL_UNSIGNED_INT32,
    };
    Format::new(order, data_type)
}

fn create(context: &Handle<Context>, flags: cl_mem_flags, name: Name) -> Result<*mut c_void> {
    let context = context.share()?;
    let link = link_of(&context)?;
    let is_access = matches!(flags, 0 | CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    ensure!(is_access, CL_INVALID_VALUE, "the flags {flags:#x} are not one of the three kinds of access");
    let original = link.describe(name).map_err(failed)?;
    let buffer = || Memory::buffer(context.clone(), Flags::new(flags)?, original.bytes(), None, Vec::new());
    let image = |format| {
        context.needs_host_device("images")?;
        let parent = (original.kind == Kind::TextureBuffer).then(buffer).transpose()?;
        if let Some(parent) = &parent {
            // A query can hand it to the application, which holds no reference to it.
            unsafe { Handle::<Memory>::new(parent.clone().publish()) }.release()?;
        }
        let [image_width, image_height, image_depth] = original.size;
        let description = &cl_image_desc {
            image_type: types_of(original.kind).1,
            image_width,
            image_height,
            image_depth,
            image_array_size: if original.kind == Kind::Texture1dArray { image_height } else { image_depth },
            // SAFETY: the rest are numbers and a pointer.
            ..unsafe { std::mem::zeroed() }
        };
        let request = Request { flags, format, description, parent, host: None, properties: Vec::new() };
        Memory::image(context.clone(), request).map_err(|error| match error.code {
            CL_IMAGE_FORMAT_NOT_SUPPORTED => Error { code: CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, ..error },
            _ => error,
        })
    };
    let memory = original.format.map_or_else(buffer, |format| image(image_format(format)?))?;
    assert_eq!(memory.size, original.bytes(), "the copies rely on an object without gaps");
    OBJECTS.add(&*memory, &memory.destructors, original);
    Ok(memory.publish())
}

fn create_of_kind(context: &Handle<Context>, flags: cl_mem_flags, name: Name, kind: Kind) -> Result<*mut c_void> {
    context.get()?;
    ensure!(name.kind().ok() == Some(kind), CL_INVALID_VALUE, "the target does not have this number of dimensions");
    create(context, flags, name)
}

fn hand_over(call: &Enqueue, objects: &[Handle<Memory>], command_type: cl_command_type) -> Result<()> {
    let to_gl = command_type == CL_COMMAND_RELEASE_GL_OBJECTS;
    if objects.is_empty() {
        return call.submit(command_type, Command::marker());
    }
    let link = link_of(&call.queue.context)?;
    let objects = objects.iter().map(|object| object.on(&call.queue)).collect::<Result<Vec<_>>>()?;
    let copies = objects.iter().map(|memory| Ok((original_of(memory)?, memory.address())));
    let copies = copies.collect::<Result<Vec<_>>>()?;
    if !to_gl {
        link.finish_caller();
    }
    // An object that kernels only read is copied back too, since a command may have written it.
    // SAFETY: the command holds the objects, which are current on the host and as large as their originals.
    let copy = move |(original, address)| unsafe { link.copy(original, address, to_gl) }.map_err(failed);
    call.submit(command_type, Command::call(objects, move || copies.into_iter().try_for_each(copy)))
}

returning_pointer!(
    fn clCreateFromGLBuffer(context: Handle<Context>, flags: cl_mem_flags, name: cl_uint) {
        create(&context, flags, Name::Buffer(name))
    }

    fn clCreateFromGLTexture(
        context: Handle<Context>,
        flags: cl_mem_flags,
        target: cl_uint,
        level: i32,
        name: cl_uint,
    ) {
        create(&context, flags, Name::Texture { name, target, level })
    }

    fn clCreateFromGLTexture2D(context: Handle<Context>, flags: cl_mem_flags, target: u32, level: i32, name: u32) {
        create_of_kind(&context, flags, Name::Texture { name, target, level }, Kind::Texture2d)
    }

    fn clCreateFromGLTexture3D(context: Handle<Context>, flags: cl_mem_flags, target: u32, level: i32, name: u32) {
        create_of_kind(&context, flags, Name::Texture { name, target, level }, Kind::Texture3d)
    }

    fn clCreateFromGLRenderbuffer(context: Handle<Context>, flags: cl_mem_flags, name: cl_uint) {
        create(&context, flags, Name::Renderbuffer(name))
    }
);

returning_code!(
    fn clGetGLObjectInfo(memory: Handle<Memory>, object_type: Out<cl_gl_object_type>, name: Out<cl_uint>) {
        let original = original_of(memory.get()?)?;
        object_type.put(types_of(original.kind).0);
        name.put(original.name.number());
        Ok(())
    }
);

enqueueing!(
    fn clEnqueueAcquireGLObjects(call: Enqueue, count: cl_uint, objects: *const Handle<Memory>) {
        hand_over(&call, unsafe { list(&objects, count as usize, "mem_objects") }?, CL_COMMAND_ACQUIRE_GL_OBJECTS)
    }

    fn clEnqueueReleaseGLObjects(call: Enqueue, count: cl_uint, objects: *const Handle<Memory>) {
        hand_over(&call, unsafe { list(&objects, count as usize, "mem_objects") }?, CL_COMMAND_RELEASE_GL_OBJECTS)
    }
);

answering!(
    fn clGetGLTextureInfo(memory: Handle<Memory>, name: cl_uint) {
        let Name::Texture { target, level, .. } = original_of(memory.get()?)?.name else {
            return Err(error!(CL_INVALID_GL_OBJECT, "the object was not made from a texture"));
        };
        match name {
            CL_GL_TEXTURE_TARGET => Ok(one::<cl_uint>(target)),
            CL_GL_MIPMAP_LEVEL => Ok(one::<i32>(level)),
            _ => Err(unknown(name)),
        }
    }

    fn clGetGLContextInfoKHR(properties: *const cl_context_properties, name: cl_uint) {
        let known = [&PROPERTIES[..], &[CL_CONTEXT_PLATFORM]].concat();
        let (properties, platform) =
            (unsafe { Properties::read(properties, &known, CL_INVALID_VALUE) }?, Platform::get());
        let is_ours = properties.get(CL_CONTEXT_PLATFORM).is_none_or(|named| named == platform.handle() as isize);
        ensure!(is_ours, CL_INVALID_PLATFORM, "CL_CONTEXT_PLATFORM names another platform");
        let is_named = unsafe { link_for(&properties) }?.is_some();
        ensure!(is_named, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "the properties name no OpenGL context");
        // No device draws, but programs take the current one for their context, and the CPU is nearest.
        let devices: Vec<_> = platform.devices.iter().map(|device| device.handle()).collect();
        match name {
            CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR => Ok(many(&devices[..1])),
            CL_DEVICES_FOR_GL_CONTEXT_KHR => Ok(many(&devices)),
            _ => Err(unknown(name)),
        }
    }
);
