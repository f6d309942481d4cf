// Square and cube roots.

// 1 / sqrt(x) within 2^-19, for a positive normal x. Halving the bits roughly halves the logarithm.
// A cubic in x y^2 corrects the guess y. The guess's scale makes its leading coefficient 1, and shifting its variable
// removes the square. It takes as many operations as two of Newton's steps, but only four of them wait for each other.
float __rsqrt_by_cubic(float x) {
    float y = as_float(0x5f160000u - (as_uint(x) >> 1));
    float v = __MAD(-(x * y), y, 0x1.0148f8p+0f);
    return __MAD(y * v, __MAD(v, v, 0x1.263dc8p-1f), y * 0x1.fbad96p-1f);
}
// What sqrt gives for a value that is not positive and normal.
float __sqrt_special(float x) { return __vanishes(x) ? as_float(__sign_of(x)) : x < 0 ? NAN : x; }
bool __is_positive_normal(float x) { return as_uint(x) - 0x00800000u < 0x7f000000u; }
bool __is_positive_normal(double x) { return (x >= __LEAST_NORMAL_double) & (x < INFINITY); }

// One bit of the root for each two bits of x.
__attribute__((noinline)) double __sqrt_in_integers(double x) {
    if (!(x > 0 && x < INFINITY)) return x < 0 ? NAN : x;
    int exponent = __exponent_of(x);
    ulong rest = __significand_of(x) << (1 + (exponent & 1)), root = 0;
    for (ulong bit = 1ul << 53; bit != 0; bit >>= 1) {
        ulong trial = 2 * root + bit;
        if (trial <= rest) {
            rest -= trial;
            root += bit;
        }
        rest <<= 1;
    }
    // A root is never halfway between two doubles.
    return as_double(((ulong)((exponent >> 1) + __BIAS_double - 1) << 52) + ((root + 1) >> 1));
}

@vectors
float sqrt(float x) {
#if __EPICL_SQRT__
    return __ir_sqrt(x);
#else
    // Small values are raised so that the last residual is not flushed.
    bool small = as_uint(x) < as_uint(0x1p-64f);
    float a = small ? x * 0x1p64f : x;
    float y = __rsqrt_by_cubic(a);
    float root = a * y, half_inverse = 0.5f * y;
    float error = __MAD(-root, half_inverse, 0.5f);
    root = __MAD(root, error, root);
    half_inverse = __MAD(half_inverse, error, half_inverse);
    root = __MAD(__residual(a, root, root), half_inverse, root);
    return __is_positive_normal(x) ? (small ? root * 0x1p-32f : root) : __sqrt_special(x);
#endif
}
float rsqrt(float x) {
#if __EPICL_SQRT__
    return 1 / __ir_sqrt(x);
#else
    float y = __rsqrt_by_cubic(x);
    return __rsqrt_or_special(x, __MAD(0.5f * y, __MAD(-(x * y), y, 1), y));
#endif
}
double sqrt(double x) {
#if __EPICL_SQRT__
    return __ir_sqrt(x);
#else
    return __sqrt_in_integers(x);
#endif
}
double rsqrt(double x) { return 1 / sqrt(x); }

// Where denormals are flushed: y if x is a NaN or positive and normal, else what rsqrt gives. The tests compare floats,
// so the optimiser drops the last two for a sum of squares and a positive constant.
float __rsqrt_or_special(float x, float y) {
    y = x == INFINITY ? 0 : y;
    y = x < 0 ? NAN : y;
    return fabs(x) < __LEAST_NORMAL_float ? as_float(__sign_of(x) | as_uint(INFINITY)) : y;
}

@for T in float double
@vectors loop
$T cbrt($T x) {
    // Moving toward 1 keeps every step normal and finite.
    bool small = fabs(x) < 1;
    $T a = fabs(x) * (small ? __FOR_$T(0x1p60f, 0x1p120) : __FOR_$T(0x1p-60f, 0x1p-120));
    // A third of the top 32 bits is roughly a third of the logarithm, so y is a^(-1/3) within 4%.
    int third = (int)((float)(int)(as_${T.uint}(a) >> (${T.bits} - 32)) * (1.0f / 3));
    $T y = as_$T((${T.uint})(uint)(__FOR_$T(0x54a23000, 0x553ef000) - third) << (${T.bits} - 32));
    // The series of (1 - e)^(-1/3).
    $T e = __MAD(-(a * y), y * y, 1);
    y = __MAD(y * e, __MAD(__MAD(e, 14 / ($T)81, 2 / ($T)9), e, 1 / ($T)3), y);
#if ${T.bits} == 64
    e = __MAD(-(a * y), y * y, 1);
    y = __MAD(y * e, __MAD(e, 2 / 9.0, 1 / 3.0), y);
#endif
    $T slope = y * y, root = a * slope;
    root = __MAD(__MAD(-root, root * root, a), slope * (1 / ($T)3), root);
    root *= small ? __FOR_$T(0x1p-20f, 0x1p-40) : __FOR_$T(0x1p20f, 0x1p40);
    return __is_ordinary(x) ? __flip(root, __sign_of(x)) : __vanishes(x) ? x * 0 : x;
}
$T hypot($T x, $T y) {
    $T squares = __MAD(x, x, y * y);
    if ((squares > __FOR_$T(0x1p-90f, 0x1p-900)) & (squares < INFINITY))
        return sqrt(squares);
    $T larger = __ir_fmax(fabs(x), fabs(y));
    $T up = __FOR_$T(0x1p100f, 0x1p700), down = __FOR_$T(0x1p-100f, 0x1p-700);
    $T scale = larger > __FOR_$T(0x1p60f, 0x1p400) ? down : larger < __FOR_$T(0x1p-45f, 0x1p-400) ? up : 1;
    $T inverse_scale = as_$T(2 * as_${T.uint}(($T)1) - as_${T.uint}(scale));
    $T a = x * scale, b = y * scale;
    $T result = sqrt(__MAD(a, a, b * b)) * inverse_scale;
    return (fabs(x) == INFINITY) | (fabs(y) == INFINITY) ? INFINITY : result;
}
