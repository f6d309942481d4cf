//! NEON instructions that gcc does not pick by itself. On ARMv7 it keeps floats away from NEON altogether, because
//! NEON flushes denormals. Each function gives `None` on other targets and where there is no such instruction.

use crate::list;
use crate::scalar::is_signed;
use crate::simd::Simd;
use epicl_abi::Target;
use epicl_ir::*;

impl Simd {
    /// `accumulator` is both read and written.
    fn instruction(self, mnemonic: &str, result: Type, accumulator: Option<&str>, args: &[&str]) -> String {
        let lanes = if self.is_wide(result) { "2d" } else { "4s" };
        let register = |n: usize| if self.target == Target::Armv7 { format!("%q{n}") } else { format!("%{n}.{lanes}") };
        let (registers, inputs) =
            (list(0..=args.len(), ", ", register), list(args, ", ", |arg| format!("\"w\"({arg})")));
        let (initial, constraint) = accumulator.map_or((String::new(), '='), |value| (format!(" = {value}"), '+'));
        format!(
            "({{ {} n_{initial}; __asm__(\"{mnemonic} {registers}\" : \"{constraint}w\"(n_) : {inputs}); n_; }})",
            self.type_name(result)
        )
    }

    pub fn neon_compare(self, predicate: Predicate, ty: Type, a: &str, b: &str) -> Option<String> {
        let compare = |mnemonic, args: [&str; 2]| self.instruction(mnemonic, Type::I32, None, &args);
        Some(match predicate {
            _ if self.target != Target::Armv7 || ty != Type::F32 || is_signed(predicate) => return None,
            Predicate::FEq => compare("vceq.f32", [a, b]),
            Predicate::FLt => compare("vcgt.f32", [b, a]),
            Predicate::FLe => compare("vcge.f32", [b, a]),
            Predicate::FGt => compare("vcgt.f32", [a, b]),
            Predicate::FGe => compare("vcge.f32", [a, b]),
            _ => format!("(~{})", compare("vceq.f32", [a, b])),
        })
    }

    pub fn neon_unary(self, op: UnaryOp, ty: Type, a: &str) -> Option<String> {
        let mnemonic = match (self.target, op) {
            (Target::Aarch64, UnaryOp::Sqrt) => "fsqrt",
            (Target::Aarch64, UnaryOp::Floor) => "frintm",
            (Target::Aarch64, UnaryOp::Ceil) => "frintp",
            (Target::Aarch64, UnaryOp::Trunc) => "frintz",
            (Target::Aarch64, UnaryOp::Rint) => "frintn",
            (Target::Aarch64, UnaryOp::Clz) if !self.is_wide(ty) => "clz",
            (Target::Armv7, UnaryOp::Clz) if !self.is_wide(ty) => "vclz.i32",
            _ => return None,
        };
        Some(self.instruction(mnemonic, ty, None, &[a]))
    }

    pub fn neon_binary(self, op: BinaryOp, ty: Type, a: &str, b: &str) -> Option<String> {
        let (kind, name) = op.name().split_at(1);
        let is_extreme = matches!(op, BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax);
        let mnemonic = match self.target {
            _ if self.is_wide(ty) => return None,
            Target::Aarch64 if is_extreme => op.name().into(),
            Target::Armv7 if is_extreme || matches!(op, BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul) => {
                format!("v{name}.{kind}32")
            }
            _ => return None,
        };
        Some(self.instruction(&mnemonic, ty, None, &[a, b]))
    }

    pub fn neon_fma(self, ty: Type, a: &str, b: &str, c: &str) -> Option<String> {
        (self.target == Target::Aarch64).then(|| self.instruction("fmla", ty, Some(c), &[a, b]))
    }

    pub fn neon_convert(self, conversion: Conversion, to: Type, a: &str) -> Option<String> {
        let mnemonic = match conversion {
            _ if self.target != Target::Armv7 || self.is_wide(to) => return None,
            Conversion::SToF => "vcvt.f32.s32",
            Conversion::UToF => "vcvt.f32.u32",
            Conversion::FToS => "vcvt.s32.f32",
            Conversion::FToU => "vcvt.u32.f32",
            _ => return None,
        };
        Some(self.instruction(mnemonic, to, None, &[a]))
    }
}
