// A sorting network's direction and comparisons decide its shuffles, which become selects.
// ir: call
// optimised-ir lacks: private
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0), direction = -(i & 1);
    uint4 a = vload4(2 * i, in), b = vload4(2 * i + 1, in);
    uint4 places = as_uint4(((a < b) ^ direction) * 4 + (int4)(4, 5, 6, 7));
    vstore4(shuffle2(a, b, places), i, out);
}
