//! Gives the results of a scheduled loop their registers. gcc's own choice leaves copies on the back edge, and each of
//! those waits for the floating-point unit.

use super::graph::Graph;

/// For each node whose result is used within its turn alone, an index below `count`. `None` if that is too few.
pub fn allocate(graph: &Graph, starts: &[u32], interval: u32, count: usize) -> Option<Vec<Option<usize>>> {
    let mut ends: Vec<Option<u32>> = vec![None; starts.len()];
    for (node, &start) in graph.nodes.iter().zip(starts) {
        node.inputs.iter().for_each(|&(input, _)| ends[input] = ends[input].max(Some(start + node.cycles)));
    }
    // A node that overwrites its input continues that one's range.
    let mut owners: Vec<usize> = (0..starts.len()).collect();
    for (index, node) in graph.nodes.iter().enumerate() {
        if graph.is_passed_on(node) {
            ends[index] = None;
        } else if let Some(input) = node.tied.filter(|&input| ends[owners[input]] == Some(starts[index] + node.cycles))
        {
            owners[index] = owners[input];
            ends[owners[index]] = ends[owners[index]].max(ends[index]);
        }
    }
    let owned = (0..starts.len()).filter(|&index| owners[index] == index);
    let mut ranges: Vec<_> = owned.filter_map(|index| Some((index, starts[index]..ends[index]?))).collect();
    ranges.sort_by_key(|(_, range)| std::cmp::Reverse(range.len()));
    let (mut taken, mut registers) = (vec![vec![false; interval as usize]; count], vec![None; starts.len()]);
    for (index, range) in ranges {
        // A longer one would meet its successor of the next turn.
        (range.len() <= interval as usize).then_some(())?;
        let cycles = range.map(|cycle| (cycle % interval) as usize);
        let register = taken.iter().position(|taken| cycles.clone().all(|cycle| !taken[cycle]))?;
        cycles.for_each(|cycle| taken[register][cycle] = true);
        registers[index] = Some(register);
    }
    Some(owners.into_iter().map(|owner| registers[owner]).collect())
}
