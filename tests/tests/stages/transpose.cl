// With AVX2, records of four words are transposed within the halves of registers.
// device: avx2
// expand: shuffle * i32:0 i32:8 i32:1 i32:9 i32:4 i32:c i32:5 i32:d
// streams: prefetch
kernel void k(global uint *out, global const uint *in, int n) {
    size_t i = get_global_id(0);
    uint4 near = vload4(i, in), far = vload4(near.x & 255, in);
    vstore4((uint4)(near.y * far.x, near.z + far.y, near.w ^ far.z, far.w), i, out);
    vstore4((uint4)(near.x, far.x, 7, near.w), 256 + 3 * i, out);
}
