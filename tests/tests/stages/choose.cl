// An index with few values becomes selects.
// choose: select
// optimised-ir lacks: private
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint sides[2] = {in[i], in[i + 1]};
    out[i] = sides[in[i + 2] & 1];
}
