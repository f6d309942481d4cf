//! C for operations on registers: an instruction set's own builtin where it has one, and else GNU C's terms.

mod generic;
mod neon;
mod x86;

use crate::names::type_name;
use epicl_abi::Target;
use epicl_ir::*;

/// An operand's text, which may be repeated, and its type. A shuffle's places are one operand.
pub type Operand = (String, Type);

/// `to` is the result's type, if there is one.
pub fn expression(target: Target, op: Op, args: &[Operand], to: Type) -> String {
    let own = match target {
        Target::Sse2 | Target::Avx2 | Target::Avx512 => x86::expression(target, op, args, to),
        _ => neon::expression(target, op, args, to),
    };
    let text = own.unwrap_or_else(|| generic::expression(op, args, to));
    if op.writes().is_some() { text } else { format!("(({})({text}))", type_name(to)) }
}
