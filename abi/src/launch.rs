//! How a compiled kernel is called:
//!
//! ```c
//! void epicl_entry(const void *launch, void *local, void *scratch, size_t first_group, size_t group_count);
//! ```
//!
//! It runs those work-groups, numbered with dimension 0 fastest, one after another. `launch` is a [`Header`] followed
//! by the argument block. `local` and `scratch` belong to the caller's thread or core, and are sized by the
//! [`Footprint`]. All three are aligned to [`ALIGNMENT`]. On a CPU, that many bytes before and after `local` can be read.

use serde::{Deserialize, Serialize};

/// Binaries record this with each object. Raise it when an old object would misread what its caller passes: the header,
/// the arguments, the records of `printf` and of checks, or the footprint. Callers must then still serve the old one.
pub const VERSION: u32 = 1;
pub const ENTRY_SYMBOL: &str = "epicl_entry";
/// That of `double16`, the strictest type.
pub const ALIGNMENT: u32 = 128;
/// On a CPU, a chunk's inactive lanes may read, and write back, this far past either end of `local` memory and of the
/// scratch.
pub const MARGIN: u32 = 4 * ALIGNMENT;
/// Global ids below this, and those of the lanes that follow them in a chunk, fit an `int`.
pub const SMALL_IDS: u64 = (1 << 31) - (1 << 16);

/// Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global_size: [u64; 3],
    /// The last group of a dimension is smaller where this does not divide the global size.
    pub local_size: [u32; 3],
}

impl NdRange {
    pub fn groups(&self) -> [u64; 3] {
        [0, 1, 2].map(|d| self.global_size[d].div_ceil(self.local_size[d].into()))
    }

    /// Whether a global id reaches [`SMALL_IDS`].
    pub fn has_large_ids(&self) -> bool {
        (0..3).any(|d| self.offset[d].saturating_add(self.global_size[d]) > SMALL_IDS)
    }

    pub fn is_uniform(&self) -> bool {
        (0..3).all(|d| self.global_size[d].is_multiple_of(self.local_size[d].into()))
    }
}

/// How the work-items of a debugged kernel take turns.
///
/// A fibre's state begins with two words: the top of its stack, and whether it has paused, which is 0 at first and at
/// its end. The back end has the rest.
pub mod fibre {
    /// A call of the function of this name runs it on the fibre whose state it is given, until it pauses or ends.
    pub const START: &str = "epicl_work_item";
    /// The native function that pauses a fibre.
    pub const PAUSE: &str = "epicl_pause";
    pub const STATE_BYTES: u32 = 128;
    pub const ALIGNMENT: u32 = super::ALIGNMENT;
}

/// Byte offsets in the header. Sizes and addresses take 8 bytes on every target, sizes once per dimension.
pub mod field {
    pub const GLOBAL_OFFSET: u32 = 0;
    pub const GLOBAL_SIZE: u32 = 24;
    pub const LOCAL_SIZE: u32 = 48;
    pub const GROUPS: u32 = 72;
    pub const DIMENSIONS: u32 = 96;
    pub const LOCAL_ARGUMENT_BYTES: u32 = 100;
    pub const VARIABLES: u32 = 104;
    pub const PRINTF: u32 = 112;
    pub const CHECK: u32 = 120;
    pub const ARGUMENTS: u32 = 128;
}

/// The addresses are the device's, and 0 where the kernel has no use for one.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub range: NdRange,
    /// All the `local` arguments with their padding, so that code can tell where local memory ends.
    pub local_argument_bytes: u32,
    /// The block of program-scope variables.
    pub variables: u64,
    pub printf: u64,
    /// The table of buffers and the fault record of a checked launch.
    pub check: u64,
}

impl Header {
    pub fn to_bytes(&self) -> [u8; field::ARGUMENTS as usize] {
        let mut bytes = [0; field::ARGUMENTS as usize];
        let mut put = |offset: u32, words: &[u64]| {
            for (place, word) in bytes[offset as usize..].chunks_mut(8).zip(words) {
                place.copy_from_slice(&word.to_le_bytes());
            }
        };
        put(field::GLOBAL_OFFSET, &self.range.offset);
        put(field::GLOBAL_SIZE, &self.range.global_size);
        put(field::LOCAL_SIZE, &self.range.local_size.map(u64::from));
        put(field::GROUPS, &self.range.groups());
        put(field::DIMENSIONS, &[u64::from(self.range.dimensions) | u64::from(self.local_argument_bytes) << 32]);
        put(field::VARIABLES, &[self.variables]);
        put(field::PRINTF, &[self.printf]);
        put(field::CHECK, &[self.check]);
        bytes
    }
}

/// What one compiled form of a kernel needs from its caller, and what it allows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footprint {
    /// The kernel's own `local` variables, a multiple of [`ALIGNMENT`]. The `local` arguments follow them.
    pub local_bytes: u32,
    pub scratch_fixed: u64,
    pub scratch_per_item: u64,
    /// A generous estimate of the stack that a call uses.
    pub stack_bytes: u64,
    /// The only local size that this code serves, and then only with uniform work-groups.
    pub local_size: Option<[u32; 3]>,
    /// The kernel cannot observe its work-groups, so the caller may cut the range into any boxes that suit it:
    /// any local size up to 2^31 in each dimension, dividing the global size or not.
    pub free_grouping: bool,
    /// The multiple of work-items in dimension 0 that fills every lane.
    pub preferred_multiple: u32,
    /// The multiple of work-items in dimension 1 that the fastest code takes at a time.
    pub preferred_rows: u32,
    pub uses_printf: bool,
    /// For profiles.
    #[serde(default)]
    pub estimate: crate::source::Estimate,
    /// The kernel's code depends on [`crate::CodegenOptions::buffers_apart`].
    #[serde(default)]
    pub minds_overlap: bool,
    /// The code is wrong for a launch with [`crate::CodegenOptions::large_ids`].
    #[serde(default)]
    pub needs_small_ids: bool,
    /// The most instructions of the IR that a work-item runs, if the kernel has no loops.
    #[serde(default)]
    pub most_instructions: Option<u32>,
}

impl Footprint {
    pub fn scratch_bytes(&self, [x, y, z]: [u32; 3]) -> u64 {
        if self.scratch_per_item == 0 {
            return self.scratch_fixed;
        }
        let items = u64::from(x) * u64::from(y) * u64::from(z);
        self.scratch_fixed + self.scratch_per_item * items
    }
}
