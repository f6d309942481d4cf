//! Where a device's threads run. A thread gets the same share of each range, so if it stays on one NUMA node, so do
//! the pages that it touches first.

use epicl_os::affinity;
use epicl_os::domains::{self, Domain};
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

type Processors = Arc<BTreeSet<usize>>;

#[derive(Default)]
pub(crate) struct Placement {
    pub threads: usize,
    /// `None` stands for all those of the process.
    processors: Option<Processors>,
    /// For each thread, or empty where Linux may place them all.
    homes: OnceLock<Vec<Processors>>,
}

/// Neighbouring threads have one home, and each group gets threads by its size.
fn spread(threads: usize, groups: Vec<BTreeSet<usize>>) -> Vec<Processors> {
    let places: Vec<_> =
        groups.into_iter().flat_map(|group| std::iter::repeat_n(Arc::new(group.clone()), group.len())).collect();
    (0..threads).map(|thread| places[thread * places.len() / threads].clone()).collect()
}

impl Placement {
    pub fn anywhere(threads: usize) -> Self {
        Self { threads: threads.max(1), ..Self::default() }
    }

    /// Some of the threads, on the same processors.
    pub fn part(&self, threads: usize) -> Self {
        Self { processors: self.processors.clone(), ..Self::anywhere(threads) }
    }

    fn processors(&self) -> Processors {
        self.processors.clone().unwrap_or_else(|| affinity::processors().into())
    }

    /// One for each domain, if there are several and each gets a thread.
    pub fn split(&self, domain: Domain) -> Option<Vec<Self>> {
        let all = self.processors();
        let part = |group: BTreeSet<usize>| {
            let threads = self.threads * group.len() / all.len();
            (threads > 0).then(|| Self { processors: Some(group.into()), ..Self::anywhere(threads) })
        };
        domains::split(&all, domain)?.into_iter().map(part).collect()
    }

    /// The processors that a thread keeps to, if that is fewer than the process has.
    #[inline]
    pub fn home(&self, thread: usize) -> Option<&BTreeSet<usize>> {
        self.homes.get_or_init(|| self.find_homes()).get(thread).map(|home| &**home)
    }

    #[cold]
    fn find_homes(&self) -> Vec<Processors> {
        let all = self.processors();
        // Fewer threads than processors may do better together on one node.
        match (self.threads >= all.len()).then(|| domains::split(&all, Domain::Numa)).flatten() {
            Some(nodes) => spread(self.threads, nodes),
            None => self.processors.iter().flat_map(|own| vec![own.clone(); self.threads]).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_shares_have_one_node() {
        let nodes = || vec![BTreeSet::from([0, 2, 4, 6]), BTreeSet::from([1, 3])];
        let first = |threads| spread(threads, nodes()).iter().map(|home| *home.first().unwrap()).collect::<Vec<_>>();
        assert_eq!(first(6), [0, 0, 0, 0, 1, 1]);
        assert_eq!(first(9), [0, 0, 0, 0, 0, 0, 1, 1, 1]);
    }
}
