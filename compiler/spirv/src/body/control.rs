//! Blocks, branches, phis, parameters and calls.

use super::memory::Place;
use super::{Body, Computation, Operand, Parts};
use crate::binary::FunctionText;
use crate::instruction::{Id, Instruction, literal};
use crate::translator::Signature;
use crate::types::Ty;
use crate::{Fault, Result};
use epicl_ir::{AddressSpace, Block, Edge, Function, Linkage, Op as IrOp, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LoopControl, Op};

/// A block is translated once a branch has led to it, which puts its dominators first and leaves out dead code.
#[derive(Default)]
pub struct Flow<'b> {
    unreached: FxHashMap<Id, Vec<Instruction<'b>>>,
    reached: FxHashMap<Id, Target>,
    waiting: Vec<(Id, Vec<Instruction<'b>>)>,
    /// For a phi and a predecessor's label: the value.
    incoming: FxHashMap<(Id, Id), Id>,
    current_label: Id,
}

#[derive(Clone)]
struct Target {
    block: Block,
    phis: Vec<Phi>,
}

#[derive(Clone, Copy)]
struct Phi {
    id: Id,
    ty: Ty,
    /// Where a predecessor leaves an aggregate. The block copies it, since the old value may still be needed.
    mailbox: Option<Value>,
}

