//! Arguments and launches.

use crate::cl::*;
use crate::{Buffer, Plain, Program, info};
use std::ffi::c_void;
use std::ptr::{null, null_mut};

/// A number, an array for a vector, a [`Plain`] struct, a raw handle, a [`Buffer`] or [`Local`].
pub trait Arg {
    /// The last two arguments of `clSetKernelArg`.
    fn size_and_value(&self) -> (usize, *const c_void);
}

/// A `local` argument of this many bytes.
pub struct Local(pub usize);

impl<T: Plain> Arg for T {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (size_of::<T>(), std::ptr::from_ref(self).cast())
    }
}

impl<T> Arg for Buffer<'_, T> {
    fn size_and_value(&self) -> (usize, *const c_void) {
        self.id.size_and_value()
    }
}

impl Arg for Local {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (self.0, null())
    }
}

pub struct Kernel<'d> {
    pub id: cl_kernel,
    pub program: Program<'d>,
}

impl Kernel<'_> {
    pub fn try_arg(&self, index: u32, arg: &dyn Arg) -> cl_int {
        let (size, value) = arg.size_and_value();
        // SAFETY: the value is null or lies in `arg`.
        unsafe { clSetKernelArg(self.id, index, size, value) }
    }

    #[track_caller]
    pub fn args(&self, args: &[&dyn Arg]) -> &Self {
        for (index, &arg) in (0..).zip(args) {
            assert_eq!(self.try_arg(index, arg), CL_SUCCESS, "argument {index}");
        }
        self
    }

    /// Launches and waits. An empty `local` leaves the size to the driver.
    #[track_caller]
    pub fn run(&self, global: &[usize], local: &[usize]) {
        self.run_at(&[], global, local);
    }

    #[track_caller]
    pub fn run_at(&self, offset: &[usize], global: &[usize], local: &[usize]) {
        if let Err(code) = self.try_run_at(offset, global, local) {
            panic!("the launch gave {code}:\n{}", self.program.log());
        }
    }

    /// The error is the enqueueing call's, or else the event's status.
    pub fn try_run(&self, global: &[usize], local: &[usize]) -> Result<(), cl_int> {
        self.try_run_at(&[], global, local)
    }

    pub fn try_run_at(&self, offset: &[usize], global: &[usize], local: &[usize]) -> Result<(), cl_int> {
        let [offset, sizes, local] = [offset, global, local].map(|sizes| {
            assert!(sizes.is_empty() || sizes.len() == global.len(), "the ranges differ in their dimensions");
            if sizes.is_empty() { null() } else { sizes.as_ptr() }
        });
        let (queue, dimensions, mut event) = (self.program.device.queue, global.len() as u32, null_mut());
        // SAFETY: each range is null or has a size per dimension, and the event is used only if it was made.
        let status = unsafe {
            match clEnqueueNDRangeKernel(queue, self.id, dimensions, offset, sizes, local, 0, null(), &mut event) {
                CL_SUCCESS => clWaitForEvents(1, &event),
                code => return Err(code),
            };
            let status = info(|size, to, ret| clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, size, to, ret));
            clReleaseEvent(event);
            status
        };
        if status == CL_COMPLETE { Ok(()) } else { Err(status) }
    }

    #[track_caller]
    pub fn work_group_info<T: Plain>(&self, name: cl_kernel_work_group_info) -> T {
        // SAFETY: `info` passes room of the size that it states.
        info(|size, to, ret| unsafe { clGetKernelWorkGroupInfo(self.id, self.program.device.id, name, size, to, ret) })
    }
}

impl Drop for Kernel<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the reference that creation gave.
        unsafe { clReleaseKernel(self.id) };
    }
}
