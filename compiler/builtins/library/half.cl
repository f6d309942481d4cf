// Between the bits of a half and the wider floats. The front ends call the forms that name no rounding.

float __half_to_float(ushort h) {
#if __EPICL_HALF_CONVERSION__
    return __ir_half_to_float(h);
#else
    uint bits = h;
    int shifted = (bits & 0x7fff) << 13;
    // A denormal gets a leading one, which the subtraction takes away again.
    int denormal = as_int(as_float(shifted + 0x38800000) - 0x1p-14f);
    int normal = shifted + (shifted >= 0x0f800000 ? 0x70000000 : 0x38000000);
    return as_float((shifted < 0x00800000 ? denormal : normal) | (bits & 0x8000) << 16);
#endif
}

ushort __float_to_half(float x) {
#if __EPICL_HALF_CONVERSION__
    return __ir_float_to_half(x);
#else
    int size = as_int(x) & 0x7fffffff;
    int normal = __ir_smin((size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13, 0x7c00);
    // The last place of 0.5f is that of a denormal half, so the addition rounds.
    int denormal = as_int(as_float(size) + 0.5f) - 0x3f000000;
    int nan = 0x7e00 | (size >> 13 & 0x3ff);
    return (size < 0x38800000 ? denormal : size > 0x7f800000 ? nan : normal) | (as_uint(x) >> 16 & 0x8000);
#endif
}

ushort __float_to_half_rte(float x) { return __float_to_half(x); }

@for R in _rtz _rtp _rtn
ushort __float_to_half$R(float x) {
    ushort nearest = __float_to_half(x);
    int exact = as_int(x) & 0x7fffffff, rounded = as_int(__half_to_float(nearest)) & 0x7fffffff;
    bool is_number = exact <= 0x7f800000;
    return __direct$R(nearest, is_number & (rounded > exact), is_number & (rounded < exact));
}

// Rounding to a float whose last bit is set when inexact makes the second rounding right.
@for R in - _rte _rtz _rtp _rtn
ushort __double_to_half$R(double x) {
    float nearest = x;
    double exact = __ir_fabs(x), rounded = __ir_fabs(nearest);
    uint odd = (as_uint(nearest) - (rounded > exact)) | (rounded != exact);
    return __float_to_half$R(as_float(odd));
}
