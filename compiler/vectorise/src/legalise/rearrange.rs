//! Puts registers together from the lanes of others, by the cheapest of splats, slices, joins and shuffles.

use super::registers::{Layout, Parts, Source};
use epicl_ir::*;
use epicl_target::{Machine, SMALLEST_REGISTER};

/// `source` gives each lane of the whole vector. All have one type of register.
pub fn parts(builder: &mut Builder, machine: &Machine, layout: Layout, source: impl Fn(u32) -> Source) -> Parts {
    let register = |index: u32| {
        let lanes: Vec<Option<Source>> =
            (0..layout.lanes).map(|lane| Some(source(index * layout.lanes + lane))).collect();
        register(builder, machine, layout.register, &lanes)
    };
    Parts { registers: (0..layout.count).map(register).collect(), lanes: layout.lanes }
}

fn distinct(lanes: &[Option<Source>]) -> Vec<Value> {
    let mut found = Vec::new();
    for &(value, _) in lanes.iter().flatten() {
        found.extend((!found.contains(&value)).then_some(value));
    }
    found
}

/// The first lanes of a register of `ty`. The others, and those that are `None`, may hold anything.
pub fn register(builder: &mut Builder, machine: &Machine, ty: Type, lanes: &[Option<Source>]) -> Value {
    let sources = distinct(lanes);
    let Some(&first) = sources.first() else { return builder.constant(ty, 0) };
    let (from, length) = (builder.function.ty(first), ty.lanes());
    let start =
        lanes.iter().zip(0..).find_map(|(lane, index)| lane.map(|lane| lane.1.wrapping_sub(index))).unwrap_or(0);
    let is_run =
        lanes.iter().zip(0..).all(|(lane, index)| lane.is_none_or(|lane| lane == (first, start.wrapping_add(index))));
    if is_run && from.lanes() >= length && start < from.lanes() && start % length == 0 {
        return builder.slice(first, start, length);
    }
    if sources.len() == 1 && !from.is_vector() {
        return builder.splat(first, length);
    }
    if from.lanes() < length {
        return from_smaller(builder, machine, ty, lanes, &sources);
    }
    if from.lanes() > length {
        let pieces: Vec<(Value, u32)> = lanes.iter().flatten().map(|&(value, lane)| (value, lane / length)).collect();
        if machine.permuted_registers == 2 && ty.bits(8) >= 16 && pieces.iter().any(|&piece| piece != pieces[0]) {
            let whole = register(builder, machine, from, lanes);
            return builder.slice(whole, 0, length);
        }
        let mut slices: Vec<((Value, u32), Value)> = Vec::new();
        let mut in_piece = |(value, lane): Source| {
            let known = slices.iter().find(|(piece, _)| *piece == (value, lane / length)).map(|&(_, slice)| slice);
            let slice = known.unwrap_or_else(|| builder.slice(value, lane / length * length, length));
            slices.extend(known.is_none().then_some(((value, lane / length), slice)));
            (slice, lane % length)
        };
        let lanes: Vec<Option<Source>> = lanes.iter().map(|lane| lane.map(&mut in_piece)).collect();
        return register(builder, machine, ty, &lanes);
    }
    if sources.len() <= 2 {
        let place = |lane: &Option<Source>| lane.map(|(value, lane)| if value == first { lane } else { length + lane });
        return shuffle(builder, first, sources[sources.len() - 1], lanes.iter().map(place).collect());
    }
    let low = &sources[..sources.len().next_power_of_two() / 2];
    let [a, b] = [true, false].map(|is_low| {
        let own: Vec<Option<Source>> =
            lanes.iter().map(|lane| lane.filter(|lane| low.contains(&lane.0) == is_low)).collect();
        register(builder, machine, ty, &own)
    });
    let place = |(lane, index): (&Option<Source>, u32)| {
        lane.map(|lane| if low.contains(&lane.0) { index } else { length + index })
    };
    shuffle(builder, a, b, lanes.iter().zip(0..).map(place).collect())
}

fn from_smaller(
    builder: &mut Builder,
    machine: &Machine,
    ty: Type,
    lanes: &[Option<Source>],
    sources: &[Value],
) -> Value {
    let (from, length) = (builder.function.ty(sources[0]), ty.lanes());
    let is_constant = sources.iter().all(|&source| builder.function.as_const(source).is_some());
    if !from.is_vector() && (is_constant || ty.is_bool() || ty.bytes(8) <= SMALLEST_REGISTER) {
        let scalars: Vec<Value> = lanes.iter().map(|lane| lane.map_or(sources[0], |lane| lane.0)).collect();
        return builder.value(Op::Vector(VectorOp::Concat), &scalars, ty);
    }
    let is_in_place = lanes.iter().zip(0..).all(|(lane, index)| lane.is_none_or(|lane| lane.1 == index % from.lanes()));
    let half = (length as usize / 2).min(lanes.len());
    // Shuffling at the full width takes one instruction for both halves.
    if is_in_place
        || machine.permuted_registers == 0
        || ty.bits(8) < 32
        || sources.len() as u32 * from.lanes() > 2 * length
    {
        let [low, high] =
            [&lanes[..half], &lanes[half..]].map(|lanes| register(builder, machine, ty.with_lanes(length / 2), lanes));
        return builder.concat(&[low, high]);
    }
    let per_register = (length / from.lanes()) as usize;
    let join = |group: &[Value]| {
        let lanes: Vec<Option<Source>> =
            (0..length).map(|lane| Some((*group.get((lane / from.lanes()) as usize)?, lane % from.lanes()))).collect();
        register(builder, machine, ty, &lanes)
    };
    let joined: Vec<Value> = sources.chunks(per_register).map(join).collect();
    let moved = |(value, lane): Source| {
        let index = sources.iter().position(|&source| source == value).expect("one of the sources");
        (joined[index / per_register], (index % per_register) as u32 * from.lanes() + lane)
    };
    register(builder, machine, ty, &lanes.iter().map(|lane| lane.map(moved)).collect::<Vec<_>>())
}

/// Lanes that may hold anything go on as the others began, so that a back end finds its instruction for the pattern.
fn shuffle(builder: &mut Builder, a: Value, b: Value, mut places: Vec<Option<u32>>) -> Value {
    let length = builder.function.ty(a).lanes();
    let (given, reach) = (places.len(), if a == b { length } else { 2 * length });
    places.resize(length as usize, None);
    for index in 0..places.len() {
        let continued =
            match (index.checked_sub(2).and_then(|before| places[before]), places[0], places.get(2).copied().flatten())
            {
                (Some(before), Some(first), Some(third)) if index >= given => {
                    Some(before.wrapping_add(third).wrapping_sub(first) % reach)
                }
                _ => None,
            };
        places[index] = places[index].or(continued).or(Some(index as u32));
    }
    builder.shuffle(a, b, places.into_iter().flatten())
}
