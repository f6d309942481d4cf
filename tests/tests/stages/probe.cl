// An index that mostly counts up is tested for that.
// tables lacks: permute
// probe: permute
kernel void k(global uint *out, global const uint *in, int n) {
    local uint all[64];
    uint me = get_local_id(0);
    all[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = in[(get_global_id(0) ^ n) + 0] + all[0];
}
