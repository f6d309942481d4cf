//! Where objects are, and reading and writing them.

use super::{Lowering, Values};
use crate::ast::*;
use crate::check::initial_data;
use crate::limits;
use crate::symbol::sym;
use crate::types::{Qualified, Type};
use epicl_abi::AddressSpace;
use epicl_ir::{self as ir, Access, BinaryOp, Def, Linkage, NoWrap, Op, Predicate, Value};

/// An initializer with more values than this is copied from a table, if they are all constant.
const STORED_VALUES: usize = 32;

#[derive(Clone)]
pub enum Place {
    Memory(Memory),
    /// Of something that is never written.
    Values(Values),
    /// Some lanes of a vector in memory.
    Lanes(Memory, Lanes),
    /// One lane, chosen at run time, of a place that holds this vector type.
    Lane(Box<Place>, Type, Value),
}

#[derive(Clone, Copy)]
pub struct Memory {
    pub address: Value,
    pub access: Access,
}

/// What is left of an alignment after adding any multiple of `step`.
fn aligned_after(access: Access, step: u64) -> Access {
    Access { align: access.align.min(1 << step.trailing_zeros().min(31)), ..access }
}

impl Lowering<'_, '_> {
    pub(super) fn slot(&mut self, ty: Type, align: u32) -> Memory {
        let address = self.b.function.add_slot(self.program.types.size(ty) as u32, align);
        Memory { address, access: Access::new(AddressSpace::Private, align) }
    }

    pub(super) fn temporary(&mut self, ty: Type) -> Memory {
        self.slot(ty, self.program.types.align(ty.into()))
    }

    /// Whether the variable keeps the value that it starts with, and needs no memory of its own.
    pub(super) fn is_fixed(&self, id: LocalId) -> bool {
        let local = &self.program.locals[id];
        !(local.is_assigned || local.is_addressed || local.ty.is_volatile || self.session.options.debug)
    }

    pub(super) fn local(&mut self, id: LocalId) -> Place {
        if let Some(place) = self.locals.get(&id) {
            return place.clone();
        }
        let local = &self.program.locals[id];
        let mut memory = self.slot(local.ty.ty, local.align);
        memory.access.volatile = local.ty.is_volatile;
        if let Def::Slot(slot) = self.b.function.def(memory.address)
            && self.session.options.debug
            && local.name != sym::EMPTY
        {
            let variable = ir::Variable { name: self.session.name(local.name), ty: self.source_type(local.ty.ty) };
            self.b.function.slots[slot].variable = Some(Box::new(variable));
        }
        self.locals.insert(id, Place::Memory(memory));
        Place::Memory(memory)
    }

    fn part(&mut self, whole: Memory, offset: u64) -> Memory {
        Memory { address: self.b.offset(whole.address, offset), access: aligned_after(whole.access, offset) }
    }

    /// `pointer + index * scale`.
    pub(super) fn scaled(&mut self, pointer: Value, index: Value, scale: i64) -> Value {
        if let Some(index) = self.b.function.as_signed(index) {
            return self.b.offset(pointer, index.wrapping_mul(scale) as u64);
        }
        let (factor, ty) = (self.b.size(scale as u64), self.b.function.ty(index));
        let bytes = if scale == 1 {
            index
        } else {
            self.b.value(Op::Binary(BinaryOp::Mul, NoWrap::SIGNED), &[index, factor], ty)
        };
        self.b.ptr_add(pointer, bytes)
    }

    /// Of an aggregate, or of an lvalue whose address may be taken.
    pub(super) fn memory(&mut self, id: ExprId) -> Memory {
        match self.place(id) {
            Place::Memory(memory) => memory,
            _ => unreachable!("aggregates and variables whose address is taken are in memory"),
        }
    }

    /// An address may lie past the end of its array, so its own subscript is not annotated.
    pub(super) fn address_of(&mut self, id: ExprId) -> Value {
        match self.program.exprs[id].kind {
            ExprKind::Element(array, index) => self.element(id, array, index).0.address,
            _ => self.memory(id).address,
        }
    }

    /// Also gives the index.
    fn element(&mut self, id: ExprId, array: ExprId, index: ExprId) -> (Memory, Value) {
        let (whole, index, size) = (self.memory(array), self.scalar(index), self.program.types.size(self.ty(id)));
        self.locate(self.program.exprs[id].pos);
        let address = self.scaled(whole.address, index, size as i64);
        (Memory { address, access: aligned_after(whole.access, size) }, index)
    }

