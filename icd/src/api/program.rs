//! Programs. Builds end before the call returns, and then call back.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;

use epicl_compiler_driver::BinaryKind;
use epicl_runtime::{BuildState, Context, DeviceObject, Origin, Program, Result, ensure, error};
use opencl_sys::{
    CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_VALUE, CL_LINK_PROGRAM_FAILURE,
    CL_OUT_OF_HOST_MEMORY, CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BINARY_TYPE,
    CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, CL_PROGRAM_BINARY_TYPE_LIBRARY,
    CL_PROGRAM_BINARY_TYPE_NONE, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, CL_PROGRAM_BUILD_LOG,
    CL_PROGRAM_BUILD_OPTIONS, CL_PROGRAM_BUILD_STATUS, CL_PROGRAM_CONTEXT, CL_PROGRAM_DEVICES, CL_PROGRAM_IL,
    CL_PROGRAM_KERNEL_NAMES, CL_PROGRAM_NUM_DEVICES, CL_PROGRAM_NUM_KERNELS, CL_PROGRAM_REFERENCE_COUNT,
    CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, CL_PROGRAM_SOURCE, CL_SUCCESS,
    cl_build_status, cl_int, cl_program, cl_program_build_info, cl_program_info, cl_uint,
};

use crate::answer::{Answer, flag, many, one, string, unknown};
use crate::arguments::{Out, UserData, list, nonempty, text};
use crate::entry::{created, failed};
use crate::handle::{Handle, Object};

type Notify = Option<unsafe extern "C" fn(cl_program, UserData)>;
type Devices = Vec<Arc<DeviceObject>>;

/// The devices that a build names, or `all` if it names none.
///
/// # Safety
/// As for [`list`].
unsafe fn chosen(devices: *const Handle<DeviceObject>, count: cl_uint, all: &Devices) -> Result<Devices> {
    match unsafe { list(&devices, count as usize, "device_list") }? {
        [] => Ok(all.clone()),
        named => named.iter().map(Handle::share).collect(),
    }
}

/// Calls back unless the build was refused before it began.
fn ended(program: &Program, outcome: Result<()>, notify: Notify, user_data: UserData) -> Result<()> {
    let failures = [CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE];
    if let (Some(notify), true) = (notify, outcome.as_ref().err().is_none_or(|error| failures.contains(&error.code))) {
        unsafe { notify(program.handle(), user_data) };
    }
    outcome
}

returning_pointer!(
    fn clCreateProgramWithSource(
        context: Handle<Context>,
        count: cl_uint,
        strings: *const *const c_char,
        lengths: *const usize,
    ) {
        let (context, mut source) = (context.share()?, Vec::new());
        for (index, &piece) in unsafe { nonempty(&strings, count as usize, "strings") }?.iter().enumerate() {
            ensure!(!piece.is_null(), CL_INVALID_VALUE, "string {index} is null");
            let bytes = match if lengths.is_null() { 0 } else { unsafe { *lengths.add(index) } } {
                0 => unsafe { CStr::from_ptr(piece) }.to_bytes(),
                length => unsafe { std::slice::from_raw_parts(piece.cast::<u8>(), length) },
            };
            // Some programs count the closing NUL.
            let bytes = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
            source
                .try_reserve(bytes.len())
                .map_err(|_| error!(CL_OUT_OF_HOST_MEMORY, "there is no room for the source"))?;
            source.extend_from_slice(bytes);
        }
        Ok(Program::from_source(context, source).publish())
    }

    fn clCreateProgramWithIL(context: Handle<Context>, module: *const u8, length: usize) {
        Ok(Program::from_spirv(context.share()?, unsafe { nonempty(&module, length, "il") }?)?.publish())
    }

    fn clCreateProgramWithBinary(
        context: Handle<Context>,
        count: cl_uint,
        devices: *const Handle<DeviceObject>,
        lengths: *const usize,
        binaries: *const *const u8,
        statuses: *mut cl_int,
    ) {
        let (context, count) = (context.share()?, count as usize);
        let devices = unsafe { nonempty(&devices, count, "device_list") }?.iter().map(Handle::share);
        let devices = devices.collect::<Result<Devices>>()?;
        devices.iter().try_for_each(|device| context.index_of(device).map(drop))?;
        let (lengths, binaries) =
            unsafe { (nonempty(&lengths, count, "lengths")?, nonempty(&binaries, count, "binaries")?) };
        let load = |index: usize| {
            let bytes = unsafe { nonempty(&binaries[index], lengths[index], "a binary") };
            let loaded = bytes.and_then(|bytes| Program::load_binary(&context, &devices[index], bytes));
            if !statuses.is_null() {
                unsafe { statuses.add(index).write(loaded.as_ref().map_or_else(|error| error.code, |_| CL_SUCCESS)) };
            }
            loaded
        };
        // Every binary gets its status, also after one that is bad.
        let loaded: Vec<_> = (0..count).map(load).collect();
        let loaded = loaded.into_iter().collect::<Result<_>>()?;
        Ok(Program::from_binaries(context, devices, loaded).publish())
    }
);

