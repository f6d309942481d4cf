//! What SSE2, AVX2 and AVX-512 do better than GNU C's operators, by gcc's own names: `<immintrin.h>` takes too long to
//! read.

use super::generic::cast;
use crate::names::{constant, list, type_name, with_kind};
use epicl_abi::Target;
use epicl_ir::*;

/// `_MM_FROUND_CUR_DIRECTION`, the last operand of AVX-512's floating-point instructions on 512 bits.
const ROUNDING: &str = ", 4";

type Operand = (String, Type);

fn size(ty: Type) -> u32 {
    8 * ty.bytes(8)
}

/// The letter of an integer element, or the two of a float.
fn suffix(ty: Type) -> &'static str {
    match ty.element() {
        Type::I8 => "b",
        Type::I16 => "w",
        Type::I32 => "d",
        Type::I64 => "q",
        Type::F32 => "ps",
        _ => "pd",
    }
}

/// The operands that ask for every lane.
fn unmasked(ty: Type) -> String {
    format!("{}, -1", constant(ty, 0))
}

/// An instruction that exists at every width, which is that of `ty`. `narrowest` is the suffix of its 128-bit form, and
/// the 512-bit form takes `extra`.
fn at_width(name: &str, narrowest: &str, ty: Type, args: &str, extra: &str) -> String {
    match size(ty) {
        128 => format!("__builtin_ia32_{name}{narrowest}({args})"),
        256 => format!("__builtin_ia32_{name}256({args})"),
        _ => format!("__builtin_ia32_{name}512_mask({args}, {extra})"),
    }
}

fn on_integers(name: &str, ty: Type, args: &str) -> String {
    at_width(name, "128", ty, args, &unmasked(ty))
}

/// An instruction that only AVX-512 has.
fn masked(name: &str, width: Type, args: &str, result: Type) -> String {
    format!("__builtin_ia32_{name}{}_mask({args}, {})", size(width), unmasked(result))
}

fn viewed(element: Type, (a, ty): &Operand) -> String {
    format!("(({}){a})", type_name(element.with_lanes(ty.bytes(8) / element.bytes(8))))
}

