// Inverse sine, cosine and tangent, in radians or, for the functions that end in `pi`, in half turns.

// quarter_turns * pi/2 + angle, in the unit asked for.
@for T in float double
$T __turned($T quarter_turns, $T angle, bool in_half_turns) {
    if (in_half_turns) return __MAD(angle, __INVERSE_PI_$T, __MAD(angle, __INVERSE_PI_REST_$T, 0.5f * quarter_turns));
    return __MAD(quarter_turns, 0.5f * __PI_$T, __MAD(quarter_turns, 0.5f * __PI_REST_$T, angle));
}
// asin a up to 1/2, and above it acos a = 2 asin sqrt((1 - a) / 2).
$T __asin_or_acos($T a) {
    bool large = a > 0.5f;
    $T square = large ? __MAD(a, -0.5f, 0.5f) : a * a;
    $T s = large ? 2 * sqrt(square) : a;
    return __MAD(s * square, __asin_polynomial(square), s);
}
$T __asin($T x, bool in_half_turns) {
    bool large = fabs(x) > 0.5f;
    $T angle = __asin_or_acos(fabs(x));
    return __flip(__turned(large ? ($T)1 : 0, large ? -angle : angle, in_half_turns), __sign_of(x));
}
$T __acos($T x, bool in_half_turns) {
    bool large = fabs(x) > 0.5f;
    $T angle = __flip(__asin_or_acos(fabs(x)), __sign_of(x));
    return __turned(large ? (x < 0 ? ($T)2 : 0) : 1, large ? angle : -angle, in_half_turns);
}
// For t from 0 to 1.
$T __atan_reduced($T t) {
    $T square = t * t;
    return __MAD(t * square, __atan_polynomial(square), t);
}
$T __atan($T x, bool in_half_turns) {
    $T a = fabs(x);
    bool steep = a > 1;
    $T angle = __atan_reduced(steep ? -1 / a : a);
    return __flip(__turned(steep ? ($T)1 : 0, angle, in_half_turns), __sign_of(x));
}
$T __atan2($T y, $T x, bool in_half_turns) {
    $T rise = __magnitude_of(y), run = __magnitude_of(x);
    bool steep = rise > run, diagonal = rise == run;
    $T ratio = (steep ? -run : rise) / (steep ? rise : run);
    // Two zeros and two infinities have no ratio.
    $T angle = diagonal ? 0 : __atan_reduced(ratio);
    $T quarter_turns = steep ? 1 : diagonal & (rise != 0) ? ($T)0.5f : 0;
    quarter_turns = __sign_of(x) ? 2 - quarter_turns : quarter_turns;
    return __flip(__turned(quarter_turns, __flip(angle, __sign_of(x)), in_half_turns), __sign_of(y));
}

@for T in float double
@for F in asin acos atan
@vectors loop
$T $F($T x) { return __$F(x, false); }
$T ${F}pi($T x) { return __$F(x, true); }

@for T in float double
@vectors loop
$T atan2($T y, $T x) { return __atan2(y, x, false); }
$T atan2pi($T y, $T x) { return __atan2(y, x, true); }
