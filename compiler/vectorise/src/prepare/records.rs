//! Joins a work-item's neighbouring loads or stores, such as the components of a `float4` or the fields of a struct,
//! into one access to a short vector. Each lane then moves them at once, and shuffles do the rest.

use crate::shape::{Allowed, Shapes};
use epicl_ir::*;
use epicl_target::{Machine, SMALLEST_REGISTER};
use rustc_hash::FxHashMap;

/// The most elements that OpenCL's vectors have.
const LONGEST_RECORD: i64 = 16;
/// In bytes. No unmapped page fits between two accesses that are so near.
const NEAR: i64 = 1024;
/// Bounds the time that a block of many unrelated accesses takes.
const OPEN_LIMIT: usize = 64;

#[derive(Clone, Copy)]
struct Member {
    position: usize,
    offset: i64,
    align: u32,
    /// See [`Linear::may_wrap`].
    may_wrap: Option<(Value, bool)>,
}

#[derive(Clone, PartialEq, Eq)]
struct Key {
    terms: Vec<Term>,
    bytes: u32,
    is_store: bool,
    space: AddressSpace,
    /// The distance between the lanes, where it is known.
    stride: Option<i64>,
}

/// The members of one record, in memory's order, the number of its elements and its offset. A load may have gaps.
struct Run(Key, Vec<Member>, u32, i64);

/// A joined load is right only if no lane of `index` is within `count` of wrapping.
#[derive(Clone, Copy)]
pub struct Headroom {
    pub index: Value,
    pub signed: bool,
    pub count: u32,
}

pub struct Records<'a> {
    /// `None` where one work-item runs at a time.
    pub shapes: Option<&'a Shapes>,
    /// The loads that may need [`Headroom`].
    pub allowed: &'a Allowed,
    /// Components will stay together, so a record that all lanes share is of use as a whole.
    pub packs: bool,
    pub machine: &'a Machine,
}

