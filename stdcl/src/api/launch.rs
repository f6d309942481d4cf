//! Arguments and launches.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use opencl_sys::{cl_event, cl_kernel};

use super::bytes;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::flags;
use crate::launch::{self, Argument, Range, kind};

pub unsafe fn set(context: *const Context, kernel: cl_kernel, index: c_uint, argument: &Argument) -> Result<c_int> {
    let context = Context::find(context)?;
    unsafe { argument.set(context, context.kernel(kernel)?, index) }.map(|()| 0)
}

/// The arguments before the list's end mark. The header's macro leaves the mark out if it was given too many.
unsafe fn listed<'a>(list: *const Argument, room: usize) -> Result<&'a [Argument]> {
    let list = unsafe { std::slice::from_raw_parts(list, room) };
    let end = list.iter().position(|argument| argument.kind == kind::END);
    Ok(&list[..end.ok_or(Error::TooManyArguments(room - 1))?])
}

unsafe fn fork(
    (context, device): (*const Context, c_uint),
    kernel: cl_kernel,
    range: Option<&Range>,
    flags: c_int,
    list: &[Argument],
) -> Result<cl_event> {
    let context = Context::find(context)?;
    let range = range.ok_or(Error::Null("the range"))?;
    let event = unsafe { launch::fork(context, device, context.kernel(kernel)?, range, list) }?;
    context.queue(device)?.settle(event, flags::KERNEL_EVENT, flags)
}

exported! {
    fn stdcl_arg_set as "clarg_set"(
        context: *const Context, kernel: cl_kernel, index: c_uint, argument: &Argument,
    ) -> c_int, or -1 => {
        unsafe { set(context, kernel, index, argument) }
    }

    fn clarg_set_global(context: *const Context, kernel: cl_kernel, index: c_uint, pointer: *const c_void) -> c_int, or -1 => {
        let argument = Argument { value: (&raw const pointer).cast(), size: size_of_val(&pointer), kind: kind::POINTER };
        unsafe { set(context, kernel, index, &argument) }
    }

    fn clarg_set_local(context: *const Context, kernel: cl_kernel, index: c_uint, size: usize) -> c_int, or -1 => {
        unsafe { set(context, kernel, index, &Argument { value: null(), size, kind: kind::BYTES }) }
    }

    fn clfork(
        context: *const Context, device: c_uint, kernel: cl_kernel, range: Option<&Range>, flags: c_int,
    ) -> cl_event, or null_mut() => {
        unsafe { fork((context, device), kernel, range, flags, &[]) }
    }

    fn stdcl_forka as "clforka"(
        context: *const Context, device: c_uint, kernel: cl_kernel, range: Option<&Range>, flags: c_int,
        list: *const Argument, room: usize,
    ) -> cl_event, or null_mut() => {
        unsafe { fork((context, device), kernel, range, flags, listed(list, room)?) }
    }

    fn stdcl_evaluate as "CLETE"(
        context: *const Context, source: *const c_char, count: usize, list: *const Argument, room: usize,
    ) -> c_int, or -1 => {
        unsafe { launch::evaluate(Context::find(context)?, bytes(source, "the source")?, count, listed(list, room)?) }?;
        Ok(0)
    }
}
