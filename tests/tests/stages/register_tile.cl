// A tile of float4 accumulators crosses its barriers as records, and its components get the lanes.
// contiguous: f32x*= load.private
kernel void k(global uint *out, global const uint *in, int n) {
    local float4 tile[64];
    int me = get_local_id(0);
    float4 sums[12] = {0};
    for (int turn = 0; turn < n % 5; turn++) {
        tile[me] = convert_float4(vload4(me + turn, in) % 100);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < n % 8; j++)
#pragma unroll
            for (int row = 0; row < 12; row++) sums[row] += tile[j + row].x * tile[me];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float4 total = 0;
#pragma unroll
    for (int row = 0; row < 12; row++) total += sums[row] * row;
    vstore4(as_uint4(total), get_global_id(0), out);
}
