// Common functions. W is the type in which T is computed.

@for T,W in half:float float:float double:double
@vectors
@vectors keep lo hi
$T clamp($T x, $T lo, $T hi) {
    // Only the bounds are tested for NaN, which costs nothing where they are constants.
    $W raised = lo == lo ? __ir_fmax(($W)x, ($W)lo) : ($W)x;
    return hi == hi ? __ir_fmin(raised, ($W)hi) : raised;
}

@for T,W in half:float float:float double:double
@for F in min max
@vectors
@vectors keep y
$T $F($T x, $T y) { return __ir_f$F(($W)y, ($W)x); }

@for T,W in half:float float:float double:double
@vectors
@vectors keep a
$T mix($T x, $T y, $T a) { return __ir_muladd(($W)y - ($W)x, ($W)a, ($W)x); }

@for T,W in half:float float:float double:double
@vectors
@vectors keep edge
$T step($T edge, $T x) { return x < edge ? ($T)0 : ($T)1; }

@for T,W in half:float float:float double:double
@vectors
@vectors keep from to
$T smoothstep($T from, $T to, $T x) {
    $W t = __ir_fmin(__ir_fmax((($W)x - ($W)from) / (($W)to - ($W)from), ($W)0), ($W)1);
    return t * t * __ir_muladd(t, ($W)-2, ($W)3);
}

@for T,F in half:f float:f double:-
@vectors
$T degrees($T x) { return x * 57.295779513082320877$F; }
$T radians($T x) { return x * 0.017453292519943295769$F; }
$T sign($T x) { return x > ($T)0 ? ($T)1 : x < ($T)0 ? ($T)-1 : x == x ? x : ($T)0; }
