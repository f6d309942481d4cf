// Where work-items gain nothing from lanes, the turns of their own loops get them. Sums keep their order.
// regions lacks: f32x16
// legal: f32x16
// inner-loops: call.f
// price: fsub
kernel void k(global uint *out, global const uint *in, int n) {
    volatile global const uint *start = in;
    int i = get_global_id(0);
    while (*start == 0x12345678 && n < 0) {}
    float terms[40], sum = -0.0f, other = 1;
    uint bits = in[i], count = 0;
    for (int j = 0; j < n % 39; j++) terms[j] = in[i + j] % 1000;
    for (int j = 0; j < n % 39 + 36; j++, bits >>= 1) {
        float x = (in[i + j] % 1000) * 0.01f;
        if (x < 6 && bits & 1) {
            float y = exp(-x) / (1 + x * x);
            sum += y;
            other -= y * x;
            count += j;
            terms[j] = y;
        } else {
            terms[j] = 0;
        }
    }
    out[3 * i] = as_uint(sum), out[3 * i + 1] = as_uint(other), out[3 * i + 2] = count + as_uint(terms[n % 31]);
}
