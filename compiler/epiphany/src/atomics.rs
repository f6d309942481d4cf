//! Atomics outside `local` memory become calls. Each takes the address and two operands, and gives the old value.

use crate::natives;
use epicl_ir::{AddressSpace, AtomicOp, Cfg, Def, FuncId, Module, Op, Type, ValueData};

fn name(op: AtomicOp, ty: Type) -> String {
    format!("epicl_atomic_{}_{}", op.name(), ty.name())
}

pub fn lower(module: &mut Module, id: FuncId) {
    for block in Cfg::of(&module.functions[id]).order {
        for inst in module.functions[id].blocks[block].insts.clone() {
            let function = &module.functions[id];
            let instruction = &function.insts[inst];
            let Op::Atomic(op, space) = instruction.op else { continue };
            if matches!(space, AddressSpace::Local | AddressSpace::Private) {
                continue;
            }
            let ty = function.ty(*instruction.results.first().unwrap_or_else(|| &instruction.args[1]));
            let call = natives::call(module, &name(op, ty), &[Type::Ptr, ty, ty], &[ty]);
            let function = &mut module.functions[id];
            let unused = function.constant(ty, 0);
            let instruction = &mut function.insts[inst];
            instruction.op = call;
            instruction.args.resize(3, unused);
            if instruction.results.is_empty() {
                instruction.results.push(function.values.push(ValueData { ty, def: Def::Inst(inst) }));
            }
        }
    }
}

/// The C that defines the support function of this name, if it is an atomic.
pub fn definition(function: &str) -> Option<String> {
    let mut all = AtomicOp::ALL.iter().flat_map(|&op| [(op, Type::I32, "int"), (op, Type::I64, "long long")]);
    let (op, _, signed) = all.find(|&(op, ty, _)| name(op, ty) == function)?;
    let name = function.strip_prefix("epicl_")?;
    let update = match op {
        AtomicOp::Load => return Some(format!("EPICL_ATOMIC_LOAD({name}, unsigned {signed})\n")),
        AtomicOp::Store | AtomicOp::Exchange => "a",
        AtomicOp::CompareExchange => "old == a ? b : old",
        AtomicOp::FAdd => return None,
        AtomicOp::Add => "old + a",
        AtomicOp::Sub => "old - a",
        AtomicOp::And => "old & a",
        AtomicOp::Or => "old | a",
        AtomicOp::Xor => "old ^ a",
        AtomicOp::SMin | AtomicOp::UMin => "a < old ? a : old",
        AtomicOp::SMax | AtomicOp::UMax => "a > old ? a : old",
    };
    let sign = if matches!(op, AtomicOp::SMin | AtomicOp::SMax) { "signed" } else { "unsigned" };
    Some(format!("EPICL_ATOMIC({name}, {sign} {signed}, {update})\n"))
}
