//! The table of a checked launch: a fault record, then the memory that the kernel may use.
//!
//! The caller puts [`table`] in device memory, 8-aligned, gives its address as `Header::check`, and after the launch
//! passes its first [`RECORD_BYTES`] to [`describe_fault`]. The first fault is kept. A faulty access does not happen,
//! and a load then gives 0.

use crate::KernelInfo;

/// Byte offsets in the table. Each number takes 8 bytes on every target.
pub mod field {
    /// A [`super::FaultKind`], or 0. A work-item claims the record by exchanging the low 32 bits.
    pub const KIND: u32 = 0;
    pub const LINE: u32 = 8;
    /// One number per dimension.
    pub const GLOBAL_ID: u32 = 16;
    /// The index of the argument that the pointer came from, or [`super::VARIABLE`] or [`super::UNKNOWN`].
    pub const OBJECT: u32 = 40;
    pub const OBJECT_BYTES: u32 = 48;
    /// From the start of the object, signed. The address itself, for an unknown object.
    pub const OFFSET: u32 = 56;
    pub const ACCESS_BYTES: u32 = 64;
    /// This and the next are [`super::TEXT_BYTES`] of UTF-8, ended early by a zero.
    pub const FILE: u32 = 72;
    /// Describes a [`super::VARIABLE`].
    pub const VARIABLE: u32 = FILE + super::TEXT_BYTES;
    pub const RANGE_COUNT: u32 = super::RECORD_BYTES;
    /// The start and the size of each [`super::Range`].
    pub const RANGES: u32 = RANGE_COUNT + 8;
}

pub const TEXT_BYTES: u32 = 256;
pub const RECORD_BYTES: u32 = field::VARIABLE + TEXT_BYTES;
pub const RANGE_BYTES: u32 = 16;
pub const VARIABLE: u32 = u32::MAX - 1;
pub const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Read = 1,
    Write = 2,
    DivergentBarrier = 3,
}

/// Device addresses that a kernel may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Range {
    pub start: u64,
    pub size: u64,
}

impl Range {
    /// For a pointer whose allocation the runtime does not know.
    pub const EVERYTHING: Self = Self { start: 0, size: u64::MAX };
}

/// `ranges` begins with one for each argument: a buffer's bytes, an SVM pointer's whole allocation, the size of a
/// `local` argument with start 0, or else the default. Any other memory that pointers may lead to follows.
pub fn table(ranges: &[Range]) -> Vec<u8> {
    let numbers = ranges.iter().flat_map(|range| [range.start, range.size]);
    let mut bytes = vec![0; RECORD_BYTES as usize];
    bytes.extend(std::iter::once(ranges.len() as u64).chain(numbers).flat_map(u64::to_le_bytes));
    bytes
}

/// The sentence for the user, if the launch had a fault.
pub fn describe_fault(record: &[u8], kernel: &KernelInfo) -> Option<String> {
    let record = record.get(..RECORD_BYTES as usize)?;
    let number = |offset: u32| u64::from_le_bytes(std::array::from_fn(|index| record[offset as usize + index]));
    let text = |offset: u32| {
        let bytes = &record[offset as usize..][..TEXT_BYTES as usize];
        String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes))
    };
    let kind = number(field::KIND);
    if kind == 0 {
        return None;
    }
    let [x, y, z] = [0, 8, 16].map(|offset| number(field::GLOBAL_ID + offset));
    let (file, line, name) = (text(field::FILE), number(field::LINE), &kernel.name);
    let culprit = format!("{file}:{line}: kernel '{name}', work-item ({x}, {y}, {z})");
    if kind == FaultKind::DivergentBarrier as u64 {
        return Some(format!("{culprit}: divergent barrier: not all work-items of the group reach it together"));
    }
    let verb = if kind == FaultKind::Read as u64 { "read" } else { "write" };
    let access = format!("{culprit}: out-of-bounds {verb} of {} bytes", number(field::ACCESS_BYTES));
    let offset = number(field::OFFSET);
    let object = match number(field::OBJECT) as u32 {
        UNKNOWN => return Some(format!("{access} at address {offset:#x}, which is in none of the kernel's buffers")),
        VARIABLE => text(field::VARIABLE).into_owned(),
        index => match kernel.args.get(index as usize).and_then(|arg| arg.source.as_ref()) {
            Some(source) => format!("argument {index} ('{}')", source.name),
            None => format!("argument {index}"),
        },
    };
    Some(format!("{access} at offset {} of {object}, which has {} bytes", offset as i64, number(field::OBJECT_BYTES)))
}
