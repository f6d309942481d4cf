//! What this machine has, and how much of it this process may use.

use crate::fork::PerProcess;
use crate::{affinity, pages};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

const CGROUPS: &str = "/sys/fs/cgroup";

fn text(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}

fn number(path: impl AsRef<Path>) -> Option<u64> {
    text(path).trim().parse().ok()
}

/// The folders of the process's cgroup and of those above it, in version 2's hierarchy and in version 1's for this
/// controller. `groups` is the text of `/proc/self/cgroup`.
fn cgroup_folders(groups: &str, controller: &str) -> Vec<PathBuf> {
    let of_line = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let root = match controllers {
            "" => CGROUPS.into(),
            _ if controllers.split(',').any(|name| name == controller) => Path::new(CGROUPS).join(controller),
            _ => return None,
        };
        Some(Path::new(group).ancestors().map(|group| root.join(group)).collect::<Vec<_>>())
    };
    groups.lines().filter_map(of_line).flatten().collect()
}

fn tightest(controller: &str, limit: impl Fn(&Path) -> Option<u64>) -> u64 {
    let folders = cgroup_folders(&text("/proc/self/cgroup"), controller);
    folders.iter().filter_map(|folder| limit(folder)).min().unwrap_or(u64::MAX)
}

/// The whole processors that a cgroup's quota pays for.
fn quota(folder: &Path) -> Option<u64> {
    let (time, period) = match text(folder.join("cpu.max")).trim().split_once(' ') {
        Some((time, period)) => (time.parse().ok()?, period.parse().ok()?),
        None => (number(folder.join("cpu.cfs_quota_us"))?, number(folder.join("cpu.cfs_period_us"))?),
    };
    u64::checked_div(time, period)
}

/// How many threads can run at once, by the affinity of the process and its cgroup's quota.
pub fn processors() -> usize {
    static COUNT: PerProcess<usize> = PerProcess::new();
    *COUNT.get_or_init(|| (affinity::count().unwrap_or(1) as u64).min(tightest("cpu", quota)).max(1) as usize)
}

/// The memory that is installed, that the cgroup allows, and that a pointer can reach.
pub fn memory_bytes() -> u64 {
    // SAFETY: the call has no preconditions.
    let installed = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as u64 * pages::page_bytes() as u64;
    let limit =
        |folder: &Path| number(folder.join("memory.max")).or_else(|| number(folder.join("memory.limit_in_bytes")));
    installed.min(tightest("memory", limit)).min(isize::MAX as u64)
}

pub fn last_cache_bytes() -> Option<u64> {
    (0..4).rev().find_map(|level| {
        let size = text(format!("/sys/devices/system/cpu/cpu0/cache/index{level}/size"));
        Some(size.trim().strip_suffix('K')?.parse::<u64>().ok()? << 10)
    })
}

/// What the first processor says of itself.
#[derive(Clone, Debug)]
pub struct Processor {
    pub model: Option<String>,
    pub vendor: Option<String>,
    pub clock_mhz: Option<u32>,
}

pub fn processor() -> Processor {
    // Linux makes the file as it is read, slowly, so stop at the first empty line.
    let file = std::fs::File::open("/proc/cpuinfo").map(|file| BufReader::with_capacity(2048, file).lines());
    let lines: Vec<_> = file.into_iter().flatten().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let field = |name: &str| {
        let mut fields = lines.iter().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().to_owned())
    };
    let clock_mhz = number("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq")
        .map(|khz| (khz / 1000) as u32)
        .or_else(|| field("cpu MHz")?.split('.').next()?.parse().ok());
    Processor { model: field("model name"), vendor: field("vendor_id"), clock_mhz }
}

/// A few ARMv7 processors have no NEON.
pub fn lacks_neon() -> bool {
    const HWCAP_NEON: libc::c_ulong = 1 << 12;
    // SAFETY: the call only reads the auxiliary vector.
    cfg!(target_arch = "arm") && unsafe { libc::getauxval(libc::AT_HWCAP) } & HWCAP_NEON == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_controller_is_found_in_both_hierarchies_after_any_number_of_other_lines() {
        let groups = format!("{}4:cpu,cpuacct:/a/b:c\n0::/d\n", format!("9:cpuset:/{}\n", "x".repeat(300)).repeat(20));
        let expected = ["cpu/a/b:c", "cpu/a", "cpu", "d", ""].map(|folder| Path::new(CGROUPS).join(folder));
        assert_eq!(cgroup_folders(&groups, "cpu"), expected);
    }
}
