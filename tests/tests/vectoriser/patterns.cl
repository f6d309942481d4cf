// One kernel for each way that the vectoriser has of moving data or steering lanes. Each reads `in`, which holds
// random words, and writes only its own part of `out`. `n` is the number of work-items that have something to do.
#define KERNEL(name) kernel void name(global uint *out, global const uint *in, int n)
#define ID ((int)get_global_id(0))
#define GUARD if (ID >= n) return

// `count` neighbouring elements for each work-item, turned round on the way.
#define INTERLEAVED(T, count, place) { \
    global const T *from = (global const T *)in + ID * count; \
    global T *to = (global T *)(out + place * n) + ID * count; \
    T got[count]; \
    for (int k = 0; k < count; k++) got[k] = from[k]; \
    for (int k = 0; k < count; k++) to[k] = got[count - 1 - k] * (T)(k + 3) + got[0]; }

KERNEL(bytes_and_shorts) {
    GUARD;
    INTERLEAVED(uchar, 1, 0) INTERLEAVED(uchar, 2, 2) INTERLEAVED(uchar, 3, 4) INTERLEAVED(char, 4, 6)
    INTERLEAVED(ushort, 1, 8) INTERLEAVED(short, 2, 10) INTERLEAVED(ushort, 4, 12)
}

KERNEL(words) {
    GUARD;
    INTERLEAVED(uint, 2, 0) INTERLEAVED(uint, 3, 2) INTERLEAVED(uint, 4, 6) INTERLEAVED(ulong, 2, 10)
}

KERNEL(interleaved_under_masks) {
    GUARD;
    if (in[ID / 40] & 1 || in[ID] & 6) { INTERLEAVED(uchar, 3, 0) INTERLEAVED(uint, 4, 2) INTERLEAVED(ulong, 1, 6) }
}

KERNEL(gathers) {
    GUARD;
    uint at = in[ID] % 1000;
    out[ID] = in[at] + ((global const uchar *)in)[at] + in[5 * ID] + in[n - ID] + ((global const uint2 *)in)[at].y;
    if (at & 1) out[n + (ID * 7) % n] = in[at + 1] ^ in[3 * ID] ^ in[(int)at] ^ in[(uchar)at] ^ (in + 200)[(char)at];
}

KERNEL(borders) {
    GUARD;
    uint me = get_global_id(0), sum = 0;
    for (int d = -2; d <= 2; d++) sum = sum * 3 + in[clamp(ID + d, 0, n - 1)] + in[(ID + d + n) % n];
    if (me > 0) sum += in[me - 1];
    if (ID == 77) sum = 0;
    out[ID] = sum + in[me / 50] + in[me % 50] + in[me & 63] + in[me >> 6];
}

KERNEL(rows) {
    GUARD;
    uint me = get_global_id(0), length = 7 + in[0] % 2, sum = 0;
    for (uint j = 0; j < length; j++) sum = sum * 5 + in[me * length + j];
    for (int j = 1; j < (int)length + 3; j++) sum = sum * 7 + ((global const uchar *)in)[ID * 13 + j];
    uint j = 0;
    do sum = sum * 3 + in[me * length + j]; while (++j != length);
    out[ID] = sum;
}

KERNEL(loops) {
    GUARD;
    uint sum = 0, x = in[ID] % 97 + 1;
    for (int i = ID; i < 5 * n + 3; i += n) sum += in[i];
    int at = ID;
    do out[2 * n + at] = sum += at; while ((at += n) < 3 * n + 70);
    while (x != 1) {
        x = x & 1 ? 3 * x + 1 : x / 2;
        if (x == 40) break;
        if (x & 2) continue;
        sum += x;
    }
    switch (sum % 5) { case 0: sum++; case 1: sum *= 3; break; case 4: out[n + ID] = 9; return; }
    out[ID] = sum + x;
}

#define ARITHMETIC(T, U) { \
    T a = (T)wide, b = (T)(wide >> 13) >> (ID & 7); \
    T mixed = (T)(a / b) ^ (T)(a % b) ^ (T)(a / 7) ^ mul_hi(a, b) ^ rotate(a, b) ^ rotate(a, (T)8) ^ (T)(a >> (b & 7)); \
    sum = sum * 31 + (U)mixed + clz(b) + popcount(a) + abs(a) + min(a, b) - max(a, b) + (a < b); }

KERNEL(integers) {
    GUARD;
    ulong wide = upsample(in[ID], in[n + ID]), sum = 0;
    ARITHMETIC(char, uchar) ARITHMETIC(ushort, ushort) ARITHMETIC(int, uint) ARITHMETIC(uint, uint) ARITHMETIC(long, ulong)
    ((global ulong *)out)[ID] = sum + (ulong)in[ID] * in[n + ID] + (long)(int)in[ID] * (int)in[n + ID];
}

