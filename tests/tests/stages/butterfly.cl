// A butterfly's index leaves gaps, so its lanes come from two registers' length of local memory.
// probe: i32x32 = load.local.1
// device: avx2
// probe: i32x16 = load.local.1
kernel void k(global uint *out, global const uint *in, int n) {
    local uint data[128];
    int me = get_local_id(0), start = 2 * get_global_id(0) - 2 * me;
    data[me] = in[start + me], data[64 + me] = in[start + 64 + me];
    for (int gap = 1; gap <= n / 3; gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int low = 2 * gap * (me / gap) + me % gap;
        uint a = data[low], b = data[low + gap];
        data[low] = a + b, data[low + gap] = a - b;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[start + me] = data[me], out[start + 64 + me] = data[64 + me];
}
