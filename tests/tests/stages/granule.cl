// An array that is written by bytes and read by words gets accesses of one size.
// ir: fill
// granule lacks: fill
// granule lacks: store.private.1
// widen: private
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint words[16] = {0};
    for (int j = 0; j < n % 50; j++) ((uchar *)words)[j] = in[i + j];
    out[i] = words[n % 8];
}
