//! Program objects: what they were made from, and how far each device has built them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use epicl_compiler_driver::{BinaryKind, BuildError, Compiler, ErrorKind, Header as Include, Input};
use opencl_sys::{
    CL_BUILD_ERROR, CL_BUILD_IN_PROGRESS, CL_BUILD_NONE, CL_BUILD_PROGRAM_FAILURE, CL_BUILD_SUCCESS,
    CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_BINARY, CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS,
    CL_INVALID_DEVICE, CL_INVALID_LINKER_OPTIONS, CL_INVALID_OPERATION, CL_INVALID_PROGRAM,
    CL_INVALID_PROGRAM_EXECUTABLE, CL_INVALID_SPEC_ID, CL_INVALID_VALUE, CL_LINK_PROGRAM_FAILURE, CL_OUT_OF_RESOURCES,
    cl_build_status, cl_int,
};

use crate::device::{DeviceKernel, Executable};
use crate::process::lock;
use crate::{Context, DeviceObject, Error, Header, Memory, Result, ensure, error, fail};

pub enum Origin {
    Source(Arc<[u8]>),
    /// With the id and the size of each specialisation constant.
    Spirv(Vec<u8>, BTreeMap<u32, usize>),
    /// One for each of the program's devices.
    Binaries(Vec<Arc<Executable>>),
    Linked,
}

/// A built program on one device.
pub(crate) struct Installed {
    pub executable: Arc<Executable>,
    /// The block of program-scope variables, if it has any.
    pub variables: Option<Arc<Memory>>,
    /// The index in the context of the device that it was built for.
    device: usize,
    kernels: Vec<OnceLock<Arc<dyn DeviceKernel>>>,
}

impl Installed {
    fn new(context: &Arc<Context>, device: usize, executable: Arc<Executable>) -> Result<Arc<Self>> {
        let (block, mut variables) = (executable.variables(), None);
        if block.size > 0 {
            let most = context.devices[device].properties.max_allocation_bytes;
            ensure!(block.size <= most, CL_OUT_OF_RESOURCES, "the program's variables take more than {most} bytes");
            let memory = Memory::internal(context.clone(), block.size as usize, block.align as usize)?;
            if context.engines[device].residency.is_none() {
                memory.initialise(&block.image(memory.address() as u64));
            }
            variables = Some(memory);
        }
        let kernels = executable.kernels().iter().map(|_| OnceLock::new()).collect();
        Ok(Arc::new(Self { executable, variables, device, kernels }))
    }

    pub fn kernel(&self, context: &Context, device: usize, index: usize) -> Arc<dyn DeviceKernel> {
        let name = &self.executable.kernels()[index].name;
        let make = || context.engines[device].device.kernel(&self.executable, name);
        // A sub-device runs its parent's build on its own threads.
        if device == self.device { self.kernels[index].get_or_init(make).clone() } else { make() }
    }
}

#[derive(Clone)]
pub struct BuildState {
    pub status: cl_build_status,
    pub options: String,
    pub binary: Option<Arc<Executable>>,
    /// The log of a build that failed.
    failure: String,
    pub(crate) installed: Option<Arc<Installed>>,
}

impl BuildState {
    fn new(status: cl_build_status, options: &str, binary: Option<Arc<Executable>>) -> Self {
        Self { status, options: options.into(), binary, failure: String::new(), installed: None }
    }

    pub fn log(&self) -> String {
        match &self.binary {
            Some(binary) if self.status == CL_BUILD_SUCCESS => binary.log(),
            _ => self.failure.clone(),
        }
    }
}

/// The error codes of one of the three calls that build.
struct Codes {
    options: cl_int,
    failure: cl_int,
}

#[repr(C)]
pub struct Program {
    header: Header,
    pub context: Arc<Context>,
    pub devices: Vec<Arc<DeviceObject>>,
    pub origin: Origin,
    /// One for each of `devices`.
    states: Mutex<Vec<BuildState>>,
    constants: Mutex<BTreeMap<u32, Vec<u8>>>,
    /// The kernel objects that the application holds. A build is refused while there are any.
    pub(crate) kernel_objects: AtomicUsize,
}

