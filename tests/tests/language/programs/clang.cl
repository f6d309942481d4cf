// Types, directives, pragmas and attributes as clang has them.
#define OVERLOAD __attribute__((overloadable))

typedef enum { RED, GREEN, COUNT } colour;
enum side { LEFT = -1, RIGHT };
enum __attribute__((packed)) small { TINY };
enum wide { HUGE = 0x100000000 };
enum fixed : short { FIXED = 3 };

OVERLOAD int kind(char x) { return 1; }
OVERLOAD int kind(signed char x) { return 2; }
OVERLOAD int kind(int x) { return 3; }
OVERLOAD int kind(uint x) { return 4; }
OVERLOAD int kind(enum side x) { return 5; }
OVERLOAD int kind(ulong x) { return 6; }
OVERLOAD int kind(unsigned long long x) { return 7; }
OVERLOAD int kind(char *x) { return 8; }
OVERLOAD int kind(signed char *x) { return 9; }
enum side turn(enum side side) { return ~side; }
int4 widened(bool truth) { return truth; }

#pragma clang attribute push (__attribute__((overloadable)), apply_to = function)
int in_region(int x) { return 1; }
int in_region(float x) { return 2; }
#pragma clang attribute pop

#define SAVED 1
#pragma push_macro("SAVED")
#undef SAVED
#define SAVED 2
constant int between = SAVED;
#pragma pop_macro("SAVED")

#if 0
#elifdef UNDEFINED
#error not this
#elifndef UNDEFINED
#define CHOSEN 1
#else
#error nor this
#endif
#ident "ignored"

#define SUM(first, ...) (first __VA_OPT__(+ (__VA_ARGS__)))
#define JOIN(a, ...) a##__VA_OPT__(0)

#pragma pack(push, outer, 2)
#pragma pack(push, 1)
#pragma pack(show)
struct one { char c; int i; };
#pragma pack(pop, outer)
struct four { char c; int i; };
#pragma options align=packed
struct also_one { char c; int i; };
#pragma options align=reset
struct bare { char c; } __attribute__((aligned));
struct [[gnu::packed]] bracketed { char c; long l; };
typedef unsigned byte __attribute__((mode(QI)));
typedef int quad_word __attribute__((__mode__(__DI__)));

struct __attribute__((packed)) declared;
struct declared { char c; int i; };
union bits { int i; float f; };
int same_turn(int) __asm__("turn");
#define SIGN(x) ({ __label__ done; int sign = -1; if (x < 0) goto done; sign = 1; done: sign; })

constant short ranges[] = {[1 ... 3] = 7, 8, [100 ... 199] = 9, [150] = 1, [152] = 2};
constant struct { char c; float3 v; } records[80] = {[0 ... 78] = {1, (float3)(2, 3, 4)}, {5}};

kernel void test(global uint *results) {
    colour hue = K(-1);
    CHECK(!(hue < COUNT) && hue >> 31 == 1 && min(hue, 3u) == 3 && (enum side)K(-1) < 0 && GREEN - 2 < 0);
    CHECK((enum small)K(-1) == 255 && HUGE - HUGE - 1 > 0 && sizeof(enum fixed) == 2);
    signed char letters[2] = {K(1)};
    CHECK(kind((char)1) == 1 && kind(letters[0]) == 2 && kind(letters) == 9 && kind((char *)letters) == 8);
    CHECK(kind(LEFT) == 3 && kind(hue) == 4 && kind(turn(LEFT)) == 5 && kind((int)turn(LEFT)) == 3);
    CHECK(kind(1UL) == 6 && kind(1ULL) == 7 && clz(letters[0]) == 31 && in_region(1) + in_region(1.0f) == 3);
    CHECK(_Generic(letters[0], char: 1, signed char: 2) == 2 && _Generic(hue, int: 1, uint: 2) == 2);

    bool truth = K(true);
    float4 numbers = truth;
    CHECK(((int4)truth).z == -1 && widened(truth).z == -1 && numbers.z == -1 && ((uchar2)truth).x == 255);
    CHECK(((int4)(truth)).z == 1 && ((int4)1 + truth).z == 2 && max((int4)-5, truth).z == 1);

    CHECK(SAVED == 1 && between == 2 && CHOSEN && SUM(1) == 1 && SUM(1, 2) == 3 && JOIN(1) + JOIN(1, x) == 11);
    CHECK(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && __INCLUDE_LEVEL__ == 0 && L'\xff' == 255);
    CHECK(sizeof(__SIZE_TYPE__) == __SIZEOF_POINTER__ && __FLT_MAX__ == FLT_MAX && __INT_MAX__ == INT_MAX);
    CHECK(__has_builtin(__builtin_bswap32) && !__has_builtin(__builtin_amdgcn_sbfe) && __has_attribute(mode));
    CHECK(sizeof(struct one) == 5 && sizeof(struct four) == 8 && sizeof(struct also_one) == 5);
    CHECK(sizeof(struct bare) == 16 && sizeof(struct bracketed) == 9 && (byte)-1 == 255 && sizeof(quad_word) == 8);

    __extension__ __auto_type inferred = numbers.xy;
    int spaced __attribute__((aligned(64))) = 0;
    __attribute__((opencl_global)) uint *_Nonnull same = results;
    CHECK(sizeof inferred == 8 && __alignof__(spaced) == 64 && same == results);
    struct four older = {i: K(2), c: 1};
    __asm__ volatile("" : "=r"(spaced) : "0"(older.i) : "memory");
    CHECK(spaced == 2 && sizeof(struct declared) == 5 && ((union bits)K(1.0f)).i == 0x3F800000);
    CHECK(same_turn(K(1)) == -2 && SIGN(K(-5)) - SIGN(K(5)) == -2);
    CHECK(sizeof ranges == 400 && ranges[K(3)] == 7 && ranges[K(4)] == 8 && ranges[K(99)] == 0);
    CHECK(ranges[K(150)] == 1 && ranges[K(151)] == 9 && ranges[K(152)] == 2 && ranges[K(199)] == 9);
    CHECK(records[K(78)].v.z == 4 && records[K(79)].c == 5 && records[K(79)].v.x == 0);
    int mixed[200] = {[0 ... 99] = 3, K(4), 5, 6};
    CHECK(mixed[K(99)] == 3 && mixed[K(100)] == 4 && mixed[K(102)] == 6 && mixed[K(103)] == 0);
}
