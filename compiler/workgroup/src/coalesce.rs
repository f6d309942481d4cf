//! Joins a work-item's neighbouring loads or stores, such as the components of a `float4`, so that each lane moves
//! them at once and shuffles do the rest.
//!
//! Bytes and shorts become one wider integer. Words and double words become one `Load` with several results or one
//! `Store` with several values, a form that only the emitter understands.

use crate::shapes::{Lanes, Shape};
use epicl_ir::*;
use rustc_hash::FxHashMap;

/// What an address has apart from its constant: values, with how each is extended and its factor.
type Base = Vec<(Value, Option<Conversion>, i64)>;

#[derive(Clone, Copy)]
struct Member {
    position: usize,
    offset: i64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    base: Base,
    bytes: u32,
    is_store: bool,
    space: AddressSpace,
}

/// Joins the accesses whose elements have one of these sizes. Returns whether it joined any.
pub fn coalesce(
    function: &mut Function,
    cfg: &Cfg,
    shapes: &Table<Value, Shape>,
    sizes: [u32; 2],
    pointer_bytes: u32,
) -> bool {
    let mut joined = false;
    for &block in &cfg.order {
        let runs = find_runs(function, block, shapes, sizes, pointer_bytes);
        joined |= !runs.is_empty();
        let old = std::mem::take(&mut function.blocks[block].insts);
        let mut absorbed = vec![false; old.len()];
        let mut at: FxHashMap<usize, (Key, Vec<Member>)> = FxHashMap::default();
        for (key, run) in runs {
            run.iter().for_each(|member| absorbed[member.position] = true);
            let positions = run.iter().map(|member| member.position);
            at.extend(if key.is_store { positions.max() } else { positions.min() }.map(|place| (place, (key, run))));
        }
        for (position, &inst) in old.iter().enumerate() {
            if let Some((key, run)) = at.get(&position) {
                let mut builder = Builder::new(function, block, pointer_bytes);
                builder.location = builder.function.insts[inst].location;
                // Only this member's address is sure to have been computed by now.
                let here = run.iter().find(|member| member.position == position).map_or(0, |member| member.offset);
                let address = builder.function.insts[inst].args[0];
                let start = builder.offset(address, (run[0].offset - here) as u64);
                let members: Vec<Inst> = run.iter().map(|member| old[member.position]).collect();
                join(&mut builder, key, start, &members);
            } else if !absorbed[position] {
                function.blocks[block].insts.push(inst);
            }
        }
    }
    joined
}

fn find_runs(
    function: &Function,
    block: Block,
    shapes: &Table<Value, Shape>,
    sizes: [u32; 2],
    pointer_bytes: u32,
) -> Vec<(Key, Vec<Member>)> {
    /// Bounds the time that a block of many unrelated accesses takes.
    const OPEN_LIMIT: usize = 64;
    let mut open: Vec<(Key, Vec<Member>)> = Vec::new();
    let mut closed = Vec::new();
    for (position, instruction) in function.block_insts(block).enumerate() {
        let (access, is_store, value) = match instruction.op {
            Op::Load(access) if !access.volatile => (access, false, instruction.results[0]),
            Op::Store(access) if !access.volatile => (access, true, instruction.args[1]),
            op if op.is_pure() => continue,
            _ => {
                closed.append(&mut open);
                continue;
            }
        };
        let (mut base, mut offset) = (Base::new(), 0);
        take_apart(function, (instruction.args[0], None, 1), &mut base, &mut offset, crate::access::ADDRESS_DEPTH);
        base.sort_unstable();
        let key = Key { base, bytes: function.ty(value).bytes(pointer_bytes), is_store, space: access.space };
        let conflicts = |(other, members): &mut (Key, Vec<Member>)| match *other == key {
            true => is_store && members.iter().any(|member| member.offset.abs_diff(offset) < key.bytes.into()),
            false => (is_store || other.is_store) && may_alias(key.space, other.space),
        };
        closed.extend(open.extract_if(.., conflicts));
        if open.len() > OPEN_LIMIT {
            closed.push(open.remove(0));
        }
        // Neighbours that are contiguous across the lanes are best left so.
        let stride = shapes[instruction.args[0]].stride();
        let has_lanes = shapes[instruction.args[0]].lanes != Lanes::Uniform && stride != Some(key.bytes.into());
        let pattern = crate::access::classify(function, shapes, instruction, pointer_bytes);
        let is_contiguous = matches!(&pattern, Some(crate::Pattern::Contiguous { .. }));
        if has_lanes && !is_contiguous && sizes.contains(&key.bytes) {
            let member = Member { position, offset };
            match open.iter_mut().find(|(other, _)| *other == key) {
                Some((_, members)) => members.push(member),
                None => open.push((key, vec![member])),
            }
        }
    }
    closed.append(&mut open);
    let mut runs = Vec::new();
    for (key, mut members) in closed {
        members.sort_by_key(|member| member.offset);
        let counts: &[usize] = if key.bytes == 1 || key.bytes == 4 { &[4, 2] } else { &[2] };
        let mut rest = &members[..];
        while !rest.is_empty() {
            let is_run = |run: &[Member]| {
                run.windows(2).all(|two| two[1].offset.wrapping_sub(two[0].offset) == i64::from(key.bytes))
            };
            let run = counts.iter().find_map(|&count| rest.get(..count).filter(|run| is_run(run)));
            runs.extend(run.map(|run| (key.clone(), run.to_vec())));
            rest = &rest[run.map_or(1, <[Member]>::len)..];
        }
    }
    runs
}

