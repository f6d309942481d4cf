// A branch on data needs masks, which AVX2 keeps in vectors.
// widen: boolx* = ne
// contiguous: masked_store
// device: avx2
// split lacks: boolx
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    if (in[i] & 1) out[i] = 5;
}
