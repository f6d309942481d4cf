// A local id is too small to wrap round within a chunk, so one comparison shows that the lanes agree.
// widen: bool = sle
// decide lacks: bool = sle
// decide: bool = uge
kernel void k(global uint *out, global const uint *in, int n) {
    int me = get_local_id(0);
    size_t i = get_global_id(0);
    if (me < n - 200) out[i] = in[i] * in[i];
}
