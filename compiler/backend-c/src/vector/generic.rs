//! Vector operations in GNU C's own terms, as gcc 4.8 knows them.

use crate::names::{comparison, constant, list, operator, type_name, with_kind};
use epicl_ir::*;

pub fn cast(kind: char, (a, ty): &(String, Type)) -> String {
    format!("(({}){a})", with_kind(kind, *ty))
}

fn as_ints(ty: Type) -> Type {
    ty.with_element(Type::int(ty.bits(8) / 8))
}

pub fn expression(op: Op, args: &[(String, Type)], to: Type) -> String {
    let (a, from) = (&args[0].0, args[0].1);
    if to.is_vector() && to.is_bool() || from.is_vector() && from.is_bool() {
        return on_bits(op, args, to);
    }
    let build =
        |lane: &dyn Fn(u32) -> String, count: u32| format!("({}){{{}}}", type_name(to), list(0..count, ",", lane));
    let sign_bit = || constant(as_ints(to).element(), 1 << (to.bits(8) - 1));
    match op {
        Op::Unary(UnaryOp::Not) => format!("~{a}"),
        Op::Unary(UnaryOp::FNeg) => format!("{} ^ {}", cast('u', &args[0]), sign_bit()),
        Op::Unary(UnaryOp::FAbs) => format!("{} & ~{}", cast('u', &args[0]), sign_bit()),
        Op::Binary(op @ (BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr), _) => {
            let kind = if op == BinaryOp::AShr { 's' } else { 'u' };
            let count = if args[1].1.is_vector() { cast(kind, &args[1]) } else { format!("(int){}", args[1].0) };
            format!(
                "{} {} ({count} & {})",
                cast(kind, &args[0]),
                if op == BinaryOp::Shl { "<<" } else { ">>" },
                to.bits(8) - 1
            )
        }
        Op::Binary(op, _) => format!("{a} {} {}", operator(op).expect("a legal operator"), args[1].0),
        Op::Compare(predicate) if predicate.is_signed() => {
            format!("{} {} {}", cast('s', &args[0]), comparison(predicate), cast('s', &args[1]))
        }
        Op::Compare(predicate) => format!("{a} {} {}", comparison(predicate), args[1].0),
        Op::Select if !from.is_vector() => format!("{a} ? {} : {}", args[1].0, args[2].0),
        Op::Select => format!("({a} & {}) | (~{a} & {})", cast('u', &args[1]), cast('u', &args[2])),
        Op::Convert(Conversion::Bitcast) => a.clone(),
        Op::Convert(conversion) => {
            let source =
                if matches!(conversion, Conversion::SExt | Conversion::SToF) { cast('s', &args[0]) } else { a.clone() };
            let signed = if conversion == Conversion::FToS { format!("(s{})", to.bits(8)) } else { String::new() };
            build(&|lane| format!("{signed}{source}[{lane}]"), from.lanes().min(to.lanes()))
        }
        Op::Vector(VectorOp::Splat) => build(&|_| a.clone(), to.lanes()),
        Op::Vector(VectorOp::Concat) => build(&|lane| args[lane as usize].0.clone(), args.len() as u32),
        Op::Vector(VectorOp::Slice { first, .. }) => format!("{a}[{first}]"),
        Op::Vector(VectorOp::Shuffle) => {
            format!("__builtin_shuffle({a}, {}, ({}){{{}}})", args[1].0, type_name(as_ints(to)), args[2].0)
        }
        Op::Vector(VectorOp::Permute) => format!("__builtin_shuffle({})", list(args, ", ", |arg| arg.0.clone())),
        Op::Vector(VectorOp::MaskBits) => {
            list(0..from.lanes(), " | ", |lane| format!("(u32)({a}[{lane}] & 1) << {lane}"))
        }
        Op::Vector(VectorOp::Any) => format!("(((u64x2){a})[0] | ((u64x2){a})[1]) != 0"),
        Op::Vector(VectorOp::All) => format!("(((u64x2){a})[0] & ((u64x2){a})[1]) == ~0ull"),
        _ => unreachable!("`{op}` on {from} is not legal"),
    }
}

fn mask_mode(lanes: u32) -> &'static str {
    ["qi", "hi", "si", "di"][lanes.max(8).ilog2() as usize - 3]
}

/// One mask of so many lanes from parts that fill it.
fn unpacked(parts: &[&String], lanes: u32) -> String {
    if let [only] = parts {
        return only.to_string();
    }
    let (low, high) = parts.split_at(parts.len() / 2);
    format!("__builtin_ia32_kunpck{}({}, {})", mask_mode(lanes), unpacked(high, lanes / 2), unpacked(low, lanes / 2))
}

/// On mask registers.
fn on_bits(op: Op, args: &[(String, Type)], to: Type) -> String {
    let (a, lanes) = (&args[0].0, args[0].1.lanes());
    let all = format!("{:#x}ull", u64::MAX >> (64 - lanes));
    // gcc 12 takes a comparison to widen its mask, and may then spill it narrow and reload it wide.
    let exact = |mask: &str| {
        let hidden = format!(
            "({{ {} epicl_mask = {mask}; __asm__(\"\" : \"+k\"(epicl_mask)); epicl_mask; }})",
            type_name(args[0].1)
        );
        let mask = if mask.starts_with('(') { mask } else { &hidden };
        if lanes < 8 { format!("({mask} & {all})") } else { mask.into() }
    };
    let joined = |parts: Vec<&String>| {
        if lanes >= 8 && parts.len() as u32 * lanes == to.lanes() {
            return unpacked(&parts, to.lanes());
        }
        list(parts.into_iter().zip(0..), " | ", |(part, n)| {
            format!("({}){} << {}", type_name(to), exact(part), n * lanes)
        })
    };
    match op {
        Op::Unary(_) => format!("~{a}"),
        // With an operator, gcc takes the masks to integer registers and back.
        Op::Binary(op, _) => {
            format!("__builtin_ia32_k{}{}({a}, {})", op.name(), mask_mode(lanes), args[1].0)
        }
        Op::Vector(VectorOp::Splat) if lanes == 1 => format!("-(s64){a}"),
        Op::Vector(VectorOp::Splat) => joined(vec![a; (to.lanes() / lanes) as usize]),
        Op::Vector(VectorOp::Concat) => joined(args.iter().map(|arg| &arg.0).collect()),
        Op::Vector(VectorOp::Slice { first, .. }) => {
            format!("{a} >> {first}{}", if to.is_vector() { "" } else { " & 1" })
        }
        Op::Vector(VectorOp::MaskBits | VectorOp::Any) => exact(a),
        Op::Vector(VectorOp::All) => format!("{} == {all}", exact(a)),
        _ => unreachable!("`{op}` on masks is not legal"),
    }
}