pub fn expression(target: Target, op: Op, args: &[Operand], to: Type) -> Option<String> {
    let (from, all) = (args[0].1, list(args, ", ", |arg| arg.0.clone()));
    let (has_avx2, has_avx512) = (target != Target::Sse2, target == Target::Avx512);
    let rounded = || format!("{}{ROUNDING}", unmasked(to));
    Some(match op {
        Op::Select if from.is_vector() && has_avx2 => select(args, to),
        Op::MaskedLoad(_) | Op::MaskedStore(_) => masked_access(args, to),
        Op::Gather(_, indexing) | Op::Scatter(_, indexing) => scattered(args, to, indexing.scale),
        _ if from.is_bool() => return None,
        Op::Unary(op) => unary(op, &args[0], has_avx512)?,
        Op::Binary(op @ (BinaryOp::FMin | BinaryOp::FMax), _) => {
            at_width(&format!("{}{}", &op.name()[1..], suffix(to)), "", to, &all, &rounded())
        }
        Op::Binary(op @ (BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax), _) => {
            let (sign, which) = op.name().split_at(1);
            let name = format!("p{which}{sign}{}", suffix(to));
            if to.bits(8) == 64 { masked(&name, to, &all, to) } else { on_integers(&name, to, &all) }
        }
        Op::Binary(BinaryOp::UMulHi, _) => on_integers("pmulhuw", to, &all),
        Op::Binary(BinaryOp::SMulHi, _) => on_integers("pmulhw", to, &all),
        Op::Binary(BinaryOp::RotateLeft, _) => {
            let (a, (count, ty)) = (&args[0].0, &args[1]);
            let is_constant = count.starts_with(|c: char| c.is_ascii_digit());
            match (ty.is_vector(), is_constant) {
                (_, true) => masked(&format!("prol{}", suffix(to)), to, &format!("{a}, {count} % {}", to.bits(8)), to),
                (true, _) => masked(&format!("prolv{}", suffix(to)), to, &all, to),
                _ => masked(&format!("prolv{}", suffix(to)), to, &format!("{a}, {} + {count}", constant(to, 0)), to),
            }
        }
        Op::Fma => at_width(&format!("vfmadd{}", suffix(to)), "", to, &all, &format!("-1{ROUNDING}")),
        Op::Compare(predicate) if to.is_bool() => compare(predicate, from, &all),
        // gcc takes exponential time to push an operator's comparison through a chain of selects.
        Op::Compare(Predicate::FNe) if has_avx2 => {
            at_width(&format!("cmp{}", suffix(from)), "", from, &format!("{all}, 4"), "")
        }
        Op::Convert(conversion) => convert(conversion, &args[0], to, has_avx512)?,
        Op::Vector(VectorOp::MulWords { signed }) => on_integers(
            if signed { "pmuldq" } else { "pmuludq" },
            to,
            &list(args, ", ", |side| viewed(Type::I32, side)),
        ),
        // gcc makes three slower instructions of these.
        Op::Vector(VectorOp::Shuffle) if target == Target::Avx2 && (to.lanes(), to.bits(8)) == (8, 32) => {
            let first = (0..2).find(|first| args[2].0 == list(0..8, ",", |lane| (first + 2 * lane).to_string()))?;
            let (sides, places) = (list(&args[..2], ", ", |side| viewed(Type::F32, side)), [0x88, 0xdd][first]);
            format!("__builtin_ia32_permdf256((f64x4)__builtin_ia32_shufps256({sides}, {places}), 0xd8)")
        }
        Op::Vector(VectorOp::MaskBits) => mask_bits(&args[0]),
        Op::Vector(VectorOp::Any) => format!("{} != 0", mask_bits(&args[0])),
        Op::Vector(VectorOp::All) => {
            let bits = if from.bits(8) == 16 { 2 * from.lanes() } else { from.lanes() };
            format!("(u32){} == {:#x}u", mask_bits(&args[0]), u32::MAX >> (32 - bits))
        }
        Op::Vector(VectorOp::Splat) if from.is_vector() => {
            join(&vec![args[0].clone(); (size(to) / size(from)) as usize])
        }
        Op::Vector(VectorOp::Concat) if from.is_vector() => join(args),
        Op::Vector(VectorOp::Slice { first, .. }) if to.is_vector() => {
            let (floats, index) = (viewed(Type::F32, &args[0]), u32::from(first) / to.lanes());
            match (size(from), size(to)) {
                (256, _) => format!("__builtin_ia32_vextractf128_ps256({floats}, {index})"),
                (_, bits) => {
                    format!("__builtin_ia32_extractf32x{0}_mask({floats}, {index}, (f32x{0}){{0}}, -1)", bits / 32)
                }
            }
        }
        _ => return None,
    })
}

/// A register of floats from two or four smaller ones.
fn join(parts: &[Operand]) -> String {
    if let [only] = parts {
        return viewed(Type::F32, only);
    }
    let (low, high) = parts.split_at(parts.len() / 2);
    match size(parts[0].1) * parts.len() as u32 {
        256 => format!("__builtin_ia32_vinsertf128_ps256(__builtin_ia32_ps256_ps({}), {}, 1)", join(low), join(high)),
        _ => format!(
            "__builtin_ia32_insertf32x8_mask(__builtin_ia32_ps512_256ps({}), {}, 1, (f32x16){{0}}, -1)",
            join(low),
            join(high)
        ),
    }
}

/// Shorts give two bits each.
fn mask_bits(mask: &Operand) -> String {
    match mask.1.bits(8) {
        64 => at_width("movmskpd", "", mask.1, &viewed(Type::F64, mask), ""),
        32 => at_width("movmskps", "", mask.1, &viewed(Type::F32, mask), ""),
        _ => format!("(u32){}", on_integers("pmovmskb", mask.1, &viewed(Type::I8, mask))),
    }
}

fn compare(predicate: Predicate, ty: Type, args: &str) -> String {
    use Predicate::*;
    let code = match predicate {
        Eq | FEq => 0,
        SLt | ULt | FLt => 1,
        SLe | ULe | FLe => 2,
        Ne | FNe => 4,
        SGe | UGe => 5,
        SGt | UGt => 6,
        FGe => 13,
        FGt => 14,
    };
    let sign = if predicate.is_signed() || ty.is_float() { "" } else { "u" };
    let rounding = if ty.is_float() && size(ty) == 512 { ROUNDING } else { "" };
    format!("__builtin_ia32_{sign}cmp{}{}_mask({args}, {code}, -1{rounding})", suffix(ty), size(ty))
}

