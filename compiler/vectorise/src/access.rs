//! Gathers and scatters as one kind of thing, and what their addresses are made of.

use epicl_ir::*;

#[derive(Clone, Copy)]
pub struct Scattered {
    pub access: Access,
    pub indexing: Indexing,
    pub base: Value,
    pub offsets: Value,
    pub mask: Value,
    /// What a scatter stores.
    pub stored: Option<Value>,
    /// Of what is loaded or stored.
    pub ty: Type,
}

impl Scattered {
    pub fn of(function: &Function, Instruction { op, args, results, .. }: &Instruction) -> Option<Self> {
        let (access, indexing, stored) = match *op {
            Op::Gather(access, indexing) => (access, indexing, None),
            Op::Scatter(access, indexing) => (access, indexing, Some(args[2])),
            _ => return None,
        };
        let ty = function.ty(stored.unwrap_or_else(|| results[0]));
        Some(Self { access, indexing, base: args[0], offsets: args[1], mask: args[args.len() - 1], stored, ty })
    }

    pub fn lanes(&self, function: &Function) -> u32 {
        function.ty(self.mask).lanes()
    }

    /// The elements at each address.
    pub fn record(&self, function: &Function) -> u32 {
        self.ty.lanes() / self.lanes(function)
    }

    pub fn is_masked(&self, function: &Function) -> bool {
        function.as_const(self.mask) != Some(1)
    }

    /// Whether its offsets are whole addresses, as the widener leaves them.
    pub fn has_pointers(&self, function: &Function) -> bool {
        function.ty(self.offsets).element() == Type::Ptr
    }

    /// Only the thread's own work-group sees the memory, which is far smaller than 2 GB and has readable margins.
    pub fn is_own(&self) -> bool {
        is_own(self.access)
    }

    /// Gives the loaded value, if any.
    pub fn emit(&self, builder: &mut Builder) -> Values {
        match self.stored {
            None => {
                builder.push(Op::Gather(self.access, self.indexing), &[self.base, self.offsets, self.mask], &[self.ty])
            }
            Some(value) => {
                builder.push(Op::Scatter(self.access, self.indexing), &[self.base, self.offsets, value, self.mask], &[])
            }
        }
    }

    /// So many of its lanes from `first` on.
    pub fn part(&self, builder: &mut Builder, first: u32, lanes: u32) -> Self {
        let record = self.record(builder.function);
        Self {
            offsets: builder.slice(self.offsets, first, lanes),
            mask: builder.slice(self.mask, first, lanes),
            stored: self.stored.map(|value| builder.slice(value, first * record, lanes * record)),
            ty: self.ty.with_lanes(lanes * record),
            ..*self
        }
    }

    /// Does it in parts of so many lanes.
    pub fn in_parts(
        &self,
        builder: &mut Builder,
        lanes: u32,
        mut each: impl FnMut(&mut Builder, Self, u32) -> Values,
    ) -> Values {
        let mut loaded = Vec::new();
        for first in (0..self.lanes(builder.function)).step_by(lanes as usize) {
            let part = self.part(builder, first, lanes);
            loaded.extend(each(builder, part, first));
        }
        if loaded.is_empty() { Values::new() } else { [builder.concat(&loaded)][..].into() }
    }

    /// The address for one offset, or the addresses for a vector of them.
    pub fn address(&self, builder: &mut Builder, offset: Value) -> Value {
        let ty = builder.function.ty(offset);
        if ty.element() == Type::Ptr {
            return offset;
        }
        let wide = builder.resize(offset, self.indexing.signed, Type::int(builder.pointer_bytes));
        let (base, bytes) = (builder.splat(self.base, ty.lanes()), builder.scaled(wide, self.indexing.scale.into()));
        builder.ptr_add(base, bytes)
    }

