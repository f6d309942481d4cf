//! Loads a struct once for all the lanes that want the same one.
//!
//! A gather costs as much for a few active lanes as for all. Under a mask, as in a walk through a tree, few are active and
//! many of those agree. A waterfall loop takes the first lane that is left, and broadcasts its struct to all with that
//! index. It gives up, and gathers after all, when a turn serves too few.

use crate::access::{Scattered, is_far, unaligned};
use crate::context::Context;
use crate::lane_loop::Array;
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// Gathering fewer elements costs less than the loop's branches.
const FEWEST_ELEMENTS: u32 = 8;
/// A turn has to serve one in so many of the lanes that are left.
const SHARE: u64 = 4;
/// The usual number of turns, and how often they serve all lanes.
const TURNS: f32 = 2.0;
const CHANCE: f32 = 0.5;

/// Gathers that differ only in their bases, each with its result and the distance of its base from the first one's.
type Group = Vec<(Scattered, Value, i64)>;

pub fn run(function: &mut Function, context: &Context) {
    // Without them, each broadcast takes a blend and another register.
    if !context.machine.has_mask_registers() {
        return;
    }
    let hot = Cfg::of(function).order.into_iter().filter(|&block| !function.blocks[block].is_cold);
    let groups: FxHashMap<Value, Group> =
        hot.flat_map(|block| groups(function, block)).map(|group| (group[0].1, group)).collect();
    if groups.is_empty() {
        return;
    }
    let mut loaded = FxHashMap::default();
    edit::expand(function, context.pointer_bytes(), |builder, instruction| {
        let result = instruction.results.first()?;
        if let Some(group) = groups.get(result) {
            context.note(builder.location, "lanes with the same index share a load");
            let first = Scattered::of(builder.function, instruction)?;
            loaded.extend(group.iter().map(|member| member.1).zip(load(builder, first, group)));
        }
        loaded.get(result).map(|&value| [value][..].into())
    });
}

fn groups(function: &Function, block: Block) -> Vec<Group> {
    let (mut groups, mut first_open) = (Vec::<(Linear, Group)>::new(), 0);
    for instruction in function.block_insts(block) {
        if instruction.op.has_effect() {
            first_open = groups.len();
            continue;
        }
        let suits = |it: &Scattered| {
            is_far(it.access) && it.is_masked(function) && it.record(function) > 1 && it.lanes(function) <= u64::BITS
        };
        let Some(gather) = Scattered::of(function, instruction).filter(suits) else { continue };
        let base = Linear::of(function, gather.base, Extensions::Split);
        let key = |it: &Scattered| (it.offsets, it.indexing, it.mask);
        let is_alike =
            |(start, group): &&mut (Linear, Group)| start.terms == base.terms && key(&group[0].0) == key(&gather);
        match groups[first_open..].iter_mut().find(is_alike) {
            Some((start, group)) => {
                group.push((gather, instruction.results[0], base.offset.wrapping_sub(start.offset)))
            }
            None => groups.push((base, vec![(gather, instruction.results[0], 0)])),
        }
    }
    let elements = |group: &Group| group.iter().map(|member| member.0.record(function)).sum::<u32>();
    groups.into_iter().map(|(_, group)| group).filter(|group| elements(group) >= FEWEST_ELEMENTS).collect()
}

/// Gives each member's result. `first` has the operands as they are now.
fn load(builder: &mut Builder, first: Scattered, group: &Group) -> Vec<Value> {
    let lanes = first.lanes(builder.function);
    let record = |gather: &Scattered| gather.ty.lanes() / lanes;
    let each_element = || {
        group.iter().flat_map(|(gather, _, distance)| (0..record(gather)).map(move |index| (gather, *distance, index)))
    };
    let mut initial = vec![bits_of(builder, first.mask)];
    initial.extend(each_element().map(|(gather, ..)| builder.constant(gather.ty.with_lanes(lanes), 0)));
    let has_any = builder.compare_with(Predicate::Ne, initial[0], 0);
    let served = builder.if_else(has_any, 0.9, |builder, has_any| {
        if !has_any {
            return initial.clone();
        }
        let offsets = Array::of(builder, first.offsets, 1);
        builder.do_while(&initial, TURNS, |builder, carried| {
            let lane = builder.unary(UnaryOp::Ctz, carried[0]);
            let offset = offsets.get(builder, lane);
            let (start, offset) = (first.address(builder, offset), builder.splat(offset, lanes));
            let takers = builder.compare(Predicate::Eq, first.offsets, offset);
            let taken = bits_of(builder, takers);
            let others = builder.unary(UnaryOp::Not, taken);
            let mut next = vec![builder.binary(BinaryOp::And, carried[0], others)];
            for ((gather, distance, index), &old) in each_element().zip(&carried[1..]) {
                let (ty, pointer_bytes) = (gather.ty.element(), builder.pointer_bytes);
                let address =
                    builder.offset(start, distance.wrapping_add((index * ty.bytes(pointer_bytes)).into()) as u64);
                let element = builder.load(ty, address, unaligned(gather.access, ty, pointer_bytes));
                let element = builder.splat(element, lanes);
                next.push(builder.select(takers, element, old));
            }
            (goes_on(builder, carried[0], next[0]), next)
        })
    });
    let has_failed = builder.compare_with(Predicate::Ne, served[0], 0);
    let elements = builder.if_else(has_failed, 1.0 - CHANCE, |builder, has_failed| {
        if !has_failed {
            return served[1..].to_vec();
        }
        let mut elements = Vec::new();
        for (gather, _, distance) in group {
            let base = builder.offset(first.base, *distance as u64);
            let whole = Scattered { base, ty: gather.ty, access: gather.access, ..first }.emit(builder)[0];
            let slice = |first| Op::Vector(VectorOp::Slice { first, step: record(gather) as u16 });
            elements.extend(
                (0..record(gather) as u16)
                    .map(|index| builder.value(slice(index), &[whole], gather.ty.with_lanes(lanes))),
            );
        }
        elements
    });
    let mut elements = elements.into_iter();
    group
        .iter()
        .map(|(gather, ..)| builder.interleave(&Vec::from_iter(elements.by_ref().take(record(gather) as usize))))
        .collect()
}

fn bits_of(builder: &mut Builder, mask: Value) -> Value {
    builder.value(Op::Vector(VectorOp::MaskBits), &[mask], Type::I64)
}

/// Whether some lanes are `left`, and the turn has served its share of those that were `waiting`.
fn goes_on(builder: &mut Builder, waiting: Value, left: Value) -> Value {
    let [before, after] = [waiting, left].map(|bits| builder.unary(UnaryOp::Popcount, bits));
    let served = builder.binary(BinaryOp::Sub, before, after);
    let enough_for = builder.with_constant(BinaryOp::Mul, served, SHARE);
    let (is_enough, has_any) =
        (builder.compare(Predicate::UGe, enough_for, before), builder.compare_with(Predicate::Ne, left, 0));
    builder.binary(BinaryOp::And, is_enough, has_any)
}
