// Common functions.

@for T in floats
@vectors
@vectors keep lo hi
$T clamp($T x, $T lo, $T hi) { return fmin(fmax(x, lo), hi); }
