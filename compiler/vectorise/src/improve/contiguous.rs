//! Turns gathers and scatters whose lanes lie at known distances into whole loads and stores.
//!
//! Lanes that follow each other become one access, and lanes with one address a broadcast. Lanes that lie within a
//! few registers' length are loaded with their gaps and shuffled. Rows that follow each other are transposed. A chunk
//! is halved until one of these fits each part.

use crate::access::{self, Scattered, Spread, unaligned};
use crate::context::{Context, TRANSPOSED};
use epicl_ir::*;
use epicl_target::SMALLEST_REGISTER;

/// Lanes are shuffled out of at most this many times as many elements.
const SPARSEST: i64 = 4;
/// With fewer elements to a part, single loads are as good.
const SHORTEST_PART: usize = 4;
/// How often an index wraps within a chunk.
const WRAPS: f32 = 0.0001;

pub fn run(function: &mut Function, context: &Context) {
    edit::expand(function, context.pointer_bytes(), |builder, instruction| {
        let access =
            Scattered::of(builder.function, instruction).filter(|access| access.has_pointers(builder.function))?;
        let addresses = Addresses::of(builder.function, &access)?;
        let element = i64::from(access.ty.element().bytes(context.pointer_bytes()));
        let planner = Planner {
            element,
            record: access.record(builder.function).into(),
            register: context.machine.lanes(access.ty).into(),
            shuffles_freely: context.machine.permuted_registers == 2,
            is_masked: access.is_masked(builder.function),
            is_store: access.stored.is_some(),
            masks_cheaply: context
                .machine
                .price(Op::MaskedStore(access.access), &[Type::Ptr, access.ty], None)
                .is_some_and(|price| price.instructions <= 2.0),
        };
        let plan = planner.plan(&addresses.lanes).or_else(|| planner.transposition(&addresses.lanes))?;
        let mut holds = builder.constant(Type::Bool, 1);
        for &(element, [lowest, highest], predicate) in &addresses.wrap_tests {
            let [lowest, highest] = [lowest, highest].map(|lane| access::spread_lane(builder, element, lane));
            let is_in_order = builder.compare(predicate, lowest, highest);
            holds = if builder.function.as_const(holds).is_some() {
                is_in_order
            } else {
                builder.binary(BinaryOp::And, holds, is_in_order)
            };
        }
        // Ahead of the test, where a prefetch can find it.
        let start = matches!(plan, Plan::Contiguous).then(|| addresses.address(builder, addresses.lanes[0]));
        let results = builder.if_else(holds, 1.0 - WRAPS, |builder, holds| match holds {
            true if let Some(start) = start => access.emit_contiguous(builder, start).to_vec(),
            true => Emitter { addresses: &addresses, planner: &planner, context }
                .emit(builder, &plan, access, &addresses.lanes)
                .to_vec(),
            false => access.emit(builder).to_vec(),
        });
        Some(results.into())
    });
}

/// A lane's class, and its bytes from that class's address.
type Lane = (usize, i64);
/// A scalar, if there is one, plus a constant.
type SpreadLane = (Option<Value>, i64);

struct Addresses {
    /// The terms of each class's address, each with the constant that it has under its extension.
    classes: Vec<Vec<(Term, i64)>>,
    lanes: Vec<Lane>,
    /// The distances hold only if the lowest and the highest of these lanes are in order.
    wrap_tests: Vec<(Type, [SpreadLane; 2], Predicate)>,
}

impl Addresses {
    fn of(function: &Function, access: &Scattered) -> Option<Self> {
        let Linear { mut terms, offset, .. } = Linear::of(function, access.offsets, Extensions::Keep);
        let spreads: Vec<Spread> =
            terms.iter().map(|term| access::spread(function, term.value)).collect::<Option<_>>()?;
        let mut addresses = Self { classes: Vec::new(), lanes: Vec::new(), wrap_tests: Vec::new() };
        for (term, spread) in terms.iter_mut().zip(&spreads) {
            let (ty, Some(extension)) = (function.ty(term.value).element(), term.extension) else { continue };
            (ty == Type::I32 && spread.iter().all(|&(scalar, constant)| scalar.is_some() && constant.abs() < 1 << 28))
                .then_some(())?;
            // A valid index into such memory is far from wrapping, if it is read with a sign.
            if access.is_own() {
                term.extension = Some(Conversion::SExt);
                continue;
            }
            for (index, &(scalar, _)) in spread.iter().enumerate() {
                let constants = || spread.iter().filter(|lane| lane.0 == scalar).map(|lane| lane.1);
                if spread[..index].iter().all(|earlier| earlier.0 != scalar) {
                    let predicate = if extension == Conversion::SExt { Predicate::SLe } else { Predicate::ULe };
                    addresses.wrap_tests.push((
                        ty,
                        [(scalar, constants().min()?), (scalar, constants().max()?)],
                        predicate,
                    ));
                }
            }
        }
        for lane in 0..access.lanes(function) as usize {
            let parts = || terms.iter().zip(&spreads).map(|(term, spread)| (term, spread[lane]));
            let scalars =
                || parts().filter_map(|(term, (scalar, constant))| Some((Term { value: scalar?, ..*term }, constant)));
            let class = addresses
                .classes
                .iter()
                .rposition(|known| known.iter().map(|part| part.0).eq(scalars().map(|part| part.0)));
            let class = class.unwrap_or_else(|| {
                addresses.classes.push(
                    scalars()
                        .map(|(term, constant)| (term, if term.extension.is_some() { constant } else { 0 }))
                        .collect(),
                );
                addresses.classes.len() - 1
            });
            let own =
                parts().fold(offset, |sum, (term, (_, constant))| sum.wrapping_add(constant.wrapping_mul(term.factor)));
            let leader = addresses.classes[class]
                .iter()
                .fold(0i64, |sum, (term, constant)| sum.wrapping_add(constant.wrapping_mul(term.factor)));
            addresses
                .lanes
                .push((class, Some(own.wrapping_sub(leader)).filter(|bytes| bytes.unsigned_abs() < 1 << 48)?));
        }
        Some(addresses)
    }

