//! Types, constants and identifiers in C.

use epicl_ir::*;

pub const TYPES: &str = "\
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
typedef signed char s8; typedef short s16; typedef int s32; typedef long long s64;
typedef float f32; typedef double f64; typedef char *ptr;
#define BITS(To, From, x) (((union { From from; To to; }){ .from = (x) }).to)
#define UNALIGNED(T, n, p) (((struct __attribute__((packed, aligned(n))) { T value; } *)(p))->value)
#define STRING_(x) #x
#define STRING(x) STRING_(x)
";

pub fn list<T>(items: impl IntoIterator<Item = T>, separator: &str, text: impl FnMut(T) -> String) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(separator)
}

/// A mask register is an integer, whose further bits mean nothing.
pub fn type_name(ty: Type) -> String {
    match ty {
        Type::Bool => "_Bool".into(),
        Type::Ptr => "ptr".into(),
        _ if ty.is_bool() => format!("u{}", ty.lanes().max(8)),
        _ => with_kind(if ty.is_float() { 'f' } else { 'u' }, ty),
    }
}

/// `kind` is `u`, `s` or `f`.
pub fn with_kind(kind: char, ty: Type) -> String {
    if ty.is_vector() { format!("{kind}{}x{}", ty.bits(8), ty.lanes()) } else { format!("{kind}{}", ty.bits(8)) }
}

/// The types for registers of up to so many bytes.
pub fn vector_types(widest: u32) -> String {
    let mut text = String::new();
    for bytes in [8, 16, 32, 64].into_iter().filter(|&bytes| bytes <= widest) {
        for (kind, bits) in ["u", "s", "f"].into_iter().flat_map(|kind| [8, 16, 32, 64].map(|bits| (kind, bits))) {
            if (kind != "f" || bits >= 32) && 8 * bytes > bits {
                let name = format!("{kind}{bits}x{}", 8 * bytes / bits);
                put!(text, "typedef {kind}{bits} {name} __attribute__((vector_size({bytes})));");
                put!(text, "typedef {name} {name}_unaligned __attribute__((aligned(1)));");
            }
        }
    }
    text
}

pub fn constant(ty: Type, bits: u64) -> String {
    match ty {
        Type::I32 => format!("{bits}u"),
        Type::I64 => format!("{bits}ull"),
        // Rust prints the shortest decimal that reads back as the same number.
        Type::F32 if f32::from_bits(bits as u32).is_finite() => format!("({:e}f)", f32::from_bits(bits as u32)),
        Type::F64 if f64::from_bits(bits).is_finite() => format!("({:e})", f64::from_bits(bits)),
        Type::F32 => format!("BITS(f32, u32, {bits:#x})"),
        Type::F64 => format!("BITS(f64, u64, {bits:#x}ull)"),
        Type::Ptr => format!("((ptr)(usize){bits}ull)"),
        Type::Bool | Type::I8 | Type::I16 => format!("(({}){bits})", type_name(ty)),
        _ if ty.is_bool() => format!("(({})-{bits})", type_name(ty)),
        _ if bits == 0 => format!("(({}){{0}})", type_name(ty)),
        _ => {
            let as_ints = ty.with_element(Type::int(ty.bits(8) / 8));
            format!("(({})(({}){{0}} + {}))", type_name(ty), type_name(as_ints), constant(as_ints.element(), bits))
        }
    }
}

/// Only what C allows in an identifier.
pub fn identifier(name: &str) -> String {
    name.chars().take(200).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

pub fn string_literal(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(4 * bytes.len() + 2);
    text.push('"');
    for &byte in bytes {
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b' ' | b'.' | b'/' | b'_' | b'-' => text.push(byte.into()),
            _ => text.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)].map(char::from)),
        }
    }
    text.push('"');
    text
}

pub fn comparison(predicate: Predicate) -> &'static str {
    use Predicate::*;
    match predicate {
        Eq | FEq => "==",
        Ne | FNe => "!=",
        SLt | ULt | FLt => "<",
        SLe | ULe | FLe => "<=",
        SGt | UGt | FGt => ">",
        SGe | UGe | FGe => ">=",
    }
}

/// The operations that are a C operator on scalars and vectors alike.
pub fn operator(op: BinaryOp) -> Option<&'static str> {
    Some(match op {
        BinaryOp::Add | BinaryOp::FAdd => "+",
        BinaryOp::Sub | BinaryOp::FSub => "-",
        BinaryOp::Mul | BinaryOp::FMul => "*",
        BinaryOp::FDiv => "/",
        BinaryOp::And => "&",
        BinaryOp::Or => "|",
        BinaryOp::Xor => "^",
        _ => return None,
    })
}
