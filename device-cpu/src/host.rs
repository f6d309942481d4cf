//! The host as a device: its instruction set and its properties.

use epicl_abi::Target;
use epicl_config::{Isa, Settings};
use epicl_os::topology;
use epicl_runtime::device::Properties;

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

pub fn properties(settings: &Settings) -> Properties {
    let target = target(settings);
    let processor = topology::processor();
    // The PCI vendor ids.
    let (vendor, vendor_id) = match processor.vendor.as_deref() {
        _ if !target.is_x86() => ("ARM", 0x13B5),
        Some("GenuineIntel") => ("GenuineIntel", 0x8086),
        Some("AuthenticAMD") => ("AuthenticAMD", 0x1022),
        other => (other.unwrap_or("unknown"), 0),
    };
    let memory = topology::memory_bytes();
    Properties {
        target,
        name: format!("{} ({})", processor.model.as_deref().unwrap_or("CPU"), target.name()),
        vendor: vendor.into(),
        vendor_id,
        compute_units: settings.cpu_threads.unwrap_or(topology::processors() as u32),
        // Applications divide by this, so a machine that does not tell gets a plausible figure.
        clock_mhz: processor.clock_mhz.unwrap_or(1000),
        global_memory_bytes: memory,
        max_allocation_bytes: (memory / 4).max(128 << 20).min(memory).next_multiple_of(4096),
        local_memory_bytes: 256 << 10,
        cache_bytes: topology::last_cache_bytes().unwrap_or(512 << 10),
        cache_line_bytes: if target == Target::Armv7 { 32 } else { 64 },
        printf_buffer_bytes: 4 << 20,
    }
}
