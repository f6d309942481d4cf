//! Loops over the lanes of a vector, for what has to happen one lane at a time.

use epicl_ir::*;

/// The lanes that a word of mask bits holds.
const WORD: u32 = 32;
/// The share of a mask's lanes that are taken to be on.
const ACTIVE: f32 = 0.5;

/// A vector in memory, where a loop can index it. A `Bool` takes a word there.
#[derive(Clone, Copy)]
pub struct Array {
    pub address: Value,
    ty: Type,
    /// The elements that belong to one lane.
    record: u32,
}

fn stored(ty: Type) -> Type {
    if ty.is_bool() { ty.with_element(Type::I32) } else { ty }
}

impl Array {
    /// For `ty`, which has a record of `record` elements for each lane.
    pub fn new(builder: &mut Builder, ty: Type, record: u32) -> Self {
        let bytes = stored(ty).bytes(builder.pointer_bytes);
        Self { address: builder.function.add_slot(bytes, bytes.next_power_of_two().min(64)), ty, record }
    }

    pub fn of(builder: &mut Builder, vector: Value, record: u32) -> Self {
        let array = Self::new(builder, builder.function.ty(vector), record);
        array.fill(builder, vector);
        array.opaque(builder)
    }

    pub fn fill(self, builder: &mut Builder, vector: Value) {
        self.store(builder, self.address, vector);
    }

    /// A back end that saw what it holds would take each lane from the register, with two or three shuffles.
    pub fn opaque(self, builder: &mut Builder) -> Self {
        Self { address: builder.value(Op::Opaque, &[self.address], Type::Ptr), ..self }
    }

    pub fn whole(self, builder: &mut Builder) -> Value {
        self.load(builder, self.address, self.ty)
    }

    pub fn get(self, builder: &mut Builder, lane: Value) -> Value {
        let place = self.place(builder, lane);
        self.load(builder, place, self.ty.with_lanes(self.record))
    }

    pub fn set(self, builder: &mut Builder, lane: Value, value: Value) {
        let place = self.place(builder, lane);
        self.store(builder, place, value);
    }

    fn access(self, builder: &Builder) -> Access {
        Access::new(AddressSpace::Private, stored(self.ty).element().bytes(builder.pointer_bytes))
    }

    fn place(self, builder: &mut Builder, lane: Value) -> Value {
        let bytes = u64::from(self.access(builder).align * self.record);
        let offset = match builder.function.as_const(lane) {
            Some(lane) => builder.size(lane * bytes),
            None => builder.with_constant(BinaryOp::Mul, lane, bytes),
        };
        builder.ptr_add(self.address, offset)
    }

    fn load(self, builder: &mut Builder, place: Value, ty: Type) -> Value {
        let word = builder.load(stored(ty), place, self.access(builder));
        if ty.is_bool() { builder.compare_with(Predicate::Ne, word, 0) } else { word }
    }

    fn store(self, builder: &mut Builder, place: Value, value: Value) {
        let word = if self.ty.is_bool() { builder.resize(value, true, Type::I32) } else { value };
        builder.store(place, word, self.access(builder));
    }
}

/// Takes a lane's number, of the size type, and the carried values. Gives their successors.
pub type Body<'a> = &'a mut dyn FnMut(&mut Builder, Value, &[Value]) -> Vec<Value>;

/// Runs `body` for each lane that is on, in order. Without a mask, each turn of the loop does `unrolled` lanes.
pub fn for_each_lane(builder: &mut Builder, mask: Value, unrolled: u32, carried: &[Value], body: Body) -> Vec<Value> {
    let (lanes, size) = (builder.function.ty(mask).lanes(), Type::int(builder.pointer_bytes));
    let mut carried = carried.to_vec();
    if builder.function.as_const(mask) == Some(1) {
        let unrolled = unrolled.min(lanes);
        carried.push(builder.size(0));
        carried = builder.do_while(&carried, (lanes / unrolled) as f32, |builder, params| {
            let (mut values, mut lane) = (params[..params.len() - 1].to_vec(), params[params.len() - 1]);
            for _ in 0..unrolled {
                values = body(builder, lane, &values);
                lane = builder.with_constant(BinaryOp::Add, lane, 1);
            }
            values.push(lane);
            (builder.compare_with(Predicate::ULt, lane, lanes.into()), values)
        });
        carried.pop();
        return carried;
    }
    let count = lanes.min(WORD * builder.pointer_bytes / 4);
    for first in (0..lanes).step_by(count as usize) {
        let part = builder.slice(mask, first, count);
        let bits = if count == 1 {
            builder.resize(part, false, size)
        } else {
            builder.value(Op::Vector(VectorOp::MaskBits), &[part], size)
        };
        let has_any = builder.compare_with(Predicate::Ne, bits, 0);
        carried = builder.if_else(has_any, 0.9, |builder, has_any| {
            if !has_any {
                return carried.clone();
            }
            let mut last =
                builder.do_while(&[&carried[..], &[bits]].concat(), ACTIVE * count as f32, |builder, params| {
                    let (values, left) = (&params[..params.len() - 1], params[params.len() - 1]);
                    let lowest = builder.unary(UnaryOp::Ctz, left);
                    let lane = builder.with_constant(BinaryOp::Add, lowest, first.into());
                    let mut values = body(builder, lane, values);
                    let below = builder.with_constant(BinaryOp::Sub, left, 1);
                    let left = builder.binary(BinaryOp::And, left, below);
                    values.push(left);
                    (builder.compare_with(Predicate::Ne, left, 0), values)
                });
            last.pop();
            last
        });
    }
    carried
}
