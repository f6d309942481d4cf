// Geometric functions.

@for T in float double
$T dot($T a, $T b) { return a * b; }
$T dot($T2 a, $T2 b) { return __ir_muladd(a.y, b.y, a.x * b.x); }
$T dot($T3 a, $T3 b) { return __ir_muladd(a.z, b.z, __ir_muladd(a.y, b.y, a.x * b.x)); }
$T dot($T4 a, $T4 b) { return __ir_muladd(a.w, b.w, dot(a.xyz, b.xyz)); }
$T3 cross($T3 a, $T3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
$T4 cross($T4 a, $T4 b) { return ($T4)(cross(a.xyz, b.xyz), ($T)0); }
$T length($T p) { return __ir_fabs(p); }
$T normalize($T p) { return p > 0 ? ($T)1 : p < 0 ? ($T)-1 : p; }

// A sum of squares below TINY has lost bits, and an infinite one may have overflowed. Scaling by UP or DOWN cures it.
@for T,TINY,UP,DOWN in float:0x1p-100f:0x1p100f:0x1p-66f double:0x1p-900:0x1p600:0x1p-520
@for N in 2 3 4
$T length($T$N p) {
    $T squares = dot(p, p);
    bool tiny = squares < $TINY;
    if (!tiny & (squares != ${T.max}))
        return sqrt(squares);
    p *= tiny ? $UP : $DOWN;
    return sqrt(dot(p, p)) * (tiny ? 1 / $UP : 1 / $DOWN);
}
$T$N normalize($T$N p) {
    $T squares = dot(p, p);
    if (squares < $TINY) {
        p *= $UP;
        squares = dot(p, p);
        squares = squares == 0 ? 1 : squares;
    } else if (squares == ${T.max}) {
        // The scaled length may be below 1, so the small components are scaled last, or they would lose bits.
        squares = dot(p * $DOWN, p * $DOWN);
        p = squares < ${T.max} ? p * rsqrt(squares) * $DOWN : ($T$N)($each(copysign(($T)isinf(p$c), p$c)));
        squares = squares < ${T.max} ? 1 : dot(p, p);
    }
    return p * rsqrt(squares);
}

@for T in float double
@for N in - 2 3 4
$T distance($T$N a, $T$N b) { return length(a - b); }

@for N in - 2 3 4
float fast_length(float$N p) { return half_sqrt(dot(p, p)); }
float fast_distance(float$N a, float$N b) { return fast_length(a - b); }
float$N fast_normalize(float$N p) {
    float squares = dot(p, p), scale = half_rsqrt(squares);
    return p * (squares < FLT_MIN ? 1.0f : scale);
}

@for T in half
@for N in - 2 3 4
$T dot($T$N a, $T$N b) { return dot(convert_float$N(a), convert_float$N(b)); }
$T length($T$N p) { return length(convert_float$N(p)); }
$T distance($T$N a, $T$N b) { return distance(convert_float$N(a), convert_float$N(b)); }
$T$N normalize($T$N p) { return convert_$T$N(normalize(convert_float$N(p))); }

@for T in half
@for N in 3 4
$T$N cross($T$N a, $T$N b) { return convert_$T$N(cross(convert_float$N(a), convert_float$N(b))); }
