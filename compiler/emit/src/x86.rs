//! What SSE2, AVX2 and AVX-512 do better than GNU C's operators, by gcc's own names: `<immintrin.h>` takes too long to
//! read. Each function gives `None` on other targets and where there is no such instruction.

use crate::list;
use crate::scalar::is_signed;
use crate::simd::Simd;
use epicl_abi::Target;
use epicl_ir::*;

/// `_MM_FROUND_CUR_DIRECTION`, the last operand of AVX-512's floating-point instructions.
const ROUNDING: &str = ", 4";

impl Simd {
    fn has_avx2(self) -> bool {
        matches!(self.target, Target::Avx2 | Target::Avx512)
    }

    fn floats(self, ty: Type) -> &'static str {
        if self.is_wide(ty) { "pd" } else { "ps" }
    }

    /// An instruction that exists at every width. `narrowest` is the suffix of its 128-bit form; the 512-bit form
    /// takes `extra`, which holds a value for masked-out lanes and the mask.
    pub fn at_width(self, name: &str, narrowest: &str, args: &str, extra: &str) -> String {
        match self.width {
            4 => format!("__builtin_ia32_{name}{narrowest}({args})"),
            8 => format!("__builtin_ia32_{name}256({args})"),
            _ => format!("__builtin_ia32_{name}512_mask({args}, {extra})"),
        }
    }

    pub fn unmasked(self, ty: Type) -> String {
        format!("{}, -1", self.zero(ty))
    }

    pub fn x86_compare(self, predicate: Predicate, ty: Type, a: &str, b: &str) -> Option<String> {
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
        self.has_bit_masks().then(|| {
            if ty.is_float() {
                return format!("__builtin_ia32_cmp{}512_mask({a}, {b}, {code}, -1{ROUNDING})", self.floats(ty));
            }
            let (sign, size) = (if is_signed(predicate) { "" } else { "u" }, if self.is_wide(ty) { 'q' } else { 'd' });
            format!("__builtin_ia32_{sign}cmp{size}512_mask({a}, {b}, {code}, -1)")
        })
    }

    pub fn x86_mask_bits(self, mask: &str) -> Option<String> {
        self.target.is_x86().then(|| match self.has_bit_masks() {
            true => format!("((u32)(u16){mask})"),
            false => format!("((u32){})", self.at_width("movmskps", "", &self.as_type(Type::F32, mask), "")),
        })
    }

    pub fn x86_select(self, ty: Type, mask: &str, a: &str, b: &str) -> Option<String> {
        // gcc folds a blend into the instruction before it only if their types agree.
        if self.has_bit_masks() && !ty.is_float() {
            let size = if self.is_wide(ty) { 'q' } else { 'd' };
            let [a, b] = [a, b].map(|side| self.cast('s', ty, side));
            return Some(self.as_type(ty, &format!("__builtin_ia32_blendm{size}_512_mask({b}, {a}, {mask})")));
        }
        let float = if self.is_wide(ty) { Type::F64 } else { Type::F32 };
        let [a, b] = [a, b].map(|side| self.as_type(float, side));
        let blended = match self.has_bit_masks() {
            true => format!("__builtin_ia32_blendm{}_512_mask({b}, {a}, {mask})", self.floats(ty)),
            false => self.at_width(
                &format!("blendv{}", self.floats(ty)),
                "",
                &format!("{b}, {a}, {}", self.as_type(float, mask)),
                "",
            ),
        };
        self.has_avx2().then(|| self.as_type(ty, &blended))
    }

    pub fn x86_unary(self, op: UnaryOp, ty: Type, a: &str) -> Option<String> {
        let (floats, unmasked, register_bits) = (self.floats(ty), self.unmasked(ty), 32 * self.width);
        let round = |mode: u32| match self.width {
            16 => format!("__builtin_ia32_rndscale{floats}_mask({a}, {mode}, {unmasked}{ROUNDING})"),
            _ => self.at_width(&format!("round{floats}"), "", &format!("{a}, {mode}"), ""),
        };
        // AVX-512's estimates are finer, so it uses them at every width.
        let estimate = |name: &str| match self.target {
            Target::Avx512 => format!("__builtin_ia32_{name}14ps{register_bits}_mask({a}, {unmasked})"),
            _ => self.at_width(&format!("{name}ps"), "", a, ""),
        };
        Some(match op {
            _ if !self.target.is_x86() => return None,
            UnaryOp::Sqrt => self.at_width(&format!("sqrt{floats}"), "", a, &format!("{unmasked}{ROUNDING}")),
            UnaryOp::Rint => round(8),
            UnaryOp::Floor => round(9),
            UnaryOp::Ceil => round(10),
            UnaryOp::Trunc => round(11),
            UnaryOp::RecipEstimate => estimate("rcp"),
            UnaryOp::RsqrtEstimate => estimate("rsqrt"),
            UnaryOp::Abs if self.has_avx2() && !self.is_wide(ty) => {
                self.as_type(ty, &self.at_width("pabsd", "128", a, &unmasked))
            }
            UnaryOp::Popcount if self.has_avx2() => self.count_nibbles(ty, a),
            UnaryOp::Clz if self.target == Target::Avx512 => {
                let size = if self.is_wide(ty) { 'q' } else { 'd' };
                self.as_type(ty, &format!("__builtin_ia32_vplzcnt{size}_{register_bits}_mask({a}, {unmasked})"))
            }
            _ => return None,
        })
    }

    /// Counts the bits of each half byte by a table, and adds up a lane's bytes.
    fn count_nibbles(self, ty: Type, a: &str) -> String {
        let (bytes, unmasked) = (self.of_bits(8, false), self.unmasked(Type::I32));
        let table = format!("({bytes}){{{}}}", list(0..4 * self.width, ",", |n| (n % 16).count_ones().to_string()));
        let count =
            |nibbles: &str| self.at_width("pshufb", "128", &format!("{table}, ({bytes})({nibbles}) & 15"), &unmasked);
        let counts = format!("{} + {}", count("c_"), count("c_ >> 4"));
        let total = match self.is_wide(ty) {
            true => format!("__builtin_ia32_psadbw{}({counts}, ({bytes}){{0}})", 32 * self.width),
            false => {
                let pairs = self.at_width("pmaddubsw", "128", &format!("{counts}, SPLAT_{bytes}(1)"), &unmasked);
                self.at_width("pmaddwd", "128", &format!("{pairs}, SPLAT_{}(1)", self.of_bits(16, false)), &unmasked)
            }
        };
        format!("({{ {} c_ = {a}; {}; }})", self.type_name(ty), self.as_type(ty, &total))
    }

    pub fn x86_binary(self, op: BinaryOp, ty: Type, a: &str, b: &str) -> Option<String> {
        let (args, unmasked) = (format!("{a}, {b}"), self.unmasked(ty));
        let (sign, which) = op.name().split_at(1);
        match op {
            BinaryOp::FMin | BinaryOp::FMax if self.target.is_x86() => {
                Some(self.at_width(&format!("{which}{}", self.floats(ty)), "", &args, &format!("{unmasked}{ROUNDING}")))
            }
            BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax
                if self.has_avx2() && (!self.is_wide(ty) || self.has_bit_masks()) =>
            {
                let size = if self.is_wide(ty) { 'q' } else { 'd' };
                Some(self.as_type(ty, &self.at_width(&format!("p{which}{sign}{size}"), "128", &args, &unmasked)))
            }
            _ => None,
        }
    }

    pub fn x86_fma(self, ty: Type, a: &str, b: &str, c: &str) -> Option<String> {
        let name = format!("vfmadd{}", self.floats(ty));
        self.has_avx2().then(|| self.at_width(&name, "", &format!("{a}, {b}, {c}"), &format!("-1{ROUNDING}")))
    }

    pub fn x86_mul_low_words(self, signed: bool, a: &str, b: &str) -> Option<String> {
        let args = list([a, b], ", ", |side| self.as_type(Type::I32, side));
        let product = self.at_width(if signed { "pmuldq" } else { "pmuludq" }, "128", &args, &self.unmasked(Type::I64));
        (self.has_avx2() || (self.target.is_x86() && !signed)).then(|| self.as_type(Type::I64, &product))
    }

    /// The products of words whose upper halves are 0, and which are below 2^15 but for one that may be a signed short.
    /// This takes half the time of a whole multiplication on most processors.
    pub fn x86_mul_small(self, a: &str, b: &str) -> Option<String> {
        let product = self.at_width("pmaddwd", "128", &format!("{a}, {b}"), &self.unmasked(Type::I32));
        self.target.is_x86().then(|| self.as_type(Type::I32, &product))
    }

    /// A rotation by a constant: one instruction on AVX-512, and for whole bytes one shuffle on AVX2.
    pub fn x86_rotate(self, ty: Type, a: &str, count: u32) -> Option<String> {
        let (size, bytes) = if self.is_wide(ty) { ('q', 8) } else { ('d', 4) };
        let rotated = match self.target {
            Target::Avx512 => {
                format!("__builtin_ia32_prol{size}{}_mask({a}, {count}, {})", 32 * self.width, self.unmasked(ty))
            }
            Target::Avx2 if count.is_multiple_of(8) => {
                let source = |byte: u32| byte / bytes * bytes + (byte + bytes - count / 8) % bytes;
                let name = format!("u8x{}", 4 * self.width);
                format!(
                    "__builtin_shuffle(({name}){a}, ({name}){{{}}})",
                    list(0..4 * self.width, ",", |byte| source(byte).to_string())
                )
            }
            _ => return None,
        };
        Some(self.as_type(ty, &rotated))
    }

    pub fn x86_convert(self, conversion: Conversion, a: &str) -> Option<String> {
        let shorts = format!("u16x{}", self.width.max(8));
        match conversion {
            Conversion::HalfToFloat => {
                let packed = match self.width {
                    4 => format!("__builtin_shuffle(({shorts}){a}, ({shorts}){{0, 2, 4, 6, 0, 2, 4, 6}})"),
                    _ => self.pack(16, a),
                };
                Some(self.at_width("vcvtph2ps", "", &packed, &format!("{}{ROUNDING}", self.unmasked(Type::F32))))
            }
            Conversion::FloatToHalf => {
                let packed = self.at_width("vcvtps2ph", "", &format!("{a}, 0"), &format!("({shorts}){{0}}, -1"));
                Some(self.at_width("pmovzxwd", "128", &packed, &self.unmasked(Type::I32)))
            }
            _ => None,
        }
    }

    pub fn x86_half(self, a: &str, half: u32) -> Option<String> {
        let a = self.as_type(Type::F32, a);
        match self.width {
            8 => Some(format!("__builtin_ia32_vextractf128_ps256({a}, {half})")),
            16 => Some(format!("__builtin_ia32_extractf32x8_mask({a}, {half}, (f32x8){{0}}, -1)")),
            _ => None,
        }
    }

    pub fn x86_widen(self, from: char, to: char, half: &str) -> Option<String> {
        let (name, extra) = match (from, to) {
            ('u', 'u') => ("pmovzxdq", self.unmasked(Type::I64)),
            ('s', 's') => ("pmovsxdq", self.unmasked(Type::I64)),
            ('s', 'f') => ("cvtdq2pd", self.unmasked(Type::F64)),
            ('f', 'f') => ("cvtps2pd", self.unmasked(Type::F64) + ROUNDING),
            _ => return None,
        };
        (self.width > 4).then(|| self.cast(to, Type::I64, &self.at_width(name, "", half, &extra)))
    }

    pub fn x86_join_halves(self, low: &str, high: &str) -> Option<String> {
        let [low, high] = [low, high].map(|half| format!("(f32x{}){half}", self.width / 2));
        match self.width {
            8 => Some(format!("__builtin_ia32_vinsertf128_ps256(__builtin_ia32_ps256_ps({low}), {high}, 1)")),
            16 => Some(format!(
                "__builtin_ia32_insertf32x8_mask(__builtin_ia32_ps512_256ps({low}), {high}, 1, {})",
                self.unmasked(Type::F32)
            )),
            _ => None,
        }
    }

    /// A register of floats from its 128-bit pieces.
    pub fn join_quads(self, quads: &[String]) -> String {
        let (low, high) = quads.split_at(quads.len() / 2);
        let half = Simd::new(self.target, self.width / 2);
        let joined = (quads.len() > 1).then(|| self.x86_join_halves(&half.join_quads(low), &half.join_quads(high)));
        joined.flatten().unwrap_or_else(|| quads[0].clone())
    }

    pub fn quad(self, a: &str, index: u32) -> String {
        let a = self.as_type(Type::F32, a);
        match self.width {
            16 => format!("__builtin_ia32_extractf32x4_mask({a}, {index}, (f32x4){{0}}, -1)"),
            _ => self.x86_half(&a, index).unwrap_or(a),
        }
    }

    pub fn x86_load_small(self, bits: u32, address: &str) -> Option<String> {
        let bytes = self.width * bits / 8;
        let source = match bytes {
            4 => format!("(u32x4){{UNALIGNED(u32, 1, {address})}}"),
            8 => format!("(u64x2){{UNALIGNED(u64, 1, {address})}}"),
            _ => format!("*(u{bits}x{}_unaligned *)({address})", self.width),
        };
        self.has_avx2().then(|| self.x86_widen_small(bits, &source))
    }

    /// The first bytes or shorts of a register of at least 128 bits, each in a lane. It needs AVX2.
    pub fn x86_widen_small(self, bits: u32, a: &str) -> String {
        let name = if bits == 8 { "pmovzxbd" } else { "pmovzxwd" };
        self.as_type(Type::I32, &self.at_width(name, "128", a, &self.unmasked(Type::I32)))
    }

    pub fn x86_pack(self, bits: u32, a: &str) -> Option<String> {
        let (name, bytes) = (format!("u{bits}x{}", self.width), bits / 8);
        // gcc 12 would take the lanes out one by one.
        if self.has_bit_masks() {
            let size = if bits == 8 { 'b' } else { 'w' };
            return Some(format!("(({name})__builtin_ia32_pmovd{size}512_mask({a}, ({name}){{0}}, -1))"));
        }
        if !self.has_avx2() {
            return None;
        }
        // To the front of each 128-bit half, and then the halves together.
        let source = |byte: u32| byte / 16 * 16 + byte % (4 * bytes) / bytes * 4 + byte % bytes;
        let all = format!("u8x{}", 4 * self.width);
        let mut packed = format!(
            "__builtin_shuffle(({all}){a}, ({all}){{{}}})",
            list(0..4 * self.width, ",", |byte| source(byte).to_string())
        );
        if self.width == 8 {
            let joined = format!(
                "({{ u32x8 p_ = (u32x8){packed}; {}; }})",
                self.shuffle(Type::I32, "p_", "p_", |lane| lane % bytes + lane / bytes % 2 * 4)
            );
            packed = self.x86_half(&joined, 0)?;
        }
        Some(match self.width * bytes {
            4 => format!("(({name})((u32x4){packed})[0])"),
            8 => format!("(({name})((u64x2){packed})[0])"),
            _ => format!("(({name}){packed})"),
        })
    }

    /// Touches only the elements of the lanes in `mask`, which suits `ty`.
    pub fn masked_load(self, ty: Type, address: &str, mask: &str) -> Option<String> {
        let float = if self.is_wide(ty) { Type::F64 } else { Type::F32 };
        if let (true, bits @ (8 | 16)) = (self.has_bit_masks(), ty.bits(8)) {
            let name = if bits == 8 { "loaddquqi128" } else { "loaddquhi256" };
            let loaded = format!("__builtin_ia32_{name}_mask((void *)({address}), (u{bits}x16){{0}}, {mask})");
            return Some(self.x86_widen_small(bits, &loaded));
        }
        let loaded = match self.width {
            16 => format!(
                "__builtin_ia32_loadu{}512_mask((void *)({address}), {}, {mask})",
                self.floats(ty),
                self.zero(float)
            ),
            _ => self.at_width("maskloadps", "", &format!("(void *)({address}), {mask}"), ""),
        };
        self.has_masked_access(ty).then(|| self.as_type(ty, &loaded))
    }

    pub fn masked_store(self, ty: Type, address: &str, mask: &str, a: &str) -> Option<String> {
        let float = if self.is_wide(ty) { Type::F64 } else { Type::F32 };
        if let (true, bits @ (8 | 16)) = (self.has_bit_masks(), ty.bits(8)) {
            let size = if bits == 8 { 'b' } else { 'w' };
            return Some(format!("__builtin_ia32_pmovd{size}512mem_mask((void *)({address}), {a}, {mask});"));
        }
        self.has_masked_access(ty).then(|| match self.width {
            16 => format!(
                "__builtin_ia32_storeu{}512_mask((void *)({address}), {}, {mask});",
                self.floats(ty),
                self.as_type(float, a)
            ),
            // AMD's processors take some twenty cycles over this even where no lane is active.
            _ => {
                let store = self.at_width(
                    "maskstoreps",
                    "",
                    &format!("(void *)({address}), {mask}, {}", self.as_type(Type::F32, a)),
                    "",
                );
                let (bits, all) = (self.mask_bits(mask), (1 << self.width) - 1);
                format!("if ({bits} == {all}) {} else if ({bits}) {store};", self.store(ty, address, a))
            }
        })
    }

    /// Of words, where [`Simd::has_masked_access`].
    pub fn masked_gather(self, base: &str, offsets: &str, scale: i64, mask: &str) -> String {
        let mask = if self.has_bit_masks() { mask.into() } else { self.as_type(Type::F32, mask) };
        format!(
            "__builtin_ia32_gathersiv{}sf({}, (void *)({base}), {offsets}, {mask}, {scale})",
            self.width,
            self.zero(Type::F32)
        )
    }

    /// By one half of the offsets.
    pub fn masked_gather_of_doubles(self, base: &str, (offsets, half): (&str, u32), scale: i64, mask: &str) -> String {
        let mask = if self.has_bit_masks() { mask.into() } else { self.as_type(Type::F64, mask) };
        let offsets = self
            .x86_half(offsets, half)
            .unwrap_or_else(|| self.shuffle(Type::I32, offsets, offsets, |lane| 2 * half + lane % 2));
        format!(
            "__builtin_ia32_gathersiv{}df({}, (void *)({base}), (s32x{}){offsets}, {mask}, {scale})",
            self.width / 2,
            self.zero(Type::F64),
            (self.width / 2).max(4)
        )
    }

    pub fn has_masked_access(self, ty: Type) -> bool {
        self.has_avx2() && ty.bits(8) >= 32
    }
}
