//! Which processors share a NUMA node or a cache, by what Linux says under `/sys/devices/system`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Numa,
    /// The data or unified cache of this level.
    Cache(u32),
}

fn text(path: &Path) -> Option<String> {
    Some(std::fs::read_to_string(path).ok()?.trim().into())
}

/// Reads a list such as `0-3,8`.
fn list(path: &Path) -> Option<Vec<usize>> {
    let part = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    let parts = text(path)?.split_terminator(',').map(part).collect::<Option<Vec<_>>>()?;
    Some(parts.into_iter().flatten().collect())
}

fn nodes(system: &Path) -> Option<BTreeMap<usize, usize>> {
    let members =
        |node| Some(list(&system.join(format!("node/node{node}/cpulist")))?.into_iter().map(move |cpu| (cpu, node)));
    Some(list(&system.join("node/online"))?.into_iter().filter_map(members).flatten().collect())
}

/// The first of the processors that share the cache with this one.
fn cache(system: &Path, processor: usize, level: u32) -> Option<usize> {
    let folders = (0..).map(|index| system.join(format!("cpu/cpu{processor}/cache/index{index}")));
    let mut levels = folders.map_while(|folder| Some((text(&folder.join("level"))?, folder)));
    let (_, folder) = levels.find(|(found, folder)| {
        found.parse() == Ok(level) && text(&folder.join("type")).is_some_and(|kind| kind != "Instruction")
    })?;
    list(&folder.join("shared_cpu_list"))?.first().copied()
}

fn split_by(system: &Path, processors: &BTreeSet<usize>, domain: Domain) -> Option<Vec<BTreeSet<usize>>> {
    let nodes = if domain == Domain::Numa { nodes(system)? } else { BTreeMap::new() };
    let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
    for &processor in processors {
        let group = match domain {
            Domain::Numa => *nodes.get(&processor)?,
            Domain::Cache(level) => cache(system, processor, level)?,
        };
        groups.entry(group).or_default().insert(processor);
    }
    (groups.len() > 1).then(|| groups.into_values().collect())
}

/// These processors in groups, one for each domain. `None` if they are all in one, or the system does not tell.
pub fn split(processors: &BTreeSet<usize>, domain: Domain) -> Option<Vec<BTreeSet<usize>>> {
    split_by(Path::new("/sys/devices/system"), processors, domain)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two sockets of two cores with two threads each, numbered as Linux numbers them, and a node of memory alone.
    #[test]
    fn a_stand_in_machine_splits_by_node_and_by_cache() {
        let system = tempfile::tempdir().unwrap();
        let write = |path: String, text: &str| {
            let path = system.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, format!("{text}\n")).unwrap();
        };
        let sockets = ["0-1,4-5", "2-3,6-7"];
        write("node/online".into(), "0-1,3");
        for (node, members) in [(0, sockets[0]), (1, ""), (3, sockets[1])] {
            write(format!("node/node{node}/cpulist"), members);
        }
        for cpu in 0..8 {
            let core = format!("{},{}", cpu % 4, cpu % 4 + 4);
            let caches = [("1", "Instruction", "0-7"), ("1", "Data", &core), ("3", "Unified", sockets[cpu % 4 / 2])];
            for (index, (level, kind, sharers)) in caches.into_iter().enumerate() {
                for (name, text) in [("level", level), ("type", kind), ("shared_cpu_list", sharers)] {
                    write(format!("cpu/cpu{cpu}/cache/index{index}/{name}"), text);
                }
            }
        }
        let split = |processors: &[usize], domain| {
            let groups = split_by(system.path(), &processors.iter().copied().collect(), domain);
            groups.map_or("whole".into(), |groups| format!("{groups:?}"))
        };
        let all = [0, 1, 2, 3, 4, 5, 6, 7];
        assert_eq!(split(&all, Domain::Numa), "[{0, 1, 4, 5}, {2, 3, 6, 7}]");
        assert_eq!(split(&all, Domain::Cache(1)), "[{0, 4}, {1, 5}, {2, 6}, {3, 7}]");
        assert_eq!(split(&[1, 2, 6], Domain::Cache(3)), "[{1}, {2, 6}]");
        assert_eq!(split(&[0, 5], Domain::Numa), "whole");
        assert_eq!(split(&all, Domain::Cache(2)), "whole");
    }
}
