#define STRING(...) #__VA_ARGS__
#define EXPANDED(...) STRING(__VA_ARGS__)
#define JOIN(a, b) a##b
#define JOIN3(a, b, c) a ## b ## c
#define SELF (SELF + 1)
#define PING(x) PONG(x)
#define PONG(x) PING(x)
#define LATER(x) x * AGAIN
#define AGAIN(x) LATER(x)
#define REST(first, ...) f(first, ## __VA_ARGS__)
#define ID(x) x
#define NOTHING
#define HAS_FLAG defined(FLAG)
#define SPL\
IT 3

#if defined linux || defined unix || defined __x86_64__ || defined __linux__
#error a macro of the host
#elif -1 < 0u || (0 && 1 / 0) || 'a' != 97 || UNDEFINED || (1 ? -1 : 0u) < 0 || 1 << 40 >> 40 != 1
#error arithmetic
#elif HAS_FLAG && __OPENCL_C_VERSION__ == CL_VERSION_1_2 && __ENDIAN_LITTLE__ && cl_khr_fp64
#define CHOSEN 1
#elif 1 / 0
#else
it's not read
/* nor is
#endif */
#if nested
#endif
#endif
#
#pragma unknown to anyone
#pragma OPENCL EXTENSION cl_unknown_extension : enable

bool same(constant char *a, constant char *b) {
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

kernel void test(global uint *results) {
    CHECK(CHOSEN && FROM_OPTION == 7 && TWICE(1 + 2) == 6 && same(TEXT(a b), "a b") && SPLIT == 3);
    CHECK(same(STRING( a  +/**/"b\n" , '"' ), "a + \"b\\n\" , '\"'") && same(STRING(), ""));
    CHECK(JOIN(1, 2) == 12 && JOIN(, 3) == 3 && JOIN3(1, , 5) == 15 && JOIN3(, , 4) == 4 && 1 JOIN(<, <) 2 == 4);
    CHECK(same(EXPANDED(SELF), "(SELF + 1)") && same(EXPANDED(ID(SELF)), "(SELF + 1)"));
    CHECK(same(EXPANDED(PING(1)), "PING(1)") && same(EXPANDED(LATER(2)(9)), "2 * 9 * AGAIN"));
    CHECK(same(EXPANDED(REST(1)), "f(1)") && same(EXPANDED(REST(1, 2, 3)), "f(1, 2, 3)"));
    CHECK(same(EXPANDED(ID NOTHING), "ID") && ID(ID(ID((1, 2)))) == 2 && same(EXPANDED(JOIN(SPL, IT)), "3"));
    int chosen = ID(
#ifdef FLAG
        1
#else
        2
#endif
    );
    CHECK(chosen == 1 && same(__func__, "test") && __COUNTER__ + 1 == __COUNTER__ && (1 ??! 2) == 3);
    _Pragma("unroll") for (int i = 0; i < 2; i++) <% chosen++; %>
    CHECK(chosen == 3);
}
