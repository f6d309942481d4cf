// Powers, as exp(y log x). The exponential multiplies the logarithm's relative error by up to 709, so the logarithm
// and the product are each the sum of two numbers.

// log x as x + y, with 5 more bits than float has or 10 more than double.
@for T in float double
${T}2 __log_as_sum($T x) {
    ${T}2 parts = __split_positive(x);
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
    result.x = __unless_log_is_special(x, result.x);
    return result;
}
// x^(y + y_low). Its special cases are those of powr.
$T __power($T x, $T y, $T y_low) {
    ${T}2 logarithm = __log_as_sum(x);
    $T product = y * logarithm.x;
    $T low = __MAD(y, logarithm.y, __product_error(y, logarithm.x, product));
    return __exp_of_sum(product, y_low == 0 ? low : __MAD(y_low, logarithm.x, low), ($T)1);
}
// What rounding n to this type loses.
$T __conversion_error($T rounded, int n) { return __FOR_$T((($T)(n & -256) - rounded) + ($T)(n & 255), 0); }

@for T in float double
@vectors loop
$T powr($T x, $T y) { return __power(x, y, ($T)0); }
$T pow($T x, $T y) {
    $T a = fabs(x);
    $T result = __power(a, y, ($T)0);
    bool whole = rint(y) == y, odd = whole & (rint(0.5f * y) != 0.5f * y);
    result = __vanishes(y) | (x == 1) | ((a == 1) & whole) ? 1 : result;
    result = __flip(result, odd ? __sign_of(x) : 0);
    return (x < 0) & (x > -INFINITY) & !whole ? NAN : result;
}
$T pown($T x, int n) {
    $T result = __power(fabs(x), ($T)n, __conversion_error(($T)n, n));
    return n == 0 ? 1 : __flip(result, n & 1 ? __sign_of(x) : 0);
}
$T rootn($T x, int n) {
    // Where n does not fit a float, the exponent is too small for that to matter.
    $T y = 1 / ($T)n;
    $T result = __power(fabs(x), y, __residual(($T)1, y, ($T)n) * y);
    return (n == 0) | ((x < 0) & !(n & 1)) ? NAN : __flip(result, n & 1 ? __sign_of(x) : 0);
}
