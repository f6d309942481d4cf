//! Images.

use crate::cl::*;
use crate::{Device, Plain, check, created};
use std::ptr::{null, null_mut};

pub struct Image<'d> {
    pub id: cl_mem,
    device: &'d Device,
    sizes: [usize; 3],
    bytes: usize,
}

impl Device {
    /// `format` is the channel order and type, and the third size is the depth or the layers. `data` has every pixel.
    #[track_caller]
    pub fn image<T: Plain>(&self, kind: u32, format: (u32, u32), sizes: [usize; 3], data: &[T]) -> Image<'_> {
        let format = cl_image_format { image_channel_order: format.0, image_channel_data_type: format.1 };
        // SAFETY: a descriptor is numbers and a pointer that may be null.
        let mut descriptor: cl_image_desc = unsafe { std::mem::zeroed() };
        descriptor.image_type = kind;
        [descriptor.image_width, descriptor.image_height, descriptor.image_depth] = sizes;
        descriptor.image_array_size = sizes[2];
        let (context, pixels) = (self.context, data.as_ptr().cast_mut().cast());
        // SAFETY: the callers give data for every pixel, which the driver only reads.
        let create = |code| unsafe { clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &descriptor, pixels, code) };
        Image { id: created(create).expect("clCreateImage"), device: self, sizes, bytes: size_of_val(data) }
    }
}

impl Image<'_> {
    /// As many bytes as the image was made from.
    #[track_caller]
    pub fn read<T: Plain>(&self) -> Vec<T> {
        let mut pixels = vec![T::zeroed(); self.bytes.div_ceil(size_of::<T>())];
        let (queue, origin, region) = (self.device.queue, [0; 3], self.sizes.as_ptr());
        let to = pixels.as_mut_ptr().cast();
        // SAFETY: there is room for every pixel, and the read blocks.
        check(unsafe {
            clEnqueueReadImage(queue, self.id, CL_TRUE, origin.as_ptr(), region, 0, 0, to, 0, null(), null_mut())
        });
        pixels
    }
}

impl Drop for Image<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the reference that creation gave.
        unsafe { clReleaseMemObject(self.id) };
    }
}
