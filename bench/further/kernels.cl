// Kernels of further kinds. Each "//// name" section is built as a program of its own.

//// heat_3d
kernel void heat_3d(global float *next, global const float *now, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), at = (z * n + y) * n + x;
    float flow = 0;
    if (x > 0 && y > 0 && z > 0 && x < n - 1 && y < n - 1 && z < n - 1)
        flow = now[at - 1] + now[at + 1] + now[at - n] + now[at + n] + now[at - n * n] + now[at + n * n] - 6 * now[at];
    next[at] = now[at] + 0.1f * flow;
}

//// ray_spheres
kernel void ray_spheres(global int *seen, constant float4 *spheres, int count) {
    int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0), nearest = -1;
    float3 ray = normalize((float3)((float)x / n - 0.5f, (float)y / n - 0.5f, 1));
    float best = INFINITY;
    for (int s = 0; s < count; s++) {
        float3 centre = spheres[s].xyz;
        float along = dot(centre, ray), inside = spheres[s].w * spheres[s].w - dot(centre, centre) + along * along;
        if (inside > 0) {
            float distance = along - sqrt(inside);
            if (distance < best) best = distance, nearest = s;
        }
    }
    seen[y * n + x] = nearest;
}

//// haversine
kernel void haversine(global float *kilometres, global const float2 *from, global const float2 *to) {
    size_t i = get_global_id(0);
    float2 half_sine = sin(0.5f * (to[i] - from[i]));
    float h = half_sine.x * half_sine.x + cos(from[i].x) * cos(to[i].x) * half_sine.y * half_sine.y;
    kilometres[i] = 12742 * asin(sqrt(h));
}

//// edit_distance
kernel void edit_distance(global int *distance, global const uchar *words, constant uchar *query, int length) {
    global const uchar *word = words + get_global_id(0) * length;
    int row[33];
    for (int j = 0; j <= length; j++) row[j] = j;
    for (int i = 1; i <= length; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= length; j++) {
            int best = min(min(row[j], row[j - 1]) + 1, diagonal + (word[i - 1] != query[j - 1]));
            diagonal = row[j];
            row[j] = best;
        }
    }
    distance[get_global_id(0)] = row[length];
}

//// shortest_paths
kernel void shortest_paths(global uint *next, global const uint *now, uint n, uint via) {
    uint to = get_global_id(0), from = get_global_id(1), detour = now[from * n + via] + now[via * n + to];
    if (detour < now[from * n + to]) next[from * n + to] = detour;
}

//// modular_power
kernel void modular_power(global uint *out, global const uint *bases, uint exponent) {
    const ulong prime = 998244353;
    ulong base = bases[get_global_id(0)], result = 1;
    for (; exponent; exponent >>= 1) {
        if (exponent & 1) result = result * base % prime;
        base = base * base % prime;
    }
    out[get_global_id(0)] = result;
}

//// max_pool
kernel void max_pool(global float *out, global const float *in, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    global const float *corner = in + 2 * y * width + 2 * x;
    out[y * (width / 2) + x] = fmax(fmax(corner[0], corner[1]), fmax(corner[width], corner[width + 1]));
}

//// block_match
kernel void block_match(global uint *cost, global const uchar *frame, global const uchar *block, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    uint sum = 0;
    for (int row = 0; row < 16; row++)
        for (int column = 0; column < 16; column++)
            sum += abs_diff(frame[(y + row) * width + x + column], block[row * 16 + column]);
    cost[y * get_global_size(0) + x] = sum;
}

//// haar_wavelet
kernel void haar_wavelet(global float *out, global const float *in, local float *means) {
    uint me = get_local_id(0), span = get_local_size(0), start = 2 * span * get_group_id(0);
    means[me] = in[start + me];
    means[span + me] = in[start + span + me];
    for (uint pairs = span; pairs > 0; pairs /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        float a = 0, b = 0;
        if (me < pairs) a = means[2 * me], b = means[2 * me + 1];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < pairs) means[me] = 0.5f * (a + b), out[start + pairs + me] = 0.5f * (a - b);
    }
    if (me == 0) out[start] = means[0];
}

//// binomial_option
kernel void binomial_option(global float *price, global const float *spot, local float *value) {
    int me = get_local_id(0), steps = get_local_size(0) - 1;
    value[me] = fmax(spot[get_group_id(0)] * exp(0.02f * (2 * me - steps)) - 10, 0);
    for (int left = steps; left > 0; left--) {
        barrier(CLK_LOCAL_MEM_FENCE);
        float earlier = me < left ? 0.499f * value[me] + 0.5f * value[me + 1] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < left) value[me] = earlier;
    }
    if (me == 0) price[get_group_id(0)] = value[0];
}

//// find_text
kernel void find_text(global uchar *found, global const char *text, constant char *pattern, int length) {
    int at = get_global_id(0), same = 0;
    while (same < length && text[at + same] == pattern[same]) same++;
    found[at] = same == length;
}

//// block_dct
kernel void block_dct(global float *out, global const float *in, constant float *basis) {
    local float block[8][8], half_done[8][8];
    int u = get_local_id(0), v = get_local_id(1), at = get_global_id(1) * get_global_size(0) + get_global_id(0);
    block[v][u] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += basis[v * 8 + k] * block[k][u];
    half_done[v][u] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (int k = 0; k < 8; k++) sum += half_done[v][k] * basis[u * 8 + k];
    out[at] = sum;
}
