//! What has no vector form: calls, atomics, copies and volatile accesses.

use super::widener::Widener;
use crate::lane_loop::{Array, for_each_lane};
use epicl_ir::*;

/// An atomic on local memory is so short that the loop around it would take longer.
const SHORT_UNROLLED: u32 = 8;

/// How many steps of an address are left to the single lanes.
const ADDRESS_STEPS: u32 = 3;

enum Operand {
    Uniform(Value),
    Lanes(Array),
    /// A step that a scalar address takes for free, and that would make the vector wider.
    Computed(Op, Vec<Operand>, Type),
}

impl Operand {
    fn get(&self, builder: &mut Builder, lane: Value) -> Value {
        match self {
            Self::Uniform(scalar) => *scalar,
            Self::Lanes(array) => array.get(builder, lane),
            Self::Computed(op, operands, ty) => {
                let args: Values = operands.iter().map(|operand| operand.get(builder, lane)).collect();
                builder.value(*op, &args, *ty)
            }
        }
    }
}

impl Widener<'_> {
    fn operand(&mut self, value: Value) -> Operand {
        self.operand_within(value, if self.source.function.ty(value) == Type::Ptr { ADDRESS_STEPS } else { 0 })
    }

    fn operand_within(&mut self, value: Value, steps: u32) -> Operand {
        let function = self.source.function;
        if self.shape(value).is_uniform() {
            return Operand::Uniform(self.scalar(value));
        }
        let is_free = |step: &&Instruction| match (step.op, &step.args[..]) {
            (Op::PtrAdd, &[base, _]) => self.shape(base).is_uniform(),
            (Op::Binary(BinaryOp::Shl | BinaryOp::Mul, _), &[_, factor]) => function.as_const(factor).is_some(),
            (Op::Convert(Conversion::SExt | Conversion::ZExt), &[narrow]) => function.ty(narrow) != Type::Bool,
            _ => false,
        };
        if let Some(Instruction { op, args, .. }) = function.producer(value).filter(|_| steps > 0).filter(is_free) {
            let operands = args.iter().map(|&arg| self.operand_within(arg, steps - 1)).collect();
            return Operand::Computed(*op, operands, function.ty(value));
        }
        let vector = self.vector(value);
        Operand::Lanes(Array::of(&mut self.builder, vector, self.source.function.ty(value).lanes()))
    }

    fn array_for(&mut self, result: Value) -> Option<Array> {
        let (ty, record) = (self.wide_type(result), self.source.function.ty(result).lanes());
        (self.use_counts[result] > 0).then(|| Array::new(&mut self.builder, ty, record))
    }

    fn define_from(&mut self, result: Value, array: Option<Array>) {
        if let Some(array) = array {
            let vector = array.whole(&mut self.builder);
            self.define(result, &[vector]);
        }
    }

    /// Runs the instruction for each active lane, in order.
    pub fn each_lane(&mut self, Instruction { op, args, results, location }: &Instruction) {
        let what = match op {
            Op::Atomic(..) => "an atomic operation stays scalar",
            Op::Call(_) => "a call stays scalar",
            Op::Copy { .. } | Op::Fill(_) => "a copy stays scalar",
            _ => "an access stays scalar",
        };
        if !self.builder.function.blocks[self.builder.block].is_cold {
            self.context.note(*location, what);
        }
        let operands: Vec<Operand> = args.iter().map(|&arg| self.operand(arg)).collect();
        let arrays: Vec<Option<Array>> = results.iter().map(|&result| self.array_for(result)).collect();
        let types: Vec<Type> = results.iter().map(|&result| self.source.function.ty(result)).collect();
        let (mask, unrolled) =
            (self.current_mask(), if matches!(op, Op::Atomic(_, AddressSpace::Local)) { SHORT_UNROLLED } else { 1 });
        for_each_lane(&mut self.builder, mask, unrolled, &[], &mut |builder, lane, _| {
            let args: Values = operands.iter().map(|operand| operand.get(builder, lane)).collect();
            for (array, value) in arrays.iter().zip(builder.push(*op, &args, &types)) {
                array.iter().for_each(|array| array.set(builder, lane, value));
            }
            Vec::new()
        });
        results.iter().zip(arrays).for_each(|(&result, array)| self.define_from(result, array));
    }

    pub fn call(&mut self, callee: FuncId, instruction: &Instruction) {
        let Instruction { args, results, .. } = instruction;
        let is_uniform: Vec<bool> = args.iter().map(|&arg| self.shape(arg).is_uniform()).collect();
        let is_cold = self.builder.function.blocks[self.builder.block].is_cold;
        let variant = if is_cold { None } else { (self.source.variants)(callee, &is_uniform, self.mask.is_some()) };
        let Some(variant) = variant else { return self.each_lane(instruction) };
        let operand = |(&arg, is_uniform): (&Value, bool)| if is_uniform { self.scalar(arg) } else { self.vector(arg) };
        let mut operands: Vec<Value> = args.iter().zip(is_uniform).map(operand).collect();
        operands.extend(self.mask);
        let types: Vec<Type> = results.iter().map(|&result| self.wide_type(result)).collect();
        for (&old, new) in results.iter().zip(self.builder.push(Op::Call(variant), &operands, &types)) {
            self.define(old, &[new]);
        }
    }

    /// Of all lanes to one address. Each sum is rounded as if the lanes took turns.
    fn add_floats(&mut self, Instruction { args, results, .. }: &Instruction, space: AddressSpace) {
        let (address, operand, mask) = (self.scalar(args[0]), self.operand(args[1]), self.current_mask());
        let (ty, olds) = (self.source.function.ty(results[0]), self.array_for(results[0]));
        epicl_passes::update_float(&mut self.builder, (address, space), ty, |builder, old| {
            for_each_lane(builder, mask, 1, &[old], &mut |builder, lane, so_far| {
                olds.iter().for_each(|olds| olds.set(builder, lane, so_far[0]));
                let own = operand.get(builder, lane);
                vec![builder.binary(BinaryOp::FAdd, so_far[0], own)]
            })[0]
        });
        self.define_from(results[0], olds);
    }

    /// Where all lanes have one address in shared memory, one atomic serves them. Each then gets the old value with the
    /// operands before its own applied.
    pub fn atomic(&mut self, instruction: &Instruction) {
        let Instruction { op, args, results, .. } = instruction;
        let applying = match *op {
            Op::Atomic(op, space @ (AddressSpace::Global | AddressSpace::Generic))
                if self.shape(args[0]).is_uniform() =>
            {
                if op == AtomicOp::FAdd {
                    return self.add_floats(instruction, space);
                }
                BinaryOp::from_name(op.name())
            }
            _ => None,
        };
        let Some(applying) = applying else { return self.each_lane(instruction) };
        let (ty, combining) =
            (self.source.function.ty(results[0]), if applying == BinaryOp::Sub { BinaryOp::Add } else { applying });
        let top_bit = 1 << (ty.bits(8) - 1);
        let neutral = match combining {
            BinaryOp::And | BinaryOp::UMin => u64::MAX,
            BinaryOp::SMin => top_bit - 1,
            BinaryOp::SMax => top_bit,
            _ => 0,
        };
        let (address, operand, mask, olds) =
            (self.scalar(args[0]), self.operand(args[1]), self.current_mask(), self.array_for(results[0]));
        let builder = &mut self.builder;
        let neutral = builder.constant(ty, neutral);
        let total = for_each_lane(builder, mask, 1, &[neutral], &mut |builder, lane, total| {
            let own = operand.get(builder, lane);
            vec![builder.binary(combining, total[0], own)]
        });
        let old = builder.value(*op, &[address, total[0]], ty);
        if let Some(olds) = olds {
            for_each_lane(builder, mask, 1, &[old], &mut |builder, lane, so_far| {
                olds.set(builder, lane, so_far[0]);
                let own = operand.get(builder, lane);
                vec![builder.binary(applying, so_far[0], own)]
            });
        }
        self.define_from(results[0], olds);
    }
}
