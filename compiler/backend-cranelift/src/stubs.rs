//! The instructions that Cranelift lacks and that no others can replace with the same bits. Each is a function. The
//! clock gives an integer, and the others, which are for x86, go from `xmm0` to `xmm0`.

use epicl_abi::Target;

const RET: u8 = 0xC3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stub {
    RecipEstimate,
    RsqrtEstimate,
    HalfToFloat,
    FloatToHalf,
    Clock,
}

impl Stub {
    pub const ALL: [Self; 5] =
        [Self::RecipEstimate, Self::RsqrtEstimate, Self::HalfToFloat, Self::FloatToHalf, Self::Clock];

    pub fn code(self, target: Target) -> &'static [u8] {
        match (self, target) {
            // vrcp14ps and vrsqrt14ps, which gcc's code uses at every width.
            (Self::RecipEstimate, Target::Avx512) => &[0x62, 0xF2, 0x7D, 0x08, 0x4C, 0xC0, RET],
            (Self::RsqrtEstimate, Target::Avx512) => &[0x62, 0xF2, 0x7D, 0x08, 0x4E, 0xC0, RET],
            // rcpps and rsqrtps.
            (Self::RecipEstimate, _) => &[0x0F, 0x53, 0xC0, RET],
            (Self::RsqrtEstimate, _) => &[0x0F, 0x52, 0xC0, RET],
            // vcvtph2ps, and vcvtps2ph to nearest even.
            (Self::HalfToFloat, _) => &[0xC4, 0xE2, 0x79, 0x13, 0xC0, RET],
            (Self::FloatToHalf, _) => &[0xC4, 0xE3, 0x79, 0x1D, 0xC0, 0x00, RET],
            // mrs x0, cntvct_el0; ret.
            (Self::Clock, Target::Aarch64) => &[0x40, 0xE0, 0x3B, 0xD5, 0xC0, 0x03, 0x5F, 0xD6],
            // rdtsc; shl rdx, 32; or rax, rdx.
            (Self::Clock, _) => &[0x0F, 0x31, 0x48, 0xC1, 0xE2, 0x20, 0x48, 0x09, 0xD0, RET],
        }
    }
}
