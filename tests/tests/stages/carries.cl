// The low word comes from the product that the carry needs anyway.
// bytes: i32x* = mul
// sums lacks: i32x* = mul
// carries: = narrow
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    uint carry = n;
    for (int limb = 0; limb < 4; limb++) {
        ulong wide = (ulong)in[i + 256 * limb] * in[i + 2000] + carry;
        out[i + 256 * limb] = wide;
        carry = wide >> 32;
    }
    out[i + 1024] = carry;
}
