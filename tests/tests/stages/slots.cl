// A union becomes values.
// ir: store.private.4
// slots: function
// optimised-ir lacks: private
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    union { uint word; uchar bytes[4]; } both = {in[i]};
    both.bytes[1] = both.bytes[3];
    out[i] = both.word;
}
