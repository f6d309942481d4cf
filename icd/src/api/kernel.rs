//! Kernel objects, their arguments and their queries.

use std::ffi::{c_char, c_void};

use epicl_abi::{AccessQualifier, ArgKind};
use epicl_runtime::{Argument, DeviceObject, Kernel, Memory, Program, Result, Sampler, ensure, fail};
use opencl_sys::{
    CL_INVALID_ARG_SIZE, CL_INVALID_ARG_VALUE, CL_INVALID_KERNEL_DEFINITION, CL_INVALID_VALUE,
    CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_READ_ONLY,
    CL_KERNEL_ARG_ACCESS_READ_WRITE, CL_KERNEL_ARG_ACCESS_WRITE_ONLY, CL_KERNEL_ARG_ADDRESS_CONSTANT,
    CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_ADDRESS_PRIVATE,
    CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_TYPE_CONST, CL_KERNEL_ARG_TYPE_NAME,
    CL_KERNEL_ARG_TYPE_QUALIFIER, CL_KERNEL_ARG_TYPE_RESTRICT, CL_KERNEL_ARG_TYPE_VOLATILE, CL_KERNEL_ATTRIBUTES,
    CL_KERNEL_COMPILE_NUM_SUB_GROUPS, CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
    CL_KERNEL_CONTEXT, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
    CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL,
    CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, CL_KERNEL_EXEC_INFO_SVM_PTRS, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL,
    CL_KERNEL_FUNCTION_NAME, CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT,
    CL_KERNEL_MAX_NUM_SUB_GROUPS, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, CL_KERNEL_NUM_ARGS,
    CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, CL_KERNEL_PRIVATE_MEM_SIZE, CL_KERNEL_PROGRAM,
    CL_KERNEL_REFERENCE_COUNT, CL_KERNEL_SPILL_MEM_SIZE_INTEL, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE,
    CL_KERNEL_WORK_GROUP_SIZE, cl_bitfield, cl_bool, cl_kernel, cl_kernel_arg_info, cl_kernel_exec_info,
    cl_kernel_info, cl_kernel_sub_group_info, cl_kernel_work_group_info, cl_mem, cl_mem_device_address_ext, cl_uint,
    cl_ulong,
};

use crate::answer::{many, one, string, unknown};
use crate::arguments::{Out, nonempty, put_list, required, text};
use crate::handle::{Handle, Object};

returning_pointer!(
    fn clCreateKernel(program: Handle<Program>, name: *const c_char) {
        Ok(Kernel::new(program.share()?, &required(unsafe { text(name) }, "kernel_name")?)?.publish())
    }

    fn clCloneKernel(kernel: Handle<Kernel>) {
        Ok(kernel.get()?.duplicate().publish())
    }
);

/// The handle that an argument's value holds. No value counts as a null handle.
///
/// # Safety
/// A value that is not null must have `size` bytes.
unsafe fn handle_in<T: Object>(size: usize, value: *const u8) -> Result<Handle<T>> {
    ensure!(size == size_of::<cl_mem>(), CL_INVALID_ARG_SIZE, "a {}'s handle does not have {size} bytes", T::NAME);
    unsafe {
        Ok(Handle::new(if value.is_null() { std::ptr::null_mut() } else { value.cast::<cl_mem>().read_unaligned() }))
    }
}

/// # Safety
/// A value that is not null must have `size` bytes.
#[inline]
pub unsafe fn set_argument(kernel: &Kernel, index: cl_uint, size: usize, value: *const u8) -> Result<()> {
    let parameter = kernel.parameter(index)?;
    let sampler;
    let argument = match parameter.kind {
        ArgKind::Value => {
            let bytes = parameter.size as usize;
            ensure!(!value.is_null(), CL_INVALID_ARG_VALUE, "argument {index} needs a value");
            ensure!(size == bytes, CL_INVALID_ARG_SIZE, "argument {index} has {bytes} bytes, not {size}");
            Argument::Bytes(unsafe { std::slice::from_raw_parts(value, size) })
        }
        ArgKind::Local => {
            ensure!(value.is_null(), CL_INVALID_ARG_VALUE, "argument {index} is local, and takes no value");
            Argument::LocalBytes(size)
        }
        ArgKind::Global | ArgKind::Constant => match unsafe { handle_in::<Memory>(size, value) }? {
            buffer if buffer.is_null() => Argument::Pointer(0),
            buffer => Argument::Object(buffer.share()?),
        },
        ArgKind::Image(..) => Argument::Object(unsafe { handle_in(size, value) }?.share()?),
        ArgKind::Sampler => {
            sampler = unsafe { handle_in::<Sampler>(size, value) }?;
            Argument::Sampler(sampler.get()?)
        }
    };
    kernel.set_argument(index, argument)
}

