//! Typed buffers.

use crate::cl::*;
use crate::{Device, check, created};
use std::marker::PhantomData;
use std::ptr::{null, null_mut};

/// A type that is only its bytes. An array stands for an OpenCL vector.
///
/// # Safety
/// Every bit pattern must be a value, as in a `#[repr(C)]` struct of numbers.
pub unsafe trait Plain: Copy {
    fn zeroed() -> Self {
        // SAFETY: the trait's contract.
        unsafe { std::mem::zeroed() }
    }
}

macro_rules! plain {
    // SAFETY: numbers have no invalid values.
    ($($ty:ty),*) => { $(unsafe impl Plain for $ty {})* };
}
plain!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize, f32, f64);
// SAFETY: nor have raw pointers, which the API's handles are.
unsafe impl<T> Plain for *mut T {}
// SAFETY: an array is its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

pub struct Buffer<'d, T> {
    pub id: cl_mem,
    device: &'d Device,
    count: usize,
    element: PhantomData<T>,
}

impl Device {
    #[track_caller]
    pub fn buffer<T: Plain>(&self, values: &[T]) -> Buffer<'_, T> {
        self.try_buffer(values).expect("clCreateBuffer")
    }

    #[track_caller]
    pub fn zeros<T: Plain>(&self, count: usize) -> Buffer<'_, T> {
        self.buffer(&vec![T::zeroed(); count])
    }

    /// A buffer that nothing has written.
    #[track_caller]
    pub fn blank<T: Plain>(&self, flags: cl_mem_flags, count: usize) -> Buffer<'_, T> {
        // SAFETY: there is no host pointer.
        let id =
            created(|code| unsafe { clCreateBuffer(self.context, flags, count * size_of::<T>(), null_mut(), code) });
        Buffer { id: id.expect("clCreateBuffer"), device: self, count, element: PhantomData }
    }

    pub fn try_buffer<T: Plain>(&self, values: &[T]) -> Result<Buffer<'_, T>, cl_int> {
        let (bytes, data) = (size_of_val(values), values.as_ptr().cast_mut().cast());
        // SAFETY: the driver only reads these bytes.
        let id = created(|code| unsafe { clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, bytes, data, code) })?;
        Ok(Buffer { id, device: self, count: values.len(), element: PhantomData })
    }
}

impl<T: Plain> Buffer<'_, T> {
    /// A sub-buffer of these elements.
    #[track_caller]
    pub fn part(&self, elements: std::ops::Range<usize>) -> Self {
        let region =
            cl_buffer_region { origin: elements.start * size_of::<T>(), size: elements.len() * size_of::<T>() };
        let region = (&raw const region).cast();
        // SAFETY: the driver only reads the region.
        let id = created(|code| unsafe { clCreateSubBuffer(self.id, 0, CL_BUFFER_CREATE_TYPE_REGION, region, code) });
        Self { id: id.expect("clCreateSubBuffer"), device: self.device, count: elements.len(), element: PhantomData }
    }

    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        let mut values = vec![T::zeroed(); self.count];
        let (queue, bytes, data) = (self.device.queue, size_of_val(&*values), values.as_mut_ptr().cast());
        // SAFETY: the read blocks, and `values` has the room.
        check(unsafe { clEnqueueReadBuffer(queue, self.id, CL_TRUE, 0, bytes, data, 0, null(), null_mut()) });
        values
    }

    #[track_caller]
    pub fn write(&self, values: &[T]) {
        let (queue, bytes, data) = (self.device.queue, size_of_val(values), values.as_ptr().cast());
        // SAFETY: the write blocks.
        check(unsafe { clEnqueueWriteBuffer(queue, self.id, CL_TRUE, 0, bytes, data, 0, null(), null_mut()) });
    }
}

impl<T> Drop for Buffer<'_, T> {
    fn drop(&mut self) {
        // SAFETY: this is the reference that creation gave.
        unsafe { clReleaseMemObject(self.id) };
    }
}
