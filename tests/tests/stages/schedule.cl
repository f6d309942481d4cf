// Many independent chains finish a few at a time.
// device: avx2
// schedule: fma
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    float16 a = convert_float16(vload16(i, in) & 255), b = a.sfedcba9876543210;
    for (int j = 0; j < n % 5; j++) a = mad(a, b, a) * 0.25f + mad(b, b, a) * 0.125f;
    vstore16(as_uint16(a), i, out);
}