KERNEL(floats) {
    GUARD;
    float a = (int)in[ID] * 0x1p-20f, b = in[n + ID] * 0x1p-12f + 1;
    double c = a / (double)b + (long)upsample((int)in[ID], in[n + ID]) * 0x1p-50;
    float mixed = fma(a, b, sqrt(b)) + floor(a) + rint(b) - fmin(a, b) + exp(a * 0.01f) + sin(b * b) + (float)c;
    out[ID] = as_uint(mixed) + (int)a + (uint)b + convert_uchar_sat_rte(a) + (int)c + as_uint(native_rsqrt(b));
    ((global double *)(out + 2 * n))[ID] = c < a ? trunc(c) : sqrt(fabs(c)) + in[ID];
    // No NaN is stored, since its payload may depend on the width.
    float small = vload_half(ID, (global const half *)in);
    vstore_half(isnan(small) ? a : small * 0.3f, ID, (global half *)(out + n));
}

KERNEL(private_arrays) {
    GUARD;
    uint same[9] = {0};
    union { uchar bytes[12]; uint words[3]; } mixed = {{0}};
    for (int k = 0; k < n % 7 + 9; k++) {
        same[in[ID + k] % 9] += k;
        mixed.bytes[in[ID + k] % 12] ^= k;
    }
    out[ID] = same[ID % 9] + same[n % 9] + mixed.words[ID % 3];
}

KERNEL(atomics_on_one_address) {
    GUARD;
    atomic_add(out, in[ID]);
    atomic_min((global int *)out + 1, (int)in[ID]);
    if (in[ID] & 1) atomic_xor(out + 2, in[ID]);
    // Each work-item gets a ticket of its own, whatever the order.
    if (in[ID] & 2) out[8 + atomic_inc(out + 3)] += 1;
    if (in[ID] & 4) out[2 * n + 8 + atomic_sub((global int *)out + 4, 1)] += 1;
}

KERNEL(local_windows) {
    local uint keys[64];
    uint me = get_local_id(0), mine = in[ID];
    for (uint gap = 1; gap < 64; gap = gap * 2 + (gap == 2)) {
        keys[me] = mine;
        barrier(CLK_LOCAL_MEM_FENCE);
        mine = mine * 3 + keys[me ^ gap] + (me >= gap ? keys[me - gap] : 0);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[ID] = mine;
}

#define NARROW(T, place) { \
    global const T *from = (global const T *)in + ID; \
    T a = from[0], b = from[1], c = from[n], least = a; \
    for (int k = 0; k < n % 5; k++) least = min(least, from[k + 2]); \
    int blur = (a + 2 * b + c + 2) / 5, edge = abs(a - c) + abs(b - c), sum = in[ID]; \
    for (int k = 0; k < 6; k++) sum += (T)abs_diff(from[k], from[n + k]); \
    global T *to = (global T *)(out + place * n) + ID; \
    to[0] = add_sat(a, b) ^ sub_sat(c, least) ^ (a > c ? b : ~c) ^ (T)(a << 3) >> 1 ^ b % 7 ^ max(a, c) * b; \
    to[n] = clamp(blur + edge * (a == b ? 3 : -2) - (edge >> 2) + (c < 9), -100, 200); \
    out[(place + 1) * n + ID] = sum + blur * (b & 127) + (uint)(float)(uint)edge; }

KERNEL(short_lanes) { GUARD; NARROW(uchar, 0) NARROW(char, 2) NARROW(short, 4) NARROW(ushort, 6) }

#define BYTES(T, place) { \
    global const T *from = (global const T *)in + ID; \
    T a = from[0], b = from[1], least = a; \
    for (int k = 0; k < n % 5; k++) least = min(least, from[k + 2]); \
    ((global T *)(out + place * n))[ID] = least > b ? max(a, b) : (T)abs_diff(a, b); }

KERNEL(byte_lanes) { GUARD; BYTES(uchar, 0) BYTES(char, 1) }

KERNEL(short_lanes_under_masks) {
    GUARD;
    global const uchar *bytes = (global const uchar *)in + ID;
    uchar most = 0, k = 0;
    do most = max(most, (uchar)(bytes[0] / 3 + bytes[1] / 2 + k)); while (++k < (bytes[2] & 7));
    if (in[ID] & 3) NARROW(uchar, 0)
    out[2 * n + ID] = most;
}

// Every component is treated alike. The second store's index may wrap, for all that the compiler knows.
#define ALIKE(T, N, place) { \
    T##N sum = (T##N)1; \
    for (int k = 0; k < n % 5; k++) sum = sum * (T)(k + 1) + max(vload##N(ID + k, (global const T *)in), (T)3) / (T)3; \
    vstore##N(sum, (uint)ID + in[place] % 2, (global T *)(out + place * n)); }

KERNEL(components_alike) { GUARD; ALIKE(uchar, 16, 0) ALIKE(short, 3, 5) ALIKE(int, 4, 7) ALIKE(ulong, 2, 12) }

KERNEL(components_in_one_register) {
    GUARD;
    float8 sum = 0, other = 1;
    uint4 bits = vload4(in[ID] % 99, in);
    for (uint k = 0; k < 3 + in[ID] % 3; k++) {
        float8 next = mad(convert_float8(as_int8(vload8(in[ID + k] % 99, in)) >> 20), 0.5f, other);
        other = sum;
        sum = next;
        bits = bits * 5 ^ bits >> 3 ^ min(bits.yzwx, k);
    }
    vstore8(sum - other.s76543210, ID, (global float *)out);
    vstore4(bits + as_uint(sum.s3), 2 * n + ID, out);
}

#define BY_UNIFORM(T) for (int d = -9; d <= 9; d++) { \
    T by = (T)(d * (n % 7 - 2)) << (d & 3) * 7; \
    sum = sum * 31 + (by ? (T)in[ID] / by * 3 + (T)in[ID] % by : 0); }

