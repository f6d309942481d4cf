//! What things cost, in cycles. The emulator charges these and the device plans by them. Every figure is an estimate.
//!
//! Pipeline and mesh latencies are the architecture reference's. The others are fitted to the transfer speeds that
//! the Epiphany BSP's manual publishes for a Parallella, which the emulator's tests hold the model to.

pub const TAKEN_BRANCH: u64 = 3;
pub const FPU_LATENCY: u64 = 5;
pub const LOAD_LATENCY: u64 = 2;
pub const NARROW_LOAD_STALL: u64 = 2;

/// A load from a core's SRAM through the mesh, and what each hop adds there and back.
pub const MESH_LOAD: u64 = 14;
pub const MESH_HOP: u64 = 3;
pub const MESH_STORE: u64 = 2;
/// How long a write, and a request to read, take up each link on their way. A write or a read takes a bank for a cycle.
pub const MESH_WRITE_SLOT: u64 = 1;
pub const MESH_READ_SLOT: u64 = 8;
/// A load from DRAM over a free link.
pub const DRAM_LOAD: u64 = 540;
/// How far a core's stores may run ahead of the link.
pub const STORE_QUEUE: u64 = 128;

/// The link's time for one transaction of up to 8 bytes.
pub const LINK_READ: u64 = 29;
pub const LINK_WRITE: u64 = 16;

/// In quarter cycles for each DMA element. Consecutive doublewords cross the link as a burst.
pub const DMA_LINK_BURST: u64 = 37;
pub const DMA_MESH_READ: u64 = 38;
pub const DMA_MESH_WRITE: u64 = 9;
pub const DMA_START: u64 = 16;

/// The host's time for a word.
pub const HOST_SRAM_WRITE: u64 = 157;
pub const HOST_SRAM_READ: u64 = 128;
pub const HOST_DRAM_WRITE: u64 = 23;
pub const HOST_DRAM_READ: u64 = 17;
