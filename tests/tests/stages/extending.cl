// Shorts that are only extended are loaded a register's worth of words at a time.
// device: avx2
// expand: i16x8 = load
// expand lacks: i16x16 = load
kernel void k(global uint *out, global const uint *in, int n) {
    size_t i = get_global_id(0);
    uint sum = 0;
    for (int j = 0; j < n % 9 + 2; j++) sum = sum * 33 + ((global const ushort *)in)[i + j];
    out[i] = sum;
}
