// A scalar loop over a segment prefetches the next ones.
// device: avx2
// price lacks: prefetch
// segments: prefetch
constant int starts[] = {0, 3, 4, 9, 9, 17, 20, 26, 31};

kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0), row = in[i] % 8;
    uint sum = 1;
    for (int at = starts[row]; at < starts[row + 1]; at++) sum += in[at] * in[in[at] & 0xfff];
    out[i] = sum;
}
