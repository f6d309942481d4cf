// Sine, cosine and tangent. The sine and the cosine subtract the multiple of pi that leaves an angle within pi/2 of a
// zero, so one odd polynomial serves both. The tangent subtracts a multiple of pi/2.

// Up to here, `__less_pi_times` is accurate even for the number that is nearest to a multiple of pi/2.
#define __ANGLE_LIMIT_float (__EPICL_FMA32__ ? 0x1p17f : 0x1p13f)
#define __ANGLE_LIMIT_double (__EPICL_FMA64__ ? 0x1p30 : 0x1p23)

// a - k pi, where 2 k is an integer.
@for T in float double
$T __less_pi_times($T a, $T k) {
#if __FUSES_$T
    return __ir_fma(k, -__PI_LAST_$T, __ir_fma(k, -__PI_REST_$T, __ir_fma(k, -__PI_$T, a)));
#else
    return a - k * __PI_PIECE_1_$T - k * __PI_PIECE_2_$T - k * __PI_PIECE_3_$T - k * __PI_PIECE_4_$T;
#endif
}
// Payne and Hanek's reduction of a large angle, plus a quarter turn if `advance` is 1, to the nearest multiple of
// 2 pi / 2^bits. Gives the rest in x, and in y a number whose last bit is the multiple's.
__attribute__((noinline)) ${T}2 __reduce_large_angle($T a, int advance, int bits) {
    // a = m * 2^e. The bits of 1 / (2 pi) before place e give whole turns.
    ${T.uint} one = as_${T.uint}(__LEAST_NORMAL_$T);
    ${T.uint} m = (as_${T.uint}(a) & (one - 1)) | one;
    int e = (int)(as_${T.uint}(a) >> __FRACTION_BITS_$T) - __BIAS_$T - __FRACTION_BITS_$T;
    uint place = __ir_smax(e + ${T.bits}, 0);
    uint index = place / ${T.bits}, left = place % ${T.bits}, right = ${T.bits} - 1 - left;
    ${T.uint} word0 = __turns_per_radian_$T[index], word1 = __turns_per_radian_$T[index + 1];
    ${T.uint} word2 = __turns_per_radian_$T[index + 2], word3 = __turns_per_radian_$T[index + 3];
    word0 = word0 << left | word1 >> 1 >> right;
    word1 = word1 << left | word2 >> 1 >> right;
    word2 = word2 << left | word3 >> 1 >> right;

    // The fraction of a turn, in two words.
    ${T.uint} low = m * word1 + __ir_umulhi(m, word2);
    ${T.uint} high = m * word0 + __ir_umulhi(m, word1) + (low < m * word1);
    high += (${T.uint})advance << (${T.bits} - 2);
    ${T.uint} multiple = (high + (__SIGN_$T >> bits)) >> (${T.bits} - bits);
    high -= multiple << (${T.bits} - bits);

    // Three pieces of it convert exactly.
    int third = ${T.bits} / 3;
    $T unit = __FOR_$T(0x1p-22f, 0x1p-43);
    $T first = ($T)((${T.int})high >> third) * unit;
    $T second = ($T)(${T.int})((high << (${T.bits} - third) | low >> third) >> third) * (unit * unit);
    $T last = ($T)(${T.int})(low << (${T.bits} - 2 * third) >> (${T.bits} - 2 * third)) * __FOR_$T(0x1p-64f, 0x1p-128);
    $T turns = first + second, turns_low = ((first - turns) + second) + last;
    $T angle = turns * (2 * __PI_$T);
    $T error = __MAD(turns, 2 * __PI_REST_$T, __product_error(turns, 2 * __PI_$T, angle));
    ${T}2 result;
    result.x = a < INFINITY ? angle + __MAD(turns_low, 2 * __PI_$T, error) : NAN;
    result.y = as_$T(as_${T.uint}(__ROUNDER_$T) + multiple);
    return result;
}
// An angle r within pi/2 of 0 in x, and a parity in y, such that sin(a + advance * pi/2) = (-1)^parity sin r.
${T}2 __reduce_for_sine($T a, int advance) {
    ${T}2 reduced;
    reduced.y = advance ? __MAD(a, __INVERSE_PI_$T, 0.5f) + __ROUNDER_$T : __MAD(a, __INVERSE_PI_$T, __ROUNDER_$T);
    $T k = reduced.y - __ROUNDER_$T;
    reduced.x = __less_pi_times(a, advance ? k - 0.5f : k);
    if (a > __ANGLE_LIMIT_$T) reduced = __reduce_large_angle(a, advance, 1);
    return reduced;
}
// An angle within pi/4 of 0 in x, and in y the parity of the quarter turns taken off.
${T}2 __reduce_for_tangent($T a) {
    ${T}2 reduced;
    reduced.y = __MAD(a, 2 * __INVERSE_PI_$T, __ROUNDER_$T);
    reduced.x = __less_pi_times(a, __MAD(reduced.y, 0.5f, -0.5f * __ROUNDER_$T));
    if (a > __ANGLE_LIMIT_$T) reduced = __reduce_large_angle(a, 0, 2);
    return reduced;
}
// Rounding errors must not carry the result past 1, where acos and sqrt(1 - s * s) would give a NaN.
$T __sin_reduced($T r) {
    $T square = r * r;
    return __within(__MAD(r * square, __sin_polynomial(square), r), ($T)-1, ($T)1);
}
$T __tan_reduced($T r) {
    $T square = r * r;
    return __MAD(r * square, __tan_polynomial(square), r);
}
// |x| less the nearest integer in x, and that integer's parity in y.
${T}2 __reduce_half_turns($T x) {
    $T a = fabs(x);
    $T rounder = a < __INTEGRAL_$T ? __INTEGRAL_$T : 0;
    ${T}2 reduced;
    reduced.x = a - ((a + rounder) - rounder);
    reduced.y = __ir_fmin(a + rounder, 2 * __INTEGRAL_$T);
    return reduced;
}
// For r from 0 to 1/2.
$T __sinpi_reduced($T r) { return r == 0.5f ? 1 : __ir_fmin(($T)1, r * __sinpi_polynomial(r * r)); }

