//! C for operations on one vector register, in GNU C's own terms where the target has nothing better.
//!
//! A register has `width` lanes of 32 bits or half as many of 64. Here bytes and shorts sit in 32-bit lanes whose upper
//! bits mean nothing. A mask is a vector of 0 and -1, or on AVX-512 a bit for each lane. Operands are repeated freely, so
//! they should be names.

use crate::{list, scalar};
use epicl_abi::Target;
use epicl_ir::*;

#[derive(Clone, Copy)]
pub struct Simd {
    pub target: Target,
    pub width: u32,
}

impl Simd {
    pub fn new(target: Target, width: u32) -> Self {
        Self { target, width }
    }

    pub fn has_bit_masks(self) -> bool {
        self.width == 16
    }

    /// The bits of a lane.
    pub fn bits(self, ty: Type) -> u32 {
        ty.bits(self.target.pointer_bytes()).max(32)
    }

    pub fn is_wide(self, ty: Type) -> bool {
        self.bits(ty) == 64
    }

    pub fn lanes(self, ty: Type) -> u32 {
        self.width * 32 / self.bits(ty)
    }

    /// `kind` is `u`, `s` or `f`.
    pub fn named(self, kind: char, ty: Type) -> String {
        format!("{kind}{}x{}", self.bits(ty), self.lanes(ty))
    }

    pub fn lane_type(self, ty: Type) -> String {
        format!("{}{}", if ty.is_float() { 'f' } else { 'u' }, self.bits(ty))
    }

    pub fn type_name(self, ty: Type) -> String {
        match ty {
            Type::Bool if self.has_bit_masks() => "u16".into(),
            _ => self.named(if ty.is_float() { 'f' } else { 'u' }, ty),
        }
    }

    /// The types and macros for this width. C allows a type to be defined again.
    pub fn declarations(self) -> String {
        let (mut text, width) = (String::new(), self.width);
        for (lane, bytes, counts) in [
            ("8", 1, [width, 2 * width]),
            ("16", 2, [width, 8]),
            ("32", 4, [width, width / 2]),
            ("64", 8, [width / 2, 2]),
        ] {
            for count in
                counts.into_iter().chain([16 / bytes, 4 * width / bytes]).collect::<std::collections::BTreeSet<_>>()
            {
                for kind in ["u", "s", "f"].into_iter().filter(|&kind| kind != "f" || bytes >= 4) {
                    let name = format!("{kind}{lane}x{count}");
                    put!(
                        text,
                        "#ifndef SPLAT_{name}\ntypedef {kind}{lane} {name} __attribute__((vector_size({})));",
                        count * bytes
                    );
                    put!(text, "typedef {name} {name}_unaligned __attribute__((aligned(1)));");
                    put!(
                        text,
                        "#define SPLAT_{name}(x) ({{ {kind}{lane} x_ = (x); ({name}){{{}}}; }})\n#endif",
                        list(0..count, ",", |_| "x_".into())
                    );
                }
            }
        }
        text
    }

    pub fn cast(self, kind: char, ty: Type, a: &str) -> String {
        format!("(({}){a})", self.named(kind, ty))
    }

    /// The same bits, as `ty` is held.
    pub fn as_type(self, ty: Type, a: &str) -> String {
        format!("(({}){a})", self.type_name(ty))
    }

    pub fn place(self, ty: Type, address: &str) -> String {
        format!("(*({}_unaligned *)({address}))", self.type_name(ty))
    }

    pub fn zero(self, ty: Type) -> String {
        format!("(({}){{0}})", self.type_name(ty))
    }

    pub fn splat(self, ty: Type, scalar: &str) -> String {
        match ty {
            Type::Bool if self.has_bit_masks() => format!("((u16)-(u32){scalar})"),
            Type::Bool => self.splat(Type::I32, &format!("-(u32){scalar}")),
            Type::Ptr => format!("SPLAT_{}((usize){scalar})", self.type_name(ty)),
            _ => format!("SPLAT_{}({scalar})", self.type_name(ty)),
        }
    }

    pub fn build(self, ty: Type, lane: impl FnMut(u32) -> String) -> String {
        format!("(({}){{{}}})", self.type_name(ty), list(0..self.lanes(ty), ", ", lane))
    }

    /// `stride` times each lane's number, counted from `first`.
    pub fn counting(self, ty: Type, first: u32, stride: i64) -> String {
        self.build(ty, |lane| (i64::from(first + lane) * stride).to_string())
    }

    /// Picks lanes from `a` and then `b`, which are held as `ty`.
    pub fn shuffle(self, ty: Type, a: &str, b: &str, mut index: impl FnMut(u32) -> u32) -> String {
        let indices = self.build(Type::int(self.bits(ty) / 8), |lane| index(lane).to_string());
        format!("__builtin_shuffle({}, {}, {indices})", self.as_type(ty, a), self.as_type(ty, b))
    }

