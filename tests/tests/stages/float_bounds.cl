// A sum of squares and a positive constant is not below that constant. It may be below a larger one, or be a NaN.
// ir: flt * f32:3f000000
// optimised-ir lacks: flt * f32:3f000000
// optimised-ir: flt * f32:40000000
// optimised-ir: fgt * f32:3e800000
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    float x = as_float(in[i]), y = as_float(in[i + n]), sum = fma(x, x, y * y) + 0.5f;
    out[i] = (sum < 0.5f) + 2 * (sum < 2.0f) + 4 * (sum > 0.25f);
}
