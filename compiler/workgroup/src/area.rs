//! The layout of variables in a block of memory.

/// Bytes that grow as variables are given places in them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Area {
    pub bytes: u64,
    pub align: u32,
}

impl Area {
    pub fn place(&mut self, bytes: u64, align: u32) -> u64 {
        let offset = self.bytes.next_multiple_of(align.into());
        *self = Self { bytes: offset + bytes, align: self.align.max(align) };
        offset
    }
}
