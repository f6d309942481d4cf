// The layout of float and double, and the steps that many functions share.
//
// Float functions use neither double nor 64-bit integers, but for fma where it is no instruction. On their fast paths,
// double functions do not convert to or from 64-bit integers, which AVX2 and SSE2 cannot do in vectors.

#define __MAD __ir_muladd
#define __FOR_float(single, wide) (single)
#define __FOR_double(single, wide) (wide)
#define __FUSES_float __EPICL_FMA32__
#define __FUSES_double __EPICL_FMA64__
#define __KEEPS_DENORMALS_float __EPICL_DENORMALS__
#define __KEEPS_DENORMALS_double 1
#define __FRACTION_BITS_float 23
#define __FRACTION_BITS_double 52
#define __BIAS_float 127
#define __BIAS_double 1023
#define __SIGN_float 0x80000000u
#define __SIGN_double 0x8000000000000000ul
#define __LEAST_NORMAL_float 0x1p-126f
#define __LEAST_NORMAL_double 0x1p-1022
// From here on, every value is an integer.
#define __INTEGRAL_float 0x1p23f
#define __INTEGRAL_double 0x1p52
// Adding this rounds a small value to an integer, and leaves that integer in the sum's low bits.
#define __ROUNDER_float 0x1.8p23f
#define __ROUNDER_double 0x1.8p52

@for T in float double
${T.uint} __sign_of($T x) { return as_${T.uint}(x) & __SIGN_$T; }
// Negates x if the top bit of `sign` is set. Its other bits are 0.
$T __flip($T x, ${T.uint} sign) { return as_$T(as_${T.uint}(x) ^ sign); }
// A sign bit that is set if the last bit of x is.
${T.uint} __parity_of($T x) { return as_${T.uint}(x) << (${T.bits} - 1); }
// A NaN stays.
$T __within($T x, $T low, $T high) { return __ir_fmin(high, __ir_fmax(low, x)); }
// x * 2^k, rounded once, for x near 1. The low bits of `biased` hold k + 2 * bias, where |k| < 2 * bias - 1.
$T __scale($T x, ${T.uint} biased) {
    ${T.uint} first = biased >> 1 << __FRACTION_BITS_$T;
    return x * as_$T(first) * as_$T((biased << __FRACTION_BITS_$T) - first);
}
// a * b - product, where `product` is a * b rounded. Exact but for underflow and, in double without FMA, the last bit.
$T __product_error($T a, $T b, $T product) {
#if __FUSES_$T
    return __ir_fma(a, b, -product);
#else
    ${T.uint} upper_half = __FOR_$T(0xfffff000u, 0xfffffffff8000000ul);
    $T a_high = as_$T(as_${T.uint}(a) & upper_half), a_low = a - a_high;
    $T b_high = as_$T(as_${T.uint}(b) & upper_half), b_low = b - b_high;
    return (((a_high * b_high - product) + a_high * b_low) + a_low * b_high) + a_low * b_low;
#endif
}
// c - a * b, where the two nearly cancel.
$T __residual($T c, $T a, $T b) {
#if __FUSES_$T
    return __ir_fma(-a, b, c);
#else
    return (c - a * b) - __product_error(a, b, a * b);
#endif
}
// a + b - sum, exactly, where `sum` is a + b rounded.
$T __sum_error($T a, $T b, $T sum) {
    $T b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
}
// Whether x is 0, or a denormal that the device may take for 0.
bool __vanishes($T x) {
#if __KEEPS_DENORMALS_$T
    return x == 0;
#else
    return __ir_fabs(x) < __LEAST_NORMAL_$T;
#endif
}
// |x|, or 0 for such a denormal, which comparisons and arithmetic might otherwise see differently.
$T __magnitude_of($T x) { return !__KEEPS_DENORMALS_$T && __vanishes(x) ? 0 : __ir_fabs(x); }
// Whether x is neither 0, infinite nor a NaN.
bool __is_ordinary($T x) { return !__vanishes(x) & (__ir_fabs(x) < INFINITY); }
// The bits of an ordinary |x|, where a denormal has been normalised and its exponent field has gone below 1.
${T.int} __normalised_bits($T x) {
    $T a = __ir_fabs(x);
#if __KEEPS_DENORMALS_$T
    ${T.int} raised = as_${T.int}(__ir_fmin(a, 1) * __INTEGRAL_$T) - ((${T.int})__FRACTION_BITS_$T << __FRACTION_BITS_$T);
    return a < __LEAST_NORMAL_$T ? raised : as_${T.int}(a);
#else
    return as_${T.int}(a);
#endif
}
// For an ordinary x = m * 2^e with 1 <= |m| < 2: e.
int __exponent_of($T x) {
    return ((int)((${T.uint})__normalised_bits(x) >> (${T.bits} - 32)) >> __FOR_$T(23, 20)) - __BIAS_$T;
}
// And m.
$T __mantissa_of($T x) {
    ${T.uint} fraction = __normalised_bits(x) & (as_${T.uint}(__LEAST_NORMAL_$T) - 1);
    return as_$T(fraction | as_${T.uint}(($T)1) | __sign_of(x));
}
