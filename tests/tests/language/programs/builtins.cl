// clang's `__builtin_` functions.
_Static_assert(__builtin_clz(16) == 27 && __builtin_bswap16(0x1234) == 0x3412, "constant expressions");

kernel void test(global uint *results) {
    CHECK(__builtin_clz(K(1)) - 32 < 0 && __builtin_clzl(K(1)) == 63 && __builtin_clzll(K(1)) == 127);
    CHECK(__builtin_ctz(K(8)) == 3 && __builtin_ctzll(K(1ULL << 70)) == 70 && __builtin_ffs(K(0)) == 0);
    CHECK(__builtin_ffsl(K(12)) == 3 && __builtin_popcount(K(-1)) == 32 && __builtin_parity(K(7)) == 1);
    CHECK(__builtin_clrsb(K(-2)) == 30 && __builtin_abs(K(-3)) == 3 && __builtin_labs(K(-4)) - 5 < 0);
    CHECK(__builtin_bswap32(K(0x12345678)) == 0x78563412 && __builtin_bswap64(K(0x0102L)) == 0x0201L << 48);
    CHECK(__builtin_bitreverse8(K(3)) == 0xC0 && __builtin_bitreverse64(K(1)) == 1UL << 63);
    CHECK(__builtin_rotateleft8(K(0x81), 9) == 3 && __builtin_rotateright32(K(3), K(1)) == 0x80000001);

    int i;
    uint u, carry;
    ulong big;
    char c;
    CHECK(__builtin_add_overflow(K(INT_MAX), 1, &i) && i == INT_MIN && !__builtin_add_overflow(K(-1), 1u, &u));
    CHECK(__builtin_sub_overflow(K(0), 1, &u) && __builtin_mul_overflow(K(16), 8, &c) && c == -128);
    CHECK(__builtin_mul_overflow(K(ULONG_MAX), ULONG_MAX, &big) && big == 1 && !__builtin_umull_overflow(K(2), 3, &big));
    CHECK(__builtin_addc(K(UINT_MAX), 0, 1, &carry) == 0 && carry && __builtin_subc(K(0), 0, 1, &carry) == ~0u && carry);

    CHECK(__builtin_cbrtf(K(8)) == 2 && __builtin_hypot(K(3), 4) == 5 && __builtin_ldexpf(K(1), 3) == 8);
    CHECK(__builtin_frexpf(K(8), &i) == 0.5f && i == 4 && __builtin_fmaf(K(2), 3, 4) == 10);
    CHECK(__builtin_isnan(K(NAN)) && __builtin_isinf_sign(K(-INFINITY)) == -1 && __builtin_isless(K(1.0f), 2.0));
    CHECK(__builtin_fpclassify(0, 1, 2, 3, 4, K(0.0)) == 4 && as_uint(__builtin_nanf("5")) == 0x7FC00005);

    int4 v = (int4)(K(-1), 2, -3, 4);
    CHECK(__builtin_reduce_add(v) == 2 && __builtin_reduce_mul(v) == 24 && __builtin_reduce_min(v) == -3);
    CHECK(__builtin_elementwise_abs(v).z == 3 && __builtin_elementwise_max(v, -v).x == 1);

    local int shared;
    shared = 0;
    i = 1;
    CHECK(__sync_fetch_and_add(&shared, 2) == 0 && __atomic_or_fetch(&shared, 1, __ATOMIC_RELAXED) == 3);
    CHECK(!__atomic_compare_exchange_n(&shared, &i, 5, false, 5, 5) && __sync_bool_compare_and_swap(&shared, i, 5));
    CHECK(__builtin_align_up(K(5), 4) == 8 && __builtin_clzg(K((uchar)1)) == 7 && __builtin_strcmp("a", "b") < 0);

    char text[8] = "abcdef";
    CHECK(__builtin_memcpy(text, "xy", 2) == text && *(char *)__builtin_memset(text + 5, 0, 1) == 0);
    __builtin_memmove(text + 1, text, K(3));
    CHECK(__builtin_strlen(text) == 5 && !__builtin_memcmp(text, "xxyce", 6) && __builtin_memcmp(text, "y", 1) < 0);
    __builtin_nontemporal_store(9, &i);
    __builtin_expect(0, i++);
    CHECK(__builtin_nontemporal_load(&i) == 10 && __builtin_LINE() == __LINE__ && __builtin_FUNCTION()[0] == 't');
}
