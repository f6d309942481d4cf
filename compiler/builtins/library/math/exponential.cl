// Exponentials and hyperbolic functions. With x = k ln 2 + r and |r| <= ln 2 / 2, exp x = 2^k exp r.

// A rounder that leaves in the low bits what `__scale` takes.
#define __SCALE_ROUNDER_float (__ROUNDER_float + 2 * __BIAS_float)
#define __SCALE_ROUNDER_double (__ROUNDER_double + 2 * __BIAS_double)

@for T in float double
$T __less_ln2_times($T x, $T k) { return __MAD(k, -__SHORT_LN2_REST_$T, __MAD(k, -__SHORT_LN2_$T, x)); }
// factor * exp(high + low), where `low` is small and `factor` is too moderate to bring back a result that is far out
// of range.
$T __exp_of_sum($T high, $T low, $T factor) {
    $T x = __within(high, __FOR_$T(-128.0f, -800.0), __FOR_$T(128.0f, 800.0));
    $T rounded = __MAD(x, __LOG2_E_$T, __SCALE_ROUNDER_$T);
    // The exact part of r is added last, so that powers such as 10^2 come out whole.
    $T k = rounded - __SCALE_ROUNDER_$T;
    $T r_high = __MAD(k, -__SHORT_LN2_$T, x), r_low = __MAD(k, -__SHORT_LN2_REST_$T, x == high ? low : 0);
    $T r = r_high + r_low;
    return __scale((1 + (r_high + __MAD(r * r, __expm1_polynomial(r), r_low))) * factor, as_${T.uint}(rounded));
}
// expm1(x) / 2, for an x from -40 to just past overflow.
$T __half_expm1($T x) {
    $T rounder = __ROUNDER_$T + (__BIAS_$T - 1);
    $T rounded = __MAD(x, __LOG2_E_$T, rounder);
    $T r = __less_ln2_times(x, rounded - rounder);
    $T half_power = as_$T(as_${T.uint}(rounded) << __FRACTION_BITS_$T);
    return __MAD(half_power, __MAD(r * r, __expm1_polynomial(r), r), half_power - 0.5f);
}
// sinh |x| or cosh x, by the addition theorem on k ln 2 and r, which needs no division.
$T __hyperbolic($T x, bool is_sine) {
    $T a = __ir_fmin(__FOR_$T(89.5f, 710.6), fabs(x));
    $T rounder = __ROUNDER_$T + (__BIAS_$T - 2);
    $T rounded = __MAD(a, __LOG2_E_$T, rounder);
    $T r = __less_ln2_times(a, rounded - rounder), square = r * r;
    // 2^k / 4 and 2^-k / 4, since 2^k / 2 can overflow where the result does not.
    $T rising = as_$T(as_${T.uint}(rounded) << __FRACTION_BITS_$T);
    $T falling = as_$T(2 * as_${T.uint}(($T)0.25f) - as_${T.uint}(__ir_fmin(rising, 0x1p60f)));
    $T with_cosh = is_sine ? rising - falling : rising + falling;
    $T with_sinh = is_sine ? rising + falling : rising - falling;
    $T sinh_r = __MAD(r * square, __sinh_polynomial(square), r);
    return 2 * (with_cosh + __MAD(with_sinh, sinh_r, with_cosh * (square * __cosh_polynomial(square))));
}

@for T in float double
@vectors loop
$T exp($T x) {
    x = __within(x, __FOR_$T(-105.0f, -747.0), __FOR_$T(89.0f, 710.0));
    $T rounded = __MAD(x, __LOG2_E_$T, __SCALE_ROUNDER_$T);
    $T r = __less_ln2_times(x, rounded - __SCALE_ROUNDER_$T);
    return __scale(__MAD(__MAD(__exp_polynomial(r), r, 1), r, 1), as_${T.uint}(rounded));
}
$T exp2($T x) {
    x = __within(x, __FOR_$T(-152.0f, -1077.0), __FOR_$T(129.0f, 1025.0));
    $T rounded = x + __SCALE_ROUNDER_$T;
    $T r = x - (rounded - __SCALE_ROUNDER_$T);
    return __scale(__MAD(__exp2_polynomial(r), r, 1), as_${T.uint}(rounded));
}
$T exp10($T x) {
    x = __within(x, __FOR_$T(-46.0f, -325.0), __FOR_$T(39.0f, 309.0));
    $T rounded = __MAD(x, __LOG2_10_$T, __SCALE_ROUNDER_$T);
    $T k = rounded - __SCALE_ROUNDER_$T;
    $T r = __MAD(k, -__SHORT_LOG10_2_REST_$T, __MAD(k, -__SHORT_LOG10_2_$T, x));
    return __scale(__MAD(__exp10_polynomial(r), r, 1), as_${T.uint}(rounded));
}
$T expm1($T x) {
    $T result = 2 * __half_expm1(__within(x, ($T)-40, __FOR_$T(89.0f, 710.0)));
    return fabs(x) < 0x1p-60f ? x : result;
}
$T sinh($T x) {
    $T result = __flip(__hyperbolic(x, true), __sign_of(x));
    return fabs(x) < 0x1p-30f ? x : result;
}
$T cosh($T x) { return __hyperbolic(x, false); }
$T tanh($T x) {
    $T t = __half_expm1(2 * __ir_fmin(($T)20, fabs(x)));
    $T result = __flip(t / (t + 1), __sign_of(x));
    return fabs(x) < 0x1p-30f ? x : result;
}
