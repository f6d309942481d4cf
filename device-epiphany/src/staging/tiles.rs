//! Cuts a range into tiles, each of which a core runs with one set of boxes in its SRAM.

use super::Setting;
use epicl_lower_epiphany::staging::{Interval, Scope};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tiling {
    /// In work-items if the kernel cannot tell its groups, else in work-groups.
    pub size: [u64; 3],
    /// Tiles are numbered down bands that are this many wide. The cores take consecutive ones at a time, and so a block.
    pub band: u64,
}

/// How many work-items there are in what tiles are made of, and how many of those the range has.
pub fn units(setting: &Setting) -> ([u64; 3], [u64; 3]) {
    match setting.is_free {
        true => ([1; 3], setting.range.global_size),
        false => (setting.range.local_size.map(u64::from), setting.range.groups()),
    }
}

pub fn whole_scope<'a>(setting: &Setting<'a>) -> Scope<'a> {
    Tiling { size: units(setting).1, band: 1 }.scope(setting, [0; 3])
}

impl Tiling {
    pub fn counts(&self, setting: &Setting) -> [u64; 3] {
        let all = units(setting).1;
        [0, 1, 2].map(|d| all[d].div_ceil(self.size[d]))
    }

    pub fn items(&self, setting: &Setting) -> [u64; 3] {
        let unit = units(setting).0;
        [0, 1, 2].map(|d| unit[d] * self.size[d])
    }

    pub fn position(&self, counts: [u64; 3], number: u64) -> [u64; 3] {
        let in_band = self.band * counts[1] * counts[2];
        let (left, rest) = (number / in_band * self.band, number % in_band);
        let width = self.band.min(counts[0] - left);
        [left + rest % width, rest / width % counts[1], rest / width / counts[1]]
    }

    /// The tile's first unit and its numbers of them, which are smaller at the range's end.
    pub fn part(&self, setting: &Setting, position: [u64; 3]) -> [(u64, u64); 3] {
        let all = units(setting).1;
        [0, 1, 2].map(|d| (position[d] * self.size[d], self.size[d].min(all[d] - position[d] * self.size[d])))
    }

    /// With all turns of all loops.
    pub fn scope<'a>(&self, setting: &Setting<'a>, position: [u64; 3]) -> Scope<'a> {
        let (unit, part) = (units(setting).0, self.part(setting, position));
        let interval =
            |first: u64, count: u64| Interval::new(first as i64, first.wrapping_add(count).wrapping_sub(1) as i64);
        let global = [0, 1, 2].map(|d| interval(setting.range.offset[d] + part[d].0 * unit[d], part[d].1 * unit[d]));
        let groups = part.map(|(first, count)| interval(first, count));
        let mut scope =
            Scope { arguments: setting.arguments, range: setting.range, global, groups, counters: Vec::new() };
        setting.traffic.count_turns(&mut scope, None);
        scope
    }
}

/// How many strips a tile has, where each is of `turns`, or of all if that is `None`.
pub fn strips(setting: &Setting, scope: &Scope, turns: Option<i64>) -> i64 {
    let counter = setting.traffic.strip_loop.map(|number| scope.counters[usize::from(number)]);
    counter.zip(turns).map_or(1, |(counter, turns)| counter.high / turns + 1)
}

pub fn strip_scope<'a>(setting: &Setting, tile: &Scope<'a>, turns: Option<i64>, strip: i64) -> Scope<'a> {
    let mut scope = tile.clone();
    if let Some(turns) = turns {
        setting.traffic.count_turns(&mut scope, Some(Interval::new(strip * turns, (strip + 1) * turns - 1)));
    }
    scope
}
