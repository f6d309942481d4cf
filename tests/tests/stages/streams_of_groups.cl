// A group asks for the memory of a later one: 64 work-items read 256 bytes, so eight groups on.
// price lacks: prefetch
// streams: ptradd * i64:800
// streams: prefetch
kernel void k(global uint *out, global const uint *in, int n) {
    local uint all[64];
    uint me = get_local_id(0);
    all[me] = in[get_group_id(0) * 64 + me];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = all[63 - me];
}
