//! One function's blocks, values, calls and branches.

use crate::Error;
use crate::object::Symbol;
use crate::stubs::Stub;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cranelift_codegen::isa::CallConv;
use epicl_abi::Target;
use epicl_ir::{
    Block, Cfg, Def, Edge, FuncId, Function, Instruction, Module, Op, Slot, Table, Terminator, Type, Value,
};
use rustc_hash::FxHashMap;

/// What the C calling conventions keep the stack aligned to. Cranelift aligns no further.
const STACK_ALIGNMENT: u32 = 16;
/// A switch with more cases than this is halved.
const CHAINED_CASES: usize = 3;

pub(crate) struct Translator<'a> {
    module: &'a Module,
    pub source: &'a Function,
    pub target: Target,
    pub cursor: FuncCursor<'a>,
    blocks: Table<Block, Option<clif::Block>>,
    values: Table<Value, Option<clif::Value>>,
    slots: Table<Slot, Option<clif::StackSlot>>,
    callees: FxHashMap<Symbol, clif::FuncRef>,
}

/// A `Bool` is a byte that holds 0 or 1.
pub(crate) fn clif_type(ty: Type) -> clif::Type {
    let lane = match ty.element() {
        Type::Bool | Type::I8 => types::I8,
        Type::I16 => types::I16,
        Type::I32 => types::I32,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
        _ => types::I64,
    };
    if ty.is_vector() { register_of(lane) } else { lane }
}

/// The vector of 128 bits with lanes of this type.
pub(crate) fn register_of(lane: clif::Type) -> clif::Type {
    lane.lane_type().by(16 / lane.lane_type().bytes()).expect("every lane type has one")
}

fn signature(params: &[Type], returns: &[Type]) -> clif::Signature {
    let list = |types: &[Type]| types.iter().map(|&ty| clif::AbiParam::new(clif_type(ty))).collect();
    clif::Signature { params: list(params), returns: list(returns), call_conv: CallConv::SystemV }
}

pub(crate) fn is_clock(function: &epicl_ir::Function) -> bool {
    function.is_declaration() && function.name == epicl_abi::features::CLOCK_FUNCTION
}

pub(crate) fn translate(module: &Module, id: FuncId, target: Target, into: &mut clif::Function) -> Result<(), Error> {
    let source = &module.functions[id];
    if source.is_declaration() {
        return Err(Error::Unresolved(format!("`{}`", source.name)));
    }
    into.signature = signature(&source.params, &source.returns);
    let mut translator = Translator {
        module,
        source,
        target,
        cursor: FuncCursor::new(into),
        blocks: source.blocks.table(None),
        values: source.values.table(None),
        slots: source.slots.table(None),
        callees: FxHashMap::default(),
    };
    let order = Cfg::of(source).order;
    order.iter().for_each(|&block| translator.declare_block(block));
    for &block in &order {
        translator.enter(translator.block(block), source.blocks[block].is_cold && block != Function::ENTRY);
        source.block_insts(block).try_for_each(|instruction| translator.instruction(instruction))?;
        translator.terminator(&source.blocks[block].terminator);
    }
    Ok(())
}

