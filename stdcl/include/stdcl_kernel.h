/* What a kernel gets from <stdcl.h>, where COPRTHR's dialect has not given it these already. */
#ifndef __builtin_vector_float4

#define __builtin_vector_int2(x, y) ((int2)((int)(x), (int)(y)))
#define __builtin_vector_int4(x, y, z, w) ((int4)((int)(x), (int)(y), (int)(z), (int)(w)))
#define __builtin_vector_uint2(x, y) ((uint2)((uint)(x), (uint)(y)))
#define __builtin_vector_uint4(x, y, z, w) ((uint4)((uint)(x), (uint)(y), (uint)(z), (uint)(w)))
#define __builtin_vector_long2(x, y) ((long2)((long)(x), (long)(y)))
#define __builtin_vector_long4(x, y, z, w) ((long4)((long)(x), (long)(y), (long)(z), (long)(w)))
#define __builtin_vector_ulong2(x, y) ((ulong2)((ulong)(x), (ulong)(y)))
#define __builtin_vector_ulong4(x, y, z, w) ((ulong4)((ulong)(x), (ulong)(y), (ulong)(z), (ulong)(w)))
#define __builtin_vector_float2(x, y) ((float2)((float)(x), (float)(y)))
#define __builtin_vector_float4(x, y, z, w) ((float4)((float)(x), (float)(y), (float)(z), (float)(w)))
#define __builtin_vector_double2(x, y) ((double2)((double)(x), (double)(y)))
#define __builtin_vector_double4(x, y, z, w) ((double4)((double)(x), (double)(y), (double)(z), (double)(w)))

#endif
