// A sum takes its latest operand last, and loses the promise not to wrap.
// split: i32x16 = add.nsw
// reassociate lacks: i32x16 = add.nsw
kernel void k(global uint *out, global const uint *in, int n) {
    size_t i = get_global_id(0);
    int a = in[i] >> 4, b = in[i + 1] >> 4, late = (in[i + 2] * in[i + 3] ^ in[i + 4]) >> 4;
    out[i] = a + late + b;
}
