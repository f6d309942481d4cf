// The error and gamma functions.

// erfc a, for a >= 0. It is exp(-a^2) times a slowly falling factor, which is nearly 1 / (a + centre).
@for T in float double
$T __erfc_positive($T a) {
    a = __ir_fmin(__FOR_$T(10.25f, 27.5), a);
    $T centre = __FOR_$T(2, 4);
    $T inverse = 1 / (a + centre), square = a * a;
    $T factor = __erfc_polynomial(__MAD(2 * a, inverse, -1)) * inverse;
    return __exp_of_sum(-square, -__product_error(a, a, square), factor);
}
// Stirling's series: gamma a times `factor` if `direction` is 1, and `factor` / gamma(a + 1) if it is -1.
$T __gamma_large($T a, $T direction, $T factor) {
    ${T}2 logarithm = __log_as_sum(a);
    // (a - direction / 2) log a - a + log sqrt(2 pi) + series. Taking 1 from the logarithm is exact.
    $T less_one = logarithm.x - 1, product = a * less_one;
    $T inverse = 1 / a;
    $T low = __MAD(inverse, __stirling_polynomial(inverse * inverse), __LOG_SQRT_2PI_REST_$T);
    low += __MAD(a - 0.5f * direction, logarithm.y, __product_error(a, less_one, product));
    $T half_log = -0.5f * direction * logarithm.x, offset = __LOG_SQRT_2PI_$T + half_log;
    low += __sum_error(__LOG_SQRT_2PI_$T, half_log, offset);
    $T high = product + offset, sum = high + low;
    low = ((high - sum) + low) + __sum_error(product, offset, high);
    return __exp_of_sum(direction * sum, direction * low, factor);
}
// For |x| < 8.5 and f = x - rint(x): gamma x is gamma(1 + f) times this if x > 1/2, and else divided by this.
$T __gamma_steps($T x) {
    $T n = rint(x), f = x - n, product = n > 0 ? 1 : f;
    $T step = n > 0 ? 1 : -1, count = n > 0 ? n - 1 : -n;
    for (int i = 1; i <= 8; i++) product *= i <= count ? __MAD(step, ($T)i, f) : 1;
    return product;
}
// 1 / gamma(1 + f) - 1, for |f| <= 1/2.
$T __inverse_gamma_less_one($T f) { return f * __inverse_gamma_polynomial(f); }
bool __is_gamma_pole($T x) { return (x <= 0) & (rint(x) == x); }

@for T in float double
@vectors loop
$T erf($T x) {
    $T a = fabs(x);
#if ${T.bits} == 32
    float large = 1 - __exp2_in_range(__log2_erfc_polynomial(__ir_fmin(4.0f, a) - 1));
#else
    double large = 1 - __erfc_positive(__ir_fmin(6.0, a));
#endif
    return __flip(a < 1 ? a * __erf_polynomial(a * a) : large, __sign_of(x));
}
$T erfc($T x) {
    $T tail = __erfc_positive(fabs(x));
    return fabs(x) < 0x1p-60f ? 1 : x < 0 ? 2 - tail : tail;
}
$T tgamma($T x) {
    $T result;
    if (fabs(x) < 8.5f) {
        $T inverse = 1 + __inverse_gamma_less_one(x - rint(x)), steps = __gamma_steps(x);
        result = (x > 0.5f ? steps : 1) / (x > 0.5f ? inverse : inverse * steps);
    } else {
        // The reflection formula: gamma x = pi / (sin(pi x) gamma(1 - x)).
        $T factor = x < 0 ? __PI_$T / sinpi(x) : 1;
        result = __gamma_large(__ir_fmin(($T)256, fabs(x)), x < 0 ? ($T)-1 : 1, factor);
    }
    return __vanishes(x) ? copysign(($T)INFINITY, x) : __is_gamma_pole(x) | (x != x) ? NAN : result;
}
$T lgamma($T x) {
    $T a = fabs(x), result;
    if (a < 8.5f) {
        $T steps = log(fabs(__gamma_steps(x)));
        result = (x > 0.5f ? steps : -steps) - __log1p_finite(__inverse_gamma_less_one(x - rint(x)), ($T)0);
    } else {
        $T inverse = 1 / a;
        $T series = __MAD(inverse, __stirling_polynomial(inverse * inverse), __LOG_SQRT_2PI_$T - 0.5f);
        result = __MAD(a - 0.5f, log(a) - 1, series);
        if (x < 0) result = -log(fabs(a * sinpi(a)) * __INVERSE_PI_$T) - result;
    }
    return __is_gamma_pole(x) ? INFINITY : result;
}

@for T in float double
@for S in writable
@vectors loop
$T lgamma_r($T x, $S int *sign) {
    bool negative = (x < 0) & (rint(0.5f * floor(x)) != 0.5f * floor(x));
    *sign = __is_gamma_pole(x) ? 0 : negative ? -1 : 1;
    return lgamma(x);
}
