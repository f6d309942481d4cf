// The fused multiply-add, and its software forms.

// a + b, rounded to the neighbour whose last bit is 1 unless it is exact. Rounding that to a format that is two or more
// bits narrower gives what rounding the exact sum would.
@for T in float double
$T __add_rounding_to_odd($T a, $T b) {
    $T sum = a + b;
    $T error = __sum_error(a, b, sum);
    ${T.uint} toward_zero = as_${T.uint}(sum) - (__sign_of(error) != __sign_of(sum) ? 1 : 0);
    return fabs(error) > 0 ? as_$T(toward_zero | 1) : sum;
}

@vectors
float fma(float a, float b, float c) {
#if __EPICL_FMA32__
    return __ir_fma(a, b, c);
#else
    return (float)__add_rounding_to_odd((double)a * (double)b, (double)c);
#endif
}
double fma(double a, double b, double c) {
#if __EPICL_FMA64__
    return __ir_fma(a, b, c);
#else
    return __fma_in_integers(a, b, c);
#endif
}

// 128-bit integers have the low word in x.
ulong2 __wide_integer(ulong low, ulong high) {
    ulong2 wide;
    wide.x = low;
    wide.y = high;
    return wide;
}
ulong2 __wide_negate(ulong2 a) { return __wide_integer(-a.x, ~a.y + (a.x == 0)); }
// The last bit of the result is also set if any bit was shifted out.
ulong2 __wide_shift_sticky(ulong2 a, int count) {
    if (count >= 128) return __wide_integer((a.x | a.y) != 0, 0);
    if (count >= 64) {
        a = __wide_integer(a.y | (a.x != 0), 0);
        count -= 64;
    }
    if (count == 0) return a;
    return __wide_integer(a.x >> count | a.y << (64 - count) | (a.x << (64 - count) != 0), a.y >> count);
}
// The 53 bits of an ordinary x.
ulong __significand_of(double x) { return (as_ulong(__mantissa_of(x)) & 0xffffffffffffful) | 0x10000000000000ul; }

__attribute__((noinline)) double __fma_in_integers(double a, double b, double c) {
    if (!__is_ordinary(a) || !__is_ordinary(b)) return a * b + c;
    if (!__is_ordinary(c)) return c == 0 ? a * b : c;

    // Both terms have the bit of weight 2^exponent in place 124.
    ulong left = __significand_of(a) << 10, right = __significand_of(b) << 10;
    int product_exponent = __exponent_of(a) + __exponent_of(b);
    int exponent = __ir_smax(product_exponent, __exponent_of(c));
    ulong2 product = __wide_integer(left * right, __ir_umulhi(left, right));
    product = __wide_shift_sticky(product, exponent - product_exponent);
    ulong2 addend = __wide_shift_sticky(__wide_integer(0, __significand_of(c) << 8), exponent - __exponent_of(c));

    ulong sign = __sign_of(a) ^ __sign_of(b);
    if (sign != __sign_of(c)) addend = __wide_negate(addend);
    ulong low = product.x + addend.x;
    ulong2 sum = __wide_integer(low, product.y + addend.y + (low < addend.x));
    if ((long)sum.y < 0) {
        sum = __wide_negate(sum);
        sign ^= __SIGN_double;
    }
    if ((sum.x | sum.y) == 0) return 0;

    int top = sum.y != 0 ? 127 - (int)__ir_clz(sum.y) : 63 - (int)__ir_clz(sum.x);
    int biased = exponent + top - 124 + __BIAS_double;
    if (biased > 2 * __BIAS_double) return __flip((double)INFINITY, sign);
    // Keeps the result's bits, a rounding bit and a sticky bit.
    int excess = top - 54 + __ir_smax(1 - biased, 0);
    ulong kept = excess > 0 ? __wide_shift_sticky(sum, excess).x : sum.x << -excess;
    ulong rounded = (kept + 1 + (kept >> 2 & 1)) >> 2;
    return as_double((((ulong)__ir_smax(biased - 1, 0) << 52) + rounded) | sign);
}
