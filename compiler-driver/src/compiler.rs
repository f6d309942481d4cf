//! What the programs of one device share: its target, toolchain and cache.

use crate::cache::Cache;
use crate::{Toolchain, ToolchainError};
use epicl_abi::Target;
use std::sync::{Arc, OnceLock};

pub struct Compiler {
    pub(crate) target: Target,
    /// The device is another machine's, which can compile what this one cannot.
    pub(crate) is_remote: bool,
    toolchain: OnceLock<Toolchain>,
    cache: OnceLock<Option<Cache>>,
}

impl Compiler {
    /// Touches no file.
    pub fn new(target: Target) -> Arc<Self> {
        Arc::new(Self { target, is_remote: false, toolchain: OnceLock::new(), cache: OnceLock::new() })
    }

    /// Its builds need no toolchain on this machine.
    pub fn for_remote(target: Target) -> Arc<Self> {
        Arc::new(Self { target, is_remote: true, toolchain: OnceLock::new(), cache: OnceLock::new() })
    }

    pub fn target(&self) -> Target {
        self.target
    }

    /// The error says how to get it. It is looked for again until it is found.
    pub fn toolchain(&self) -> Result<&Toolchain, ToolchainError> {
        match self.toolchain.get() {
            Some(toolchain) => Ok(toolchain),
            None => Toolchain::find(self.target).map(|toolchain| self.toolchain.get_or_init(|| toolchain)),
        }
    }

    pub(crate) fn cache(&self) -> Option<&Cache> {
        self.cache.get_or_init(Cache::active).as_ref()
    }

    /// A stage that is skipped leaves no file and explains nothing.
    pub(crate) fn readable_cache(&self) -> Option<&Cache> {
        let settings = epicl_config::settings();
        self.cache().filter(|_| settings.keep_dir.is_none() && !settings.explain)
    }
}
