//! What a kernel's code may know of its arguments.

use crate::image::Descriptor;
use crate::kernel::{ArgKind, KernelInfo};
use serde::{Deserialize, Serialize};

/// The words of a launch's argument block that hold its images' formats and its samplers, for code to rely on. Those
/// that do not fit stay unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KnownWords {
    count: u8,
    /// In the order of the arguments.
    words: [u16; 32],
}

#[inline]
fn offsets(kernel: &KernelInfo) -> impl Iterator<Item = u32> {
    kernel.args.iter().flat_map(|arg| {
        let bytes = match arg.kind {
            ArgKind::Image(..) => Descriptor::FORMAT,
            ArgKind::Sampler => 0..4,
            _ => 0..0,
        };
        bytes.step_by(4).map(|offset| arg.offset + offset)
    })
}

impl KnownWords {
    pub const NONE: Self = Self { count: 0, words: [0; 32] };

    #[inline]
    pub fn of(kernel: &KernelInfo, block: &[u8]) -> Self {
        let read = |offset: u32| u16::try_from(u32::from_le_bytes(*block.get(offset as usize..)?.first_chunk()?)).ok();
        let mut known = Self::NONE;
        for (place, word) in known.words.iter_mut().zip(offsets(kernel).map_while(read)) {
            *place = word;
            known.count += 1;
        }
        known
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Each word after its offset.
    pub fn in_block_of(&self, kernel: &KernelInfo) -> impl Iterator<Item = (u32, u32)> {
        offsets(kernel).zip(self.words.map(u32::from)).take(self.count.into())
    }
}