impl Program {
    fn new(context: Arc<Context>, devices: Vec<Arc<DeviceObject>>, origin: Origin) -> Arc<Self> {
        let binary = |index: usize| if let Origin::Binaries(all) = &origin { Some(all[index].clone()) } else { None };
        let states = (0..devices.len()).map(|index| BuildState::new(CL_BUILD_NONE, "", binary(index))).collect();
        let (states, constants) = (Mutex::new(states), Mutex::default());
        Arc::new(Self {
            header: Header::default(),
            context,
            devices,
            origin,
            states,
            constants,
            kernel_objects: 0.into(),
        })
    }

    pub fn from_source(context: Arc<Context>, source: Vec<u8>) -> Arc<Self> {
        Self::new(context.clone(), context.devices.clone(), Origin::Source(source.into()))
    }

    pub fn from_spirv(context: Arc<Context>, module: &[u8]) -> Result<Arc<Self>> {
        let constants =
            epicl_compiler_driver::spirv_constants(module).map_err(|why| error!(CL_INVALID_VALUE, "{why}"))?;
        Ok(Self::new(
            context.clone(),
            context.devices.clone(),
            Origin::Spirv(module.to_vec(), constants.into_iter().collect()),
        ))
    }

    pub fn load_binary(context: &Context, device: &DeviceObject, bytes: &[u8]) -> Result<Arc<Executable>> {
        let compiler = &context.engines[context.index_of(device)?].compiler;
        compiler.load(bytes).map_err(|failure| error!(CL_INVALID_BINARY, "{}", failure.log.trim_end()))
    }

    pub fn from_binaries(
        context: Arc<Context>,
        devices: Vec<Arc<DeviceObject>>,
        binaries: Vec<Arc<Executable>>,
    ) -> Arc<Self> {
        let program = Self::new(context, devices, Origin::Binaries(binaries));
        // Other drivers give kernels from an executable with no clBuildProgram, and programs rely on it.
        for (state, device) in lock(&program.states).iter_mut().zip(&program.devices) {
            let executable = state.binary.clone().filter(|binary| binary.kind() == BinaryKind::Executable);
            let install = |binary| Installed::new(&program.context, program.context.index_of(device)?, binary);
            state.installed = executable.and_then(|binary| install(binary).ok());
        }
        program
    }

    /// The device's place in [`Program::devices`].
    pub fn index_of(&self, device: &DeviceObject) -> Result<usize> {
        let index = self.devices.iter().position(|known| std::ptr::eq(&**known, device));
        index.ok_or_else(|| error!(CL_INVALID_DEVICE, "{} is not a device of this program", device.properties.name))
    }

    /// One for each of [`Program::devices`]. A sub-device with no build of its own has its parent's.
    pub fn states(&self) -> Vec<BuildState> {
        let states = lock(&self.states);
        let state_of = |(device, own): (&Arc<DeviceObject>, &BuildState)| {
            let mut lineage = device.lineage().filter_map(|device| Some(&states[self.index_of(device).ok()?]));
            lineage.find(|state| state.status != CL_BUILD_NONE || state.binary.is_some()).unwrap_or(own).clone()
        };
        self.devices.iter().zip(states.iter()).map(state_of).collect()
    }

