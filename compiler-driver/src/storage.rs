//! The memory that kernels and programs declare.

use serde::{Deserialize, Serialize};

/// The memory that a kernel declares, with all that it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Storage {
    pub local_bytes: u64,
    pub private_bytes: u64,
}

/// The block of program-scope variables.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    pub size: u64,
    pub align: u32,
    /// The first bytes; the rest are zero.
    pub(crate) bytes: Vec<u8>,
    /// Each pointer's offset, and the offset that it points to.
    pub(crate) pointers: Vec<(u64, u64)>,
    pub(crate) pointer_bytes: u32,
}

impl Variables {
    /// The block's initial bytes, when it lies at this device address.
    pub fn image(&self, base: u64) -> Vec<u8> {
        let mut image = self.bytes.clone();
        image.resize(self.size as usize, 0);
        let width = self.pointer_bytes as usize;
        for &(place, target) in &self.pointers {
            image[place as usize..][..width].copy_from_slice(&base.wrapping_add(target).to_le_bytes()[..width]);
        }
        image
    }

    pub(crate) fn is_sound(&self) -> bool {
        let fits = |&(place, _): &(u64, u64)| place.saturating_add(self.pointer_bytes.into()) <= self.size;
        self.size <= i32::MAX as u64 && self.bytes.len() as u64 <= self.size && self.pointers.iter().all(fits)
    }
}
