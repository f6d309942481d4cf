// Sums of bytes are computed in lanes of 16 bits.
// sums: = add
// sums lacks: i16x* = add
// narrow: i16x* = add
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    global const uchar *bytes = (global const uchar *)in + i;
    uint sum = in[i];
    for (int j = 0; j < 8; j++) sum += abs_diff(bytes[j], bytes[j + 300]);
    out[i] = sum;
}
