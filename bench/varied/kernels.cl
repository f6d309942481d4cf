// Kernels of still other kinds. Each "//// name" section is built as a program of its own.

//// lattice_flow
constant int east[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, north[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant float weight[9] = {4 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 36.f, 1 / 36.f, 1 / 36.f, 1 / 36.f};
kernel void lattice_flow(global float *next, global const float *now, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    float f[9], density = 0, u = 0, v = 0;
    for (int d = 0; d < 9; d++) {
        f[d] = now[(d * n + (y - north[d] + n) % n) * n + (x - east[d] + n) % n];
        density += f[d], u += east[d] * f[d], v += north[d] * f[d];
    }
    u /= density, v /= density;
    for (int d = 0; d < 9; d++) {
        float along = 3 * (east[d] * u + north[d] * v);
        float settled = weight[d] * density * (1 + along + 0.5f * along * along - 1.5f * (u * u + v * v));
        next[(d * n + y) * n + x] = mix(f[d], settled, 1.2f);
    }
}

//// value_noise
float corner(int x, int y) {
    uint h = x * 374761393u + y * 668265263u;
    h = (h ^ h >> 13) * 1274126177u;
    return (h >> 8) / 16777216.f;
}
kernel void value_noise(global float *out, int octaves) {
    float2 p = (float2)(get_global_id(0), get_global_id(1)) / 64;
    float sum = 0, strength = 0.5f;
    for (int octave = 0; octave < octaves; octave++, p *= 2, strength /= 2) {
        int2 cell = convert_int2(floor(p));
        float2 t = smoothstep(0, 1, p - floor(p));
        sum += strength * mix(mix(corner(cell.x, cell.y), corner(cell.x + 1, cell.y), t.x),
                              mix(corner(cell.x, cell.y + 1), corner(cell.x + 1, cell.y + 1), t.x), t.y);
    }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}

//// walsh_transform
kernel void walsh_transform(global float *out, global const float *in, local float *data) {
    int me = get_local_id(0), span = get_local_size(0), start = 2 * span * get_group_id(0);
    data[me] = in[start + me];
    data[span + me] = in[start + span + me];
    for (int gap = 1; gap <= span; gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int low = 2 * gap * (me / gap) + me % gap;
        float a = data[low], b = data[low + gap];
        data[low] = a + b;
        data[low + gap] = a - b;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[start + me] = data[me];
    out[start + span + me] = data[span + me];
}

//// base64
kernel void base64(global uchar4 *text, global const uchar *bytes, constant uchar *alphabet) {
    size_t i = get_global_id(0);
    uint bits = bytes[3 * i] << 16 | bytes[3 * i + 1] << 8 | bytes[3 * i + 2];
    text[i] = (uchar4)(alphabet[bits >> 18], alphabet[bits >> 12 & 63], alphabet[bits >> 6 & 63], alphabet[bits & 63]);
}

//// lorenz_f64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
double3 slope(double3 p) { return (double3)(10 * (p.y - p.x), p.x * (28 - p.z) - p.y, p.x * p.y - 8.0 / 3 * p.z); }
kernel void lorenz_f64(global double *end, global const double *start, int steps) {
    const double h = 0.005;
    double3 p = vload3(get_global_id(0), start);
    while (steps--) {
        double3 a = slope(p), b = slope(p + h / 2 * a), c = slope(p + h / 2 * b), d = slope(p + h * c);
        p += h / 6 * (a + 2 * b + 2 * c + d);
    }
    vstore3(p, get_global_id(0), end);
}

//// bilateral
kernel void bilateral(global float *out, global const float *in, int width, int radius) {
    int x = get_global_id(0) + radius, y = get_global_id(1) + radius;
    float centre = in[y * width + x], sum = 0, total = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            float other = in[(y + dy) * width + x + dx];
            float weight = exp(-0.1f * (dx * dx + dy * dy) - 8 * (other - centre) * (other - centre));
            sum += weight * other, total += weight;
        }
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum / total;
}

//// back_projection
kernel void back_projection(global float *slice, global const float *views, constant float2 *directions, int count) {
    int n = get_global_size(0), x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int view = 0; view < count; view++) {
        float at = dot((float2)(x - n / 2, y - n / 2), directions[view]) + n;
        int cell = (int)at;
        sum += mix(views[view * 2 * n + cell], views[view * 2 * n + cell + 1], at - cell);
    }
    slice[y * n + x] = sum;
}

//// hamming_match
kernel void hamming_match(global int *nearest, global const ulong *queries, global const ulong *known, int count) {
    int i = get_global_id(0), least = INT_MAX;
    for (int other = 0; other < count; other++) {
        int distance = 0;
        for (int word = 0; word < 4; word++) distance += popcount(queries[4 * i + word] ^ known[4 * other + word]);
        if (distance < least) least = distance, nearest[i] = other;
    }
}

//// compaction
kernel void compaction(global int *kept, global const int *in, int limit) {
    local int count, start;
    int value = in[get_global_id(0)], place = -1;
    if (get_local_id(0) == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (value < limit) place = atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    // The first element counts the others. It wraps, so that the kernel can run again.
    if (get_local_id(0) == 0) start = atomic_add(kept, count) % get_global_size(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (place >= 0) kept[1 + start + place] = value;
}

//// network_layer
kernel void network_layer(global float *out, global const float *in, global const float *filters, int channels) {
    int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2), n = get_global_size(0), wide = n + 2;
    float sum = 0;
    for (int channel = 0; channel < channels; channel++)
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 3; column++)
                sum += in[(channel * wide + y + row) * wide + x + column] *
                       filters[((filter * channels + channel) * 3 + row) * 3 + column];
    out[(filter * n + y) * n + x] = sum > 0 ? sum : 0;
}

//// tridiagonal
kernel void tridiagonal(global float *solution, global const float *diagonal, global const float *right, int length) {
    int system = get_global_id(0), systems = get_global_size(0);
    float upper[64], u = 0, value = 0;
    for (int k = 0; k < length; k++) {
        u = 1 / (diagonal[k * systems + system] - u);
        upper[k] = u;
        solution[k * systems + system] = value = (right[k * systems + system] - value) * u;
    }
    for (int k = length - 2; k >= 0; k--)
        solution[k * systems + system] = value = solution[k * systems + system] - upper[k] * value;
}

//// primes
kernel void primes(global uchar *is_prime, uint first) {
    uint number = first + 2 * get_global_id(0), divisor = 3;
    while (divisor * divisor <= number && number % divisor != 0) divisor += 2;
    is_prime[get_global_id(0)] = divisor * divisor > number;
}
