// A loop's uniform limit is tested as a scalar, and ends it for the lanes that are still on.
// carries lacks: :bool = and
// exits: :bool = and
kernel void k(global uint *out, global const uint *in, int n) {
    uint x = in[get_global_id(0)];
    int turns = 0;
    while (turns < n / 40 && x % 8 != 0) x = x * 5 + (x >> 9), turns++;
    out[get_global_id(0)] = x + turns;
}
