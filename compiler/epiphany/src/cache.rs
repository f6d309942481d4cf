//! Sends loads through a cache in SRAM.
//!
//! Only buffers that the launch does not write are cached, so no barrier, fence or atomic makes a line stale. A line
//! is a doubleword: the link takes as long for that as for a byte, so a miss costs it no more than the load did.

use crate::natives;
use crate::origins::{Arguments, Origins, may_be_buffer};
use epicl_ir::{BinaryOp, Builder, Cfg, Conversion, Instruction, Module, Op, Type, Value};

pub fn lower(module: &mut Module, origins: &Origins, cached: Arguments) {
    let id = module.kernels[0].function;
    let calls =
        [1, 2, 4].map(|bytes| natives::call(module, &format!("epicl_cached_{bytes}"), &[Type::Ptr], &[Type::I32]));
    let function = &mut module.functions[id];
    for block in Cfg::of(function).order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            if let Instruction { op: Op::Load(access), args, results, location } = function.insts[inst].clone()
                && let (origin, ty) = (origins.of_pointer(args[0]), function.ty(results[0]))
                && (origin != Arguments::NONE && origin | cached == cached)
                && (may_be_buffer(access.space) && !access.volatile && access.align >= ty.bytes(4).min(4))
            {
                let mut builder = Builder { function, block, location, pointer_bytes: 4 };
                let call = calls[ty.bytes(4).min(4).ilog2() as usize];
                let (op, bits) = read(&mut builder, call, args[0], ty);
                (function.insts[inst].op, function.insts[inst].args) = (op, bits[..].into());
            }
            function.blocks[block].insts.push(inst);
        }
    }
}

/// Appends all but the last instruction, and gives that one.
fn read(builder: &mut Builder, call: Op, address: Value, ty: Type) -> (Op, Vec<Value>) {
    if ty == Type::I32 {
        return (call, vec![address]);
    }
    let low = builder.value(call, &[address], Type::I32);
    if ty.bytes(4) < 8 {
        return (Op::Convert(if ty.bytes(4) < 4 { Conversion::Narrow } else { Conversion::Bitcast }), vec![low]);
    }
    let (next, count) = (builder.offset(address, 4), builder.constant(Type::I64, 32));
    let high = builder.value(call, &[next], Type::I32);
    let [low, high] = [low, high].map(|half| builder.resize(half, false, Type::I64));
    let high = builder.binary(BinaryOp::Shl, high, count);
    match ty {
        Type::I64 => (Op::Binary(BinaryOp::Or, epicl_ir::NoWrap::NONE), vec![low, high]),
        _ => (Op::Convert(Conversion::Bitcast), vec![builder.binary(BinaryOp::Or, low, high)]),
    }
}
