//! From a source or a binary to a program, for as many of a context's devices as can run it.

use std::ptr::{null, null_mut};

use epicl_stdcl_object::{CPU_OPTION, EPICL_OPTIONS, KERNEL_HEADER, OPTIONS, Unit};
use opencl_sys::{
    CL_DEVICE_NAME, CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_PLATFORM_NAME, CL_PROGRAM_BUILD_LOG,
    CL_PROGRAM_KERNEL_NAMES, cl_uint,
};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::opencl::{Device, Owned, c_string, check, cl, create, function, loader, query};

pub struct Built {
    pub program: Owned,
    pub file: String,
    pub kernels: Vec<String>,
    /// The devices that it was not built for, each with its log.
    pub refusals: Vec<(Device, String)>,
}

/// One word of a string of build options.
pub fn quoted(word: &str) -> String {
    let is_plain = !word.contains(|c: char| c.is_whitespace() || c == '"' || c == '\'');
    if is_plain { word.into() } else { format!("\"{}\"", word.replace('"', "\\\"")) }
}

/// A binary comes first, where it serves every device. `options` are for the source.
pub fn build(context: &Context, unit: &Unit, options: &str) -> Result<Built> {
    let devices = context.distinct_devices();
    let takes = |binary, device| from_binary(context, &[device], binary).is_ok();
    let loaded = unit.binary.and_then(|binary| from_binary(context, &devices, binary).ok());
    let (program, refusals) = match (loaded, unit.binary, unit.source) {
        (Some(program), ..) => (program, Vec::new()),
        (None, binary, source) => {
            let (served, others): (Vec<_>, Vec<_>) =
                devices.iter().partition(|&&device| binary.is_some_and(|binary| takes(binary, device)));
            let compiled = source.map(|source| from_source(context, unit, source, options));
            let reaches = |device: &Device, refusals: &[(Device, String)]| refusals.iter().all(|one| one.0 != *device);
            match (compiled, binary) {
                (Some(Ok(built)), _) if served.iter().all(|device| reaches(device, &built.1)) => built,
                (_, Some(binary)) if !served.is_empty() => {
                    let refusals = others.into_iter().map(|device| (device, "the binary has no code for it".into()));
                    (from_binary(context, &served, binary)?, refusals.collect())
                }
                (Some(compiled), _) => compiled?,
                (None, _) => return Err(Error::NoCode(unit.file.into())),
            }
        }
    };
    // SAFETY: the program is alive.
    let names = unsafe { query!(clGetProgramInfo(program.raw(), CL_PROGRAM_KERNEL_NAMES)) }?.text();
    let kernels = names.split(';').filter(|name| !name.is_empty()).map(String::from).collect();
    Ok(Built { program, file: unit.file.into(), kernels, refusals })
}

fn from_binary(context: &Context, devices: &[Device], binary: &[u8]) -> Result<Owned> {
    let (context, count, list) = (context.raw()?, devices.len() as cl_uint, devices.as_ptr().cast());
    let (lengths, mut binaries) = (vec![binary.len(); devices.len()], vec![binary.as_ptr(); devices.len()]);
    // SAFETY: each array has an entry for each device.
    unsafe {
        let program = create!(
            clCreateProgramWithBinary(context, count, list, lengths.as_ptr(), binaries.as_mut_ptr(), null_mut()),
            clReleaseProgram
        )?;
        cl!(clBuildProgram(program.raw(), count, list, c"-cl-kernel-arg-info".as_ptr(), None, null_mut()))?;
        Ok(program)
    }
}

