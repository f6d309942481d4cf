#pragma OPENCL EXTENSION cl_khr_fp16 : enable
constant half2 PAIR = (half2)(0.1h, -65504);

kernel void test(global uint *results) {
    CHECK(sizeof(1.0h) == 2 && sizeof(half3) == 8 && sizeof(K(1.0h) + 1) == 2 && sizeof(K(1.0h) + 1.0f) == 4);
    CHECK(as_ushort(PAIR.x) == 0x2E66 && as_ushort(K(PAIR).y) == 0xFBFF && as_ushort(0x1p-24h) == 1);
    CHECK(K(2048.0h) + K(1.0h) == 2048 && K(2048.0h) + K(3.0h) == 2052 && K(1.0h) / K(3.0h) == 0x1.554p-2f);
    CHECK((half)K(65520) == INFINITY && (half)K(65519L) == 65504 && (int)K(-2.5h) == -2 && !K(-0.0h));
    CHECK(as_ushort((half)K(0x1.0020000001p0)) == 0x3C01 && as_ushort(-K(0.0h)) == 0x8000);
    half4 v = (half4)(K(1.0h), 2, 3, 4) * 0.5h;
    v.x += 1;
    CHECK(all((v > 1) == (short4)(-1, 0, -1, -1)) && (v > 1 ? v : -v).y == -1);
}
