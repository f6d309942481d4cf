// What every turn computes alike is computed ahead of the loop.
// hoist: udiv
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint x = in[i], sum = 0;
    for (int j = 0; j < n; j++) sum = sum * 3 + x / n;
    out[i] = sum;
}
