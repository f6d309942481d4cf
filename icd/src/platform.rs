//! The one platform, and the list of its devices. Nothing here is ever torn down.

use std::sync::{Arc, OnceLock};

use epicl_config::settings;
use epicl_runtime::device::{Device, HostMemory};
use epicl_runtime::process::{self, PerProcess};
use epicl_runtime::{DeviceObject, Header, Result, ensure};
use opencl_sys::{
    CL_DEVICE_NOT_FOUND, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_CUSTOM,
    CL_DEVICE_TYPE_DEFAULT, CL_DEVICE_TYPE_GPU, CL_INVALID_DEVICE_TYPE, cl_device_type,
};

use crate::handle::Object;

#[repr(C)]
pub struct Platform {
    header: Header,
    /// The CPU, which is the default, comes first.
    pub devices: Vec<Arc<DeviceObject>>,
}

fn cpu() -> &'static (Arc<dyn Device>, Arc<dyn HostMemory>) {
    static CPU: PerProcess<(Arc<dyn Device>, Arc<dyn HostMemory>)> = PerProcess::new();
    CPU.get_or_init(|| epicl_device_cpu::open(settings()))
}

pub fn host_memory() -> Arc<dyn HostMemory> {
    cpu().1.clone()
}

pub fn device_type(device: &DeviceObject) -> cl_device_type {
    if device.target().is_cpu() { CL_DEVICE_TYPE_CPU } else { CL_DEVICE_TYPE_ACCELERATOR }
}

fn log(sentence: &dyn std::fmt::Display) {
    if settings().log {
        process::log(format_args!("{sentence}"));
    }
}

/// Why a child process cannot have a device that its parent had.
#[derive(Debug, thiserror::Error)]
enum ReopenError {
    #[error("{0} is gone")]
    Gone(String),
    #[error("cannot reach {0}: {1}")]
    Unreachable(&'static str, epicl_device_remote::Error),
}

/// A child process makes one connection of its own, for all the machine's devices.
fn remote_devices(destination: &'static str, devices: Vec<Arc<dyn Device>>) -> impl Iterator<Item = Arc<DeviceObject>> {
    let connected = Arc::new(PerProcess::new());
    devices.into_iter().map(move |device| {
        let (connected, name) = (connected.clone(), device.properties().name.clone());
        let reopen = move || match connected.get_or_init(|| epicl_device_remote::connect(destination, settings())) {
            Ok(devices) => devices
                .iter()
                .find(|device| device.properties().name == name)
                .cloned()
                .ok_or_else(|| ReopenError::Gone(name.clone()).into()),
            Err(error) => Err(ReopenError::Unreachable(destination, error.clone()).into()),
        };
        DeviceObject::root(device, Box::new(reopen))
    })
}

impl Platform {
    pub fn get() -> &'static Self {
        static PLATFORM: OnceLock<Arc<Platform>> = OnceLock::new();
        PLATFORM.get_or_init(Self::open)
    }

    fn open() -> Arc<Self> {
        // The hook belongs to this library's own copy of the standard library. A panic is reported as a call's error.
        std::panic::set_hook(Box::new(|panic| log(panic)));
        process::watch_for_fork();
        settings().problems.iter().for_each(|problem| log(problem));
        let mut devices = vec![DeviceObject::root(cpu().0.clone(), Box::new(|| Ok(cpu().0.clone())))];
        if let Some(device) = epicl_device_epiphany::open(settings()) {
            let reopen = || {
                epicl_device_epiphany::open(settings()).ok_or_else(|| ReopenError::Gone("the Epiphany".into()).into())
            };
            devices.push(DeviceObject::root(device, Box::new(reopen)));
        }
        for (destination, remote) in epicl_device_remote::connect_all(settings()) {
            match remote {
                Ok(remote) => devices.extend(remote_devices(destination, remote)),
                Err(error) => log(&format_args!("{destination} is left out: {error}")),
            }
        }
        for device in &devices {
            device.clone().publish();
        }
        let platform = Arc::new(Self { header: Header::default(), devices });
        platform.clone().publish();
        platform
    }

    pub fn devices_of_type(&self, wanted: cl_device_type) -> Result<Vec<Arc<DeviceObject>>> {
        const TYPES: cl_device_type = CL_DEVICE_TYPE_DEFAULT
            | CL_DEVICE_TYPE_CPU
            | CL_DEVICE_TYPE_GPU
            | CL_DEVICE_TYPE_ACCELERATOR
            | CL_DEVICE_TYPE_CUSTOM;
        // Programs that keep `CL_DEVICE_TYPE_ALL` in an `int` pass it with its sign extended.
        let is_all = wanted == CL_DEVICE_TYPE_ALL || wanted == cl_device_type::MAX;
        let is_valid = is_all || (wanted != 0 && wanted & !TYPES == 0);
        ensure!(is_valid, CL_INVALID_DEVICE_TYPE, "{wanted:#x} is not a device type");
        let is_wanted = |&(index, device): &(usize, &Arc<DeviceObject>)| {
            device_type(device) & wanted != 0 || (index == 0 && wanted & CL_DEVICE_TYPE_DEFAULT != 0)
        };
        let found: Vec<_> =
            self.devices.iter().enumerate().filter(is_wanted).map(|(_, device)| device.clone()).collect();
        ensure!(!found.is_empty(), CL_DEVICE_NOT_FOUND, "no device has the type {wanted:#x}");
        Ok(found)
    }
}
