//! Local sizes: the one that a kernel sees where the application gives none, and the boxes that a range is cut into
//! for a kernel that cannot see its work-groups.

use epicl_abi::Footprint;

/// Enough items to fill interleaved vectors, and few enough for their scratch to stay in the first-level cache.
const GROUP_ITEMS: u64 = 256;
/// Enough for threads to finish together when some boxes cost far more than others.
const BOXES_PER_THREAD: u64 = 128;
const MAX_BOX_SIDE: u64 = 1 << 30;

/// A local size that divides `global`, is long in dimension 0, and leaves a group for each thread if it can.
pub(crate) fn local_size(global: [u64; 3], max_items: u32, lanes: u32, threads: usize) -> [u32; 3] {
    let items = global.into_iter().fold(1, u64::saturating_mul);
    let mut room = (items / threads as u64).max(lanes.into()).min(GROUP_ITEMS).min(max_items.into()).max(1);
    let mut multiple = u64::from(lanes);
    global.map(|size| {
        let divisors = (1..=room.min(size)).filter(|&divisor| size.is_multiple_of(divisor));
        // A size that fills every lane is worth four times its length.
        let best =
            divisors.max_by_key(|divisor| divisor * if divisor.is_multiple_of(multiple) { 4 } else { 1 }).unwrap_or(1);
        (room, multiple) = (room / best, 1);
        best as u32
    })
}

/// For a large range with short rows: the most work-items at a time that leave little of a row over.
pub(crate) fn longest_chunk(global: [u64; 3]) -> Option<u32> {
    /// A smaller launch would not repay code of its own.
    const LARGE: u64 = 4096;
    let fits = |chunk: &u32| global[0] % u64::from(*chunk) <= global[0] / 16;
    let is_large = global.into_iter().fold(1, u64::saturating_mul) >= LARGE;
    (is_large && !fits(&128)).then(|| [64, 32, 16].into_iter().find(fits).unwrap_or(8))
}

/// Cuts the outer dimensions first, so that boxes are long runs of neighbours.
pub(crate) fn boxes(global: [u64; 3], footprint: &Footprint, lanes: u32, threads: usize) -> [u32; 3] {
    let mut steps = [footprint.preferred_multiple, footprint.preferred_rows, 1].map(|step| u64::from(step.max(1)));
    // A small range is better spread over the threads in single vectors than interleaved on one.
    for (dimension, least) in [(1, 1), (0, steps[0].min(lanes.into()))] {
        let count = |steps: [u64; 3]| (0..3).map(|d| global[d].div_ceil(steps[d])).fold(1, u64::saturating_mul);
        while count(steps) < threads as u64 && steps[dimension] > least {
            steps[dimension] = (steps[dimension] / 2).max(least);
        }
    }
    let mut wanted = if threads == 1 { 1 } else { threads as u64 * BOXES_PER_THREAD };
    let mut size = [1; 3];
    for dimension in (0..3).rev() {
        let step = steps[dimension];
        let side = ((global[dimension] / wanted).min(MAX_BOX_SIDE) / step).max(1) * step;
        let side = if wanted == 1 { global[dimension].min(MAX_BOX_SIDE) } else { side.min(global[dimension]) };
        wanted = wanted.div_ceil(global[dimension].div_ceil(side));
        size[dimension] = side as u32;
    }
    size
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chosen_local_size_divides_the_range_and_fills_lanes() {
        for (global, expected) in [
            ([1 << 20, 1, 1], [256, 1, 1]),
            ([1000, 1000, 1], [200, 1, 1]),
            ([16, 4096, 1], [16, 16, 1]),
            ([64, 1, 1], [32, 1, 1]),
            ([1009, 3, 5], [1, 3, 5]),
        ] {
            assert_eq!(local_size(global, 1024, 8, 2), expected);
        }
        assert_eq!(local_size([1 << 20, 1, 1], 4, 8, 2), [4, 1, 1]);
    }

    #[test]
    fn only_short_rows_of_a_large_range_shorten_the_chunk() {
        let ranges = [[56, 56, 48], [50, 100, 1], [100, 100, 1], [1000, 1000, 1], [56, 1, 1], [1_000_003, 1, 1]];
        assert_eq!(ranges.map(longest_chunk), [Some(8), Some(16), Some(32), Some(64), None, None]);
    }

    #[test]
    fn boxes_are_whole_vectors_and_numerous_enough() {
        let footprint = Footprint { preferred_multiple: 32, preferred_rows: 4, ..Footprint::default() };
        for (global, expected) in [
            ([1_000_003, 1, 1], [3904, 1, 1]),
            ([1000, 4096, 1], [1000, 16, 1]),
            ([4096, 64, 1], [256, 4, 1]),
            ([32, 1, 1], [16, 1, 1]),
            ([3, 1, 1], [3, 1, 1]),
            ([1 << 50, 1, 1], [1 << 30, 1, 1]),
        ] {
            assert_eq!(boxes(global, &footprint, 8, 2), expected);
        }
    }
}
