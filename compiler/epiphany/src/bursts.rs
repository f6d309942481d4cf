//! Keeps 64-bit stores off the link.
//!
//! Three in a row for one address, from any cores, overwrite the words that follow it: the chip sends them as a burst,
//! and the FPGA takes a burst for ascending addresses. A store of a word costs the link no more than one of two.

use crate::natives;
use epicl_ir::{Access, AddressSpace, BinaryOp, Builder, Cfg, Conversion, FuncId, Instruction, Module, Op, Type};

fn may_leave_core(access: Access) -> bool {
    matches!(access.space, AddressSpace::Global | AddressSpace::Generic)
}

pub fn lower(module: &mut Module, id: FuncId) {
    for block in Cfg::of(&module.functions[id]).order {
        for inst in std::mem::take(&mut module.functions[id].blocks[block].insts) {
            let Instruction { op, args, location, .. } = module.functions[id].insts[inst].clone();
            let replacement = match op {
                Op::Copy { to, .. } if may_leave_core(to) => {
                    natives::call(module, "epicl_words_copy", &[Type::Ptr, Type::Ptr, Type::I32], &[])
                }
                Op::Fill(to) if may_leave_core(to) => {
                    natives::call(module, "epicl_words_fill", &[Type::Ptr, Type::I8, Type::I32], &[])
                }
                // gcc joins neighbours only where it knows them to be aligned.
                Op::Store(to) if may_leave_core(to) => Op::Store(Access { align: to.align.min(4), ..to }),
                _ => op,
            };
            let function = &mut module.functions[id];
            match replacement {
                Op::Store(to) if may_leave_core(to) && function.ty(args[1]).bytes(4) == 8 => {
                    let mut builder = Builder { function, block, location, pointer_bytes: 4 };
                    let mut bits = args[1];
                    if builder.function.ty(bits) == Type::F64 {
                        bits = builder.convert(Conversion::Bitcast, bits, Type::I64);
                    }
                    let count = builder.constant(Type::I64, 32);
                    for (offset, half) in [(0, bits), (4, builder.binary(BinaryOp::LShr, bits, count))] {
                        let (address, word) = (builder.offset(args[0], offset), builder.resize(half, false, Type::I32));
                        builder.store(address, word, Access { volatile: true, ..to });
                    }
                }
                _ => {
                    function.insts[inst].op = replacement;
                    function.blocks[block].insts.push(inst);
                }
            }
        }
    }
}
