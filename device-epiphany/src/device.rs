//! The chip as the runtime's [`Device`].

use crate::chip::{Chip, Geometry};
use crate::dispatcher::Dispatcher;
use crate::dram::{DramMap, Heap, PRINTF_BYTES};
use crate::kernel::Kernel;
use epicl_abi::Target;
use epicl_emulator::CLOCK_HZ;
use epicl_emulator::registers::BANK_BYTES;
use epicl_runtime::device::{Device, DeviceKernel, Executable, Failure, Properties, SeparateMemory};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub const LOCAL_BYTES: u32 = BANK_BYTES;
/// Adapteva has no PCI or Khronos vendor id. This is its chip's machine number in ELF.
const VENDOR_ID: u32 = 0x1223;

pub type Connect = Box<dyn Fn() -> Result<Box<dyn Chip>, Failure> + Send + Sync>;

/// The chip is opened at its first use, so that listing devices neither resets a board nor takes its lock.
pub struct Connection {
    pub geometry: Geometry,
    pub map: DramMap,
    connect: Connect,
    watchdog: Option<Duration>,
    dispatcher: Mutex<Option<Dispatcher>>,
    heap: Mutex<Heap>,
}

impl Connection {
    pub fn heap(&self) -> MutexGuard<'_, Heap> {
        self.heap.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A failure to open is not remembered: the process that held the chip may have ended by the next call.
    pub fn with<T>(&self, work: impl FnOnce(&mut Dispatcher) -> Result<T, Failure>) -> Result<T, Failure> {
        match &mut *self.dispatcher.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(dispatcher) => dispatcher.chip.check_power().and_then(|()| work(dispatcher)),
            none => work(none.insert(Dispatcher::new((self.connect)()?, self.geometry, self.watchdog))),
        }
    }
}

pub struct Epiphany {
    properties: Properties,
    pub connection: Arc<Connection>,
}

impl Epiphany {
    pub fn new(geometry: Geometry, is_emulated: bool, watchdog: Option<Duration>, connect: Connect) -> Self {
        let map = DramMap::of(&geometry);
        let memory_bytes = map.buffers.len() as u64;
        let chip = if geometry.cores() == 16 { "Epiphany-III E16G301" } else { "Epiphany-IV E64G401" };
        let properties = Properties {
            target: Target::Epiphany,
            name: format!("{chip}{}", if is_emulated { " (emulated)" } else { "" }),
            vendor: "Adapteva, Inc.".into(),
            vendor_id: VENDOR_ID,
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
        let heap = Mutex::new(Heap::new(map.buffers.clone()));
        let connection = Connection { geometry, map, connect, watchdog, dispatcher: Mutex::new(None), heap };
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

    fn separate_memory(&self) -> Option<&dyn SeparateMemory> {
        Some(self)
    }
}

impl SeparateMemory for Epiphany {
    fn allocate(&self, bytes: u64) -> Result<Option<u64>, Failure> {
        self.connection.with(|_| Ok(self.connection.heap().allocate(bytes).map(u64::from)))
    }

    fn free(&self, address: u64, bytes: u64) {
        self.connection.heap().free(address as u32, bytes);
    }

    fn write(&self, address: u64, data: &[u8]) -> Result<(), Failure> {
        self.connection.with(|dispatcher| dispatcher.chip.write(address as u32, data))
    }

    fn read(&self, address: u64, data: &mut [u8]) -> Result<(), Failure> {
        self.connection.with(|dispatcher| dispatcher.chip.read(address as u32, data))
    }

    fn free_bytes(&self) -> u64 {
        self.connection.heap().free_bytes()
    }
}
