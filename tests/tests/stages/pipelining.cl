// On the Epiphany, a loop of floating-point work gets its order and its registers. Elsewhere gcc chooses them.
// pipelining lacks: = pin
// device: epiphany
// legal lacks: = pin
// pipelining: f32 = pin.63
kernel void k(global uint *out, global const uint *in, int n) {
    float x = in[get_global_id(0)] & 255, sum = 0;
    for (int j = 0; j < n; j++) {
        float d = as_float(in[j] >> 9 | 0x3f800000) - x, square = d * d;
        sum = fma(fma(fma(square, 0.5f, d), d, square), d, sum);
    }
    out[get_global_id(0)] = as_uint(sum);
}
