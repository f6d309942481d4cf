// A walk down a column that each work-item ends by itself is prefetched.
// prefetch: prefetch
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0), length = in[i] % 12;
    uint sum = 1;
    for (int row = 0; row < length; row++) sum += in[row * n + i];
    out[i] = sum;
}
