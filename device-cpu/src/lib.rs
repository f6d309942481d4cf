//! The host's processors as an OpenCL device.

mod check;
mod host;
mod kernel;
mod launch;
mod loader;
mod memory;
mod placement;
mod pool;
mod shape;
mod stack;
mod tiers;
mod workspace;

use epicl_config::Settings;
use epicl_runtime::device::{Device, DeviceKernel, Domain, Executable, HostMemory, Properties};
pub use host::{properties, target};
use placement::Placement;
use pool::Pool;
use std::sync::Arc;

struct Cpu {
    properties: Properties,
    pool: Arc<Pool>,
}

/// Starts no thread.
pub fn open(settings: &Settings) -> (Arc<dyn Device>, Arc<dyn HostMemory>) {
    let properties = properties(settings);
    let cpu = Cpu::new(&properties, Placement::anywhere(properties.compute_units as usize));
    let memory = memory::Memory::new(cpu.pool.clone(), cpu.properties.global_memory_bytes);
    (Arc::new(cpu), Arc::new(memory))
}

impl Cpu {
    fn new(like: &Properties, placement: Placement) -> Self {
        let properties = Properties { compute_units: placement.threads as u32, ..like.clone() };
        Self { pool: Arc::new(Pool::new(placement)), properties }
    }
}

impl Device for Cpu {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn kernel(&self, program: &Arc<Executable>, name: &str) -> Arc<dyn DeviceKernel> {
        Arc::new(kernel::Kernel::new(program, name, &self.pool, &self.properties))
    }

    fn partition(&self, compute_units: &[u32]) -> Option<Vec<Arc<dyn Device>>> {
        let part = |&units| Arc::new(Self::new(&self.properties, self.pool.placement().part(units as usize))) as _;
        Some(compute_units.iter().map(part).collect())
    }

    fn partition_by(&self, domain: Domain) -> Option<Vec<Arc<dyn Device>>> {
        let part = |placement| Arc::new(Self::new(&self.properties, placement)) as _;
        Some(self.pool.placement().split(domain)?.into_iter().map(part).collect())
    }
}
