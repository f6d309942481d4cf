// Work-group collectives, with cl_khr_work_group_uniform_arithmetic. A group runs on one thread, so one work-item does
// the whole scan in one pass. Each function ends with a barrier, after which the next may reuse its local memory.

@for BITS,U in 16:ushort 32:uint 64:ulong
local void *__group_slots$BITS(void) {
    local $U slots[__EPICL_MAX_WORK_GROUP_SIZE__];
    return slots;
}

local void *__group_cell(void) {
    local ulong cell;
    return &cell;
}

// Leaves the inclusive scan in the slots.
@for OP in add mul min max and or xor
@for T in int uint long ulong floats
@never and,or,xor with floats
local $T *__work_group_scan_$OP($T x) {
    local $T *slots = (local $T *)__group_slots${T.bits}();
    slots[__local_linear_id()] = x;
    __ir_barrier();
    if (__is_first_item()) {
        $T running = slots[0];
        for (uint i = 1, items = __group_items(); i < items; i++)
            slots[i] = running = __group_$OP(running, slots[i]);
    }
    __ir_barrier();
    return slots;
}

@for T in int uint long ulong floats
$T __last_read(local $T *slot) {
    $T x = *slot;
    __ir_barrier();
    return x;
}

@since 200
@for OP in add mul min max and or xor
@for T in int uint long ulong floats
@never and,or,xor with floats
$T work_group_reduce_$OP($T x) { return __last_read(__work_group_scan_$OP(x) + (__group_items() - 1)); }
$T work_group_scan_inclusive_$OP($T x) { return __last_read(__work_group_scan_$OP(x) + __local_linear_id()); }
$T work_group_scan_exclusive_$OP($T x) {
    size_t id = __local_linear_id();
    $T before = __last_read(__work_group_scan_$OP(x) + (id == 0 ? 0 : id - 1));
    return id == 0 ? __identity_$OP(x) : before;
}

@since 200
@for KIND in reduce scan_inclusive scan_exclusive
@for OP in and or xor
int work_group_${KIND}_logical_$OP(int predicate) { return work_group_${KIND}_$OP(predicate != 0) & 1; }

@since 200
int work_group_all(int predicate) { return !work_group_any(!predicate); }
int work_group_any(int predicate) {
    local int *cell = (local int *)__group_cell();
    *cell = 0;
    __ir_barrier();
    if (predicate)
        *cell = 1;
    __ir_barrier();
    return __last_read(cell);
}

@since 200
@for T in int uint long ulong floats
$T work_group_broadcast($T x, size_t i) { return work_group_broadcast(x, i, 0, 0); }
$T work_group_broadcast($T x, size_t i, size_t j) { return work_group_broadcast(x, i, j, 0); }
$T work_group_broadcast($T x, size_t i, size_t j, size_t k) {
    local $T *cell = (local $T *)__group_cell();
    if (__local_linear_id() == (k * __ir_local_size(1) + j) * __ir_local_size(0) + i)
        *cell = x;
    __ir_barrier();
    return __last_read(cell);
}
