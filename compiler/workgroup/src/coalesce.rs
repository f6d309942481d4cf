//! Joins a work-item's neighbouring loads or stores, such as the components of a `float4`, so that each lane moves
//! them at once and shuffles do the rest.
//!
//! Two or four bytes, or two shorts, become one wider integer. The other runs become one `Load` with several results or
//! one `Store` with several values, a form that only the emitter understands.

use crate::Pattern;
use crate::linear::{Linear, Part};
use crate::shapes::{Lanes, Shape};
use epicl_ir::*;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
struct Member {
    position: usize,
    offset: i64,
    /// See [`Linear::doubt`].
    doubt: Option<(Value, bool)>,
}

#[derive(Clone, PartialEq, Eq)]
struct Key {
    parts: Vec<Part>,
    bytes: u32,
    is_store: bool,
    space: AddressSpace,
    /// The distance between the lanes, where it is known.
    stride: Option<i64>,
}

/// A joined load is right only if no lane of `index` is within `count` of wrapping.
#[derive(Clone, Copy)]
pub struct Room {
    pub index: Value,
    pub signed: bool,
    pub count: u32,
}

pub struct Coalescer<'a> {
    pub shapes: &'a Table<Value, Shape>,
    pub components: &'a crate::reroll::Components,
    /// The sizes of the elements to join.
    pub sizes: [u32; 2],
    /// The loads before which the chunk may still be given up, and so may ask for [`Room`].
    pub may_ask: &'a dyn Fn(Inst) -> bool,
    pub rooms: &'a mut FxHashMap<Inst, Room>,
    pub pointer_bytes: u32,
}

impl Coalescer<'_> {
    /// Returns whether it joined any.
    pub fn block(&mut self, function: &mut Function, block: Block) -> bool {
        let runs: Vec<(Key, Vec<Member>)> = self.groups(function, block).into_iter().flat_map(runs).collect();
        let old = std::mem::take(&mut function.blocks[block].insts);
        let mut absorbed = vec![false; old.len()];
        let mut at = FxHashMap::default();
        for (key, run) in &runs {
            run.iter().for_each(|member| absorbed[member.position] = true);
            let place = run.iter().max_by_key(|member| if key.is_store { member.position } else { !member.position });
            at.extend(place.map(|here| (here.position, (key, run, here))));
        }
        for (position, &inst) in old.iter().enumerate() {
            if let Some(&(key, run, here)) = at.get(&position) {
                let mut builder = Builder::new(function, block, self.pointer_bytes);
                builder.location = builder.function.insts[inst].location;
                // Only this member's address is sure to have been computed by now.
                let address = builder.function.insts[inst].args[0];
                let start = builder.offset(address, (run[0].offset - here.offset) as u64);
                let first = builder.function.blocks[block].insts.len();
                join(&mut builder, key, start, &run.iter().map(|member| old[member.position]).collect::<Vec<_>>());
                if let Some((index, signed)) = here.doubt {
                    self.rooms
                        .insert(function.blocks[block].insts[first], Room { index, signed, count: run.len() as u32 });
                }
            } else if !absorbed[position] {
                function.blocks[block].insts.push(inst);
            }
        }
        !runs.is_empty()
    }

    /// The accesses that differ only by a constant, and between which nothing may touch the same memory.
    fn groups(&self, function: &Function, block: Block) -> Vec<(Key, Vec<Member>)> {
        /// Bounds the time that a block of many unrelated accesses takes.
        const OPEN_LIMIT: usize = 64;
        let mut open: Vec<(Key, Vec<Member>)> = Vec::new();
        let mut closed = Vec::new();
        for (position, &inst) in function.blocks[block].insts.iter().enumerate() {
            let instruction = &function.insts[inst];
            let (access, is_store, value) = match (instruction.op, &instruction.args[..], &instruction.results[..]) {
                (Op::Load(access), _, &[value]) if !access.volatile => (access, false, value),
                (Op::Store(access), &[_, value], _) if !access.volatile => (access, true, value),
                (op, ..) if op.is_pure() => continue,
                _ => {
                    closed.append(&mut open);
                    continue;
                }
            };
            let address = instruction.args[0];
            let Linear { parts, offset, doubt } = Linear::of(function, address, !is_store && (self.may_ask)(inst));
            let (bytes, stride) = (
                function.ty(value).bytes(self.pointer_bytes),
                crate::access::stride(function, self.shapes, address, self.pointer_bytes),
            );
            let bytes = bytes * self.components.get(&value).unwrap_or(&1);
            let key = Key { parts, bytes, is_store, space: access.space, stride };
            let conflicts = |(other, members): &mut (Key, Vec<Member>)| match *other == key {
                true => is_store && members.iter().any(|member| member.offset.abs_diff(offset) < bytes.into()),
                false => (is_store || other.is_store) && may_alias(key.space, other.space),
            };
            closed.extend(open.extract_if(.., conflicts));
            if open.len() > OPEN_LIMIT {
                closed.push(open.remove(0));
            }
            // Neighbours that are contiguous across the lanes are best left so.
            let pattern =
                crate::access::classify(function, self.shapes, instruction, self.components, self.pointer_bytes);
            let is_apart =
                self.shapes[address].lanes != Lanes::Uniform && !matches!(pattern, Some(Pattern::Contiguous { .. }));
            if is_apart && self.sizes.contains(&bytes) && !self.rooms.contains_key(&inst) {
                let member = Member { position, offset, doubt };
                match open.iter_mut().find(|(other, _)| *other == key) {
                    Some((_, members)) => members.push(member),
                    None => open.push((key, vec![member])),
                }
            }
        }
        closed.append(&mut open);
        closed
    }
}