    /// The length of an array inside a struct or another array. A struct's last member of one element stands for any
    /// number of them in older C.
    fn inner_length(&self, array: ExprId) -> Option<u64> {
        let (types, Expr { kind, ty, .. }) = (&self.program.types, &self.program.exprs[array]);
        let length = types.array(ty.ty)?.length?;
        match *kind {
            ExprKind::Member(record, offset) => {
                let record = self.program.exprs[record].ty;
                let is_last = types.size(record.ty) - offset - types.size(ty.ty) < types.align(record).into();
                (length > 1 || !is_last).then_some(length)
            }
            ExprKind::Element(..) => Some(length),
            _ => None,
        }
    }

    /// Evaluates any expression, as far as it can without reading the result.
    pub(super) fn place(&mut self, id: ExprId) -> Place {
        let program = self.program;
        let Expr { ref kind, ty, .. } = program.exprs[id];
        let access = |align| Access { space: ty.space(), align, volatile: ty.is_volatile };
        let memory = match *kind {
            ExprKind::Local(local) => return self.local(local),
            ExprKind::Temporary(local, ref values) => {
                self.initialize(local, values);
                return self.local(local);
            }
            ExprKind::Variable(variable) => {
                let global = self.unit.variable(program, variable);
                let address = self.b.function.intern(ir::Type::Ptr, Def::Global(global));
                if self.session.options.debug && ty.space() == AddressSpace::Local {
                    self.refer_to(variable, address);
                }
                Memory { address, access: access(program.variables[variable].align) }
            }
            ExprKind::Deref(pointer) => {
                Memory { address: self.scalar(pointer), access: access(program.types.align(ty)) }
            }
            ExprKind::Member(record, offset) => {
                let mut whole = self.memory(record);
                whole.access.volatile |= ty.is_volatile;
                self.part(whole, offset)
            }
            ExprKind::Element(array, index) => {
                let (element, index) = self.element(id, array, index);
                let may_overrun = |&length: &u64| self.b.function.as_const(index).is_none_or(|index| index >= length);
                if let Some(length) = self.inner_length(array).filter(may_overrun) {
                    let length = self.b.size(length);
                    self.b.push(Op::Annotate(ir::Annotation::Subscript), &[index, length], &[]);
                }
                element
            }
            ExprKind::Swizzle(vector, lanes) => return self.swizzle(vector, lanes),
            ExprKind::Lane(vector, index) => {
                let (whole, index, vector) = (self.place(vector), self.scalar(index), self.ty(vector));
                return Place::Lane(Box::new(whole), vector, index);
            }
            _ if ty.ty.is_aggregate() => self.aggregate(id),
            _ => return Place::Values(self.values(id)),
        };
        Place::Memory(memory)
    }

    /// The fourth lane of a 3-vector reads as anything, and may be written.
    fn swizzle(&mut self, vector: ExprId, lanes: Lanes) -> Place {
        match self.place(vector) {
            Place::Memory(memory) => Place::Lanes(memory, lanes),
            Place::Lanes(memory, outer) => {
                let through = |lane: u8| outer.get().get(usize::from(lane)).copied().unwrap_or(u8::MAX);
                Place::Lanes(memory, Lanes { indices: lanes.indices.map(through), ..lanes })
            }
            whole => {
                let values = self.load(&whole, self.ty(vector));
                Place::Values(lanes.get().iter().map(|&lane| values[usize::from(lane).min(values.len() - 1)]).collect())
            }
        }
    }

    /// The memory of each component. A lane that does not exist has none.
    fn components(&mut self, place: &Place, ty: Type) -> smallvec::SmallVec<[Option<Memory>; 4]> {
        let ty = ty.split();
        let stride = u64::from(self.program.representation(ty).bytes());
        match *place {
            Place::Memory(memory) => {
                (0..ty.lanes().into()).map(|lane: u64| Some(self.part(memory, lane * stride))).collect()
            }
            Place::Lanes(memory, lanes) => lanes
                .get()
                .iter()
                .map(|&lane| (lane != u8::MAX).then(|| self.part(memory, u64::from(lane) * stride)))
                .collect(),
            _ => unreachable!("the callers deal with places outside memory"),
        }
    }

    fn is_lane(&mut self, index: Value, lane: usize) -> Value {
        let lane = self.b.constant(ir::Type::I32, lane as u64);
        self.b.compare(Predicate::Eq, index, lane)
    }

    pub(super) fn load(&mut self, place: &Place, ty: Type) -> Values {
        match *place {
            Place::Values(ref values) => values.clone(),
            Place::Lane(ref whole, vector, index) => {
                let values = self.load(whole, vector);
                let chosen = (1..values.len()).fold(values[0], |others, lane| {
                    let is_lane = self.is_lane(index, lane);
                    self.b.select(is_lane, values[lane], others)
                });
                Values::from_elem(chosen, 1)
            }
            _ => {
                let (parts, ty) = (self.components(place, ty), self.program.types.ir(ty));
                let load = |part: Option<Memory>| match part {
                    Some(part) => self.b.load(ty, part.address, part.access),
                    None => self.b.constant(ty, 0),
                };
                parts.into_iter().map(load).collect()
            }
        }
    }

