//! Functions: blocks, values and private variables.

use crate::{Arena, Block, FuncId, GlobalId, Inst, Instruction, Location, Op, Slot, Terminator, Type, Value, Values};
use rustc_hash::FxHashMap;

/// Where a value comes from. The first three need no instruction and may be used anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Def {
    /// The bits, zero-extended, of each lane. The null pointer is 0.
    Const(u64),
    Slot(Slot),
    Global(GlobalId),
    /// One of the instruction's results.
    Inst(Inst),
    /// One of the block's parameters.
    Param(Block),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueData {
    pub ty: Type,
    pub def: Def,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub terminator: Terminator,
    /// The terminator's.
    pub location: Location,
    /// On a loop's header: the count of `#pragma unroll`, where 1 forbids and `u32::MAX` asks for all.
    pub unroll: Option<u32>,
    /// It hardly ever runs, so a back end may move it out of line.
    pub is_cold: bool,
    /// How often it runs in a call, where the vectoriser has estimated that. The text form leaves it out.
    pub frequency: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SlotData {
    pub size: u32,
    pub align: u32,
    /// Present with `-g`.
    pub variable: Option<Box<Variable>>,
}

/// A variable of the source, for the debugger.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Variable {
    pub name: String,
    pub ty: SourceType,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum SourceType {
    Int {
        bytes: u32,
        signed: bool,
    },
    Float {
        bytes: u32,
    },
    /// `None` for `void`, and where a type would contain itself.
    Pointer(Option<Box<SourceType>>),
    /// The address of a `local` variable, with that variable's type and size.
    Reference(Box<SourceType>, u32),
    Array(Box<SourceType>, u32),
    /// A struct, a union or a vector: its size, and each member with its offset. A member may have no name.
    Record(u32, Vec<(u32, Variable)>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    /// Defined here and visible to other modules.
    #[default]
    Export,
    /// `static`.
    Internal,
    /// `inline` or link-once: any one definition serves.
    Weak,
    /// Defined by another module of the user's.
    Import,
    /// Defined by the built-in library. The name is a signature, such as `clamp(float4,float,float)`.
    Builtin,
    /// A C function of the device's support code, called by this name.
    Native,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    Auto,
    Always,
    Never,
}

/// A vector parameter or result is its components, three for a 3-vector. A struct is passed as a pointer to bytes
/// that the callee does not change, and returned through a pointer that comes first. An image is a pointer to its
/// descriptor, a sampler is `I32`, an event is `Ptr`, and `half` is `I16`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub name: String,
    pub linkage: Linkage,
    pub inlining: Inlining,
    pub params: Vec<Type>,
    pub returns: Vec<Type>,
    /// Of the definition, or of the first call of a function that has none.
    pub location: Location,
    /// Empty in a declaration. Nothing jumps to [`Function::ENTRY`], whose parameters are the function's. Blocks that
    /// cannot be reached, and instructions in no block, mean nothing.
    pub blocks: Arena<Block, BlockData>,
    pub insts: Arena<Inst, Instruction>,
    pub values: Arena<Value, ValueData>,
    pub slots: Arena<Slot, SlotData>,
    interned: FxHashMap<ValueData, Value>,
}

impl Function {
    pub const ENTRY: Block = Block(0);

    pub fn declare(name: impl Into<String>, linkage: Linkage, params: Vec<Type>, returns: Vec<Type>) -> Self {
        Self { name: name.into(), linkage, params, returns, ..Self::default() }
    }

    /// A function with an empty entry block.
    pub fn define(name: impl Into<String>, linkage: Linkage, params: Vec<Type>, returns: Vec<Type>) -> Self {
        let mut function = Self::declare(name, linkage, params.clone(), returns);
        let entry = function.add_block();
        for ty in params {
            function.add_param(entry, ty);
        }
        function
    }

    pub fn is_declaration(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let value = self.values.push(ValueData { ty, def: Def::Param(block) });
        self.blocks[block].params.push(value);
        value
    }

    /// Makes an instruction and its results. The caller puts it in a block.
    pub fn add_inst(&mut self, op: Op, args: &[Value], results: &[Type], location: Location) -> Inst {
        let inst = self.insts.push(Instruction { op, args: args.into(), results: Values::new(), location });
        self.insts[inst].results =
            results.iter().map(|&ty| self.values.push(ValueData { ty, def: Def::Inst(inst) })).collect();
        inst
    }

    /// A new private variable, as its address.
    pub fn add_slot(&mut self, size: u32, align: u32) -> Value {
        let slot = self.slots.push(SlotData { size, align, variable: None });
        self.intern(Type::Ptr, Def::Slot(slot))
    }

    /// The one value for a constant, a slot or a global.
    pub fn intern(&mut self, ty: Type, def: Def) -> Value {
        let data = ValueData { ty, def };
        *self.interned.entry(data).or_insert_with(|| self.values.push(data))
    }

    /// `bits` is cut to the type's width; a pointer's must fit already.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(ty, Def::Const(bits & (u64::MAX >> (64 - ty.bits(8)))))
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    #[inline]
    pub fn def(&self, value: Value) -> Def {
        self.values[value].def
    }

    #[inline]
    pub fn as_const(&self, value: Value) -> Option<u64> {
        if let Def::Const(bits) = self.def(value) { Some(bits) } else { None }
    }

    /// A constant, sign-extended.
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        let spare = 64 - self.ty(value).bits(8);
        self.as_const(value).map(|bits| (bits << spare) as i64 >> spare)
    }

    /// The instruction that computes `value`.
    #[inline]
    pub fn producer(&self, value: Value) -> Option<&Instruction> {
        if let Def::Inst(inst) = self.def(value) { Some(&self.insts[inst]) } else { None }
    }

    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        self.blocks[block].terminator.edges().iter().map(|edge| edge.target)
    }

    pub fn block_insts(&self, block: Block) -> impl DoubleEndedIterator<Item = &Instruction> {
        self.blocks[block].insts.iter().map(|&inst| &self.insts[inst])
    }

    /// Renumbers the functions and variables that this one names.
    pub fn map_symbols(&mut self, function: impl Fn(FuncId) -> FuncId, global: impl Fn(GlobalId) -> GlobalId) {
        for inst in self.insts.values_mut() {
            if let Op::Call(callee) = &mut inst.op {
                *callee = function(*callee);
            }
        }
        self.interned.retain(|data, _| !matches!(data.def, Def::Global(_)));
        for value in self.values.ids() {
            if let Def::Global(id) = &mut self.values[value].def {
                *id = global(*id);
                self.interned.entry(self.values[value]).or_insert(value);
            }
        }
    }

    pub fn map_locations(&mut self, map: impl Fn(Location) -> Location) {
        let insts = self.insts.values_mut().map(|inst| &mut inst.location);
        let blocks = self.blocks.values_mut().map(|block| &mut block.location);
        insts.chain(blocks).chain([&mut self.location]).for_each(|location| *location = map(*location));
    }

    /// Rewrites every use of a value in `block`.
    pub fn map_uses(&mut self, block: Block, mut map: impl FnMut(Value) -> Value) {
        let block = &mut self.blocks[block];
        for &inst in &block.insts {
            self.insts[inst].args.iter_mut().for_each(|arg| *arg = map(*arg));
        }
        block.terminator.map_uses(map);
    }
}
