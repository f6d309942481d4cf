//! What becomes of the values that live across the cuts between regions.
//!
//! Cheap ones are computed again. Of the rest, those that all work-items share stay scalar and the others get an array.
//! A loop variable and its next value share one place, so that nothing is copied from turn to turn.

use super::accumulators::COMPONENTS;
use crate::area::Area;
use epicl_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    State(u32),
    Array(Field),
}

/// A place in an array of the item area that has a record for each work-item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// The record's offset in one work-item's share of the area.
    pub array: u64,
    pub record_bytes: u64,
    pub offset: u64,
}

impl Field {
    pub fn whole(array: u64, bytes: u32) -> Self {
        Self { array, record_bytes: bytes.into(), offset: 0 }
    }
}

pub struct Live {
    /// For each cut, the values that are kept.
    pub kept: FxHashMap<Block, Vec<Value>>,
    /// For each cut, the values that are computed again, operands first.
    pub recomputed: FxHashMap<Block, Vec<Value>>,
    pub places: FxHashMap<Value, Place>,
    pub state: Vec<Type>,
}

/// The most instructions that are worth repeating to save a load, and to keep an index's stride in sight.
const RECOMPUTE_LIMIT: u32 = 32;

/// A `Bool` is kept as a word, the width of a mask's lanes.
pub fn stored_type(ty: Type) -> Type {
    if ty == Type::Bool { Type::I32 } else { ty }
}

pub fn analyse(
    function: &Function,
    structure: &Structure,
    is_shared: &Table<Value, bool>,
    (cuts, accumulators): (&[Block], &[[Value; COMPONENTS]]),
    (area, pointer_bytes): (&mut Area, u32),
) -> Live {
    let costs = recompute_costs(function, structure, is_shared);
    let mut live = Live {
        kept: FxHashMap::default(),
        recomputed: FxHashMap::default(),
        places: FxHashMap::default(),
        state: Vec::new(),
    };
    let mut crossed: FxHashMap<Value, Vec<Block>> = FxHashMap::default();
    for (cut, mut work) in cuts.iter().copied().zip(live_at(function, &structure.cfg, cuts)) {
        let (mut kept, mut recomputed) = (Vec::new(), Vec::new());
        let mut seen = FxHashSet::default();
        while let Some(value) = work.pop() {
            match (function.def(value), costs[value]) {
                _ if !seen.insert(value) => {}
                (Def::Inst(inst), Some((_, order))) => {
                    recomputed.push((order, value));
                    work.extend(&function.insts[inst].args);
                }
                (_, Some(_)) => {}
                (_, None) => kept.push(value),
            }
        }
        recomputed.sort_unstable();
        kept.iter().for_each(|&value| crossed.entry(value).or_default().push(cut));
        live.kept.insert(cut, kept);
        live.recomputed.insert(cut, recomputed.into_iter().map(|(_, value)| value).collect());
    }

    let leaders = share_places(function, &structure.cfg, is_shared, crossed);
    let mut places = FxHashMap::default();
    let kept: FxHashSet<Value> = live.kept.values().flatten().map(|&value| leaders[value]).collect();
    for components in accumulators.iter().map(|variables| variables.map(|variable| leaders[variable])) {
        if components.iter().all(|leader| kept.contains(leader) && !is_shared[*leader] && !places.contains_key(leader))
        {
            let bytes = 4 * COMPONENTS as u32;
            let record = Field::whole(area.place(bytes.into(), bytes), bytes);
            let fields = (0..).step_by(4).map(|offset| Place::Array(Field { offset, ..record }));
            places.extend(components.into_iter().zip(fields));
        }
    }
    for &value in cuts.iter().flat_map(|cut| &live.kept[cut]) {
        let place = *places.entry(leaders[value]).or_insert_with(|| {
            let ty = stored_type(function.ty(value));
            if is_shared[value] {
                live.state.push(ty);
                Place::State(live.state.len() as u32 - 1)
            } else {
                let bytes = ty.bytes(pointer_bytes);
                Place::Array(Field::whole(area.place(bytes.into(), bytes), bytes))
            }
        });
        live.places.insert(value, place);
    }
    live
}

