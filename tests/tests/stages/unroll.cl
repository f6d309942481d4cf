// A short loop is unrolled, which frees its array.
// unroll: function
// optimised-ir lacks: private
// optimised-ir lacks: branch
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint got[4];
    for (int j = 0; j < 4; j++) got[j] = in[i + 300 * j];
    out[i] = got[0] * got[3] + got[1] * got[2];
}