impl<'a> Translator<'a> {
    pub fn ins(&mut self) -> impl InstBuilder<'_> {
        self.cursor.ins()
    }

    pub fn type_of(&self, value: clif::Value) -> clif::Type {
        self.cursor.func.dfg.value_type(value)
    }

    pub fn new_block(&mut self, params: &[clif::Type]) -> (clif::Block, Vec<clif::Value>) {
        let dfg = &mut self.cursor.func.dfg;
        let block = dfg.make_block();
        (block, params.iter().map(|&ty| dfg.append_block_param(block, ty)).collect())
    }

    /// Goes on in a block that has no instructions yet.
    pub fn enter(&mut self, block: clif::Block, is_cold: bool) {
        self.cursor.func.layout.append_block(block);
        if is_cold {
            self.cursor.func.layout.set_cold(block);
        }
        self.cursor.goto_bottom(block);
    }

    fn declare_block(&mut self, block: Block) {
        let params = &self.source.blocks[block].params;
        let (new, values) =
            self.new_block(&params.iter().map(|&param| clif_type(self.source.ty(param))).collect::<Vec<_>>());
        params.iter().zip(values).for_each(|(&param, value)| self.values[param] = Some(value));
        self.blocks[block] = Some(new);
    }

    fn block(&self, block: Block) -> clif::Block {
        self.blocks[block].expect("the block is reachable")
    }

    /// With these bits in every lane.
    pub fn constant(&mut self, ty: clif::Type, bits: u64) -> clif::Value {
        match ty {
            types::F32 => self.ins().f32const(Ieee32::with_bits(bits as u32)),
            types::F64 => self.ins().f64const(Ieee64::with_bits(bits)),
            _ if ty.is_vector() => {
                let lane = &bits.to_le_bytes()[..ty.lane_type().bytes() as usize];
                self.vector_constant(ty, lane.repeat(ty.lane_count() as usize))
            }
            _ => self.ins().iconst(ty, (bits & u64::MAX >> (64 - ty.bits())) as i64),
        }
    }

    pub fn vector_constant(&mut self, ty: clif::Type, bytes: Vec<u8>) -> clif::Value {
        let handle = self.cursor.func.dfg.constants.insert(bytes.into());
        self.ins().vconst(ty, handle)
    }

    /// Constants and addresses are made again for each use, so that they fold into it and take no register meanwhile.
    pub fn value(&mut self, value: Value) -> clif::Value {
        match self.source.def(value) {
            Def::Const(bits) => self.constant(clif_type(self.source.ty(value)), bits),
            Def::Slot(slot) => self.slot_address(slot),
            Def::Global(id) => {
                let name = self.name(Symbol::Global(id));
                let symbol = clif::GlobalValueData::Symbol { name, offset: 0.into(), colocated: false, tls: false };
                let symbol = self.cursor.func.create_global_value(symbol);
                self.ins().symbol_value(types::I64, symbol)
            }
            Def::Inst(_) | Def::Param(_) => self.values[value].expect("a definition comes before its uses"),
        }
    }

    pub fn values(&mut self, values: &[Value]) -> Vec<clif::Value> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn slot_address(&mut self, slot: Slot) -> clif::Value {
        let data = &self.source.slots[slot];
        let slack = data.align.saturating_sub(STACK_ALIGNMENT);
        let shape = clif::StackSlotData::new(
            clif::StackSlotKind::ExplicitSlot,
            data.size.max(1) + slack,
            STACK_ALIGNMENT.ilog2() as u8,
        );
        let place = *self.slots[slot].get_or_insert_with(|| self.cursor.func.create_sized_stack_slot(shape));
        let address = self.ins().stack_addr(types::I64, place, slack as i32);
        if slack == 0 {
            return address;
        }
        let mask = self.constant(types::I64, u64::from(data.align).wrapping_neg());
        self.ins().band(address, mask)
    }

    fn name(&mut self, symbol: Symbol) -> clif::ExternalName {
        clif::ExternalName::User(self.cursor.func.declare_imported_user_function(symbol.name()))
    }

    fn call(&mut self, symbol: Symbol, params: &[Type], returns: &[Type], args: &[clif::Value]) -> Vec<clif::Value> {
        if !self.callees.contains_key(&symbol) {
            let (name, signature) = (self.name(symbol), self.cursor.func.import_signature(signature(params, returns)));
            let callee = clif::ExtFuncData { name, signature, colocated: true, patchable: false };
            self.callees.insert(symbol, self.cursor.func.import_function(callee));
        }
        let call = self.cursor.ins().call(self.callees[&symbol], args);
        self.cursor.func.dfg.inst_results(call).to_vec()
    }

    /// The operand and the result may be scalars.
    pub fn call_stub(&mut self, stub: Stub, operand: clif::Value, to: clif::Type) -> clif::Value {
        let from = self.type_of(operand);
        let operand = if from.is_vector() { operand } else { self.first_lane(operand) };
        let (floats, operand) = ([Type::F32.with_lanes(4)], self.bitcast(operand, types::F32X4));
        let result = self.call(Symbol::Stub(stub), &floats, &floats, &[operand])[0];
        let result = self.bitcast(result, register_of(to));
        if to.is_vector() { result } else { self.ins().extractlane(result, 0) }
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<(), Error> {
        let Instruction { op, ref args, ref results, .. } = *instruction;
        if let Op::Call(id) = op {
            let (callee, args) = (&self.module.functions[id], self.values(args));
            let symbol = if is_clock(callee) { Symbol::Stub(Stub::Clock) } else { Symbol::Function(id) };
            let values = self.call(symbol, &callee.params, &callee.returns, &args);
            results.iter().zip(values).for_each(|(&result, value)| self.values[result] = Some(value));
            return Ok(());
        }
        let source = self.source;
        let ty = results.first().or(args.last()).map_or(Type::Bool, |&value| source.ty(value));
        let illegal = Error::Illegal { op, ty };
        let Some(&result) = results.first() else { return self.effect(op, args).ok_or(illegal) };
        let to = clif_type(ty);
        let value = match op {
            Op::Load(_) | Op::Atomic(..) => self.read(op, args, to),
            Op::Vector(op) => self.rearrange(op, args, to),
            _ => self.compute(op, args, to),
        };
        self.values[result] = Some(value.ok_or(illegal)?);
        Ok(())
    }

    fn edge(&mut self, edge: &Edge) -> (clif::Block, Vec<clif::BlockArg>) {
        (self.block(edge.target), self.values(&edge.args).into_iter().map(Into::into).collect())
    }

    fn jump(&mut self, edge: &Edge) {
        let (block, args) = self.edge(edge);
        self.ins().jump(block, &args);
    }

    fn terminator(&mut self, terminator: &Terminator) {
        match terminator {
            Terminator::Jump(edge) => self.jump(edge),
            Terminator::Branch(condition, [taken, other]) => {
                let (condition, taken, other) = (self.value(*condition), self.edge(taken), self.edge(other));
                self.ins().brif(condition, taken.0, &taken.1, other.0, &other.1);
            }
            Terminator::Switch { value, cases, edges } => {
                let mut sorted: Vec<_> = cases.iter().copied().zip(edges).collect();
                sorted.sort_unstable_by_key(|&(case, _)| case);
                let value = self.value(*value);
                self.search(value, &sorted, &edges[cases.len()]);
            }
            Terminator::Return(values) => {
                let values = self.values(values);
                self.ins().return_(&values);
            }
            Terminator::Unreachable => {
                let zeros: Vec<_> = self.source.returns.iter().map(|&ty| self.constant(clif_type(ty), 0)).collect();
                self.ins().return_(&zeros);
            }
        }
    }

    fn search(&mut self, value: clif::Value, cases: &[(u64, &Edge)], default: &Edge) {
        if cases.len() > CHAINED_CASES {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let is_lower = self.compare_with(IntCC::UnsignedLessThan, value, upper[0].0);
            let blocks = [(); 2].map(|()| self.new_block(&[]).0);
            self.ins().brif(is_lower, blocks[0], &[], blocks[1], &[]);
            for (block, half) in blocks.into_iter().zip([lower, upper]) {
                self.enter(block, false);
                self.search(value, half, default);
            }
            return;
        }
        for &(case, edge) in cases {
            let (taken, next) = (self.edge(edge), self.new_block(&[]).0);
            let is_equal = self.compare_with(IntCC::Equal, value, case);
            self.ins().brif(is_equal, taken.0, &taken.1, next, &[]);
            self.enter(next, false);
        }
        self.jump(default);
    }
}
