// Vector loads, stores and shuffles.

@for N in vectors
@for T in scalars
@for S in readable
$T$N vload$N(size_t offset, const $S $T *p) {
    p += offset * $N;
    return ($T$N)($each(p[$i]));
}

@for N in vectors
@for T in scalars
@for S in writable
void vstore$N($T$N data, size_t offset, $S $T *p) {
    p += offset * $N;
    $join(;, p[$i] = data$c);
}

// The aligned forms give a vector of 3 the room of 4.
@for A,PADDING in -:0 a:1
@for N in widths
@for S in readable
float$N vload${A}_half$N(size_t offset, const $S half *p) {
    const $S ushort *bits = (const $S ushort *)p + offset * (${N.count} == 3 ? 3 + $PADDING : ${N.count});
    return (float$N)($each(__half_to_float(bits[$i])));
}

@for A,PADDING in -:0 a:1
@for N in widths
@for R in - _rte _rtz _rtp _rtn
@for T in float double
@for S in writable
void vstore${A}_half$N$R($T$N data, size_t offset, $S half *p) {
    $S ushort *bits = ($S ushort *)p + offset * (${N.count} == 3 ? 3 + $PADDING : ${N.count});
    $join(;, bits[$i] = __${T}_to_half$R(data$c));
}

@for T in scalars
@for M in 2 4 8 16
@for N in 2 4 8 16
$T$N shuffle($T$M x, ${T.uint}$N mask) {
    $T table[$M];
    vstore$M(x, 0, table);
    return ($T$N)($each(table[mask$c & ($M - 1)]));
}
$T$N shuffle2($T$M x, $T$M y, ${T.uint}$N mask) {
    $T table[2 * $M];
    vstore$M(x, 0, table);
    vstore$M(y, 1, table);
    return ($T$N)($each(table[mask$c & (2 * $M - 1)]));
}
