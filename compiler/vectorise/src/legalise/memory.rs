//! Gathers, scatters and masked accesses in terms of what the machine has.

use super::expander::Expander;
use super::fixed_offsets::FixedOffsets;
use crate::access::{self, Scattered, is_own, is_within_page, unaligned};
use crate::lane_loop::{Array, for_each_lane};
use epicl_abi::launch::MARGIN;
use epicl_ir::*;
use epicl_target::{Machine, SMALLEST_REGISTER};

/// What one lane costs without the instruction: its offset, its access, and its place in the register.
const BY_HAND: f32 = 5.0;
/// A masked store that costs more is worth avoiding by a test.
const CHEAP: f32 = 2.0;

/// Gives a lane's value.
type Lanes = Box<dyn Fn(&mut Builder, u32) -> Value>;

impl Expander<'_, '_> {
    /// `None` if an instruction does it as it is.
    pub fn scattered(&mut self, access: Scattered, fixed: &mut FixedOffsets) -> Option<Values> {
        let (function, pointer_bytes) = (&*self.builder.function, self.builder.pointer_bytes);
        let (lanes, record) = (access.lanes(function), access.record(function));
        let bytes = access.ty.element().bytes(pointer_bytes) * record;
        // Without vectors, each element has a register and an access of its own.
        if record > 1 && matches!(bytes, 2 | 4 | 8) && self.machine.vector_bytes > 0 {
            // Half a register of doubles is loaded or stored by one simple instruction.
            let is_double = bytes == 8 && self.machine.has(Op::Binary(BinaryOp::FAdd, NoWrap::NONE), Type::F64);
            let ty = if is_double { Type::F64 } else { Type::int(bytes) }.with_lanes(lanes);
            let whole = Scattered { ty, stored: access.stored.map(|value| self.builder.bitcast(value, ty)), ..access };
            let loaded = self.scattered(whole, fixed).unwrap_or_else(|| whole.emit(self.builder));
            return Some(loaded.into_iter().map(|value| self.builder.bitcast(value, access.ty)).collect());
        }
        if let Some(loaded) = self.in_words(access) {
            return Some([loaded][..].into());
        }
        let function = &*self.builder.function;
        let is_cold = function.blocks[self.builder.block].is_cold;
        let op = if access.stored.is_some() {
            Op::Scatter(access.access, access.indexing)
        } else {
            Op::Gather(access.access, access.indexing)
        };
        let price = self
            .machine
            .price(op, &[access.ty; 3], Some(access.ty))
            .filter(|_| record == 1 && lanes.min(self.machine.lanes(Type::I64)) >= 4);
        let takes_two = access.stored.is_some() && access::spread(function, access.offsets).is_none();
        let by_hand = if takes_two { 2.0 * BY_HAND } else { BY_HAND };
        if price.is_some() && access.stored.is_some() && access.is_masked(function) && !access.is_own() && !is_cold {
            let dense = self.for_instruction(access).unwrap_or(access);
            return Some(dense.in_parts(self.builder, lanes.min(32), |builder, part, _| by_density(builder, part)));
        }
        if price.is_some_and(|price| price.instructions <= by_hand || is_cold || access.is_masked(function)) {
            return self.for_instruction(access).map(|access| access.emit(self.builder));
        }
        Some(if is_cold { in_loop(self.builder, access) } else { self.by_hand(access, fixed) })
    }

