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
        self.value(Op::Compare(predicate), &[a, b], self.function.ty(a).with_element(Type::Bool))
    }

    pub fn convert(&mut self, conversion: Conversion, a: Value, to: Type) -> Value {
        self.value(Op::Convert(conversion), &[a], to)
    }

    /// An integer or a `Bool` as an integer of any width, with as many lanes as before.
    pub fn resize(&mut self, a: Value, signed: bool, to: Type) -> Value {
        let to = self.function.ty(a).with_element(to);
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
        self.value(Op::PtrAdd, &[pointer, bytes], self.function.ty(pointer))
    }

    pub fn offset(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.constant(self.function.ty(pointer).with_element(Type::int(self.pointer_bytes)), bytes);
        self.ptr_add(pointer, bytes)
    }

    pub fn scaled(&mut self, value: Value, factor: i64) -> Value {
        match factor {
            1 => value,
            2.. if factor.count_ones() == 1 => self.with_constant(BinaryOp::Shl, value, factor.ilog2().into()),
            _ => self.with_constant(BinaryOp::Mul, value, factor as u64),
        }
    }

    /// The sum of scalar terms and a constant.
    pub fn address(&mut self, terms: &[Term], offset: i64) -> Value {
        let size = Type::int(self.pointer_bytes);
        let base = terms.iter().position(|term| term.factor == 1 && self.function.ty(term.value) == Type::Ptr);
        let mut address = base.map_or_else(|| self.constant(Type::Ptr, 0), |index| terms[index].value);
        for (_, term) in terms.iter().enumerate().filter(|&(index, _)| Some(index) != base) {
            let wide = match term.extension {
                Some(extension) => self.convert(extension, term.value, size),
                None => self.bitcast(term.value, size),
            };
            let bytes = self.scaled(wide, term.factor);
            address = self.ptr_add(address, bytes);
        }
        self.offset(address, offset as u64)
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

/// Vectors. Each gives its operand back where that is the answer already.
impl Builder<'_> {
    pub fn with_constant(&mut self, op: BinaryOp, a: Value, bits: u64) -> Value {
        let b = self.constant(self.function.ty(a), bits);
        self.binary(op, a, b)
    }

    pub fn compare_with(&mut self, predicate: Predicate, a: Value, bits: u64) -> Value {
        let b = self.constant(self.function.ty(a), bits);
        self.compare(predicate, a, b)
    }

    /// The same bits as another type of the same size.
    pub fn bitcast(&mut self, a: Value, to: Type) -> Value {
        if self.function.ty(a) == to { a } else { self.convert(Conversion::Bitcast, a, to) }
    }

    pub fn splat(&mut self, a: Value, lanes: u32) -> Value {
        self.rearrange(VectorOp::Splat, &[a], lanes)
    }

    pub fn concat(&mut self, parts: &[Value]) -> Value {
        self.rearrange(VectorOp::Concat, parts, parts.len() as u32 * self.function.ty(parts[0]).lanes())
    }

    pub fn interleave(&mut self, parts: &[Value]) -> Value {
        self.rearrange(VectorOp::Interleave, parts, parts.len() as u32 * self.function.ty(parts[0]).lanes())
    }

    /// So many lanes from `first` on.
    pub fn slice(&mut self, a: Value, first: u32, lanes: u32) -> Value {
        self.rearrange(VectorOp::Slice { first: first as u16, step: 1 }, &[a], lanes)
    }

    /// Every `count`th lane from `first` on.
    pub fn deinterleave(&mut self, a: Value, first: u32, count: u32) -> Value {
        let lanes = self.function.ty(a).lanes() / count;
        self.rearrange(
            VectorOp::Slice { first: first as u16, step: if lanes == 1 { 1 } else { count as u16 } },
            &[a],
            lanes,
        )
    }

    pub fn shuffle(&mut self, a: Value, b: Value, places: impl IntoIterator<Item = u32>) -> Value {
        let places = places.into_iter().map(|place| self.function.constant(Type::I32, place.into()));
        let args: Vec<Value> = [a, b].into_iter().chain(places).collect();
        self.value(Op::Vector(VectorOp::Shuffle), &args, self.function.ty(a).with_lanes(args.len() as u32 - 2))
    }

    /// A vector of these numbers.
    pub fn constants(&mut self, element: Type, numbers: impl IntoIterator<Item = i64>) -> Value {
        let lanes: Vec<Value> = numbers.into_iter().map(|number| self.constant(element, number as u64)).collect();
        self.concat(&lanes)
    }

    fn rearrange(&mut self, op: VectorOp, args: &[Value], lanes: u32) -> Value {
        let (first, ty) = (args[0], self.function.ty(args[0]).with_lanes(lanes));
        match self.function.as_const(first) {
            _ if self.function.ty(first) == ty => first,
            Some(bits) if args.iter().all(|&arg| arg == first) => self.constant(ty, bits),
            _ => self.value(Op::Vector(op), args, ty),
        }
    }

    /// Whether any lane of a mask is on.
    pub fn any(&mut self, mask: Value) -> Value {
        self.reduce_mask(VectorOp::Any, mask)
    }

    pub fn all(&mut self, mask: Value) -> Value {
        self.reduce_mask(VectorOp::All, mask)
    }

    fn reduce_mask(&mut self, op: VectorOp, mask: Value) -> Value {
        match self.function.as_const(mask) {
            _ if !self.function.ty(mask).is_vector() => mask,
            Some(bits) => self.constant(Type::Bool, bits),
            None => self.value(Op::Vector(op), &[mask], Type::Bool),
        }
    }
}