    /// Gives the upper bits of a byte's or a short's lane their meaning.
    pub fn extended(self, ty: Type, signed: bool, a: &str) -> String {
        match (32u32.saturating_sub(ty.bits(8)), signed) {
            (0, _) => a.into(),
            (spare, true) => {
                self.as_type(ty, &format!("({} >> {spare})", self.cast('s', ty, &format!("({a} << {spare})"))))
            }
            (spare, false) => format!("({a} & {}u)", u32::MAX >> spare),
        }
    }

    /// A mask for the lanes of `ty`, so for 64-bit lanes a half, which [`Simd::join_masks`] completes.
    pub fn compare(self, predicate: Predicate, ty: Type, a: &str, b: &str) -> String {
        self.native_compare(predicate, ty, a, b).unwrap_or_else(|| {
            let [a, b] =
                [a, b].map(|side| if scalar::is_signed(predicate) { self.cast('s', ty, side) } else { side.into() });
            self.as_type(Type::Bool, &format!("({a} {} {b})", scalar::comparison(predicate)))
        })
    }

    pub fn join_masks(self, low: &str, high: &str) -> String {
        if self.has_bit_masks() { format!("((u16)({low} | {high} << 8))") } else { self.low_words(low, high) }
    }

    /// The half of a mask that suits one register of 64-bit lanes.
    pub fn half_mask(self, mask: &str, half: u32) -> String {
        if self.has_bit_masks() {
            return format!("((u8)({mask} >> {}))", 8 * half);
        }
        self.shuffle(Type::I32, mask, mask, |lane| (half * self.width + lane) / 2)
    }

    /// A bit for each lane of a mask.
    pub fn mask_bits(self, mask: &str) -> String {
        self.x86_mask_bits(mask).unwrap_or_else(|| {
            let weighted = format!("{mask} & {}", self.build(Type::I32, |lane| (1 << lane).to_string()));
            format!(
                "({{ {} w_ = {weighted}; {}; }})",
                self.type_name(Type::I32),
                list(0..self.width, " | ", |lane| format!("w_[{lane}]"))
            )
        })
    }

    pub fn select(self, ty: Type, mask: &str, a: &str, b: &str) -> String {
        if ty == Type::Bool {
            return format!("(({mask} & {a}) | (~{mask} & {b}))");
        }
        self.x86_select(ty, mask, a, b).unwrap_or_else(|| {
            let [a, b] = [a, b].map(|side| self.as_type(Type::I32, side));
            self.as_type(ty, &format!("({{ {} m_ = {mask}; (m_ & {a}) | (~m_ & {b}); }})", self.type_name(Type::I32)))
        })
    }

    pub fn unary(self, op: UnaryOp, ty: Type, a: &str) -> String {
        let (bits, name) = (self.bits(ty), self.type_name(ty));
        let all = |byte: u8| scalar::constant(Type::int(bits / 8), u64::from_ne_bytes([byte; 8]) >> (64 - bits));
        let sign_bit = scalar::constant(Type::int(bits / 8), 1 << (bits - 1));
        self.x86_unary(op, ty, a).or_else(|| self.neon_unary(op, ty, a)).unwrap_or_else(|| match op {
            UnaryOp::Not => format!("(~{a})"),
            UnaryOp::Abs => {
                let sign = self.as_type(ty, &format!("({} >> {})", self.cast('s', ty, a), bits - 1));
                format!("(({a} ^ {sign}) - {sign})")
            }
            UnaryOp::FNeg => self.as_type(ty, &format!("({} ^ {sign_bit})", self.cast('u', ty, a))),
            UnaryOp::FAbs => self.as_type(ty, &format!("({} & ~{sign_bit})", self.cast('u', ty, a))),
            UnaryOp::Popcount => format!(
                "({{ {name} p_ = {a}; p_ -= p_ >> 1 & {0}; p_ = (p_ & {1}) + (p_ >> 2 & {1}); p_ = (p_ + (p_ >> 4)) & {2}; {3} p_ & 127; }})",
                all(0x55),
                all(0x33),
                all(0x0f),
                list(3..bits.ilog2(), " ", |step| format!("p_ += p_ >> {};", 1 << step))
            ),
            UnaryOp::Ctz => self.unary(UnaryOp::Popcount, ty, &format!("(~{a} & ({a} - 1))")),
            UnaryOp::Clz => {
                let smear = list(0..bits.ilog2(), " ", |step| format!("z_ |= z_ >> {};", 1 << step));
                format!("({{ {name} z_ = {a}; {smear} {}; }})", self.unary(UnaryOp::Popcount, ty, "~z_"))
            }
            _ => self.build(ty, |lane| format!("__builtin_{}{}({a}[{lane}])", op.name(), if bits == 32 { "f" } else { "" })),
        })
    }

