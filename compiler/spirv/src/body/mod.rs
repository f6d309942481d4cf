//! The body of one function. Each instruction's result is an [`Operand`]: a type and the IR values that it is split into.

mod arithmetic;
mod atomic;
mod bits;
mod built_in;
mod composite;
mod control;
mod convert;
mod extended;
mod group;
mod image;
mod memory;
mod work_item;

use crate::constants::{Constant, Content, Variable};
use crate::instruction::{Id, Instruction};
use crate::translator::{InstructionSet, Signature, Translator};
use crate::types::{Kind, Scalar, Ty};
use crate::{Fault, Result};
use epicl_ir::{Builder, Conversion, Def, Function, Location, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirv::{BuiltIn, Op};

type Parts = SmallVec<[Value; 4]>;

/// The parts always have the types of [`Ty::parts`].
#[derive(Clone)]
struct Operand {
    ty: Ty,
    parts: Parts,
}

/// An instruction that has a result, with the operands after its type and id.
#[derive(Clone, Copy)]
struct Computation<'b> {
    op: Op,
    ty: Ty,
    id: Id,
    operands: Instruction<'b>,
}

struct Body<'t, 'b> {
    module: &'t mut Translator<'b>,
    /// The IR's entry block is a prologue, which can be added to at any time.
    code: Builder<'t>,
    values: FxHashMap<Id, Operand>,
    built_in_variables: FxHashMap<BuiltIn, Value>,
    flow: control::Flow<'b>,
    result: Ty,
}

pub fn translate(module: &mut Translator, id: Id, signature: &Signature, function: &mut Function) -> Result<()> {
    let code = Builder::new(function, Function::ENTRY, module.module.pointer_bytes);
    let text = &module.binary.functions[&id];
    let mut body = Body {
        module,
        code,
        values: FxHashMap::default(),
        built_in_variables: FxHashMap::default(),
        flow: control::Flow::default(),
        result: signature.result,
    };
    body.take_parameters(signature)?;
    body.translate_blocks(text)
}

