// Lanes that run backwards are loaded whole and shuffled.
// widen: gather
// contiguous lacks: gather
// contiguous: shuffle
kernel void k(global uint *out, global const uint *in, int n) {
    size_t i = get_global_id(0);
    out[i] = in[1000 - i];
}
