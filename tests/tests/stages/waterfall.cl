// Lanes with the same index share a struct's load. The groups have one index, a few, many, or few active lanes.
// probe lacks: = ctz
// waterfall: = ctz
// waterfall: = gather
// device: avx2
// waterfall lacks: = ctz
typedef struct { uint low[4]; float high[3]; uint last; } box;
kernel void k(global uint *out, global const uint *in, int n) {
    uint i = get_global_id(0), group = get_group_id(0), x = in[i];
    global const box *boxes = (global const box *)in;
    uint index = group == 0 ? 5 : group == 1 ? i / 8 + (x >> 30 == 0) : x >> 24;
    if (group == 3 ? x % 8 == 0 : x % 8 != 0) {
        box b = boxes[index];
        out[i] = b.low[0] + 3 * b.low[1] + (b.low[2] ^ b.low[3]) + (b.high[0] < b.high[1]) + as_uint(b.high[2]) * b.last;
    }
}
