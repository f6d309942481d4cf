// A short branch becomes a select, and the blocks around it one block.
// speculate: select
// merge: function
// optimised-ir lacks: branch
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint x = in[i];
    if (x & 1 && x > n) x = x * 3 + 1;
    out[i] = x;
}
