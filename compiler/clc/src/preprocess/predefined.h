// The macros that clang defines to describe the language and its types.

#define __STDC__ 1
#define __STDC_VERSION__ 199901L
#define __STDC_HOSTED__ 1
#define __STDC_UTF_16__ 1
#define __STDC_UTF_32__ 1
#define __STRICT_ANSI__ 1
#define __OPTIMIZE__ 1
#define __NO_MATH_ERRNO__ 1
#define __VERSION__ "epicl"
#define __USER_LABEL_PREFIX__

// A real date would make every build differ from the cached one.
#define __DATE__ "Jan  1 1970"
#define __TIME__ "00:00:00"
#define __TIMESTAMP__ "Thu Jan  1 00:00:00 1970"

#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __ORDER_PDP_ENDIAN__ 3412
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __LITTLE_ENDIAN__ 1

#define __ATOMIC_RELAXED 0
#define __ATOMIC_CONSUME 1
#define __ATOMIC_ACQUIRE 2
#define __ATOMIC_RELEASE 3
#define __ATOMIC_ACQ_REL 4
#define __ATOMIC_SEQ_CST 5
#define __OPENCL_MEMORY_SCOPE_WORK_ITEM 0
#define __OPENCL_MEMORY_SCOPE_WORK_GROUP 1
#define __OPENCL_MEMORY_SCOPE_DEVICE 2
#define __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES 3
#define __OPENCL_MEMORY_SCOPE_SUB_GROUP 4

#define __CHAR_BIT__ 8
#define __SIZEOF_SHORT__ 2
#define __SIZEOF_INT__ 4
#define __SIZEOF_LONG__ 8
#define __SIZEOF_FLOAT__ 4
#define __SIZEOF_DOUBLE__ 8
#define __SIZEOF_WCHAR_T__ 4
#define __SIZEOF_SIZE_T__ __SIZEOF_POINTER__
#define __SIZEOF_PTRDIFF_T__ __SIZEOF_POINTER__
#define __SCHAR_MAX__ 127
#define __SHRT_MAX__ 32767
#define __INT_MAX__ 2147483647
#define __LONG_MAX__ 9223372036854775807L
#define __WCHAR_MAX__ 2147483647
#define __INTMAX_MAX__ __LONG_LONG_MAX__
#define __UINTMAX_MAX__ (2ULL * __LONG_LONG_MAX__ + 1)
#define __SHRT_WIDTH__ 16
#define __INT_WIDTH__ 32
#define __LONG_WIDTH__ 64
#define __INTMAX_WIDTH__ __LLONG_WIDTH__
#define __SIZE_WIDTH__ __POINTER_WIDTH__
#define __PTRDIFF_WIDTH__ __POINTER_WIDTH__
#define __INTPTR_WIDTH__ __POINTER_WIDTH__
#define __UINTPTR_WIDTH__ __POINTER_WIDTH__

#define __INT8_TYPE__ signed char
#define __INT8_MAX__ 127
#define __UINT8_TYPE__ unsigned char
#define __UINT8_MAX__ 255
#define __INT16_TYPE__ short
#define __INT16_MAX__ 32767
#define __UINT16_TYPE__ unsigned short
#define __UINT16_MAX__ 65535
#define __INT32_TYPE__ int
#define __INT32_MAX__ 2147483647
#define __UINT32_TYPE__ unsigned int
#define __UINT32_MAX__ 4294967295U
#define __INT64_TYPE__ long int
#define __INT64_MAX__ 9223372036854775807L
#define __UINT64_TYPE__ long unsigned int
#define __UINT64_MAX__ 18446744073709551615UL
#define __WCHAR_TYPE__ int
#define __INTMAX_TYPE__ long long int
#define __UINTMAX_TYPE__ long long unsigned int
#define __INTPTR_TYPE__ __PTRDIFF_TYPE__
#define __UINTPTR_TYPE__ __SIZE_TYPE__
#define __INTPTR_MAX__ __PTRDIFF_MAX__
#define __UINTPTR_MAX__ __SIZE_MAX__

#if __SIZEOF_POINTER__ == 8
#define _LP64 1
#define __LP64__ 1
#define __POINTER_WIDTH__ 64
#define __SIZE_TYPE__ __UINT64_TYPE__
#define __SIZE_MAX__ __UINT64_MAX__
#define __PTRDIFF_TYPE__ __INT64_TYPE__
#define __PTRDIFF_MAX__ __INT64_MAX__
#else
#define __POINTER_WIDTH__ 32
#define __SIZE_TYPE__ __UINT32_TYPE__
#define __SIZE_MAX__ __UINT32_MAX__
#define __PTRDIFF_TYPE__ __INT32_TYPE__
#define __PTRDIFF_MAX__ __INT32_MAX__
#endif

#if __SIZEOF_LONG_LONG__ == 16
#define __SIZEOF_INT128__ 16
#define __LLONG_WIDTH__ 128
#define __LONG_LONG_MAX__ 170141183460469231731687303715884105727LL
#else
#define __LLONG_WIDTH__ 64
#define __LONG_LONG_MAX__ 9223372036854775807LL
#endif

#define __FLT_EVAL_METHOD__ 0
#define __FLT_RADIX__ 2
#define __FLT_DIG__ 6
#define __FLT_DECIMAL_DIG__ 9
#define __FLT_MANT_DIG__ 24
#define __FLT_MAX_10_EXP__ 38
#define __FLT_MAX_EXP__ 128
#define __FLT_MIN_10_EXP__ (-37)
#define __FLT_MIN_EXP__ (-125)
#define __FLT_MAX__ 0x1.fffffep127f
#define __FLT_MIN__ 0x1p-126f
#define __FLT_NORM_MAX__ __FLT_MAX__
#define __FLT_DENORM_MIN__ 0x1p-149f
#define __FLT_EPSILON__ 0x1p-23f
#define __FLT_HAS_DENORM__ 1
#define __FLT_HAS_INFINITY__ 1
#define __FLT_HAS_QUIET_NAN__ 1
#define __DBL_DIG__ 15
#define __DBL_DECIMAL_DIG__ 17
#define __DBL_MANT_DIG__ 53
#define __DBL_MAX_10_EXP__ 308
#define __DBL_MAX_EXP__ 1024
#define __DBL_MIN_10_EXP__ (-307)
#define __DBL_MIN_EXP__ (-1021)
#define __DBL_MAX__ 0x1.fffffffffffffp1023
#define __DBL_MIN__ 0x1p-1022
#define __DBL_NORM_MAX__ __DBL_MAX__
#define __DBL_DENORM_MIN__ 0x1p-1074
#define __DBL_EPSILON__ 0x1p-52
#define __DBL_HAS_DENORM__ 1
#define __DBL_HAS_INFINITY__ 1
#define __DBL_HAS_QUIET_NAN__ 1