    /// An operator, a minimum or a maximum.
    pub fn binary(self, op: BinaryOp, ty: Type, a: &str, b: &str) -> String {
        self.x86_binary(op, ty, a, b).or_else(|| self.neon_binary(op, ty, a, b)).unwrap_or_else(|| {
            match scalar::picks_first(op) {
                Some(predicate) => self.select(ty, &self.compare(predicate, ty, a, b), a, b),
                None => format!("({a} {} {b})", scalar::operator(op).expect("an operator")),
            }
        })
    }

    pub fn mul_add(self, ty: Type, a: &str, b: &str, c: &str) -> String {
        let fused = || self.x86_fma(ty, a, b, c).or_else(|| self.neon_fma(ty, a, b, c));
        (self.target.has_fma(self.bits(ty)).then(fused).flatten())
            .unwrap_or_else(|| self.binary(BinaryOp::FAdd, ty, &self.binary(BinaryOp::FMul, ty, a, b), c))
    }

    /// The 64-bit products of the low words of 64-bit lanes.
    pub fn mul_low_words(self, signed: bool, a: &str, b: &str) -> String {
        self.x86_mul_low_words(signed, a, b).unwrap_or_else(|| {
            let word = |side: &str, lane: u32| {
                format!("({}64)({0}32){}[{lane}]", if signed { 's' } else { 'u' }, self.as_type(Type::I64, side))
            };
            self.build(Type::I64, |lane| format!("{} * {}", word(a, lane), word(b, lane)))
        })
    }

    /// The low (0) or high (1) halves of the products of 32-bit lanes.
    pub fn mul_half(self, signed: bool, half: u32, a: &str, b: &str) -> String {
        if self.has_bit_masks() {
            let odd_words = |side: &str| format!("({} >> 32)", self.as_type(Type::I64, side));
            let (even, odd) =
                (self.mul_low_words(signed, a, b), self.mul_low_words(signed, &odd_words(a), &odd_words(b)));
            let [even, odd] = [even, odd].map(|products| self.cast('s', Type::I32, &products));
            let merged =
                if half == 0 { format!("{odd}, 0xa0, {even}, 0xaaaa") } else { format!("{even}, 0xf5, {odd}, 0x5555") };
            return self.as_type(Type::I32, &format!("__builtin_ia32_pshufd512_mask({merged})"));
        }
        // Everything stays within 128-bit pieces, where each shuffle is one cheap instruction.
        let doubled = |side: &str, pair: u32| {
            let shuffled = self.shuffle(Type::I32, "w_", "w_", |lane| lane / 4 * 4 + 2 * pair + lane % 4 / 2);
            format!("({{ {} w_ = {}; {shuffled}; }})", self.type_name(Type::I32), self.as_type(Type::I32, side))
        };
        let [low, high] = [0, 1].map(|pair| self.mul_low_words(signed, &doubled(a, pair), &doubled(b, pair)));
        let word = |lane| lane / 4 * 4 + lane % 4 / 2 * self.width + lane % 2 * 2 + half;
        self.as_type(Type::I32, &self.shuffle(Type::F32, &low, &high, word))
    }

    /// The high halves of the products of 32-bit or 64-bit lanes.
    pub fn mul_high(self, ty: Type, signed: bool, a: &str, b: &str) -> String {
        if !self.is_wide(ty) {
            return self.mul_half(signed, 1, a, b);
        }
        let [low, across, down, high] =
            [("x_", "y_"), ("(x_ >> 32)", "y_"), ("x_", "(y_ >> 32)"), ("(x_ >> 32)", "(y_ >> 32)")]
                .map(|(x, y)| self.mul_low_words(false, x, y));
        let signs = if signed { " - (y_ & -(x_ >> 63)) - (x_ & -(y_ >> 63))" } else { "" };
        format!(
            "({{ {} x_ = {a}, y_ = {b}, t_ = {across} + ({low} >> 32); \
             {high} + (t_ >> 32) + (({down} + (t_ & 0xffffffffu)) >> 32){signs}; }})",
            self.type_name(ty)
        )
    }

    /// The element of so many bytes that lies in each word at `offset`, of which only the two lowest bits count.
    pub fn part_of_word(self, bytes: u32, words: &str, offset: &str) -> String {
        match bytes {
            4 => words.into(),
            _ => format!("({words} >> ({offset} << 3 & 24) & {}u)", (1 << (8 * bytes)) - 1),
        }
    }

