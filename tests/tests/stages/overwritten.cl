// The first of two stores to one element goes.
// overwritten lacks: store*i32:4d2
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint table[16];
    for (int j = 0; j < 16; j++) table[j] = j;
    uint before = table[in[i] & 15];
    table[3] = 1234;
    table[3] = before;
    out[i] = table[in[i + 1] & 15];
}
