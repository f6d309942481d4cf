//! Atomic additions that nothing in the launch reads. A thread adds them up by address, and makes one atomic of each
//! sum when its work-groups are done, or when another address needs its entry.

use epicl_ir::*;

const ENTRIES: u64 = 4096;
/// An address, then its sum.
const ENTRY_BYTES: u64 = 16;
/// The number of entries in use, the entries, and for each hash of an address the `u16` number of its entry. Those
/// numbers need no clearing, since what they say is checked.
pub const BYTES: u64 = 8 + (ENTRY_BYTES + 2) * ENTRIES;

fn own(align: u32) -> Access {
    Access::new(AddressSpace::Private, align)
}

/// Replaces the function's atomic additions. The optimiser has made sure that their results are not used.
pub fn defer(function: &mut Function, area: Value, offset: u64, pointer_bytes: u32) {
    edit::expand(function, pointer_bytes, |builder, instruction| {
        let Op::Atomic(op @ (AtomicOp::Add | AtomicOp::Sub), AddressSpace::Global) = instruction.op else {
            return None;
        };
        let sum = Table::new(builder, area, offset).sum_of(builder, instruction.args[0]);
        let old = builder.load(Type::I32, sum, own(4));
        let op = if op == AtomicOp::Add { BinaryOp::Add } else { BinaryOp::Sub };
        let new = builder.binary(op, old, instruction.args[1]);
        builder.store(sum, new, own(4));
        Some([old][..].into())
    });
}

pub struct Table(Value);

impl Table {
    pub fn new(builder: &mut Builder, area: Value, offset: u64) -> Self {
        Self(builder.offset(area, offset))
    }

    pub fn clear(&self, builder: &mut Builder) {
        let none = builder.size(0);
        builder.store(self.0, none, own(8));
    }

    pub fn publish(&self, builder: &mut Builder) {
        let count = self.count(builder);
        let has_any = builder.compare_with(Predicate::Ne, count, 0);
        builder.if_else(has_any, 0.5, |builder, has_any| {
            if has_any {
                builder.do_while(&[count], 1.0, |builder, left| {
                    let number = builder.with_constant(BinaryOp::Sub, left[0], 1);
                    let entry = self.entry(builder, number);
                    publish_entry(builder, entry);
                    (builder.compare_with(Predicate::Ne, number, 0), vec![number])
                });
            }
            Vec::new()
        });
    }

    fn count(&self, builder: &mut Builder) -> Value {
        builder.load(Type::int(builder.pointer_bytes), self.0, own(8))
    }

    fn entry(&self, builder: &mut Builder, number: Value) -> Value {
        let (entries, offset) = (builder.offset(self.0, 8), builder.with_constant(BinaryOp::Mul, number, ENTRY_BYTES));
        builder.ptr_add(entries, offset)
    }

    /// The place of an address's sum, which begins at 0.
    fn sum_of(&self, builder: &mut Builder, address: Value) -> Value {
        let size = Type::int(builder.pointer_bytes);
        let bits = builder.bitcast(address, size);
        let half = builder.with_constant(BinaryOp::LShr, bits, 1);
        let hash = builder.with_constant(BinaryOp::And, half, 2 * (ENTRIES - 1));
        let numbers = builder.offset(self.0, 8 + ENTRY_BYTES * ENTRIES);
        let place = builder.ptr_add(numbers, hash);
        let number = builder.load(Type::I16, place, own(2));
        let number = builder.resize(number, false, size);
        let number = builder.with_constant(BinaryOp::And, number, ENTRIES - 1);
        let (count, entry) = (self.count(builder), self.entry(builder, number));
        let (is_used, owner) = (builder.compare(Predicate::ULt, number, count), builder.load(Type::Ptr, entry, own(8)));
        let is_owner = builder.compare(Predicate::Eq, owner, address);
        let is_found = builder.binary(BinaryOp::And, is_used, is_owner);
        let entry = builder.if_else(is_found, 0.99, |builder, is_found| {
            vec![if is_found { entry } else { self.claim(builder, address, (place, entry), count) }]
        });
        builder.offset(entry[0], 8)
    }

    /// Takes a new entry or, in a full table, the one that `place` names.
    fn claim(&self, builder: &mut Builder, address: Value, (place, named): (Value, Value), count: Value) -> Value {
        let is_full = builder.compare_with(Predicate::Eq, count, ENTRIES);
        let entry = builder.if_else(is_full, 0.5, |builder, is_full| {
            if is_full {
                publish_entry(builder, named);
                return vec![named];
            }
            let (number, more) =
                (builder.resize(count, false, Type::I16), builder.with_constant(BinaryOp::Add, count, 1));
            builder.store(place, number, own(2));
            builder.store(self.0, more, own(8));
            vec![self.entry(builder, count)]
        })[0];
        let (sum, zero) = (builder.offset(entry, 8), builder.constant(Type::I32, 0));
        builder.store(entry, address, own(8));
        builder.store(sum, zero, own(4));
        entry
    }
}

fn publish_entry(builder: &mut Builder, entry: Value) {
    let (address, sum) = (builder.load(Type::Ptr, entry, own(8)), builder.offset(entry, 8));
    let sum = builder.load(Type::I32, sum, own(4));
    builder.value(Op::Atomic(AtomicOp::Add, AddressSpace::Global), &[address, sum], Type::I32);
}