    /// A masked gather of bytes or shorts, from the aligned words that hold them.
    fn in_words(&mut self, access: Scattered) -> Option<Value> {
        let (builder, Indexing { scale, signed }) = (&mut *self.builder, access.indexing);
        let (ty, bytes) = (builder.function.ty(access.offsets), access.ty.element().bytes(builder.pointer_bytes));
        let is_narrow = bytes < 4 && u32::from(scale) == bytes && access.access.align >= bytes;
        let is_plain = access.stored.is_none() && ty == access.ty.with_element(Type::I32) && ty.lanes() >= 4;
        let has_gather = self.machine.has(Op::Gather(access.access, access.indexing), Type::I32);
        (is_narrow && is_plain && has_gather && access.is_masked(builder.function)).then_some(())?;
        let bits = builder.bitcast(access.base, Type::int(builder.pointer_bytes));
        let (excess, zero) = (builder.with_constant(BinaryOp::And, bits, 4 - u64::from(bytes)), builder.size(0));
        let back = builder.binary(BinaryOp::Sub, zero, excess);
        let (base, excess) = (builder.ptr_add(access.base, back), builder.resize(excess, false, Type::I32));
        let excess = builder.with_constant(BinaryOp::LShr, excess, bytes.ilog2().into());
        // The low bits are added apart, since the whole index might wrap.
        let (excess, log) = (builder.splat(excess, ty.lanes()), u64::from((4 / bytes).ilog2()));
        let low = builder.with_constant(BinaryOp::And, access.offsets, (1 << log) - 1);
        let place = builder.binary(BinaryOp::Add, low, excess);
        let high = builder.with_constant(if signed { BinaryOp::AShr } else { BinaryOp::LShr }, access.offsets, log);
        let carry = builder.with_constant(BinaryOp::LShr, place, log);
        let (offsets, indexing) = (builder.binary(BinaryOp::Add, high, carry), Indexing { scale: 4, signed: true });
        let words = Scattered { base, offsets, indexing, ty, ..access }.emit(builder)[0];
        let count = builder.scaled(place, 8 * i64::from(bytes));
        let shifted = builder.binary(BinaryOp::LShr, words, count);
        Some(builder.resize(shifted, false, access.ty))
    }

    /// The instructions take signed offsets, and scales of 1, 2, 4 and 8.
    fn for_instruction(&mut self, access: Scattered) -> Option<Scattered> {
        let (builder, Indexing { scale, signed }) = (&mut *self.builder, access.indexing);
        let (ty, has_scale) = (builder.function.ty(access.offsets), matches!(scale, 1 | 2 | 4 | 8));
        let factor = 1 << scale.trailing_zeros().min(3);
        let reach = self.ranges.read(builder.function, access.offsets, signed);
        let stays_word = access.is_own()
            || reach.is_some_and(|reach| reach.low.abs().max(reach.high) * i128::from(scale / factor) < 1 << 31);
        match ty.element() {
            Type::Ptr => Some(Scattered {
                offsets: builder.bitcast(access.offsets, ty.with_element(Type::int(builder.pointer_bytes))),
                ..access
            }),
            _ if has_scale && signed => None,
            Type::I32 if has_scale => Some(Scattered {
                base: builder.offset(access.base, u64::from(scale) << 31),
                offsets: builder.with_constant(BinaryOp::Xor, access.offsets, 1 << 31),
                indexing: Indexing { scale, signed: true },
                ..access
            }),
            _ => {
                let offsets =
                    if stays_word { access.offsets } else { builder.resize(access.offsets, signed, Type::I64) };
                Some(Scattered {
                    offsets: builder.scaled(offsets, (scale / factor).into()),
                    indexing: Indexing { scale: factor, signed: true },
                    ..access
                })
            }
        }
    }

    /// An access for each lane. Those that are off go to a variable that nothing else uses.
    fn by_hand(&mut self, mut access: Scattered, fixed: &mut FixedOffsets) -> Values {
        // A word that leaves a vector register is extended with zeros for free.
        access.indexing.signed &= !self.is_natural(access.offsets);
        let builder = &mut *self.builder;
        let (lanes, record) = (access.lanes(builder.function), access.record(builder.function));
        let ty = access.ty.with_lanes(record);
        if access.is_masked(builder.function) {
            let harmless = builder.function.add_slot(ty.bytes(builder.pointer_bytes), access.access.align);
            // What the stack holds is often a denormal number, on which arithmetic is slow.
            if access.stored.is_none() && ty.is_float() {
                let zero = builder.constant(ty, 0);
                builder.store(harmless, zero, Access::new(AddressSpace::Private, 1));
            }
            let harmless = builder.value(Op::Opaque, &[harmless], Type::Ptr);
            let (addresses, harmless) = (access.address(builder, access.offsets), builder.splat(harmless, lanes));
            access.offsets = builder.select(access.mask, addresses, harmless);
        }
        let parts = if self.machine.vector_bytes > 0 { fixed.split(builder, access.offsets) } else { None };
        let offsets: Lanes = match parts {
            Some((array, moving)) => Box::new(move |builder, lane| {
                let lane = builder.size(lane.into());
                let own = array.get(builder, lane);
                builder.binary(BinaryOp::Add, own, moving)
            }),
            None => Box::new(lanes_of(builder, self.machine, access.offsets, 1)),
        };
        let stored = access.stored.map(|value| lanes_of(builder, self.machine, value, record));
        let (memory, mut loaded) = (unaligned(access.access, ty, builder.pointer_bytes), Vec::new());
        // Each register is finished before the next begins, so that few addresses are alive.
        let (mut registers, together) = (Vec::new(), (self.machine.lanes(ty) / record).clamp(1, lanes) as usize);
        for lane in 0..lanes {
            let offset = offsets(builder, lane);
            let address = access.address(builder, offset);
            match &stored {
                Some(stored) => {
                    let value = stored(builder, lane);
                    builder.store(address, value, memory);
                }
                None => loaded.push(builder.load(ty, address, memory)),
            }
            if loaded.len() == together && record.is_power_of_two() {
                registers.push(builder.concat(&std::mem::take(&mut loaded)));
            }
        }
        registers.extend(loaded);
        if registers.is_empty() { Values::new() } else { [builder.concat(&registers)][..].into() }
    }
}

