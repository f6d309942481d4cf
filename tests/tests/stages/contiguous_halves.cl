// Two runs of lanes with one address each are two broadcasts, which need no shuffle.
// contiguous: splat
// contiguous lacks: shuffle
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_local_id(0);
    local uint tile[64];
    tile[i] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[i / 8 * 8 + 3] * 5;
}
