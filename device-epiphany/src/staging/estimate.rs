//! Chooses a launch's tiles and strips, and what gets room in SRAM, by the time that each way should take.

use super::Setting;
use super::boxes::{Mover, Pitches, Region, Slot};
use super::record;
use super::tiles::{self, Tiling};
use epicl_chip::prices::{DMA_LINK_BURST, DMA_MESH_WRITE, DRAM_LOAD, LINK_READ, LINK_WRITE};
use epicl_lower_epiphany::staging::{Direction, Scope, Stream, Varies};

/// A script has a fixed cost of about a third of this, so a shorter launch is not worth the search.
const LEAST_CYCLES: f64 = 20_000.0;
/// For a loop whose trips depend on data.
const GUESSED_TRIPS: f64 = 32.0;
/// What a core spends on a record, on meeting the others, and on starting a push.
const STEP_CYCLES: f64 = 400.0;
const MEETING_CYCLES: f64 = 600.0;
const PUSH_CYCLES: f64 = 90.0;
/// What a work-item spends on saving and reloading its values between two strips.
const STRIP_CYCLES: f64 = 15.0;
/// What a `local` access and a barrier cost more in a group that is spread.
const FAR_LOCAL_CYCLES: f64 = 50.0;
const FAR_BARRIER_CYCLES: f64 = 1500.0;
/// The most work-items that the code is made to take as one group, between barriers.
const MOST_ITEMS_IN_STRIPS: u64 = 4096;
const MOST_ITEMS: u64 = 1 << 16;
/// These bound the size of a script.
const MOST_STRIPS: i64 = 128;
const MOST_STEPS: f64 = 200_000.0;
/// Ids up to this leave sums of them far from wrapping.
const LARGEST_ID: u64 = 1 << 29;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub tiling: Tiling,
    /// The turns in a strip.
    pub strip: Option<i64>,
}

/// How a stream is served.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    /// With two slots, one is filled or emptied while the other is in use.
    Staged {
        slot: Slot,
        slots: u32,
        sharers: u32,
    },
    Overlaps,
    TooLarge,
    NotCovered,
    NoGain,
}

#[derive(Clone, Debug)]
pub struct Choice {
    /// `None` where nothing is staged.
    pub shape: Option<Shape>,
    /// For each stream.
    pub services: Vec<Service>,
    pub cycles: f64,
}

/// The time of the link, and that of a core.
#[derive(Clone, Copy, Default)]
struct Load {
    link: f64,
    core: f64,
}

impl Load {
    fn plus(self, other: Self) -> Self {
        Self { link: self.link + other.link, core: self.core + other.core }
    }
}

/// What does not depend on the shape.
pub struct Estimator<'a> {
    setting: Setting<'a>,
    movers: Vec<(Mover<'a>, Vec<Pitches>)>,
    /// How often one work-item runs each loop's body.
    turns: Vec<f64>,
    /// Work-items may take very different times, which tiles that are dealt out beforehand cannot make up for.
    is_irregular: bool,
}

impl<'a> Setting<'a> {
    pub fn estimator(self) -> Estimator<'a> {
        let scope = tiles::whole_scope(&self);
        let (mut turns, mut is_irregular) = (Vec::<f64>::new(), false);
        for each in &self.traffic.loops {
            let trips = each.trips(&scope);
            is_irregular |= trips.is_none_or(|trips| trips.high > 2 * trips.low + 1);
            let outer = each.parent.map_or(1.0, |parent| turns[usize::from(parent)]);
            turns.push(outer * trips.map_or(GUESSED_TRIPS, |trips| (trips.low + trips.high) as f64 / 2.0));
        }
        let movers = self.traffic.streams.iter().map(|stream| Mover::new(&self, stream, &scope));
        let movers = movers.map(|mover| (mover.candidates(), mover)).map(|(pitches, mover)| (mover, pitches)).collect();
        Estimator { setting: self, movers, turns, is_irregular }
    }
}