    pub(super) fn store(&mut self, place: &Place, ty: Type, values: &[Value]) {
        match *place {
            // Other work-items may be writing the other lanes.
            Place::Lane(ref whole, vector, index)
                if let Place::Memory(memory) = **whole
                    && memory.access.space != AddressSpace::Private =>
            {
                let (mask, size) =
                    (self.b.constant(ir::Type::I32, u64::from(vector.stored_lanes() - 1)), self.program.types.size(ty));
                let index = self.b.binary(BinaryOp::And, index, mask);
                let index = self.b.resize(index, false, ir::Type::int(self.b.pointer_bytes));
                let address = self.scaled(memory.address, index, size as i64);
                self.b.store(address, values[0], aligned_after(memory.access, size));
            }
            Place::Lane(ref whole, vector, index) => {
                let mut lanes = self.load(whole, vector);
                for (lane, old) in lanes.iter_mut().enumerate() {
                    let is_lane = self.is_lane(index, lane);
                    *old = self.b.select(is_lane, values[0], *old);
                }
                self.store(whole, vector, &lanes);
            }
            _ => {
                for (part, &value) in self.components(place, ty).into_iter().zip(values) {
                    part.into_iter().for_each(|part| self.b.store(part.address, value, part.access));
                }
            }
        }
    }

    pub(super) fn copy(&mut self, to: Memory, from: Memory, ty: Type) {
        let bytes = self.b.size(self.program.types.size(ty));
        self.b.push(Op::Copy { to: to.access, from: from.access }, &[to.address, from.address, bytes], &[]);
    }

    /// Evaluates an rvalue of any type into memory.
    pub(super) fn evaluate_into(&mut self, to: Memory, id: ExprId) {
        let ty = self.ty(id);
        if ty.is_aggregate() {
            let from = self.memory(id);
            self.copy(to, from, ty);
        } else {
            let values = self.values(id);
            self.store(&Place::Memory(to), ty, &values);
        }
    }

    pub(super) fn initialize(&mut self, id: LocalId, values: &Initializer) {
        let (local, types) = (&self.program.locals[id], &self.program.types);
        let ty = local.ty.ty;
        let is_fixed = self.is_fixed(id) && !self.locals.contains_key(&id);
        if !ty.is_aggregate() {
            let values = if let Some(&(_, value)) = values.last() { self.values(value) } else { self.zeros(ty) };
            self.locate(local.pos);
            if is_fixed && !local.may_be_skipped {
                self.locals.insert(id, Place::Values(values));
            } else {
                let place = self.local(id);
                self.store(&place, ty, &values);
            }
            return;
        }
        let is_table = is_fixed && matches!(ty, Type::Array(_));
        let table = if is_table || values.len() > STORED_VALUES { self.table(local, values) } else { None };
        if let Some(table) = table.filter(|_| is_table) {
            self.locals.insert(id, Place::Memory(table));
            return;
        }
        let Place::Memory(memory) = self.local(id) else { unreachable!("aggregates are in memory") };
        self.locate(local.pos);
        if let Some(table) = table {
            return self.copy(memory, table, ty);
        }
        let covered = values
            .iter()
            .fold(0, |end, &(offset, value)| if offset == end { end + types.size(self.ty(value)) } else { end });
        if covered < types.size(ty) {
            let (zero, bytes) = (self.b.constant(ir::Type::I8, 0), self.b.size(types.size(ty)));
            self.b.push(Op::Fill(memory.access), &[memory.address, zero, bytes], &[]);
        }
        for &(offset, value) in values {
            let part = self.part(memory, offset);
            self.evaluate_into(part, value);
        }
    }

    /// A constant global with these values, if they are constants.
    fn table(&mut self, local: &Local, values: &Initializer) -> Option<Memory> {
        self.unit.table_bytes += self.program.types.size(local.ty.ty);
        if self.unit.table_bytes > limits::OBJECT_BYTES {
            return None;
        }
        let data = initial_data(self.program, values).ok().filter(|data| data.pointers.is_empty())?;
        Some(self.constant_table(self.session.name(local.name), local.ty.ty, local.align, data))
    }

    pub(super) fn constant_table(&mut self, name: String, ty: Type, align: u32, data: Data) -> Memory {
        let ty = Qualified::new(ty, AddressSpace::Constant);
        let global = self.unit.global(self.program, name, Linkage::Internal, ty, align, data);
        let address = self.b.function.intern(ir::Type::Ptr, Def::Global(global));
        Memory { address, access: Access::new(AddressSpace::Constant, align) }
    }
}
