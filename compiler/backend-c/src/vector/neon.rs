//! The NEON instructions that gcc does not pick by itself. On ARMv7 it keeps floats away from NEON altogether, because
//! NEON flushes denormals.

use crate::names::{list, type_name};
use epicl_abi::Target;
use epicl_ir::*;

pub fn expression(target: Target, op: Op, args: &[(String, Type)], to: Type) -> Option<String> {
    let template = if target == Target::Armv7 { armv7(op, args[0].1)? } else { aarch64(op, args[0].1, to)? };
    let (initial, constraint, inputs) = match op {
        Op::Fma => (format!(" = {}", args[2].0), "+w", &args[..2]),
        _ => (String::new(), "=&w", args),
    };
    let inputs = list(inputs, ", ", |(arg, _)| match op {
        Op::Vector(VectorOp::MulWords { .. }) if target == Target::Aarch64 => {
            format!("\"w\"(__builtin_convertvector({arg}, u32x2))")
        }
        _ => format!("\"w\"({arg})"),
    });
    let result = if to.is_vector() { type_name(to) } else { "u32x4".into() };
    let lane = match op {
        Op::Vector(VectorOp::Any) => "[0] != 0",
        Op::Vector(VectorOp::All) => "[0] == ~0u",
        _ => "",
    };
    Some(format!(
        "({{ {result} epicl_r{initial}; __asm__(\"{template}\" : \"{constraint}\"(epicl_r) : {inputs}); epicl_r{lane}; }})"
    ))
}

fn armv7(op: Op, from: Type) -> Option<String> {
    use {BinaryOp::*, Predicate::*};
    let bits = from.bits(8);
    Some(match op {
        Op::Unary(UnaryOp::Abs) => format!("vabs.s{bits} %q0, %q1"),
        Op::Unary(UnaryOp::Clz) => format!("vclz.i{bits} %q0, %q1"),
        Op::Binary(op @ (SMin | SMax | UMin | UMax | FAdd | FSub | FMul), _) => {
            let (kind, name) = op.name().split_at(1);
            format!("v{name}.{kind}{bits} %q0, %q1, %q2")
        }
        Op::Compare(FEq) => "vceq.f32 %q0, %q1, %q2".into(),
        Op::Compare(FNe) => "vceq.f32 %q0, %q1, %q2\\nvmvn %q0, %q0".into(),
        Op::Compare(FLt) => "vcgt.f32 %q0, %q2, %q1".into(),
        Op::Compare(FLe) => "vcge.f32 %q0, %q2, %q1".into(),
        Op::Compare(FGt) => "vcgt.f32 %q0, %q1, %q2".into(),
        Op::Compare(FGe) => "vcge.f32 %q0, %q1, %q2".into(),
        Op::Convert(Conversion::SToF) => "vcvt.f32.s32 %q0, %q1".into(),
        Op::Convert(Conversion::UToF) => "vcvt.f32.u32 %q0, %q1".into(),
        Op::Convert(Conversion::FToS) => "vcvt.s32.f32 %q0, %q1".into(),
        Op::Convert(Conversion::FToU) => "vcvt.u32.f32 %q0, %q1".into(),
        Op::Vector(VectorOp::MulWords { signed }) => {
            format!(
                "vmovn.i64 %e0, %q1\\nvmovn.i64 %f0, %q2\\nvmull.{}32 %q0, %e0, %f0",
                if signed { 's' } else { 'u' }
            )
        }
        _ => return None,
    })
}

fn aarch64(op: Op, from: Type, to: Type) -> Option<String> {
    use {BinaryOp::*, Conversion::*, UnaryOp::*};
    let arrangement =
        format!("{}{}", from.lanes(), ["b", "h", "s", "d"][from.bits(8).ilog2().checked_sub(3)? as usize]);
    let plain = |mnemonic: &str, operands: u32| {
        format!("{mnemonic} {}", list(0..=operands, ", ", |n| format!("%{n}.{arrangement}")))
    };
    Some(match op {
        Op::Unary(op @ (Abs | Clz)) => plain(op.name(), 1),
        Op::Unary(Sqrt) => plain("fsqrt", 1),
        Op::Unary(Floor) => plain("frintm", 1),
        Op::Unary(Ceil) => plain("frintp", 1),
        Op::Unary(Trunc) => plain("frintz", 1),
        Op::Unary(Rint) => plain("frintn", 1),
        Op::Binary(op @ (SMin | SMax | UMin | UMax), _) => plain(op.name(), 2),
        Op::Fma => plain("fmla", 2),
        Op::Convert(SToF) => plain("scvtf", 1),
        Op::Convert(UToF) => plain("ucvtf", 1),
        Op::Convert(FToS) => plain("fcvtzs", 1),
        Op::Convert(FToU) => plain("fcvtzu", 1),
        Op::Convert(FToF) if to.bits(8) == 64 => "fcvtl %0.2d, %1.2s".into(),
        Op::Convert(FToF) => "fcvtn %0.2s, %1.2d".into(),
        Op::Vector(VectorOp::MulWords { signed }) => {
            format!("{}mull %0.2d, %1.2s, %2.2s", if signed { 's' } else { 'u' })
        }
        Op::Vector(VectorOp::Any) => "umaxv %s0, %1.4s".into(),
        Op::Vector(VectorOp::All) => "uminv %s0, %1.4s".into(),
        _ => return None,
    })
}
