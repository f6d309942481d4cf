/* Takes the place of libgcc's division, which makes no use of the FPU. Newton's iteration gives the reciprocal of the
   divisor's significand, correctly rounded, and by Markstein's theorem the last correction then rounds the quotient
   correctly too. Denormals are zeros, as they are to the FPU. */
float __divsf3(float dividend, float divisor)
{
    union { float value; unsigned bits; } a = {dividend}, b = {divisor}, y, q;
    unsigned sign = (a.bits ^ b.bits) >> 31 << 31;
    int a_exponent = a.bits << 1 >> 24, b_exponent = b.bits << 1 >> 24, exponent, step;
    if (__builtin_expect(a_exponent - 1u > 253 || b_exponent - 1u > 253, 0)) {
        /* A product has the same special cases, once zero and infinity have changed places. */
        if (b_exponent == 0)
            b.bits = b.bits >> 31 << 31 | 0x7f800000;
        else if (b.bits << 1 == 0xff000000)
            b.bits &= 0x80000000;
        return a.value * b.value;
    }
    a.bits = a.bits << 9 >> 9 | 0x3f800000;
    b.bits = b.bits << 9 >> 9 | 0x3f800000;
    y.bits = 0x7ef311c7 - b.bits;
    for (step = 0; step < 3; step++)
        y.value = __builtin_fmaf(__builtin_fmaf(-b.value, y.value, 1.0f), y.value, y.value);
    q.value = a.value * y.value;
    q.value = __builtin_fmaf(__builtin_fmaf(-b.value, q.value, a.value), y.value, q.value);
    y.value = __builtin_fmaf(__builtin_fmaf(-b.value, y.value, 1.0f), y.value, y.value);
    /* The one significand whose reciprocal the iteration rounds the wrong way. */
    y.bits |= b.bits == 0x3fffffff;
    q.value = __builtin_fmaf(__builtin_fmaf(-b.value, q.value, a.value), y.value, q.value);
    exponent = (q.bits >> 23) + a_exponent - b_exponent;
    q.bits = exponent > 254 ? 0x7f800000 : exponent < 1 ? 0 : q.bits + ((unsigned)(a_exponent - b_exponent) << 23);
    q.bits |= sign;
    return q.value;
}
