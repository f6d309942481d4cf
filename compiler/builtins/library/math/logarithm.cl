// Logarithms and inverse hyperbolic functions. With x = 2^k (1 + f) and sqrt(1/2) <= 1 + f < sqrt 2,
// log x = k ln 2 + log(1 + f).

// f in x and k in y, for a positive normal number.
@for T in float double
${T}2 __split_normal($T x) {
    ${T.uint} least = as_${T.uint}(__SQRT_HALF_$T);
    ${T}2 parts;
#if ${T.bits} == 32
    uint above = as_uint(x) - least;
    parts.y = (float)((int)above >> 23);
#else
    ulong above = as_ulong(x) + (as_ulong(1.0) - least);
    parts.y = as_double(above >> 52 | as_ulong(__INTEGRAL_double)) - (__INTEGRAL_double + __BIAS_double);
#endif
    parts.x = as_$T((above & (as_${T.uint}(__LEAST_NORMAL_$T) - 1)) + least) - 1;
    return parts;
}
// The same for any number. Where the logarithm is not finite, k is the logarithm. Few work-items take the branch.
${T}2 __split_any($T x) {
    ${T}2 parts = __split_normal(x);
    if (!__is_positive_normal(x)) {
        parts = __split_normal(x * __INTEGRAL_$T);
        parts.y = __unless_log_is_special(x, parts.y - __FRACTION_BITS_$T);
    }
    return parts;
}
// `value` if x is positive and finite, else the logarithm of x. That absorbs whatever finite value is added to it.
$T __unless_log_is_special($T x, $T value) {
    value = x < INFINITY ? value : x;
    return __vanishes(x) ? -INFINITY : x < 0 ? NAN : value;
}
// addend + log(1 + f) - f.
$T __log_tail($T f, $T addend) {
#if ${T.bits} == 32
    return __MAD(f * f, __log_polynomial(f), addend);
#else
    // log(1 + f) = 2 atanh s, and 2 s = f - s f. The division costs less than the twelve terms that it saves.
    double s = f / (2 + f), square = s * s;
    return __MAD(s, __MAD(square, __atanh_polynomial(square), -f), addend);
#endif
}
// log(1 + x) + doublings * ln 2, for a finite x > -1.
$T __log1p_finite($T x, $T doublings) {
    $T sum = 1 + x;
    ${T}2 parts = __split_normal(sum);
    $T f = parts.x, k = parts.y + doublings;
    // What the sum lost, times roughly 1 / sum.
    $T inverse_power = as_$T(as_${T.uint}(f + 1) - as_${T.uint}(sum) + as_${T.uint}(($T)1));
    $T lost = (x - (sum - 1)) * inverse_power;
    lost = x < __INTEGRAL_$T ? __MAD(-lost, f, lost) : 0;
    return __MAD(k, __SHORT_LN2_$T, f + __log_tail(f, __MAD(k, __SHORT_LN2_REST_$T, lost)));
}

@for T in float double
@vectors loop
$T log($T x) {
    ${T}2 parts = __split_any(x);
    return __MAD(parts.y, __LN2_$T, __log_tail(parts.x, parts.x));
}
$T log2($T x) {
    ${T}2 parts = __split_any(x);
    return __MAD(__log_tail(parts.x, parts.x), __LOG2_E_$T, parts.y);
}
$T log10($T x) {
    ${T}2 parts = __split_any(x);
    $T small = __MAD(parts.x, __LOG10_E_REST_$T, parts.y * __SHORT_LOG10_2_REST_$T);
    small = __MAD(__log_tail(parts.x, ($T)0), __LOG10_E_$T, small);
    return __MAD(parts.y, __SHORT_LOG10_2_$T, __MAD(parts.x, __LOG10_E_$T, small));
}
$T log1p($T x) {
    $T result = __unless_log_is_special(1 + x, __log1p_finite(x, ($T)0));
    return fabs(x) < 0x1p-60f ? x : result;
}
// Past 2^28, asinh and acosh are log 2x.
$T asinh($T x) {
    $T a = fabs(x), square = a * a;
    bool large = a > 0x1p28f;
    $T result = __log1p_finite(large ? a - 1 : a + square / (1 + sqrt(1 + square)), large ? ($T)1 : 0);
    return (a > 0x1p-30f) & (a < INFINITY) ? __flip(result, __sign_of(x)) : x;
}
$T acosh($T x) {
    $T d = x - 1;
    bool large = x > 0x1p28f;
    $T result = __log1p_finite(large ? d : d + sqrt(__MAD(d, d, 2 * d)), large ? ($T)1 : 0);
    return x < 1 ? NAN : x < INFINITY ? result : x;
}
$T atanh($T x) {
    $T a = fabs(x);
    $T result = 0.5f * __log1p_finite(2 * a / (1 - a), ($T)0);
    result = __flip(a < 1 ? result : a == 1 ? INFINITY : NAN, __sign_of(x));
    return a < 0x1p-30f ? x : result;
}