/// Gives a way to each lane's record. A lane of a wide register comes sooner through memory than through shuffles.
fn lanes_of(
    builder: &mut Builder,
    machine: &Machine,
    vector: Value,
    record: u32,
) -> impl Fn(&mut Builder, u32) -> Value + use<> {
    let (ty, spread) = (builder.function.ty(vector), access::spread(builder.function, vector).filter(|_| record == 1));
    let is_piece = ty.with_lanes(record).bytes(builder.pointer_bytes) >= SMALLEST_REGISTER;
    let array = (spread.is_none() && !is_piece && machine.vector_bytes > 2 * SMALLEST_REGISTER)
        .then(|| Array::of(builder, vector, record));
    move |builder, lane| match (&spread, array) {
        (Some(spread), _) if !ty.is_float() => access::spread_lane(builder, ty.element(), spread[lane as usize]),
        (_, Some(array)) => {
            let lane = builder.size(lane.into());
            array.get(builder, lane)
        }
        _ => builder.slice(vector, lane * record, record),
    }
}

/// The instruction takes as long for a few lanes as for all, so those of a compaction are stored one by one.
fn by_density(builder: &mut Builder, scatter: Scattered) -> Values {
    let bits = builder.value(Op::Vector(VectorOp::MaskBits), &[scatter.mask], Type::I32);
    let (count, half) = (builder.unary(UnaryOp::Popcount, bits), scatter.lanes(builder.function) / 2);
    let is_sparse = builder.compare_with(Predicate::ULe, count, half.into());
    let store =
        |builder: &mut Builder, is_sparse| if is_sparse { in_loop(builder, scatter) } else { scatter.emit(builder) };
    builder.if_else(is_sparse, 0.5, |builder, is_sparse| store(builder, is_sparse).to_vec()).into()
}

/// The shortest code, for where speed does not matter.
fn in_loop(builder: &mut Builder, access: Scattered) -> Values {
    let record = access.record(builder.function);
    let (offsets, memory) =
        (Array::of(builder, access.offsets, 1), unaligned(access.access, access.ty, builder.pointer_bytes));
    let values = access.stored.map_or_else(|| None, |value| Some(Array::of(builder, value, record)));
    let values = values.unwrap_or_else(|| Array::new(builder, access.ty, record));
    for_each_lane(builder, access.mask, 1, &[], &mut |builder, lane, _| {
        let offset = offsets.get(builder, lane);
        let address = access.address(builder, offset);
        if access.stored.is_some() {
            let value = values.get(builder, lane);
            builder.store(address, value, memory);
        } else {
            let value = builder.load(access.ty.with_lanes(record), address, memory);
            values.set(builder, lane, value);
        }
        Vec::new()
    });
    if access.stored.is_some() { Values::new() } else { [values.whole(builder)][..].into() }
}

/// One active lane shows that all of them lie within the memory or its margins, and no other thread sees either. So
/// those that are off can read, and write back what they find.
fn within_margin(
    builder: &mut Builder,
    (access, address, mask): (Access, Value, Value),
    stored: Option<Value>,
    ty: Type,
) -> Values {
    let has_any = builder.any(mask);
    let loaded = builder.if_else(has_any, 0.9, |builder, has_any| {
        let old = if has_any { builder.load(ty, address, access) } else { builder.constant(ty, 0) };
        if let Some(value) = stored.filter(|_| has_any) {
            let blended = builder.select(mask, value, old);
            builder.store(address, blended, access);
        }
        Vec::from_iter(stored.is_none().then_some(old))
    });
    loaded.into()
}

