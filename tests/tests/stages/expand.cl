// A division by a uniform number becomes a product.
// prefetch: udiv
// expand lacks: x* = udiv
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    out[i] = in[i] / 7;
}
