//! Settles what a program leaves to its target and its options.

use crate::edit::Replacements;
use epicl_abi::{CodegenOptions, Target};
use epicl_ir::*;

pub fn specialise(function: &mut Function, target: Target, options: &CodegenOptions, sub_group_size: u32) {
    if !options.debug {
        function.slots.values_mut().for_each(|slot| slot.variable = None);
    }
    let mut replacements = Replacements::default();
    for block in Cfg::of(function).order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let Instruction { op, ref args, ref results, location } = function.insts[inst];
            match op {
                Op::MulAdd if target.has_fma(function.ty(results[0]).bits(8)) => function.insts[inst].op = Op::Fma,
                Op::MulAdd => {
                    let (a, b, c) = (args[0], args[1], args[2]);
                    let mut builder = Builder { function, block, location, pointer_bytes: target.pointer_bytes() };
                    let product = builder.binary(BinaryOp::FMul, a, b);
                    function.insts[inst].op = Op::Binary(BinaryOp::FAdd, NoWrap::NONE);
                    function.insts[inst].args = [product, c][..].into();
                }
                Op::Query(Query::MaxSubGroupSize, _) => {
                    replacements.insert(results[0], function.constant(Type::I32, sub_group_size.into()));
                }
                Op::Annotate(_) => {
                    results.iter().zip(args.last()).for_each(|(&result, &last)| replacements.insert(result, last));
                    continue;
                }
                _ => {}
            }
            function.blocks[block].insts.push(inst);
        }
    }
    replacements.apply(function);
}
