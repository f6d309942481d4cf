// convert_T, from F.

@for T in integers
@for N in vectors
@for SAT in - _sat
@for R in - _rte _rtz _rtp _rtn
@for F in scalars
$T$N convert_$T$N$SAT$R($F$N x) { return ($T$N)($each(convert_$T$SAT$R(x$c))); }

@for T in floats
@for N in vectors
@for R in - _rte _rtz _rtp _rtn
@for F in scalars
$T$N convert_$T$N$R($F$N x) { return ($T$N)($each(convert_$T$R(x$c))); }

// Between integers.

@for T in integers
@for R in - _rte _rtz _rtp _rtn
@for F in integers
$T convert_$T$R($F x) { return x; }
$T convert_${T}_sat$R($F x) {
#if ${F.signed} && (!${T.signed} || ${F.bits} > ${T.bits})
    x = __ir_smax(x, ($F)${T.min});
#endif
#if ${F.bits} - ${F.signed} > ${T.bits} - ${T.signed}
    x = __ir_${F.kind}min(x, ($F)${T.max});
#endif
    return x;
}

// From floats to integers.

// The least power of two that is too large for T.
#define __BEYOND(F, T_MAX) ((F)((T_MAX) / 2 + 1) * 2)

@for T in integers
@for R,ROUND in -:- _rtz:- _rte:rint _rtp:ceil _rtn:floor
@for F,W in half:float float:float double:double
$T convert_$T$R($F x) { return ($T)$ROUND(($W)x); }
$T convert_${T}_sat$R($F value) {
    $W x = $ROUND(($W)value);
#if ${T.signed}
    x = x == x ? x : 0;
#endif
    x = __ir_fmax(x, ($W)${T.min});
#if ${T.bits} < ${W.bits}
    return ($T)__ir_fmin(x, ($W)${T.max});
#else
    $T whole = ($T)x;
    return x >= __BEYOND($W, ${T.max}) ? ${T.max} : whole;
#endif
}

// To floats. Directed rounding starts from the nearest value, and steps its bits where its magnitude came out
// `over` or `under` the exact one in the wrong direction.

@for U in ushort uint ulong
$U __direct_rtz($U bits, bool over, bool under) { return bits - over; }
$U __direct_rtp($U bits, bool over, bool under) { return (${U.int})bits < 0 ? bits - over : bits + under; }
$U __direct_rtn($U bits, bool over, bool under) { return (${U.int})bits < 0 ? bits + under : bits - over; }

@for T in float double
@for R in - _rte
@for F in scalars
$T convert_$T$R($F x) { return x; }

@for T in float double
@for R in _rtz _rtp _rtn
@for F in integers
$T convert_$T$R($F x) {
    $T nearest = x;
#if ${F.bits} < ${T.bits}
    return nearest;
#else
    bool beyond = nearest >= __BEYOND($T, ${F.max});
    ${F.uint} exact = abs(x), rounded = abs(($F)nearest);
    return as_$T(__direct$R(as_${T.uint}(nearest), beyond | (rounded > exact), !beyond & (rounded < exact)));
#endif
}

@for T,F in float:half float:float double:half double:float double:double
@for R in _rtz _rtp _rtn
$T convert_$T$R($F x) { return x; }

@for R in _rtz _rtp _rtn
float convert_float$R(double x) {
    float nearest = x;
    double exact = __ir_fabs(x), rounded = __ir_fabs(nearest);
    return as_float(__direct$R(as_uint(nearest), rounded > exact, rounded < exact));
}

// An integer that a float cannot hold exactly is far beyond the range of half.
@for T in half
@for R in - _rte _rtz _rtp _rtn
@for F in integers half float
$T convert_$T$R($F x) { return as_half(__float_to_half$R((float)x)); }

@for T in half
@for R in - _rte _rtz _rtp _rtn
$T convert_$T$R(double x) { return as_half(__double_to_half$R(x)); }
