// A small table is permuted in registers.
// offsets lacks: permute
// tables: permute
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    out[i] = in[in[i] & 15];
}