@for T in float double
@vectors loop
$T sin($T x) {
    ${T}2 reduced = __reduce_for_sine(fabs(x), 0);
    return __flip(__sin_reduced(reduced.x), __parity_of(reduced.y) ^ __sign_of(x));
}
$T cos($T x) {
    ${T}2 reduced = __reduce_for_sine(fabs(x), 1);
    return __flip(__sin_reduced(reduced.x), __parity_of(reduced.y));
}
$T tan($T x) {
    ${T}2 reduced = __reduce_for_tangent(fabs(x));
    $T t = __tan_reduced(reduced.x);
    return __flip(__parity_of(reduced.y) ? -1 / t : t, __sign_of(x));
}
$T sinpi($T x) {
    ${T}2 reduced = __reduce_half_turns(x);
    ${T.uint} sign = reduced.x == 0 ? 0 : __parity_of(reduced.y) ^ __sign_of(reduced.x);
    return __flip(__sinpi_reduced(fabs(reduced.x)), sign ^ __sign_of(x));
}
$T cospi($T x) {
    ${T}2 reduced = __reduce_half_turns(x);
    // Adding 0 turns -0 into +0.
    return __flip(__sinpi_reduced(0.5f - fabs(reduced.x)), __parity_of(reduced.y)) + 0;
}
$T tanpi($T x) {
    ${T}2 reduced = __reduce_half_turns(x);
    $T r = fabs(reduced.x);
    bool steep = r > 0.25f;
    r = steep ? 0.5f - r : r;
    $T t = r == 0.25f ? 1 : __tan_reduced(__MAD(r, __PI_$T, r * __PI_REST_$T));
    ${T.uint} sign = reduced.x == 0 ? __parity_of(reduced.y) : __sign_of(reduced.x);
    return __flip(steep ? 1 / t : t, sign ^ __sign_of(x));
}

@for T in float double
@for S in writable
@vectors loop
$T sincos($T x, $S $T *cosine) {
    *cosine = cos(x);
    return sin(x);
}
