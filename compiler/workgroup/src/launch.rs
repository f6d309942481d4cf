//! The facts about a launch that code may be specialised for.
//!
//! Reading a fact binds the code to it. The footprint is made from what was read, so that no code can serve a launch
//! that it does not fit.

use epicl_abi::{CodegenOptions, Footprint};
use std::cell::Cell;

pub struct Launch<'a> {
    options: &'a CodegenOptions,
    read_local_size: Cell<bool>,
    read_ids: Cell<bool>,
}

impl<'a> Launch<'a> {
    pub fn new(options: &'a CodegenOptions) -> Self {
        Self { options, read_local_size: false.into(), read_ids: false.into() }
    }

    /// The size of every work-group, if it is known.
    pub fn local_size(&self) -> Option<[u32; 3]> {
        self.read_local_size.set(true);
        self.options.local_size
    }

    /// Whether all global ids are below [`epicl_abi::launch::SMALL_IDS`].
    pub fn has_small_ids(&self) -> bool {
        self.read_ids.set(true);
        !self.options.large_ids
    }

    pub fn is_debugged(&self) -> bool {
        self.options.debug
    }

    pub(crate) fn is_checked(&self) -> bool {
        self.options.check
    }

    /// The optimiser says itself whether this mattered, since it has to try both answers.
    pub(crate) fn buffers_apart(&self) -> bool {
        self.options.buffers_apart
    }

    pub(crate) fn footprint(&self) -> Footprint {
        Footprint {
            local_size: self.options.local_size.filter(|_| self.read_local_size.get()),
            needs_small_ids: self.read_ids.get() && !self.options.large_ids,
            ..Footprint::default()
        }
    }
}