    /// The same lanes, one after another from `start`.
    pub fn emit_contiguous(&self, builder: &mut Builder, start: Value) -> Values {
        let mask = builder.interleave(&vec![self.mask; self.record(builder.function) as usize]);
        let access = unaligned(self.access, self.ty, builder.pointer_bytes);
        match (self.stored, self.is_masked(builder.function)) {
            (None, false) => builder.push(Op::Load(access), &[start], &[self.ty]),
            (None, true) => builder.push(Op::MaskedLoad(access), &[start, mask], &[self.ty]),
            (Some(value), false) => builder.push(Op::Store(access), &[start, value], &[]),
            (Some(value), true) => builder.push(Op::MaskedStore(access), &[start, value, mask], &[]),
        }
    }
}

pub fn is_own(access: Access) -> bool {
    matches!(access.space, AddressSpace::Local | AddressSpace::Private)
}

/// Whether an access may miss the caches. A buffer that the kernel only reads can count as constant.
pub fn is_far(access: Access) -> bool {
    matches!(access.space, AddressSpace::Global | AddressSpace::Constant)
}

/// With no more alignment than any one element has.
pub fn unaligned(access: Access, ty: Type, pointer_bytes: u32) -> Access {
    Access { align: access.align.min(ty.element().bytes(pointer_bytes)), ..access }
}

/// Whether so many bytes from `start` lie in one page, so that all can be read if one can.
pub fn is_within_page(builder: &mut Builder, start: Value, bytes: u32) -> Value {
    const SMALLEST_PAGE: u64 = 4096;
    let bits = builder.bitcast(start, Type::int(builder.pointer_bytes));
    let place = builder.with_constant(BinaryOp::And, bits, SMALLEST_PAGE - 1);
    builder.compare_with(Predicate::ULe, place, SMALLEST_PAGE - u64::from(bytes))
}

/// A vector that was put together from scalars: each lane's, if it has one, and a constant.
pub type Spread = Vec<(Option<Value>, i64)>;

pub fn spread(function: &Function, vector: Value) -> Option<Spread> {
    let lanes = function.ty(vector).lanes() as usize;
    let scalar = |value: Value| function.as_signed(value).map_or((Some(value), 0), |constant| (None, constant));
    if function.as_const(vector).is_some() || lanes == 1 {
        return Some(vec![scalar(vector); lanes]);
    }
    let Instruction { op, args, .. } = function.producer(vector)?;
    match *op {
        Op::Vector(VectorOp::Splat) if !function.ty(args[0]).is_vector() => Some(vec![scalar(args[0]); lanes]),
        Op::Vector(VectorOp::Concat) if args.len() == lanes => Some(args.iter().map(|&arg| scalar(arg)).collect()),
        Op::Vector(VectorOp::Slice { first, step }) => {
            Some(spread(function, args[0])?.into_iter().skip(first.into()).step_by(step.into()).take(lanes).collect())
        }
        Op::PtrAdd | Op::Binary(BinaryOp::Add, _) => {
            let constants = spread(function, args[1])?;
            constants.iter().all(|(scalar, _)| scalar.is_none()).then_some(())?;
            let sum = |((scalar, a), (_, b)): ((Option<Value>, i64), (_, i64))| (scalar, a.wrapping_add(b));
            Some(spread(function, args[0])?.into_iter().zip(constants).map(sum).collect())
        }
        _ => None,
    }
}

/// One lane of a [`Spread`], as a scalar.
pub fn spread_lane(builder: &mut Builder, element: Type, (scalar, constant): (Option<Value>, i64)) -> Value {
    match scalar {
        None if element == Type::Ptr => {
            let null = builder.constant(Type::Ptr, 0);
            builder.offset(null, constant as u64)
        }
        None => builder.constant(element, constant as u64),
        Some(scalar) if element == Type::Ptr || constant == 0 => builder.offset(scalar, constant as u64),
        Some(scalar) => builder.with_constant(BinaryOp::Add, scalar, constant as u64),
    }
}
