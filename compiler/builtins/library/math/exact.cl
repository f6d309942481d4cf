// Functions that move, compare or round the parts of a number.

@for T in float double
@vectors
$T fabs($T x) { return __ir_fabs(x); }
$T copysign($T x, $T y) { return as_$T((as_${T.uint}(x) & ~__SIGN_$T) | __sign_of(y)); }
$T mad($T a, $T b, $T c) { return __MAD(a, b, c); }
$T fdim($T x, $T y) { return x <= y ? 0 : x - y; }
$T maxmag($T x, $T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }
$T minmag($T x, $T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }
$T nan(${T.uint} code) { return as_$T(code | __FOR_$T(0x7fc00000u, 0x7ff8000000000000ul)); }
$T rint($T x) {
#if __EPICL_ROUNDING__
    return __ir_rint(x);
#else
    $T a = fabs(x);
    $T rounder = a < __INTEGRAL_$T ? __INTEGRAL_$T : 0;
    return __flip((a + rounder) - rounder, __sign_of(x));
#endif
}
$T floor($T x) {
#if __EPICL_ROUNDING__
    return __ir_floor(x);
#else
    $T nearest = rint(x);
    return nearest - (nearest > x ? ($T)1 : 0);
#endif
}
$T ceil($T x) {
#if __EPICL_ROUNDING__
    return __ir_ceil(x);
#else
    $T nearest = rint(x);
    return copysign(nearest + (nearest < x ? ($T)1 : 0), x);
#endif
}
$T trunc($T x) {
#if __EPICL_ROUNDING__
    return __ir_trunc(x);
#else
    $T a = fabs(x);
    $T rounder = a < __INTEGRAL_$T ? __INTEGRAL_$T : 0;
    $T nearest = (a + rounder) - rounder;
    return __flip(nearest - (nearest > a ? ($T)1 : 0), __sign_of(x));
#endif
}
// Adding a whole 0.5 would carry the value just below 0.5 up to 1.
$T round($T x) { return trunc(x + copysign(__FOR_$T(0x1.fffffep-2f, 0x1.fffffffffffffp-2), x)); }
int ilogb($T x) {
    int special = __vanishes(x) ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;
    return __is_ordinary(x) ? __exponent_of(x) : special;
}
$T logb($T x) { return __is_ordinary(x) ? ($T)__exponent_of(x) : __vanishes(x) ? -INFINITY : x * x; }
$T nextafter($T x, $T y) {
    // Integers in the order of the values compare rightly also where denormals are flushed.
    ${T.int} from = as_${T.int}(fabs(x)), to = as_${T.int}(fabs(y));
    ${T.int} signed_from = __sign_of(x) ? -from : from, signed_to = __sign_of(y) ? -to : to;
    bool outward = (signed_to > signed_from) == (signed_from > 0);
    ${T.uint} next = from == 0 ? __sign_of(y) | 1 : as_${T.uint}(x) + (outward ? 1 : -1);
    return (x != x) | (y != y) ? x + y : signed_from == signed_to ? y : as_$T(next);
}

@for T in float double
// NEON compares a denormal as 0, so it may choose the wrong one of two. Zero is then a result that is allowed.
$T __chosen($T x) { return !__KEEPS_DENORMALS_$T && !__EPICL_EPIPHANY__ && __vanishes(x) ? copysign(($T)0, x) : x; }

@for T in float double
@vectors
@vectors keep y
$T fmax($T x, $T y) { return __chosen(x != x ? y : __ir_fmax(y, x)); }
$T fmin($T x, $T y) { return __chosen(x != x ? y : __ir_fmin(y, x)); }

@for T in float double
@vectors
@vectors keep k
$T ldexp($T x, int k) {
    if ((uint)k + (__BIAS_$T - 1) < 2 * __BIAS_$T)
        return x * as_$T((${T.uint})((uint)k + __BIAS_$T) << __FRACTION_BITS_$T);
    int exponent = __exponent_of(x) + __ir_smax(__ir_smin(k, 4096), -4096);
    int biased = __ir_smax(__ir_smin(exponent, 2 * __BIAS_$T), 2 - 2 * __BIAS_$T) + 2 * __BIAS_$T;
    return __is_ordinary(x) ? __scale(__mantissa_of(x), (${T.uint})(uint)biased) : __vanishes(x) ? x * 0 : x;
}

@for T in float double
@for S in writable
@vectors
$T frexp($T x, $S int *exponent) {
    *exponent = __is_ordinary(x) ? __exponent_of(x) + 1 : 0;
    return __is_ordinary(x) ? __mantissa_of(x) * 0.5f : __vanishes(x) ? x * 0 : x;
}
$T modf($T x, $S $T *whole) {
    *whole = trunc(x);
    return copysign(fabs(x) == INFINITY ? 0 : x - trunc(x), x);
}
$T fract($T x, $S $T *whole) {
    *whole = floor(x);
    $T part = __ir_fmin(__FOR_$T(0x1.fffffep-1f, 0x1.fffffffffffffp-1), x - floor(x));
    return (x == 0) | (fabs(x) == INFINITY) ? as_$T(__sign_of(x)) : part;
}
