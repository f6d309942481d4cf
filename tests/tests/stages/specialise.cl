// A product and a sum are contracted only where the target can.
// ir: muladd
// specialise: = fma
// device: sse2
// specialise lacks: = fma
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    out[i] = (float)(in[i] & 255) * 3.0f + n;
}