impl Records<'_> {
    /// `None` if it joined nothing. Otherwise gives what the joined loads have to test.
    pub fn join(&self, function: &mut Function, order: &[Block]) -> Option<FxHashMap<Inst, Headroom>> {
        let (mut tests, mut has_joined) = (FxHashMap::default(), false);
        // Where shuffles stay within a register's halves, a long record is best moved in pieces of that size.
        let transposes = self.machine.shuffles_in_halves();
        for &block in order {
            let runs: Vec<Run> =
                self.groups(function, block).into_iter().flat_map(|group| runs(group, transposes)).collect();
            has_joined |= !runs.is_empty();
            let old = std::mem::take(&mut function.blocks[block].insts);
            let (mut is_joined, mut at) = (vec![false; old.len()], FxHashMap::default());
            for run @ Run(key, members, ..) in &runs {
                members.iter().for_each(|member| is_joined[member.position] = true);
                let place =
                    members.iter().max_by_key(|member| if key.is_store { member.position } else { !member.position });
                at.extend(place.map(|here| (here.position, (run, here))));
            }
            for (position, &inst) in old.iter().enumerate() {
                if let Some(&(run, here)) = at.get(&position) {
                    let access = emit(&mut Builder::new(function, block, self.machine.pointer_bytes), run, here, &old);
                    tests.extend(
                        here.may_wrap.map(|(index, signed)| (access, Headroom { index, signed, count: run.2 })),
                    );
                } else if !is_joined[position] {
                    function.blocks[block].insts.push(inst);
                }
            }
        }
        has_joined.then_some(tests)
    }

    /// The accesses that differ only by a constant, and between which nothing may touch the same memory.
    fn groups(&self, function: &Function, block: Block) -> Vec<(Key, Vec<Member>)> {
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
            let (address, bytes) = (instruction.args[0], function.ty(value).bytes(self.machine.pointer_bytes));
            let extensions =
                if !is_store && self.allowed.contains(inst) { Extensions::Speculate } else { Extensions::Split };
            let Linear { terms, offset, may_wrap } = Linear::of(function, address, extensions);
            let stride = self.shapes.and_then(|shapes| shapes.stride(function, address));
            let key = Key { terms, bytes, is_store, space: access.space, stride };
            let conflicts = |(other, members): &mut (Key, Vec<Member>)| match *other == key {
                true => is_store && members.iter().any(|member| member.offset.abs_diff(offset) < bytes.into()),
                false => (is_store || other.is_store) && may_alias(key.space, other.space),
            };
            closed.extend(open.extract_if(.., conflicts));
            if open.len() > OPEN_LIMIT {
                closed.push(open.remove(0));
            }
            // Neighbours that are contiguous across the lanes, or the same for them, are best left so.
            let is_apart = stride.is_none_or(|stride| stride.abs() > bytes.into() || (stride == 0 && self.packs));
            if is_apart && function.ty(value) != Type::Ptr && edit::argument_offset(function, instruction).is_none() {
                let member = Member { position, offset, align: access.align, may_wrap };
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

fn may_alias(a: AddressSpace, b: AddressSpace) -> bool {
    a == b || a == AddressSpace::Generic || b == AddressSpace::Generic
}

/// Cuts a group into records: those that fill the distance between two lanes, or else a register or a part of one.
fn runs((key, mut members): (Key, Vec<Member>), transposes: bool) -> Vec<Run> {
    members.sort_by_key(|member| member.offset);
    let bytes = i64::from(key.bytes);
    let dense = key.stride.filter(|stride| stride % bytes == 0).map(|stride| stride / bytes);
    let dense = dense
        .filter(|&count| count == 3 || ((2..=LONGEST_RECORD).contains(&count) && (count as u64).is_power_of_two()));
    let dense = dense.filter(|&count| count * bytes <= i64::from(SMALLEST_REGISTER) || !transposes);
    let pieces = std::iter::successors(Some(i64::from(SMALLEST_REGISTER) / bytes), |count| Some(count / 2));
    let counts: Vec<i64> = dense.into_iter().chain(pieces.take_while(|&count| count > 1)).collect();
    let (mut found, mut rest) = (Vec::new(), &members[..]);
    while let Some(first) = rest.first() {
        let record = |&count: &i64| {
            let within = |member: &&Member| member.offset.wrapping_sub(first.offset) < count * bytes;
            let run = &rest[..rest.iter().take_while(within).count()];
            let is_in_step =
                |two: &[Member]| two[1].offset > two[0].offset && (two[1].offset - two[0].offset) % bytes == 0;
            // A gap can be read if it lies between near members of the group, or within an aligned piece that has one.
            let (last, reach) = (run[run.len() - 1].offset, (count - 1) * bytes);
            let has_member = |offsets: std::ops::RangeInclusive<i64>| {
                members.iter().any(|member| member.may_wrap.is_none() && offsets.contains(&member.offset))
            };
            let start = match first.offset {
                start if last - start == reach || i64::from(first.align) >= count * bytes => start,
                _ if first.may_wrap.is_some() => return None,
                start if has_member(start + reach..=start + reach + NEAR) => start,
                _ => Some(last - reach).filter(|&start| has_member(start - NEAR..=start))?,
            };
            let is_enough = if key.is_store { run.len() as i64 == count } else { 2 * run.len() as i64 > count };
            // The headroom is tested at the first load, for those that come after it in memory.
            let starts_first = first.may_wrap.is_some() && run.iter().all(|member| member.position >= first.position);
            let can_test = starts_first || run.iter().all(|member| member.may_wrap.is_none());
            (run.windows(2).all(is_in_step) && is_enough && can_test)
                .then(|| Run(key.clone(), run.to_vec(), count as u32, start))
        };
        let run = counts.iter().find_map(record);
        rest = &rest[run.as_ref().map_or(1, |run| run.1.len())..];
        found.extend(run);
    }
    found
}

/// In the place of `here`, the only member whose address is sure to have been computed by now. Gives the access.
fn emit(builder: &mut Builder, &Run(ref key, ref members, count, first): &Run, here: &Member, old: &[Inst]) -> Inst {
    let moved = |builder: &Builder, member: &Member| {
        let instruction = &builder.function.insts[old[member.position]];
        if key.is_store { instruction.args[1] } else { instruction.results[0] }
    };
    let Instruction { ref args, location, .. } = builder.function.insts[old[here.position]];
    let (address, element) = (args[0], builder.function.ty(moved(builder, &members[0])));
    builder.location = location;
    let start = builder.offset(address, (first - here.offset) as u64);
    let access = Access::new(key.space, members[0].align.min(key.bytes));
    if key.is_store {
        let values: Vec<Value> =
            members.iter().map(|member| builder.bitcast(moved(builder, member), element)).collect();
        let record = builder.concat(&values);
        builder.store(start, record, access);
        return Inst::new(builder.function.insts.len() - 1);
    }
    let record = builder.load(element.with_lanes(count), start, access);
    let load = Inst::new(builder.function.insts.len() - 1);
    for member in members {
        let slice =
            Op::Vector(VectorOp::Slice { first: ((member.offset - first) / i64::from(key.bytes)) as u16, step: 1 });
        let (op, operand) = match builder.function.ty(moved(builder, member)) == element {
            true => (slice, record),
            false => (Op::Convert(Conversion::Bitcast), builder.value(slice, &[record], element)),
        };
        // The old load becomes the extraction, so its uses stay as they are.
        let instruction = &mut builder.function.insts[old[member.position]];
        (instruction.op, instruction.args[0]) = (op, operand);
        builder.function.blocks[builder.block].insts.push(old[member.position]);
    }
    load
}