fn options_for(context: &Context, device: Device, unit: &Unit, own: &str) -> String {
    let mut words = OPTIONS.to_vec();
    let kind = device.number(CL_DEVICE_TYPE);
    words.extend((kind & CL_DEVICE_TYPE_CPU != 0).then_some(CPU_OPTION));
    words.extend((kind & CL_DEVICE_TYPE_GPU != 0).then_some("-D__GPU__"));
    let platform = context.platform.text(CL_PLATFORM_NAME);
    if context.platform.is_epicl() {
        words.extend(EPICL_OPTIONS.into_iter().chain(["-s", unit.file]));
    } else {
        words.extend(platform.contains("AMD").then_some("-D__AMD__"));
        words.extend(platform.contains("NVIDIA").then_some("-D__NVIDIA__"));
    }
    words.extend(&unit.options);
    let words: Vec<_> = words.into_iter().map(quoted).collect();
    format!("{} {own} -I .", words.join(" "))
}

fn with_source(context: &Context, source: &[u8]) -> Result<Owned> {
    // A length of 0 would mean that the text ends in a NUL.
    let source = if source.is_empty() { b"\n" } else { source };
    let (context, mut text) = (context.raw()?, source.as_ptr().cast());
    // SAFETY: one text, with its length.
    unsafe { create!(clCreateProgramWithSource(context, 1, &mut text, &source.len()), clReleaseProgram) }
}

fn log_of(program: &Owned, device: Device, error: &Error) -> String {
    // SAFETY: the driver checks the program.
    let log = unsafe { query!(clGetProgramBuildInfo(program.raw(), device.raw(), CL_PROGRAM_BUILD_LOG)) };
    log.map(|log| log.text()).ok().filter(|log| !log.is_empty()).unwrap_or_else(|| error.to_string())
}

/// Compiles and links in two steps, because only `clCompileProgram` takes a header that is not a file.
fn from_source(context: &Context, unit: &Unit, source: &[u8], options: &str) -> Result<(Owned, Vec<(Device, String)>)> {
    let (program, header) = (with_source(context, source)?, with_source(context, KERNEL_HEADER.1.as_bytes())?);
    let (header_name, raw_context, link) = (c_string(KERNEL_HEADER.0), context.raw()?, function!(clLinkProgram)?);
    let compile = |device: Device| {
        let (options, mut names) = (c_string(&options_for(context, device, unit, options)), header_name.as_ptr());
        let (raw, list, header) = (program.raw(), &device.raw(), &header.raw());
        // SAFETY: one device and one header.
        unsafe { cl!(clCompileProgram(raw, 1, list, options.as_ptr(), 1, header, &mut names, None, null_mut())) }
            .map_err(|error| log_of(&program, device, &error))
    };
    let link = |devices: &[Device]| {
        let (count, list, mut code) = (devices.len() as cl_uint, devices.as_ptr().cast(), 0);
        // SAFETY: one program. A link that fails may give a program too, for its log.
        let linked = unsafe {
            let linked = link(raw_context, count, list, null(), 1, &program.raw(), None, null_mut(), &mut code);
            Owned::new(linked, loader().clReleaseProgram)
        };
        check("clLinkProgram", code).map_err(|error| log_of(&linked, devices[0], &error)).map(|()| linked)
    };

    let (mut served, mut refusals, mut linked) = (Vec::new(), Vec::new(), None);
    for device in context.distinct_devices() {
        match compile(device).and_then(|()| link(&[device])) {
            Ok(program) => {
                served.push(device);
                linked = Some(program);
            }
            Err(log) => refusals.push((device, log)),
        }
    }
    let failure = |log| Error::Build { file: unit.file.into(), log };
    match linked {
        Some(linked) if served.len() == 1 => Ok((linked, refusals)),
        Some(_) => Ok((link(&served).map_err(failure)?, refusals)),
        None => Err(failure(refusals.swap_remove(0).1)),
    }
}

impl Built {
    pub fn check_device(&self, device: Device) -> Result<()> {
        let Some((_, log)) = self.refusals.iter().find(|(refused, _)| *refused == device) else { return Ok(()) };
        Err(Error::Build { file: format!("for {}, {}", device.text(CL_DEVICE_NAME), self.file), log: log.clone() })
    }
}