    /// The names of the kernels, on the first device that has them built.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let installed = self.states().into_iter().find_map(|state| state.installed).ok_or_else(not_built)?;
        Ok(installed.executable.kernels().iter().map(|kernel| kernel.name.clone()).collect())
    }

    /// For each device of the context, what has been built for it or for a device that it is part of. Counts a
    /// kernel object, under the same lock that a build takes to see the count.
    pub(crate) fn attach_kernel(&self) -> Vec<Option<Arc<Installed>>> {
        let states = lock(&self.states);
        self.kernel_objects.fetch_add(1, Ordering::Relaxed);
        let built_for = |device| states[self.index_of(device).ok()?].installed.clone();
        self.context.devices.iter().map(|device| device.lineage().find_map(built_for)).collect()
    }

    pub fn set_constant(&self, id: u32, size: usize, value: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
        let Origin::Spirv(_, known) = &self.origin else { fail!(CL_INVALID_PROGRAM, "the program is not from SPIR-V") };
        let Some(&bytes) = known.get(&id) else {
            fail!(CL_INVALID_SPEC_ID, "the module has no specialisation constant {id}")
        };
        ensure!(size == bytes, CL_INVALID_VALUE, "specialisation constant {id} has {bytes} bytes, not {size}");
        let value = value()?;
        lock(&self.constants).insert(id, value);
        Ok(())
    }

    fn input<'a>(&'a self, index: usize, constants: &'a [(u32, Vec<u8>)]) -> Input<'a> {
        match &self.origin {
            Origin::Source(text) => Input::Source(text),
            Origin::Spirv(module, _) => Input::Spirv { module, constants },
            Origin::Binaries(binaries) => Input::Binary(&binaries[index]),
            Origin::Linked => unreachable!("a linked program is not built again"),
        }
    }

    pub fn build(&self, devices: &[Arc<DeviceObject>], options: &str) -> Result<()> {
        ensure!(!matches!(self.origin, Origin::Linked), CL_INVALID_OPERATION, "a linked program cannot be built");
        let constants = Vec::from_iter(lock(&self.constants).clone());
        let codes = Codes { options: CL_INVALID_BUILD_OPTIONS, failure: CL_BUILD_PROGRAM_FAILURE };
        self.for_each(devices, options, codes, |index, compiler| compiler.build(self.input(index, &constants), options))
    }

    pub fn compile(&self, devices: &[Arc<DeviceObject>], options: &str, headers: &[(String, &Program)]) -> Result<()> {
        let has_text = matches!(self.origin, Origin::Source(_) | Origin::Spirv(..));
        ensure!(has_text, CL_INVALID_OPERATION, "the program has neither source nor SPIR-V");
        let mut includes = Vec::new();
        for (name, header) in headers {
            self.context.owns(&header.context, "header")?;
            let Origin::Source(text) = &header.origin else {
                fail!(CL_INVALID_OPERATION, "the header {name} has no source")
            };
            includes.push(Include { name: name.clone(), text: text.clone() });
        }
        let constants = Vec::from_iter(lock(&self.constants).clone());
        let codes = Codes { options: CL_INVALID_COMPILER_OPTIONS, failure: CL_COMPILE_PROGRAM_FAILURE };
        self.for_each(devices, options, codes, |index, compiler| {
            compiler.compile(self.input(index, &constants), options, &includes)
        })
    }

    /// Once linking has begun there is a program, for its log, whatever the outcome.
    pub fn link(
        context: Arc<Context>,
        devices: Vec<Arc<DeviceObject>>,
        options: &str,
        inputs: &[&Program],
    ) -> Result<(Arc<Self>, Result<()>)> {
        inputs.iter().try_for_each(|input| context.owns(&input.context, "input program"))?;
        let (mut objects, mut linked) = (Vec::new(), Vec::new());
        for device in &devices {
            context.index_of(device)?;
            let found: Vec<_> = inputs.iter().filter_map(|input| input.linkable(device)).collect();
            let name = &device.properties.name;
            ensure!(
                found.is_empty() || found.len() == inputs.len(),
                CL_INVALID_OPERATION,
                "only some of the inputs are compiled objects or libraries for {name}"
            );
            if !found.is_empty() {
                linked.push(device.clone());
            }
            objects.push(found);
        }
        ensure!(!linked.is_empty(), CL_INVALID_OPERATION, "the inputs are not compiled objects or libraries");
        let program = Self::new(context, devices, Origin::Linked);
        let codes = Codes { options: CL_INVALID_LINKER_OPTIONS, failure: CL_LINK_PROGRAM_FAILURE };
        match program.for_each(&linked, options, codes, |index, compiler| compiler.link(&objects[index], options)) {
            Err(failure) if failure.code == CL_INVALID_LINKER_OPTIONS => Err(failure),
            outcome => Ok((program, outcome)),
        }
    }

    fn linkable(&self, device: &DeviceObject) -> Option<Arc<Executable>> {
        let state = &lock(&self.states)[self.index_of(device).ok()?];
        let is_ready =
            |binary: &Arc<Executable>| binary.kind() != BinaryKind::Executable && state.status != CL_BUILD_IN_PROGRESS;
        state.binary.clone().filter(is_ready)
    }

    /// Does one kind of build for each of `devices`, with no lock held, and gives the first failure.
    fn for_each(
        &self,
        devices: &[Arc<DeviceObject>],
        options: &str,
        codes: Codes,
        work: impl Fn(usize, &Arc<Compiler>) -> Result<Arc<Executable>, BuildError>,
    ) -> Result<()> {
        let indices = devices.iter().map(|device| self.index_of(device)).collect::<Result<Vec<_>>>()?;
        self.begin(&indices)?;
        let pointer_bytes = |index: usize| self.devices[index].properties.target.pointer_bytes();
        let (mut failures, mut built_width) = (Vec::new(), None);
        for index in indices {
            let built = Error::catch(|| {
                let device = self.context.index_of(&self.devices[index])?;
                let binary = work(index, &self.context.engines[device].compiler).map_err(|failure| {
                    let code = match failure.kind {
                        ErrorKind::InvalidOptions => codes.options,
                        ErrorKind::InvalidBinary => CL_INVALID_BINARY,
                        ErrorKind::Failed => codes.failure,
                    };
                    Error { code, why: failure.log }
                })?;
                let mut state = BuildState::new(CL_BUILD_SUCCESS, options, Some(binary.clone()));
                if binary.kind() == BinaryKind::Executable {
                    let installed = Installed::new(&self.context, device, binary);
                    state.installed = Some(installed.map_err(|failure| Error { code: codes.failure, ..failure })?);
                }
                built_width = Some(pointer_bytes(index));
                Ok(state)
            });
            let state = built.unwrap_or_else(|failure| {
                let loaded = if let Origin::Binaries(all) = &self.origin { Some(all[index].clone()) } else { None };
                let state =
                    BuildState { failure: failure.why.clone(), ..BuildState::new(CL_BUILD_ERROR, options, loaded) };
                failures.push((pointer_bytes(index), failure));
                state
            });
            let _replaced = std::mem::replace(&mut lock(&self.states)[index], state);
        }
        // A SPIR-V module is for one width of pointers, yet SYCL builds it for every device of the platform.
        if let (Origin::Spirv(..), Some(width)) = (&self.origin, built_width) {
            failures.retain(|&(bytes, _)| bytes == width);
        }
        failures.into_iter().next().map_or(Ok(()), |(_, failure)| Err(failure))
    }

    fn begin(&self, indices: &[usize]) -> Result<()> {
        let mut states = lock(&self.states);
        let kernels = self.kernel_objects.load(Ordering::Relaxed);
        ensure!(kernels == 0, CL_INVALID_OPERATION, "{kernels} kernel objects are attached to the program");
        let is_busy = indices.iter().any(|&index| states[index].status == CL_BUILD_IN_PROGRESS);
        ensure!(!is_busy, CL_INVALID_OPERATION, "another build of the program has not ended");
        for &index in indices {
            states[index].status = CL_BUILD_IN_PROGRESS;
            states[index].installed = None;
        }
        Ok(())
    }
}

pub(crate) fn not_built() -> Error {
    error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built")
}
