// Kernels of kinds that the compiler was not tuned on. Each "//// name" section is built as a program of its own.

//// demosaic
kernel void demosaic(global ushort4 *rgba, global const ushort *raw, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    global const ushort *at = raw + (y + 1) * (width + 2) + x + 1;
    int pitch = width + 2, here = at[0], across = (at[-1] + at[1]) / 2, down = (at[-pitch] + at[pitch]) / 2;
    int corners = (at[-pitch - 1] + at[-pitch + 1] + at[pitch - 1] + at[pitch + 1]) / 4, cross = (across + down) / 2;
    ushort4 pixel;
    if (y % 2 == 0)
        pixel = x % 2 == 0 ? (ushort4)(here, cross, corners, 4095) : (ushort4)(across, here, down, 4095);
    else
        pixel = x % 2 == 0 ? (ushort4)(down, here, across, 4095) : (ushort4)(corners, cross, here, 4095);
    rgba[y * width + x] = pixel;
}

//// table_cipher
kernel void table_cipher(global uint4 *out, global const uint4 *in, constant uint *table, constant uint4 *keys) {
    uint4 s = in[get_global_id(0)];
#define MIX(a, b, c, d) (table[a & 255] ^ table[256 + (b >> 8 & 255)] ^ table[512 + (c >> 16 & 255)] ^ table[768 + (d >> 24)])
    for (int round = 0; round < 10; round++)
        s = keys[round] ^ (uint4)(MIX(s.x, s.y, s.z, s.w), MIX(s.y, s.z, s.w, s.x), MIX(s.z, s.w, s.x, s.y), MIX(s.w, s.x, s.y, s.z));
    out[get_global_id(0)] = s;
}

//// small_cholesky
#define N 6
kernel void small_cholesky(global float *factors, global const float *matrices) {
    size_t start = get_global_id(0) * N * N;
    float l[N][N];
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++) {
            float sum = matrices[start + i * N + j];
            for (int k = 0; k < j; k++) sum -= l[i][k] * l[j][k];
            l[i][j] = i == j ? sqrt(sum) : sum / l[j][j];
            factors[start + i * N + j] = l[i][j];
        }
}

//// elimination
kernel void elimination(global double *next, global const double *a, int n, int pivot) {
    int column = get_global_id(0), row = get_global_id(1);
    if (row >= n || column >= n) return;
    double value = a[row * n + column];
    if (row > pivot && column >= pivot) value -= a[row * n + pivot] / a[pivot * n + pivot] * a[pivot * n + column];
    next[row * n + column] = value;
}

//// jump_flood
kernel void jump_flood(global int2 *next, global const int2 *seeds, int n, int jump) {
    int2 me = (int2)(get_global_id(0), get_global_id(1)), best = -1;
    int least = INT_MAX;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int2 at = me + jump * (int2)(dx, dy);
            if (any(at < 0) || any(at >= n)) continue;
            int2 seed = seeds[at.y * n + at.x], way = seed - me;
            int square = way.x * way.x + way.y * way.y;
            if (seed.x >= 0 && square < least) least = square, best = seed;
        }
    next[me.y * n + me.x] = best;
}

//// fourier_sums
kernel void fourier_sums(global float2 *out, global const float4 *points, global const float4 *waves, int count) {
    float3 point = points[get_global_id(0)].xyz;
    float2 sum = 0;
    for (int k = 0; k < count; k++) {
        float phase = 2 * M_PI_F * dot(waves[k].xyz, point);
        sum += waves[k].w * (float2)(cos(phase), sin(phase));
    }
    out[get_global_id(0)] = sum;
}

//// hough_votes
kernel void hough_votes(global int *votes, global const short2 *points, global const int2 *turns, int count, int bins,
                        local int *own) {
    int angle = get_group_id(0), me = get_local_id(0), size = get_local_size(0);
    for (int bin = me; bin < bins; bin += size) own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = me; k < count; k += size)
        atomic_inc(own + bins / 2 + (mad24((int)points[k].x, turns[angle].x, points[k].y * turns[angle].y) >> 12));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = me; bin < bins; bin += size) votes[angle * bins + bin] = own[bin];
}

//// parse_numbers
kernel void parse_numbers(global long *numbers, global const char *text, global const int *starts) {
    global const char *at = text + starts[get_global_id(0)];
    bool is_negative = *at == '-';
    long number = 0;
    for (at += is_negative; *at >= '0' && *at <= '9'; at++) number = number * 10 + (*at - '0');
    numbers[get_global_id(0)] = is_negative ? -number : number;
}

//// attention
#define D 32
kernel void attention(global float *out, global const float *queries, global const float *keys, global const float *values,
                      int n) {
    int row = get_global_id(0);
    float query[D], sum[D], most = -INFINITY, total = 0;
    for (int d = 0; d < D; d++) query[d] = queries[row * D + d], sum[d] = 0;
    for (int k = 0; k <= row; k++) {
        float score = 0;
        for (int d = 0; d < D; d++) score += query[d] * keys[k * D + d];
        float next = fmax(most, score), fade = exp(most - next), weight = exp(score - next);
        for (int d = 0; d < D; d++) sum[d] = sum[d] * fade + weight * values[k * D + d];
        total = total * fade + weight, most = next;
    }
    for (int d = 0; d < D; d++) out[row * D + d] = sum[d] / total;
}

//// seam_costs
kernel void seam_costs(global int *least, global const uchar *energy, int rows, local int *above) {
    int x = get_local_id(0), width = get_local_size(0), cost = 0;
    for (int y = 0; y < rows; y++) {
        above[x] = cost;
        barrier(CLK_LOCAL_MEM_FENCE);
        cost = min(cost, min(above[max(x - 1, 0)], above[min(x + 1, width - 1)]));
        cost += energy[(get_group_id(0) * rows + y) * width + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    least[get_global_id(0)] = cost;
}

//// queens
kernel void queens(global int *counts, global const uint4 *boards, int n, int rows) {
    uint4 board = boards[get_global_id(0)];
    uint columns[8] = {board.x}, left[8] = {board.y}, right[8] = {board.z}, free[8], all = (1 << n) - 1;
    int depth = 0, count = 0;
    free[0] = all & ~(board.x | board.y | board.z);
    while (depth >= 0) {
        uint bit = free[depth] & -free[depth];
        free[depth] ^= bit;
        if (!bit) {
            depth--;
        } else if (depth == rows - 1) {
            count++;
        } else {
            depth++;
            columns[depth] = columns[depth - 1] | bit;
            left[depth] = (left[depth - 1] | bit) << 1;
            right[depth] = (right[depth - 1] | bit) >> 1;
            free[depth] = all & ~(columns[depth] | left[depth] | right[depth]);
        }
    }
    counts[get_global_id(0)] = count;
}

//// nibble_product
kernel void nibble_product(global float *y, global const uchar *weights, global const half *scales, global const float *x,
                           int blocks, local float *sums) {
    int row = get_group_id(0), me = get_local_id(0), size = get_local_size(0);
    float sum = 0;
    for (int block = me; block < blocks; block += size) {
        float part = 0;
        for (int k = 0; k < 16; k++) {
            uchar pair = weights[(row * blocks + block) * 16 + k];
            part += ((pair & 15) - 8) * x[block * 32 + k] + ((pair >> 4) - 8) * x[block * 32 + 16 + k];
        }
        sum += part * vload_half(row * blocks + block, scales);
    }
    sums[me] = sum;
    for (int gap = size / 2; gap > 0; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < gap) sums[me] += sums[me + gap];
    }
    if (me == 0) y[row] = sums[0];
}
