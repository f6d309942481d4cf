//! The machines. Prices are rounded from the makers' optimisation guides, and lie between those of an instruction
//! set's processors. They only have to rank the ways to run one kernel.

use crate::machine::{Core, Machine, Pipeline};
use crate::operations::{Operations, Row};
use epicl_abi::Target;
use std::sync::LazyLock;

const INTEGERS: &str = "i8 i16 i32 i64";
const FLOATS: &str = "f32 f64";
const ALL: &str = "i8 i16 i32 i64 f32 f64";
const WORDS_AND_MORE: &str = "i32 i64 f32 f64";

const SCALAR: &[Row] = &[
    ("load", "i8 i16 i32 i64 ptr", 1.0, 4.0),
    ("load", FLOATS, 1.0, 6.0),
    // These mostly fold into an address or into the instruction before them.
    ("ptradd", "ptr", 0.25, 0.0),
    ("zext sext", "i8>i32 i16>i32 i8>i64 i16>i64 i32>i64", 0.5, 0.5),
    ("narrow", "i64>i32 i64>i16 i64>i8 i32>i16 i32>i8 i16>i8", 0.0, 0.0),
    ("bitcast", "ptr>i64 i64>ptr ptr>i32 i32>ptr", 0.0, 0.0),
    ("bitcast", "i32>f32 f32>i32 i64>f64 f64>i64", 1.0, 4.0),
    ("mul umulhi smulhi", INTEGERS, 2.0, 3.0),
    ("smin smax umin umax abs", INTEGERS, 2.0, 2.0),
    ("sdiv udiv srem urem", INTEGERS, 24.0, 14.0),
    ("fadd fsub fmul fmin fmax compare floor ceil trunc rint recip_estimate rsqrt_estimate", FLOATS, 1.0, 3.0),
    ("fma", FLOATS, 1.0, 4.0),
    ("select", FLOATS, 3.0, 3.0),
    ("fdiv sqrt", "f32", 10.0, 12.0),
    ("fdiv sqrt", "f64", 16.0, 16.0),
    ("stof utof", "i32>f32 i32>f64 i64>f32 i64>f64 i8>f32 i16>f32", 2.0, 6.0),
    ("ftos ftou", "f32>i32 f64>i32 f32>i64 f64>i64", 2.0, 6.0),
    ("atomic", "i32 i64", 60.0, 20.0),
    ("copy fill", "bool", 20.0, 10.0),
];

/// What every machine with vectors has.
const VECTORS: &[Row] = &[
    ("load", ALL, 1.0, 7.0),
    ("store", ALL, 1.0, 1.0),
    ("add sub and or xor not equal", INTEGERS, 1.0, 1.0),
    ("splat shuffle slice concat", ALL, 1.0, 3.0),
    ("select", ALL, 1.0, 1.0),
    ("shl lshr", "i16 i32 i64", 1.0, 1.0),
    ("ashr", "i16 i32", 1.0, 1.0),
    ("compare", "i8 i16 i32", 1.0, 1.0),
    ("mul", "i16", 1.0, 4.0),
    ("mul", "i32", 2.0, 6.0),
    ("mask_bits any all", INTEGERS, 2.0, 4.0),
    ("fadd fsub fmul compare", "f32", 1.0, 3.0),
    ("fneg fabs", "f32", 1.0, 1.0),
    ("stof", "i32>f32", 1.0, 4.0),
    ("ftos", "f32>i32", 1.0, 4.0),
];

const DOUBLES_AND_DIVISION: &[Row] = &[
    ("fadd fsub fmul compare", "f64", 1.0, 3.0),
    ("fneg fabs", "f64", 1.0, 1.0),
    ("fdiv sqrt", "f32", 14.0, 12.0),
    ("fdiv sqrt", "f64", 20.0, 16.0),
    ("ftof", "f32>f64 f64>f32", 2.0, 6.0),
];

const SSE2: &[Row] = &[
    ("select", ALL, 3.0, 2.0),
    ("equal", "i64", 3.0, 3.0),
    ("mul", "i32", 6.0, 8.0),
    ("mul_words", "i64", 1.0, 4.0),
    ("shuffle", "i8 i16", 3.0, 3.0),
    ("umin umax", "i8", 1.0, 1.0),
    ("smin smax", "i16", 1.0, 1.0),
    ("umulhi smulhi", "i16", 1.0, 4.0),
    ("fmin fmax", FLOATS, 1.0, 2.0),
    ("recip_estimate rsqrt_estimate", "f32", 2.0, 5.0),
    ("stof", "i32>f64", 2.0, 6.0),
    ("ftos", "f64>i32", 2.0, 6.0),
];

