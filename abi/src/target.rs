//! The processors that kernels are compiled for.

use serde::{Deserialize, Serialize};

/// An instruction set, and with it a kind of device. All are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Sse2,
    /// AVX2 with FMA, F16C, BMI1, BMI2, LZCNT and POPCNT.
    Avx2,
    /// [`Target::Avx2`] with AVX-512 F, BW, CD, DQ and VL.
    Avx512,
    /// ARMv7 with VFPv3 and NEON, hard float.
    Armv7,
    Aarch64,
    Epiphany,
}

impl Target {
    pub const ALL: [Target; 6] = [Self::Sse2, Self::Avx2, Self::Avx512, Self::Armv7, Self::Aarch64, Self::Epiphany];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sse2 => "sse2",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Armv7 => "armv7",
            Self::Aarch64 => "aarch64",
            Self::Epiphany => "epiphany",
        }
    }

    pub fn is_cpu(self) -> bool {
        self != Self::Epiphany
    }

    pub fn is_x86(self) -> bool {
        matches!(self, Self::Sse2 | Self::Avx2 | Self::Avx512)
    }

    pub fn pointer_bytes(self) -> u32 {
        if matches!(self, Self::Armv7 | Self::Epiphany) { 4 } else { 8 }
    }

    /// How many 32-bit lanes a vector register has.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Epiphany => 1,
            Self::Sse2 | Self::Armv7 | Self::Aarch64 => 4,
            Self::Avx2 => 8,
            Self::Avx512 => 16,
        }
    }

    /// Whether the hardware has a fused multiply-add for floats of this many bits.
    pub fn has_fma(self, bits: u32) -> bool {
        matches!(self, Self::Avx2 | Self::Avx512 | Self::Aarch64) || (self == Self::Epiphany && bits == 32)
    }

    pub fn has_sqrt(self) -> bool {
        self.is_cpu()
    }

    /// Whether floor, ceil, trunc and rint are instructions.
    pub fn has_rounding(self) -> bool {
        matches!(self, Self::Avx2 | Self::Avx512 | Self::Aarch64)
    }

    /// Whether conversion between `half` and `float` is an instruction.
    pub fn has_half_conversion(self) -> bool {
        matches!(self, Self::Avx2 | Self::Avx512)
    }

    /// Whether there are instructions that estimate `1 / x` and `1 / sqrt(x)` to 11 bits.
    pub fn has_estimates(self) -> bool {
        self.is_x86()
    }

    /// Whether single-precision denormals survive arithmetic. NEON on ARMv7 flushes them.
    pub fn has_denormals(self) -> bool {
        !matches!(self, Self::Armv7 | Self::Epiphany)
    }

    pub fn max_work_group_size(self) -> u32 {
        if self.is_cpu() { 1024 } else { 256 }
    }

    /// The sizes that a kernel may require of its sub-groups. The first is the default.
    pub fn sub_group_sizes(self) -> &'static [u32] {
        if self.is_cpu() { &[8, 4, 16, 32] } else { &[1] }
    }
}

/// The choices that make one compiled form of a kernel differ from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CodegenOptions {
    /// The size of every work-group, if the code may rely on it. `None` also serves non-uniform work-groups.
    pub local_size: Option<[u32; 3]>,
    /// Work-items per vector, in place of the cost model's choice. 1 is scalar.
    pub width: Option<u32>,
    /// `-g`: variables stay in memory and the C carries the source's line numbers.
    pub debug: bool,
    /// The code is as usual, but has the kernel's name and line numbers, for a profiler.
    #[serde(default)]
    pub lines: bool,
    /// The kernel looks for its own faults.
    pub check: bool,
    /// No two arguments of the launch share memory.
    #[serde(default)]
    pub buffers_apart: bool,
    #[serde(default, skip_serializing_if = "crate::KnownWords::is_empty")]
    pub known_words: crate::KnownWords,
    /// See [`crate::NdRange::has_large_ids`].
    #[serde(default)]
    pub large_ids: bool,
    /// The launch has short rows, which chunks of more work-items than this would not fill. It is only advice.
    #[serde(default)]
    pub longest_chunk: Option<u32>,
    #[serde(default)]
    pub chip: crate::ChipForm,
}
