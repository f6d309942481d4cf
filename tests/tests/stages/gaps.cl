// A record may cover a gap between its group's members, and bytes under a mask come from whole words.
// widen: i32x64 = gather.global
// expand lacks: i8 = load
kernel void k(global uint *out, global const uint *in, int n) {
    int i = get_global_id(0);
    global const uint *box = in + in[i] % 500 * 8;
    if (in[i] & 1) out[i] = (box[0] * box[1] + box[2]) ^ (box[4] * box[5] + box[6]);
    if (in[i] & 2) out[i] += ((global const uchar *)in + n % 7)[(int)(in[i] % 999)];
}
