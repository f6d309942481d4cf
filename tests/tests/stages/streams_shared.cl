// What every group reads is in the cache already.
// streams lacks: prefetch
kernel void k(global uint *out, global const uint *in, int n) {
    local uint all[64];
    all[get_local_id(0)] = in[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) out[get_group_id(0)] = all[n % 64];
}
