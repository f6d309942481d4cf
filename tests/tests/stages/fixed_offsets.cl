// Each lane walks its own row. The rows' starts are stored once, and an index that wraps still finds its element.
// expand: i32x4 = load.global
// expand: i32 = load.private
// schedule: shuffle * i32:0 i32:10 i32:1 i32:11 i32:4 i32:14
kernel void k(global uint *out, global const uint *in, int n) {
    uint start = (uint)get_global_id(0) * (n % 13 + 15) - n, sum = 0;
    for (uint j = n; j < 2 * n; j++) sum = sum * 3 + in[start + j];
    out[get_global_id(0)] = sum;
}
