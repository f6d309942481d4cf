//! Turns a choice into what each core fetches, passes on, runs and writes back at each step.
//!
//! Tiles are dealt out to the cores in turn. During a step, a core's DMA writes back the step before and fetches the
//! next. Cores that need the same box at the same step each fetch a piece, and push it to the others.

use super::boxes::{Mover, Region, Slot};
use super::record::{self, Record, Run};
use super::tiles;
use super::transfer::Transfer;
use super::{Choice, Service, Setting, Shape};
use epicl_abi::NdRange;
use epicl_lower_epiphany::protocol as p;
use epicl_lower_epiphany::staging::{Direction, Scope};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// A smaller box costs each core less to fetch than to share.
const LEAST_SHARED_BYTES: i64 = 128;

/// As much of a launch as one dispatch takes.
pub struct Batch {
    pub bytes: Arc<[u8]>,
    /// The launch block's.
    pub parameters: Vec<u32>,
    pub cores: u32,
}

pub struct Script {
    pub batches: Vec<Batch>,
}

#[derive(Default)]
struct Step {
    /// Each with whether the kernel only reads it.
    fetches: Vec<(Transfer, bool)>,
    pushes: Vec<(Transfer, u64)>,
    parameters: Vec<u32>,
    run: Option<Run>,
    /// They start when the step is over.
    write_backs: Vec<Transfer>,
}

/// A stream's slots in one core.
#[derive(Clone)]
struct Slots {
    slot: Slot,
    addresses: Vec<u32>,
    /// How many boxes they have had, and the last one if it is of use to a later step.
    uses: usize,
    held: Option<Region>,
}

struct Writer<'a> {
    setting: &'a Setting<'a>,
    shape: Shape,
    /// The range with the work-groups that the kernel's entry is given.
    cut: &'a NdRange,
    movers: Vec<Mover<'a>>,
    slots: Vec<Option<Slots>>,
    plain: Vec<u32>,
}

impl Choice {
    /// What the boxes and records take of SRAM.
    pub fn sram_bytes(&self, setting: &Setting) -> u32 {
        let of_stream = |service: &Service| match *service {
            Service::Staged { slot, slots, .. } => slot.bytes() as u32 * slots,
            _ => 0,
        };
        self.shape
            .map_or(0, |_| 2 * record::capacity(setting.traffic) + self.services.iter().map(of_stream).sum::<u32>())
    }
}

impl Script {
    /// The boxes go to `sram` on. Each batch will lie in `dram`. `None` if one round of tiles does not fit there.
    pub fn write(setting: &Setting, choice: &Choice, cut: &NdRange, sram: u32, dram: Range<u32>) -> Option<Self> {
        let (shape, capacity) = (choice.shape?, record::capacity(setting.traffic));
        let (whole, mut end) = (tiles::whole_scope(setting), sram + 2 * capacity);
        let slots = choice.services.iter().map(|service| {
            let Service::Staged { slot, slots, .. } = *service else { return None };
            let addresses = (0..slots).map(|index| end + index * slot.bytes() as u32).collect();
            end += slots * slot.bytes() as u32;
            Some(Slots { slot, addresses, uses: 0, held: None })
        });
        let movers = setting.traffic.streams.iter().map(|stream| Mover::new(setting, stream, &whole)).collect();
        let mut writer =
            Writer { setting, shape, cut, movers, slots: slots.collect(), plain: setting.plain_parameters() };
        writer.plain[p::SCRIPT_PARAMETER as usize] = dram.start;
        writer.plain[p::RECORDS_PARAMETER as usize] = sram;
        if let Some((turns, number)) = shape.strip.zip(setting.traffic.strip_loop) {
            let test = setting.traffic.loops[usize::from(number)].test.as_ref()?;
            let span = turns * test.step.over(&whole).low - i64::from(test.includes_bound);
            writer.plain[p::STRIP_SPAN_PARAMETER as usize] = span.try_into().ok()?;
        }

        let (all_tiles, cores) = (shape.tiling.counts(setting).iter().product::<u64>(), u64::from(setting.cores));
        let round_bytes = cores * tiles::strips(setting, &whole, shape.strip) as u64 * u64::from(capacity) / 2;
        let (mut batches, mut first, mut rounds) = (Vec::new(), 0, (dram.len() as u64 / round_bytes).max(1));
        while first < all_tiles {
            let end = all_tiles.min(first + rounds * cores);
            let records = writer.records(first..end);
            let (cores, mut parameters) = (records.len() as u32, writer.plain.clone());
            let (bytes, first_bytes) = record::encode(records, dram.start, [sram, sram + capacity]);
            if bytes.len() > dram.len() {
                rounds = Some(rounds / 2).filter(|&rounds| rounds > 0)?;
                continue;
            }
            parameters[p::FIRST_BYTES_PARAMETER as usize] = first_bytes;
            batches.push(Batch { bytes: bytes.into(), parameters, cores });
            first = end;
        }
        Some(Self { batches })
    }
}

