// clang's `__builtin_`, `__sync_` and `__atomic_` functions, but for those that the front end has to provide itself.

// See `epicl_abi::trap`.
void __trap(uint record) { ((global volatile uint *)__ir_printf_buffer())[2] = record; }

@for X,T in -:uint l:ulong s:ushort
@for F in clz ctz
int __builtin_$F$X($T x) { return __ir_$F(x); }

@for X,T,U in -:int:uint l:long:ulong
int __builtin_popcount$X($U x) { return popcount(x); }
int __builtin_parity$X($U x) { return popcount(x) & 1; }
int __builtin_ffs$X($T x) { return x ? __ir_ctz(x) + 1 : 0; }
int __builtin_clrsb$X($T x) { return clz(x < 0 ? ~x : x) - 1; }
$T __builtin_${X}abs($T x) { return abs(x); }
$U __builtin_addc$X($U a, $U b, $U carry, private $U *out) {
    *out = (a + b < a) | (a + b + carry < carry);
    return a + b + carry;
}
$U __builtin_subc$X($U a, $U b, $U borrow, private $U *out) {
    *out = (a < b) | (a - b < borrow);
    return a - b - borrow;
}

@for T in unsigned
@for F in clz ctz popcount
int __builtin_${F}g($T x) { return __ir_$F(x); }

@for T in int uint long ulong
bool __builtin_is_aligned($T x, $T to) { return !(x & (to - 1)); }
$T __builtin_align_down($T x, $T to) { return x & -to; }
$T __builtin_align_up($T x, $T to) { return (x + to - 1) & -to; }

int __builtin_clzll(unsigned long long x) { return x >> 64 ? clz((ulong)(x >> 64)) : 64 + clz((ulong)x); }
int __builtin_ctzll(unsigned long long x) { return (ulong)x ? ctz((ulong)x) : 64 + ctz((ulong)(x >> 64)); }
int __builtin_popcountll(unsigned long long x) { return popcount((ulong)x) + popcount((ulong)(x >> 64)); }
int __builtin_parityll(unsigned long long x) { return __builtin_popcountll(x) & 1; }
int __builtin_ffsll(long long x) { return x ? __builtin_ctzll(x) + 1 : 0; }
int __builtin_clrsbll(long long x) { return __builtin_clzll(x < 0 ? ~x : x) - 1; }
long long __builtin_llabs(long long x) { return x < 0 ? -x : x; }

@for K,X,T in s:-:int s:l:long u:-:uint u:l:ulong
@for F in add sub mul
@for S in writable
bool __builtin_$K$F${X}_overflow($T a, $T b, $S $T *result) { return __builtin_${F}_overflow(a, b, result); }

ushort __builtin_bswap16(ushort x) { return rotate(x, (ushort)8); }
uint __builtin_bswap32(uint x) { return rotate(x & 0x00FF00FF, 24u) | rotate(x & 0xFF00FF00, 8u); }
ulong __builtin_bswap64(ulong x) { return upsample(__builtin_bswap32(x), __builtin_bswap32(x >> 32)); }

@for B,T in 8:uchar 16:ushort 32:uint 64:ulong
$T __builtin_bitreverse$B($T x) { return bit_reverse(x); }
$T __builtin_rotateleft$B($T x, $T count) { return rotate(x, count); }
$T __builtin_rotateright$B($T x, $T count) { return rotate(x, ($T)-count); }

@for X,T in -:double f:float
@for F in acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb rint round sin sinh sqrt tan tanh tgamma trunc
$T __builtin_$F$X($T x) { return $F(x); }

@for X,T in -:double f:float
@for F in atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder
$T __builtin_$F$X($T x, $T y) { return $F(x, y); }

@for X,T in -:double f:float
@for F,G in ldexp:ldexp scalbn:ldexp powi:pown
$T __builtin_$F$X($T x, int n) { return $G(x, n); }

@for X,T in -:double f:float
$T __builtin_fma$X($T x, $T y, $T z) { return fma(x, y, z); }
$T __builtin_nearbyint$X($T x) { return rint(x); }
long __builtin_lrint$X($T x) { return rint(x); }
long __builtin_lround$X($T x) { return round(x); }
int __builtin_ilogb$X($T x) { return ilogb(x); }

@for X,T in -:double f:float
@for S in writable
$T __builtin_frexp$X($T x, $S int *exponent) { return frexp(x, exponent); }
$T __builtin_modf$X($T x, $S $T *whole) { return modf(x, whole); }

@for T in floats
@for F in isfinite isinf isnan isnormal signbit
int __builtin_$F($T x) { return $F(x); }

@for T in floats
int __builtin_isinf_sign($T x) { return !isinf(x) ? 0 : x < 0 ? -1 : 1; }
int __builtin_fpclassify(int nan, int infinite, int normal, int subnormal, int zero, $T x) {
    return isnan(x) ? nan : isinf(x) ? infinite : isnormal(x) ? normal : as_${T.uint}(fabs(x)) ? subnormal : zero;
}

