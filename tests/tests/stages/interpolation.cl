// Pairs at a coordinate that floats give are tested for neighbours too, whichever way it runs.
// tables lacks: permute
// probe: permute
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    float slope = (int)(get_group_id(0) * n % 7 - 3) * 0.75f;
    int cell = 1000 + i * slope;
    out[i] = in[cell] - 3 * in[cell + 1];
}
