// What the front end calls for `long long`, which it passes as its low and high halves.

ulong2 __int128_add(ulong2 a, ulong2 b) {
    ulong low = a.x + b.x;
    return (ulong2)(low, a.y + b.y + (low < a.x));
}

ulong2 __int128_sub(ulong2 a, ulong2 b) { return (ulong2)(a.x - b.x, a.y - b.y - (a.x < b.x)); }

ulong2 __int128_mul(ulong2 a, ulong2 b) { return (ulong2)(a.x * b.x, mul_hi(a.x, b.x) + a.x * b.y + a.y * b.x); }

// Shifts of 64 bits take their count modulo 64, so what crosses between the halves is shifted in two steps.
ulong2 __int128_shl(ulong2 a, ulong2 count) {
    ulong n = count.x, low = a.x << n, high = a.y << n | a.x >> 1 >> ~n;
    return n & 64 ? (ulong2)(0, low) : (ulong2)(low, high);
}

@for F,T in lshr:ulong ashr:long
ulong2 __int128_$F(ulong2 a, ulong2 count) {
    ulong n = count.x, low = a.x >> n | a.y << 1 << ~n, high = ($T)a.y >> n, fill = ($T)a.y >> 63 >> 1;
    return n & 64 ? (ulong2)(high, fill) : (ulong2)(low, high);
}

// The quotient, then the remainder, a bit at a time.
__attribute__((noinline)) ulong4 __int128_long_division(ulong2 a, ulong2 b) {
    ulong2 rest = 0;
    for (int bit = 0; bit < 128; bit++) {
        bool carries = rest.y >> 63;
        rest = (ulong2)(rest.x << 1 | a.y >> 63, rest.y << 1 | rest.x >> 63);
        a = (ulong2)(a.x << 1, a.y << 1 | a.x >> 63);
        if (carries | (rest.y > b.y) | ((rest.y == b.y) & (rest.x >= b.x))) {
            rest = __int128_sub(rest, b);
            a.x |= 1;
        }
    }
    return (ulong4)(a, rest);
}

// Most operands have 128 bits only because a constant ends in ULL, and then the test folds away.
@for F,OP,PART in udiv:/:lo urem:%:hi
ulong2 __int128_$F(ulong2 a, ulong2 b) {
    return a.y | b.y ? __int128_long_division(a, b).$PART : (ulong2)(a.x $OP b.x, 0);
}

// Negates `a` if the top bit of `sign` is set.
ulong2 __int128_with_sign(ulong2 a, ulong sign) {
    ulong2 mask = (ulong)((long)sign >> 63);
    return __int128_sub(a ^ mask, mask);
}

// The same for operands that are `long`. Only `LONG_MIN / -1` has a result that is not.
@for F,G,OP,SIGN in sdiv:udiv:/:a.y^b.y srem:urem:%:a.y
ulong2 __int128_$F(ulong2 a, ulong2 b) {
    long x = a.x, y = b.x;
    if ((a.y == x >> 63) & (b.y == y >> 63) & (y != -1))
        return (ulong2)(x $OP y, x $OP y >> 63);
    return __int128_with_sign(__int128_$G(__int128_with_sign(a, a.y), __int128_with_sign(b, b.y)), $SIGN);
}

@for T in float double
$T __int128_uto_$T(ulong2 a) {
    if (!a.y)
        return a.x;
    // Of the bits below the first 64, it only matters whether any is set.
    ulong zeros = clz(a.y);
    ulong2 top = __int128_shl(a, (ulong2)(zeros, 0));
    return ($T)(top.y | (top.x != 0)) * ($T)(1UL << ~zeros) * 2;
}
$T __int128_sto_$T(ulong2 a) {
    $T magnitude = __int128_uto_$T(__int128_with_sign(a, a.y));
    return (long)a.y < 0 ? -magnitude : magnitude;
}

ulong2 __int128_from(double x) {
    double magnitude = fabs(x);
    ulong high = magnitude * 0x1p-64;
    return __int128_with_sign((ulong2)((ulong)(magnitude - high * 0x1p64), high), as_ulong(x));
}
