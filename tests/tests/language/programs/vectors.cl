constant float4 TABLE[] = {(float4)(1, 2, 3, 4).wzyx * 2, 7.0f, {(float2)(5, 6), 7, 8}};
constant uchar4 BYTES = as_uchar4(0x04030201);

float3 turn(float3 v) { return v.yzx; }

kernel void test(global uint *results) {
    CHECK(sizeof(float3) == 16 && sizeof(double16) == 128 && __alignof__(long16) == 128 && sizeof(char3) == 4);
    CHECK(vec_step(int3) == 4 && vec_step(float) == 1 && vec_step(TABLE[0].xy) == 2);
    CHECK(all(TABLE[K(0)] == (float4)(8, 6, 4, 2)) && TABLE[K(1)].z == 7 && TABLE[K(2)].y == 6 && BYTES.w == 4);

    int4 v = (int4)(K(1), (int2)(2, 3), 4);
    CHECK(all(v.xxzz == (int4)(1, 1, 3, 3)) && v.s3 == 4 && v.S0 == 1 && v[2] == 3 && v[K(1)] == 2);
    CHECK(all(v.lo == (int2)(1, 2)) && all(v.odd == (int2)(2, 4)) && v.hi.lo == 3 && v.wzyx.even.y == 2);
    v.xy = v.yx;
    v.hi.y += 6;
    v[K(2)] = 9;
    CHECK(all(v == (int4)(2, 1, 9, 10)));
    v.wzyx.xy++;
    CHECK(all(v++ == (int4)(2, 1, 10, 11)) && all(--v == (int4)(2, 1, 10, 11)));

    float3 three = turn((float3)(K(1.0f), 2, 3));
    three.hi = (float2)(three.hi.x + 10, 99);
    CHECK(all(three == (float3)(2, 3, 11)) && three.even.y == 11);
    int16 wide = (int16)(v, v + 10, (int8)(K(5)));
    CHECK(wide.s4 == 12 && wide.sF == 5 && wide.sa == 5 && all(wide.s0123 == v) && wide.lo.hi.odd.x == 11);

    CHECK(all((v > 2) == (int4)(0, 0, -1, -1)) && all(!(v - 2) == (int4)(-1, 0, 0, 0)));
    CHECK(all((v && (int4)(0, 1, 0, 1)) == (int4)(0, -1, 0, -1)) && ((float2)(K(0.5f), 0) || 0).x == -1);
    CHECK(sizeof((double2)(1) < 2.0) == 16 && sizeof((uchar4)(1) == (uchar)1) == 4);
    CHECK(all(((int4)(K(-1), 1, 0, INT_MIN) ? v : -v) == (int4)(2, -1, -10, 11)));
    CHECK(all((v > 2 ? 1.5f : 0.5f) == (float4)(0.5f, 0.5f, 1.5f, 1.5f)) && (K(0) ? v : 3).z == 3);
    CHECK(((uchar2)(K(200)) + (uchar)100).x == 44 && ((char2)(K(1)) << 9).y == 2 && (v << (uint4)(33)).x == 4);
    CHECK(((int2)(bool)K(true)).x == -1 && ((uchar2)K(1.9f)).y == 1 && (10 / v).x == 5 && (~v % 4).x == -3);

    CHECK(as_uint((uchar4)(K(1), 2, 3, 4)) == 0x04030201 && as_short2(K(0x80000001)).y == -32768);
    CHECK(as_ulong((float2)(K(1.0f), 2.0f)) == 0x400000003F800000 && as_int3(v).z == 10);
    CHECK(as_double2(as_char16((double2)(K(1.5), -2))).y == -2);

    int4 stored[2] = {v, v};
    int4 *p = stored;
    CHECK(((int4)(p)[K(1)]).w == 11 && p->y == 1 && (int4)(7).x == 7 && ((int4){1, 2, K(3), 4}).z == 3);
}
