//! How long each kernel has run on built-in code, over all the processes that share the cache.
//!
//! Processes that run at once overwrite one another's counts, which only delays the day that gcc is waited for.

use crate::Program;
use crate::cache::Key;
use std::time::Duration;

impl Program {
    fn run_time_key(&self, kernel: usize) -> Key {
        Key::of(("run time", self.target(), self.contents.code.digest(), &self.kernels()[kernel].name))
    }

    pub fn stored_run_time(&self, kernel: usize) -> Duration {
        let entry = self.compiler.cache().and_then(|cache| cache.get(self.run_time_key(kernel)));
        Duration::from_nanos(entry.and_then(|bytes| bytes.try_into().ok()).map_or(0, u64::from_le_bytes))
    }

    pub fn store_run_time(&self, kernel: usize, time: Duration) {
        if let Some(cache) = self.compiler.cache() {
            cache.put(self.run_time_key(kernel), &(time.as_nanos() as u64).to_le_bytes());
        }
    }
}
