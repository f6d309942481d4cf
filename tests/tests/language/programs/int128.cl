// `long long` has 128 bits.
typedef unsigned long long u128;
#define WIDE(high, low) ((u128)K(high##UL) << 64 | K(low##UL))

typedef struct { char tag; __int128 value; } boxed;
constant u128 powers[] = {1, 1ULL << 100, 0x123456789ABCDEF0123456789ABCDEF};

__attribute__((noinline)) u128 twice(u128 x) { return x + x; }

int which(long long x) {
    switch (x) {
    case -1: return 1;
    case 0xFFFFFFFFFFFFFFFFLL: return 2;
    default: return 3;
    }
}

kernel void test(global uint *results) {
    CHECK(sizeof(long long) == 16 && _Alignof(u128) == 16 && sizeof(1LL) == 16 && sizeof(boxed) == 32);
    CHECK(sizeof(0xFFFFFFFFFFFFFFFF) == 8 && sizeof(18446744073709551615) == 16 && -9223372036854775808 < 0);
    CHECK(K(ULONG_MAX) + 1ULL == 0x10000000000000000 && WIDE(1, 0) - 1 == ULONG_MAX && -WIDE(0, 1) == ~0ULL);
    CHECK((u128)K(ULONG_MAX) * K(ULONG_MAX) == 0xFFFFFFFFFFFFFFFE0000000000000001 && K(-3LL) * K(5) == -15);
    CHECK(WIDE(3, 5) * WIDE(7, 11) == (68ULL << 64 | 55) && twice(WIDE(1, 0x8000000000000000)) == 3ULL << 64);
    for (int n = K(0); n < 128; n += n < 2 || n == 63 || n == 64 ? 1 : 61) {
        CHECK(K(1ULL) << n >> n == 1 && K(-1LL) >> n == -1 && __builtin_popcountll(~K(0ULL) >> n) == 128 - n);
    }
    CHECK(WIDE(0x12, 0x3400000000000056) << K(8) == 0x12340000000000005600 && K(1ULL) << K(129) == 2);
    CHECK(powers[K(2)] / WIDE(1, 1) == 0x123456789ABCDEF && powers[K(2)] % WIDE(1, 1) == 0);
    CHECK(~K(0ULL) / K(0x80000000000000000000000000000001) == 1 && powers[K(1)] % K(1000000007) == 976371285);
    CHECK(K(-7LL) / 2 == -3 && K(-7LL) % 2 == -1 && K(7LL) / K(-2) == -3 && K(100UL) / 7ULL == 14);
    CHECK(K(LONG_MIN) / K(-1LL) == 1LL << 63 && (K(-7LL) << 70) / 2 == -7LL << 69 && (K(-1LL) << 70) % 3 == -1);
    CHECK(K(-1LL) < K(0UL) && WIDE(1, 0) > K(ULONG_MAX) && WIDE(1, 2) <= WIDE(1, 2) && !(WIDE(2, 1) < WIDE(1, 2)));
    CHECK(WIDE(1, 0) && !WIDE(0, 0) && (bool)WIDE(4, 0) && (K(0) ? WIDE(1, 2) : WIDE(3, 4)) >> 64 == 3);
    CHECK((int)WIDE(9, 0x1FFFFFFFF) == -1 && (u128)K(-1) == ~0ULL && (long long)K(UINT_MAX) == 0xFFFFFFFF);
    CHECK((double)powers[K(1)] == 0x1p100 && (float)K(-3LL) == -3 && (float)WIDE(0x1000001, 1) == 0x1.000002p88f);
    CHECK((u128)K(0x1.8p100) == 3ULL << 99 && (long long)K(-0x1p70f) == -(1LL << 70) && (long long)K(-2.9) == -2);
    CHECK(which(K(-1)) == 1 && which(K(ULONG_MAX)) == 2 && which(WIDE(1, 0)) == 3);

    boxed boxes[2] = {{1, K(-1)}};
    boxes[K(1)].value = WIDE(0, 0xFFFFFFFFFFFFFFFF);
    boxes[K(1)].value++;
    boxes[0].value <<= 64;
    CHECK(boxes[1].value == -boxes[0].value && as_ulong2(boxes[1].value).y == 1 && results + 1ULL == results + 1);
#if -1 != 0xFFFFFFFFFFFFFFFF && 1 << 64 > 0
    CHECK(true);
#endif
#ifdef __EPICL__
    // clang finds these ambiguous.
    CHECK(max(K(3UL), 5ULL) == 5 && ((ulong2)K(1UL) + 1ULL).y == 2 && as_double(K(0ULL)) == 0);
#endif
}
