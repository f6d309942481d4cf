// A turn that reads what a near one wrote keeps its loop scalar.
// legal lacks: f32x16
kernel void k(global uint *out, global const uint *in, int n) {
    volatile global const uint *start = in;
    int i = get_global_id(0);
    while (*start == 0x12345678 && n < 0) {}
    float values[64];
    for (int j = 0; j < 15; j++) values[j] = in[i + j] % 100;
    for (int j = 0; j < n % 7 + 40; j++) values[j + 15] = exp(-0.01f * values[j]) / (1 + values[j]);
    out[i] = as_uint(values[n % 20 + 35]);
}
