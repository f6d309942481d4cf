//! The memory map of a core, and the fields of its special registers.

pub const SRAM_BYTES: u32 = 0x8000;
pub const BANK_BYTES: u32 = 0x2000;
/// Where a core's registers start. The offsets below count from here.
pub const BASE: u32 = 0xF0000;

pub const LINKCFG: u32 = 0x300;
pub const LINKTXCFG: u32 = 0x304;
pub const LINKRXCFG: u32 = 0x308;
pub const CONFIG: u32 = 0x400;
pub const STATUS: u32 = 0x404;
pub const PC: u32 = 0x408;
pub const DEBUGSTATUS: u32 = 0x40C;
pub const LC: u32 = 0x414;
pub const LS: u32 = 0x418;
pub const LE: u32 = 0x41C;
pub const IRET: u32 = 0x420;
pub const IMASK: u32 = 0x424;
pub const ILAT: u32 = 0x428;
pub const ILATST: u32 = 0x42C;
pub const ILATCL: u32 = 0x430;
pub const IPEND: u32 = 0x434;
pub const CTIMER0: u32 = 0x438;
pub const CTIMER1: u32 = 0x43C;
pub const FSTATUS: u32 = 0x440;
pub const DEBUGCMD: u32 = 0x448;
pub const DMA0CONFIG: u32 = 0x500;
pub const DMA1CONFIG: u32 = 0x520;
pub const DMA0STATUS: u32 = 0x51C;
pub const DMA1STATUS: u32 = 0x53C;
pub const MEMPROTECT: u32 = 0x608;
pub const MESHCONFIG: u32 = 0x700;
pub const COREID: u32 = 0x704;
pub const RESETCORE: u32 = 0x70C;
pub const END: u32 = 0x800;

pub mod config {
    pub const TRUNCATE: u32 = 1;
    pub const INVALID_ENABLE: u32 = 1 << 1;
    pub const OVERFLOW_ENABLE: u32 = 1 << 2;
    pub const UNDERFLOW_ENABLE: u32 = 1 << 3;
    pub const CONTROL_MODE_SHIFT: u32 = 12;
    pub const INTEGER_MODE: u32 = 1 << 19;
    pub const CLOCK_GATING: u32 = 1 << 22;
}

pub mod status {
    pub const ACTIVE: u32 = 1;
    pub const INTERRUPTS_OFF: u32 = 1 << 1;
    pub const WAND: u32 = 1 << 3;
    pub const INTEGER_OVERFLOW: u32 = 1 << 12;
    pub const INVALID: u32 = 1 << 13;
    pub const OVERFLOW: u32 = 1 << 14;
    pub const UNDERFLOW: u32 = 1 << 15;
    pub const CAUSE_SHIFT: u32 = 16;
}

/// Bits of ILAT, IMASK and IPEND.
pub mod interrupt {
    pub const SYNC: u32 = 1;
    pub const EXCEPTION: u32 = 1 << 1;
    pub const MEMORY_FAULT: u32 = 1 << 2;
    pub const TIMER0: u32 = 1 << 3;
    pub const TIMER1: u32 = 1 << 4;
    pub const MESSAGE: u32 = 1 << 5;
    pub const DMA0: u32 = 1 << 6;
    pub const WAND: u32 = 1 << 8;
    pub const USER: u32 = 1 << 9;
    pub const ALL: u32 = 0x3FF;
}
