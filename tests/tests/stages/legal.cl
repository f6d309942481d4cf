// A scalar minimum branches on its NaN, and an atomic on local memory is a plain update.
// loops: atomic.add.local
// legal lacks: atomic.add.local
// legal lacks: f32 = select
kernel void k(global uint *out, global const uint *in, int n) {
    local uint count;
    if (get_local_id(0) == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&count, in[get_global_id(0)] & 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) out[get_group_id(0)] = fmin(as_float(in[n] | 0x7fc00000), (float)count);
}
