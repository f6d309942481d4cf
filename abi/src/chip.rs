//! The forms of a kernel that only the Epiphany has.

use serde::{Deserialize, Serialize};

/// The default serves every launch. The device asks for another where its estimate says that one pays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ChipForm {
    /// The work-items meet between the strips of a loop, so that its data can come a strip at a time.
    pub strips: bool,
    /// A bit for each argument whose buffer is read through a cache. The launch must not write to those.
    pub cached: u64,
    /// Each work-group is cut into this many slices, and the launch has one slice for each of its own groups.
    pub slices: Option<[u32; 3]>,
}
