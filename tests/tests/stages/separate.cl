// Only the indexed member of a struct stays in memory.
// ir: slot s* 72 4
// separate: slot s* 64 4
// optimised-ir lacks: slot s* 72 4
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    struct { uint count, bins[16], sum; } state = {0};
    for (int j = 0; j < n; j++) state.bins[in[i + j] & 15]++, state.count++, state.sum += j;
    out[i] = state.bins[in[i] & 15] + state.count + state.sum;
}