returning_code!(
    fn clRetainProgram(program: Handle<Program>) {
        program.retain()
    }

    fn clReleaseProgram(program: Handle<Program>) {
        program.release()
    }

    fn clSetProgramSpecializationConstant(program: Handle<Program>, id: cl_uint, size: usize, value: *const u8) {
        program.get()?.set_constant(id, size, || Ok(unsafe { nonempty(&value, size, "spec_value") }?.to_vec()))
    }

    fn clBuildProgram(
        program: Handle<Program>,
        count: cl_uint,
        devices: *const Handle<DeviceObject>,
        options: *const c_char,
        notify: Notify,
        user_data: UserData,
    ) {
        let program = program.share()?;
        user_data.needs_callback(notify.is_some())?;
        let (devices, options) =
            unsafe { (chosen(devices, count, &program.devices)?, text(options).unwrap_or_default()) };
        ended(&program, program.build(&devices, &options), notify, user_data)
    }

    fn clCompileProgram(
        program: Handle<Program>,
        count: cl_uint,
        devices: *const Handle<DeviceObject>,
        options: *const c_char,
        header_count: cl_uint,
        headers: *const Handle<Program>,
        header_names: *const *const c_char,
        notify: Notify,
        user_data: UserData,
    ) {
        let program = program.share()?;
        user_data.needs_callback(notify.is_some())?;
        let (devices, options) =
            unsafe { (chosen(devices, count, &program.devices)?, text(options).unwrap_or_default()) };
        let names = unsafe { list(&header_names, header_count as usize, "header_include_names") }?;
        let mut named = Vec::new();
        for (&name, header) in names.iter().zip(unsafe { list(&headers, header_count as usize, "input_headers") }?) {
            named.push((crate::arguments::required(unsafe { text(name) }, "a header's name")?, header.get()?));
        }
        ended(&program, program.compile(&devices, &options, &named), notify, user_data)
    }

    /// `CL_PROGRAM_BINARIES` writes through the pointers that it is given, so this is no ordinary query.
    fn clGetProgramInfo(
        program: Handle<Program>,
        name: cl_program_info,
        room: usize,
        value: *mut c_void,
        size: Out<usize>,
    ) {
        let program = program.get()?;
        if name != CL_PROGRAM_BINARIES {
            return unsafe { info(program, name)?.write(room, value, &size) };
        }
        let bytes = program.devices.len() * size_of::<*mut u8>();
        if !value.is_null() {
            ensure!(room >= bytes, CL_INVALID_VALUE, "there must be a pointer for each of the program's devices");
            for (index, state) in program.states().iter().enumerate() {
                let (to, binary) = (unsafe { *value.cast::<*mut u8>().add(index) }, binary(state));
                if !to.is_null() {
                    unsafe { std::ptr::copy_nonoverlapping(binary.as_ptr(), to, binary.len()) };
                }
            }
        }
        size.put(bytes);
        Ok(())
    }
);

