// A masked scatter counts its lanes, and stores a few of them one by one. Here the groups range from none to all.
// prefetch lacks: popcount
// expand: popcount
// expand: scatter
kernel void k(global uint *out, global const uint *in, int n) {
    uint i = get_global_id(0);
    if (in[i] % 192 < i) out[16 * i + in[i] / 256 % 16] = in[i];
}
