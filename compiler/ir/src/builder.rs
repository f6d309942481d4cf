//! Appends instructions to a function.

use crate::*;
pub use epicl_abi::printf::ItemKind as PrintfArg;

pub struct Builder<'f> {
    pub function: &'f mut Function,
    pub block: Block,
    pub location: Location,
    pub pointer_bytes: u32,
}

impl<'f> Builder<'f> {
    /// The built-in that takes a format, the result of [`Builder::printf_items`] and their count, and gives an `int`.
    pub const PRINTF: &'static str = "__printf(constant char*,private ulong*,uint)";

    pub fn new(function: &'f mut Function, block: Block, pointer_bytes: u32) -> Self {
        Self { function, block, location: Location::default(), pointer_bytes }
    }

    pub fn push(&mut self, op: Op, args: &[Value], results: &[Type]) -> Values {
        let inst = self.function.add_inst(op, args, results, self.location);
        self.function.blocks[self.block].insts.push(inst);
        self.function.insts[inst].results.clone()
    }

    /// An instruction with one result.
    pub fn value(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.push(op, args, &[ty])[0]
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    /// A constant of the size type.
    pub fn size(&mut self, bits: u64) -> Value {
        self.constant(Type::int(self.pointer_bytes), bits)
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.value(Op::Unary(op), &[a], self.function.ty(a))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.value(Op::Binary(op, NoWrap::NONE), &[a, b], self.function.ty(a))
    }

    pub fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        self.value(Op::Compare(predicate), &[a, b], Type::Bool)
    }

    pub fn convert(&mut self, conversion: Conversion, a: Value, to: Type) -> Value {
        self.value(Op::Convert(conversion), &[a], to)
    }

    /// An integer or a `Bool` as an integer of any width.
    pub fn resize(&mut self, a: Value, signed: bool, to: Type) -> Value {
        match self.function.ty(a).bits(self.pointer_bytes).cmp(&to.bits(self.pointer_bytes)) {
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.convert(Conversion::Narrow, a, to),
            std::cmp::Ordering::Less => self.convert(if signed { Conversion::SExt } else { Conversion::ZExt }, a, to),
        }
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.value(Op::Select, &[condition, a, b], self.function.ty(a))
    }

    pub fn ptr_add(&mut self, pointer: Value, bytes: Value) -> Value {
        self.value(Op::PtrAdd, &[pointer, bytes], Type::Ptr)
    }

    pub fn offset(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.size(bytes);
        self.ptr_add(pointer, bytes)
    }

    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.value(Op::Load(access), &[address], ty)
    }

    pub fn store(&mut self, address: Value, value: Value, access: Access) {
        self.push(Op::Store(access), &[address, value], &[]);
    }

    pub fn query(&mut self, query: Query, dimension: u8) -> Value {
        self.value(Op::Query(query, dimension), &[], query.result_type(self.pointer_bytes))
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.function.blocks[self.block];
        block.terminator = terminator;
        block.location = self.location;
    }

    /// Packs `printf`'s arguments into a private array of two `ulong` each: the value's bits, then its kind.
    pub fn printf_items(&mut self, items: &[(PrintfArg, Value)]) -> Value {
        let array = self.function.add_slot(16 * items.len().max(1) as u32, 8);
        for (index, &(kind, value)) in items.iter().enumerate() {
            let bits = match kind {
                PrintfArg::Int => value,
                PrintfArg::Double => self.convert(Conversion::Bitcast, value, Type::I64),
                PrintfArg::String => {
                    let address = self.convert(Conversion::Bitcast, value, Type::int(self.pointer_bytes));
                    self.resize(address, false, Type::I64)
                }
            };
            for (offset, word) in [(0, bits), (8, self.constant(Type::I64, kind as u64))] {
                let address = self.offset(array, 16 * index as u64 + offset);
                self.store(address, word, Access::new(AddressSpace::Private, 8));
            }
        }
        array
    }
}
