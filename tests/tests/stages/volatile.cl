// Volatile private and local variables, as in compensated sums, keep their lanes.
// optimised-ir: store.private.4.volatile
// widen lacks: volatile
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    float a = in[i], b = in[i + n] & 0xff;
    volatile float sum = a + b;
    volatile local float errors[64];
    errors[get_local_id(0)] = b - (sum - a);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = as_uint(errors[63 - get_local_id(0)]);
}