fn may_alias(a: AddressSpace, b: AddressSpace) -> bool {
    a == b || a == AddressSpace::Generic || b == AddressSpace::Generic
}

fn take_apart(
    function: &Function,
    (value, extension, factor): (Value, Option<Conversion>, i64),
    base: &mut Base,
    offset: &mut i64,
    depth: u32,
) {
    let read = |constant: Value| match extension {
        Some(Conversion::ZExt) => function.as_const(constant).map(|bits| bits as i64),
        _ => function.as_signed(constant),
    };
    if let Some(constant) = read(value) {
        *offset = offset.wrapping_add(constant.wrapping_mul(factor));
        return;
    }
    let Some(producer) = function.producer(value).filter(|_| depth > 0) else {
        return base.push((value, extension, factor));
    };
    let args = &producer.args;
    let constant = args.get(1).and_then(|&arg| read(arg));
    let holds = |flags: NoWrap| match extension {
        None => true,
        Some(Conversion::SExt) => flags.signed,
        Some(_) => flags.unsigned,
    };
    let cannot_carry = || constant.is_some_and(|small| (0..1 << low_zeros(function, args[0], depth)).contains(&small));
    let both = vec![(args.first().copied(), extension, factor), (args.get(1).copied(), extension, factor)];
    let first = |extension, factor| vec![(Some(args[0]), extension, factor)];
    let parts = match (producer.op, constant) {
        (Op::PtrAdd, _) => both,
        (Op::Binary(BinaryOp::Add, flags), _) if holds(flags) || cannot_carry() => both,
        (Op::Binary(BinaryOp::Or, _), _) if cannot_carry() => both,
        (Op::Binary(BinaryOp::Mul, flags), Some(by)) if holds(flags) => first(extension, factor.wrapping_mul(by)),
        (Op::Binary(BinaryOp::Shl, flags), Some(by @ 0..31)) if holds(flags) => first(extension, factor << by),
        (Op::Convert(kind @ (Conversion::SExt | Conversion::ZExt)), _) if extension.is_none() => {
            first(Some(kind), factor)
        }
        _ => return base.push((value, extension, factor)),
    };
    for (part, extension, factor) in parts {
        part.into_iter().for_each(|part| take_apart(function, (part, extension, factor), base, offset, depth - 1));
    }
}

/// How many of the lowest bits are known to be 0, up to 6.
fn low_zeros(function: &Function, value: Value, depth: u32) -> u32 {
    let zeros = match (function.as_const(value), function.producer(value)) {
        (Some(bits), _) => bits.trailing_zeros(),
        (_, Some(producer)) if depth > 0 => {
            let of = |index: usize| low_zeros(function, producer.args[index], depth - 1);
            match producer.op {
                Op::Binary(BinaryOp::Add | BinaryOp::Sub, _) => of(0).min(of(1)),
                Op::Binary(BinaryOp::Mul, _) => of(0) + of(1),
                Op::Binary(BinaryOp::Shl, _) => function.as_const(producer.args[1]).map_or(0, |by| by as u32 % 8),
                Op::Convert(Conversion::Narrow | Conversion::SExt | Conversion::ZExt) => of(0),
                _ => 0,
            }
        }
        _ => 0,
    };
    zeros.min(6)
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
    match (key.is_store, key.bytes < 4) {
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