    /// Converts each of `count` lanes to `to`, as a C cast would.
    pub fn convert_lanes(self, a: &str, to: &str, count: u32) -> String {
        if self.target == Target::Armv7 {
            // gcc 4.8 has no `__builtin_convertvector`.
            return format!(
                "({{ __typeof__({a}) c_ = {a}; ({to}x{count}){{{}}}; }})",
                list(0..count, ", ", |lane| format!("c_[{lane}]"))
            );
        }
        format!("__builtin_convertvector({a}, {to}x{count})")
    }

    /// Between types with lanes of one size.
    pub fn convert(self, conversion: Conversion, from: Type, to: Type, a: &str) -> String {
        let (bits, count) = (self.bits(to), self.lanes(to));
        let native = self.x86_convert(conversion, a).or_else(|| self.neon_convert(conversion, to, a));
        self.as_type(
            to,
            &native.unwrap_or_else(|| match conversion {
                Conversion::SToF => self.convert_lanes(&self.cast('s', from, a), &format!("f{bits}"), count),
                Conversion::UToF => self.convert_lanes(a, &format!("f{bits}"), count),
                Conversion::FToS => self.convert_lanes(a, &format!("s{bits}"), count),
                Conversion::FToU => self.convert_lanes(a, &format!("u{bits}"), count),
                _ => a.into(),
            }),
        )
    }

    /// Converts half of the 32-bit lanes of `a`, read as `from`, to 64-bit lanes of the kind `to`.
    pub fn widen(self, from: char, to: char, a: &str, half: u32) -> String {
        let count = self.width / 2;
        let a = self.cast(from, Type::I32, a);
        let piece = self.x86_half(&a, half).map_or_else(
            || {
                format!(
                    "({{ __typeof__({a}) h_ = {a}; ({from}32x{count}){{{}}}; }})",
                    list(0..count, ", ", |lane| format!("h_[{}]", half * count + lane))
                )
            },
            |piece| format!("(({from}32x{count}){piece})"),
        );
        self.x86_widen(from, to, &piece).unwrap_or_else(|| self.convert_lanes(&piece, &format!("{to}64"), count))
    }

    /// Converts two registers of 64-bit lanes, read as `from`, to one of the kind `to`.
    pub fn narrow(self, from: char, to: char, low: &str, high: &str) -> String {
        let count = self.width / 2;
        let [low, high] =
            [low, high].map(|half| self.convert_lanes(&self.cast(from, Type::I64, half), &format!("{to}32"), count));
        let joined = self.x86_join_halves(&low, &high).unwrap_or_else(|| {
            let lanes = list(0..self.width, ", ", |lane| {
                format!("{}[{}]", if lane < count { "l_" } else { "h_" }, lane % count)
            });
            format!("({{ {to}32x{count} l_ = {low}, h_ = {high}; ({}){{{lanes}}}; }})", self.named(to, Type::I32))
        });
        self.cast(to, Type::I32, &joined)
    }

    pub fn low_words(self, low: &str, high: &str) -> String {
        self.alternate_words(low, high, 0)
    }

    /// The even (0) or odd (1) words of two registers. Within the 128-bit pieces first, where shuffles are cheap.
    pub fn alternate_words(self, low: &str, high: &str, odd: u32) -> String {
        if self.width != 8 {
            return self.shuffle(Type::I32, low, high, |lane| 2 * lane + odd);
        }
        let pieces = self.shuffle(Type::F32, low, high, |lane| lane / 4 * 4 + lane % 4 / 2 * 8 + lane % 2 * 2 + odd);
        self.as_type(Type::I32, &format!("__builtin_ia32_permdf256({}, 0xd8)", self.as_type(Type::F64, &pieces)))
    }

    /// Loads a register's lanes from consecutive elements, of any size.
    pub fn load(self, ty: Type, address: &str) -> String {
        match ty.bits(8) {
            bits @ (8 | 16) => self.x86_load_small(bits, address).unwrap_or_else(|| {
                self.convert_lanes(&format!("(*(u{bits}x{}_unaligned *)({address}))", self.width), "u32", self.width)
            }),
            _ => self.place(ty, address),
        }
    }

    pub fn store(self, ty: Type, address: &str, a: &str) -> String {
        match ty.bits(8) {
            bits @ (8 | 16) => format!("*(u{bits}x{}_unaligned *)({address}) = {};", self.width, self.pack(bits, a)),
            _ => format!("{} = {a};", self.place(ty, address)),
        }
    }

    /// The low bytes or shorts of the lanes, side by side.
    pub fn pack(self, bits: u32, a: &str) -> String {
        self.x86_pack(bits, a).unwrap_or_else(|| self.convert_lanes(a, &format!("u{bits}"), self.width))
    }

    fn native_compare(self, predicate: Predicate, ty: Type, a: &str, b: &str) -> Option<String> {
        self.x86_compare(predicate, ty, a, b).or_else(|| self.neon_compare(predicate, ty, a, b))
    }
}
