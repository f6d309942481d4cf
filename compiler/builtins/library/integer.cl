// Integer functions. Sums that may wrap are done in the unsigned type.

@for T in integers
@for F in min max
@vectors
@vectors keep y
$T $F($T x, $T y) { return __ir_${T.kind}$F(x, y); }

@for T in integers
@vectors
@vectors keep lo hi
$T clamp($T x, $T lo, $T hi) { return __ir_${T.kind}min(__ir_${T.kind}max(x, lo), hi); }

@for T in integers
@for F in clz ctz popcount
@vectors
$T $F($T x) { return __ir_$F(x); }

@for T in integers
@vectors
${T.uint} abs_diff($T x, $T y) { return (${T.uint})__ir_${T.kind}max(x, y) - (${T.uint})__ir_${T.kind}min(x, y); }
$T hadd($T x, $T y) { return (x & y) + ((x ^ y) >> 1); }
$T rhadd($T x, $T y) { return (x | y) - ((x ^ y) >> 1); }
$T mul_hi($T x, $T y) { return __ir_${T.kind}mulhi(x, y); }
$T mad_hi($T a, $T b, $T c) { return (${T.uint})__ir_${T.kind}mulhi(a, b) + (${T.uint})c; }
$T rotate($T x, $T count) { return __ir_rotl(x, count); }

@for T in unsigned
@vectors
$T abs($T x) { return x; }
$T add_sat($T x, $T y) { return x + __ir_umin(y, ($T)~x); }
$T sub_sat($T x, $T y) { return __ir_umax(x, y) - y; }

@for T in signed
@vectors
${T.uint} abs($T x) { return __ir_abs(x); }
$T add_sat($T x, $T y) {
    $T sum = (${T.uint})x + (${T.uint})y, limit = (x >> (${T.bits} - 1)) ^ ${T.max};
    return ($T)((sum ^ x) & (sum ^ y)) < 0 ? limit : sum;
}
$T sub_sat($T x, $T y) {
    $T difference = (${T.uint})x - (${T.uint})y, limit = (x >> (${T.bits} - 1)) ^ ${T.max};
    return ($T)((x ^ y) & (x ^ difference)) < 0 ? limit : difference;
}

@for T in char uchar short ushort int
@vectors
$T mad_sat($T a, $T b, $T c) { return convert_${T}_sat((${T.wide})((${T.wide})a * b + c)); }

@for T in uint ulong
@vectors
$T mad_sat($T a, $T b, $T c) {
    $T low = add_sat(a * b, c);
    return __ir_umulhi(a, b) != 0 ? ${T.max} : low;
}

@vectors
long mad_sat(long a, long b, long c) {
    ulong low = (ulong)a * (ulong)b + (ulong)c;
    long high = __ir_smulhi(a, b) + (c >> 63) + (low < (ulong)c);
    long limit = (high >> 63) ^ LONG_MAX;
    return high == (long)low >> 63 ? (long)low : limit;
}

@for T in char uchar short ushort int uint
@vectors
${T.wide} upsample($T hi, ${T.uint} lo) { return (${T.wide})hi << ${T.bits} | lo; }

@for T in int uint
@vectors
$T mul24($T x, $T y) { return x * y; }
$T mad24($T x, $T y, $T z) { return x * y + z; }

// cl_khr_extended_bit_ops

@for U in unsigned
$U __low_bits($U x, uint count) { return count >= ${U.bits} ? x : x & ((($U)1 << count) - 1); }

@for T in integers
@vectors keep offset count
$T bitfield_insert($T base, $T insert, uint offset, uint count) {
    ${T.uint} mask = __low_bits((${T.uint})-1, count) << offset;
    return (base & ~mask) | (((${T.uint})insert << offset) & mask);
}
${T.uint} bitfield_extract_unsigned($T base, uint offset, uint count) {
    return __low_bits((${T.uint})((${T.uint})base >> offset), count);
}
${T.int} bitfield_extract_signed($T base, uint offset, uint count) {
    ${T.int} at_top = (${T.uint})base << (${T.bits} - offset - count);
    return count == 0 ? 0 : at_top >> (${T.bits} - count);
}

@for T in integers
@vectors
$T bit_reverse($T x) {
#if ${T.bits} == 64
    return upsample(bit_reverse((uint)x), bit_reverse((uint)(x >> 32)));
#else
    uint v = x;
    v = (v & 0x55555555) << 1 | (v >> 1 & 0x55555555);
    v = (v & 0x33333333) << 2 | (v >> 2 & 0x33333333);
    v = (v & 0x0f0f0f0f) << 4 | (v >> 4 & 0x0f0f0f0f);
    v = (v & 0x00ff00ff) << 8 | (v >> 8 & 0x00ff00ff);
    return __ir_rotl(v, 16u) >> (32 - ${T.bits});
#endif
}

// cl_khr_integer_dot_product

@for SIGNS,A,B,R in uu:uchar:uchar:uint ss:char:char:int us:uchar:char:int su:char:uchar:int
$R dot($A4 a, $B4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
$R dot_acc_sat($A4 a, $B4 b, $R sum) { return add_sat(dot(a, b), sum); }
$R dot_4x8packed_${SIGNS}_$R(uint a, uint b) { return dot(as_$A4(a), as_$B4(b)); }
$R dot_acc_sat_4x8packed_${SIGNS}_$R(uint a, uint b, $R sum) { return dot_acc_sat(as_$A4(a), as_$B4(b), sum); }
