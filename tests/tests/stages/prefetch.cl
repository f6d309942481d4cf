// A walk down a column is prefetched.
// narrow lacks: prefetch
// prefetch: prefetch
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint sum = 0;
    for (int row = 0; row < n / 20; row++) sum += in[row * n + i];
    out[i] = sum;
}
