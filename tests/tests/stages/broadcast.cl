// A vector's component is spread by a shuffle, also out of a longer record, and shared vectors are loaded whole.
// prepare: i32x4 = load
// waterfall: = interleave
// broadcast: = shuffle * i32:1 i32:1 i32:1 i32:1 i32:5
// device: avx2
// broadcast: = shuffle * i32:1 i32:1 i32:1 i32:1 i32:5
uint4 times(uint4 v, global const uint4 *m) { return v.x * m[0] + v.y * m[1] + v.z * m[2] + v.w * m[3]; }

kernel void k(global uint *out, global const uint *in, int n) {
    global const uint4 *vectors = (global const uint4 *)in;
    size_t first = 2 * get_global_id(0);
    uint4 sums[2][4] = {0};
    for (size_t i = 0; i < n / 10; i++)
#pragma unroll
        for (int j = 0; j < 8; j++) sums[j / 4][j % 4] += times(vectors[first + i + j / 4], vectors + 16 * i + j % 4 * 4);
#pragma unroll
    for (int j = 0; j < 8; j++) ((global uint4 *)out)[first + j / 4 + j % 4 / 2 * 512] += sums[j / 4][j % 4];
}
