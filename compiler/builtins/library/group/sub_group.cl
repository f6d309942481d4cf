// Sub-group queries, votes, ballots and shuffles. A sub-group is a run of consecutive linear local ids, and its
// greatest size is a power of two up to 32, so a ballot fits the first component.

uint get_max_sub_group_size(void) { return __ir_max_sub_group_size(); }
uint get_sub_group_local_id(void) { return (uint)__local_linear_id() & (__ir_max_sub_group_size() - 1); }
uint get_sub_group_id(void) { return (uint)__local_linear_id() / get_max_sub_group_size(); }
uint get_num_sub_groups(void) { return (__group_items() - 1) / get_max_sub_group_size() + 1; }
uint get_enqueued_num_sub_groups(void) {
    uint items = __ir_enqueued_local_size(0) * __ir_enqueued_local_size(1) * __ir_enqueued_local_size(2);
    return (items - 1) / get_max_sub_group_size() + 1;
}
uint get_sub_group_size(void) {
    uint most = get_max_sub_group_size();
    return min(most, __group_items() - get_sub_group_id() * most);
}

// Sets of members, a bit for each.

uint __ballot(bool predicate) { return __ir_sub_group_ballot(predicate); }
uint __members_up_to(uint last) { return (2u << last) - 1; }
uint __possible_members(void) { return __members_up_to(get_max_sub_group_size() - 1); }
uint __members_eq(void) { return 1u << get_sub_group_local_id(); }
uint __members_lt(void) { return __members_eq() - 1; }
uint __members_le(void) { return __members_up_to(get_sub_group_local_id()); }
uint __members_ge(void) { return ~__members_lt() & __possible_members(); }
uint __members_gt(void) { return __members_ge() & ~__members_eq(); }
// Gives -1 for the empty set.
int __last_member(uint members) { return 31 - (int)clz(members); }

@for U in - non_uniform_
int sub_group_${U}any(int predicate) { return __ballot(predicate) != 0; }
int sub_group_${U}all(int predicate) { return __ballot(!predicate) == 0; }

int sub_group_elect(void) { return (__ballot(true) & __members_lt()) == 0; }
uint4 sub_group_ballot(int predicate) { return (uint4)(__ballot(predicate), 0, 0, 0); }
int sub_group_inverse_ballot(uint4 value) { return value.x >> get_sub_group_local_id() & 1; }
int sub_group_ballot_bit_extract(uint4 value, uint index) { return value.x >> index & 1; }
uint sub_group_ballot_bit_count(uint4 value) { return popcount(value.x & __possible_members()); }
uint sub_group_ballot_inclusive_scan(uint4 value) { return popcount(value.x & __members_le()); }
uint sub_group_ballot_exclusive_scan(uint4 value) { return popcount(value.x & __members_lt()); }
uint sub_group_ballot_find_lsb(uint4 value) { return ctz(value.x & __possible_members()); }
uint sub_group_ballot_find_msb(uint4 value) { return __last_member(value.x & __possible_members()); }

@for RELATION in eq lt le gt ge
uint4 get_sub_group_${RELATION}_mask(void) { return (uint4)(__members_$RELATION(), 0, 0, 0); }

@for T in scalars
$T sub_group_shuffle($T x, uint id) {
    ${T.uint} bits = __ir_sub_group_shuffle(as_${T.uint}(x), id & (get_max_sub_group_size() - 1));
    return as_$T(bits);
}
$T sub_group_shuffle_xor($T x, uint mask) { return sub_group_shuffle(x, get_sub_group_local_id() ^ mask); }
$T sub_group_shuffle_up($T x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() - delta); }
$T sub_group_shuffle_down($T x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() + delta); }
$T sub_group_rotate($T x, int delta) { return sub_group_shuffle(x, get_sub_group_local_id() + delta); }
$T sub_group_clustered_rotate($T x, int delta, uint size) {
    uint id = get_sub_group_local_id();
    return sub_group_shuffle(x, bitselect(id, id + delta, size - 1));
}
$T sub_group_broadcast_first($T x) { return sub_group_shuffle(x, ctz(__ballot(true))); }
int sub_group_non_uniform_all_equal($T x) { return sub_group_all(x == sub_group_broadcast_first(x)); }

@for F in sub_group_broadcast sub_group_non_uniform_broadcast intel_sub_group_shuffle
@for T in scalars
@vectors keep id
$T $F($T x, uint id) { return sub_group_shuffle(x, id); }
