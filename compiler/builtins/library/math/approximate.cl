// The `native_` and `half_` functions. `half_` keeps 11 bits and every special case. `native_` keeps about 18 bits,
// over the ranges in docs/accuracy.md. Both may take a denormal for 0.

// The devices that flush denormals are those that cannot divide in vectors, or at all. On the others, dividing is as
// fast as refining an estimate.
#define __DIVIDES_QUICKLY __EPICL_DENORMALS__

// 2^x, for an x from -127, which gives 0, to 128. From 127.5 on, it gives infinity.
float __exp2_in_range(float x) {
    float rounded = x + (__ROUNDER_float + __BIAS_float);
    float r = x - (rounded - (__ROUNDER_float + __BIAS_float));
    return __MAD(__quick_exp2_polynomial(r), r, 1) * as_float(as_uint(rounded) << 23);
}
// Squares the error of y as 1 / x. Without FMA, the correction of a tiny y would be a denormal, and be flushed.
float __refine_reciprocal(float x, float y) { return __EPICL_FMA32__ ? __MAD(y, __MAD(-x, y, 1), y) : y * (2 - x * y); }
// 1 / x within 2^-17, for a normal |x| below 2^125. Negating the bits roughly negates the logarithm.
float __reciprocal_by_newton(float x) {
    return __refine_reciprocal(x, __refine_reciprocal(x, as_float(0x7ef31000u - as_uint(x))));
}
// sin(pi (x / pi + offset)).
float __quick_sine(float x, float offset) {
    float half_turns = offset == 0 ? x * __INVERSE_PI_float : __MAD(x, __INVERSE_PI_float, offset);
    float rounded = half_turns + __ROUNDER_float;
    float r = half_turns - (rounded - __ROUNDER_float);
    float from_peak = __MAD(-r, r, 0.25f);
    return __flip(r * __MAD(__quick_sinpi_polynomial(from_peak), from_peak, 2), __parity_of(rounded));
}
float __rough_sine(float a, int advance) {
    float2 reduced = __reduce_for_sine(a, advance);
    float r = reduced.x, square = r * r;
    return __flip(__MAD(r * square, __rough_sin_polynomial(square), r), __parity_of(reduced.y));
}
float __quick_tangent(float r) {
    float square = r * r;
    return __MAD(r * square, __quick_tan_polynomial(square), r);
}
// f in x and k in y, as `__split_normal` gives them. Where the logarithm is not finite, k is the logarithm.
float2 __split_for_logarithm(float x) {
    float2 parts = __split_normal(x);
    // Spreading the sign bit makes a NaN.
    float special = as_float(as_int(x) | as_int(x) >> 31);
    parts.y = as_uint(x) < as_uint(INFINITY) ? parts.y : special;
    parts.y = as_int(fabs(x)) < as_int(__LEAST_NORMAL_float) ? -INFINITY : parts.y;
    return parts;
}

@vectors
float native_recip(float x) {
#if __DIVIDES_QUICKLY
    return 1 / x;
#else
    float y = __refine_reciprocal(x, __reciprocal_by_newton(x));
    return __vanishes(x) ? copysign(INFINITY, x) : fabs(x) > 0x1p125f ? copysign(0.0f, x) : y;
#endif
}
float native_divide(float x, float y) { return __DIVIDES_QUICKLY ? x / y : x * native_recip(y); }
float native_rsqrt(float x) {
#if __EPICL_ESTIMATES__
    // The minimum replaces the NaN or infinity that 0, a denormal and infinity make.
    float y = __ir_rsqrt_estimate(x);
    return y * __MAD(__ir_fmin(x * y * y, 2), -0.5f, 1.5f);
#elif __DIVIDES_QUICKLY
    return rsqrt(x);
#else
    return __rsqrt_or_special(x, __rsqrt_by_cubic(x));
#endif
}
float native_sqrt(float x) {
#if __DIVIDES_QUICKLY
    return sqrt(x);
#else
    return __is_positive_normal(x) ? x * __rsqrt_by_cubic(x) : __sqrt_special(x);
#endif
}
float native_exp2(float x) { return __exp2_in_range(__within(x, -127.0f, 128.0f)); }
float native_exp(float x) { return native_exp2(x * __LOG2_E_float); }
float native_exp10(float x) { return native_exp2(x * __LOG2_10_float); }
float native_log2(float x) {
    float2 parts = __split_for_logarithm(x);
    return __MAD(__quick_log2_polynomial(parts.x), parts.x, parts.y);
}
float native_log(float x) { return native_log2(x) * __LN2_float; }
float native_log10(float x) { return native_log2(x) * (__SHORT_LOG10_2_float + __SHORT_LOG10_2_REST_float); }
float native_powr(float x, float y) { return native_exp2(y * native_log2(x)); }
float native_sin(float x) { return __quick_sine(x, 0.0f); }
float native_cos(float x) { return __quick_sine(x, 0.5f); }
float native_tan(float x) {
    float rounded = __MAD(x, 2 * __INVERSE_PI_float, __ROUNDER_float);
    float t = __quick_tangent(__less_pi_times(x, __MAD(rounded, 0.5f, -0.5f * __ROUNDER_float)));
    return __parity_of(rounded) ? native_recip(-t) : t;
}

@vectors
float half_recip(float x) {
#if __EPICL_ESTIMATES__
    return __ir_recip_estimate(x);
#else
    return half_divide(1.0f, x);
#endif
}
float half_divide(float x, float y) {
#if __DIVIDES_QUICKLY
    return x / y;
#else
    float scale = fabs(y) > 0x1p64f ? 0x1p-32f : 1;
    float inverse = __reciprocal_by_newton(y * scale);
    inverse = __vanishes(y) ? copysign(INFINITY, y) : fabs(y) == INFINITY ? copysign(0.0f, y) : inverse;
    return x * inverse * scale;
#endif
}
float half_rsqrt(float x) {
#if __EPICL_ESTIMATES__
    return __ir_rsqrt_estimate(x);
#else
    return native_rsqrt(x);
#endif
}
float half_sqrt(float x) { return native_sqrt(x); }
float half_exp2(float x) {
    x = __within(x, -160.0f, 129.0f);
    float rounded = x + __SCALE_ROUNDER_float;
    float r = x - (rounded - __SCALE_ROUNDER_float);
    return __scale(__MAD(__rough_exp2_polynomial(r), r, 1), as_uint(rounded));
}
float half_exp(float x) { return half_exp2(x * __LOG2_E_float); }
float half_exp10(float x) { return half_exp2(x * __LOG2_10_float); }
float half_log2(float x) {
    float2 parts = __split_for_logarithm(x);
    return __MAD(__rough_log2_polynomial(parts.x), parts.x, parts.y);
}
float half_log(float x) { return half_log2(x) * __LN2_float; }
float half_log10(float x) { return half_log2(x) * (__SHORT_LOG10_2_float + __SHORT_LOG10_2_REST_float); }
float half_powr(float x, float y) { return half_exp2(y * native_log2(x)); }
float half_sin(float x) { return __flip(__rough_sine(fabs(x), 0), __sign_of(x)); }
float half_cos(float x) {
    float result = __rough_sine(fabs(x), 1);
    return x == 0 ? 1 : result;
}
float half_tan(float x) {
    float2 reduced = __reduce_for_tangent(fabs(x));
    float t = __quick_tangent(reduced.x);
    float steep = __DIVIDES_QUICKLY ? half_recip(-t) : __reciprocal_by_newton(-t);
    return __flip(__parity_of(reduced.y) ? steep : t, __sign_of(x));
}