/// Does a masked load or store a register at a time, behind tests that mostly find a whole one will do. `None` if an
/// instruction does it as it is.
pub fn masked(
    builder: &mut Builder,
    machine: &Machine,
    Instruction { op, args, results, .. }: &Instruction,
) -> Option<Values> {
    let (access, stored) = match *op {
        Op::MaskedLoad(access) => (access, None),
        Op::MaskedStore(access) => (access, Some(args[1])),
        _ => return None,
    };
    let (mask, ty) = (args[args.len() - 1], builder.function.ty(stored.unwrap_or_else(|| results[0])));
    let lanes = machine.lanes(ty).min(1 << ty.lanes().trailing_zeros());
    let (piece, bytes) = (ty.with_lanes(lanes), ty.with_lanes(lanes).bytes(builder.pointer_bytes));
    let is_register = lanes > 1 && (bytes >= SMALLEST_REGISTER || machine.has_mask_registers());
    let as_int = if ty.element() == Type::Ptr { piece.with_element(Type::int(builder.pointer_bytes)) } else { piece };
    let price = machine.price(*op, &[Type::Ptr, as_int], Some(as_int)).filter(|_| is_register);
    // Local memory is read soon after it is written, and a masked access cannot take its data from a pending store.
    let is_read_soon = access.space == AddressSpace::Local && bytes >= SMALLEST_REGISTER;
    if price.is_some_and(|price| price.instructions <= CHEAP) && !is_read_soon {
        return None;
    }
    if is_read_soon && lanes > 1 && ty.bytes(builder.pointer_bytes) <= MARGIN {
        return Some(within_margin(builder, (access, args[0], mask), stored, ty));
    }
    let mut loaded = Vec::new();
    for first in (0..ty.lanes()).step_by(lanes as usize) {
        let (address, mask) =
            (builder.offset(args[0], (first / lanes * bytes).into()), builder.slice(mask, first, lanes));
        let stored = stored.map(|value| builder.slice(value, first, lanes));
        let partly = |builder: &mut Builder| match stored {
            Some(value) if price.is_some() => builder.push(*op, &[address, value, mask], &[]).to_vec(),
            _ => {
                let (offsets, scale) = (builder.constants(Type::I32, 0..lanes.into()), (bytes / lanes) as u16);
                in_loop(
                    builder,
                    Scattered {
                        access,
                        indexing: Indexing { scale, signed: true },
                        base: address,
                        offsets,
                        mask,
                        stored,
                        ty: piece,
                    },
                )
                .to_vec()
            }
        };
        let has_any = builder.any(mask);
        loaded.extend(builder.if_else(has_any, 0.9, |builder, has_any| match (has_any, stored) {
            (false, None) => vec![builder.constant(piece, 0)],
            (false, Some(_)) => Vec::new(),
            // An active lane shows that its page can be read, and the thread's own memory has margins.
            (true, None) => {
                let is_safe = if is_own(access) || lanes == 1 {
                    builder.constant(Type::Bool, 1)
                } else {
                    is_within_page(builder, address, bytes)
                };
                builder.if_else(is_safe, 0.99, |builder, is_safe| {
                    if is_safe { vec![builder.load(piece, address, access)] } else { partly(builder) }
                })
            }
            // No other thread sees that memory, so the lanes that are off can write back what they find.
            (true, Some(value)) if is_own(access) && lanes > 1 => {
                let old = builder.load(piece, address, access);
                let blended = builder.select(mask, value, old);
                builder.push(Op::Store(access), &[address, blended], &[]).to_vec()
            }
            (true, Some(value)) => {
                let is_whole = if lanes == 1 { builder.constant(Type::Bool, 1) } else { builder.all(mask) };
                builder.if_else(is_whole, 0.8, |builder, is_whole| match is_whole {
                    true => builder.push(Op::Store(access), &[address, value], &[]).to_vec(),
                    false => partly(builder),
                })
            }
        }));
    }
    Some(if loaded.is_empty() { Values::new() } else { [builder.concat(&loaded)][..].into() })
}
