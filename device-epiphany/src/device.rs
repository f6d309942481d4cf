//! The chip as the runtime's [`Device`].

use crate::chip::Geometry;
use crate::connection::{Connect, Connection};
use crate::dram::PRINTF_BYTES;
use crate::kernel::Kernel;
use epicl_abi::Target;
use epicl_chip::registers::BANK_BYTES;
use epicl_chip::{CLOCK_HZ, ELF_MACHINE};
use epicl_runtime::device::{Device, DeviceKernel, Executable, Failure, Properties, SeparateMemory};
use std::sync::Arc;
use std::time::Duration;

pub const LOCAL_BYTES: u32 = BANK_BYTES;

pub struct Epiphany {
    properties: Properties,
    pub connection: Arc<Connection>,
}

impl Epiphany {
    pub fn new(geometry: Geometry, is_emulated: bool, watchdog: Option<Duration>, connect: Connect) -> Self {
        let connection = Connection::new(geometry, watchdog, connect);
        let memory_bytes = connection.map.buffers.len() as u64;
        let chip = if geometry.cores() == 16 { "Epiphany-III E16G301" } else { "Epiphany-IV E64G401" };
        let properties = Properties {
            target: Target::Epiphany,
            name: format!("{chip}{}", if is_emulated { " (emulated)" } else { "" }),
            vendor: "Adapteva, Inc.".into(),
            // Adapteva has no PCI or Khronos vendor id.
            vendor_id: ELF_MACHINE.into(),
            compute_units: geometry.cores(),
            clock_mhz: (CLOCK_HZ / 1_000_000) as u32,
            global_memory_bytes: memory_bytes,
            max_allocation_bytes: memory_bytes,
            local_memory_bytes: LOCAL_BYTES.into(),
            cache_bytes: 0,
            cache_line_bytes: 0,
            // A record holds its format as well as its values.
            printf_buffer_bytes: (PRINTF_BYTES / 8).into(),
        };
        Self { properties, connection: Arc::new(connection) }
    }
}

impl Device for Epiphany {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn kernel(&self, program: &Arc<Executable>, name: &str) -> Arc<dyn DeviceKernel> {
        Arc::new(Kernel::new(self.connection.clone(), program.clone(), name))
    }

    fn claim(&self) -> Option<Box<dyn Send + Sync>> {
        Some(Box::new(self.connection.claim()))
    }

    fn separate_memory(&self) -> Option<&dyn SeparateMemory> {
        Some(self)
    }
}

impl SeparateMemory for Epiphany {
    fn allocate(&self, bytes: u64) -> Result<Option<u64>, Failure> {
        Ok(self.connection.with(|session| Ok(session.buffers.allocate(bytes)))?.map(u64::from))
    }

    fn free(&self, address: u64, _bytes: u64) {
        self.connection.buffers(|buffers| buffers.free(address as u32));
    }

    fn write(&self, address: u64, data: &[u8]) -> Result<(), Failure> {
        Ok(self.connection.with(|session| session.write(address as u32, data))?)
    }

    fn read(&self, address: u64, data: &mut [u8]) -> Result<(), Failure> {
        Ok(self.connection.with(|session| session.read(address as u32, data))?)
    }

    fn free_bytes(&self) -> u64 {
        self.connection.buffers(|buffers| buffers.heap.free_bytes())
    }
}