/// A link that fails gives both a code and a program, which has the log.
pub unsafe extern "C" fn clLinkProgram(
    context: Handle<Context>,
    count: cl_uint,
    devices: *const Handle<DeviceObject>,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const Handle<Program>,
    notify: Notify,
    user_data: UserData,
    code: Out<cl_int>,
) -> cl_program {
    let linked = traced!(clLinkProgram(context, count, devices, options, input_count, inputs, notify, user_data) {
        let context = context.share()?;
        user_data.needs_callback(notify.is_some())?;
        let devices = unsafe { chosen(devices, count, &context.devices) }?;
        let inputs = unsafe { nonempty(&inputs, input_count as usize, "input_programs") }?;
        let inputs = inputs.iter().map(Handle::get).collect::<Result<Vec<_>>>()?;
        let (program, outcome) = Program::link(context, devices, &unsafe { text(options) }.unwrap_or_default(), &inputs)?;
        Ok((program.clone().publish(), ended(&program, outcome, notify, user_data)))
    });
    if let Ok((program, Err(error))) = &linked {
        code.put(failed("clLinkProgram", &context, error));
        return *program;
    }
    created(linked.map(|(program, _)| program), code)
}

fn binary(state: &BuildState) -> &[u8] {
    state.binary.as_ref().map_or(&[], |binary| binary.binary())
}

fn info(program: &Program, name: cl_program_info) -> Result<Answer> {
    Ok(match (name, &program.origin) {
        (CL_PROGRAM_REFERENCE_COUNT, _) => one::<cl_uint>(program.references()),
        (CL_PROGRAM_CONTEXT, _) => one(program.context.handle()),
        (CL_PROGRAM_NUM_DEVICES, _) => one(program.devices.len() as cl_uint),
        (CL_PROGRAM_DEVICES, _) => many(&program.devices.iter().map(|device| device.handle()).collect::<Vec<_>>()),
        (CL_PROGRAM_SOURCE, Origin::Source(source)) => string(source),
        (CL_PROGRAM_SOURCE, _) => string(""),
        (CL_PROGRAM_IL, Origin::Spirv(module, _)) => many(module),
        (CL_PROGRAM_IL, _) => many::<u8>(&[]),
        (CL_PROGRAM_BINARY_SIZES, _) => {
            many(&program.states().iter().map(|state| binary(state).len()).collect::<Vec<_>>())
        }
        (CL_PROGRAM_NUM_KERNELS, _) => one::<usize>(program.kernel_names()?.len()),
        (CL_PROGRAM_KERNEL_NAMES, _) => string(program.kernel_names()?.join(";")),
        (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
            program.kernel_names().map(|_| flag(false))?
        }
        _ => return Err(unknown(name)),
    })
}

answering!(
    fn clGetProgramBuildInfo(program: Handle<Program>, device: Handle<DeviceObject>, name: cl_program_build_info) {
        let program = program.get()?;
        let state = &program.states()[program.index_of(device.get()?)?];
        Ok(match name {
            CL_PROGRAM_BUILD_STATUS => one::<cl_build_status>(state.status),
            CL_PROGRAM_BUILD_OPTIONS => string(&state.options),
            CL_PROGRAM_BUILD_LOG => string(state.log()),
            CL_PROGRAM_BINARY_TYPE => one::<cl_uint>(match state.binary.as_ref().map(|binary| binary.kind()) {
                None => CL_PROGRAM_BINARY_TYPE_NONE,
                Some(BinaryKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(BinaryKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Some(BinaryKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            }),
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
                one(state.binary.as_ref().map_or(0, |binary| binary.variables().size as usize))
            }
            _ => return Err(unknown(name)),
        })
    }
);
