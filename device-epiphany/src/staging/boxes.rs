//! The box of a buffer that a stream touches in some scope, and its place in SRAM.
//!
//! With two pitches, an offset has three coordinates: plane, row and byte. SRAM holds the box with shorter pitches, so
//! each stride of the code is split into coordinates and put together again with those. Any way of splitting gives
//! the right bytes to a load, and a good one gives a small box.

use super::transfer::{Transfer, alignment};
use super::{Buffer, Setting};
use epicl_lower_epiphany::staging::{Expression, Fact, Interval, Place, Scale, Scope, Stream, Varies};
use std::ops::Range;

/// Of planes and of rows. 0 stands for none.
pub type Pitches = [i64; 2];
type Coordinates = [Interval; 3];

/// Offsets beyond this may have wrapped.
const FARTHEST: i64 = 1 << 30;
const MOST_PITCHES: usize = 4;

fn split(mut offset: i64, pitches: Pitches) -> [i64; 3] {
    let [plane, row] = pitches.map(|pitch| {
        let nearest = (offset + pitch / 2).checked_div_euclid(pitch).unwrap_or(0);
        offset -= nearest * pitch;
        nearest
    });
    [plane, row, offset]
}

fn join([plane, row, byte]: [i64; 3], pitches: Pitches) -> i64 {
    plane * pitches[0] + row * pitches[1] + byte
}

fn padded(bytes: i64) -> i64 {
    (bytes + 7) & !7
}

/// A stream with the launch's numbers put in.
pub struct Mover<'a> {
    pub stream: &'a Stream,
    buffer: &'a Buffer,
    strides: Vec<i64>,
    /// The first place's offset. Coordinates count from there.
    reference: i64,
    offsets: Vec<i64>,
}

/// A box by its first coordinates and its counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    first: [i64; 3],
    pub counts: [i64; 3],
}

impl Region {
    pub fn with_counts(counts: [i64; 3]) -> Self {
        Self { first: [0; 3], counts }
    }

    fn of(coordinates: Coordinates) -> Self {
        Self { first: coordinates.map(|it| it.low), counts: coordinates.map(Interval::count) }
    }
}

/// Room in SRAM for any box of up to `counts`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot {
    pub pitches: Pitches,
    pub counts: [i64; 3],
}

impl Slot {
    /// Each leaves the same remainder by 8 as its pitch in DRAM, so that every access keeps its alignment.
    fn own_pitches(&self) -> Pitches {
        let row = padded(self.counts[2] + 7) + self.pitches[1] % 8;
        [padded(self.counts[1].saturating_mul(row).min(FARTHEST)) + self.pitches[0] % 8, row]
    }

    pub fn bytes(&self) -> i64 {
        padded(self.counts[0].saturating_mul(self.own_pitches()[0]).min(FARTHEST))
    }

    pub fn holds(&self, region: &Region) -> bool {
        (0..3).all(|axis| region.counts[axis] <= self.counts[axis])
    }

    /// The bytes that DMA can move at a time.
    pub fn unit(&self) -> i64 {
        alignment(self.pitches[0] | self.pitches[1])
    }
}

impl<'a> Mover<'a> {
    pub fn new(setting: &Setting<'a>, stream: &'a Stream, scope: &Scope) -> Self {
        let reference = stream.places[0].offset.over(scope).low;
        Self {
            stream,
            buffer: &setting.buffers[stream.argument],
            strides: stream.strides.iter().map(|(stride, _)| stride.over(scope).low).collect(),
            reference,
            offsets: stream.places.iter().map(|place| place.offset.over(scope).low - reference).collect(),
        }
    }

    /// The ways to see the buffer that may give a small box.
    pub fn candidates(&self) -> Vec<Pitches> {
        let mut pitches: Vec<_> = self.strides.iter().chain(&self.offsets).map(|it| it.abs()).collect();
        pitches.retain(|pitch| (16..FARTHEST).contains(pitch));
        pitches.sort_unstable();
        pitches.dedup();
        // The offsets of neighbouring rows differ by a few bytes from the rows' own pitch.
        pitches.sort_by_key(|pitch| !self.strides.iter().any(|stride| stride.abs() == *pitch));
        pitches.truncate(MOST_PITCHES);
        let pairs = pitches.iter().flat_map(|&row| {
            [0].into_iter()
                .chain(pitches.iter().copied().filter(move |&plane| plane > row))
                .map(move |plane| [plane, row])
        });
        [[0, 0]].into_iter().chain(pairs).collect()
    }

