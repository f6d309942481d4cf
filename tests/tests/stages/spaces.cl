// A generic pointer gets its real space.
// ir: store.generic
// spaces: store.global
// optimised-ir lacks: generic
void put(uint *to, uint x) { *to = x; }

kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    put(out + i, in[i]);
}
