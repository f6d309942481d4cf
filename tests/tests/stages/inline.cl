// Calls are inlined, unless the source forbids it.
// inline: rotl
// optimised-ir lacks: function*"turn
// optimised-ir: function*"kept
uint turn(uint x) { return x << 3 | x >> 29; }
__attribute__((noinline)) uint kept(uint x) { return x * x; }

kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    out[i] = turn(in[i]) + kept(in[i + 1]);
}
