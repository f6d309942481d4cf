// A short stride that skips cache lines is prefetched six turns ahead, even where a turn may leave the load out.
// narrow lacks: prefetch
// prefetch: ptradd * i64:a80
// prefetch: prefetch
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint sum = 1;
    for (int at = 0; at < 8 * n; at += 112) {
        sum *= 3;
        if (in[at / 112] % 4 != 0) sum += in[at + i] / (sum | 1);
    }
    out[i] = sum;
}
