kernel void empty(void) {}

// It sees its work-groups, so they cannot be merged.
kernel void tiny(global uint *last) {
    if (get_group_id(0) == 159 && get_group_id(1) == 159)
        *last = 1;
}

#define BODIES_IN_TILE 256

kernel void nbody(global const float4 *bodies, global float4 *pulls, uint count)
{
    local float4 tile[BODIES_IN_TILE];
    float4 me = bodies[get_global_id(0)];
    float3 pull = 0;
    for (uint first = 0; first < count; first += BODIES_IN_TILE) {
        event_t event = async_work_group_copy(tile, bodies + first, BODIES_IN_TILE, 0);
        wait_group_events(1, &event);
        for (uint i = 0; i < BODIES_IN_TILE; i++) {
            float3 d = tile[i].xyz - me.xyz;
            float inverse = rsqrt(d.x * d.x + (d.y * d.y + (d.z * d.z + 0.01f)));
            pull += d * (tile[i].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    pulls[get_global_id(0)] = (float4)(pull, 0);
}

#define TILE 32

// A work-group of 8 by 32 makes one tile of the product, four columns to a work-item.
kernel void product(global const float *a, global const float *b, global float *c, uint n)
{
    local float a_tile[TILE][TILE];
    local float4 b_tile[TILE][TILE / 4];
    uint x = get_local_id(0), y = get_local_id(1), top = get_group_id(1) * TILE, left = get_group_id(0) * TILE;
    float4 sum = 0;
    for (uint k = 0; k < n; k += TILE) {
        event_t event = 0;
        for (uint row = 0; row < TILE; row++) {
            event = async_work_group_copy(a_tile[row], a + (top + row) * n + k, TILE, event);
            event = async_work_group_copy((local float *)b_tile[row], b + (k + row) * n + left, TILE, event);
        }
        wait_group_events(1, &event);
        for (uint i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    vstore4(sum, x, c + (top + y) * n + left);
}

kernel void plain_sum(global const uint *a, global const uint *b, global uint *sums)
{
    sums[get_global_id(0)] = a[get_global_id(0)] + b[get_global_id(0)];
}

float element(global const float *a, global const float *b, uint n, uint row, uint column)
{
    float sum = 0;
    for (uint k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    return sum;
}

kernel void plain_product(global const float *a, global const float *b, global float *c, uint n)
{
    uint row = get_global_id(1), column = get_global_id(0);
    c[row * n + column] = element(a, b, n, row, column);
}

// As programs for COPRTHR are written: a few work-items, each with a band of rows.
kernel void product_by_rows(global const float *a, global const float *b, global float *c, uint n)
{
    uint rows = n / get_global_size(0), first = (get_group_id(0) * get_local_size(0) + get_local_id(0)) * rows;
    for (uint row = first; row < first + rows; row++)
        for (uint column = 0; column < n; column++)
            c[row * n + column] = element(a, b, n, row, column);
}

kernel void plain_nbody(global const float4 *bodies, global float4 *pulls, uint count) {
    float3 here = bodies[get_global_id(0)].xyz, pull = 0;
    for (uint other = 0; other < count; other++) {
        float3 apart = bodies[other].xyz - here;
        float nearness = native_rsqrt(dot(apart, apart) + 0.01f);
        pull += apart * (bodies[other].w * nearness * nearness * nearness);
    }
    pulls[get_global_id(0)] = (float4)(pull, 0);
}