const AVX2: &[Row] = &[
    ("select", ALL, 1.5, 2.0),
    ("shuffle", ALL, 2.0, 4.0),
    ("permute", "i32 f32", 2.0, 5.0),
    ("equal compare", "i64", 1.0, 2.0),
    ("mul", "i32", 2.0, 6.0),
    ("mul_signed_words", "i64", 1.0, 4.0),
    ("smin smax umin umax abs", "i8 i16 i32", 1.0, 1.0),
    ("shift_each", "i32 i64", 1.0, 1.0),
    ("ashr_each", "i32", 1.0, 1.0),
    ("popcount", "i32 i64", 7.0, 9.0),
    ("sext zext", "i8>i16 i8>i32 i8>i64 i16>i32 i16>i64 i32>i64", 1.5, 3.0),
    ("fma floor ceil trunc rint", FLOATS, 1.0, 4.0),
    ("half_to_float", "i16>f32", 2.0, 6.0),
    ("float_to_half", "f32>i16", 2.0, 6.0),
    ("masked_load", WORDS_AND_MORE, 2.0, 8.0),
    ("masked_store", WORDS_AND_MORE, 24.0, 1.0),
    // For each lane.
    ("gather", WORDS_AND_MORE, 6.0, 24.0),
];

const AVX512: &[Row] = &[
    ("select", ALL, 0.5, 1.0),
    ("add sub", INTEGERS, 1.0, 2.0),
    // Two in a row are one instruction.
    ("and or xor not", INTEGERS, 0.6, 2.0),
    ("shl lshr ashr", "i16 i32", 1.0, 2.0),
    ("shuffle", "i16 i32 i64 f32 f64", 1.5, 4.0),
    ("shuffle", "i8", 4.0, 6.0),
    ("permute", WORDS_AND_MORE, 1.5, 5.0),
    ("equal compare compare_unsigned", INTEGERS, 1.0, 3.0),
    ("and or xor not splat slice concat mask_bits any all", "bool", 1.0, 1.0),
    ("mul", "i64", 3.0, 8.0),
    ("smin smax umin umax abs ashr ashr_each", "i64", 1.0, 1.0),
    ("shift_each ashr_each", "i16", 1.0, 1.0),
    ("rotl rotl_each", "i32 i64", 1.0, 2.0),
    ("clz", "i32 i64", 1.0, 3.0),
    ("narrow", "i64>i32 i64>i16 i64>i8 i32>i16 i32>i8 i16>i8", 2.0, 4.0),
    ("stof utof", "i32>f32 i64>f64", 1.0, 4.0),
    ("ftos ftou", "f32>i32 f64>i64", 1.0, 4.0),
    ("masked_load", ALL, 1.0, 8.0),
    ("masked_store", ALL, 1.5, 1.0),
    ("gather", WORDS_AND_MORE, 5.0, 44.0),
    ("scatter", "i32 f32 f64", 10.0, 1.0),
    // Storing these one by one has measured faster, on AMD's processors and on Intel's.
    ("scatter", "i64", 12.0, 1.0),
];

const NEON: &[Row] = &[
    ("mul shl lshr ashr", "i8", 1.0, 3.0),
    ("ashr", "i64", 1.0, 2.0),
    ("mul", "i32", 2.0, 4.0),
    ("compare_unsigned smin smax umin umax abs clz shift_each ashr_each", "i8 i16 i32", 1.0, 2.0),
    ("mask_bits", INTEGERS, 8.0, 12.0),
    ("any all", INTEGERS, 4.0, 8.0),
    ("utof", "i32>f32", 1.0, 4.0),
    ("ftou", "f32>i32", 1.0, 4.0),
    ("mul_words mul_signed_words", "i64", 3.0, 7.0),
];

const ARMV7: &[Row] = &[("equal", "i64", 6.0, 10.0)];

const AARCH64: &[Row] = &[
    ("compare compare_unsigned abs shift_each ashr_each", "i64", 1.0, 2.0),
    ("fma floor ceil trunc rint", FLOATS, 1.0, 4.0),
    ("stof utof", "i64>f64", 1.0, 4.0),
    ("ftos ftou", "f64>i64", 1.0, 4.0),
];

/// What Cranelift has on every processor, in one instruction or a few.
const BUILTIN: &[Row] = &[
    ("fmin fmax", FLOATS, 1.0, 2.0),
    ("equal compare", "i64", 1.0, 2.0),
    ("compare_unsigned", "i8 i16 i32", 3.0, 3.0),
    ("smin smax umin umax abs", "i8 i16 i32", 1.0, 1.0),
    ("mul_words mul_signed_words", "i64", 5.0, 7.0),
    ("sext zext", "i8>i16 i16>i32 i32>i64", 1.0, 2.0),
    ("sext zext", "i8>i32 i16>i64", 2.0, 4.0),
    ("stof", "i32>f64", 2.0, 6.0),
    ("ftos", "f64>i32", 2.0, 6.0),
];

/// These are calls, which lose every vector register.
const BUILTIN_ESTIMATES: &[Row] = &[("recip_estimate rsqrt_estimate", "f32", 16.0, 12.0)];
const BUILTIN_HALVES: &[Row] = &[("half_to_float", "i16>f32", 16.0, 12.0), ("float_to_half", "f32>i16", 16.0, 12.0)];

