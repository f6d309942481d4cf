// Each kernel leaves one number per work-item, which selftest.rs works out again.

kernel void divergent_loop(global uint *out) {
    uint steps = 0;
    for (ulong n = get_global_id(0) + 1; n != 1; n = n % 2 ? 3 * n + 1 : n / 2)
        steps++;
    out[get_global_id(0)] = steps;
}

kernel void barriers(global uint *out) {
    local uint sums[64];
    size_t id = get_local_id(0);
    sums[id] = get_global_id(0);
    for (size_t gap = 1; gap < 64; gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint left = id >= gap ? sums[id - gap] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] += left;
    }
    out[get_global_id(0)] = sums[id];
}

kernel void atomics(global uint *out) {
    for (size_t place = 0; place < 4; place++)
        atomic_add(&out[place], (uint)get_global_id(0));
}

kernel void floating_point(global uint *out) {
    float x = get_global_id(0);
    float error = fabs(sin(x) * sin(x) + cos(x) * cos(x) - 1);
    out[get_global_id(0)] = error < 1e-5f ? as_uint(sqrt(x) / 3) : 0;
}
