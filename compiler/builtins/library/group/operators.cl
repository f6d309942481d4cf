// The operators of reductions and scans. The argument of an identity only chooses its type.

@for T in scalars
$T __group_add($T a, $T b) { return a + b; }
$T __group_mul($T a, $T b) { return a * b; }
$T __identity_add($T x) { return 0; }
$T __identity_mul($T x) { return 1; }
$T __identity_min($T x) { return ${T.max}; }
$T __identity_max($T x) { return ${T.min}; }

@for T in floats
@for OP in min max
$T __group_$OP($T a, $T b) { return f$OP(a, b); }

@for T in integers
@for OP,RESULT in min:min(a,b) max:max(a,b) and:a&b or:a|b xor:a^b
$T __group_$OP($T a, $T b) { return $RESULT; }

@for T in integers
@for OP,IDENTITY in and:-1 or:0 xor:0
$T __identity_$OP($T x) { return $IDENTITY; }
