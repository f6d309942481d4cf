// Relational functions.

@for T in floats
@for F,TEST in
@ isequal : x == y
@ isnotequal : x != y
@ isgreater : x > y
@ isgreaterequal : x >= y
@ isless : x < y
@ islessequal : x <= y
@ islessgreater : (x < y) | (x > y)
@ isordered : (x == x) & (y == y)
@ isunordered : (x != x) | (y != y)
@vectors mask
int $F($T x, $T y) { return $TEST; }

@for T,W,LEAST in half:float:0x1p-14f float:float:FLT_MIN double:double:DBL_MIN
@vectors mask
int isnan($T x) { return x != x; }
int isinf($T x) { return __ir_fabs(($W)x) == ${W.max}; }
int isfinite($T x) { return __ir_fabs(($W)x) < ${W.max}; }
int isnormal($T x) { return (__ir_fabs(($W)x) >= $LEAST) & (__ir_fabs(($W)x) < ${W.max}); }
int signbit($T x) { return as_${T.int}(x) < 0; }

@for T in signed
@for N in widths
int any($T$N x) { return ($join(|, x$c)) < 0; }
int all($T$N x) { return ($join(&, x$c)) < 0; }

@for T in scalars
@vectors
$T bitselect($T a, $T b, $T c) {
    ${T.uint} x = as_${T.uint}(a), bits = x ^ ((x ^ as_${T.uint}(b)) & as_${T.uint}(c));
    return as_$T(bits);
}

@for T in scalars
$T select($T a, $T b, ${T.int} c) { return c ? b : a; }
$T select($T a, $T b, ${T.uint} c) { return c ? b : a; }

@for T in scalars
@for N in vectors
$T$N select($T$N a, $T$N b, ${T.int}$N c) { return ($T$N)($each(($T)(c$c < 0 ? b$c : a$c))); }
$T$N select($T$N a, $T$N b, ${T.uint}$N c) { return ($T$N)($each(($T)((${T.int})c$c < 0 ? b$c : a$c))); }
