//! Sets of bytes.

use std::collections::BTreeMap;
use std::ops::Range;

/// Ranges that neither overlap nor touch: each start with its end.
#[derive(Default)]
pub struct RangeSet(BTreeMap<usize, usize>);

impl RangeSet {
    /// The parts of the set that lie in `range`.
    pub fn within(&self, range: &Range<usize>) -> Vec<Range<usize>> {
        let reaching = self.0.range(..range.end).rev().take_while(|&(_, &end)| end > range.start);
        let parts = reaching.map(|(&start, &end)| start.max(range.start)..end.min(range.end));
        parts.filter(|part| !part.is_empty()).collect()
    }

    pub fn meets(&self, range: &Range<usize>) -> bool {
        !range.is_empty() && self.0.range(..range.end).next_back().is_some_and(|(_, &end)| end > range.start)
    }

    pub fn insert(&mut self, mut range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        while let Some((&start, &end)) = self.0.range(..=range.end).next_back().filter(|&(_, &end)| end >= range.start)
        {
            self.0.remove(&start);
            range = start.min(range.start)..end.max(range.end);
        }
        self.0.insert(range.start, range.end);
    }

    pub fn remove(&mut self, range: &Range<usize>) {
        if range.is_empty() {
            return;
        }
        while let Some((&start, &end)) = self.0.range(..range.end).next_back().filter(|&(_, &end)| end > range.start) {
            self.0.remove(&start);
            self.0.extend([(start, range.start), (range.end, end)].into_iter().filter(|(start, end)| start < end));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RangeSet;

    #[test]
    fn agrees_with_a_bitmap_after_any_three_changes() {
        const BYTES: usize = 5;
        let ranges: Vec<_> = (0..=BYTES).flat_map(|start| (start..=BYTES).map(move |end| start..end)).collect();
        let changes: Vec<_> = ranges.iter().flat_map(|range| [(range, true), (range, false)]).collect();
        for number in 0..changes.len().pow(3) {
            let (mut set, mut bitmap) = (RangeSet::default(), [false; BYTES]);
            for (range, present) in (0..3).map(|step| changes[number / changes.len().pow(step) % changes.len()]) {
                bitmap[range.clone()].fill(present);
                if present { set.insert(range.clone()) } else { set.remove(range) }
            }
            let asked = &ranges[number % ranges.len()];
            let mut found: Vec<_> = set.within(asked).into_iter().flatten().collect();
            found.sort();
            assert_eq!(set.meets(asked), !found.is_empty());
            assert_eq!(found, asked.clone().filter(|&byte| bitmap[byte]).collect::<Vec<_>>());
        }
    }
}