    fn address(&self, builder: &mut Builder, (class, bytes): Lane) -> Value {
        let leader = |&(term, constant): &(Term, i64)| Term {
            value: access::spread_lane(builder, builder.function.ty(term.value), (Some(term.value), constant)),
            ..term
        };
        let terms: Vec<Term> = self.classes[class].iter().map(leader).collect();
        builder.address(&terms, bytes)
    }
}

enum Plan {
    Contiguous,
    Broadcast,
    /// Each element's place, counted from the lowest.
    Window(Vec<u32>),
    Halves(Box<[Plan; 2]>),
    /// Each of so many lanes is followed in memory by the same lane of the next row.
    Transposed(usize),
}

struct Planner {
    /// In bytes.
    element: i64,
    /// In elements, as is the next.
    record: i64,
    register: i64,
    /// One instruction picks any words from two registers.
    shuffles_freely: bool,
    is_masked: bool,
    is_store: bool,
    masks_cheaply: bool,
}

impl Planner {
    fn plan(&self, lanes: &[Lane]) -> Option<Plan> {
        let (class, start) = lanes[0];
        if lanes.iter().zip(0..).all(|(&lane, index)| lane == (class, start + index * self.record * self.element)) {
            return Some(Plan::Contiguous);
        }
        if !self.is_store && lanes.iter().all(|&lane| lane == lanes[0]) {
            return Some(Plan::Broadcast);
        }
        let (elements, window) = (lanes.len() as i64 * self.record, self.window(lanes));
        let halves = || {
            let (low, high) = lanes.split_at(lanes.len() / 2);
            (low.len() > 1 && (low.len() * self.record as usize >= SHORTEST_PART || self.register == 1))
                .then_some(())?;
            Some(Plan::Halves(Box::new([self.plan(low)?, self.plan(high)?])))
        };
        let is_one_piece = |places: &Vec<u32>| {
            places.iter().max().is_some_and(|&last| i64::from(last) < elements && (last + 1).is_power_of_two())
        };
        let is_simple = |plan: &Plan| matches!(plan, Plan::Contiguous | Plan::Broadcast);
        match (window, halves()) {
            (Some(places), _) if is_one_piece(&places) => Some(Plan::Window(places)),
            (_, Some(Plan::Halves(parts))) if parts.iter().all(is_simple) => Some(Plan::Halves(parts)),
            (window, halves) => window.map(Plan::Window).or(halves),
        }
    }

    fn window(&self, lanes: &[Lane]) -> Option<Vec<u32>> {
        let (elements, lowest) = (lanes.len() as i64 * self.record, lanes.iter().map(|lane| lane.1).min()?);
        let is_in_step = |&(class, bytes): &Lane| class == lanes[0].0 && (bytes - lowest) % self.element == 0;
        (elements <= self.register && lanes.iter().all(is_in_step)).then_some(())?;
        let places =
            lanes.iter().flat_map(|lane| (0..self.record).map(move |index| (lane.1 - lowest) / self.element + index));
        let places: Vec<u32> =
            places.map(|place| (place < SPARSEST * elements).then_some(place as u32)).collect::<Option<_>>()?;
        let is_distinct = places.iter().enumerate().all(|(index, place)| !places[..index].contains(place));
        let has_gaps = places.iter().any(|&place| i64::from(place) >= elements);
        let can_mask = is_distinct && (self.masks_cheaply || !has_gaps);
        // A record that fills a small register moves in or out of a large one by itself.
        let is_whole = self.record * self.element >= SMALLEST_REGISTER.into();
        let is_worthwhile = !has_gaps || !is_whole || (self.shuffles_freely && !self.is_store);
        (is_worthwhile && (can_mask || !(self.is_store || self.is_masked))).then_some(places)
    }