    fn step(&self, scale: Scale, pitches: Pitches) -> [i64; 3] {
        match scale {
            Scale::Fixed(bytes) => [0, 0, bytes.into()],
            Scale::Stride(index) => split(self.strides[index], pitches),
        }
    }

    fn coordinates(&self, index: usize, bytes: &Range<i32>, scope: &Scope, pitches: Pitches) -> Coordinates {
        let mut sum = split(self.offsets[index], pitches).map(Interval::exactly);
        sum[2] = sum[2].plus(Interval::new(bytes.start.into(), i64::from(bytes.end) - 1));
        for (term, scale) in &self.stream.places[index].terms {
            let (values, step) = (term.over(scope), self.step(*scale, pitches));
            sum = [0, 1, 2].map(|axis| sum[axis].plus(values.times(step[axis])));
        }
        sum
    }

    /// The offsets from the buffer's address that a box spans, unless they may have wrapped.
    fn span(&self, coordinates: Coordinates, pitches: Pitches) -> Option<Interval> {
        let [planes, rows, bytes] = coordinates;
        let span =
            planes.times(pitches[0]).plus(rows.times(pitches[1])).plus(bytes).plus(Interval::exactly(self.reference));
        span.lies_in(Interval::new(-FARTHEST, FARTHEST)).then_some(span)
    }

    fn hull(&self, scope: &Scope, pitches: Pitches) -> Coordinates {
        let each = |(index, place): (usize, &Place)| self.coordinates(index, &place.bytes, scope, pitches);
        let all = self.stream.places.iter().enumerate().map(each);
        all.reduce(|a, b| [0, 1, 2].map(|axis| a[axis].hull(b[axis]))).unwrap_or([Interval::ANY; 3])
    }

    /// The addresses that the stream may touch.
    pub fn addresses(&self, scope: &Scope) -> Interval {
        let extent = Interval::new(self.buffer.extent.start.into(), i64::from(self.buffer.extent.end) - 1);
        let span = self
            .span(self.hull(scope, [0, 0]), [0, 0])
            .map(|span| span.plus(Interval::exactly(self.buffer.address.into())));
        span.map_or(extent, |span| {
            Interval::new(span.low.clamp(extent.low, extent.high), span.high.clamp(extent.low, extent.high))
        })
    }

    pub fn region(&self, scope: &Scope, pitches: Pitches) -> Option<Region> {
        if pitches == [0, 0] {
            let bytes = self.addresses(scope).plus(Interval::exactly(-self.origin()));
            return Some(Region::of([Interval::exactly(0), Interval::exactly(0), bytes]));
        }
        let hull = self.hull(scope, pitches);
        self.span(hull, pitches).map(|_| Region::of(hull))
    }

    /// The address in DRAM of the coordinates 0.
    fn origin(&self) -> i64 {
        i64::from(self.buffer.address) + self.reference
    }

    /// The box that the scope's work-items are sure to write all of, and outside which they write nothing.
    pub fn written(&self, setting: &Setting, scope: &Scope, pitches: Pitches) -> Option<Region> {
        let (cover, terms) = (self.stream.cover.as_ref()?, &self.stream.places[0].terms);
        let mut scope = scope.clone();
        let varies = self.stream.varies();
        for guard in &cover.guards {
            if guard.is_needed && varies.local | varies.group == 0 {
                trim(&mut scope, &guard.holds);
            }
        }
        let runs_evenly = |&number: &u8| {
            let trips = setting.traffic.loops[usize::from(number)].trips(&scope).and_then(Interval::single);
            trips.is_some_and(|trips| scope.counters[usize::from(number)] == Interval::new(0, trips - 1))
        };
        if !cover.loops.iter().all(runs_evenly)
            || cover.guards.iter().any(|it| it.holds.over(&scope).single() != Some(1))
        {
            return None;
        }
        // Each term that varies must be an id or a counter of its own, and go along one axis.
        let (mut seen, mut steps) = (Varies::NOT, Vec::new());
        for (term, scale) in terms {
            let (count, step) = (term.over(&scope).count(), self.step(*scale, pitches));
            let mut axes = (0..3).filter(|&axis| step[axis] != 0 && count > 1);
            let Some(axis) = axes.next() else { continue };
            let is_plain = matches!(
                term,
                Expression::Counter(_) | Expression::Fact(Fact::GlobalId | Fact::LocalId | Fact::GroupId, _)
            );
            let before = seen;
            seen = before.with(term.varies());
            if !is_plain || axes.next().is_some() || seen == before || seen.global & (seen.local | seen.group) != 0 {
                return None;
            }
            steps.push((axis, step[axis].abs(), count));
        }
        steps.sort_unstable();
        let mut covered = [1, 1, cover.bytes.len() as i64];
        for (axis, step, count) in steps {
            covered[axis] = (step <= covered[axis]).then(|| covered[axis].saturating_add(step * (count - 1)))?;
        }
        let coordinates = self.coordinates(0, &cover.bytes, &scope, pitches);
        let span = self.span(coordinates, pitches)?.plus(Interval::exactly(self.buffer.address.into()));
        let extent = &self.buffer.extent;
        span.lies_in(Interval::new(extent.start.into(), i64::from(extent.end) - 1)).then(|| Region::of(coordinates))
    }

