// A stride that skips no cache line is left to the hardware.
// prefetch lacks: prefetch
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint sum = 1;
    for (int at = 0; at < 8 * n; at += 16) sum = 3 * sum + in[at + i];
    out[i] = sum;
}
