// A compare-exchange loop that adds floats becomes one atomic, and a loop again once the lanes are made.
// float-sums: atomic.fadd
// guesses lacks: volatile
// widen: atomic.fadd
// legal lacks: atomic.fadd
kernel void k(global uint *out, global const uint *in, int n) {
    volatile global uint *bin = out + (in[get_global_id(0)] & 7);
    uint seen = *bin, expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg(bin, expected, as_uint(as_float(expected) + 2));
    } while (seen != expected);
}