/// A shuffle moves one lane at a time.
const BUILTIN_SSE2: &[Row] = &[
    ("select", ALL, 3.0, 2.0),
    ("shuffle", WORDS_AND_MORE, 8.0, 8.0),
    ("shuffle", "i8 i16", 30.0, 16.0),
    ("mul", "i32", 6.0, 8.0),
];

const BUILTIN_ROUNDING: &[Row] = &[("fma floor ceil trunc rint", FLOATS, 1.0, 4.0)];

const BUILTIN_AARCH64: &[Row] = &[
    ("ashr abs", "i64", 1.0, 2.0),
    ("mask_bits", INTEGERS, 8.0, 12.0),
    ("utof", "i32>f32", 1.0, 4.0),
    ("ftou", "f32>i32", 1.0, 4.0),
];

const EPIPHANY: &[Row] = &[
    ("load", "i8 i16 i32 i64 ptr f32 f64", 1.0, 2.0),
    ("fadd fsub fmul fma", "f32", 1.0, 5.0),
    ("fdiv sqrt", "f32", 40.0, 40.0),
    ("fadd fsub fmul fdiv fma compare", "f64", 100.0, 100.0),
    ("sdiv udiv srem urem", INTEGERS, 60.0, 60.0),
];

const OUT_OF_ORDER: Core = Core {
    instructions: 5.0,
    vector_instructions: 3.0,
    loads: 2.5,
    stores: 1.5,
    window: 64.0,
    mispredicted_branch: 16.0,
};
const IN_ORDER: Core = Core {
    instructions: 2.0,
    vector_instructions: 1.0,
    loads: 1.0,
    stores: 1.0,
    window: 0.0,
    mispredicted_branch: 8.0,
};

macro_rules! operations {
    ($scalar:expr, $vector:expr) => {{
        static TABLE: LazyLock<Operations> = LazyLock::new(|| Operations::new($scalar, $vector));
        &TABLE
    }};
}

impl Machine {
    /// What the built-in back end makes of the target. Its code is the first to run, so time to compile is dear.
    pub fn builtin(target: Target) -> Self {
        macro_rules! builtin {
            ($($rows:expr),*) => { operations!(&[SCALAR], &[VECTORS, DOUBLES_AND_DIVISION, BUILTIN, $($rows),*]) };
        }
        let operations: &Operations = match target {
            Target::Avx2 | Target::Avx512 => builtin!(BUILTIN_ESTIMATES, BUILTIN_HALVES, BUILTIN_ROUNDING),
            Target::Aarch64 => builtin!(BUILTIN_ROUNDING, BUILTIN_AARCH64),
            _ => builtin!(BUILTIN_ESTIMATES, BUILTIN_SSE2),
        };
        let registers = if target.is_x86() { Target::Sse2 } else { target };
        Self { costly_size: 2_000, operations, ..Self::of(registers) }
    }

    /// What gcc makes of the target.
    pub fn of(target: Target) -> Self {
        let sse2 = Self {
            pointer_bytes: target.pointer_bytes(),
            vector_bytes: if target.lanes() > 1 { 4 * target.lanes() } else { 0 },
            vector_registers: 16,
            scalar_registers: 15,
            mask_registers: 0,
            permuted_registers: 0,
            has_atomics: true,
            cache_line: 64,
            vectors_flush_denormals: false,
            has_vector_floats: true,
            costly_size: 12_000,
            core: OUT_OF_ORDER,
            pipeline: None,
            operations: operations!(&[SCALAR], &[VECTORS, DOUBLES_AND_DIVISION, SSE2]),
        };
        match target {
            Target::Sse2 => sse2,
            Target::Avx2 => Self {
                permuted_registers: 1,
                operations: operations!(&[SCALAR], &[VECTORS, DOUBLES_AND_DIVISION, SSE2, AVX2]),
                ..sse2
            },
            Target::Avx512 => Self {
                vector_registers: 32,
                mask_registers: 7,
                permuted_registers: 2,
                operations: operations!(&[SCALAR], &[VECTORS, DOUBLES_AND_DIVISION, SSE2, AVX2, AVX512]),
                ..sse2
            },
            Target::Aarch64 => Self {
                vector_registers: 32,
                scalar_registers: 29,
                operations: operations!(&[SCALAR], &[VECTORS, DOUBLES_AND_DIVISION, NEON, AARCH64]),
                ..sse2
            },
            Target::Armv7 => Self {
                scalar_registers: 13,
                vectors_flush_denormals: true,
                costly_size: 4_000,
                core: IN_ORDER,
                operations: operations!(&[SCALAR], &[VECTORS, NEON, ARMV7]),
                ..sse2
            },
            // Its 64 registers hold integers and floats alike, and its code shares 32 KB with its data.
            Target::Epiphany => Self {
                vector_registers: 40,
                scalar_registers: 40,
                has_atomics: false,
                cache_line: 0,
                costly_size: 1_200,
                core: IN_ORDER,
                pipeline: Some(Pipeline { registers: 59, numbered: (32, 63), crossing: 1, branch: 4 }),
                operations: operations!(&[SCALAR, EPIPHANY], &[]),
                ..sse2
            },
        }
    }
}
