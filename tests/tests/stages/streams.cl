// The planes of a lattice are prefetched.
// price lacks: prefetch
// streams: prefetch
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint sum = 0;
#pragma unroll
    for (int plane = 0; plane < 9; plane++) sum = sum * 3 + in[plane * n + i];
    out[i] = sum;
}