/// Cuts a group into runs of neighbours that the emitter can move.
fn runs((key, mut members): (Key, Vec<Member>)) -> Vec<(Key, Vec<Member>)> {
    members.sort_by_key(|member| member.offset);
    let counts: &[usize] = match key.bytes {
        // A triple is moved as four, which overlaps the next lane's.
        1 | 4 if key.stride == Some(3 * i64::from(key.bytes)) => &[3, 2],
        1 | 4 => &[4, 2],
        _ => &[2],
    };
    let is_run = |run: &&[Member]| {
        let follows = |two: &[Member]| two[1].offset.wrapping_sub(two[0].offset) == i64::from(key.bytes);
        // The room is tested at the first load, for those that come after it in memory.
        let starts_first = run[0].doubt.is_some() && run.iter().all(|member| member.position >= run[0].position);
        run.windows(2).all(follows) && (starts_first || run.iter().all(|member| member.doubt.is_none()))
    };
    let (mut found, mut rest) = (Vec::new(), &members[..]);
    while !rest.is_empty() {
        let run = counts.iter().find_map(|&count| rest.get(..count).filter(is_run));
        found.extend(run.map(|run| (key.clone(), run.to_vec())));
        rest = &rest[run.map_or(1, <[Member]>::len)..];
    }
    found
}

fn may_alias(a: AddressSpace, b: AddressSpace) -> bool {
    a == b || a == AddressSpace::Generic || b == AddressSpace::Generic
}

fn join(builder: &mut Builder, key: &Key, address: Value, members: &[Inst]) {
    let access = Access::new(key.space, 1);
    let of = |builder: &Builder, &inst: &Inst| {
        let instruction = &builder.function.insts[inst];
        if key.is_store { instruction.args[1] } else { instruction.results[0] }
    };
    let values: Vec<Value> = members.iter().map(|inst| of(builder, inst)).collect();
    let wide = Type::int(key.bytes * members.len() as u32);
    let shift = |builder: &mut Builder, op, value, index: usize| {
        let count = builder.constant(wide, 8 * u64::from(key.bytes) * index as u64);
        if index == 0 { value } else { builder.binary(op, value, count) }
    };
    match (key.is_store, key.bytes < 4 && members.len() != 3) {
        (true, false) => drop(builder.push(Op::Store(access), &[&[address], &values[..]].concat(), &[])),
        (true, true) => {
            let mut packed = builder.resize(values[0], false, wide);
            for (index, &value) in values.iter().enumerate().skip(1) {
                let extended = builder.resize(value, false, wide);
                let placed = shift(builder, BinaryOp::Shl, extended, index);
                packed = builder.binary(BinaryOp::Or, packed, placed);
            }
            builder.store(address, packed, access);
        }
        (false, false) => {
            let inst = builder.function.add_inst(Op::Load(access), &[address], &[], builder.location);
            values.iter().for_each(|&value| builder.function.values[value].def = Def::Inst(inst));
            builder.function.insts[inst].results = values.into();
            builder.function.blocks[builder.block].insts.push(inst);
        }
        (false, true) => {
            let packed = builder.load(wide, address, access);
            for (index, &inst) in members.iter().enumerate() {
                let shifted = shift(builder, BinaryOp::LShr, packed, index);
                let instruction = &mut builder.function.insts[inst];
                (instruction.op, instruction.args[0]) = (Op::Convert(Conversion::Narrow), shifted);
                builder.function.blocks[builder.block].insts.push(inst);
            }
        }
    }
}
