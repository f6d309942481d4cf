//! A rectangle of bytes that DMA moves between DRAM and SRAM.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Transfer {
    pub dram: i64,
    pub sram: i64,
    /// In each row.
    pub bytes: i64,
    pub rows: i64,
    pub dram_pitch: i64,
    pub sram_pitch: i64,
}

/// The largest unit of DMA that divides a number.
pub fn alignment(number: i64) -> i64 {
    1 << (number | 8).trailing_zeros()
}

impl Transfer {
    /// SRAM's addresses are aligned as DRAM's are.
    pub fn unit(&self) -> i64 {
        alignment(self.dram | self.bytes | if self.rows > 1 { self.dram_pitch } else { 0 })
    }

    fn columns(self, range: Range<i64>) -> Self {
        Self { dram: self.dram + range.start, sram: self.sram + range.start, bytes: range.end - range.start, ..self }
    }

    fn some_rows(self, range: Range<i64>) -> Self {
        let (dram, sram) = (self.dram + range.start * self.dram_pitch, self.sram + range.start * self.sram_pitch);
        Self { dram, sram, rows: range.end - range.start, ..self }
    }

    fn is_empty(&self) -> bool {
        self.bytes <= 0 || self.rows <= 0
    }

    /// With whole units, which a fetch moves as fast as parts of them.
    pub fn widened(self, unit: i64) -> Self {
        self.columns(-self.dram.rem_euclid(unit)..self.bytes + (-self.dram - self.bytes).rem_euclid(unit))
    }

    pub fn clipped(self, inside: &Range<i64>) -> Vec<Self> {
        let is_whole = |&row: &i64| {
            let start = self.dram + row * self.dram_pitch;
            inside.start <= start && start + self.bytes <= inside.end
        };
        let first = (0..self.rows).find(is_whole).unwrap_or(self.rows);
        let end = (first..self.rows).rfind(is_whole).map_or(first, |last| last + 1);
        let cut = (0..first).chain(end..self.rows).map(|row| self.some_rows(row..row + 1));
        let cut = cut.map(|row| row.columns((inside.start - row.dram).max(0)..(inside.end - row.dram).min(row.bytes)));
        cut.chain([self.some_rows(first..end)]).filter(|part| !part.is_empty()).collect()
    }

    /// The same bytes, with the ends of the rows apart so that the middle goes in doublewords.
    pub fn by_alignment(self) -> Vec<Self> {
        let (head, tail) = ((-self.dram).rem_euclid(8), self.bytes - (self.dram + self.bytes).rem_euclid(8));
        if tail - head < 32 || self.rows > 1 && self.dram_pitch % 8 != 0 {
            return vec![self];
        }
        [0..head, head..tail, tail..self.bytes]
            .map(|it| self.columns(it))
            .into_iter()
            .filter(|it| !it.is_empty())
            .collect()
    }

    /// One of `count` pieces that each lie in one run of SRAM. It may be empty.
    pub fn piece(self, index: i64, count: i64) -> Option<Self> {
        let share = |all: i64, unit: i64| all / unit * index / count * unit..all / unit * (index + 1) / count * unit;
        let piece = if self.rows > 1 {
            self.some_rows(share(self.rows, 1))
        } else {
            self.columns(share(self.bytes, self.unit()))
        };
        (!piece.is_empty()).then_some(piece)
    }

    /// The bytes of SRAM from its first to its last.
    pub fn run(&self) -> Range<i64> {
        self.sram..self.sram + (self.rows - 1) * self.sram_pitch + self.bytes
    }

    /// The words of DMA descriptors, without their links.
    pub fn descriptors(self, is_fetch: bool) -> Vec<[u32; 6]> {
        const ENABLE_AS_MASTER: u32 = 3;
        // Doublewords for one address must not follow one another on the link, as lone ones might.
        let unit = if !is_fetch && self.bytes == 8 { self.unit().min(4) } else { self.unit() };
        // After a row's last unit, this stride replaces the unit's own. It has 16 bits, with a sign.
        let skip = |pitch: i64| i16::try_from(pitch - self.bytes + unit).ok().map(|skip| u32::from(skip as u16));
        let skips = match (skip(self.dram_pitch), skip(self.sram_pitch)) {
            _ if self.rows == 1 => [0, 0],
            (Some(dram), Some(sram)) => [dram, sram],
            _ => return (0..self.rows).flat_map(|row| self.some_rows(row..row + 1).descriptors(is_fetch)).collect(),
        };
        let (addresses, [from, to]) = ([self.dram as u32, self.sram as u32], if is_fetch { [0, 1] } else { [1, 0] });
        vec![[
            unit.ilog2() << 5 | ENABLE_AS_MASTER,
            0x1_0001 * unit as u32,
            (self.rows << 16 | (self.bytes / unit)) as u32,
            skips[to] << 16 | skips[from],
            addresses[from],
            addresses[to],
        ]]
    }
}