pub fn set_svm_pointer(kernel: &Kernel, index: cl_uint, pointer: *const c_void) -> Result<()> {
    kernel.context().needs_host_device("shared memory")?;
    kernel.set_argument(index, Argument::Pointer(pointer as usize))
}

/// # Safety
/// A value that is not null must have `size` bytes.
pub unsafe fn set_exec_info(
    kernel: &Kernel,
    name: cl_kernel_exec_info,
    size: usize,
    value: *const c_void,
) -> Result<()> {
    if name == CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT {
        const BYTES: usize = size_of::<cl_mem_device_address_ext>();
        let is_list = size.is_multiple_of(BYTES) && (size == 0 || !value.is_null());
        ensure!(is_list, CL_INVALID_VALUE, "the value is not a list of addresses");
        let address = |index| unsafe { value.cast::<cl_mem_device_address_ext>().add(index).read_unaligned() };
        kernel.set_device_pointers((0..size / BYTES).map(address).collect());
        return Ok(());
    }
    // A CPU's kernels reach all of the host's memory, so there is nothing else to record.
    let fits = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => size.is_multiple_of(size_of::<usize>()),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
        | CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => size == size_of::<cl_bool>(),
        _ => fail!(CL_INVALID_VALUE, "{name:#x} is not a kind of execution information"),
    };
    kernel.context().needs_host_device("shared memory")?;
    ensure!(fits && (size == 0 || !value.is_null()), CL_INVALID_VALUE, "the value is null or has the wrong size");
    Ok(())
}

returning_code!(
    fn clRetainKernel(kernel: Handle<Kernel>) {
        kernel.retain()
    }

    fn clReleaseKernel(kernel: Handle<Kernel>) {
        kernel.release()
    }

    fn clCreateKernelsInProgram(program: Handle<Program>, room: cl_uint, kernels: *mut cl_kernel, count: Out<cl_uint>) {
        let program = program.share()?;
        let names = program.kernel_names()?;
        if kernels.is_null() {
            count.put(names.len() as cl_uint);
            return Ok(());
        }
        let mut made = Vec::new();
        ensure!(room as usize >= names.len(), CL_INVALID_VALUE, "the program has {} kernels", names.len());
        for name in names {
            match Kernel::new(program.clone(), &name) {
                // The specification leaves out a kernel that differs between devices.
                Err(error) if error.code == CL_INVALID_KERNEL_DEFINITION => {}
                kernel => made.push(kernel?),
            }
        }
        unsafe { put_list(made.into_iter().map(Object::publish), room, kernels, &count) };
        Ok(())
    }

    fn clSetKernelArg(kernel: Handle<Kernel>, index: cl_uint, size: usize, value: *const u8) {
        unsafe { set_argument(kernel.get()?, index, size, value) }
    }

    fn clSetKernelArgSVMPointer(kernel: Handle<Kernel>, index: cl_uint, pointer: *const c_void) {
        set_svm_pointer(kernel.get()?, index, pointer)
    }

    fn clSetKernelArgDevicePointerEXT(kernel: Handle<Kernel>, index: cl_uint, address: cl_mem_device_address_ext) {
        kernel.get()?.set_argument(index, Argument::DevicePointer(address))
    }

    fn clSetKernelExecInfo(kernel: Handle<Kernel>, name: cl_kernel_exec_info, size: usize, value: *const c_void) {
        unsafe { set_exec_info(kernel.get()?, name, size, value) }
    }

    /// The room for one answer tells its number of dimensions, so this is no ordinary query.
    fn clGetKernelSubGroupInfo(
        kernel: Handle<Kernel>,
        device: Handle<DeviceObject>,
        name: cl_kernel_sub_group_info,
        input_size: usize,
        input: *const usize,
        room: usize,
        value: *mut c_void,
        size: Out<usize>,
    ) {
        const WORD: usize = size_of::<usize>();
        let kernel = kernel.get()?;
        let device = kernel.device(device.optional()?)?;
        let info = kernel.info_on(device)?;
        let lanes = info.sub_group_size(device.target()) as usize;
        let words = |most: usize| {
            let is_valid = input_size.is_multiple_of(WORD) && input_size <= most * WORD;
            ensure!(is_valid, CL_INVALID_VALUE, "input_value_size is not that of 1 to {most} sizes");
            unsafe { nonempty(&input, input_size / WORD, "input_value") }
        };
        let largest_group = || Ok::<_, epicl_runtime::Error>(kernel.limits(device)?.max_work_group_size as usize);
        let answer = match name {
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => words(3).map(|_| one(lanes))?,
            CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => {
                one(words(3)?.iter().fold(1usize, |items, &size| items.saturating_mul(size)).div_ceil(lanes))
            }
            CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                let (items, dimensions) = (words(1)?[0].saturating_mul(lanes), (room / WORD).clamp(1, 3));
                let local = info.required_local_size.map_or([items, 1, 1], |size| size.map(|size| size as usize));
                let total: usize = local[..dimensions].iter().product();
                let is_possible = items > 0 && total <= largest_group()? && total.next_multiple_of(lanes) == items;
                many(&if is_possible { local } else { [0; 3] }[..dimensions])
            }
            CL_KERNEL_MAX_NUM_SUB_GROUPS => one(largest_group()?.div_ceil(lanes)),
            CL_KERNEL_COMPILE_NUM_SUB_GROUPS => one::<usize>(0),
            CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => one(info.required_sub_group_size.unwrap_or(0) as usize),
            _ => return Err(unknown(name)),
        };
        unsafe { answer.write(room, value, &size) }
    }
);