/// Sizes that give about 1, 2, 4... tiles. Longer ones are multiples of what is interleaved, and of a doubleword.
fn sizes(all: u64, in_items: bool) -> Vec<u64> {
    let size = |halvings| {
        let size = all.div_ceil(1u64 << halvings);
        size.next_multiple_of(if !in_items || size <= 2 {
            1
        } else if size < 16 {
            4
        } else {
            8
        })
        .min(all)
    };
    let mut sizes: Vec<_> = (0..=all.next_power_of_two().ilog2()).map(size).collect();
    sizes.dedup();
    sizes
}

impl Estimator<'_> {
    fn items(&self) -> f64 {
        self.setting.range.global_size.iter().map(|&size| size as f64).product()
    }

    fn runs(&self, inside: Option<u8>) -> f64 {
        inside.map_or(1.0, |number| self.turns[usize::from(number)])
    }

    /// By one work-item.
    fn accesses(&self, stream: &Stream) -> f64 {
        stream.places.iter().flat_map(|place| &place.accesses).map(|&inside| self.runs(inside)).sum()
    }

    /// Of so many accesses by each work-item, where a core has `share` of those.
    fn in_dram(&self, loads: f64, stores: f64, share: f64) -> Load {
        let link = self.items() * (loads * LINK_READ as f64 + stores * LINK_WRITE as f64);
        Load { link, core: share * loads * DRAM_LOAD as f64 }
    }

    fn unstaged(&self, stream: &Stream, share: f64) -> Load {
        let accesses = self.accesses(stream);
        match stream.direction {
            Direction::Load => self.in_dram(accesses, 0.0, share),
            Direction::Store => self.in_dram(0.0, accesses, share),
            Direction::Update => self.in_dram(accesses, accesses / 2.0, share),
        }
    }

    /// All but the streams.
    fn fixed(&self, share: f64) -> Load {
        self.setting.traffic.work.iter().fold(Load::default(), |sum, work| {
            let [cycles, loads, stores] =
                [work.cycles, work.loads.into(), work.stores.into()].map(|it| it * self.runs(work.inside));
            sum.plus(self.in_dram(loads, stores, share)).plus(Load { link: 0.0, core: share * cycles })
        })
    }

    /// The work-items of the busiest core, when the launch is not staged.
    fn plain_share(&self) -> f64 {
        let (unit, units) = tiles::units(&self.setting);
        let units = units.into_iter().fold(1, u64::saturating_mul).div_ceil(self.setting.cores.into());
        units as f64 * unit.iter().product::<u64>() as f64
    }

    /// What a core spends waiting for the stream's loads, if they go to DRAM.
    pub fn waiting(&self, stream: &Stream) -> f64 {
        self.unstaged(stream, self.plain_share()).core
    }

    fn plain_load(&self, share: f64) -> Load {
        self.setting
            .traffic
            .streams
            .iter()
            .fold(self.fixed(share), |sum, stream| sum.plus(self.unstaged(stream, share)))
    }

    pub fn plain(&self) -> Choice {
        let Load { link, core } = self.plain_load(self.plain_share());
        let service = |stream| if self.setting.allows(stream) { Service::NoGain } else { Service::Overlaps };
        Choice {
            shape: None,
            services: self.setting.traffic.streams.iter().map(service).collect(),
            cycles: link.max(core),
        }
    }

    /// The cycles that cutting each work-group into slices saves at least. Staging can hide only the loads.
    pub fn gain_of_spreading(&self, slices: u32) -> f64 {
        let (share, slices) = (self.plain_share(), f64::from(slices));
        let (mut instructions, mut extra) = (0.0, 0.0);
        for work in &self.setting.traffic.work {
            let far = f64::from(work.local_accesses) * FAR_LOCAL_CYCLES * share / slices;
            instructions += self.runs(work.inside) * work.cycles * share;
            extra += self.runs(work.inside) * (far + f64::from(work.barriers) * FAR_BARRIER_CYCLES);
        }
        let Load { link, core } = self.plain_load(share);
        let [computing, waiting] = [instructions - instructions / slices, link.max(core) - link.max(core / slices)];
        if self.setting.traffic.streams.is_empty() { waiting - extra } else { computing.min(waiting) - extra }
    }

    /// The best shape, or else `only`. `room` gives the free SRAM for tiles of so many work-items.
    pub fn choose(&self, room: &dyn Fn([u64; 3]) -> i64, has_strips: bool, only: Option<Shape>) -> Choice {
        let (setting, plain) = (&self.setting, self.plain());
        let range = setting.range;
        let is_in_reach = (0..3).all(|d| range.offset[d] + range.global_size[d] <= LARGEST_ID);
        if plain.cycles < LEAST_CYCLES || !is_in_reach || !setting.is_free && !range.is_uniform() {
            return plain;
        }
        let shapes = only.map_or_else(|| self.shapes(has_strips), |shape| vec![shape]);
        let room = |shape: &Shape| room(shape.tiling.items(setting)) - 2 * i64::from(record::capacity(setting.traffic));
        let all = shapes.into_iter().filter_map(|shape| self.estimate(shape, room(&shape), only.is_none()));
        match all.min_by(|a, b| a.cycles.total_cmp(&b.cycles)) {
            Some(best) if best.shape.is_some() && best.cycles < plain.cycles => best,
            Some(Choice { shape: None, services, .. }) => Choice { services, ..plain },
            _ => plain,
        }
    }

    fn shapes(&self, has_strips: bool) -> Vec<Shape> {
        let setting = &self.setting;
        let all = tiles::units(setting).1;
        let whole = tiles::whole_scope(setting);
        let strip_loop = setting.traffic.strip_loop.filter(|_| has_strips);
        let trips = strip_loop.and_then(|number| setting.traffic.loops[usize::from(number)].trips(&whole));
        let halves = (0..=MOST_STRIPS.ilog2()).filter_map(|halvings| Some(((trips?.high - 1).max(0) >> halvings) + 1));
        let mut strips: Vec<_> = [None].into_iter().chain(halves.skip(1).map(Some)).collect();
        strips.dedup();
        let [xs, ys, zs] = [0, 1, 2].map(|d| {
            let is_single = setting.is_spread || d == 2 && !setting.is_free || d > 0 && setting.traffic.synchronises;
            let mut sizes = if is_single { vec![1] } else { sizes(all[d], setting.is_free && d == 0) };
            sizes.retain(|&size| d < 2 || size <= 8);
            sizes
        });
        let mut shapes = Vec::new();
        let faces = xs.iter().flat_map(|&x| ys.iter().map(move |&y| (x, y)));
        for (x, y, z) in faces.flat_map(|(x, y)| zs.iter().map(move |&z| (x, y, z))) {
            let (size, units) = ([x, y, z], x.saturating_mul(y).saturating_mul(z));
            let tiling = Tiling { size, band: all[0].div_ceil(x) };
            let most = if has_strips && setting.is_free { MOST_ITEMS_IN_STRIPS } else { MOST_ITEMS };
            // The work-groups of a tile run one after another, and so cannot share a strip.
            let fitting =
                strips.iter().filter(|strip| units <= most && (strip.is_none() || setting.is_free || units == 1));
            shapes.extend(fitting.map(|&strip| Shape { tiling, strip }));
        }
        shapes
    }

    /// The dimensions along which tiles have different boxes.
    fn dimensions(&self, stream: &Stream) -> u8 {
        let mut varies = stream.varies();
        for (number, each) in self.setting.traffic.loops.iter().enumerate().rev() {
            if let Some(test) = each.test.as_ref().filter(|_| varies.loops >> number & 1 != 0) {
                varies = varies.with(test.distance.varies());
            }
        }
        let Varies { global, group, .. } = varies;
        global | group
    }

    /// The smallest slot that holds the stream's box in each scope, and whether those boxes are all the same.
    fn slot(&self, index: usize, scopes: &[Scope]) -> Result<(Slot, bool), Service> {
        let (mover, candidates) = &self.movers[index];
        let slot = |&pitches: &Pitches| {
            let regions: Vec<Region> =
                scopes.iter().map(|scope| mover.region(scope, pitches)).collect::<Option<_>>()?;
            let counts = [0, 1, 2].map(|axis| regions.iter().map(|region| region.counts[axis]).max().unwrap_or(1));
            Some((Slot { pitches, counts }, regions.iter().all(|region| *region == regions[0])))
        };
        let mut slots: Vec<_> = candidates.iter().filter_map(slot).collect();
        slots.sort_by_key(|(slot, _)| {
            slot.bytes() * 8 / slot.unit() + slot.counts[0] * i64::from(record::DESCRIPTOR_BYTES)
        });
        // The last tile says little about the others.
        let is_covered = |(slot, _): &(Slot, bool)| {
            Mover::is_one_to_one(&Region::with_counts(slot.counts), slot.pitches)
                && scopes[..2].iter().any(|scope| mover.written(&self.setting, scope, slot.pitches).is_some())
        };
        let fitting = slots.into_iter().find(|slot| mover.stream.direction == Direction::Load || is_covered(slot));
        fitting.ok_or(Service::NotCovered)
    }

    /// With `may_reorder`, for the band that lets the cores share most.
    fn estimate(&self, shape: Shape, room: i64, may_reorder: bool) -> Option<Choice> {
        let (setting, streams) = (&self.setting, &self.setting.traffic.streams);
        let counts = shape.tiling.counts(setting);
        let all_tiles = counts.into_iter().fold(1, u64::saturating_mul);
        if room <= 0 || all_tiles as f64 > MOST_STEPS {
            return None;
        }
        let samples = [[0; 3], counts.map(|count| count / 2), counts.map(|count| count - 1)];
        let of_tiles = samples.map(|position| shape.tiling.scope(setting, position));
        let strips = of_tiles.each_ref().map(|scope| tiles::strips(setting, scope, shape.strip));
        let of_strips =
            [0, 1, 2].map(|it| tiles::strip_scope(setting, &of_tiles[it], shape.strip, [0, strips[it] / 2, 0][it]));
        let slot = |(index, stream)| match setting.allows(stream) {
            true => self.slot(index, if setting.traffic.follows_strips(stream) { &of_strips } else { &of_tiles }),
            false => Err(Service::Overlaps),
        };
        let slots: Vec<_> = streams.iter().enumerate().map(slot).collect();
        let strips = strips.into_iter().max().unwrap_or(1) as f64;
        let is_ordered =
            !may_reorder || setting.traffic.synchronises || setting.is_spread || counts[1] * counts[2] == 1;
        let bands = [shape.tiling.band, 1, 2, 4, 8].into_iter().take(if is_ordered { 1 } else { 5 });
        let shapes = bands
            .filter(|&band| band <= counts[0])
            .map(|band| Shape { tiling: Tiling { band, ..shape.tiling }, ..shape });
        let choices = shapes.map(|shape| self.fill(shape, &slots, strips, room));
        choices.min_by(|a, b| a.cycles.total_cmp(&b.cycles)).filter(|_| all_tiles as f64 * strips <= MOST_STEPS)
    }

    /// Gives room to the streams with the most accesses first.
    fn fill(&self, shape: Shape, slots: &[Result<(Slot, bool), Service>], strips: f64, mut room: i64) -> Choice {
        let (setting, streams) = (&self.setting, &self.setting.traffic.streams);
        let counts = shape.tiling.counts(setting);
        let all_tiles: u64 = counts.iter().product();
        let (active, rounds) = (all_tiles.min(setting.cores.into()), all_tiles.div_ceil(setting.cores.into()) as f64);
        let first_round: Vec<_> = (0..active).map(|number| shape.tiling.position(counts, number)).collect();
        let share = rounds * shape.tiling.items(setting).iter().product::<u64>() as f64;
        let (steps, per_byte) = (rounds * strips, LINK_READ as f64 / 8.0);

        let mut order: Vec<_> = (0..streams.len()).collect();
        order.sort_by(|&a, &b| {
            self.unstaged(&streams[b], share).link.total_cmp(&self.unstaged(&streams[a], share).link)
        });
        let (mut services, mut load, mut meetings) = (vec![Service::NoGain; streams.len()], self.fixed(share), 0.0f64);
        // The first boxes come, and the last ones go, while no core computes.
        let mut exposed = 0.0;
        for index in order {
            let (stream, direct) = (&streams[index], self.unstaged(&streams[index], share));
            let served = slots[index].and_then(|(slot, is_constant)| {
                let is_load = stream.direction == Direction::Load;
                let dimensions = self.dimensions(stream);
                let times = match () {
                    _ if setting.traffic.follows_strips(stream) && strips > 1.0 => steps,
                    _ if is_load && is_constant && dimensions == 0 => 1.0,
                    _ => rounds,
                };
                let slots = if times > 1.0 { 2 } else { 1 };
                if slot.bytes() * i64::from(slots) > room {
                    return Err(Service::TooLarge);
                }
                let is_alike =
                    |tile: &&[u64; 3]| (0..3).all(|d| dimensions >> d & 1 == 0 || tile[d] == 0 || is_constant);
                let sharers = if is_load { first_round.iter().filter(is_alike).count() as u32 } else { 1 };
                let [planes, rows, bytes] = slot.counts.map(|count| count as f64);
                let units = planes * rows * (bytes / slot.unit() as f64).ceil();
                let written = if slot.unit() == 8 { DMA_LINK_BURST as f64 / 4.0 } else { LINK_WRITE as f64 };
                let per_unit = match stream.direction {
                    Direction::Load => LINK_READ as f64 / f64::from(sharers),
                    Direction::Store => written,
                    Direction::Update => LINK_READ as f64 + written,
                };
                let descriptors = planes * if slot.pitches[1] > i16::MAX.into() { rows } else { 1.0 };
                let once =
                    active as f64 * (units * per_unit + descriptors * f64::from(record::DESCRIPTOR_BYTES) * per_byte);
                let others = f64::from(sharers - 1);
                let pushing =
                    others * (planes * PUSH_CYCLES + units / f64::from(sharers) * DMA_MESH_WRITE as f64 / 4.0);
                let staged =
                    Load { link: once * times * all_tiles as f64 / (active as f64 * rounds), core: times * pushing };
                // Where all tiles would write one box, a condition lets at most one of them do so.
                if staged.link >= direct.link.max(direct.core) || !is_load && dimensions == 0 && all_tiles > 1 {
                    return Err(Service::NoGain);
                }
                room -= slot.bytes() * i64::from(slots);
                exposed += once;
                meetings = meetings.max(if sharers > 1 { times } else { 0.0 });
                Ok((Service::Staged { slot, slots, sharers }, staged))
            });
            let (service, cost) = served.unwrap_or_else(|service| (service, direct));
            (services[index], load) = (service, load.plus(cost));
        }
        let record = f64::from(record::least_bytes(setting.traffic)) * per_byte;
        let link = load.link + (all_tiles as f64 * strips + 2.0 * active as f64) * record;
        let core = load.core + steps * STEP_CYCLES + meetings * MEETING_CYCLES + share * (strips - 1.0) * STRIP_CYCLES;
        let core = core * if self.is_irregular { 1.0 + 1.0 / rounds } else { 1.0 };
        let is_staged = services.iter().any(|service| matches!(service, Service::Staged { .. }));
        Choice { shape: is_staged.then_some(shape), services, cycles: (link + core / steps).max(core + exposed) }
    }
}