fn select(args: &[Operand], ty: Type) -> String {
    let [mask, a, b] = [&args[0], &args[1], &args[2]];
    if mask.1.is_bool() {
        // gcc folds a blend into the instruction before it only if their types agree.
        let [a, b] = [a, b].map(|side| cast(if ty.is_float() { 'f' } else { 's' }, side));
        return format!("__builtin_ia32_blendm{}_{}_mask({b}, {a}, {})", suffix(ty), size(ty), mask.0);
    }
    let (name, narrowest, element) = match ty.bits(8) {
        64 => ("blendvpd", "", Type::F64),
        32 => ("blendvps", "", Type::F32),
        _ => ("pblendvb", "128", Type::I8),
    };
    at_width(name, narrowest, ty, &list([b, a, mask], ", ", |side| viewed(element, side)), "")
}

fn unary(op: UnaryOp, operand @ (a, ty): &Operand, has_avx512: bool) -> Option<String> {
    let (ty, letters) = (*ty, suffix(*ty));
    let round = |mode: u32| match size(ty) {
        512 => format!("__builtin_ia32_rndscale{letters}_mask({a}, {mode}, {}{ROUNDING})", unmasked(ty)),
        _ => at_width(&format!("round{letters}"), "", ty, &format!("{a}, {mode}"), ""),
    };
    // AVX-512's estimates are finer, so it uses them at every width.
    let estimate = |name: &str| {
        if has_avx512 {
            masked(&format!("{name}14ps"), ty, a, ty)
        } else {
            at_width(&format!("{name}ps"), "", ty, a, "")
        }
    };
    Some(match op {
        UnaryOp::Sqrt => at_width(&format!("sqrt{letters}"), "", ty, a, &format!("{}{ROUNDING}", unmasked(ty))),
        UnaryOp::Rint => round(8),
        UnaryOp::Floor => round(9),
        UnaryOp::Ceil => round(10),
        UnaryOp::Trunc => round(11),
        UnaryOp::RecipEstimate => estimate("rcp"),
        UnaryOp::RsqrtEstimate => estimate("rsqrt"),
        UnaryOp::Abs if ty.bits(8) == 64 => masked("pabsq", ty, a, ty),
        UnaryOp::Abs => on_integers(&format!("pabs{letters}"), ty, a),
        UnaryOp::Clz => masked(&format!("vplzcnt{letters}_"), ty, a, ty),
        UnaryOp::Popcount => count_nibbles(operand),
        // Unlike a flip of the sign's bit, gcc folds this into a fused multiplication.
        UnaryOp::FNeg => format!("-{}", viewed(ty.element(), operand)),
        UnaryOp::Not | UnaryOp::FAbs | UnaryOp::Ctz => return None,
    })
}

/// Counts the bits of each half byte by a table, and adds up a lane's bytes.
fn count_nibbles((a, ty): &Operand) -> String {
    let (bytes, shorts) = (Type::I8.with_lanes(ty.bytes(8)), Type::I16.with_lanes(ty.bytes(8) / 2));
    let name = type_name(bytes);
    let table = format!("({name}){{{}}}", list(0..bytes.lanes(), ",", |n| (n % 16).count_ones().to_string()));
    let count = |nibbles: &str| on_integers("pshufb", bytes, &format!("{table}, ({name})({nibbles}) & 15"));
    let counts = format!("{} + {}", count(a), count(&format!("{a} >> 4")));
    if ty.bits(8) == 64 {
        return format!("__builtin_ia32_psadbw{}({counts}, ({name}){{0}})", size(*ty));
    }
    let pairs = on_integers("pmaddubsw", shorts, &format!("{counts}, {}", constant(bytes, 1)));
    on_integers("pmaddwd", *ty, &format!("{pairs}, {}", constant(shorts, 1)))
}

