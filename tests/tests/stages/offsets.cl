// A gather gets one base and words as its offsets.
// contiguous: gather.global.4.1
// offsets: gather.global.4.4
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    out[i] = in[in[i] >> 20] * 3;
}
