#include <stdcl.h>

#ifndef BIAS
#define BIAS 0
#endif

kernel void scale(uint count, float factor, global float *data)
{
    size_t i = get_global_id(0);
    if (i < count)
        data[i] = data[i] * factor + BIAS;
}

kernel void reverse(global float *data, local float *tile, float4 add)
{
    size_t i = get_local_id(0);
    tile[i] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[get_local_size(0) - 1 - i] + dot(add, __builtin_vector_float4(0, 0, 0, __STDCL__));
}
