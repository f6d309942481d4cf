//! Finds the space that a generic pointer leads into, from the addresses of the kernel's own memory.

use crate::inputs::Input;
use crate::private;
use epicl_abi::launch::field;
use epicl_ir::*;

/// Replaces `InSpace`, which only the entry has. So a private pointer leads into one of its variables whose address escapes.
pub fn lower_space_tests(function: &mut Function, pointer_bytes: u32) {
    if !edit::instructions(function).any(|instruction| matches!(instruction.op, Op::InSpace(_))) {
        return;
    }
    let usage = private::usage(function, &Cfg::of(function), pointer_bytes);
    let escaping: Vec<Slot> = usage.iter().filter(|(_, usage)| usage.escapes).map(|(slot, _)| slot).collect();
    edit::rewrite(function, pointer_bytes, |builder, instruction| {
        let Op::InSpace(space) = instruction.op else { return None };
        let is_local = is_local(builder, instruction.args[0]);
        let mut is_private = builder.constant(Type::Bool, 0);
        for &slot in &escaping {
            let start = builder.function.intern(Type::Ptr, Def::Slot(slot));
            let size = builder.size(builder.function.slots[slot].size.into());
            let distance = distance(builder, start, instruction.args[0]);
            let is_within = builder.compare(Predicate::ULe, distance, size);
            is_private = builder.binary(BinaryOp::Or, is_private, is_within);
        }
        Some(match space {
            AddressSpace::Local => is_local,
            AddressSpace::Private => is_private,
            _ => {
                let is_own = builder.binary(BinaryOp::Or, is_local, is_private);
                builder.unary(UnaryOp::Not, is_own)
            }
        })
    });
}

fn is_local(builder: &mut Builder, pointer: Value) -> Value {
    let [launch, arguments] = [Query::Arguments, Query::LocalArguments].map(|query| builder.query(query, 0));
    let place = builder.offset(launch, u64::from(field::LOCAL_ARGUMENT_BYTES).wrapping_sub(field::ARGUMENTS.into()));
    let bytes = builder.load(Type::I32, place, Access::new(AddressSpace::Constant, 4));
    let bytes = builder.resize(bytes, false, Type::int(builder.pointer_bytes));
    let (start, end) = (Input::Local.of(builder.function), builder.ptr_add(arguments, bytes));
    let [at, size] = [pointer, end].map(|address| distance(builder, start, address));
    builder.compare(Predicate::ULt, at, size)
}

fn distance(builder: &mut Builder, from: Value, to: Value) -> Value {
    let [from, to] = [from, to].map(|pointer| builder.bitcast(pointer, Type::int(builder.pointer_bytes)));
    builder.binary(BinaryOp::Sub, to, from)
}
