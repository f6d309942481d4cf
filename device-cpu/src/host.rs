//! What this machine has, and how much of it this process may use.

use epicl_abi::Target;
use epicl_config::{Isa, Settings};
use epicl_runtime::device::Properties;
use std::io::Read;
use std::path::Path;

/// The highest instruction set that the feature bits and the settings allow.
#[cfg(target_arch = "x86_64")]
pub fn target(settings: &Settings) -> Target {
    macro_rules! has {
        ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
    }
    if settings.cpu_isa == Some(Isa::Sse2) || !(has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt")) {
        Target::Sse2
    } else if settings.cpu_isa == Some(Isa::Avx2) || !(has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")) {
        Target::Avx2
    } else {
        Target::Avx512
    }
}

/// NEON is the only level on ARM.
#[cfg(not(target_arch = "x86_64"))]
pub fn target(settings: &Settings) -> Target {
    let _: Option<Isa> = settings.cpu_isa;
    if cfg!(target_arch = "aarch64") { Target::Aarch64 } else { Target::Armv7 }
}

/// A few ARMv7 processors have no NEON.
pub(crate) fn can_run_kernels() -> bool {
    const HWCAP_NEON: libc::c_ulong = 1 << 12;
    // SAFETY: the call only reads the auxiliary vector.
    !cfg!(target_arch = "arm") || unsafe { libc::getauxval(libc::AT_HWCAP) } & HWCAP_NEON != 0
}

pub(crate) fn page_bytes() -> usize {
    // SAFETY: the call has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// The kernel makes `/proc/cpuinfo` as it is read, slowly, and the first processor says enough.
fn head(path: impl AsRef<Path>) -> String {
    let mut bytes = Vec::with_capacity(2048);
    let _ = std::fs::File::open(path).and_then(|file| file.take(2048).read_to_end(&mut bytes));
    String::from_utf8_lossy(&bytes).into_owned()
}

fn number(path: impl AsRef<Path>) -> Option<u64> {
    head(path).trim().parse().ok()
}

/// The tightest memory limit of this process's cgroup and of those above it.
fn cgroup_memory() -> Option<u64> {
    let groups = head("/proc/self/cgroup");
    let limits = groups.lines().filter_map(|line| {
        let (root, file, group) = match line.split_once(':')?.1.split_once(":/")? {
            ("", group) => ("/sys/fs/cgroup", "memory.max", group),
            ("memory", group) => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => return None,
        };
        Path::new(group).ancestors().filter_map(|group| number(Path::new(root).join(group).join(file))).min()
    });
    limits.min()
}

fn memory_bytes() -> u64 {
    // SAFETY: the call has no preconditions.
    let installed = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as u64 * page_bytes() as u64;
    installed.min(cgroup_memory().unwrap_or(u64::MAX)).min(isize::MAX as u64)
}

fn last_cache_bytes() -> Option<u64> {
    (0..4).rev().find_map(|level| {
        let size = head(format!("/sys/devices/system/cpu/cpu0/cache/index{level}/size"));
        Some(size.trim().strip_suffix('K')?.parse::<u64>().ok()? << 10)
    })
}

pub fn properties(settings: &Settings) -> Properties {
    let target = target(settings);
    let cpuinfo = head("/proc/cpuinfo");
    let field = |name: &str| {
        cpuinfo
            .lines()
            .filter_map(|line| line.split_once(':'))
            .find(|(key, _)| key.trim() == name)
            .map(|(_, value)| value.trim())
    };
    // The PCI vendor ids.
    let (vendor, vendor_id) = match field("vendor_id") {
        _ if !target.is_x86() => ("ARM", 0x13B5),
        Some("GenuineIntel") => ("GenuineIntel", 0x8086),
        Some("AuthenticAMD") => ("AuthenticAMD", 0x1022),
        other => (other.unwrap_or("unknown"), 0),
    };
    let clock_mhz = number("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq")
        .map(|khz| (khz / 1000) as u32)
        .or_else(|| field("cpu MHz")?.split('.').next()?.parse().ok());
    let memory = memory_bytes();
    Properties {
        target,
        name: format!("{} ({})", field("model name").unwrap_or("CPU"), target.name()),
        vendor: vendor.into(),
        vendor_id,
        compute_units: settings
            .cpu_threads
            .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, |n| n.get() as u32)),
        // Applications divide by this, so a machine that does not tell gets a plausible figure.
        clock_mhz: clock_mhz.unwrap_or(1000),
        global_memory_bytes: memory,
        max_allocation_bytes: (memory / 4).max(128 << 20).min(memory).next_multiple_of(4096),
        local_memory_bytes: 256 << 10,
        cache_bytes: last_cache_bytes().unwrap_or(512 << 10),
        cache_line_bytes: if target == Target::Armv7 { 32 } else { 64 },
        printf_buffer_bytes: 4 << 20,
    }
}
