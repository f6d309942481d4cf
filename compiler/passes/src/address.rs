/// The alignment of an address that lies `offset` bytes after one with `align`.
pub fn common_alignment(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align) | offset).trailing_zeros()
}
