// What COPRTHR's users reported.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Multiply with carry: the state is a value and a carry.
uint next(uint2 *state) {
    uint low = state->x * 4294883355u + state->y;
    *state = (uint2)(low, mad_hi(state->x, 4294883355u, (uint)(low < state->y)));
    return low;
}

kernel void test(global uint *results) {
    float4 ones = (float4)(1), twos = 2.0f;
    CHECK(all(ones + K(twos) == (float4)(3, 3, 3, 3)));
    CHECK(sizeof(ulong) == 8 && K(0xFFFFFFFFUL) + 1 == 1UL << 32 && mul_hi(K(1UL << 63), 6UL) == 3);

    uint2 state = (uint2)(K(12345), 678);
    ulong wide = upsample(state.y, state.x);
    for (int i = 0; i < 100; i++) {
        wide = (wide & 0xFFFFFFFF) * 4294883355u + (wide >> 32);
        CHECK(next(&state) == (uint)wide && state.y == wide >> 32);
    }
    CHECK(mul_hi(K(0x80000000u), 6u) == 3 && mul_hi(K(-2), 3) == -1);

    double16 many = (double16)((double8)(K(0x1.00000001p0)), (double8)(2));
    CHECK((many * 2).s7 == 0x1.00000001p1 && (many + many.sFEDCBA9876543210).s0 == 0x1.800000008p1);
}