impl<'b> Body<'_, 'b> {
    pub(super) fn take_parameters(&mut self, signature: &Signature) -> Result<()> {
        let params = self.code.function.blocks[Function::ENTRY].params.clone();
        let mut params = params.into_iter().skip(signature.result.is_aggregate().into());
        for &(id, ty) in &signature.params {
            let mut parts: Parts = params.by_ref().take(ty.parts().count()).collect();
            // A kernel's struct lies in the argument block, and the function may change its own.
            if self.module.binary.annotations.of(id).by_value {
                let pointee = self.module.pointee(ty)?;
                let own = self.slot(pointee, self.module.alignment(id, pointee)?)?;
                self.copy(own, Place::new(parts[0], AddressSpace::Generic, pointee.align), pointee.size);
                parts[0] = own.address;
            } else if ty.is_aggregate() {
                parts = self.load(ty, Place::new(parts[0], AddressSpace::Generic, ty.align))?;
            }
            self.define(id, ty, parts)?;
        }
        Ok(())
    }

    pub(super) fn translate_blocks(&mut self, text: &FunctionText) -> Result<()> {
        let binary = self.module.binary;
        let blocks = text.blocks.iter().map(|(label, range)| (*label, binary.instructions(range.clone()).collect()));
        self.flow.unreached = blocks.collect();
        let first = self.edge(text.blocks[0].0)?;
        self.code.terminate(Terminator::Jump(first));
        while let Some((label, instructions)) = self.flow.waiting.pop() {
            self.enter(label)?;
            for instruction in instructions {
                self.instruction(instruction).map_err(|why| Fault(format!("{}: {why}", instruction.name())))?;
            }
        }
        Ok(())
    }

    fn enter(&mut self, label: Id) -> Result<()> {
        let Target { block, phis } = self.flow.reached[&label].clone();
        self.flow.current_label = label;
        self.code.block = block;
        self.code.location = Default::default();
        for Phi { id, ty, mailbox } in phis {
            let parts = match mailbox {
                Some(mailbox) => self.load(ty, Place::private(mailbox, ty))?,
                None => ty.parts().map(|part| self.code.function.add_param(block, part)).collect(),
            };
            self.define(id, ty, parts)?;
        }
        Ok(())
    }

    fn reach(&mut self, label: Id) -> Result<Target> {
        if let Some(instructions) = self.flow.unreached.remove(&label) {
            let mut phis = Vec::new();
            for instruction in instructions.iter().filter(|instruction| instruction.op() == Op::Phi) {
                let [ty, id] = instruction.first()?;
                let ty = self.module.ty(ty)?;
                let mailbox = if ty.is_aggregate() { Some(self.slot(ty, ty.align)?.address) } else { None };
                phis.push(Phi { id, ty, mailbox });
                let pairs = instruction.skip(2).operands.as_chunks().0;
                self.flow.incoming.extend(pairs.iter().map(|&[value, predecessor]| ((id, predecessor), value)));
            }
            self.flow.reached.insert(label, Target { block: self.code.function.add_block(), phis });
            self.flow.waiting.push((label, instructions));
        }
        self.flow.reached.get(&label).cloned().ok_or_else(|| Fault(format!("%{label} is no label of this function")))
    }

    fn edge(&mut self, label: Id) -> Result<Edge> {
        let Target { block, phis } = self.reach(label)?;
        let mut edge = Edge::from(block);
        for Phi { id, ty, mailbox } in phis {
            let from = self.flow.current_label;
            let Some(&value) = self.flow.incoming.get(&(id, from)) else { bail!("%{id} has no value from %{from}") };
            let value = self.operand_of_type(value, ty)?;
            match mailbox {
                Some(mailbox) => self.store(Place::private(mailbox, ty), &value),
                None => edge.args.extend(value.parts),
            }
        }
        Ok(edge)
    }

    pub(super) fn operand_of_type(&mut self, id: Id, ty: Ty) -> Result<Operand> {
        let operand = self.operand(id)?;
        if !operand.ty.is_like(ty) {
            bail!("%{id} has the wrong type");
        }
        Ok(operand)
    }

    pub(super) fn terminate(&mut self, instruction: Instruction) -> Result<()> {
        let terminator = match instruction.op() {
            Op::Branch => Terminator::Jump(self.edge(instruction.first::<1>()?[0])?),
            Op::BranchConditional => {
                let [condition, if_true, if_false] = instruction.first()?;
                Terminator::Branch(self.operand(condition)?.single()?, [self.edge(if_true)?, self.edge(if_false)?])
            }
            Op::Switch => self.switch(instruction)?,
            Op::Return => Terminator::Return(Vec::new()),
            Op::ReturnValue => {
                let mut value = self.operand_of_type(instruction.first::<1>()?[0], self.result)?;
                if self.result.is_aggregate() {
                    let place = Place::private(self.code.function.blocks[Function::ENTRY].params[0], self.result);
                    self.store(place, &value);
                    value.parts.clear();
                }
                Terminator::Return(value.parts.into_vec())
            }
            _ => Terminator::Unreachable,
        };
        self.code.terminate(terminator);
        Ok(())
    }

    fn switch(&mut self, instruction: Instruction) -> Result<Terminator> {
        let [selector, default] = instruction.first()?;
        let selector = self.operand(selector)?;
        let (value, bytes) = (selector.integer()?, selector.ty.size as usize);
        let (mut cases, mut edges, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for case in instruction.skip(2).operands.chunks(bytes.div_ceil(4) + 1) {
            let (number, label) = case.split_at(case.len() - 1);
            let number = literal(number) & u64::MAX >> (64 - 8 * bytes);
            if !seen.insert(number) {
                bail!("the case {number} comes twice");
            }
            cases.push(number);
            edges.push(self.edge(label[0])?);
        }
        edges.push(self.edge(default)?);
        Ok(Terminator::Switch { value, cases, edges })
    }

    pub(super) fn loop_control(&mut self, instruction: Instruction) -> Result<()> {
        let [_, _, bits] = instruction.first()?;
        let control = LoopControl::from_bits_truncate(bits);
        let header = self.flow.reached[&self.flow.current_label].block;
        self.code.function.blocks[header].unroll = if control.contains(LoopControl::DONT_UNROLL) {
            Some(1)
        } else if control.contains(LoopControl::PARTIAL_COUNT) {
            // Each flag from `DependencyLength` on has one operand.
            let earlier = bits & (LoopControl::PARTIAL_COUNT.bits() - LoopControl::DEPENDENCY_LENGTH.bits());
            Some(instruction.skip(3 + earlier.count_ones() as usize).first::<1>()?[0].max(1))
        } else {
            control.contains(LoopControl::UNROLL).then_some(u32::MAX)
        };
        Ok(())
    }

    pub(super) fn call(&mut self, computation: Computation<'b>) -> Result<Option<Parts>> {
        match computation.op {
            Op::ExtInst => self.extended(computation).map(Some),
            Op::FunctionCall => self.call_function(computation).map(Some),
            _ => Ok(None),
        }
    }

    fn call_function(&mut self, computation: Computation<'b>) -> Result<Parts> {
        let Computation { ty, operands, .. } = computation;
        let ([callee], arguments) = (operands.first()?, operands.skip(1));
        if let Some((name, Linkage::Import)) = self.module.binary.annotations.linkages.get(&callee)
            && let Some(parts) = self.intrinsic(name, Computation { operands: arguments, ..computation })?
        {
            return Ok(parts);
        }
        let (function, signature) = self.module.function(callee)?;
        self.module.need(callee);
        if arguments.operands.len() != signature.params.len() || !ty.is_like(signature.result) {
            bail!("the call does not match the function %{callee}");
        }
        let returned = if ty.is_aggregate() { Some(self.slot(ty, ty.align)?.address) } else { None };
        let mut values = Vec::from_iter(returned);
        for (&argument, &(_, ty)) in arguments.operands.iter().zip(&signature.params) {
            values.extend(self.operand_of_type(argument, ty)?.parts);
        }
        let results = self.code.push(IrOp::Call(function), &values, &self.module.module.functions[function].returns);
        Ok(returned.into_iter().chain(results).collect())
    }

    /// Runs `arm(true)` or `arm(false)`, as `condition` says, and gives its values.
    pub(super) fn either(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool) -> Parts) -> Parts {
        let [if_true, if_false, join] = [(); 3].map(|()| self.code.function.add_block());
        self.code.terminate(Terminator::Branch(condition, [if_true.into(), if_false.into()]));
        let mut values = Parts::new();
        for block in [if_true, if_false] {
            self.code.block = block;
            values = arm(self, block == if_true);
            self.code.terminate(Terminator::Jump(Edge { target: join, args: values.to_vec() }));
        }
        self.code.block = join;
        let function = &mut *self.code.function;
        values.iter().map(|&value| function.add_param(join, function.ty(value))).collect()
    }
}
