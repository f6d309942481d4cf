// Eight registers of work-items would hide more waiting than four, but their sums would live in memory.
// price: ptradd * i64:c0
// price lacks: ptradd * i64:1c0
kernel void k(global uint *out, global const uint *in, int n) {
    global const float *heights = (global const float *)in + get_global_id(0);
    float own = heights[0], sum = 0, total = 0;
    for (int j = 1; j < n; j++) {
        float step = heights[j] - own, weight = exp(-step * step);
        sum += weight * heights[j], total += weight;
    }
    out[get_global_id(0)] = isnan(sum / total) ? 1 : as_uint(sum / total);
}
