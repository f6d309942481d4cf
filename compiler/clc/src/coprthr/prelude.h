// Comes before every program in COPRTHR's dialect. C's library functions are the `__builtin_` ones of their names.

#define __COPRTHR__ 1
#define __always_inline __inline __attribute__((always_inline))

typedef char int8_t;
typedef uchar uint8_t;
typedef short int16_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;

#define INT8_MIN CHAR_MIN
#define INT8_MAX CHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define LLONG_MIN LONG_MIN
#define LLONG_MAX LONG_MAX
#define ULLONG_MAX ULONG_MAX
#define SIZE_MAX __SIZE_MAX__
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL
#define offsetof(type, member) __builtin_offsetof(type, member)

#define __builtin_vector_char2(...) ((char2){__VA_ARGS__})
#define __builtin_vector_char4(...) ((char4){__VA_ARGS__})
#define __builtin_vector_uchar2(...) ((uchar2){__VA_ARGS__})
#define __builtin_vector_uchar4(...) ((uchar4){__VA_ARGS__})
#define __builtin_vector_int2(...) ((int2){__VA_ARGS__})
#define __builtin_vector_int4(...) ((int4){__VA_ARGS__})
#define __builtin_vector_uint2(...) ((uint2){__VA_ARGS__})
#define __builtin_vector_uint4(...) ((uint4){__VA_ARGS__})
#define __builtin_vector_long2(...) ((long2){__VA_ARGS__})
#define __builtin_vector_long4(...) ((long4){__VA_ARGS__})
#define __builtin_vector_ulong2(...) ((ulong2){__VA_ARGS__})
#define __builtin_vector_ulong4(...) ((ulong4){__VA_ARGS__})
#define __builtin_vector_float2(...) ((float2){__VA_ARGS__})
#define __builtin_vector_float4(...) ((float4){__VA_ARGS__})
#define __builtin_vector_double2(...) ((double2){__VA_ARGS__})
#define __builtin_vector_double4(...) ((double4){__VA_ARGS__})

#if defined __EMBEDDED_PROFILE__ && __has_include(<e_lib.h>)
#define __epiphany__ 1
#define __coprthr_device__ 1
#include <e_lib.h>

// Kernels declare this one themselves, each with its own type for the size, or define a macro of its name.
#undef e_dma_copy
#define EPICL_DMA_COPY(size_type) \
    static inline int e_dma_copy(void *to, void *from, size_type bytes) \
    { return epicl_sdk_checked_copy(EPICL_ADDRESS(to), EPICL_ADDRESS(from), bytes); }
EPICL_DMA_COPY(int)
EPICL_DMA_COPY(uint)
EPICL_DMA_COPY(long)
EPICL_DMA_COPY(ulong)
#endif
