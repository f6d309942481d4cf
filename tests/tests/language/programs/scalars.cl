enum wide { SMALL = 1, LARGE = 0x100000000, NEXT };
enum bits { TOP = 0x80000000 };

int bump(int *counter) { return ++*counter; }

kernel void test(global uint *results) {
    CHECK(sizeof(1) == 4 && sizeof(0xFFFFFFFF) == 4 && sizeof(4294967295) == 8 && sizeof(1UL) == 8);
    CHECK(010 == 8 && 0x1e == 30 && '\377' == -1 && '\x41' == 'A' && '\n' == 10);
    CHECK(sizeof(enum wide) == 8 && NEXT == 0x100000001 && TOP > 0);
    CHECK(as_uint(0x1.8p1f) == 0x40400000 && as_uint(0x1p-149f) == 1 && as_uint(0x1.000001p0f) == 0x3F800000);
    CHECK(as_uint(0x1.00000100000000001p0f) == 0x3F800001 && as_ulong(0x1p-1074) == 1);
    CHECK(as_uint(16777217.000000001f) == 0x4B800001 && 1e39f == INFINITY);
    CHECK(K(-1) > K(1u) && K(-1L) < K(1u) && K((uchar)200) + K((uchar)100) == 300);
    CHECK((char)K(200) == -56 && (ushort)K(-1) == 65535 && (long)K(0x80000000) == 2147483648);
    CHECK(K(-7) / K(2) == -3 && K(-7) % K(2) == -1 && K(7u) / K(2) == 3 && K(-7L) >> K(1) == -4);
    CHECK(K(1) << K(33) == 2 && K(1L) << K(65) == 2 && K((char)1) << K(9) == 512 && K(1) << K(1L) == 2);
    CHECK(~K((uchar)0) == -1 && -K(1u) == 0xFFFFFFFF && !K(0.0f) == 1 && !K(-0.0) == 1 && !K(NAN) == 0);
    CHECK((bool)K(256) == 1 && (bool)K(0.5f) == 1 && (bool)K(1L << 40) && (int)K(-2.9f) == -2);
    CHECK((float)K(16777217) == 16777216.0f && (float)K(0xFFFFFFFFFFFFFFFFUL) == 0x1p64f);
    CHECK((ulong)K(0x1p63f) == 1UL << 63 && (uint)K(4e9) == 4000000000 && (double)K(0.1f) != 0.1);
    CHECK(K(NAN) != K(NAN) && !(K(NAN) < K(1.0f)) && !(K(NAN) >= K(1.0f)) && as_uint(-K(0.0f)) == 0x80000000);
    CHECK((K(2) && K(0.5f)) == 1 && (K(0) || K(0L)) == 0 && (K(3) < K(4)) + (K(4) == K(4)) == 2);
    CHECK((K(1) ? K(-1) : K(1u)) > 0 && (K(0) ? 1 : 2.5f) == 2.5f);

    char narrow = K(127);
    CHECK(narrow++ == 127 && narrow == -128 && (narrow -= 0.5f) == -128);
    bool flag = K(0);
    CHECK(++flag == 1 && ++flag == 1 && (flag += 2) == 1);
    int count = K(0), cells[3] = {0};
    cells[bump(&count)] += 5;
    CHECK(count == 1 && cells[1] == 5);
    count += bump(&count);
    CHECK(count == 4);
    CHECK((K(0) && bump(&count)) == 0 && (K(1) || bump(&count)) == 1 && sizeof(bump(&count)) == 4 && count == 4);
    CHECK((count <<= 2, count |= 1, count ^= 3, count %= 7, count *= 2.5f) == 10);

    int *first = cells, *last = &cells[K(2)];
    CHECK(last - first == 2 && first - last == -2 && last[-1] == 5 && 1[first] == 5 && *(last - K(1u)) == 5);
    CHECK(first < last && first != 0 && !!first && ++first == --last && (size_t)first % 4 == 0);
    char triples[4][3];
    CHECK(&triples[K(3)] - triples == 3 && sizeof(size_t) == sizeof(int *));
}
