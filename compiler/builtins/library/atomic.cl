// Atomics. The IR's are sequentially consistent across devices, which serves every order and scope.

// OpenCL C 1.x.

@for P,T in atomic:int atomic:uint atom:int atom:uint atom:long atom:ulong
@for S in global local generic
@for F,OP in add:add sub:sub xchg:exchange and:and or:or xor:xor
$T ${P}_$F(volatile $S $T *p, $T x) { return __ir_atomic_$OP(p, x); }

@for P,T in atomic:int atomic:uint atom:int atom:uint atom:long atom:ulong
@for S in global local generic
$T ${P}_inc(volatile $S $T *p) { return __ir_atomic_add(p, ($T)1); }
$T ${P}_dec(volatile $S $T *p) { return __ir_atomic_sub(p, ($T)1); }
$T ${P}_min(volatile $S $T *p, $T x) { return __ir_atomic_${T.kind}min(p, x); }
$T ${P}_max(volatile $S $T *p, $T x) { return __ir_atomic_${T.kind}max(p, x); }
$T ${P}_cmpxchg(volatile $S $T *p, $T expected, $T x) { return __ir_atomic_compare_exchange(p, expected, x); }

@for S in global local generic
float atomic_xchg(volatile $S float *p, float x) { return as_float(atomic_xchg((volatile $S uint *)p, as_uint(x))); }

// OpenCL C 2.0, and cl_ext_float_atomics.

@since 200
@for T in int uint long ulong float double
@for S in global local generic
void atomic_init(volatile $S atomic_$T *p, $T x) { *($S $T *)p = x; }

@since 200
@for X,ORDER,ASKED in -:-:memory_order_seq_cst,memory_scope_device
@ _explicit : , memory_order order : order, memory_scope_device
@ _explicit : , memory_order order, memory_scope scope : order, scope
@for T in int uint long ulong float double
@for S in global local generic
$T atomic_load$X(volatile $S atomic_$T *p$ORDER) {
    __ir_annotate_atomic($ASKED);
    return as_$T(__ir_atomic_load(($S ${T.uint} *)p));
}
void atomic_store$X(volatile $S atomic_$T *p, $T x$ORDER) {
    __ir_annotate_atomic($ASKED);
    __ir_atomic_store(($S ${T.uint} *)p, as_${T.uint}(x));
}
$T atomic_exchange$X(volatile $S atomic_$T *p, $T x$ORDER) {
    __ir_annotate_atomic($ASKED);
    return as_$T(__ir_atomic_exchange(($S ${T.uint} *)p, as_${T.uint}(x)));
}

@since 200
@for STRENGTH in strong weak
@for X,ORDER,ASKED in -:-:memory_order_seq_cst,memory_scope_device
@ _explicit : , memory_order success, memory_order failure : success, memory_scope_device
@ _explicit : , memory_order success, memory_order failure, memory_scope scope : success, scope
@for T in int uint long ulong float double
@for S,E in global:private global:global global:local local:private local:global local:local generic:generic
bool atomic_compare_exchange_$STRENGTH$X(volatile $S atomic_$T *p, $E $T *expected, $T x$ORDER) {
    ${T.uint} hoped = as_${T.uint}(*expected);
    __ir_annotate_atomic($ASKED);
    ${T.uint} found = __ir_atomic_compare_exchange(($S ${T.uint} *)p, hoped, as_${T.uint}(x));
    if (found != hoped)
        *expected = as_$T(found);
    return found == hoped;
}

@since 200
@for F,COMPARES in add:0 sub:0 and:0 or:0 xor:0 min:1 max:1
@for X,ORDER,ASKED in -:-:memory_order_seq_cst,memory_scope_device
@ _explicit : , memory_order order : order, memory_scope_device
@ _explicit : , memory_order order, memory_scope scope : order, scope
@for T in int uint long ulong
@for S in global local generic
$T atomic_fetch_$F$X(volatile $S atomic_$T *p, $T x$ORDER) {
    __ir_annotate_atomic($ASKED);
#if $COMPARES
    return __ir_atomic_${T.kind}$F(($S $T *)p, x);
#else
    return __ir_atomic_$F(($S $T *)p, x);
#endif
}

@since 200
@for F,RESULT in add:old+x sub:old-x min:fmin(old,x) max:fmax(old,x)
@for X,ORDER,ASKED in -:-:memory_order_seq_cst,memory_scope_device
@ _explicit : , memory_order order : order, memory_scope_device
@ _explicit : , memory_order order, memory_scope scope : order, scope
@for T in float double
@for S in global local generic
$T atomic_fetch_$F$X(volatile $S atomic_$T *p, $T x$ORDER) {
    $S ${T.uint} *bits = ($S ${T.uint} *)p;
    __ir_annotate_atomic(memory_order_relaxed, memory_scope_device);
    ${T.uint} hoped, found = __ir_atomic_load(bits);
    $T old;
    do {
        hoped = found;
        old = as_$T(hoped);
        $T next = $RESULT;
        __ir_annotate_atomic($ASKED);
        found = __ir_atomic_compare_exchange(bits, hoped, as_${T.uint}(next));
    } while (found != hoped);
    return old;
}

@since 200
@for X,ORDER,ASKED in -:-:memory_order_seq_cst,memory_scope_device
@ _explicit : , memory_order order : order, memory_scope_device
@ _explicit : , memory_order order, memory_scope scope : order, scope
@for S in global local generic
bool atomic_flag_test_and_set$X(volatile $S atomic_flag *p$ORDER) {
    __ir_annotate_atomic($ASKED);
    return __ir_atomic_exchange(($S uint *)p, 1u) != 0;
}
void atomic_flag_clear$X(volatile $S atomic_flag *p$ORDER) {
    __ir_annotate_atomic($ASKED);
    __ir_atomic_store(($S uint *)p, 0u);
}
