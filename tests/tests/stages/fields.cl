// A local array of structs becomes a struct of arrays.
// optimised-ir: mul*i64:18
// launch lacks: mul*i64:18
// contiguous lacks: gather.local
typedef struct { ulong wide; uint a, b; float c; ushort d; } item;

kernel void k(global uint *out, global const uint *in, int n) {
    local item items[65];
    size_t me = get_local_id(0), i = get_global_id(0);
    items[me + 1].wide = (ulong)in[i] * in[i], items[me + 1].a = in[i], items[me + 1].c = me, items[me + 1].d = ~in[i];
    if (me == 0) items[0].wide = items[0].a = items[0].c = items[0].d = 7;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = (items[me].wide >> 20) + items[me].a + (uint)items[me].c + items[me].d + items[64].a;
}
