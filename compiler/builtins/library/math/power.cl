// Powers, as exp(y log x). The exponential multiplies the logarithm's relative error by up to 709, so the logarithm
// and the product are each the sum of two numbers.

// log x as x + y, with 5 more bits than float has or 10 more than double. Where it is not finite, x is a NaN.
@for T in float double
${T}2 __log_as_sum($T x) {
    ${T}2 parts = __split_any(x);
    $T f = parts.x, k = parts.y;
    // log(1 + f) = 2 atanh(s + s_low).
    $T inverse = 1 / (2 + f);
    $T s = f * inverse, square = s * s, cube = square * s;
    $T s_low = __residual(__MAD(s, -2, f), s, f) * inverse;
    $T whole = k * __SHORT_LN2_$T;
    $T high = __MAD(s, 2, whole);
    $T low = __MAD(s, 2, whole - high) + __MAD(k, __SHORT_LN2_REST_$T, 2 * __MAD(s_low, square, s_low));
#if ${T.bits} == 32
    low = __MAD(cube, __atanh_polynomial(square), low);
#else
    double cube_low = __MAD(__product_error(s, s, square), s, __product_error(square, s, cube));
    double term = cube * __TWO_THIRDS_double, sum = high + term;
    low += __MAD(cube_low, __TWO_THIRDS_double, __product_error(cube, __TWO_THIRDS_double, term));
    low = __MAD(cube, __MAD(square, __atanh_fifth_polynomial(square), __TWO_THIRDS_REST_double), low);
    low += (high - sum) + term;
    high = sum;
#endif
    ${T}2 result;
    result.x = high + low;
    result.y = (high - result.x) + low;
    return result;
}
// x^(y + y_low), where `__has_ordinary_power`.
$T __ordinary_power($T x, $T y, $T y_low) {
    ${T}2 logarithm = __log_as_sum(x);
    $T product = y * logarithm.x;
    $T low = __MAD(y, logarithm.y, __product_error(y, logarithm.x, product));
    return __exp_of_sum(product, y_low == 0 ? low : __MAD(y_low, logarithm.x, low), ($T)1);
}
bool __has_ordinary_power($T x, $T y) { return !__vanishes(x) & (x > 0) & (x < INFINITY) & (fabs(y) < INFINITY); }
// What powr gives otherwise.
$T __special_power($T x, $T y) {
    $T exponent = y * __unless_log_is_special(x, x - 1);
    return exponent < 0 ? 0 : exponent > 0 ? INFINITY : NAN;
}
$T __power($T x, $T y, $T y_low) { return __has_ordinary_power(x, y) ? __ordinary_power(x, y, y_low) : __special_power(x, y); }
// What rounding n to this type loses.
$T __conversion_error($T rounded, int n) { return __FOR_$T((($T)(n & -256) - rounded) + ($T)(n & 255), 0); }

// Small exponents, whole or half, take a few products in place of all that. The test folds away for a constant. Each
// factor adds less than an ulp.
#define __HAS_QUICK_ROOTS (__EPICL_DENORMALS__ && __EPICL_SQRT__)
#define __LEAST_SMALL_EXPONENT (__HAS_QUICK_ROOTS ? -6 : 0)
#define __GREATEST_SMALL_EXPONENT 12

@for T in float double
$T __by_squaring($T x, int n) {
    $T square = x * x, fourth = square * square;
    return (n & 1 ? x : 1) * (n & 2 ? square : 1) * (n & 4 ? fourth : 1) * (n & 8 ? fourth * fourth : 1);
}
bool __is_small_exponent($T y) {
    $T steps = __HAS_QUICK_ROOTS ? 2 * y : y;
    return (rint(steps) == steps) & (y >= __LEAST_SMALL_EXPONENT) & (y <= __GREATEST_SMALL_EXPONENT);
}
// x^n, times the root of x if `has_half`.
$T __by_products($T x, int n, bool has_half) {
    if (!__HAS_QUICK_ROOTS || !has_half)
        return __by_squaring(x, n);
    // These two have no sign under a root.
    x = (x == 0) | (x == -INFINITY) ? fabs(x) : x;
    return __by_squaring(x, n) * sqrt(x);
}
$T __small_power($T x, int n, bool has_half, bool is_negative) {
    if (!__HAS_QUICK_ROOTS || !is_negative)
        return __by_products(x, n, has_half);
    // The divisor must not overflow where the quotient is a denormal.
    $T scale = fabs(x) > __FOR_$T(0x1p16f, 0x1p64) ? __FOR_$T(0x1p-16f, 0x1p-64) : 1;
    $T dividend = __by_squaring(scale, n) * (has_half & (scale < 1) ? __FOR_$T(0x1p-8f, 0x1p-32) : 1);
    return dividend / __by_products(x * scale, n, has_half);
}
$T __small_power($T x, $T y) { return __small_power(x, (int)fabs(y), rint(y) != y, y < 0); }
$T __any_pow($T x, $T y) {
    $T a = fabs(x);
    $T result = __ordinary_power(a, y, ($T)0);
    if (__has_ordinary_power(x, y))
        return result;
    result = __has_ordinary_power(a, y) ? result : __special_power(a, y);
    bool whole = rint(y) == y, odd = whole & (rint(0.5f * y) != 0.5f * y);
    result = __vanishes(y) | (x == 1) | ((a == 1) & whole) ? 1 : result;
    result = __flip(result, odd ? __sign_of(x) : 0);
    return (x < 0) & (x > -INFINITY) & !whole ? NAN : result;
}
$T __any_pown($T x, int n) {
    return __flip(__power(fabs(x), ($T)n, __conversion_error(($T)n, n)), n & 1 ? __sign_of(x) : 0);
}

@for T in float double
@vectors loop
$T powr($T x, $T y) {
    if (!__is_small_exponent(y) | (y == 0))
        return __power(x, y, ($T)0);
    $T result = __small_power(fabs(x), y);
    return x < 0 ? NAN : result;
}
$T pow($T x, $T y) { return __is_small_exponent(y) ? __small_power(x, y) : __any_pow(x, y); }
$T pown($T x, int n) {
    if ((n < __LEAST_SMALL_EXPONENT) | (n > __GREATEST_SMALL_EXPONENT))
        return __any_pown(x, n);
    return __small_power(x, abs(n), false, n < 0);
}
$T rootn($T x, int n) {
    // Where n does not fit a float, the exponent is too small for that to matter.
    $T y = 1 / ($T)n;
    $T result = __power(fabs(x), y, __residual(($T)1, y, ($T)n) * y);
    return (n == 0) | ((x < 0) & !(n & 1)) ? NAN : __flip(result, n & 1 ? __sign_of(x) : 0);
}
