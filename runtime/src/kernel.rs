//! Kernel objects and their arguments.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, Weak};

use epicl_abi::{AccessQualifier, ArgInfo, ArgKind, ArgSource, KernelInfo};
use opencl_sys::{
    CL_INVALID_ARG_INDEX, CL_INVALID_ARG_VALUE, CL_INVALID_DEVICE, CL_INVALID_KERNEL_DEFINITION,
    CL_INVALID_KERNEL_NAME, CL_INVALID_MEM_OBJECT, CL_INVALID_PROGRAM_EXECUTABLE, CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
    CL_MAX_SIZE_RESTRICTION_EXCEEDED, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_OUT_OF_RESOURCES,
};
use smallvec::SmallVec;

use crate::device::{DeviceKernel, KernelLimits};
use crate::launch::{KernelLaunch, Planned};
use crate::process::lock;
use crate::program::{Installed, not_built};
use crate::{Context, DeviceObject, Header, Memory, Origin, Program, Result, Sampler, ensure, error, fail};

/// A value for [`Kernel::set_argument`], of the kind that [`Kernel::parameter`] tells.
pub enum Argument<'a> {
    Bytes(&'a [u8]),
    Object(Arc<Memory>),
    /// Shared virtual memory, or null.
    Pointer(usize),
    /// An address on the device that will run the kernel, in a buffer whose address is fixed.
    DevicePointer(u64),
    LocalBytes(usize),
    Sampler(&'a Sampler),
}

#[derive(Clone, Default)]
pub(crate) enum Bound {
    #[default]
    Unset,
    Bytes(SmallVec<[u8; 16]>),
    /// The specification does not let an argument keep its object alive.
    Object(Weak<Memory>),
    Pointer(usize),
    DevicePointer(u64),
    LocalBytes(usize),
}

/// The kernel on one device.
#[derive(Clone)]
pub(crate) struct Instance {
    pub program: Arc<Installed>,
    pub index: usize,
    pub code: Arc<dyn DeviceKernel>,
}

impl Instance {
    pub fn info(&self) -> &KernelInfo {
        &self.program.executable.kernels()[self.index]
    }
}

#[derive(Clone)]
pub(crate) struct State {
    pub arguments: Vec<Bound>,
    /// They lead to buffers that the kernel uses without an argument for them.
    pub device_pointers: Vec<u64>,
    /// Most launches repeat the shape of the one before.
    pub last_plan: Option<Arc<Planned>>,
    /// A launch with that plan and these arguments. While it is pending, its repeats share it and allocate nothing.
    pub last_launch: Weak<KernelLaunch>,
}

/// Keeps a program from being built again.
struct Attachment(Arc<Program>);

impl Drop for Attachment {
    fn drop(&mut self) {
        self.0.kernel_objects.fetch_sub(1, Ordering::Relaxed);
    }
}

#[repr(C)]
pub struct Kernel {
    header: Header,
    attachment: Attachment,
    /// One for each device of the context. At least one is there.
    instances: Vec<Option<Instance>>,
    pub(crate) state: Mutex<State>,
}

impl Kernel {
    pub fn new(program: Arc<Program>, name: &str) -> Result<Arc<Self>> {
        let (built, attachment) = (program.attach_kernel(), Attachment(program.clone()));
        let count = built.iter().flatten().count();
        if count == 0 {
            return Err(not_built());
        }
        let instance = |(device, installed): (usize, Option<Arc<Installed>>)| {
            let installed = installed?;
            let index = installed.executable.kernel_index(name)?;
            Some(Instance { code: installed.kernel(&program.context, device, index), program: installed, index })
        };
        let instances: Vec<_> = built.into_iter().enumerate().map(instance).collect();
        let infos: Vec<_> = instances.iter().flatten().map(Instance::info).collect();
        ensure!(!infos.is_empty(), CL_INVALID_KERNEL_NAME, "the program has no kernel named {name:?}");
        let agree = infos.len() == count && infos.iter().all(|info| same_parameters(info, infos[0]));
        ensure!(agree, CL_INVALID_KERNEL_DEFINITION, "the kernel {name} differs between the program's devices");
        let state = Mutex::new(State {
            arguments: vec![Bound::Unset; infos[0].args.len()],
            device_pointers: Vec::new(),
            last_plan: None,
            last_launch: Weak::new(),
        });
        Ok(Arc::new(Self { header: Header::default(), attachment, instances, state }))
    }

    pub fn duplicate(&self) -> Arc<Self> {
        self.program().kernel_objects.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self {
            header: Header::default(),
            attachment: Attachment(self.program().clone()),
            instances: self.instances.clone(),
            state: Mutex::new(lock(&self.state).clone()),
        })
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.attachment.0
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.program().context
    }

    /// What is the same on every device.
    pub fn info(&self) -> &KernelInfo {
        self.any_instance().info()
    }

    fn any_instance(&self) -> &Instance {
        self.instances.iter().flatten().next().expect("a kernel exists on some device")
    }

    pub(crate) fn instance(&self, device: usize) -> Result<&Instance> {
        self.instances[device].as_ref().ok_or_else(|| {
            let name = &self.context().devices[device].properties.name;
            error!(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built for {name}")
        })
    }

    /// The device that a query names, or the only one if it names none.
    pub fn device<'a>(&'a self, named: Option<&'a DeviceObject>) -> Result<&'a DeviceObject> {
        match (named, &self.program().devices[..]) {
            (Some(device), _) => Ok(device),
            (None, [only]) => Ok(only),
            _ => fail!(CL_INVALID_DEVICE, "the kernel has several devices, and none is named"),
        }
    }

    fn instance_on(&self, device: &DeviceObject) -> Result<&Instance> {
        let index = device.lineage().find_map(|device| self.context().index_of(device).ok());
        let instance = index.and_then(|index| self.instances[index].as_ref());
        instance.ok_or_else(|| error!(CL_INVALID_DEVICE, "{} is not a device of this kernel", device.properties.name))
    }

    pub fn info_on(&self, device: &DeviceObject) -> Result<&KernelInfo> {
        self.instance_on(device).map(Instance::info)
    }

    pub fn limits(&self, device: &DeviceObject) -> Result<KernelLimits> {
        self.instance_on(device)?.code.limits().map_err(|why| error!(CL_OUT_OF_RESOURCES, "{why}"))
    }

    /// The sum of the `local` arguments that are set.
    pub fn local_argument_bytes(&self) -> u64 {
        let bytes = |bound: &Bound| if let Bound::LocalBytes(bytes) = *bound { bytes as u64 } else { 0 };
        lock(&self.state).arguments.iter().map(bytes).fold(0, u64::saturating_add)
    }

    pub(crate) fn has_all_arguments(&self) -> bool {
        !lock(&self.state).arguments.iter().any(|bound| matches!(bound, Bound::Unset))
    }

    pub fn set_device_pointers(&self, pointers: Vec<u64>) {
        let mut state = lock(&self.state);
        state.device_pointers = pointers;
        state.last_launch = Weak::new();
    }

    pub fn parameter(&self, index: u32) -> Result<&ArgInfo> {
        let KernelInfo { name, args, .. } = self.info();
        let missing = || error!(CL_INVALID_ARG_INDEX, "{name} has {} arguments, so none has index {index}", args.len());
        args.get(index as usize).ok_or_else(missing)
    }

    /// How the source declares an argument.
    pub fn parameter_source(&self, index: u32) -> Result<&ArgSource> {
        let was_asked_for = self.any_instance().program.executable.has_kernel_arg_info();
        let is_kept = was_asked_for || matches!(self.program().origin, Origin::Spirv(..));
        ensure!(is_kept, CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program was built without -cl-kernel-arg-info");
        let source = self.parameter(index)?.source.as_ref();
        source.ok_or_else(|| error!(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the module does not describe its arguments"))
    }

    pub fn set_argument(&self, index: u32, argument: Argument) -> Result<()> {
        let ArgInfo { kind, max_bytes, .. } = *self.parameter(index)?;
        let check_size = |bytes: usize| {
            let most = max_bytes.unwrap_or(u64::MAX);
            ensure!(
                bytes as u64 <= most,
                CL_MAX_SIZE_RESTRICTION_EXCEEDED,
                "argument {index} takes {most} bytes at most, not {bytes}"
            );
            Ok(())
        };
        let bound = match argument {
            Argument::Bytes(bytes) => Bound::Bytes(SmallVec::from_slice(bytes)),
            Argument::LocalBytes(bytes) => check_size(bytes).map(|()| Bound::LocalBytes(bytes))?,
            Argument::Pointer(address) => {
                let is_pointer = matches!(kind, ArgKind::Global | ArgKind::Constant);
                ensure!(is_pointer, CL_INVALID_ARG_VALUE, "argument {index} is not a global or constant pointer");
                Bound::Pointer(address)
            }
            Argument::DevicePointer(address) => {
                ensure!(kind == ArgKind::Global, CL_INVALID_ARG_INDEX, "argument {index} is not a global pointer");
                Bound::DevicePointer(address)
            }
            Argument::Sampler(sampler) => {
                self.context().owns(&sampler.context, "sampler")?;
                Bound::Bytes(SmallVec::from_slice(&sampler.bits.to_le_bytes()))
            }
            Argument::Object(object) => {
                self.context().owns(&object.context, "memory object")?;
                check_object(index, kind, &object)?;
                check_size(object.size)?;
                Bound::Object(Arc::downgrade(&object))
            }
        };
        let mut state = lock(&self.state);
        state.arguments[index as usize] = bound;
        state.last_launch = Weak::new();
        Ok(())
    }
}

fn check_object(index: u32, kind: ArgKind, object: &Memory) -> Result<()> {
    match (kind, &object.image) {
        (ArgKind::Global | ArgKind::Constant, None) => Ok(()),
        (ArgKind::Image(wanted, access), Some(image)) if image.serves(wanted) => {
            let forbidden = match access {
                AccessQualifier::ReadOnly => CL_MEM_WRITE_ONLY,
                AccessQualifier::WriteOnly => CL_MEM_READ_ONLY,
                AccessQualifier::ReadWrite => 0,
            };
            ensure!(
                !object.flags.has(forbidden),
                CL_INVALID_ARG_VALUE,
                "the image's flags forbid argument {index}'s access"
            );
            Ok(())
        }
        _ => fail!(CL_INVALID_MEM_OBJECT, "argument {index} takes another type of memory object"),
    }
}

/// Pointers may differ in size.
fn same_parameters(one: &KernelInfo, other: &KernelInfo) -> bool {
    let same = |(a, b): (&ArgInfo, &ArgInfo)| a.kind == b.kind && (a.kind != ArgKind::Value || a.size == b.size);
    one.args.len() == other.args.len() && one.args.iter().zip(&other.args).all(same)
}
