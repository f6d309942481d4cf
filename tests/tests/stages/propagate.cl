// What all calls agree on becomes a constant in the callee.
// propagate: udiv * i32:8
// optimised-ir lacks: udiv
__attribute__((noinline)) uint part(uint x, uint parts) { return x / parts; }

kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    out[i] = part(in[i], 8) + part(in[i + 1], 8);
}