    /// Whether each byte of DRAM has one place in the box, as it must where the kernel stores.
    pub fn is_one_to_one(region: &Region, pitches: Pitches) -> bool {
        let [planes, rows, bytes] = region.counts;
        (rows == 1 || bytes <= pitches[1]) && (planes == 1 || (rows - 1) * pitches[1] + bytes <= pitches[0])
    }

    /// The address in SRAM of some coordinates, while the slot at `address` holds `region`.
    fn in_sram(&self, slot: &Slot, address: u32, region: &Region, coordinates: [i64; 3]) -> i64 {
        let phase = (self.origin() + join(region.first, slot.pitches)).rem_euclid(8);
        i64::from(address)
            + phase
            + join([0, 1, 2].map(|axis| coordinates[axis] - region.first[axis]), slot.own_pitches())
    }

    pub fn set_parameters(&self, slot: &Slot, address: u32, region: &Region, parameters: &mut [u32]) {
        for (place, &offset) in self.stream.places.iter().zip(&self.offsets) {
            parameters[place.parameter as usize] =
                self.in_sram(slot, address, region, split(offset, slot.pitches)) as u32;
        }
        for ((_, parameter), &stride) in self.stream.strides.iter().zip(&self.strides) {
            parameters[*parameter as usize] = join(split(stride, slot.pitches), slot.own_pitches()) as u32;
        }
    }

    /// One for each plane of `part`, which lies in `region`.
    fn planes(&self, slot: &Slot, address: u32, region: &Region, part: &Region) -> Vec<Transfer> {
        let plane = |index| {
            let first = [part.first[0] + index, part.first[1], part.first[2]];
            Transfer {
                dram: self.origin() + join(first, slot.pitches),
                sram: self.in_sram(slot, address, region, first),
                bytes: part.counts[2],
                rows: part.counts[1],
                dram_pitch: slot.pitches[1],
                sram_pitch: slot.own_pitches()[1],
            }
        };
        (0..part.counts[0]).map(plane).collect()
    }

    pub fn fetches(&self, slot: &Slot, address: u32, region: &Region) -> Vec<Transfer> {
        // An allocation ends on a multiple of 8 or more.
        let inside = i64::from(self.buffer.extent.start)..padded(self.buffer.extent.end.into());
        let planes = self.planes(slot, address, region, region).into_iter();
        planes.flat_map(|plane| plane.widened(slot.unit()).clipped(&inside)).collect()
    }

    pub fn write_backs(&self, slot: &Slot, address: u32, region: &Region, written: &Region) -> Vec<Transfer> {
        self.planes(slot, address, region, written).into_iter().flat_map(Transfer::by_alignment).collect()
    }
}

/// Takes from each end of the scope's ids those for which the guard never holds.
fn trim(scope: &mut Scope, holds: &Expression) {
    for d in (0..3).filter(|d| holds.varies().global >> d & 1 != 0) {
        for from_top in [false, true] {
            let all = scope.global[d];
            let end = |count: i64| match from_top {
                false => Interval::new(all.low, all.low + count - 1),
                true => Interval::new(all.high - count + 1, all.high),
            };
            let (mut failing, mut too_many) = (0, if holds.over(scope).low == 1 { 1 } else { all.count() });
            while failing + 1 < too_many {
                let middle = (failing + too_many) / 2;
                scope.global[d] = end(middle);
                *(if holds.over(scope).high == 0 { &mut failing } else { &mut too_many }) = middle;
            }
            let [below, above] = if from_top { [0, failing] } else { [failing, 0] };
            scope.global[d] = Interval::new(all.low + below, all.high - above);
        }
    }
}
