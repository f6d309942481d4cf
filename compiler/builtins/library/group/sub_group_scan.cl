// Sub-group reductions and scans, in log2(size) shuffles.

// Every member takes part, so the one `distance` places earlier is known.
@for OP in add min max
@for T in scalars
$T sub_group_scan_inclusive_$OP($T x) {
    uint id = get_sub_group_local_id();
#pragma unroll
    for (uint distance = 1; distance < get_max_sub_group_size(); distance *= 2) {
        $T combined = __group_$OP(sub_group_shuffle(x, id - distance), x);
        x = id >= distance ? combined : x;
    }
    return x;
}
$T sub_group_scan_exclusive_$OP($T x) {
    $T before = sub_group_shuffle_up(sub_group_scan_inclusive_$OP(x), 1u);
    return get_sub_group_local_id() == 0 ? __identity_$OP(x) : before;
}
$T sub_group_reduce_$OP($T x) { return sub_group_shuffle(sub_group_scan_inclusive_$OP(x), get_sub_group_size() - 1); }

// Only `members` take part. Each points at the one before it, and every step doubles how far the pointers reach.
@for OP in add mul min max and or xor
@for T in scalars
@never and,or,xor with floats
$T __scan_members_$OP($T x, uint members) {
    int earlier = __last_member(members & __members_lt());
    for (uint reach = 1; reach < get_max_sub_group_size(); reach *= 2) {
        $T combined = __group_$OP(sub_group_shuffle(x, (uint)earlier), x);
        int further = sub_group_shuffle(earlier, (uint)earlier);
        x = earlier >= 0 ? combined : x;
        earlier = earlier >= 0 ? further : earlier;
    }
    return x;
}
$T sub_group_non_uniform_scan_inclusive_$OP($T x) { return __scan_members_$OP(x, __ballot(true)); }
$T sub_group_non_uniform_scan_exclusive_$OP($T x) {
    uint members = __ballot(true);
    int earlier = __last_member(members & __members_lt());
    $T before = sub_group_shuffle(__scan_members_$OP(x, members), (uint)earlier);
    return earlier >= 0 ? before : __identity_$OP(x);
}
$T sub_group_clustered_reduce_$OP($T x, uint size) {
    uint members = __ballot(true) & __members_up_to(size - 1) << (get_sub_group_local_id() & -size);
    return sub_group_shuffle(__scan_members_$OP(x, members), (uint)__last_member(members));
}
$T sub_group_non_uniform_reduce_$OP($T x) { return sub_group_clustered_reduce_$OP(x, get_max_sub_group_size()); }

@for KIND in reduce scan_inclusive scan_exclusive
@for OP in and or xor
int sub_group_non_uniform_${KIND}_logical_$OP(int x) { return sub_group_non_uniform_${KIND}_$OP(x != 0) & 1; }

@for OP in and or xor
int sub_group_clustered_reduce_logical_$OP(int x, uint size) { return sub_group_clustered_reduce_$OP(x != 0, size); }
