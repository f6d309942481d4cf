//! Devices and sub-devices as the application names them.

use std::sync::Arc;

use epicl_abi::{Target, features};
use epicl_compiler_driver::Compiler;
use opencl_sys::{
    CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE, CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE,
    CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE, CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE, CL_DEVICE_AFFINITY_DOMAIN_NUMA,
    CL_DEVICE_NOT_AVAILABLE, CL_DEVICE_PARTITION_FAILED, CL_INVALID_DEVICE_PARTITION_COUNT, CL_INVALID_VALUE,
    cl_device_affinity_domain,
};

use crate::device::{Device, Domain, Failure, Properties};
use crate::memory::Residency;
use crate::process::PerProcess;
use crate::{Header, Result, ensure, error};

type Reopen = Box<dyn Fn() -> Result<Arc<dyn Device>, Failure> + Send + Sync>;

/// A device as this process has it open.
pub(crate) struct Engine {
    pub device: Arc<dyn Device>,
    pub compiler: Arc<Compiler>,
    /// Present where the device has memory of its own.
    pub residency: Option<Arc<Residency>>,
}

impl Engine {
    fn new(device: Arc<dyn Device>) -> Arc<Self> {
        let residency = device.separate_memory().is_some().then(|| Arc::new(Residency::new(device.clone())));
        let compiler = if device.pipeline().is_some() { Compiler::for_remote } else { Compiler::new };
        Arc::new(Self { compiler: compiler(device.properties().target), device, residency })
    }
}

pub enum Partition {
    Equally(u32),
    ByCounts(Vec<u32>),
    ByAffinityDomain(cl_device_affinity_domain),
}

/// In the order in which `CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE` tries them.
const DOMAINS: [(cl_device_affinity_domain, Domain); 5] = [
    (CL_DEVICE_AFFINITY_DOMAIN_NUMA, Domain::Numa),
    (CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE, Domain::Cache(4)),
    (CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE, Domain::Cache(3)),
    (CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, Domain::Cache(2)),
    (CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE, Domain::Cache(1)),
];

enum Source {
    Root(PerProcess<Result<Arc<Engine>, Failure>>, Reopen),
    Part { parent: Arc<DeviceObject>, engine: Arc<Engine>, scheme: Arc<Partition> },
}

#[repr(C)]
pub struct DeviceObject {
    header: Header,
    pub properties: Properties,
    shares_host_memory: bool,
    is_remote: bool,
    source: Source,
}

impl DeviceObject {
    /// `reopen` serves a child process, in which the handle stays good.
    pub fn root(device: Arc<dyn Device>, reopen: Reopen) -> Arc<Self> {
        let properties = device.properties().clone();
        let (shares_host_memory, is_remote) = (device.separate_memory().is_none(), device.pipeline().is_some());
        let engine = PerProcess::new();
        let _ = engine.get_or_init(|| Ok(Engine::new(device)));
        Arc::new(Self {
            header: Header::default(),
            properties,
            shares_host_memory,
            is_remote,
            source: Source::Root(engine, reopen),
        })
    }

    pub(crate) fn engine(&self) -> Result<Arc<Engine>> {
        let engine = match &self.source {
            Source::Root(engine, reopen) => engine.get_or_init(|| reopen().map(Engine::new)).clone(),
            Source::Part { engine, .. } => Ok(engine.clone()),
        };
        let unless_lost =
            |engine: Arc<Engine>| engine.device.pipeline().and_then(|pipeline| pipeline.loss()).map_or(Ok(engine), Err);
        engine.and_then(unless_lost).map_err(|why| error!(CL_DEVICE_NOT_AVAILABLE, "{why}"))
    }

    pub fn is_available(&self) -> bool {
        !self.is_remote || self.engine().is_ok()
    }

    pub fn target(&self) -> Target {
        self.properties.target
    }

    pub fn supports(&self, feature: &str) -> bool {
        features::supports(self.target(), feature) && (self.shares_host_memory || !features::needs_host_memory(feature))
    }

