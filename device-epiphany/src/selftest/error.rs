//! What a probe found wrong.

#[derive(Debug, thiserror::Error)]
pub(super) enum ProbeError {
    #[error("there is none. EPICL_EPIPHANY=emulator gives an emulated one.")]
    NoDevice,
    #[error("the shared DRAM is too small")]
    NoRoom,
    #[error("{address:#x} reads {found:02x?} after {written:02x?} was written")]
    Dram { address: u32, found: [u8; 8], written: [u8; 8] },
    #[error("their ids are {0:x?}, which are not the HDF's")]
    CoreIds(Vec<u32>),
    #[error("the cores read stale data this many times: {0:?}")]
    Stale(Vec<u32>),
    #[error("FMADD, FADD, FMUL, FIX and FLOAT of {:x?} give {:x?}, not {expected:x?}", &row[..3], &row[3..])]
    Arithmetic { row: [u32; 8], expected: [u32; 5] },
    #[error("{expected} atomic increments came to {found}")]
    Atomics { expected: u32, found: u32 },
    #[error("a misaligned load went unnoticed")]
    Unnoticed,
    #[error("{0} of 256 work-items saw a wrong table")]
    Table(usize),
    #[error("{loads} loads of 3 came to {found}")]
    Sum { loads: u32, found: u32 },
}