fn convert(conversion: Conversion, operand @ (a, from): &Operand, to: Type, has_avx512: bool) -> Option<String> {
    use Conversion::*;
    let (from, rounded) = (*from, format!("{}{ROUNDING}", unmasked(to)));
    let kind = |ty: Type| {
        if ty.is_float() {
            'f'
        } else if matches!(conversion, SToF | FToS) {
            's'
        } else {
            'u'
        }
    };
    Some(match conversion {
        Bitcast => return None,
        SExt | ZExt => {
            let name = format!("pmov{}x{}{}", if conversion == SExt { 's' } else { 'z' }, suffix(from), suffix(to));
            // gcc 12 crashes if it joins a load of up to 8 bytes, their extension and a select under a mask register.
            let hidden =
                format!("({{ __auto_type epicl_part = {a}; __asm__(\"\" : \"+v\"(epicl_part)); epicl_part; }})");
            on_integers(&name, to, if has_avx512 && to.lanes() * from.bits(8) <= 64 { &hidden } else { a })
        }
        Narrow if has_avx512 => masked(&format!("pmov{}{}", suffix(from), suffix(to)), from, a, to),
        HalfToFloat => at_width("vcvtph2ps", "", to, a, &rounded),
        FloatToHalf => at_width("vcvtps2ph", "", from, &format!("{a}, 0"), &unmasked(to)),
        _ if from.bits(8) == to.bits(8) => {
            format!("__builtin_convertvector({}, {})", cast(kind(from), operand), with_kind(kind(to), to))
        }
        FToF if to.bits(8) == 64 => at_width("cvtps2pd", "", to, a, &rounded),
        FToF => at_width("cvtpd2ps", "", from, a, &rounded),
        SToF => at_width("cvtdq2pd", "", to, a, &unmasked(to)),
        FToS => at_width("cvttpd2dq", "", from, a, &rounded),
        _ => return None,
    })
}

/// gcc's names for the elements of AVX-512's moves.
fn mode(ty: Type) -> &'static str {
    match ty.element() {
        Type::I8 => "qi",
        Type::I16 => "hi",
        Type::I32 => "si",
        Type::I64 => "di",
        Type::F32 => "sf",
        _ => "df",
    }
}

fn masked_access(args: &[Operand], loaded: Type) -> String {
    let (address, mask, stored) =
        (format!("(void *){}", args[0].0), &args[args.len() - 1], args.get(1).filter(|_| args.len() == 3));
    let ty = stored.map_or(loaded, |stored| stored.1);
    let name = if ty.is_float() { format!("u{}", suffix(ty)) } else { format!("dqu{}", mode(ty)) };
    match (mask.1.is_bool(), stored) {
        (true, None) => {
            format!("__builtin_ia32_load{name}{}_mask({address}, {}, {})", size(ty), constant(ty, 0), mask.0)
        }
        (true, Some(value)) => {
            format!("__builtin_ia32_store{name}{}_mask({address}, {}, {})", size(ty), value.0, mask.0)
        }
        (false, None) => at_width("maskloadps", "", ty, &format!("{address}, {}", viewed(Type::I32, mask)), ""),
        (false, Some(value)) => at_width(
            "maskstoreps",
            "",
            ty,
            &format!("{address}, {}, {}", viewed(Type::I32, mask), viewed(Type::F32, value)),
            "",
        ),
    }
}

/// Base, offsets, a scatter's value, and mask.
fn scattered(args: &[Operand], loaded: Type, scale: u16) -> String {
    let (base, (offsets, offsets_type), mask) = (format!("(void *){}", args[0].0), &args[1], &args[args.len() - 1]);
    let ty = if args.len() == 4 { args[2].1 } else { loaded };
    let floats = ty.with_element(if ty.bits(8) == 64 { Type::F64 } else { Type::F32 });
    // Instructions with 64-bit offsets and words are named by the words that a register of that width would hold.
    let widest = size(ty).max(size(*offsets_type));
    let name =
        format!("{}iv{}{}", if offsets_type.bits(8) == 64 { 'd' } else { 's' }, widest / ty.bits(8), mode(floats));
    let zero = constant(floats, 0);
    match (args.len(), mask.1.is_bool()) {
        (4, _) => format!(
            "__builtin_ia32_scatter{name}({base}, {}, {offsets}, {}, {scale})",
            mask.0,
            viewed(floats.element(), &args[2])
        ),
        (_, true) => format!(
            "__builtin_ia32_gather{}{name}({zero}, {base}, {offsets}, {}, {scale})",
            if widest < 512 { "3" } else { "" },
            mask.0
        ),
        (_, false) => {
            let name = if size(ty) < widest { "div4sf256".into() } else { name };
            format!(
                "__builtin_ia32_gather{name}({zero}, {base}, {offsets}, {}, {scale})",
                viewed(floats.element(), mask)
            )
        }
    }
}
