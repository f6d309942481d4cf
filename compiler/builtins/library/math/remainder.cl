// Exact remainders. A division's result is a pair: the remainder in x, the quotient's low seven bits in y.

// Long division of a by b, neither negative. The quotient is truncated, or else the nearest, and even on a tie.
@for T in float double
__attribute__((noinline)) ${T}2 __divide_long($T a, $T b, bool nearest) {
    ${T}2 result;
    result.x = a < INFINITY && b == b && !__vanishes(b) ? a : NAN;
    result.y = 0;
    int exponent = __exponent_of(b), steps = __exponent_of(a) - exponent;
    if (!__is_ordinary(a) || !__is_ordinary(b) || steps < -1) return result;

    // The unit is half of b's last place, so that an `a` in the binade below is an integer too.
    ${T.int} divisor = (${T.int})(__mantissa_of(b) * (2 * __INTEGRAL_$T));
    ${T.int} rest = (${T.int})(__mantissa_of(a) * __INTEGRAL_$T);
    $T inverse = 1 / ($T)divisor;
    uint quotient = 0;
    for (steps += 1; steps > 0;) {
        // The estimated digit is off by at most 1, so the new rest fits its type even though the terms wrap.
        int step = __ir_smin(steps, __FRACTION_BITS_$T - 3);
        ${T.int} digit = (${T.int})(($T)rest * inverse * as_$T((${T.uint})(step + __BIAS_$T) << __FRACTION_BITS_$T));
        rest = (${T.int})(((${T.uint})rest << step) - (${T.uint})digit * (${T.uint})divisor);
        quotient = (step < 7 ? quotient << step : 0) + (uint)digit + (rest >= divisor) - (rest < 0);
        rest += rest < 0 ? divisor : rest >= divisor ? -divisor : 0;
        steps -= step;
    }
    if (nearest && 2 * rest + (int)(quotient & 1) > divisor) {
        rest -= divisor;
        quotient += 1;
    }
    result.x = ldexp(($T)rest, exponent - __FRACTION_BITS_$T - 1);
    result.y = (int)(quotient & 127);
    return result;
}
${T}2 __divide_exactly($T a, $T b, bool nearest) {
    // The rounded quotient's nearest integer is the truncated quotient or one more, and leaves an exact rest.
    $T ratio = a / b;
    $T quotient = (ratio + __ROUNDER_$T) - __ROUNDER_$T;
    $T rest = __residual(a, quotient, b);
    bool over = rest < 0;
    rest = over ? rest + b : rest;
    int count = (int)quotient - over;
    bool up = nearest & ((rest + rest > b) | ((rest + rest == b) & (count & 1)));
    ${T}2 result;
    result.x = up ? rest - b : rest;
    result.y = (count + up) & 127;
    bool moderate = (b > __FOR_$T(0x1p-90f, 0x1p-900)) & (b < __FOR_$T(0x1p90f, 0x1p900));
    // Between a half and 1, a - b is exact; below, the quotient is 0.
    if (!(moderate & (ratio < 0x1p21f))) result = __divide_long(a, b, nearest);
    return result;
}

@for T in float double
@vectors loop
$T fmod($T x, $T y) { return __flip(__divide_exactly(fabs(x), fabs(y), false).x, __sign_of(x)); }
$T remainder($T x, $T y) { return __flip(__divide_exactly(fabs(x), fabs(y), true).x, __sign_of(x)); }

@for T in float double
@for S in writable
@vectors loop
$T remquo($T x, $T y, $S int *quotient) {
    ${T}2 division = __divide_exactly(fabs(x), fabs(y), true);
    *quotient = (int)__flip(division.y, __sign_of(x) ^ __sign_of(y));
    return __flip(division.x, __sign_of(x));
}
