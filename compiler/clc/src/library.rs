//! How the front end reaches the built-in library, which is OpenCL C text that is parsed only when it is used.
//!
//! A call of a built-in becomes a call of a `Linkage::Builtin` declaration whose name is the overload's signature:
//! the name, then the parameter types without qualifiers or spaces after commas, a pointer with its space in front:
//! `clamp(float4,float,float)`, `vload4(ulong,global float*)`, `fract(float,generic float*)`,
//! `read_imagef(read_only image2d_t,sampler_t,float2)`. Typedefs are resolved (`size_t` is `uint` or `ulong`, an enum
//! is `int`, `atomic_int` stays). Program binaries store these names, and the SPIR-V front end writes them too.
//!
//! Library text, and no other, may use the IR's operations by their names in the text form, on scalars:
//!
//! | call | meaning |
//! |---|---|
//! | `__ir_sqrt(x)`, `__ir_umulhi(a, b)`, `__ir_fma(a, b, c)`, `__ir_muladd(a, b, c)` | any unary or binary operation; the result has the first operand's type, to which the others are converted |
//! | `__ir_half_to_float(ushort)`, `__ir_float_to_half(float)` | those conversions |
//! | `__ir_global_id(0)`, `__ir_work_dim()`, `__ir_printf_buffer()` | any query; a dimension is a literal, a pointer is `global void *` |
//! | `__ir_atomic_add(p, v)`, `__ir_atomic_compare_exchange(p, expected, desired)` | any atomic operation, on a pointer to a 32- or 64-bit integer in any space |
//! | `__ir_barrier()`, `__ir_fence()`, `__ir_copy(to, from, bytes)` | |
//! | `__ir_annotate_barrier(flags, scope)` | any annotation |
//! | `__ir_in_global(p)`, `__ir_in_local(p)`, `__ir_in_private(p)` | |
//! | `__ir_sub_group_shuffle(x, id)`, `__ir_sub_group_ballot(c)`, `__ir_sub_group_barrier()` | |
//!
//! It is compiled as OpenCL C 3.0 with every feature and `FP_CONTRACT OFF`. It may cast between any address spaces,
//! cast an image to `constant void *`, a sampler to `uint` and an event to and from a pointer, and declare `local` and
//! `constant` variables in any function. `__attribute__((native))` on a declaration inside a body gives
//! `Linkage::Native`. These macros are 0 or 1, after the `Target`: `__EPICL_FMA32__`, `__EPICL_FMA64__`,
//! `__EPICL_SQRT__`, `__EPICL_ROUNDING__`, `__EPICL_HALF_CONVERSION__`, `__EPICL_ESTIMATES__`, `__EPICL_DENORMALS__`,
//! `__EPICL_EPIPHANY__`.

use epicl_abi::Target;

/// One overload of a built-in.
#[derive(Clone, Debug)]
pub struct Overload {
    /// Such as `float4 clamp(float4 x, float lo, float hi)`.
    pub prototype: String,
    /// What the library needs to find the definition again.
    pub key: u32,
}

/// Who asks for a built-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub target: Target,
    /// 100, 110, 120, 200, 300 or 310.
    pub version: u32,
    /// Library text also sees the helpers, whose names begin with two underscores.
    pub in_library: bool,
}

pub trait Library {
    /// The macros, typedefs and enums that come before every source: `M_PI`, `CLK_*`, `memory_order` and so on. For
    /// library text also its own macros and types.
    fn prelude(&self, dialect: Dialect) -> String;

    /// Every overload of the function `name` that this dialect has.
    fn overloads(&self, name: &str, dialect: Dialect) -> Vec<Overload>;

    /// The whole definition of one overload: attributes, prototype and body.
    fn definition(&self, name: &str, overload: &Overload, target: Target) -> String;

    /// The definition of a `constant` table that library text shares.
    fn variable(&self, name: &str, target: Target) -> Option<String>;
}
