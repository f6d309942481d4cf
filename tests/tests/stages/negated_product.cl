// A negation costs nothing in a fused multiplication.
// asm: vfnmadd*%zmm
// device: avx2
// asm: vfnmadd*%ymm
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    float a = in[i] & 255, b = in[i] >> 24;
    out[i] = as_uint(fma(-a, b, (float)n));
}