    fn transposition(&self, lanes: &[Lane]) -> Option<Plan> {
        let follows = |&length: &usize| {
            lanes.iter().zip(&lanes[length..]).all(|(above, below)| *below == (above.0, above.1 + self.element))
        };
        let mut lengths = (2..lanes.len().ilog2()).map(|log| 1 << log);
        // Rows of a scatter that overlap would be written in another order.
        let overlap = |length: usize| {
            let near = |a: &Lane, b: &Lane| {
                a.0 == b.0 && a.1.abs_diff(b.1) < (lanes.len() / length) as u64 * self.element as u64
            };
            lanes[..length].iter().enumerate().any(|(index, a)| lanes[..index].iter().any(|b| near(a, b)))
        };
        lengths
            .find(follows)
            .filter(|&length| self.record == 1 && !self.is_masked && !overlap(length))
            .map(Plan::Transposed)
    }
}

struct Emitter<'a> {
    addresses: &'a Addresses,
    planner: &'a Planner,
    context: &'a Context<'a>,
}

impl Emitter<'_> {
    fn emit(&self, builder: &mut Builder, plan: &Plan, access: Scattered, lanes: &[Lane]) -> Values {
        let one = |value: Value| Values::from_slice(&[value]);
        match plan {
            Plan::Contiguous => {
                let start = self.addresses.address(builder, lanes[0]);
                access.emit_contiguous(builder, start)
            }
            Plan::Broadcast => {
                let (mut address, ty) =
                    (self.addresses.address(builder, lanes[0]), access.ty.with_lanes(self.planner.record as u32));
                if self.planner.is_masked {
                    let (has_any, harmless) =
                        (builder.any(access.mask), builder.function.add_slot(ty.bytes(8), access.access.align));
                    address = builder.select(has_any, address, harmless);
                }
                let record = builder.load(ty, address, access.access);
                one(builder.splat(record, access.ty.lanes()))
            }
            Plan::Halves(plans) => access.in_parts(builder, lanes.len() as u32 / 2, |builder, part, first| {
                self.emit(builder, &plans[usize::from(first > 0)], part, &lanes[first as usize..][..lanes.len() / 2])
            }),
            Plan::Window(places) => {
                self.context.note(builder.location, "an access is permuted");
                let lowest = lanes.iter().copied().min().expect("a lane");
                let start = self.addresses.address(builder, lowest);
                window(builder, access, start, places).into_iter().collect()
            }
            &Plan::Transposed(length) => {
                self.context.note(builder.location, TRANSPOSED);
                let (length, rows) = (length as u32, (lanes.len() / length) as u32);
                let columns: Vec<Value> =
                    lanes[..length as usize].iter().map(|&lane| self.addresses.address(builder, lane)).collect();
                let stored = access.stored.map(|value| {
                    let rows: Vec<Value> = (0..rows).map(|row| builder.slice(value, row * length, length)).collect();
                    builder.interleave(&rows)
                });
                let (offsets, mask) = (builder.concat(&columns), builder.slice(access.mask, 0, length));
                let loaded = Scattered { offsets, mask, stored, ..access }.emit(builder);
                let by_rows = |&records: &Value| {
                    let rows: Vec<Value> = (0..rows).map(|row| builder.deinterleave(records, row, rows)).collect();
                    builder.concat(&rows)
                };
                loaded.iter().map(by_rows).collect()
            }
        }
    }
}

/// Moves pieces that cover no more than lies between the outermost elements, so none can fault.
fn window(builder: &mut Builder, access: Scattered, start: Value, places: &[u32]) -> Option<Value> {
    let (span, elements) = (places.iter().max()? + 1, places.len() as u32);
    let length = 1 << span.min(elements).ilog2();
    let firsts: Vec<u32> = (0..span.div_ceil(length)).map(|index| (index * length).min(span - length)).collect();
    let element_mask = builder.interleave(&vec![access.mask; access.record(builder.function) as usize]);
    let (memory, bytes) =
        (unaligned(access.access, access.ty, builder.pointer_bytes), access.ty.element().bytes(builder.pointer_bytes));
    let mut pieces = Vec::new();
    for &first in &firsts {
        let owners: Vec<Option<u32>> =
            (first..first + length).map(|place| places.iter().position(|&p| p == place).map(|at| at as u32)).collect();
        let address = builder.offset(start, (first * bytes).into());
        let mask = match (access.is_masked(builder.function), access.stored) {
            (true, _) => {
                let off = builder.constant(builder.function.ty(element_mask), 0);
                builder.shuffle(element_mask, off, owners.iter().map(|owner| owner.unwrap_or(elements)))
            }
            (false, Some(_)) => builder.constants(Type::Bool, owners.iter().map(|owner| owner.is_some().into())),
            (false, None) => builder.constant(Type::Bool.with_lanes(length), 1),
        };
        match access.stored {
            Some(value) => {
                let placed = builder.shuffle(value, value, owners.iter().map(|owner| owner.unwrap_or(0)));
                builder.push(Op::MaskedStore(memory), &[address, placed, mask], &[]);
            }
            None => pieces.push(builder.value(Op::MaskedLoad(memory), &[address, mask], access.ty.with_lanes(length))),
        }
    }
    pieces.first()?;
    let all = builder.concat(&pieces);
    let within = |&place: &u32| {
        let piece = (place / length).min(firsts.len() as u32 - 1);
        piece * length + place - firsts[piece as usize]
    };
    Some(builder.shuffle(all, all, places.iter().map(within)))
}
