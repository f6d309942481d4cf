// What lives across a barrier gets an array, and the loop of a guarded region ends after the last that works.
// launch lacks: query.local_size
// regions lacks: barrier
// regions: store.private
// loops: umin
kernel void k(global uint *out, global const uint *in, int n) {
    local uint part[64];
    uint me = get_local_id(0), own = in[get_global_id(0)];
    part[me] = own;
    for (uint span = get_local_size(0) / 2; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < span) part[me] += part[me + span];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = part[0] - own;
}