    pub fn extensions(&self) -> impl Iterator<Item = &'static str> {
        features::extensions(self.target()).filter(|name| self.supports(name))
    }

    pub fn has_images(&self) -> bool {
        self.target().is_cpu()
    }

    /// Shared virtual memory, native kernels and sub-devices all need this.
    pub fn shares_host_memory(&self) -> bool {
        self.shares_host_memory
    }

    /// The device that this one is part of, and how it was cut.
    pub fn parent(&self) -> Option<(&Arc<Self>, &Partition)> {
        match &self.source {
            Source::Root(..) => None,
            Source::Part { parent, scheme, .. } => Some((parent, scheme)),
        }
    }

    /// Itself, its parent, and so on.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |device| device.parent().map(|(parent, _)| &**parent))
    }

    pub fn max_sub_devices(&self) -> u32 {
        let units = self.properties.compute_units;
        if self.shares_host_memory && units > 1 { units } else { 0 }
    }

    /// The first of the domains that `wanted` names which divides the device, with its parts.
    fn split(&self, wanted: cl_device_affinity_domain) -> Result<(cl_device_affinity_domain, Vec<Arc<dyn Device>>)> {
        let device = &self.engine()?.device;
        let mut named = DOMAINS
            .into_iter()
            .filter(|&(bit, _)| [bit, CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE].contains(&wanted));
        let found = named.find_map(|(bit, domain)| Some((bit, device.partition_by(domain)?)));
        found.ok_or_else(|| error!(CL_INVALID_VALUE, "the affinity domain {wanted:#x} does not divide the device"))
    }

    /// Those that divide the device.
    pub fn affinity_domains(&self) -> cl_device_affinity_domain {
        let dividing = DOMAINS.iter().filter(|&&(bit, _)| self.max_sub_devices() > 0 && self.split(bit).is_ok());
        dividing.fold(0, |bits, (bit, _)| bits | bit | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE)
    }

    /// The compute units of each sub-device that `scheme` makes.
    pub fn part_sizes(&self, scheme: &Partition) -> Result<Vec<u32>> {
        let units = self.max_sub_devices();
        ensure!(units > 0, CL_INVALID_VALUE, "{} cannot be partitioned", self.properties.name);
        match *scheme {
            Partition::Equally(each) => {
                ensure!(each > 0, CL_INVALID_VALUE, "a sub-device needs a compute unit");
                ensure!(each <= units, CL_INVALID_DEVICE_PARTITION_COUNT, "the device has only {units} compute units");
                ensure!(
                    each < units,
                    CL_DEVICE_PARTITION_FAILED,
                    "one part of all {units} compute units is no partition"
                );
                Ok(vec![each; (units / each) as usize])
            }
            Partition::ByCounts(ref counts) => {
                let total: u64 = counts.iter().copied().map(u64::from).sum();
                ensure!(
                    (1..=units.into()).contains(&total),
                    CL_INVALID_DEVICE_PARTITION_COUNT,
                    "the counts add up to {total}, and the device has {units} compute units"
                );
                Ok(counts.clone())
            }
            Partition::ByAffinityDomain(domain) => {
                Ok(self.split(domain)?.1.iter().map(|part| part.properties().compute_units).collect())
            }
        }
    }

    pub fn partition(self: &Arc<Self>, scheme: Partition) -> Result<Vec<Arc<Self>>> {
        let (scheme, parts) = match scheme {
            Partition::ByAffinityDomain(wanted) => {
                self.split(wanted).map(|(found, parts)| (Partition::ByAffinityDomain(found), Some(parts)))?
            }
            _ => {
                let parts = self.engine()?.device.partition(&self.part_sizes(&scheme)?);
                (scheme, parts)
            }
        };
        let parts = parts.ok_or_else(|| error!(CL_DEVICE_PARTITION_FAILED, "the device could not be partitioned"))?;
        let scheme = Arc::new(scheme);
        let part = |device: Arc<dyn Device>| {
            let properties = device.properties().clone();
            let source = Source::Part { parent: self.clone(), engine: Engine::new(device), scheme: scheme.clone() };
            Arc::new(Self { header: Header::default(), properties, shares_host_memory: true, is_remote: false, source })
        };
        Ok(parts.into_iter().map(part).collect())
    }
}
