// A cycle with two entries gets one header.
// reducible: switch
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint x = in[i] & 255;
    if (x & 1) goto odd;
    even:
    out[i] += x;
    x /= 2;
    odd:
    out[i] ^= 9;
    if (x > 3) goto even;
}