answering!(
    fn clGetKernelInfo(kernel: Handle<Kernel>, name: cl_kernel_info) {
        let kernel = kernel.get()?;
        Ok(match name {
            CL_KERNEL_FUNCTION_NAME => string(&kernel.info().name),
            CL_KERNEL_NUM_ARGS => one(kernel.info().args.len() as cl_uint),
            CL_KERNEL_REFERENCE_COUNT => one::<cl_uint>(kernel.references()),
            CL_KERNEL_CONTEXT => one(Kernel::context(kernel).handle()),
            CL_KERNEL_PROGRAM => one(kernel.program().handle()),
            CL_KERNEL_ATTRIBUTES => string(&kernel.info().attributes),
            _ => return Err(unknown(name)),
        })
    }

    fn clGetKernelWorkGroupInfo(kernel: Handle<Kernel>, device: Handle<DeviceObject>, name: cl_kernel_work_group_info) {
        let kernel = kernel.get()?;
        let device = kernel.device(device.optional()?)?;
        let info = kernel.info_on(device)?;
        Ok(match name {
            CL_KERNEL_WORK_GROUP_SIZE => one(kernel.limits(device)?.max_work_group_size as usize),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
                many(&info.required_local_size.unwrap_or([0; 3]).map(|size| size as usize))
            }
            CL_KERNEL_LOCAL_MEM_SIZE => {
                one::<cl_ulong>(kernel.limits(device)?.local_bytes.saturating_add(kernel.local_argument_bytes()))
            }
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => one(kernel.limits(device)?.preferred_multiple as usize),
            CL_KERNEL_PRIVATE_MEM_SIZE => one::<cl_ulong>(kernel.limits(device)?.private_bytes),
            // 0 would promise that nothing is spilled, which gcc does not tell.
            CL_KERNEL_SPILL_MEM_SIZE_INTEL => one::<cl_ulong>(kernel.limits(device)?.private_bytes.max(1)),
            _ => return Err(unknown(name)),
        })
    }

    fn clGetKernelArgInfo(kernel: Handle<Kernel>, index: cl_uint, name: cl_kernel_arg_info) {
        let kernel = kernel.get()?;
        let (parameter, source) = (kernel.parameter(index)?, kernel.parameter_source(index)?);
        Ok(match name {
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => one::<cl_uint>(match parameter.kind {
                ArgKind::Global | ArgKind::Image(..) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                ArgKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                ArgKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
                ArgKind::Value | ArgKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            }),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => one::<cl_uint>(match parameter.kind {
                ArgKind::Image(_, AccessQualifier::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                ArgKind::Image(_, AccessQualifier::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                ArgKind::Image(_, AccessQualifier::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
                _ => CL_KERNEL_ARG_ACCESS_NONE,
            }),
            CL_KERNEL_ARG_TYPE_QUALIFIER => {
                let qualifiers = [
                    (source.is_const || parameter.kind == ArgKind::Constant, CL_KERNEL_ARG_TYPE_CONST),
                    (source.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
                    (source.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
                ];
                one::<cl_bitfield>(qualifiers.iter().filter(|(holds, _)| *holds).map(|&(_, bit)| u64::from(bit)).sum())
            }
            CL_KERNEL_ARG_TYPE_NAME => string(&source.type_name),
            CL_KERNEL_ARG_NAME => string(&source.name),
            _ => return Err(unknown(name)),
        })
    }
);
