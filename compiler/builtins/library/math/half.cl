// The functions on `half`. Most round what the float function gives.

@for F in acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi erf erfc exp exp2 exp10 expm1
@needs cl_khr_fp16
@vectors loop
half $F(half x) { return (half)$F((float)x); }

@for F in lgamma log log2 log10 log1p logb sin sinh sinpi tan tanh tanpi tgamma
@needs cl_khr_fp16
@vectors loop
half $F(half x) { return (half)$F((float)x); }

@for F in ceil floor rint round trunc rsqrt sqrt
@needs cl_khr_fp16
@vectors
half $F(half x) { return (half)$F((float)x); }

@for F in atan2 atan2pi fdim fmod hypot maxmag minmag pow powr remainder
@needs cl_khr_fp16
@vectors loop
half $F(half x, half y) { return (half)$F((float)x, (float)y); }

@for F in pown rootn
@needs cl_khr_fp16
@vectors loop
half $F(half x, int n) { return (half)$F((float)x, n); }

@for F in fmax fmin
@needs cl_khr_fp16
@vectors
@vectors keep y
half $F(half x, half y) { return (half)$F((float)x, (float)y); }

@needs cl_khr_fp16
@vectors
@vectors keep k
half ldexp(half x, int k) { return (half)ldexp((float)x, k); }

@needs cl_khr_fp16
@vectors
half fabs(half x) { return as_half((ushort)(as_ushort(x) & 0x7fff)); }
half copysign(half x, half y) { return as_half((ushort)((as_ushort(x) & 0x7fff) | (as_ushort(y) & 0x8000))); }
half nan(ushort code) { return as_half((ushort)(code | 0x7e00)); }
int ilogb(half x) { return ilogb((float)x); }
half mad(half a, half b, half c) { return (half)__MAD((float)a, (float)b, (float)c); }
// The product is exact in float.
half fma(half a, half b, half c) { return (half)__add_rounding_to_odd((float)a * (float)b, (float)c); }
half nextafter(half x, half y) {
    float from = (float)x, to = (float)y;
    int next = from == 0 ? (as_ushort(y) & 0x8000) | 1 : as_ushort(x) + ((to > from) == (from > 0) ? 1 : -1);
    return as_half((ushort)((from != from) | (to != to) ? 0x7e00 : from == to ? as_ushort(y) : next));
}

@for S in writable
@needs cl_khr_fp16
@vectors loop
half frexp(half x, $S int *exponent) { return (half)frexp((float)x, exponent); }
half lgamma_r(half x, $S int *sign) { return (half)lgamma_r((float)x, sign); }
half remquo(half x, half y, $S int *quotient) { return (half)remquo((float)x, (float)y, quotient); }
half sincos(half x, $S half *cosine) {
    *cosine = cos(x);
    return sin(x);
}
half modf(half x, $S half *whole) {
    float unused;
    *whole = trunc(x);
    return (half)modf((float)x, &unused);
}
half fract(half x, $S half *whole) {
    float unused;
    *whole = floor(x);
    return (half)__ir_fmin(0x1.ffcp-1f, fract((float)x, &unused));
}
