//! Whether a profiler is watching.

use std::sync::OnceLock;

/// Whether this process descends from `perf record`. Under `perf stat`, which sets the same variable, it does not.
pub fn is_recording() -> bool {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    let parent = |process: &u32| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
    };
    let records = |process| {
        let line = std::fs::read_to_string(format!("/proc/{process}/cmdline")).unwrap_or_default();
        let mut words = line.split('\0');
        words.next().is_some_and(|program| program.contains("perf")) && words.any(|word| word == "record")
    };
    *ANSWER.get_or_init(|| {
        std::env::var_os("PERF_BUILDID_DIR").is_some()
            && std::iter::successors(Some(std::process::id()), parent).any(records)
    })
}