impl<'b> Body<'_, 'b> {
    fn instruction(&mut self, instruction: Instruction<'b>) -> Result<()> {
        use Op::*;
        match instruction.op() {
            Line => {
                let [file, line, column] = instruction.first()?;
                let at = |file| Location { file, line, column: column.try_into().unwrap_or(0) };
                self.code.location = self.module.file(file).map(at).unwrap_or_default();
            }
            NoLine => self.code.location = Location::default(),
            Nop if instruction.opcode == 0 => {}
            Nop => bail!("the instruction is not supported"),
            Phi | SelectionMerge | LoopControlINTEL | LifetimeStart | LifetimeStop | AssumeTrueKHR => {}
            ExtInst if self.instruction_set(instruction.first::<3>()?[2])? == InstructionSet::Ignored => {}
            LoopMerge => self.loop_control(instruction)?,
            Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable => self.terminate(instruction)?,
            Store => self.store_instruction(instruction)?,
            CopyMemory | CopyMemorySized => self.copy_memory(instruction)?,
            AtomicStore | AtomicFlagClear => self.atomic_store(instruction)?,
            ControlBarrier | MemoryBarrier => self.barrier(instruction)?,
            GroupWaitEvents => self.wait_events(instruction)?,
            SubgroupBlockWriteINTEL => self.block_write(instruction)?,
            ImageWrite => self.write_image(instruction)?,
            op => {
                let unsupported = || Fault("the instruction is not supported".into());
                let [ty, id] = instruction.first().map_err(|_| unsupported())?;
                let mut computation = Computation { op, ty: self.module.ty(ty)?, id, operands: instruction.skip(2) };
                let parts = self.compute(&mut computation)?.ok_or_else(unsupported)?;
                self.define(id, computation.ty, parts)?;
            }
        }
        Ok(())
    }

    /// Asks each family of instructions in turn. A pointer's type may be corrected to the space that it leads into.
    fn compute(&mut self, computation: &mut Computation<'b>) -> Result<Option<Parts>> {
        if let Some(parts) = self.memory(computation)? {
            return Ok(Some(parts));
        }
        let families = [
            Self::arithmetic,
            Self::bits,
            Self::convert,
            Self::composite,
            Self::call,
            Self::atomic,
            Self::group,
            Self::image,
        ];
        families.into_iter().find_map(|family| family(self, *computation).transpose()).transpose()
    }

    fn instruction_set(&self, id: Id) -> Result<InstructionSet> {
        self.module.instruction_sets.get(&id).copied().ok_or_else(|| Fault(format!("%{id} is no instruction set")))
    }

    fn define(&mut self, id: Id, ty: Ty, parts: Parts) -> Result<()> {
        if !ty.parts().eq(parts.iter().map(|&part| self.code.function.ty(part))) {
            bail!("%{id} does not have the type that its operands give");
        }
        if self.values.insert(id, Operand { ty, parts }).is_some() {
            bail!("%{id} is defined twice");
        }
        Ok(())
    }

    fn operand(&mut self, id: Id) -> Result<Operand> {
        if let Some(operand) = self.values.get(&id) {
            return Ok(operand.clone());
        }
        let Some(constant) = self.module.constants.get(&id).cloned() else {
            bail!("%{id} is used before it is defined")
        };
        let parts = self.in_prologue(|body| body.materialise(id, &constant))?;
        self.define(id, constant.ty, parts.clone())?;
        Ok(Operand { ty: constant.ty, parts })
    }

    fn operands<const N: usize>(&mut self, instruction: Instruction) -> Result<[Operand; N]> {
        let mut operands = std::array::from_fn(|_| Operand { ty: Ty::VOID, parts: Parts::new() });
        for (operand, id) in operands.iter_mut().zip(instruction.first::<N>()?) {
            *operand = self.operand(id)?;
        }
        Ok(operands)
    }

    fn all_operands(&mut self, instruction: Instruction) -> Result<Vec<Operand>> {
        instruction.operands.iter().map(|&id| self.operand(id)).collect()
    }

    fn in_prologue<T>(&mut self, add: impl FnOnce(&mut Self) -> T) -> T {
        let block = std::mem::replace(&mut self.code.block, Function::ENTRY);
        let location = std::mem::take(&mut self.code.location);
        let result = add(self);
        (self.code.block, self.code.location) = (block, location);
        result
    }

    fn materialise(&mut self, id: Id, constant: &Constant) -> Result<Parts> {
        let ty = constant.ty;
        Ok(match &constant.content {
            Content::Bits(_) if ty.is_aggregate() => smallvec![self.zeroed_aggregate(ty)?],
            Content::Members(_) if ty.is_aggregate() => smallvec![self.constant_aggregate(id, ty)?],
            Content::Members(components) => {
                let component = |component| self.materialise(id, component).map(|parts| parts[0]);
                components.iter().map(component).collect::<Result<_>>()?
            }
            &Content::Bits(bits) => ty.parts().map(|part| self.code.constant(part, bits)).collect(),
            &Content::Address(variable, offset) => {
                let start = match variable {
                    Variable::Global(global) => self.code.function.intern(Type::Ptr, Def::Global(global)),
                    Variable::BuiltIn(built_in) => self.built_in_variable(built_in)?,
                };
                let address = self.code.offset(start, offset);
                ty.parts().map(|part| self.bitcast(address, part)).collect()
            }
        })
    }

    fn bitcast(&mut self, value: Value, to: Type) -> Value {
        if self.code.function.ty(value) == to { value } else { self.code.convert(Conversion::Bitcast, value, to) }
    }

    fn size_scalar(&self) -> Scalar {
        Scalar::Int(self.code.pointer_bytes)
    }

    /// An integer operand as a `size_t`.
    fn as_size(&mut self, operand: &Operand, signed: bool) -> Result<Value> {
        Ok(self.code.resize(operand.integer()?, signed, self.size_scalar().ir()))
    }

    /// Applies `f` to each part.
    fn map(&mut self, operand: &Operand, mut f: impl FnMut(&mut Self, Value) -> Value) -> Parts {
        operand.parts.iter().map(|&part| f(self, part)).collect()
    }

    /// Applies `f` to each pair of parts.
    fn zip(&mut self, a: &Operand, b: &Operand, mut f: impl FnMut(&mut Self, Value, Value) -> Value) -> Parts {
        a.parts.iter().zip(&b.parts).map(|(&a, &b)| f(self, a, b)).collect()
    }
}

impl Operand {
    fn integer(&self) -> Result<Value> {
        let Kind::Numbers(Scalar::Int(_), 1) = self.ty.kind else { bail!("an integer is needed") };
        Ok(self.parts[0])
    }

    /// The value of a scalar or a pointer.
    fn single(&self) -> Result<Value> {
        match *self.parts {
            [value] if !self.ty.is_aggregate() => Ok(value),
            _ => bail!("a scalar is needed"),
        }
    }
}