@for F in isgreater isgreaterequal isless islessequal islessgreater isunordered
int __builtin_$F(double x, double y) { return $F(x, y); }

@for T in scalars
@for N in widths
@for F in max min
$T$N __builtin_elementwise_$F($T$N x, $T$N y) {
#if ${T.float}
    return f$F(x, y);
#else
    return $F(x, y);
#endif
}

@for T in signed
@for N in widths
$T$N __builtin_elementwise_abs($T$N x) { return as_$T$N(abs(x)); }

@for T in integers
@for N in widths
@for F in add_sat sub_sat
$T$N __builtin_elementwise_$F($T$N x, $T$N y) { return $F(x, y); }

@for T in floats
@for N in widths
@for F,G in abs:fabs ceil:ceil floor:floor trunc:trunc round:round roundeven:rint rint:rint sqrt:sqrt
$T$N __builtin_elementwise_$F($T$N x) { return $G(x); }

@for T in floats
@for N in widths
$T$N __builtin_elementwise_copysign($T$N x, $T$N y) { return copysign(x, y); }
$T$N __builtin_elementwise_fma($T$N x, $T$N y, $T$N z) { return fma(x, y, z); }

@for T in integers
@for N in vectors
$T __builtin_reduce_add($T$N x) { return $join(+, (ulong)x$c); }
$T __builtin_reduce_mul($T$N x) { return $join(*, (ulong)x$c); }
$T __builtin_reduce_and($T$N x) { return $join(&, (ulong)x$c); }
$T __builtin_reduce_or($T$N x) { return $join(|, (ulong)x$c); }
$T __builtin_reduce_xor($T$N x) { return $join(^, (ulong)x$c); }

@for T in scalars
@for N in vectors
@for F in max min
$T __builtin_reduce_$F($T$N x) {
    $T result = x.s0;
    $join(;, result = __builtin_elementwise_$F(result, x$c));
    return result;
}

@for S in readable
size_t __builtin_strlen(const $S char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

@for A in readable
@for B in readable
int __builtin_memcmp(const $A void *a, const $B void *b, size_t bytes) {
    int difference = 0;
    for (size_t i = 0; i < bytes && !difference; i++)
        difference = ((const $A uchar *)a)[i] - ((const $B uchar *)b)[i];
    return difference;
}

@for A in readable
@for B in readable
int __builtin_strcmp(const $A char *a, const $B char *b) {
    for (; *a && *a == *b; a++)
        b++;
    return (uchar)*a - (uchar)*b;
}

@for A in writable
@for B in readable
$A void *__builtin_memmove($A void *to, const $B void *from, size_t bytes) {
    bool is_backward = (size_t)to > (size_t)from;
    for (size_t i = 0; i < bytes; i++) {
        size_t at = is_backward ? bytes - 1 - i : i;
        (($A uchar *)to)[at] = ((const $B uchar *)from)[at];
    }
    return to;
}

// The IR's atomics are sequentially consistent, which serves every order.

void __sync_synchronize(void) { __ir_fence(); }
void __atomic_thread_fence(int order) { __ir_fence(); }

@for T in int uint long ulong
@for S in global local generic
@for F,OP in add:+ sub:- and:& or:| xor:^
$T __sync_fetch_and_$F(volatile $S $T *p, $T x) { return __ir_atomic_$F(p, x); }
$T __sync_${F}_and_fetch(volatile $S $T *p, $T x) { return __ir_atomic_$F(p, x) $OP (${T.uint})x; }
$T __atomic_fetch_$F(volatile $S $T *p, $T x, int order) { return __sync_fetch_and_$F(p, x); }
$T __atomic_${F}_fetch(volatile $S $T *p, $T x, int order) { return __sync_${F}_and_fetch(p, x); }

@for T in int uint long ulong
@for S in global local generic
$T __sync_val_compare_and_swap(volatile $S $T *p, $T old, $T x) { return __ir_atomic_compare_exchange(p, old, x); }
bool __sync_bool_compare_and_swap(volatile $S $T *p, $T old, $T x) { return __sync_val_compare_and_swap(p, old, x) == old; }
$T __sync_lock_test_and_set(volatile $S $T *p, $T x) { return __ir_atomic_exchange(p, x); }
void __sync_lock_release(volatile $S $T *p) { __ir_atomic_store(p, 0); }
$T __atomic_load_n(const volatile $S $T *p, int order) { return __ir_atomic_load(p); }
void __atomic_store_n(volatile $S $T *p, $T x, int order) { __ir_atomic_store(p, x); }
$T __atomic_exchange_n(volatile $S $T *p, $T x, int order) { return __ir_atomic_exchange(p, x); }

@for T in int uint long ulong
@for S,E in global:private local:private generic:generic
bool __atomic_compare_exchange_n(volatile $S $T *p, $E $T *old, $T x, bool weak, int order, int otherwise) {
    $T expected = *old;
    return (*old = __sync_val_compare_and_swap(p, expected, x)) == expected;
}
