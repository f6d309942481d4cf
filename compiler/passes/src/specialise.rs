//! Settles what a program leaves to its target and its options.

use crate::address;
use crate::edit::Replacements;
use epicl_abi::{CodegenOptions, Target};
use epicl_ir::*;

/// A buffer may be the host's own memory, whatever its type asks for.
fn malloc_alignment(pointer_bytes: u32) -> u32 {
    2 * pointer_bytes
}

pub fn specialise(function: &mut Function, target: Target, options: &CodegenOptions, sub_group_size: u32) {
    if !options.debug {
        function.slots.values_mut().for_each(|slot| slot.variable = None);
    }
    let mut replacements = Replacements::default();
    for block in Cfg::of(function).order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            for (_, access, _) in address::accesses(&mut function.insts[inst].op) {
                if !matches!(access.space, AddressSpace::Private | AddressSpace::Local) {
                    access.align = access.align.min(malloc_alignment(target.pointer_bytes()));
                }
            }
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
