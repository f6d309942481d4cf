// A struct that is only copied on its way through calls keeps its 64-bit members whole.
// optimised-ir lacks: = or
typedef struct { ulong low, high; } wide;

wide plus(wide a, wide b) { return (wide){a.low + b.low, a.high + b.high + (a.low + b.low < a.low)}; }
wide twice(wide a) { return plus(a, a); }

kernel void k(global uint *out, global const uint *in, int n) {
    wide sum = {in[get_global_id(0)], 0};
    for (int j = 0; j < n % 70 + 30; j++) sum = twice(plus(sum, twice(sum)));
    out[get_global_id(0)] = sum.high;
}