/// For each value that can be computed again: the cost, and its place in an order that has operands first.
fn recompute_costs(
    function: &Function,
    structure: &Structure,
    is_shared: &Table<Value, bool>,
) -> Table<Value, Option<(u32, usize)>> {
    let at_hand = |def| matches!(def, Def::Const(_) | Def::Global(_) | Def::Slot(_) | Def::Param(Function::ENTRY));
    let mut costs: Table<Value, _> =
        function.values.values().map(|value| at_hand(value.def).then_some((0, 0))).collect();
    let insts = structure.cfg.order.iter().flat_map(|&block| &function.blocks[block].insts);
    for (order, inst) in insts.enumerate() {
        let instruction = &function.insts[*inst];
        let &[result] = &instruction.results[..] else { continue };
        let divides =
            matches!(instruction.op, Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem, _));
        let is_cheap = instruction.op.is_pure()
            && !function.ty(result).is_float()
            && !structure.captures.contains_key(inst)
            && (!divides || function.as_const(instruction.args[1]).is_some());
        if is_cheap || edit::argument_offset(function, instruction).is_some() {
            // A shared operand may be kept instead, but a shared result might as well be kept itself.
            let cost = |&arg: &Value| match costs[arg] {
                _ if is_shared[arg] && !is_shared[result] => Some(0),
                known => known.map(|(cost, _)| cost),
            };
            let total = instruction.args.iter().map(cost).sum::<Option<u32>>();
            costs[result] = total.filter(|&total| total < RECOMPUTE_LIMIT).map(|total| (total + 1, order));
        }
    }
    costs
}

/// The values that are live where each cut begins, its parameters included.
fn live_at(function: &Function, cfg: &Cfg, cuts: &[Block]) -> Vec<Vec<Value>> {
    let homes = edit::homes(function, cfg);
    let mut users = function.values.table(Vec::new());
    for &block in &cfg.order {
        let args = function.block_insts(block).flat_map(|instruction| instruction.args.iter().copied());
        for value in args.chain(function.blocks[block].terminator.uses()) {
            if homes[value].is_some_and(|home| home != block) {
                users[value].push(block);
            }
        }
    }
    let numbers: FxHashMap<Block, usize> = cuts.iter().copied().zip(0..).collect();
    let mut live: Vec<Vec<Value>> = cuts.iter().map(|&cut| function.blocks[cut].params.clone()).collect();
    let mut visitor = function.blocks.table(None);
    for value in function.values.ids() {
        while let Some(block) = users[value].pop() {
            if Some(block) != homes[value] && visitor[block].replace(value) != Some(value) {
                users[value].extend(&cfg.predecessors[block]);
                if let Some(&number) = numbers.get(&block) {
                    live[number].push(value);
                }
            }
        }
    }
    live
}

/// Unites each parameter with its arguments unless they cross a cut together, and gives each value's leader.
fn share_places(
    function: &Function,
    cfg: &Cfg,
    is_shared: &Table<Value, bool>,
    mut crossed: FxHashMap<Value, Vec<Block>>,
) -> Table<Value, Value> {
    let mut leaders: Table<Value, Value> = function.values.ids().collect();
    let find = |leaders: &Table<Value, Value>, mut value: Value| {
        while leaders[value] != value {
            value = leaders[value];
        }
        value
    };
    for edge in cfg.order.iter().rev().flat_map(|&block| function.blocks[block].terminator.edges()) {
        for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
            let (a, b) = (find(&leaders, param), find(&leaders, arg));
            let cuts = |leader| crossed.get(&leader).map_or(&[][..], Vec::as_slice);
            let is_computed = matches!(function.def(arg), Def::Inst(_) | Def::Param(_));
            let is_alike = is_shared[param] == is_shared[arg];
            if a != b && is_computed && is_alike && !cuts(a).iter().any(|cut| cuts(b).contains(cut)) {
                leaders[b] = a;
                let moved = crossed.remove(&b).unwrap_or_default();
                crossed.entry(a).or_default().extend(moved);
            }
        }
    }
    function.values.ids().map(|value| find(&leaders, value)).collect()
}
