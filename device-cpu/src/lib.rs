//! The host's processors as an OpenCL device.

mod check;
mod host;
mod kernel;
mod launch;
mod loader;
mod memory;
mod pool;
mod shape;
mod stack;
mod tiers;
mod workspace;

use epicl_config::Settings;
use epicl_runtime::device::{Device, DeviceKernel, Executable, HostMemory, Properties};
pub use host::{properties, target};
use pool::Pool;
use std::sync::Arc;

struct Cpu {
    properties: Properties,
    pool: Arc<Pool>,
}

/// Starts no thread.
pub fn open(settings: &Settings) -> (Arc<dyn Device>, Arc<dyn HostMemory>) {
    let cpu = Cpu::new(properties(settings));
    let memory = memory::Memory::new(cpu.pool.clone(), cpu.properties.global_memory_bytes);
    (Arc::new(cpu), Arc::new(memory))
}

impl Cpu {
    fn new(properties: Properties) -> Self {
        Self { pool: Arc::new(Pool::new(properties.compute_units as usize)), properties }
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
        let part = |&compute_units| Arc::new(Self::new(Properties { compute_units, ..self.properties.clone() })) as _;
        Some(compute_units.iter().map(part).collect())
    }
}
