// What programs written for clang take for granted.
typedef unsigned int uint;
typedef float vec4 __attribute__((ext_vector_type(4)));
typedef struct { int a; struct { char b[3]; long c; } inner; } outer;
_Static_assert(sizeof(long long) >= 8, "wide");;

inline int only_inline(int x) { return x + 1; }
__attribute__((overloadable)) int kind(int x) { return 1; }
__attribute__((overloadable)) int kind(float x) { return 2; }
__attribute__((overloadable)) int kind(int4 x) { return 3; }
__attribute__((overloadable)) int kind(global uint *x) { return 4; }
__attribute__((overloadable)) int kind(uint *x) { return 5; }
static __inline__ __attribute__((always_inline, unknown(1, "two"))) int first(__const int *__restrict__ p) { return *p; }
int drops_const(int *p) { return *p; }
float fract(float x) { return 42; }

kernel __attribute__((vec_type_hint(int))) void test(global uint *restrict results) {
    uint own = 0;
    CHECK(only_inline(K(1)) == 2 && fract(K(0.5f)) == 42);
    CHECK(kind((char)1) == 1 && kind(1.0f) == 2 && kind((int4)1) == 3 && kind(results) == 4 && kind(&own) == 5);
    CHECK(({ int a = K(2), b = 3; if (a < b) a = b; a * 2; }) == 6 && (K(0) ?: 4) == 4 && (++own ?: 9) == 1);
    const int constants[] = {K(0x3F800000)};
    float *unrelated = constants;
    CHECK(first(constants) == drops_const(constants) && as_int(*unrelated) == 0x3F800000);
    vec4 v = (vec4)(K(1.0f), 2, 3, 4);
    CHECK(dot(v, v) == 30 && __builtin_shufflevector(v, -v, 7, 0).x == -4 && __builtin_convertvector(v, int4).z == 3);
    CHECK(__builtin_expect(K(3), 0) == 3 && __builtin_offsetof(outer, inner.c) == 16 && __builtin_clz(K(1)) == 31);
    CHECK((size_t)&((outer *)0)->inner.b[2] == 10 && _Generic(v.x, int: 1, float: 2, default: 3) == 2);
    CHECK(__builtin_astype(K(1.0f), int) == 0x3F800000 && __builtin_fabsf(K(-2.0f)) == 2 && 0b101 == 5);
    switch (K(4)) { case 3 ... 5: own = 7; __attribute__((fallthrough)); default: own++; }
    CHECK(own == 8);
#if __has_attribute(always_inline) && !__has_attribute(unknown) && __has_builtin(__builtin_expect)
    CHECK(atomic_add(results, 1) == 0 && max((uchar)K(1), (uchar)2) == 2 && pown(K(2.0f), 2L) == 4);
#endif
}
