//! Running kernels.

use std::ffi::c_void;

use epicl_runtime::{Command, Kernel, Memory, Queue, Result, Shape, ensure};
use opencl_sys::{
    CL_COMMAND_NATIVE_KERNEL, CL_COMMAND_NDRANGE_KERNEL, CL_COMMAND_TASK, CL_INVALID_VALUE, CL_INVALID_WORK_DIMENSION,
    cl_uint,
};

use crate::arguments::{list, required};
use crate::enqueue::Enqueue;
use crate::handle::Handle;

/// No global size is an empty range.
///
/// # Safety
/// Each pointer must be null or lead to `dimensions` sizes.
#[inline]
pub unsafe fn shape(
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
) -> Result<Shape> {
    ensure!(matches!(dimensions, 1..=3), CL_INVALID_WORK_DIMENSION, "work_dim is {dimensions}, not 1, 2 or 3");
    let read = |sizes: *const usize, unused: u64| {
        let at = |d: usize| if d < dimensions as usize { unsafe { *sizes.add(d) as u64 } } else { unused };
        (!sizes.is_null()).then(|| [at(0), at(1), at(2)])
    };
    let (offset, global_size) = (read(offset, 0).unwrap_or([0; 3]), read(global, 1).unwrap_or([0; 3]));
    Ok(Shape { dimensions, offset, global_size, local_size: read(local, 1) })
}

enqueueing!(
    fn clEnqueueNDRangeKernel(
        call: Enqueue,
        kernel: Handle<Kernel>,
        dimensions: cl_uint,
        offset: *const usize,
        global_size: *const usize,
        local_size: *const usize,
    ) {
        let (kernel, shape) = (kernel.get()?, unsafe { shape(dimensions, offset, global_size, local_size) }?);
        call.submit(CL_COMMAND_NDRANGE_KERNEL, kernel.launch(&call.queue, &shape)?)
    }

    fn clEnqueueTask(call: Enqueue, kernel: Handle<Kernel>) {
        let shape = Shape { dimensions: 1, offset: [0; 3], global_size: [1; 3], local_size: Some([1; 3]) };
        call.submit(CL_COMMAND_TASK, kernel.get()?.launch(&call.queue, &shape)?)
    }

    fn clEnqueueNativeKernel(
        call: Enqueue,
        function: Option<unsafe extern "C" fn(*mut c_void)>,
        arguments: *const u8,
        size: usize,
        count: cl_uint,
        buffers: *const Handle<Memory>,
        places: *const *const u8,
    ) {
        #[derive(Clone, Copy)]
        #[repr(C, align(128))]
        struct Aligned([u8; 128]);

        call.queue.needs_host_device("native kernels")?;
        let function = required(function, "user_func")?;
        let mut bytes = unsafe { list(&arguments, size, "args") }?.to_vec();
        let places = unsafe { list(&places, count as usize, "args_mem_loc") }?;
        let mut objects = Vec::new();
        for (buffer, &place) in unsafe { list(&buffers, count as usize, "mem_list") }?.iter().zip(places) {
            let offset = (place as usize).wrapping_sub(arguments as usize);
            let place = bytes.get_mut(offset..).and_then(|rest| rest.first_chunk_mut());
            let place =
                place.ok_or_else(|| epicl_runtime::error!(CL_INVALID_VALUE, "args_mem_loc points outside args"))?;
            let buffer = buffer.buffer_on(&call.queue)?;
            *place = buffer.address().to_ne_bytes();
            objects.push(buffer);
        }
        let mut copy = vec![Aligned([0; 128]); size.div_ceil(size_of::<Aligned>())];
        copy.iter_mut()
            .zip(bytes.chunks(size_of::<Aligned>()))
            .for_each(|(to, from)| to.0[..from.len()].copy_from_slice(from));
        let run = move || {
            unsafe { function(if size == 0 { std::ptr::null_mut() } else { copy.as_mut_ptr().cast() }) };
            Ok(())
        };
        call.submit(CL_COMMAND_NATIVE_KERNEL, Command::call(objects, run))
    }
);

returning_code!(
    fn clGetKernelSuggestedLocalWorkSize(
        queue: Handle<Queue>,
        kernel: Handle<Kernel>,
        dimensions: cl_uint,
        offset: *const usize,
        global_size: *const usize,
        suggestion: *mut usize,
    ) {
        let (queue, kernel) = (queue.get()?, kernel.get()?);
        let shape = unsafe { shape(dimensions, offset, global_size, std::ptr::null()) }?;
        let local_size = kernel.suggest_local_size(queue, &shape)?;
        ensure!(!suggestion.is_null(), CL_INVALID_VALUE, "suggested_local_work_size is null");
        (0..dimensions as usize).for_each(|d| unsafe { suggestion.add(d).write(local_size[d] as usize) });
        Ok(())
    }
);