KERNEL(uniform_divisors) {
    GUARD;
    uint sum = 0;
    BY_UNIFORM(int) BY_UNIFORM(uint) BY_UNIFORM(char) BY_UNIFORM(ushort)
    out[ID] = sum + (uint)((ulong)in[ID] * 0xd2511f53u >> 32) + (int)((long)(int)in[ID] * (int)in[n + ID] >> 32);
}

KERNEL(masked_local_stores) {
    local uint words[64];
    local uchar bytes[64];
    uint me = get_local_id(0);
    words[me] = bytes[me] = me;
    if (in[ID] & 1) words[me] = in[ID];
    if (in[ID] & 2) bytes[me] = ((global const uchar *)in)[ID] / 3 + 1;
    if (me > 60) words[me] += 5;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = words[63 - me] + bytes[63 - me];
}

#define BY_UNIFORM_LONG(T) for (int d = -9; d <= 9; d++) { \
    T by = (T)(d * (n % 7 - 2)) << (d & 3) * 19, whole = ((global const T *)in)[ID]; \
    sum = sum * 31 + (by ? whole / by * 3 + whole % by : 0) + mul_hi(whole, by) + min(whole, by); }

KERNEL(long_divisors) {
    GUARD;
    ulong sum = 0;
    BY_UNIFORM_LONG(long) BY_UNIFORM_LONG(ulong)
    ((global ulong *)out)[ID] = sum % 1000000007 + (long)sum / -10 + sum / (~0ul - n);
}

// The tables take one to four registers, and begin at odd places.
KERNEL(small_tables) {
    GUARD;
    uint key = in[ID];
    global const uchar *bytes = (global const uchar *)in + 3;
    global const short *shorts = (global const short *)in + 1;
    out[ID] = in[key & 7] + (in + 5)[key >> 3 & 31] + (in + 1020)[key >> 8 & 15] + in[(key >> 12 & 3) * 3];
    out[n + ID] = bytes[key & 63] + (char)bytes[key >> 25] * 256 + shorts[key >> 6 & 63];
    if (key & 1) out[2 * n + ID] = bytes[key % 100] + (in + 9)[key % 50];
}

KERNEL(gathers_of_every_size) {
    GUARD;
    uint key = in[ID] % 1500;
    global const uchar *bytes = (global const uchar *)in + 1501;
    global const short *shorts = (global const short *)in + 1501;
    global const ulong *longs = (global const ulong *)in;
    out[ID] = bytes[key] + bytes[-(int)key] * 256 + bytes[ID * 7] + shorts[key] * 3 + shorts[-(int)key];
    ulong wide = longs[key];
    if (key & 1) wide = wide * 3 + longs[key / 2 + ID] + bytes[key * 3] + shorts[key * 2];
    ((global ulong *)(out + 2 * n))[ID] = wide;
}

#define SPACED(T, step, place) { \
    global const T *from = (global const T *)in + 1000; \
    ((global T *)(out + place * n))[(step < 0 ? n - 1 : 0) + ID * step] = from[ID * step] + from[ID * 4 - 9] * from[-ID]; }

#define EVERY_SPACING { \
    SPACED(uint, -1, 0) SPACED(uint, 2, 1) SPACED(uint, 3, 3) SPACED(ulong, -1, 6) SPACED(ulong, 2, 8) \
    SPACED(uchar, -1, 12) SPACED(uchar, 3, 13) SPACED(short, -1, 14) SPACED(short, 2, 15) }

KERNEL(spaced_lanes) { GUARD; EVERY_SPACING }

KERNEL(spaced_lanes_under_masks) { if (ID < n && in[ID] % 40) EVERY_SPACING }

KERNEL(small_elements_under_masks) {
    if (in[ID] & 1) ((global uchar *)out)[ID] = ((global const char *)in)[ID] * 0.75f + 100;
    if (in[ID] & 2) ((global short *)(out + n))[ID] = in[ID] / (((global const ushort *)in)[ID] + 1);
}

KERNEL(segments) {
    GUARD;
    uint sum = 0, start = in[ID] % 2000;
    out[n + ID] = start;
    for (uint at = ((volatile global uint *)out)[n + ID]; at < start + in[ID] % 9; at++) sum = sum * 3 + in[at];
    out[ID] = sum;
}