impl Writer<'_> {
    fn records(&self, tiles: Range<u64>) -> Vec<Vec<Record>> {
        let cores = (tiles.end - tiles.start).min(self.setting.cores.into());
        let of_core = |core| {
            let (mut slots, mine) = (self.slots.clone(), (tiles.start + core..tiles.end).step_by(cores as usize));
            mine.flat_map(|tile| self.steps(tile, &mut slots)).collect::<Vec<_>>()
        };
        let mut steps: Vec<_> = (0..cores).map(of_core).collect();
        let count = steps.iter().map(Vec::len).max().unwrap_or(0);
        steps.iter_mut().for_each(|steps| steps.resize_with(count, Step::default));
        let pushes: Vec<_> = (0..count).map(|index| share(&mut steps, index)).collect();
        // A core may push into a slot only when it knows that the others have left it.
        let meets = |index: usize| pushes[index] || index > 0 && pushes.get(index + 1) == Some(&true);
        let of_steps = |steps: &Vec<Step>| {
            let fetches = |index: usize| {
                steps.get(index).into_iter().flat_map(|it| &it.fetches).flat_map(|it| it.0.descriptors(true))
            };
            let write_backs = |index: usize| {
                let before = index.checked_sub(1).into_iter().flat_map(|before| &steps[before].write_backs);
                before.flat_map(|transfer| transfer.descriptors(false))
            };
            let middle = steps.iter().enumerate().map(|(index, step)| Record {
                pushes: step.pushes.clone(),
                descriptors: write_backs(index).chain(fetches(index + 1)).collect(),
                meets: meets(index),
                parameters: step.parameters.clone(),
                run: step.run,
            });
            let [first, last] = [fetches(0).collect(), write_backs(count).collect()]
                .map(|descriptors| Record { descriptors, ..Record::default() });
            [first].into_iter().chain(middle).chain([last]).collect()
        };
        steps.iter().map(of_steps).collect()
    }

    fn run(&self, position: [u64; 3]) -> Run {
        let (groups, tiling) = (self.cut.groups(), &self.shape.tiling);
        let number = |[x, y, z]: [u64; 3]| ((z * groups[1] + y) * groups[0] + x) as u32;
        if self.cut.local_size.map(u64::from) == tiling.items(self.setting) {
            return Run { first: number(position), count: 1, rows: 1 };
        }
        let part = tiling.part(self.setting, position);
        Run { first: number(part.map(|(first, _)| first)), count: part[0].1 as u32, rows: part[1].1 as u32 }
    }

    fn steps(&self, tile: u64, slots: &mut [Option<Slots>]) -> Vec<Step> {
        let (setting, Shape { tiling, strip: turns }) = (self.setting, self.shape);
        let position = tiling.position(tiling.counts(setting), tile);
        let (scope, mut parameters) = (tiling.scope(setting, position), self.plain.clone());
        let (mut steps, mut write_backs) = (Vec::new(), Vec::new());
        for strip in 0..tiles::strips(setting, &scope, turns) {
            let (of_strip, mut step) = (tiles::strip_scope(setting, &scope, turns, strip), Step::default());
            for (index, (mover, slots)) in self.movers.iter().zip(slots.iter_mut()).enumerate() {
                let follows = setting.traffic.follows_strips(mover.stream);
                let Some(slots) = slots.as_mut().filter(|_| follows || strip == 0) else { continue };
                let places = mover.stream.places.iter().map(|place| place.parameter);
                for parameter in places.chain(mover.stream.strides.iter().map(|stride| stride.1)) {
                    parameters[parameter as usize] = self.plain[parameter as usize];
                }
                let written =
                    self.serve(index, slots, if follows { &of_strip } else { &scope }, &mut step, &mut parameters);
                write_backs.extend(written.into_iter().flatten());
            }
            parameters[p::STRIP_PARAMETER as usize] = strip as u32;
            let run = (strip == 0).then(|| self.run(position));
            steps.push(Step { parameters: parameters[p::STRIP_PARAMETER as usize..].into(), run, ..step });
        }
        if let Some(last) = steps.last_mut() {
            last.write_backs = write_backs;
        }
        steps
    }

    /// Gives the box's write-backs, or `None` and changes nothing if the stream has to stay in DRAM for this step.
    fn serve(
        &self,
        index: usize,
        slots: &mut Slots,
        scope: &Scope,
        step: &mut Step,
        parameters: &mut [u32],
    ) -> Option<Vec<Transfer>> {
        let (mover, slot) = (&self.movers[index], slots.slot);
        let direction = mover.stream.direction;
        let region = mover.region(scope, slot.pitches).filter(|region| slot.holds(region))?;
        let written = match direction {
            Direction::Load => None,
            _ if !Mover::is_one_to_one(&region, slot.pitches) || self.meets_other_stores(index, scope) => return None,
            _ => Some(mover.written(self.setting, scope, slot.pitches)?),
        };
        let is_new = slots.held != Some(region);
        // A single slot is in use until the next box is due.
        if is_new && slots.addresses.len() == 1 && slots.uses > 0 {
            return None;
        }
        slots.uses += usize::from(is_new);
        slots.held = Some(region).filter(|_| direction == Direction::Load);
        let address = slots.addresses[(slots.uses - 1) % slots.addresses.len()];
        if is_new && direction != Direction::Store {
            step.fetches.extend(
                mover.fetches(&slot, address, &region).into_iter().map(|it| (it, direction == Direction::Load)),
            );
        }
        mover.set_parameters(&slot, address, &region, parameters);
        Some(written.map(|written| mover.write_backs(&slot, address, &region, &written)).unwrap_or_default())
    }

    fn meets_other_stores(&self, index: usize, scope: &Scope) -> bool {
        let mine = &self.movers[index];
        let others = self.movers.iter().enumerate().filter(|&(other, mover)| {
            other != index && mover.stream.argument == mine.stream.argument && mover.stream.direction != Direction::Load
        });
        others
            .map(|(_, mover)| [mine, mover].map(|it| it.addresses(scope)))
            .any(|[a, b]| a.low <= b.high && b.low <= a.high)
    }
}

/// Divides each fetch of one step among the cores that make it. Gives whether there was any such.
fn share(cores: &mut [Vec<Step>], index: usize) -> bool {
    let mut wanted = BTreeMap::<Transfer, u64>::new();
    for (core, steps) in cores.iter().enumerate() {
        let shareable =
            steps[index].fetches.iter().filter(|(it, is_read)| *is_read && it.bytes * it.rows >= LEAST_SHARED_BYTES);
        shareable.for_each(|&(transfer, _)| *wanted.entry(transfer).or_default() |= 1 << core);
    }
    wanted.retain(|_, members| members.count_ones() > 1);
    for (core, steps) in cores.iter_mut().enumerate() {
        let Step { fetches, pushes, .. } = &mut steps[index];
        fetches.retain_mut(|(transfer, _)| {
            let Some(&members) = wanted.get(transfer) else { return true };
            let rank = (members & ((1 << core) - 1)).count_ones();
            let piece = transfer.piece(rank.into(), members.count_ones().into());
            pushes.extend(piece.map(|piece| (piece, members & !(1 << core))));
            piece.inspect(|&piece| *transfer = piece).is_some()
        });
    }
    !wanted.is_empty()
}
