//! The instructions of one block.

use super::widener::Widener;
use crate::shape::Assumption;
use epicl_ir::*;

/// Putting a vector together from more scalars than this costs more than computing it.
const FEW_CLASSES: usize = 4;

impl Widener<'_> {
    /// Its parameters and instructions, without its terminator.
    pub fn block(&mut self, block: Block) {
        let (function, structure) = (self.source.function, self.source.structure);
        for &param in function.blocks[block].params.iter().filter(|_| block != Function::ENTRY) {
            self.read_variables(param);
        }
        for &inst in &function.blocks[block].insts {
            let instruction = &function.insts[inst];
            self.builder.location = instruction.location;
            if let Some(&left) = structure.captures.get(&inst) {
                let mask = self.mask.filter(|_| structure.parts_lanes(block, left, &self.source.shapes.divergent));
                self.assign(&[(instruction.results[0], instruction.args[1])], mask);
                continue;
            }
            if let Some(&headroom) = self.source.headroom.get(&inst) {
                self.test_headroom(headroom);
            }
            match self.source.shapes.assumptions.get(&inst) {
                // The test has shown what the result is, which spares computing it.
                Some(&assumption @ Assumption::Unclamped { operand }) => {
                    self.test(instruction, assumption);
                    let leaders = self.shape(instruction.results[0]).leaders();
                    let scalars: Values =
                        leaders.iter().map(|&lane| self.lane(instruction.args[operand], lane)).collect();
                    self.define(instruction.results[0], &scalars);
                }
                assumption => {
                    self.instruction(instruction);
                    assumption.into_iter().for_each(|&assumption| self.test(instruction, assumption));
                }
            }
        }
        self.builder.location = function.blocks[block].location;
        let entered = function.successors(block).find_map(|next| structure.loops.headed_by(next));
        if let Some(id) = entered.filter(|&id| structure.preheader(id) == block) {
            let mut captured: Vec<Inst> =
                structure.captures.iter().filter(|&(_, &left)| left == id).map(|(&inst, _)| inst).collect();
            captured.sort_unstable();
            captured.into_iter().for_each(|inst| self.clear(function.insts[inst].results[0]));
        }
    }

    /// What a pure instruction gives in one lane, where none of its operands varies.
    pub fn in_lane(&mut self, Instruction { op, args, results, .. }: &Instruction, lane: u32) -> Value {
        let args: Values = args.iter().map(|&arg| self.lane(arg, lane)).collect();
        let ty = self.source.function.ty(results[0]);
        let value = self.builder.value(*op, &args, ty);
        debug_assert!(lane == 0 || !matches!(op, Op::Query(..)), "an id has one class");
        value
    }

    fn instruction(&mut self, instruction: &Instruction) {
        let Instruction { op, args, results, .. } = instruction;
        let is_uniform = args.iter().chain(results).all(|&value| self.shape(value).is_uniform());
        match *op {
            _ if op.is_pure() => self.pure(instruction),
            Op::SubGroupBarrier => {}
            Op::SubGroupBallot | Op::SubGroupShuffle => self.sub_group(instruction),
            Op::Atomic(..) => self.atomic(instruction),
            Op::Call(callee) if !is_uniform || self.source.summaries.has_effect(*op) => self.call(callee, instruction),
            _ if is_uniform => {
                let args: Values = args.iter().map(|&arg| self.scalar(arg)).collect();
                let types: Vec<Type> = results.iter().map(|&result| self.source.function.ty(result)).collect();
                for (&old, new) in results.iter().zip(self.builder.push(*op, &args, &types)) {
                    self.define(old, &[new]);
                }
            }
            Op::Load(access) if !access.volatile => {
                let operands = [self.builder.constant(Type::Ptr, 0), self.addresses(args[0]), self.current_mask()];
                let ty = self.wide_type(results[0]);
                let loaded = self.builder.value(Op::Gather(access, Indexing::BYTES), &operands, ty);
                self.define(results[0], &[loaded]);
            }
            Op::Store(access) if !access.volatile && !self.shape(args[0]).is_uniform() => {
                let operands = [
                    self.builder.constant(Type::Ptr, 0),
                    self.addresses(args[0]),
                    self.vector(args[1]),
                    self.current_mask(),
                ];
                self.builder.push(Op::Scatter(access, Indexing::BYTES), &operands, &[]);
            }
            _ => self.each_lane(instruction),
        }
    }

    fn pure(&mut self, instruction: &Instruction) {
        let result = instruction.results[0];
        let leaders = self.shape(result).leaders();
        if leaders.is_empty() {
            let vector = self.on_vectors(instruction);
            return self.define(result, &[vector]);
        }
        let scalars: Values = leaders.iter().map(|&lane| self.in_lane(instruction, lane)).collect();
        self.define(result, &scalars);
        if leaders.len() > FEW_CLASSES {
            let vector = self.on_vectors(instruction);
            self.define_vector(result, vector);
        }
    }

    fn on_vectors(&mut self, Instruction { op, args, results, .. }: &Instruction) -> Value {
        let (ty, components) = (self.wide_type(results[0]), self.source.function.ty(args[0]).lanes());
        let keeps_condition = *op == Op::Select && self.shape(args[0]).is_uniform() && components == 1;
        let operand = |(index, &arg): (usize, &Value)| {
            if index == 0 && keeps_condition { self.scalar(arg) } else { self.vector(arg) }
        };
        let args: Vec<Value> = args.iter().enumerate().map(operand).collect();
        match *op {
            Op::Vector(VectorOp::Slice { first, .. }) => self.builder.deinterleave(args[0], first.into(), components),
            Op::Vector(VectorOp::Splat) => self.mask_for(args[0], results[0]),
            Op::Vector(_) => self.builder.interleave(&args),
            op => self.builder.value(op, &args, ty),
        }
    }

    /// The lanes of a chunk are one sub-group.
    fn sub_group(&mut self, Instruction { args, results, .. }: &Instruction) {
        let (result, value) = (results[0], self.vector(args[0]));
        let new = match args.get(1) {
            None => {
                let mask = self.current_mask();
                let votes = self.builder.binary(BinaryOp::And, mask, value);
                self.builder.value(Op::Vector(VectorOp::MaskBits), &[votes], Type::I32)
            }
            Some(_) if self.shape(args[0]).is_uniform() => self.scalar(args[0]),
            Some(&index) => {
                let (indices, ty) = (self.vector(index), self.wide_type(result));
                let permuted = self.builder.value(Op::Vector(VectorOp::Permute), &[value, indices], ty);
                if self.shape(result).is_uniform() { self.builder.slice(permuted, 0, 1) } else { permuted }
            }
        };
        self.define(result, &[new]);
    }
}