/// Control flow. New blocks get their share of the current one's frequency.
impl Builder<'_> {
    /// A block that runs `share` times for each run of the current one.
    pub fn new_block(&mut self, share: f32) -> Block {
        /// gcc moves a cold block out of line and optimises it for size.
        const COLD: f32 = 0.05;
        let frequency = self.function.blocks[self.block].frequency * share;
        self.function.blocks.push(BlockData { frequency, is_cold: share < COLD, ..BlockData::default() })
    }

    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge { target, args: args.to_vec() }));
    }

    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        self.terminate(Terminator::Branch(condition, [yes.into(), no.into()]));
    }

    /// Gives what the arm that runs gives. `chance` is how often the condition holds, and `arm` is told which it is.
    pub fn if_else(
        &mut self,
        condition: Value,
        chance: f32,
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Value>,
    ) -> Vec<Value> {
        if let Some(truth) = self.function.as_const(condition) {
            return arm(self, truth != 0);
        }
        let [yes, no, after] = [chance, 1.0 - chance, 1.0].map(|share| self.new_block(share));
        self.branch(condition, yes, no);
        for (block, truth) in [(yes, true), (no, false)] {
            self.block = block;
            let given = arm(self, truth);
            for &value in given.iter().filter(|_| truth) {
                self.function.add_param(after, self.function.ty(value));
            }
            self.jump(after, &given);
        }
        self.block = after;
        self.function.blocks[after].params.clone()
    }

    /// Runs `body` at least once, and about `trips` times. It takes the carried values, and gives whether to go on
    /// and their successors. Gives the last of those.
    pub fn do_while(
        &mut self,
        initial: &[Value],
        trips: f32,
        body: impl FnOnce(&mut Self, &[Value]) -> (Value, Vec<Value>),
    ) -> Vec<Value> {
        let (header, after) = (self.new_block(trips), self.new_block(1.0));
        let carried: Vec<Value> =
            initial.iter().map(|&v| self.function.add_param(header, self.function.ty(v))).collect();
        self.jump(header, initial);
        self.block = header;
        let (goes_on, next) = body(self, &carried);
        self.terminate(Terminator::Branch(goes_on, [Edge { target: header, args: next.clone() }, after.into()]));
        self.block = after;
        next
    }
}
